import { memoryLedger, type FinishedCall } from 'toolhost';
import { apiError, callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, sleep } from '../../support/conversation';
import { lastResults, note, refund, shop } from '../support';

function audited(options: object = {}) {
  const log: FinishedCall[] = [];
  const onCall = async (call: FinishedCall) => {
    await sleep(1);
    log.push(call);
  };
  const outcomes = () => log.map(({ outcome }) => outcome).sort();
  return { log, outcomes, ...shop({ onCall, ...options }) };
}

test('onCall is awaited with who ran what, on whose decision', async () => {
  const { host, log } = audited({ ledger: memoryLedger(), principal: (user: string) => user });
  const { client } = fakeClaude([
    reply(refund('500')),
    () => reply(`${log.length}`),
    reply('Again.'),
  ]);
  const { state } = await host.run(client, ask(), { context: 'u1' });
  expect(log).toEqual([]);
  const options = { context: 'u1', decisions: { r1: { approved: true, by: 'manager' } } };
  expect((await host.resume(client, state, options)).text).toBe('1');
  // A replay from the ledger is not another call.
  await host.resume(client, state, options);
  expect(log).toEqual([
    {
      conversationId: state.id,
      principal: 'u1',
      id: 'r1',
      name: 'refund',
      input: { cents: '500' },
      outcome: 'ok',
      decision: { approved: true, by: 'manager' },
      durationMs: expect.any(Number),
    },
  ]);
  expect(log[0]!.durationMs).toBeGreaterThan(0);
  expect(log[0]!.durationMs).toBeLessThan(process.uptime() * 1000);
});

test('it hears of every outcome of a run, once', async () => {
  const { host, log, outcomes } = audited({ timeoutMs: 5 });
  const cutOff = { ...reply(note('cut')), stop_reason: 'max_tokens' as const };
  const calls = reply(
    note('a'),
    refund([]),
    refund(500, 'r2'),
    toolUse('hang'),
    toolUse('nothing'),
  );
  const result = await host.run(fakeClaude([cutOff, calls, reply('Ok.')]).client, ask(), {
    approve: () => false,
  });
  expect(outcomes()).toEqual(['invalid', 'invalid', 'ok', 'rejected', 'timeout', 'unknown_tool']);
  expect(result.calls.map(({ outcome }) => outcome).sort()).toEqual(outcomes());
  expect(log.find(({ id }) => id === 'r2')!.decision).toEqual({ approved: false });
});

test.each(['run', 'respond'])(
  'it hears of the calls that an abort kept %s from starting',
  async (route) => {
    const controller = new AbortController();
    const middleware = [
      (_: unknown, next: () => unknown) => (setImmediate(() => controller.abort()), next()),
    ];
    const { host, outcomes } = audited({ concurrency: 1, middleware });
    const calls = reply(toolUse('hang'), note('never'));
    const { signal } = controller;
    if (route === 'run') await rejection(host.run(fakeClaude([calls]).client, ask(), { signal }));
    else await host.respond(calls, { signal });
    expect(outcomes()).toEqual(['aborted', 'aborted']);
  },
);

test('it hears of calls outside a run, whose context need not name a principal', async () => {
  const { host, log } = audited({ principal: (user: any) => user.id });
  await host.dispatch(note('a'));
  await host.dispatch(note('b'), { signal: AbortSignal.abort() });
  await callTool(host, 'look', {}, { context: { id: 7 } });
  await host.runnableTools()[1]!.run({});
  expect(
    log.map(({ name, outcome, principal, conversationId }) => [
      name,
      outcome,
      principal,
      conversationId,
    ]),
  ).toEqual([
    ['note', 'ok', undefined, undefined],
    ['note', 'aborted', undefined, undefined],
    ['look', 'ok', '7', undefined],
    ['look', 'ok', undefined, undefined],
  ]);
});

test('a hook that fails, or changes what it gets, loses no result', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
  const { host } = shop({
    onCall({ input }: any) {
      input.text = 'changed';
      throw new Error('Log is full');
    },
  });
  const result = await host.run(fakeClaude([reply(note('a')), reply('Ok.')]).client, ask());
  expect([lastResults(result), result.calls[0]!.input]).toEqual([['noted a'], { text: 'a' }]);
  expect(warn).toHaveBeenCalledWith('onCall failed for a call of note.', {
    type: 'ToolhostWarning',
    code: 'AUDIT_FAILED',
    detail: expect.stringContaining('Log is full'),
  });
  warn.mockRestore();
});

test('a RunError has the usage and the calls so far, and does not print them', async () => {
  const { client } = fakeClaude([reply(note('secret')), apiError(401)]);
  const error = await rejection(shop().host.run(client, ask()));
  expect([error.usage.input_tokens, error.calls]).toMatchObject([
    10,
    [{ name: 'note', outcome: 'ok' }],
  ]);
  expect(Object.keys(error)).toEqual([]);
});
