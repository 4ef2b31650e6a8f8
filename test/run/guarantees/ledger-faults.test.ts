import { memoryLedger, Tool, ToolHost, type Ledger } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';
import { lastResults, note, refund, shop } from '../support';

const done = () => fakeClaude([reply('Ok.')]).client;
const decisions = { r1: true };
const never = () => new Promise<never>(() => undefined);
/** A ledger that is not known to be in memory, as one in a database is not. */
const sharedLedger = (): Ledger => ({ ...memoryLedger() });

async function pausedShop(ledger: Ledger, ...more: any[]) {
  const { host, ran } = shop({ ledger });
  const { state } = await host.run(fakeClaude([reply(refund(500), ...more)]).client, ask());
  return { host, ran, state };
}

/** Runs `during` once the ledger has taken the next claim, and before it says so. */
function onNextClaim(ledger: Ledger, during: () => unknown) {
  const claim = ledger.claim.bind(ledger);
  jest.spyOn(ledger, 'claim').mockImplementationOnce(async (...args) => {
    const answer = await claim(...args);
    await during();
    return answer;
  });
}

afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

describe.each([memoryLedger, sharedLedger])('with %p, an approved call runs once', (makeLedger) => {
  test('after an abort during its claim', async () => {
    const ledger = makeLedger();
    const { host, ran, state } = await pausedShop(ledger);
    const controller = new AbortController();
    onNextClaim(ledger, () => controller.abort());
    const error = await rejection(
      host.resume(done(), state, { decisions, signal: controller.signal }),
    );
    expect(ran).toEqual([]);
    for (const from of [error.state, state]) {
      expect(lastResults(await host.resume(done(), from, { decisions }))).toEqual([
        'refunded 500 EUR',
      ]);
    }
    expect(ran).toEqual(['refund 500']);
  });

  test.each([1, 2])('from the state that was stored before claim %i failed', async (failing) => {
    const ledger = makeLedger();
    const { host, ran, state } = await pausedShop(ledger, note('next'));
    const claim = ledger.claim.bind(ledger);
    let claims = 0;
    ledger.claim = (...args) =>
      ++claims === failing ? Promise.reject(new Error('Down')) : claim(...args);
    let last = state;
    await rejection(
      host.resume(done(), state, { decisions, onState: (next: any) => (last = stored(next)) }),
    );
    expect(lastResults(await host.resume(done(), last))).toEqual([
      'refunded 500 EUR',
      'noted next',
    ]);
    // The two calls are parallel, so either may be first.
    expect(ran.toSorted()).toEqual(['note next', 'refund 500']);
  });

  test('when a second resume comes between onState and the claim', async () => {
    const { host, ran, state } = await pausedShop(makeLedger());
    let second: any;
    const onState = async (next: any) => (second ??= await host.resume(done(), next));
    const first = await host.resume(done(), state, { decisions, onState });
    expect([lastResults(first), lastResults(second), ran]).toEqual([
      ['refunded 500 EUR'],
      ['refunded 500 EUR'],
      ['refund 500'],
    ]);
  });
});

