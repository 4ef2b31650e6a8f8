import { memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, sleep } from '../../support/conversation';
import { lastResults, note, refund, shop } from '../support';

const done = () => fakeClaude([reply('Ok.')]).client;
const approve = () => true;

afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

describe("an approver's edit that cannot run", () => {
  async function edited(input: object, transform = (cents: number) => cents) {
    const pay = jest.fn();
    const validate = (value: any) =>
      typeof value.cents === 'number'
        ? { value: transform(value.cents) }
        : { issues: [{ message: 'is no number' }] };
    const jsonSchema = { input: () => ({ type: 'object' }), output: () => ({}) };
    const schema: any = { '~standard': { version: 1, vendor: 'test', validate, jsonSchema } };
    class Billing {
      @Tool({ description: 'Pays.', input: schema, needsApproval: true }) pay() {
        pay();
      }
    }
    const { client } = fakeClaude([reply(toolUse('pay', { cents: 5 })), reply('Ok.')]);
    const result = await new ToolHost([Billing]).run(client, ask(), {
      approve: () => ({ approved: true, input }) as any,
    });
    return [result.calls[0]!.outcome, lastResults(result)[0], pay.mock.calls.length];
  }

  test('is invalid, and Claude is told whose mistake it was', async () => {
    expect(await edited({ cents: 'x' })).toEqual([
      'invalid',
      'Error: The approver edited the call, and it did not run. Invalid input\ninput: is no number',
      0,
    ]);
  });

  test("is an error, and not the approver's mistake, if the check itself fails", async () => {
    const transform = (cents: number) => {
      if (cents === 6) throw new Error('Down');
      return cents;
    };
    expect(await edited({ cents: 6 }, transform)).toEqual([
      'error',
      'Error: The call did not run: Down',
      0,
    ]);
  });
});

describe('a guarded call that does not run', () => {
  test('is rejected if nobody can be asked', async () => {
    const onCall = jest.fn();
    await shop({ onCall }).host.dispatch(refund(500));
    expect(onCall.mock.calls).toMatchObject([[{ outcome: 'rejected', decision: undefined }]]);
  });

  test('is an error if its decision cannot be recorded', async () => {
    jest.spyOn(process, 'emitWarning').mockImplementation();
    const onCall = jest.fn();
    const ledger = { ...memoryLedger(), claim: () => Promise.reject(new Error('Down')) };
    const { host, ran } = shop({ onCall, ledger });
    await host.dispatch(refund(500), { approve });
    expect([onCall.mock.calls[0][0].outcome, ran]).toEqual(['error', []]);
  });

  test('is never stored as started if it is denied, or its approver fails', async () => {
    for (const answer of [() => false, () => Promise.reject(new Error('Away'))]) {
      const { client } = fakeClaude([reply(refund(500)), reply('Ok.')]);
      const onState = jest.fn();
      await shop().host.run(client, ask(), { approve: answer, onState });
      expect(JSON.stringify(onState.mock.calls)).not.toContain('"started"');
    }
  });

  test('takes no claim if the run is aborted while its start is stored', async () => {
    const ledger = memoryLedger();
    const claim = jest.spyOn(ledger, 'claim');
    const { host, ran } = shop({ ledger });
    const controller = new AbortController();
    const options = {
      approve,
      signal: controller.signal,
      onState: ({ calls }: any) => calls.length > 0 && controller.abort(),
    };
    const { state } = await rejection(
      host.run(fakeClaude([reply(refund(500))]).client, ask(), options),
    );
    expect([claim.mock.calls, ran]).toEqual([[], []]);
    await host.resume(done(), state);
    expect(ran).toEqual(['refund 500']);
  });
});

