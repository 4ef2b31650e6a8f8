import { Ctx, memoryLedger, Tool, ToolHost, type Ledger, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../support/conversation';
import { lastResults, note, refund, shop } from './support';

const done = () => fakeClaude([reply('Ok.')]).client;
const pause = async (host: ToolHost<any>, ...calls: any[]) =>
  stored((await host.run(fakeClaude([reply(...calls)]).client, ask())).state);

test('twenty resumes at once run an approved call once, and the call that waited behind it', async () => {
  const { host, ran } = shop({ ledger: memoryLedger() });
  const state = await pause(host, refund(500), note('sent'));
  const results = await Promise.all(
    Array.from({ length: 20 }, () => host.resume(done(), state, { decisions: { r1: true } })),
  );
  expect(ran).toEqual(['refund 500', 'note sent']);
  for (const result of results)
    expect(lastResults(result)).toEqual(['refunded 500 EUR', 'noted sent']);
});

test.each([
  [true, ['refund 500']],
  [false, []],
])('the first decision, %s, wins', async (first, effects) => {
  const { host, ran } = shop({ ledger: memoryLedger() });
  const state = await pause(host, refund(500));
  const winner = await host.resume(done(), state, { decisions: { r1: first } });
  const loser = await host.resume(done(), state, { decisions: { r1: !first } });
  expect([lastResults(loser), ran]).toEqual([lastResults(winner), effects]);
  const late = await host.resume(fakeClaude([]).client, winner.state, { decisions: { r1: true } });
  expect([late.status, late.text, late.calls, ran]).toEqual(['done', 'Ok.', [], effects]);
});

test('a call id that comes again in a later turn is another call', async () => {
  const { host, ran } = shop({ ledger: memoryLedger() });
  await host.run(fakeClaude([reply(refund(500)), reply(refund(600)), reply('Ok.')]).client, ask(), {
    approve: () => true,
  });
  expect(ran).toEqual(['refund 500', 'refund 600']);
});

describe('a lapsed lease', () => {
  async function afterLapse(idempotent: boolean, firstDecision: object) {
    const approvals: unknown[] = [];
    class Tools {
      @Tool({ description: 'Pays.', needsApproval: true, idempotent }) pay(
        @Ctx() ctx: ToolContext,
      ) {
        approvals.push(ctx.approval);
      }
    }
    const ledger = memoryLedger();
    const host = new ToolHost([Tools], { ledger });
    const state = await pause(host, toolUse('pay', {}, 'p'));
    await ledger.claim(`${state.id}:p`, firstDecision as never, 20);
    const { calls } = await host.resume(done(), state, {
      decisions: { p: { approved: true, by: 'second' } },
    });
    return [calls[0]!.outcome, approvals];
  }
  const first = { approved: true, by: 'first' };

  test('gives "unknown"', async () =>
    expect(await afterLapse(false, first)).toEqual(['unknown', []]));
  test('runs an idempotent tool again, under the first decision', async () =>
    expect(await afterLapse(true, first)).toEqual(['ok', [first]]));
  test('keeps a refusal', async () =>
    expect(await afterLapse(true, { approved: false })).toEqual(['rejected', []]));
});

test.each([10, 60_000, 3_600_000])('a lease outlasts a timeout of %s ms', async (timeoutMs) => {
  const ledger = memoryLedger();
  const claim = jest.spyOn(ledger, 'claim');
  await shop({ ledger, timeoutMs }).host.dispatch(refund(500), { approve: () => true });
  expect(claim.mock.calls[0]![0]).toBe('r1');
  expect(claim.mock.calls[0]![2]).toBeGreaterThanOrEqual(timeoutMs + 1000);
});

describe('a ledger that is down', () => {
  const failOnce = (ledger: Ledger, method: keyof Ledger) =>
    jest.spyOn(ledger, method).mockRejectedValueOnce(new Error('Down'));

  test('runs nothing, and leaves the state resumable', async () => {
    const ledger = memoryLedger();
    const { host, ran } = shop({ ledger });
    const state = await pause(host, refund(500));
    failOnce(ledger, 'claim');
    const error = await rejection(
      host.resume(done(), state, { decisions: { r1: true }, onState: () => undefined }),
    );
    expect([error.cause.message, ran]).toEqual(['Down', []]);
    expect(
      lastResults(await host.resume(done(), stored(error.state), { decisions: { r1: true } })),
    ).toEqual(['refunded 500 EUR']);
  });

  test.each<[keyof Ledger, string]>([
    ['claim', 'did not run'],
    ['finish', 'refunded 500 EUR'],
  ])('at %s, dispatch still answers truly', async (method, content) => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
    const ledger = memoryLedger();
    failOnce(ledger, method);
    expect(
      (await shop({ ledger }).host.dispatch(refund(500), { approve: () => true })).content,
    ).toContain(content);
    expect(warn).toHaveBeenCalledWith(expect.not.stringContaining('Down'), {
      type: 'ToolhostWarning',
      code: method === 'claim' ? 'APPROVAL_FAILED' : 'LEDGER_FAILED',
      detail: expect.stringContaining('Down'),
    });
    warn.mockRestore();
  });
});

test('an abort while another holds the claim leaves the call open, not "did not run"', async () => {
  const ledger = memoryLedger();
  const { host } = shop({ ledger });
  const state = await pause(host, refund(500));
  await ledger.claim(`${state.id}:r1`, { approved: true }, 60_000);
  const error = await rejection(
    host.resume(done(), state, { decisions: { r1: true }, signal: AbortSignal.timeout(20) }),
  );
  const result = {
    type: 'tool_result',
    tool_use_id: 'r1',
    content: 'done elsewhere',
    is_error: false,
  } as const;
  await ledger.finish(`${state.id}:r1`, { result, outcome: 'ok' });
  expect(lastResults(await host.resume(done(), stored(error.state)))).toEqual(['done elsewhere']);
});
