import { setImmediate as nextTurn } from 'node:timers/promises';
import { runInThisContext } from 'node:vm';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsDefined, IsIn, IsInt, Max, Validate, ValidateBy, ValidateIf } from 'class-validator';
import { ValidatorConstraint } from 'class-validator';
import { configured, Conversations, memoryLedger, memoryStore } from 'toolhost';
import { Param, RunError, Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { ask } from '../support/conversation';

type Hook = (...args: any[]) => any;

/** The ways in which a hook fails. A late rejection comes after whoever ignored it has moved on. */
const FAILURES: Record<string, Hook> = {
  throws() {
    throw new Error('Down');
  },
  rejects: () => Promise.reject(new Error('Down')),
  async 'rejects late'() {
    await nextTurn();
    throw new Error('Down');
  },
};

// Jest gives a test a copy of `process`, on which this event never fires.
const realProcess: NodeJS.Process = runInThisContext('process');

/** What `work` gives or throws, and the rejections that would have ended the process. */
async function watch(work: () => unknown) {
  const unhandled: unknown[] = [];
  const jests = realProcess.listeners('unhandledRejection');
  realProcess.removeAllListeners('unhandledRejection');
  realProcess.on('unhandledRejection', (reason) => unhandled.push(reason));
  try {
    const ending: any = await (async () => work())().catch((error) => error);
    for (let turns = 0; turns < 3; turns++) await nextTurn();
    return { ending, unhandled };
  } finally {
    realProcess.removeAllListeners('unhandledRejection');
    for (const listener of jests) realProcess.on('unhandledRejection', listener);
  }
}

let payments = 0;
const SECRET = 'hunter2';

beforeEach(() => {
  payments = 0;
  jest.spyOn(process, 'emitWarning').mockReturnValue();
});

interface Setup {
  tool?: object;
  host?: object;
  run?: object;
  /** What the method does once it has paid. */
  result?: () => unknown;
}

function toolClass({ tool, result = () => 'Paid' }: Setup) {
  class Billing {
    @Tool({ description: 'Pays.', input: z.object({ cents: z.number() }), ...tool })
    pay(_: any) {
      payments += 1;
      return result();
    }
  }
  return Billing;
}

const call = () => toolUse('pay', { cents: 5 }, 'p1');
const script = () => fakeClaude([reply(call()), reply('{"cents":5}')]).client;

/** One run in which Claude calls `pay` and then answers. */
function run(setup: Setup) {
  return new ToolHost([toolClass(setup)], setup.host).run(script(), ask(), setup.run);
}

function send(options: object, turn?: object) {
  const { messages: _, ...params } = ask();
  const chat = new Conversations(new ToolHost([toolClass({})]), script(), {
    store: memoryStore(),
    params,
    ...options,
  });
  return chat.send('chat', 'Hello', turn).finally(() => chat.close());
}

function dto(...decorators: PropertyDecorator[]) {
  class Dto {}
  for (const decorate of [Param({ type: Number }) as PropertyDecorator, ...decorators]) {
    decorate(Dto.prototype, 'cents');
  }
  return Dto;
}

function typed(hook: Hook) {
  class Typed {
    @Type(hook) @IsDefined() cents: any;
  }
  return Typed;
}

function row(...decorators: PropertyDecorator[]) {
  class Row {
    card = SECRET;
  }
  for (const decorate of decorators) decorate(Row.prototype, 'card');
  return new Row();
}

const approved = { tool: { needsApproval: true }, run: { approve: () => true } };
const rule = (validate: Hook) => ValidateBy({ name: 'rule', validator: { validate } });
const zodWith = (cents: z.ZodType) => z.object({ cents });
const leak = () => Promise.reject(new Error(SECRET));

/** Each kind of input type, with the app's code in it. The input that Claude sends is `{ cents: 5 }`. */
const TYPES: Record<string, (hook: Hook) => unknown> = {
  'a validator': (hook) => dto(rule(hook)),
  'a validator class': (hook) => {
    @ValidatorConstraint()
    class Rule {
      validate = hook;
    }
    return dto(Validate(Rule));
  },
  "a rule's message": (hook) => dto(Max(1, { message: hook })),
  '@Transform': (hook) => dto(Transform(hook), IsInt()),
  '@ValidateIf': (hook) => dto(ValidateIf(hook), Max(1)),
  "a rule's validateIf": (hook) => dto(IsIn([1], { validateIf: hook })),
  "zod's refine": (hook) => zodWith(z.number().refine(hook)),
  "zod's async refine": (hook) => zodWith(z.number().refine(async () => hook())),
  "zod's two refines": (hook) => zodWith(z.number().refine(hook).refine(hook)),
  "zod's transform": (hook) => zodWith(z.number().transform(hook)),
  "a Standard Schema's validate": (hook) => ({
    '~standard': { ...zodWith(z.number())['~standard'], vendor: 'own', validate: hook },
  }),
};

/** The hooks that stand between Claude and the method. */
const GUARDS: Record<string, (hook: Hook) => unknown> = {
  needsApproval: (needsApproval) => run({ tool: { needsApproval } }),
  'needsApproval, with an approver': (needsApproval) =>
    run({ ...approved, tool: { needsApproval } }),
  isEnabled: (isEnabled) => run({ tool: { isEnabled } }),
  'isEnabled, with refresh': (isEnabled) => run({ tool: { isEnabled }, run: { refresh: true } }),
  "configured's needsApproval": (needsApproval) =>
    new ToolHost([configured(toolClass({}), { needsApproval })]).run(script(), ask()),
  "configured's isEnabled": (isEnabled) =>
    new ToolHost([configured(toolClass({}), { isEnabled })]).run(script(), ask()),
  approve: (approve) => run({ ...approved, run: { approve } }),
  'approve, in dispatch': (approve) =>
    new ToolHost([toolClass(approved)]).dispatch(call(), { approve }),
  'approve, in respond': (approve) =>
    new ToolHost([toolClass(approved)]).respond(reply(call()), { approve }),
  "approve, in the SDK's runner": (approve) =>
    new ToolHost([toolClass(approved)]).runnableTools({ approve })[0]!.run(call().input),
  principal: (principal) => run({ host: { principal } }),
  async 'principal, in resume'(principal) {
    const tools = [toolClass(approved)];
    const { state } = await new ToolHost(tools, { principal: () => 'ann' }).run(script(), ask());
    const host = new ToolHost(tools, { principal, ledger: memoryLedger() });
    return host.resume(script(), state, { decisions: { p1: true } });
  },
  resolve: (resolve) => run({ host: { resolve } }),
  middleware: (hook) => run({ host: { middleware: [hook] } }),
  'middleware, of a background tool': (hook) =>
    run({ tool: { background: true }, host: { middleware: [hook] } }),
  onState: (onState) => run({ run: { onState } }),
  'onState, as an approved call starts': (hook) => {
    const onState = (state: any) => (state.calls.length > 0 ? hook() : undefined);
    return run({ ...approved, run: { ...approved.run, onState } });
  },
  "the ledger's claim": (claim) =>
    run({ ...approved, host: { ledger: { ...memoryLedger(), claim } } }),
  "the ledger's claim, in dispatch": (claim) =>
    new ToolHost([toolClass(approved)], { ledger: { ...memoryLedger(), claim } }).dispatch(
      call(),
      approved.run,
    ),
  "the ledger's claim, during an abort": (hook) => {
    const controller = new AbortController();
    const claim = () => (controller.abort(), hook());
    const options = { ...approved.run, signal: controller.signal };
    return run({ ...approved, host: { ledger: { ...memoryLedger(), claim } }, run: options });
  },
  "a field's value": (value) => {
    class Owned extends dto() {
      @Param({ type: String }) owner!: string;
    }
    return run({ tool: { input: Owned, fields: { owner: { value } } } });
  },
  "a zod field's value": (value) => {
    const input = z.object({ cents: z.number(), owner: z.string() });
    return run({ tool: { input, fields: { owner: { value } } } });
  },
  '@Type': (hook) => run({ tool: { input: typed(hook) } }),
  '@Type that looks at the value': (hook) =>
    run({ tool: { input: typed((help) => (help.object.cents ? hook() : Object)) } }),
  "Conversations' params": (params) => send({ params }),
  ...Object.fromEntries(
    Object.entries(TYPES).map(([name, type]) => [
      `${name} of the input`,
      (hook: Hook) => run({ tool: { input: type(hook) } }),
    ]),
  ),
};

/** The hooks that only listen, or come after the method. */
const LISTENERS: Record<string, (hook: Hook) => unknown> = {
  onCall: (onCall) => run({ host: { onCall } }),
  'onCall, of a background tool': (onCall) => run({ tool: { background: true }, host: { onCall } }),
  onEvent: (onEvent) => run({ run: { onEvent } }),
  "the ledger's finish": (finish) =>
    run({ ...approved, host: { ledger: { ...memoryLedger(), finish } } }),
  "Conversations' onEvent": (onEvent) => send({ onEvent }),
  "a turn's onEvent": (onEvent) => send({}, { onEvent }),
};

/** The hooks that decide what Claude is shown of a result or an error. */
const FILTERS: Record<string, (hook: Hook) => unknown> = {
  'the method': (result) => run({ result }),
  'a background method': (result) => run({ tool: { background: true }, result }),
  onError: (onError) => run({ host: { onError }, result: leak }),
  resultGroups: (resultGroups) =>
    run({ host: { resultGroups }, result: () => row(Expose({ groups: ['staff'] })) }),
  toJSON: (toJSON) => run({ result: () => ({ card: SECRET, toJSON }) }),
  'a nested toJSON': (toJSON) => run({ result: () => [{ payee: { card: SECRET, toJSON } }] }),
  'a getter': (get) =>
    run({ result: () => Object.defineProperty({}, 'card', { get, enumerable: true }) }),
  '@Type of a result': (hook) =>
    run({ result: () => Object.assign(row(Type(hook)), { card: { card: SECRET } }) }),
  '@Transform of a result': (hook) => run({ result: () => row(Transform(hook)) }),
  '@Transform of several results': (hook) =>
    run({ result: () => [row(Transform(hook)), row(Transform(hook))] }),
};

test('the watch sees a rejection that nobody handles', async () => {
  for (const name of ['rejects', 'rejects late']) {
    expect((await watch(() => void FAILURES[name]!())).unhandled).toHaveLength(1);
  }
});

test('with no failing hook, the call runs', async () => {
  await run({ ...approved, host: { ledger: memoryLedger() } });
  await run({ tool: { input: dto(rule(() => true)) } });
  await run({ tool: { input: typed((help) => (help.object.cents ? Number : Object)) } });
  await send({});
  expect(payments).toBe(4);
});

describe.each(Object.entries(FAILURES))('when a hook %s', (_, fail) => {
  /** The ending of `work`, once it is sure that the hook was called and the process would live. */
  async function survive(work: (hook: Hook) => unknown) {
    let calls = 0;
    const { ending, unhandled } = await watch(() => work(() => ((calls += 1), fail())));
    expect(unhandled).toEqual([]);
    expect(calls).toBeGreaterThan(0);
    return ending;
  }

  test.each(Object.entries(GUARDS))('%s lets nothing run', async (_name, work) => {
    await survive(work);
    expect(payments).toBe(0);
  });

  test.each(Object.entries(LISTENERS))('%s does not disturb the run', async (_name, work) => {
    const { calls } = await survive(work);
    expect(calls).toMatchObject([{ outcome: 'ok' }]);
    expect(payments).toBe(1);
  });

  test.each(Object.entries(FILTERS))('%s shows Claude no secret', async (_name, work) => {
    const { calls, messages } = await survive(work);
    expect(calls).toHaveLength(1);
    expect(JSON.stringify(messages)).not.toContain(SECRET);
  });

  test.each(Object.entries(TYPES))('%s of the output gives no output', async (_name, type) => {
    const ending = await survive((hook) => run({ run: { output: type(hook) } }));
    expect(ending).toBeInstanceOf(RunError);
  });

  test("the client's create fails the run", async () => {
    const host = new ToolHost([toolClass({})]);
    const ending = await survive((create) => host.run({ messages: { create } }, ask()));
    expect(ending).toBeInstanceOf(RunError);
  });

  test('principal, in a lone call, leaves the audit without an owner', async () => {
    const onCall = jest.fn();
    await survive((principal) =>
      new ToolHost([toolClass({})], { principal, onCall }).dispatch(call()),
    );
    expect(onCall.mock.calls).toMatchObject([[{ principal: undefined, outcome: 'ok' }]]);
  });
});

// A promise is truthy, and so would pass for a yes.
describe('when a hook gives a promise where none is expected', () => {
  test.each([
    ['isEnabled', true],
    ['isEnabled', false],
    ['@Type', Number],
    ['@Type that looks at the value', Number],
    ['principal', 'ann'],
    ['principal, in resume', 'ann'],
    ['@ValidateIf of the input', true],
    ["a rule's validateIf of the input", true],
    ["a rule's message of the input", 'Too much'],
    ['@Transform of the input', 'five'],
    ['a validator of the input', false],
    ["zod's refine of the input", false],
  ])('%s lets nothing run on a promise of %s', async (name, value) => {
    const hook = jest.fn(async () => value);
    expect((await watch(() => GUARDS[name]!(hook))).unhandled).toEqual([]);
    expect(hook).toHaveBeenCalled();
    expect(payments).toBe(0);
  });

  test.each([
    ['resultGroups', ['staff']],
    ['@Type of a result', row(Exclude()).constructor],
    ['toJSON', {}],
    ['a nested toJSON', {}],
    ['@Transform of a result', '****'],
  ])('%s shows Claude no secret', async (name, value) => {
    const { ending, unhandled } = await watch(() => FILTERS[name]!(async () => value));
    expect(unhandled).toEqual([]);
    expect(ending.calls).toHaveLength(1);
    expect(JSON.stringify(ending.messages)).not.toContain(SECRET);
  });
});
