import { Ctx, memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import type { Ledger, ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, stored } from '../../support/conversation';

function bank(options: object = {}, toolOptions: object = {}) {
  const keys: string[] = [];
  class Bank {
    @Tool({ description: 'Pays.', idempotent: true, ...toolOptions })
    pay(@Param('cents') _cents: number, @Ctx() ctx: ToolContext) {
      keys.push(ctx.idempotencyKey);
    }
  }
  return { keys, host: new ToolHost<any>([Bank], options) };
}

const pay = (cents: number) => toolUse('pay', { cents }, 'same');
const paying = (cents: number) => fakeClaude([reply(pay(cents)), reply('Ok.')]).client;

test('calls with one id share a key only if they have the same user and input', async () => {
  const { host, keys } = bank({ principal: (user: string) => user });
  await host.dispatch(pay(1), { context: 'a' });
  await host.dispatch(pay(1), { context: 'b' });
  await host.dispatch(pay(2), { context: 'a' });
  await host.respond(reply(pay(1)), { context: 'a' });
  expect([new Set(keys).size, keys[3]]).toEqual([3, keys[0]]);
});

test('two replies to one state get different keys for different calls with one id', async () => {
  const { host, keys } = bank();
  const { state } = await host.run(fakeClaude([reply('Hello.')]).client, ask());
  for (const cents of [1, 2]) await host.resume(paying(cents), state, { message: 'Pay' });
  expect(new Set(keys).size).toBe(2);
});

test('a call that runs again after a crash has the key of its first attempt', async () => {
  const { host, keys } = bank();
  const states: any[] = [];
  await host.run(paying(1), ask(), { onState: (state) => states.push(stored(state)) });
  await host.resume(fakeClaude([reply('Ok.')]).client, states[1]);
  expect(keys).toEqual([keys[0], keys[0]]);
});

test("the ledger's key is the call's id, and a retry has the key that its row's writer gave", async () => {
  const rows = memoryLedger();
  const claimed: string[] = [];
  const ledger = (change: (decision: any) => any): Ledger => ({
    claim: (key, decision) => (claimed.push(key), rows.claim(key, change(decision), 0)),
    finish: async () => undefined,
  });
  // The rows of the second release had no such field.
  const older = ledger(({ idempotencyKey: _, ...decision }) => decision);
  await bank({ ledger: older }, { needsApproval: true }).host.dispatch(pay(1), {
    approve: () => true,
  });

  const { host, keys } = bank({ ledger: ledger((decision) => decision) }, { needsApproval: true });
  await host.dispatch(pay(1), { approve: () => true });
  expect([claimed, keys]).toEqual([['same', 'same'], ['same']]);
  await host.dispatch(pay(2), { approve: () => true });
  await host.dispatch(pay(2), { approve: () => true });
  expect(keys.slice(1)).toEqual([expect.stringMatching(/^same:/), keys[1]]);
});
