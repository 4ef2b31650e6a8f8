import { configured, Conversations, memoryLedger, memoryStore, Tool, ToolHost } from 'toolhost';
import type { FinishedCall, HostOptions } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, stored } from '../../support/conversation';
import { lastResults, refund, shop } from '../support';

const HOUR = 3_600_000;
const LATE =
  'Error: The call was not approved, and did not run. Reason: The time for approving it ran out.';

beforeEach(() =>
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'], advanceTimers: true }),
);
afterEach(() => jest.useRealTimers());

async function waiting(options?: HostOptions, calls = [refund(500)]) {
  const { host, ran } = shop({ ledger: memoryLedger(), approvalTimeoutMs: HOUR, ...options });
  const { client } = fakeClaude([reply(...calls), reply('Done.'), reply('Done.')]);
  const { state } = await host.run(client, ask());
  return { host, ran, client, state: stored(state) };
}

test.each([
  [HOUR - 60_000, ['refund 500'], 'refunded 500 EUR'],
  [HOUR + 1000, [], LATE],
])('after %i ms, by a decision or by an approver', async (waitedMs, effects, result) => {
  for (const how of [{ decisions: { r1: true } }, { approve: () => true }]) {
    const { host, ran, client, state } = await waiting();
    jest.advanceTimersByTime(waitedMs);

    expect(lastResults(await host.resume(client, state, how))).toEqual([result]);
    expect(ran).toEqual(effects);
  }
});

test('the audit hook is told who approved too late', async () => {
  const calls: FinishedCall[] = [];
  const { host, client, state } = await waiting({ onCall: (call) => calls.push(call) });
  jest.advanceTimersByTime(2 * HOUR);

  await host.resume(client, state, { decisions: { r1: { approved: true, by: 'mia' } } });

  expect(calls).toMatchObject([{ outcome: 'rejected', decision: { approved: false, by: 'mia' } }]);
});

test('an approval in time stands, however late its call runs or it is repeated', async () => {
  const { host, ran, client, state } = await waiting();
  let decided = state;
  const crash = (next: typeof state) => {
    decided = stored(next);
    throw new Error('The store is down.');
  };
  const failed = await host
    .resume(client, state, { decisions: { r1: true }, onState: crash })
    .catch((error) => error);
  jest.advanceTimersByTime(2 * HOUR);

  expect(decided).not.toBe(state);
  expect(lastResults(await host.resume(client, failed.state))).toEqual(['refunded 500 EUR']);
  expect(lastResults(await host.resume(client, state, { decisions: { r1: true } }))).toEqual([
    'refunded 500 EUR',
  ]);
  expect(ran).toEqual(['refund 500']);
});

test('a call that was stored without its time counts as late', async () => {
  const { host, client, state } = await waiting();
  const old = JSON.parse(
    JSON.stringify(state, (key, value) => (key === 'requestedAt' ? undefined : value)),
  );

  expect(lastResults(await host.resume(client, old, { decisions: { r1: true } }))).toEqual([LATE]);
});

test('an approver who never answers is given up on', async () => {
  const { host } = shop({ approvalTimeoutMs: HOUR });
  const approve = () => {
    setImmediate(() => jest.advanceTimersByTime(HOUR));
    return new Promise<boolean>(() => undefined);
  };

  expect((await host.dispatch(refund(500), { approve })).content).toBe(LATE);
});

test("in a conversation, a tool's own time comes before the host's, and configured can only shorten it", async () => {
  class Bank {
    @Tool({ description: 'Pays.', needsApproval: true, approvalTimeoutMs: HOUR })
    pay() {
      return 'paid';
    }
    @Tool({ description: 'Closes.', needsApproval: true, approvalTimeoutMs: 3 * HOUR })
    close() {
      return 'closed';
    }
  }
  const host = new ToolHost([configured(Bank, { approvalTimeoutMs: 9 * HOUR })], {
    approvalTimeoutMs: 1,
  });
  const claude = fakeClaude([
    reply(toolUse('pay', {}, 'p'), toolUse('close', {}, 'c')),
    reply('Done.'),
  ]);
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
  const chat = new Conversations(host, claude.client, { params, store: memoryStore() });
  await chat.send('c', 'Go');
  jest.advanceTimersByTime(2 * HOUR);

  expect(lastResults(await chat.decide('c', { p: true, c: true }))).toEqual([LATE, 'closed']);
});

test('an approval in time stands, however long its turn waits behind another', async () => {
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  class Bank {
    @Tool({ description: 'Audits.', needsApproval: true, timeoutMs: Infinity })
    async audit() {
      await finished;
      return 'audited';
    }
    @Tool({ description: 'Pays.', needsApproval: true })
    pay() {
      return 'paid';
    }
  }
  const host = new ToolHost([Bank], { approvalTimeoutMs: HOUR });
  const claude = fakeClaude([
    reply(toolUse('audit', {}, 'a'), toolUse('pay', {}, 'p')),
    reply('Done.'),
  ]);
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
  const chat = new Conversations(host, claude.client, { params, store: memoryStore() });
  await chat.send('c', 'Go');

  const turns = [chat.decide('c', { a: true }), chat.decide('c', { p: true })];
  await jest.advanceTimersByTimeAsync(2 * HOUR);
  finish();

  expect(lastResults((await Promise.all(turns))[1]!)).toEqual(['audited', 'paid']);
});
