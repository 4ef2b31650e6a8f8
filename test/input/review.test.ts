import { Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { ask } from '../support/conversation';
import { probe } from './harness';

/** Asks for approval under one DTO, and decides under another, as after a deploy. */
async function across(
  before: Function,
  after: Function,
  sent: object,
  options: { edit?: (shown: any) => any; store?: (json: string) => string } = {},
) {
  const ledger = memoryLedger();
  const [first, second] = [before, after].map((input) =>
    probe(input, { needsApproval: true }, { ledger }),
  );
  const claude = fakeClaude([reply(toolUse('probe', sent)), reply('Done.')]);
  const { pending, state } = await first!.host.run(claude.client, ask());
  const { id, input: shown } = pending[0]!;
  const stored = JSON.parse((options.store ?? String)(JSON.stringify(state)));
  const decisions = { [id]: { approved: true, input: options.edit?.(shown) } };
  const { calls } = await second!.host.resume(claude.client, stored, { decisions });
  return { shown, ran: second!.received[0], outcome: calls[0]!.outcome };
}

function payout(initial: number | null) {
  class Payout {
    @cv.IsString() to!: string;
    @Transform(({ value }) => value * 100) @cv.IsInt() cents: number | null = initial;
  }
  return Payout;
}

describe("an initialiser's value", () => {
  test.each([50, null])('is shown, and %p runs after a deploy changes it', async (cents) => {
    expect(await across(payout(cents), payout(5000), { to: 'a' })).toEqual({
      shown: { to: 'a', cents },
      ran: { to: 'a', cents },
      outcome: 'ok',
    });
  });

  test('is not transformed, though the same number is if Claude sends it', async () => {
    expect((await across(payout(50), payout(50), { to: 'a' })).ran.cents).toBe(50);
    expect((await across(payout(50), payout(50), { to: 'a', cents: 50 })).ran.cents).toBe(5000);
  });

  test.each([
    ['another field is edited', (shown: any) => ({ ...shown, to: 'b' }), { to: 'b', cents: 50 }],
    ['an edit leaves it out', () => ({ to: 'b' }), { to: 'b', cents: 50 }],
    ['it is edited, as if sent', (shown: any) => ({ ...shown, cents: 2 }), { to: 'a', cents: 200 }],
  ])('runs as reviewed when %s', async (_, edit, ran) => {
    expect((await across(payout(50), payout(5000), { to: 'a' }, { edit })).ran).toEqual(ran);
  });

  test('that differs on each call is the one that was shown, at any depth', async () => {
    let next = 0;
    class Line {
      @cv.IsInt() id = ++next;
      internal = 'hidden';
    }
    class Order {
      @cv.IsDate() at = new Date(++next);
      @cv.IsInt({ each: true }) marks: Set<number> = new Set([++next]);
      @cv.ValidateNested() @Type(() => Line) first = new Line();
      @cv.ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
    }
    const { shown, ran } = await across(Order, Order, { lines: [{}, { id: 0 }] });
    const { at, marks, first, lines } = shown as any;
    expect(JSON.stringify(shown)).not.toContain('hidden');
    expect(ran).toMatchObject({ at: new Date(at), marks: new Set(marks), first, lines });
    expect([ran.first.constructor, typeof lines[0].id]).toEqual([Line, 'number']);
  });

  test('that a deploy adds stops the call', async () => {
    class WithFee extends payout(50) {
      @cv.IsInt() fee = 900;
    }
    expect(await across(payout(50), WithFee, { to: 'a' })).toMatchObject({
      ran: undefined,
      outcome: 'invalid',
    });
  });

  test('that a deploy adds stops the call, though the DTO had none before', async () => {
    class Before {
      @cv.IsString() to!: string;
    }
    expect(await across(Before, payout(900), { to: 'a' })).toMatchObject({
      ran: undefined,
      outcome: 'invalid',
    });
  });

  test.each([
    ['may be missing from a call that the first release stored', {}, { to: 'a', cents: 50 }],
    ['may not be missing from one of the second release', { shownWhole: true }, undefined],
  ])('%s', async (_, fields, ran) => {
    const store = (json: string) => {
      const state = JSON.parse(json);
      const { block, key } = state.calls[0];
      const calls = [{ block, key, shown: { to: 'a' }, ...fields }];
      return JSON.stringify({ ...state, version: 1, calls });
    };
    expect((await across(payout(50), payout(50), { to: 'a' }, { store })).ran).toEqual(ran);
  });
});

describe('needsApproval', () => {
  test('that reads an argument by the wrong name stops the call', async () => {
    const pay = jest.fn();
    class Billing {
      @Tool({ description: 'Pays.', needsApproval: (input: any) => input.amountCents > 100 })
      pay(@Param('amount_cents') amountCents: number) {
        pay(amountCents);
      }
    }
    expect((await callTool(new ToolHost([Billing]), 'pay', { amount_cents: 500 })).content).toBe(
      'Error: The call did not run: needsApproval reads "amountCents", which the input does not declare. Its keys are: amount_cents.',
    );
    expect(pay).not.toHaveBeenCalled();
  });

  class Line {
    @cv.IsInt() cents!: number;
    @cv.IsOptional() @cv.IsString() note?: string;
  }
  class Order {
    #rate = 2;
    @cv.ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
    @cv.IsOptional() @cv.IsObject() meta?: object;
    rate() {
      return this.#rate;
    }
  }
  const schema = z.object({
    lines: z.array(z.object({ cents: z.int(), note: z.string().optional() })),
    meta: z.looseObject({}).optional(),
  });
  const sent = { lines: [{ cents: 500 }], meta: {} };

  describe.each([
    ['a DTO', Order],
    ['a Standard Schema', schema],
  ])('with %s', (_, input) => {
    test.each<[(order: any) => unknown]>([
      [(order) => order.total > 100],
      [({ lines }) => lines.some((line: any) => line.amount > 100)],
      [async (order) => (await order).lines[0].amount > 100],
    ])('throws for an undeclared key (%#)', async (needsApproval) => {
      expect((await probe(input, { needsApproval }).send(sent)).text).toContain('does not declare');
    });

    test.each<[(order: any) => unknown]>([
      [(order) => order.lines[0].note !== undefined || order.lines[5] !== undefined],
      [(order) => order.meta.anything === true || 'total' in order],
      [(order) => JSON.stringify(order) !== JSON.stringify(sent)],
    ])('may read whatever could be there (%#)', async (needsApproval) => {
      expect(await probe(input, { needsApproval }).value(sent)).toEqual(sent);
    });
  });

  class Lines {
    @cv.ValidateNested({ each: true }) @Type(() => Line) lines!: Map<string, Line>;
  }
  class UniqueLines {
    @cv.ValidateNested({ each: true }) @Type(() => Line) lines!: Set<Line>;
  }
  const line = z.object({ cents: z.int() });
  const [listed, named] = [[{ cents: 500 }], { first: { cents: 500 } }];

  test.each<[string, unknown, unknown, (lines: any) => any]>([
    [
      'a record',
      z.object({ lines: z.record(z.string(), line) }),
      named,
      (lines) => Object.values(lines)[0],
    ],
    [
      'a frozen input',
      z.object({ lines: z.array(line).readonly() }).readonly(),
      listed,
      (lines) => lines[0],
    ],
    ['a Map', Lines, named, (lines) => lines.get('first')],
    ['a Set', UniqueLines, listed, ([first]) => first],
  ])('checks the keys that it reads inside %s', async (_, input, lines, firstOf) => {
    const reading = (key: string) =>
      probe(input as Function, {
        needsApproval: (order: any) => firstOf(order.lines)[key] > 900,
      }).send({ lines });
    expect((await reading('amount')).text).toContain('does not declare');
    expect((await reading('cents')).ok).toBe(true);
  });

  test("may call the DTO's methods", async () => {
    const needsApproval = (order: Order) => !(order instanceof Order && order.rate() === 2);
    expect((await probe(Order, { needsApproval }).send(sent)).ok).toBe(true);
  });
});
