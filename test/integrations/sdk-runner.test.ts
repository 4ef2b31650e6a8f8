import type Anthropic from '@anthropic-ai/sdk';
import { ToolError as SdkToolError } from '@anthropic-ai/sdk/lib/tools/ToolError';
import { Exclude } from 'class-transformer';
import { Min } from 'class-validator';
import { Content, Ctx, Param, Tool, ToolError, ToolHost } from 'toolhost';
import type { CallOptions, PendingCall, ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { App, COMPILER_OPTIONS, pinned } from '../support/app';
import { ask, sleep } from '../support/conversation';
import { runExample } from '../support/processes';

class Account {
  id = 7;
  @Exclude() hash = 'secret';
}

class Tools {
  readonly log: string[] = [];

  @Tool('Doubles.')
  double(@Param('n', { rules: [Min(0)] }) n: number) {
    return n * 2;
  }
  @Tool('Gives an entity.') account() {
    return new Account();
  }
  @Tool('Gives nothing.') nothing() {}
  @Tool('Gives blocks.') blocks() {
    return [Content.text('one'), Content.text('two')];
  }
  @Tool('Gives its ctx.') whoAmI(@Ctx() ctx: ToolContext) {
    return [ctx.context, ctx.toolUseId, ctx.idempotencyKey];
  }
  @Tool('Refuses.') refuse() {
    throw new ToolError('Not today.');
  }
  @Tool("Throws the SDK's error.") refuseAsSdk() {
    throw new SdkToolError('Not now.');
  }
  @Tool('Crashes.') crash() {
    throw new Error('secret');
  }
  @Tool({ description: 'Hangs.', timeoutMs: 20 }) hang() {
    return new Promise(() => {});
  }
  @Tool({ description: 'For staff.', isEnabled: (role) => role === 'staff' }) audit() {
    return 'audited';
  }
  @Tool({ description: 'Pays.', needsApproval: true })
  pay(@Param('cents') cents: number) {
    this.log.push(`paid ${cents}`);
    return cents;
  }
  @Tool('Reads.') read(@Param('id') id: string) {
    return this.work(id);
  }
  @Tool({ description: 'Writes.', sequential: true }) write(@Param('id') id: string) {
    return this.work(id);
  }

  private async work(id: string) {
    this.log.push(`+${id}`);
    await sleep(0);
    this.log.push(`-${id}`);
  }
}

/** Has the SDK's runner complete a conversation in which Claude makes `calls`. */
async function viaRunner(
  host: ToolHost,
  calls: Anthropic.ToolUseBlock[],
  options?: CallOptions,
  mode = {},
) {
  const { client, requests } = fakeClaude([reply(...calls), reply('Done.')]);
  const tools = host.runnableTools(options);
  const last = await client.beta.messages.toolRunner({ ...ask(), tools, thread: false, ...mode });
  expect(last.content).toMatchObject([{ text: 'Done.' }]);
  const results = requests[1]!.messages.at(-1)!.content as Anthropic.ToolResultBlockParam[];
  // The runner leaves out a false is_error.
  return { results: results.map((result) => ({ is_error: false, ...result })), requests };
}

describe.each([
  ['whole replies', {}],
  ['a stream', { stream: true }],
  ['a stream that starts tools early', { stream: true, runToolsEagerly: true }],
])("the SDK's runner, over %s,", (_, mode) => {
  test('sends the same tools and results as dispatch', async () => {
    const host = new ToolHost([new Tools()], { maskErrors: true });
    const expected: [Anthropic.ToolUseBlock, unknown][] = [
      [toolUse('double', { n: '2' }), '4'],
      [toolUse('double', { n: -1 }), expect.stringMatching(/^Error: Invalid input\nn: /)],
      [toolUse('account'), '{"id":7}'],
      [toolUse('nothing'), '(no output)'],
      [toolUse('blocks'), ['one', 'two'].map((text) => ({ type: 'text', text }))],
      [
        toolUse('who_am_i', {}, 'toolu_1'),
        expect.stringMatching(/^\["staff","toolu_1","toolu_1:[\w-]{16}"\]$/),
      ],
      [toolUse('refuse'), 'Error: Not today.'],
      [toolUse('refuse_as_sdk'), 'Error: Not now.'],
      [toolUse('crash'), 'Error: The tool failed because of an internal error.'],
      [toolUse('hang'), expect.stringContaining('timed out')],
      [toolUse('audit'), 'audited'],
      [toolUse('pay', { cents: 1 }), expect.stringContaining('needs approval')],
    ];
    const calls = expected.map(([call]) => call);
    const options = { context: 'staff' };
    const { results, requests } = await viaRunner(host, calls, options, mode);
    expect(results.map(({ content }) => content)).toEqual(expected.map(([, content]) => content));
    expect(results).toEqual(await Promise.all(calls.map((call) => host.dispatch(call, options))));
    for (const { tools } of requests) expect(tools).toEqual(host.tools('staff'));
  });

  test('runs a sequential tool alone, in reply order', async () => {
    const tools = new Tools();
    const calls = ['read', 'read', 'write', 'write', 'read'].map((name, id) =>
      toolUse(name, { id: String(id) }),
    );
    await viaRunner(new ToolHost([tools]), calls, {}, mode);
    expect(tools.log.slice(0, 4).sort()).toEqual(['+0', '+1', '-0', '-1']);
    expect(tools.log.slice(4).join(' ')).toBe('+2 -2 +3 -3 +4 -4');
  });

  test('asks for one approval at a time, and obeys each as respond does', async () => {
    const calls = [1, 2, 3].map((cents) => toolUse('pay', { cents }));
    const decisions = [
      true,
      { approved: false, reason: 'No.' },
      { approved: true, input: { cents: 9 } },
    ];
    async function decide(answer: (host: ToolHost, options: CallOptions) => Promise<unknown>) {
      const tools = new Tools();
      const asked: string[] = [];
      async function approve({ input }: PendingCall) {
        asked.push(`?${input.cents as number}`);
        await sleep(0);
        asked.push(`!${input.cents as number}`);
        return decisions[(input.cents as number) - 1]!;
      }
      return { results: await answer(new ToolHost([tools]), { approve }), asked, log: tools.log };
    }
    const ours = await decide(
      async (host, options) => (await viaRunner(host, calls, options, mode)).results,
    );
    expect(ours.asked.join(' ')).toBe('?1 !1 ?2 !2 ?3 !3');
    expect(ours.log).toEqual(['paid 1', 'paid 9']);
    expect(ours).toEqual(
      await decide(
        async (host, options) => (await host.respond(reply(...calls), options))?.content,
      ),
    );
  });
});

test("calls run side by side, up to the host's concurrency", async () => {
  const tools = new Tools();
  const calls = ['a', 'b', 'c'].map((id) => toolUse('read', { id }));
  await viaRunner(new ToolHost([tools], { concurrency: 2 }), calls);
  expect(tools.log.slice(0, 3)).toEqual(['+a', '+b', '-a']);
  expect(tools.log).toHaveLength(6);
});

test('a call that comes later is answered while an earlier one still runs', async () => {
  let release!: (value: string) => void;
  class Slow {
    @Tool('Waits.') slow() {
      return new Promise((resolve) => (release = resolve));
    }
    @Tool('Answers.') quick() {
      return 'quick';
    }
  }
  const [slow, quick] = new ToolHost([Slow]).runnableTools();
  const first = slow!.run({});
  await sleep(0);
  expect(await quick!.run({})).toBe('quick');
  release('slow');
  expect(await first).toBe('slow');
});

test('a call whose signal has aborted is answered without running, and the next one runs', async () => {
  const tools = new Tools();
  const write = new ToolHost([tools]).runnableTools().find(({ name }) => name === 'write')!;
  await expect(write.run({ id: 'a' }, { signal: AbortSignal.abort() })).rejects.toThrow('abort');
  await write.run({ id: 'b' });
  expect(tools.log).toEqual(['+b', '-b']);
});

test('a disabled tool is not listed, and isEnabled is asked again at the call', async () => {
  let isOn = true;
  class Switched {
    @Tool({ description: 'May be off.', isEnabled: () => isOn }) switched() {}
  }
  const host = new ToolHost([Switched]);
  const [tool] = host.runnableTools();
  isOn = false;
  expect(host.runnableTools()).toEqual([]);
  await expect(tool!.run({})).rejects.toThrow(/switched/);
});

test('tool search goes to the API as a server tool', async () => {
  const host = new ToolHost([new Tools()], { toolSearch: 'bm25' });
  const { requests } = await viaRunner(host, [toolUse('nothing')]);
  expect(requests[0]!.tools).toEqual(host.tools());
});

test.each(['runner', 'host'])('the signal given to the %s reaches the tool', async (whose) => {
  const controller = new AbortController();
  let seen: AbortSignal | undefined;
  class Waiter {
    @Tool('Waits.') wait(@Ctx() ctx: ToolContext) {
      seen = ctx.signal;
      controller.abort();
      return new Promise(() => {});
    }
  }
  const signalOf = (one: string) => (one === whose ? controller : new AbortController()).signal;
  const { client } = fakeClaude([reply(toolUse('wait')), reply('Done.')]);
  const tools = new ToolHost([Waiter]).runnableTools({ signal: signalOf('host') });
  const params = { ...ask(), tools, thread: false as const };
  const runner = client.beta.messages.toolRunner(params, { signal: signalOf('runner') });
  await Promise.allSettled([runner.runUntilDone()]);
  expect(seen?.aborted).toBe(true);
  expect(JSON.stringify(runner.params.messages)).toContain('was aborted while it ran');
});

test('an installed app compiles and runs, as ESM and as CommonJS', async () => {
  const source = `
    import Anthropic from '@anthropic-ai/sdk';
    import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
    import { ToolError as SdkToolError } from '@anthropic-ai/sdk/lib/tools/ToolError';
    import { Param, Tool, ToolError, ToolHost } from 'toolhost';
    import { fakeClaude, reply, toolUse } from 'toolhost/testing';
    import { z } from 'zod';

    class Tools {
      @Tool('Doubles.') double(@Param('n') n: number) { return n * 2; }
      @Tool('Refuses.') refuse() { throw new ToolError('Not today.'); }
      @Tool({ description: 'Pays.', needsApproval: true }) pay() { return 'paid'; }
    }
    const theirs = betaZodTool({
      name: 'theirs', description: 'Refuses.', inputSchema: z.object({}),
      run: () => { throw new SdkToolError('Not now.'); },
    });
    const host = new ToolHost([Tools, theirs], { maskErrors: true });
    const calls = [toolUse('double', { n: 2 }), toolUse('refuse'), toolUse('pay'), toolUse('theirs')];
    const { fetch, requests } = fakeClaude([reply(...calls), reply('Done.')]);
    const client = new Anthropic({
      apiKey: 'dummy', baseURL: 'http://127.0.0.1', fetch, webhookKey: null, openTelemetry: false,
    });
    client.beta.messages
      .toolRunner({
        model: 'm', max_tokens: 99, messages: [{ role: 'user', content: 'Hi' }], thread: false,
        tools: host.runnableTools(),
      })
      .then((last) => console.log(JSON.stringify([requests[1].messages[2].content, last.content])));
  `;
  const app = new App();
  try {
    await app.install(await app.pack(), ...['@anthropic-ai/sdk', 'zod', '@types/node'].map(pinned));
    app.write({
      'main.mts': source,
      'main.cts': source,
      'tsconfig.json': JSON.stringify({ compilerOptions: COMPILER_OPTIONS }),
    });
    await app.compile();
    for (const file of ['main.mjs', 'main.cjs']) {
      expect(JSON.parse(await app.run(process.execPath, [file]))).toMatchObject([
        [
          { content: '4' },
          { content: 'Error: Not today.', is_error: true },
          { content: expect.stringMatching(/^Error: This call needs approval/), is_error: true },
          { content: 'Error: Not now.', is_error: true },
        ],
        [{ text: 'Done.' }],
      ]);
    }
  } finally {
    app.remove();
  }
}, 600_000);

test('the example completes its conversation', async () => {
  const { code, stdout } = await runExample('sdk-runner');
  expect(code).toBe(0);
  expect(stdout).toContain('Approve book({"seats":2})');
  expect(stdout).toContain('I was told: 36 euros | {"booked":2}');
});
