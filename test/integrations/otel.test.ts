import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { Exclude, Expose, Transform } from 'class-transformer';
import { IsString } from 'class-validator';
import { Content, Ctx, Param, Tool, ToolError, ToolHost } from 'toolhost';
import type { HostOptions, Middleware, ToolContext } from 'toolhost';
import { tracing } from 'toolhost/otel';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, sleep } from '../support/conversation';
import { runExample } from '../support/processes';

const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const ARGUMENTS = 'gen_ai.tool.call.arguments';
const RESULT = 'gen_ai.tool.call.result';

const exporter = new InMemorySpanExporter();
const spanProcessors = [new SimpleSpanProcessor(exporter)];
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
const tracer = trace.getTracer('test');
beforeEach(() => exporter.reset());

function onlySpan() {
  expect(exporter.getFinishedSpans()).toHaveLength(1);
  const { attributes, status, events } = exporter.getFinishedSpans()[0]!;
  return { attributes, status, events };
}

class Account {
  id = 7;
  @Exclude() hash = 'secret';
  @Expose({ groups: ['staff'] }) note = 'for staff';
}

class Lookup {
  @IsString() @Transform(({ value }) => `${value}:secret`) key!: string;
}

class Tools {
  @Tool('Finds an account.')
  find(@Param('id') _id: number, @Param('full', { default: false }) _full: boolean) {
    return new Account();
  }
  @Tool({ description: 'Looks up.', input: Lookup })
  lookUp(_lookup: Lookup) {}
  @Tool('Signs up.')
  signUp(@Param('user') _user: string, @Param('new_password') _password: string) {}
  @Tool('Queries.')
  async query(@Param('table') table: string) {
    await sleep(0);
    tracer.startSpan(table).end();
  }
  @Tool('Throws.')
  crash() {
    throw new Error('secret');
  }
  @Tool('Refuses.')
  refuse() {
    throw new ToolError('Not today.');
  }
  @Tool('Returns what cannot be sent.')
  unsendable() {
    return Content.image('not an image');
  }
  @Tool('Draws.')
  draw() {
    return [Content.text('A dot'), Content.image(PNG)];
  }
  @Tool('Never settles, and ignores its signal.')
  hang(@Ctx() ctx: ToolContext<AbortController | undefined>) {
    setImmediate(() => ctx.context?.abort());
    return new Promise(() => {});
  }
  @Tool({ description: 'Pays.', needsApproval: true })
  pay(@Param('cents') cents: number) {
    return cents;
  }
}

@Tool('Has a dependency.')
class Search {
  @Param() text!: string;
  database = { password: 'secret' };
  run() {}
}

const everything = tracing({ recordArguments: true, recordResults: true });
const hostWith = (middleware: Middleware, options?: HostOptions) =>
  new ToolHost([new Tools(), Search], { middleware: [middleware], ...options });

test('a call is one execute_tool span, with nothing of the conversation', async () => {
  await hostWith(tracing()).dispatch(toolUse('find', { id: 7 }, 'toolu_1'));
  expect(exporter.getFinishedSpans()).toMatchObject([
    { name: 'execute_tool find', kind: SpanKind.INTERNAL },
  ]);
  expect(onlySpan()).toEqual({
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'find',
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.description': 'Finds an account.',
      'gen_ai.tool.call.id': 'toolu_1',
    },
    status: { code: SpanStatusCode.UNSET },
    events: [],
  });
});

test("parallel calls of a run are children of the run's span, and each is active in its tool", async () => {
  const calls = ['a', 'b'].map((table) => toolUse('query', { table }, `toolu_${table}`));
  const { client } = fakeClaude([reply(...calls), reply('Done.')]);
  await tracer.startActiveSpan('chat', async (span) => {
    await hostWith(tracing()).run(client, ask());
    span.end();
  });
  const spans = exporter.getFinishedSpans();
  const label = (id?: string) => {
    const span = spans.find((one) => one.spanContext().spanId === id);
    return span?.attributes['gen_ai.tool.call.id'] ?? span?.name;
  };
  const parents = spans.map((span) => [
    label(span.spanContext().spanId),
    label(span.parentSpanContext?.spanId),
  ]);
  expect(Object.fromEntries(parents)).toEqual({
    a: 'toolu_a',
    b: 'toolu_b',
    toolu_a: 'invoke_agent',
    toolu_b: 'invoke_agent',
    invoke_agent: 'chat',
    chat: undefined,
  });
});

describe('recordResults', () => {
  test.each([
    [[], '{"id":7}'],
    [['staff'], '{"id":7,"note":"for staff"}'],
  ])('records what Claude gets, with the groups %j', async (groups, json) => {
    const host = hostWith(tracing({ recordResults: true }), { resultGroups: () => groups });
    expect((await callTool(host, 'find', { id: 7 })).content).toBe(json);
    expect(onlySpan().attributes[RESULT]).toBe(json);
    expect(onlySpan().attributes[ARGUMENTS]).toBeUndefined();
  });

  test('records what an outer middleware put in its place', async () => {
    const redact: Middleware = (_, next) => next().then(() => 'redacted');
    await callTool(hostWith(everything, { middleware: [redact, everything] }), 'find', { id: 7 });
    expect(onlySpan().attributes[RESULT]).toBe('redacted');
  });

  test("leaves out an image's bytes", async () => {
    await callTool(hostWith(everything), 'draw');
    expect(JSON.parse(onlySpan().attributes[RESULT] as string)).toEqual([
      { type: 'text', text: 'A dot' },
      { type: 'image', source: { type: 'base64', media_type: 'image/png' } },
    ]);
  });
});

