import { Ctx, memoryLedger, Param, Tool, ToolHost, type Ledger, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../../support/conversation';
import { lastResults, refund, shop } from '../support';

const done = () => fakeClaude([reply('Ok.')]).client;
const approve = () => true;

/** A ledger whose leases lapse at once, and which loses results while `line.isDown`. */
function lapsingLedger() {
  const rows = memoryLedger();
  const line = { isDown: true };
  const ledger: Ledger = {
    claim: (key, decision) => rows.claim(key, decision, 0),
    finish: async (key, result) => (line.isDown ? undefined : rows.finish(key, result)),
  };
  return { ledger, line };
}

afterEach(() => jest.useRealTimers());

describe('a claim', () => {
  test("that lapsed outside a run is its owner's alone", async () => {
    const { ledger, line } = lapsingLedger();
    const { host, ran } = shop({ ledger, principal: (user: string) => user });
    const answer = async (context: string) =>
      (await host.dispatch(refund(500), { context, approve })).content;
    await answer('a');
    line.isDown = false;
    expect([await answer('b'), await answer('a'), ran.length]).toEqual([
      'refunded 500 EUR',
      expect.stringContaining('outcome unknown'),
      2,
    ]);
  });

  test.each<[string, any, string]>([
    ['a denial', false, 'was not approved'],
    ['an edit', { approved: true, input: { cents: 2 } }, 'paid 2'],
    ['the same decision', true, 'paid 500'],
  ])('that lapsed with %s decides an idempotent retry', async (_, first, content) => {
    class Billing {
      @Tool({ description: 'Pays.', needsApproval: true, idempotent: true })
      pay(@Param('cents') cents: number) {
        return `paid ${cents}`;
      }
    }
    const host = new ToolHost([Billing], { ledger: lapsingLedger().ledger });
    const { client } = fakeClaude([reply(toolUse('pay', { cents: 500 }, 'p'))]);
    const { state } = await host.run(client, ask());
    await host.resume(done(), state, { decisions: { p: first } });
    const retry = await host.resume(done(), state, { decisions: { p: true } });
    expect(lastResults(retry)).toEqual([expect.stringContaining(content)]);
  });

  test('that lapsed is taken over by one process, for a new lease', async () => {
    jest.useFakeTimers();
    const ledger = memoryLedger();
    const claim = async () => (await ledger.claim('k', { approved: true }, 100)).status;
    await ledger.finish('k', { result: {} as never, outcome: 'ok' });
    const statuses = [await claim(), await claim()];
    jest.advanceTimersByTime(100);
    expect([...statuses, await claim(), await claim()]).toEqual([
      'claimed',
      'running',
      'lapsed',
      'running',
    ]);
  });
});

describe('an idempotent call whose claim lapsed', () => {
  function deploy(ledger: Ledger, needsApproval: boolean, method: (ctx: ToolContext) => unknown) {
    class Billing {
      @Tool({ description: 'Pays.', needsApproval, idempotent: true })
      pay(@Ctx() ctx: ToolContext) {
        return method(ctx);
      }
    }
    return new ToolHost([Billing], { ledger, asyncTools: true });
  }

  const pause = async (host: ToolHost) =>
    (await host.run(fakeClaude([reply(toolUse('pay', {}, 'p'))]).client, ask())).state;

  test('takes its deferred result if a resume that declined it runs it again, and dies', async () => {
    const { ledger } = lapsingLedger();
    let latest: any;
    let atCrash: any;
    const host = deploy(ledger, true, (ctx) => {
      atCrash = latest;
      return ctx.defer('Sent to the bank.');
    });
    const state = await pause(host);
    await host.resume(done(), state, { decisions: { p: true } });

    latest = state;
    const onState = (next: unknown) => (latest = next);
    await host.resume(done(), state, { message: 'Forget it', pending: 'decline', onState });
    const { calls } = await host.resume(done(), atCrash, { results: { p: 'paid' } });
    expect(calls).toMatchObject([{ id: 'p', outcome: 'ok' }]);
  });

  test.each<[string, any, string, unknown[]]>([
    ['is not run again if it is declined', false, 'unknown', []],
    [
      'runs again under its own approval',
      { approved: true, by: 'manager' },
      'ok',
      [{ approved: true, by: 'manager' }],
    ],
  ])('before its tool needed approval %s', async (_, decision, outcome, approvals) => {
    const { ledger } = lapsingLedger();
    const states: any[] = [];
    const before = deploy(ledger, false, () => 'paid');
    const { client } = fakeClaude([reply(toolUse('pay', {}, 'p')), reply('Ok.')]);
    await before.run(client, ask(), { onState: (state) => states.push(state) });
    await before.resume(done(), states[1]);

    const seen: unknown[] = [];
    const after = deploy(ledger, true, (ctx) => seen.push(ctx.approval));
    const { calls } = await after.resume(done(), states[1], { approve: () => decision });
    expect([calls[0]!.outcome, seen]).toEqual([outcome, approvals]);
  });

  describe('before its tool needed approval', () => {
    async function guardedSince(ledger: Ledger) {
      const states: any[] = [];
      const before = deploy(ledger, false, () => 'paid');
      const { client } = fakeClaude([reply(toolUse('pay', {}, 'p')), reply('Ok.')]);
      await before.run(client, ask(), { onState: (state) => states.push(state) });
      await before.resume(done(), states[1]);
      const approvers: unknown[] = [];
      const host = deploy(ledger, true, (ctx) => approvers.push(ctx.approval?.by));
      const decide = (approved: boolean, by: string) =>
        host.resume(done(), states[1], { approve: () => ({ approved, by }) });
      return { approvers, decide };
    }

    test.each([
      ['denial', false, []],
      ['approval', true, ['first', 'first']],
    ])('keeps its first %s, if that result is lost too', async (_, approved, expected) => {
      const { approvers, decide } = await guardedSince(lapsingLedger().ledger);
      await decide(approved, 'first');
      await decide(true, 'second');
      expect(approvers).toEqual(expected);
    });

    test('is still unknown, and not "did not run", once its denial has lapsed too', async () => {
      const { decide } = await guardedSince(lapsingLedger().ledger);
      await decide(false, 'first');
      expect((await decide(false, 'first')).calls[0]!.outcome).toBe('unknown');
    });

    test.each([
      [false, 'unknown', []],
      [true, 'ok', ['manager']],
    ])(
      "takes no approval from release 0.1's row, and is decided anew (%s)",
      async (approved, outcome, expected) => {
        const ledger = memoryLedger();
        const approvers: unknown[] = [];
        const host = deploy(ledger, true, (ctx) => approvers.push(ctx.approval?.by));
        const state = await pause(host);
        await ledger.claim(`${state.id}:p`, { approved: true }, 0);
        const decisions = { p: { approved, by: 'manager' } };
        const { calls } = await host.resume(done(), state, { decisions });
        expect([calls[0]!.outcome, approvers]).toEqual([outcome, expected]);
      },
    );

    test('leaves no claim for a later resume to wait for', async () => {
      const { ledger, line } = lapsingLedger();
      const { approvers, decide } = await guardedSince(ledger);
      line.isDown = false;
      await decide(true, 'first');
      const claim = jest.spyOn(ledger, 'claim');
      await decide(true, 'second');
      const claims = await Promise.all(claim.mock.results.map(({ value }) => value));
      expect([approvers, claims]).toMatchObject([['first'], [{ status: 'finished' }]]);
    });
  });

  test('is not taken for one that never ran, if an abort keeps its retry from starting', async () => {
    const { ledger, line } = lapsingLedger();
    const host = deploy(ledger, true, () => 'paid');
    const state = await pause(host);
    await host.resume(done(), state, { decisions: { p: true } });

    line.isDown = false;
    const controller = new AbortController();
    const { claim } = ledger;
    jest.spyOn(ledger, 'claim').mockImplementationOnce((...given) => {
      controller.abort();
      return claim(...given);
    });
    await rejection(
      host.resume(done(), state, { decisions: { p: true }, signal: controller.signal }),
    );
    const declined = await host.resume(done(), state, { decisions: { p: false } });
    expect(lastResults(declined)).toEqual(['paid']);
  });

  test('is not said to have never run, if Claude sends it again and an abort follows its denial', async () => {
    const { ledger } = lapsingLedger();
    const host = deploy(ledger, true, () => 'paid');
    const { state } = await host.run(done(), ask());
    const claude = () => fakeClaude([reply(toolUse('pay', {}, 'p')), reply('Ok.')]).client;
    await host.resume(claude(), state, { message: 'Pay', approve });

    const controller = new AbortController();
    const { claim } = ledger;
    jest.spyOn(ledger, 'claim').mockImplementationOnce((...given) => {
      controller.abort();
      return claim(...given);
    });
    const { signal } = controller;
    const aborted = await rejection(
      host.resume(claude(), state, { message: 'Pay', approve: () => false, signal }),
    );
    expect(lastResults(aborted)).toEqual([expect.stringContaining('outcome unknown')]);
  });
});

describe('a call that is not idempotent, and whose claim lapsed', () => {
  test('is not stored as approved by a resume that declined it', async () => {
    const { host, ran } = shop({ ledger: lapsingLedger().ledger });
    const { state } = await host.run(fakeClaude([reply(refund(500))]).client, ask());
    await host.resume(done(), state, { decisions: { r1: true } });

    const onState = () => Promise.reject(new Error('The store is down'));
    const failed = await rejection(
      host.resume(done(), state, { decisions: { r1: false }, onState }),
    );
    const afterRestart = shop({ ledger: memoryLedger() });
    const resumed = await afterRestart.host.resume(done(), failed.state);
    expect([...ran, ...afterRestart.ran]).toEqual(['refund 500']);
    expect(lastResults(resumed)).toEqual([expect.stringContaining('outcome unknown')]);
  });
});