describe('a fresh claim proves nothing', () => {
  test("in another process's memory ledger, even on a second try", async () => {
    const { host, state } = await pausedShop(memoryLedger());
    const states: any[] = [];
    const onState = (next: any) => states.push(next);
    await host.resume(done(), state, { decisions, onState });
    const ledger = memoryLedger();
    const other = shop({ ledger });
    jest.spyOn(ledger, 'claim').mockRejectedValueOnce(new Error('Down'));
    await rejection(other.host.resume(done(), states[0], { onState }));
    const { calls } = await other.host.resume(done(), states.at(-1));
    expect([calls[0]!.outcome, other.ran]).toEqual(['unknown', []]);
  });

  test('for a call that began without a claim', async () => {
    const { host, ran } = shop({ ledger: sharedLedger() });
    const states: any[] = [];
    await host.run(fakeClaude([reply(note('a')), reply('Ok.')]).client, ask(), {
      onState: (next) => states.push(next),
    });
    const { calls } = await host.resume(done(), states[1]);
    expect([calls[0]!.outcome, ran]).toEqual(['unknown', ['note a']]);
  });

  test.each(['with', 'without'])(
    'nor does the lapsed claim of a deploy that lacked the tool, to a deploy %s it',
    async (next) => {
      const rows = memoryLedger();
      const ledger: Ledger = { ...rows, claim: (key, decision) => rows.claim(key, decision, 0) };
      const [{ host, ran }, bare] = [shop({ ledger }), new ToolHost([], { ledger })];
      const states: any[] = [];
      await host.run(fakeClaude([reply(note('a')), reply('Ok.')]).client, ask(), {
        onState: (state) => states.push(state),
      });
      onNextClaim(ledger, () => Promise.reject(new Error('Down')));
      await rejection(bare.resume(done(), states[1]));
      const { calls } = await (next === 'with' ? host : bare).resume(done(), states[1]);
      expect([calls[0]!.outcome, ran]).toEqual(['unknown', ['note a']]);
    },
  );

  test.each<[any, string]>([
    [true, 'unknown'],
    [() => Promise.reject(new Error('Broken')), 'unknown'],
    [() => false, 'ok'],
  ])(
    'if a deploy sets needsApproval to %p, a call that had begun is %s',
    async (needsApproval, outcome) => {
      const ledger = sharedLedger();
      const { host, state } = await pausedShop(ledger, toolUse('look', {}, 'l'), note('a', 'n'));
      const claim = ledger.claim.bind(ledger);
      const spy = jest.spyOn(ledger, 'claim');
      spy.mockImplementation((key, ...rest) =>
        key.endsWith(':n') ? Promise.reject(new Error('Down')) : claim(key, ...rest),
      );
      let last = state;
      await rejection(
        host.resume(done(), state, { decisions, onState: (next: any) => (last = next) }),
      );
      spy.mockRestore();
      const body = jest.fn();
      const approve = jest.fn(() => true);
      class Later {
        @Tool({ description: 'Notes.', needsApproval }) note() {
          body();
        }
      }
      const begun: any = stored(last);
      begun.calls[2].block.input = {};
      const { calls } = await new ToolHost([Later], { ledger }).resume(done(), begun, { approve });
      expect([calls.at(-1)!.outcome, body.mock.calls.length, approve.mock.calls]).toEqual([
        outcome,
        outcome === 'ok' ? 1 : 0,
        [],
      ]);
    },
  );
});

test('nobody is asked about an idempotent call that began before a deploy guarded it', async () => {
  const states: any[] = [];
  await shop().host.run(fakeClaude([reply(toolUse('look')), reply('Ok.')]).client, ask(), {
    onState: (state) => states.push(state),
  });
  class Later {
    @Tool({ description: 'Looks.', needsApproval: true, idempotent: true }) look() {}
  }
  const { calls, pending } = await new ToolHost([Later]).resume(done(), states[1]);
  expect([calls, pending]).toMatchObject([[{ outcome: 'unknown' }], []]);
});