test('an input that is approved as it stands is checked once', async () => {
  const validate = jest.fn((value: unknown) => ({ value }));
  const jsonSchema = { input: () => ({ type: 'object' }), output: () => ({}) };
  const input: any = { '~standard': { version: 1, vendor: 'test', validate, jsonSchema } };
  class Billing {
    @Tool({ description: 'Pays.', input, needsApproval: true }) pay() {}
  }
  const host = new ToolHost([Billing], { ledger: memoryLedger() });
  validate.mockClear();
  await host.dispatch(toolUse('pay'), { approve });
  expect(validate).toHaveBeenCalledTimes(1);
});

describe('a claim', () => {
  test('holds the decision, or for an unguarded call whether it is valid, and what the call is', async () => {
    const ledger = memoryLedger();
    const claim = jest.spyOn(ledger, 'claim');
    const { host } = shop({ ledger });
    const calls = [refund(500), note('a'), toolUse('note', {})];
    const { state } = await host.run(fakeClaude([reply(...calls)]).client, ask());
    await host.resume(done(), state, { decisions: { r1: { approved: true, by: 'manager' } } });
    const subject = expect.stringMatching(/^[\w-]{43}$/);
    const idempotencyKey = expect.stringMatching(/^[\w-]+:\w+:[\w-]{16}$/);
    expect(claim.mock.calls.map(([, decision]) => decision)).toEqual([
      { approved: true, by: 'manager', subject, idempotencyKey },
      { approved: true, unguarded: true, subject, idempotencyKey },
      { approved: false, subject, idempotencyKey },
    ]);
  });

  test.each([
    [false, true, 'refunded 700 EUR'],
    [true, true, 'refunded 700 EUR'],
    [true, false, 'Error: The call was not approved, and did not run.'],
  ])(
    'of a reply that was never stored (%s) does not settle another call with the same id (%s)',
    async (lost, decision, content) => {
      const { host } = shop({ ledger: memoryLedger() });
      const { state } = await host.run(done(), ask());
      const goOn = (cents: number, isApproved: boolean) =>
        host.resume(fakeClaude([reply(refund(cents)), reply('Ok.')]).client, state, {
          message: 'Refund me',
          approve: () => isApproved,
        });
      await goOn(500, lost);
      expect(lastResults(await goOn(700, decision))).toEqual([content]);
    },
  );

  test('that declined a call stands, though its state was lost and the call is approved later', async () => {
    const { host, ran } = shop({ ledger: memoryLedger() });
    const states: any[] = [];
    const { client } = fakeClaude([reply(note('a'), refund(500))]);
    await host.run(client, ask(), { onState: (state) => states.push(state) });
    const state = states.find(({ calls }) => calls[0]?.stage === 'started');
    await host.resume(done(), state, { message: 'Forget it' });

    const paused = await host.resume(done(), state);
    const resumed = await host.resume(done(), paused.state, { decisions: { r1: true } });
    expect([lastResults(resumed)[1], ran]).toEqual([
      expect.stringContaining('moved on'),
      ['note a'],
    ]);
  });

  test('is found again after the app has changed the input in a result of the same state', async () => {
    const { host, ran } = shop({ ledger: memoryLedger() });
    const { state } = await host.run(fakeClaude([reply(refund(500))]).client, ask());
    const { calls } = await host.resume(done(), state, { decisions: { r1: true } });
    Object.assign(calls[0]!.input as object, { cents: 'redacted' });
    const again = await host.resume(done(), state, { decisions: { r1: true } });
    expect([lastResults(again), ran]).toEqual([['refunded 500 EUR'], ['refund 500']]);
  });

  test('is found again after a store has replaced a lone surrogate in the input', async () => {
    const { host, ran } = shop({ ledger: memoryLedger() });
    const call = toolUse('refund', { cents: 500, currency: '\ud800' });
    const states: any[] = [];
    const onState = (state: unknown) => states.push(state);
    await host.run(fakeClaude([reply(call), reply('Ok.')]).client, ask(), { approve, onState });
    const started = JSON.stringify(states.find(({ calls }) => calls[0]?.stage === 'started'));
    const asUtf8 = (_: string, value: unknown) =>
      typeof value === 'string' ? Buffer.from(value).toString() : value;
    await host.resume(done(), JSON.parse(started, asUtf8));
    expect(ran).toEqual(['refund 500']);
  });

  test.each([
    ['within', 0],
    ['after', 1100],
  ])(
    'is found again if a stalled call with the same id gives its key up, %s the grace of an abort',
    async (_, delayMs) => {
      const rows = memoryLedger();
      let onStall!: (release: () => void) => void;
      const stalled = new Promise<() => void>((resolve) => (onStall = resolve));
      const claim = jest.fn(rows.claim).mockImplementationOnce(async (key, decision) => {
        const answer = await rows.claim(key, decision, 0);
        await new Promise<void>(onStall);
        return answer;
      });
      const { host, ran } = shop({ ledger: { ...rows, claim }, timeoutMs: 100 });
      const { state } = await host.run(done(), ask());
      const goOn = (cents: number, options = {}) =>
        host.resume(fakeClaude([reply(refund(cents))]).client, state, {
          message: 'Refund me',
          ...options,
        });
      const controller = new AbortController();
      const lost = rejection(goOn(500, { approve, signal: controller.signal }));
      const release = await stalled;
      const paused = await goOn(700);
      const decide = () => host.resume(done(), paused.state, { decisions: { r1: true } });
      await decide();

      controller.abort();
      await sleep(delayMs);
      release();
      await lost;
      expect([lastResults(await decide()), ran]).toEqual([['refunded 700 EUR'], ['refund 700']]);
    },
  );

  test('that an older release made in a run still serves its call, on a host with a principal', async () => {
    const ledger = memoryLedger();
    const { host, ran } = shop({ ledger, principal: () => 'u1' });
    const { state } = await host.run(fakeClaude([reply(refund(500))]).client, ask());
    const result: any = { type: 'tool_result', tool_use_id: 'r1', content: 'refunded earlier' };
    await ledger.claim(`${state.id}:r1`, { approved: true }, 1000);
    await ledger.finish(`${state.id}:r1`, { result, outcome: 'ok' });
    const resumed = await host.resume(done(), state, { decisions: { r1: true } });
    expect([lastResults(resumed), ran]).toEqual([['refunded earlier'], []]);
  });

  test("that someone else holds is asked about less and less often, and is not ended by this one's abort", async () => {
    jest.useFakeTimers();
    const ledger = memoryLedger();
    await ledger.claim('r1', { approved: true }, 60_000);
    const [claim, finish] = [jest.spyOn(ledger, 'claim'), jest.spyOn(ledger, 'finish')];
    const controller = new AbortController();
    const answer = shop({ ledger }).host.dispatch(refund(500), {
      approve,
      signal: controller.signal,
    });
    // The pauses are 5, 10, 20, 40, 80, 160, 320 and then 500 ms.
    await jest.advanceTimersByTimeAsync(1700);
    expect(claim).toHaveBeenCalledTimes(10);

    claim.mockImplementation(
      () => new Promise((resolve) => setTimeout(resolve, 3000, { status: 'running' })),
    );
    await jest.advanceTimersByTimeAsync(500);
    controller.abort();
    await jest.advanceTimersByTimeAsync(5000);
    expect([(await answer).content, finish.mock.calls]).toEqual([
      expect.stringContaining('outcome unknown'),
      [],
    ]);
  });
});

test('a call that may have run is "unknown", not invalid, if a deploy refuses its input', async () => {
  class Before {
    @Tool({ description: 'Syncs.', idempotent: true }) sync() {}
  }
  class After {
    @Tool({ description: 'Syncs.', idempotent: true }) sync(@Param('id') _id: number) {}
  }
  const states: any[] = [];
  const { client } = fakeClaude([reply(toolUse('sync')), reply('Ok.')]);
  await new ToolHost([Before]).run(client, ask(), { onState: (state) => states.push(state) });
  for (const sources of [[After], []]) {
    const { calls } = await new ToolHost(sources).resume(done(), states[1]);
    expect(calls[0]!.outcome).toBe('unknown');
  }
});