describe('recordArguments', () => {
  test.each([
    ['repaired, with defaults', 'find', { id: '7' }, { id: 7, full: false }],
    ['without what a transform adds', 'look_up', { key: 'k' }, { key: 'k' }],
    [
      'without credentials',
      'sign_up',
      { user: 'ada', new_password: 'secret' },
      { user: 'ada', new_password: '[toolhost:withheld]' },
    ],
    ["without a class tool's other fields", 'search', { text: 't' }, { text: 't' }],
  ])('records the input %s', async (_, name, sent, recorded) => {
    await callTool(hostWith(tracing({ recordArguments: true })), name, sent);
    expect(JSON.parse(onlySpan().attributes[ARGUMENTS] as string)).toEqual(recorded);
    expect(onlySpan().attributes[RESULT]).toBeUndefined();
  });

  test("records an approver's edit", async () => {
    const approve = () => ({ approved: true, input: { cents: 1 } });
    await callTool(hostWith(everything), 'pay', { cents: 9 }, { approve });
    expect(onlySpan().attributes).toMatchObject({ [ARGUMENTS]: '{"cents":1}', [RESULT]: '1' });
  });
});

describe('a failure', () => {
  test.each(['crash', 'refuse', 'unsendable'])('of %s has no message by default', async (name) => {
    await callTool(hostWith(tracing()), name);
    const { attributes, status, events } = onlySpan();
    expect({ status, events }).toEqual({ status: { code: SpanStatusCode.ERROR }, events: [] });
    expect(attributes['error.type']).toBe('error');
  });

  test('is recorded as Claude was told it, so a masked error stays masked', async () => {
    const { content } = await callTool(hostWith(everything, { maskErrors: true }), 'crash');
    expect(onlySpan().status).toEqual({ code: SpanStatusCode.ERROR, message: content });
    expect(JSON.stringify(onlySpan())).not.toContain('secret');
  });

  test.each([
    ['timeout', 20, undefined],
    ['aborted', 60_000, new AbortController()],
  ])('by %s ends the span of a tool that never settles', async (outcome, timeoutMs, controller) => {
    const options = { context: controller, signal: controller?.signal };
    await callTool(hostWith(tracing(), { timeoutMs }), 'hang', {}, options);
    expect(onlySpan()).toMatchObject({
      attributes: { 'error.type': outcome },
      status: { code: SpanStatusCode.ERROR },
    });
  });
});

test('a call that an outer middleware retries is still one span', async () => {
  let tries = 0;
  class Flaky {
    @Tool({ description: 'Fails once.', idempotent: true })
    flaky() {
      if (++tries === 1) throw new Error('Not yet.');
      return tries;
    }
  }
  const retry: Middleware = (_, next) => next().catch(next);
  await callTool(new ToolHost([Flaky], { middleware: [retry, everything] }), 'flaky');
  expect(onlySpan()).toMatchObject({
    attributes: { [RESULT]: '2' },
    status: { code: SpanStatusCode.UNSET },
  });
});

test.each([
  ['invalid', 'find', {}, 'execute_tool find'],
  ['unknown_tool', 'nothing', {}, 'execute_tool'],
  ['rejected', 'pay', { cents: 1 }, 'execute_tool pay'],
])('a call whose outcome is %s has a span too', async (outcome, name, input, spanName) => {
  await callTool(hostWith(tracing()), name, input);
  expect(exporter.getFinishedSpans()[0]!.name).toBe(spanName);
  expect(onlySpan()).toMatchObject({
    attributes: { 'error.type': outcome, 'gen_ai.tool.name': name },
    status: { code: SpanStatusCode.ERROR },
  });
});

test('a run that fails has an error span, with a child for the call that was cut off', async () => {
  const { client } = fakeClaude([{ ...reply(toolUse('find')), stop_reason: 'max_tokens' }]);
  const error = await hostWith(tracing())
    .run(client, ask())
    .catch((cause) => cause);
  const [call, run] = exporter.getFinishedSpans();
  expect([call!.attributes['error.type'], call!.parentSpanContext?.spanId]).toEqual([
    'invalid',
    run!.spanContext().spanId,
  ]);
  expect(run).toMatchObject({
    name: 'invoke_agent',
    attributes: { 'gen_ai.conversation.id': error.state.id, 'error.type': 'RunError' },
    status: { code: SpanStatusCode.ERROR },
  });
});

test('the example prints its tree of spans', async () => {
  const { code, stdout } = await runExample('otel');
  expect(code).toBe(0);
  expect(stdout.split('The spans:\n')[1]?.split('\n')).toEqual([
    'chat',
    '  invoke_agent',
    '    execute_tool find_product {"sku":"K1","inStock":12}',
    '      SELECT products',
    '    execute_tool find_product Error: There is no product Z9.',
    '      SELECT products',
    '',
  ]);
});