describe('outside a run, a stored result', () => {
  const approve = () => true;

  test('serves only the same principal, tool and input', async () => {
    const { host, ran } = shop({ ledger: memoryLedger(), principal: (user: string) => user });
    const answer = async (context: string, cents: number) =>
      (await host.respond(reply(refund(cents)), { context, approve }))!.content[0]!.content;
    for (let round = 0; round < 2; round++) {
      expect([await answer('a', 500), await answer('b', 500), await answer('a', 900)]).toEqual([
        'refunded 500 EUR',
        'refunded 500 EUR',
        'refunded 900 EUR',
      ]);
    }
    expect(ran).toEqual(['refund 500', 'refund 500', 'refund 900']);
  });

  test("is not affected by another user's lapsed claim, and hides its subject from the tool", async () => {
    const ledger = memoryLedger();
    const { host, contexts } = shop({ ledger, principal: (user: string) => user });
    await ledger.claim('r1', { approved: false, subject: 'other' } as never, 0);
    await host.dispatch(refund(500), { context: 'a', approve });
    expect(contexts.map((ctx) => ctx.approval)).toEqual([{ approved: true }]);
  });

  test.each([
    [undefined, 'the first result'],
    [(user: string) => user, expect.stringContaining('outcome unknown')],
  ])('from an older release, with the principal %p, gives %p', async (principal, content) => {
    const ledger = memoryLedger();
    await ledger.claim('r1', { approved: true }, 1000);
    const result = {
      type: 'tool_result',
      tool_use_id: 'r1',
      content: 'the first result',
      is_error: false,
    } as const;
    await ledger.finish('r1', { result, outcome: 'ok' });
    const { host, ran } = shop({ ledger, principal });
    expect([(await host.dispatch(refund(500), { context: 'a', approve })).content, ran]).toEqual([
      content,
      [],
    ]);
  });
});

test.each([
  [10, 1010],
  [10_000, 15_000],
  [3_600_000, 3_630_000],
])('a timeout of %i ms gets a lease of %i ms', async (timeoutMs, leaseMs) => {
  const ledger = memoryLedger();
  const claim = jest.spyOn(ledger, 'claim');
  await shop({ ledger, timeoutMs }).host.dispatch(refund(500), { approve: () => true });
  expect(claim.mock.calls[0]![2]).toBe(leaseMs);
});

describe('an abort returns though the app hangs', () => {
  test.each(['claim', 'finish', 'onState', 'onCall'])('in %s', async (where) => {
    jest.spyOn(process, 'emitWarning').mockImplementation();
    const ledger = memoryLedger();
    const controller = new AbortController();
    const hang = () => (controller.abort(new Error('Stop')), never());
    const { state } = await pausedShop(ledger);
    const { host, ran } = shop({ ledger, onCall: where === 'onCall' ? hang : undefined });
    if (where === 'claim' || where === 'finish') jest.spyOn(ledger, where).mockImplementation(hang);
    jest.useFakeTimers();
    const onState = where === 'onState' ? hang : undefined;
    const failing = rejection(
      host.resume(done(), state, { decisions, onState, signal: controller.signal }),
    );
    await jest.advanceTimersByTimeAsync(1100);
    const error = await failing;
    const didRun = where === 'finish' || where === 'onCall';
    expect([error.cause.message, ran.length]).toEqual(['Stop', didRun ? 1 : 0]);
    expect(lastResults(error)[0]).toMatch(didRun ? 'refunded' : 'did not run');
  });

  test('and a claim that gets through afterwards is given back', async () => {
    const ledger = memoryLedger();
    const { host, ran, state } = await pausedShop(ledger);
    const controller = new AbortController();
    jest.useFakeTimers();
    onNextClaim(
      ledger,
      () => (controller.abort(), new Promise((resolve) => setTimeout(resolve, 5000))),
    );
    const failing = rejection(host.resume(done(), state, { decisions, signal: controller.signal }));
    await jest.advanceTimersByTimeAsync(6000);
    jest.useRealTimers();
    await host.resume(done(), (await failing).state);
    expect(ran).toEqual(['refund 500']);
  });
});

test("a crash during a turn's first request does not lose the user's message", async () => {
  const { host } = shop();
  const { state } = await host.run(done(), ask());
  let last = state;
  await new Promise<void>((crash) => {
    // Not the SDK's client, whose timeout would keep jest waiting for ten minutes.
    const client = { messages: { create: () => (crash(), never()) } };
    void host.resume(client, state, {
      message: 'Still there?',
      onState: (next: any) => (last = next),
    });
  });
  const claude = fakeClaude([reply('Yes.')]);
  await host.resume(claude.client, last, { onState: (next: any) => (last = next) });
  expect(last.messages.slice(2)).toMatchObject([
    { content: 'Still there?' },
    { content: [{ text: 'Yes.' }] },
  ]);
});
