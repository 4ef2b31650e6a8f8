import { Conversations, memoryLedger, memoryStore, Tool, ToolHost } from 'toolhost';
import type { HostOptions, ToolOptions, Warning, WarningCode } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask } from '../support/conversation';

const failure = Object.assign(new Error('The password is hunter2'), { code: 'E1' });
const fail = (): never => {
  throw failure;
};

let emitted: jest.SpyInstance;
beforeEach(() => (emitted = jest.spyOn(process, 'emitWarning').mockReturnValue()));
afterEach(() => emitted.mockRestore());

function hostOf(
  options: HostOptions,
  body: () => unknown = () => 'Done',
  tool: Partial<ToolOptions> = {},
) {
  class Tools {
    @Tool({ description: 'Acts.', ...tool }) act() {
      return body();
    }
  }
  return new ToolHost([Tools], options);
}

const approved = (options: HostOptions) =>
  hostOf(options, undefined, { needsApproval: true }).dispatch(toolUse('act'), {
    approve: () => true,
  });

async function chatWith(host: ToolHost, options: object) {
  const { messages: _, ...params } = ask();
  const { client } = fakeClaude([reply(toolUse('act')), reply('Started.'), reply('Done.')]);
  const chat = new Conversations(host, client, { store: memoryStore(), params, ...options });
  await chat.send('chat', 'Hello');
  return chat;
}

const FAILURES: [string, WarningCode, (options: HostOptions) => unknown][] = [
  ['a method', 'ERROR_HIDDEN', (options) => callTool(hostOf(options, fail), 'act')],
  [
    'isEnabled',
    'HOOK_FAILED',
    (options) => hostOf(options, undefined, { isEnabled: fail }).tools(),
  ],
  [
    'onError',
    'HOOK_FAILED',
    (options) => callTool(hostOf({ ...options, onError: fail }, fail), 'act'),
  ],
  ['onCall', 'AUDIT_FAILED', (options) => callTool(hostOf({ ...options, onCall: fail }), 'act')],
  [
    "a run's onEvent",
    'HOOK_FAILED',
    (options) => hostOf(options).run(fakeClaude([reply('Hi.')]).client, ask(), { onEvent: fail }),
  ],
  [
    "a conversation's onEvent",
    'HOOK_FAILED',
    async (options) => (await chatWith(hostOf(options), { onEvent: fail })).close(),
  ],
  [
    "the ledger's claim",
    'APPROVAL_FAILED',
    (options) => approved({ ...options, ledger: { ...memoryLedger(), claim: fail } }),
  ],
  [
    "the ledger's finish",
    'LEDGER_FAILED',
    (options) => approved({ ...options, ledger: { ...memoryLedger(), finish: fail } }),
  ],
  [
    'a turn that no caller awaits',
    'TURN_FAILED',
    async (options) => {
      let finish!: (result: string) => void;
      const work = new Promise((resolve) => (finish = resolve));
      const { messages: _, ...params } = ask();
      const paramsOf = jest.fn(() => params);
      const chat = await chatWith(
        hostOf(options, () => work, { background: true }),
        { params: paramsOf },
      );
      paramsOf.mockImplementation(fail);
      finish('Done');
      await chat.close();
    },
  ],
];

describe.each(FAILURES)('a failure of %s', (_, code, provoke) => {
  const message = expect.stringMatching(/^(?!.*hunter2).+\.$/);

  test('goes to onWarning, and not to the process', async () => {
    const warnings: Warning[] = [];
    await provoke({ onWarning: (warning) => warnings.push(warning) });
    const error = code === 'TURN_FAILED' ? expect.any(Error) : failure;
    expect(warnings[0]).toEqual({ code, message, error });
    expect(emitted).not.toHaveBeenCalled();
  });

  test('is otherwise a process warning, with the error only in its detail', async () => {
    await provoke({});
    const detail = expect.stringContaining('hunter2');
    expect(emitted.mock.calls[0]).toEqual([message, { type: 'ToolhostWarning', code, detail }]);
  });
});

test('a likely mistake in a definition is a warning with no error', () => {
  const onWarning = jest.fn();
  class Empty {}
  hostOf({ onWarning }, undefined, { input: Empty });
  const message = expect.stringContaining('Empty has no field that Claude can send');
  expect(onWarning.mock.calls).toStrictEqual([[{ code: 'DEFINITION', message }]]);
  hostOf({}, undefined, { input: Empty });
  expect(emitted.mock.calls).toEqual([[message, { type: 'ToolhostWarning', code: 'DEFINITION' }]]);
});

test('each host warns once of a withheld value, whatever the groups', async () => {
  for (const onWarning of [jest.fn(), jest.fn()]) {
    const resultGroups = (role: unknown) => [role as string];
    const host = hostOf({ onWarning, resultGroups }, () => ({ password: 'hunter2' }));
    for (const context of ['staff', 'staff', 'guest']) await callTool(host, 'act', {}, { context });
    const message = expect.stringMatching(/^(?!.*hunter2).*"act" has "password" withheld/);
    expect(onWarning.mock.calls).toEqual([[{ code: 'VALUE_WITHHELD', message }]]);
  }
  expect(emitted).not.toHaveBeenCalled();
});

test.each([
  ['throws', fail],
  ['rejects', async () => fail()],
  ['changes the warning and throws', (warning: Warning) => ((warning.message = ''), fail())],
])('an onWarning that %s affects no call, and loses no warning', async (_, onWarning) => {
  const { content } = await callTool(
    hostOf({ onWarning }, () => ({ password: 'x' })),
    'act',
  );
  await new Promise(setImmediate);
  expect(content).toBe('{"password":"[toolhost:withheld]"}');
  expect(emitted.mock.calls).toMatchObject([
    [expect.stringContaining('withheld'), { code: 'VALUE_WITHHELD' }],
    ['onWarning failed.', { code: 'HOOK_FAILED', detail: expect.stringContaining('hunter2') }],
  ]);
});

test('a call does not wait for onWarning', async () => {
  const host = hostOf({ onWarning: () => new Promise(() => {}) }, fail);
  expect((await callTool(host, 'act')).is_error).toBe(true);
});

test('onWarning must be a function', () => {
  expect(() => hostOf({ onWarning: console as never })).toThrow(/onWarning.*function/);
});
