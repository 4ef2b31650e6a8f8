import assert from 'node:assert/strict';
import { ordersBillOf } from '../cost/orders-chat';
import type { OrdersBill } from '../cost/orders-chat';
import { aiSdk, conversations, runs, sdkRunner } from '../cost/sides';
import { verdict, whole } from '../report';
import type { Section } from '../report';

const TURNS = 30;
// The third of every six, so that they come neither early nor late.
const LARGE_TURNS = [2, 8, 14, 20, 26];
const ROWS = 50_000;
const OUTPUT_PRICE = 5;
const MAX_OF_PEER = 0.5;

const SIDES = [conversations, runs, sdkRunner(true), aiSdk(true)];

async function billsOf(turns: number, largeTurns: number[], rows: number): Promise<OrdersBill[]> {
  const bills: OrdersBill[] = [];
  for (const side of SIDES) bills.push(await ordersBillOf(side, turns, largeTurns, rows));
  return bills;
}

function totalOf({ billed, output }: OrdersBill): number {
  return billed + output * OUTPUT_PRICE;
}

/** The bill of a chat with large results, and whether its totals are right. */
export const largeResults: Section = {
  title: 'Large results (a simulation)',
  async check() {
    const exact = async (rows: number): Promise<number[]> =>
      (await billsOf(2, [0], rows)).map((bill) => bill.exact);
    assert.deepEqual(await exact(100), [1, 1, 1, 1], 'A side cannot add up rows that it sees.');
    assert.deepEqual(await exact(5000), [1, 1, 0, 0]);
  },
  async measure() {
    const bills = await billsOf(TURNS, LARGE_TURNS, ROWS);
    const [ours, , ...peers] = bills as [OrdersBill, OrdersBill, ...OrdersBill[]];
    const ratioOf = (title: string, costOf: (bill: OrdersBill) => number): string[] => {
      const ratio = costOf(ours) / Math.min(...peers.map(costOf));
      return [title, ratio.toFixed(3), verdict(`under ${MAX_OF_PEER}`, ratio < MAX_OF_PEER)];
    };
    return [
      [
        ['Ours over the cheapest peer', 'Ratio', 'Target'],
        ratioOf('Billed input', ({ billed }) => billed),
        ratioOf('With output', totalOf),
        ['Our exact totals', `${ours.exact}`, verdict(ours.totals, ours.exact === ours.totals)],
      ],
      [
        [`${TURNS} turns`, 'Billed input', 'With output', 'Requests', 'Exact totals'],
        ...bills.map((bill, at) => [
          SIDES[at]!.name,
          ...[bill.billed, totalOf(bill), bill.requests].map(whole),
          `${bill.exact} of ${bill.totals}`,
        ]),
      ],
    ];
  },
};
