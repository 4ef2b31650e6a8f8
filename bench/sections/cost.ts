import assert from 'node:assert/strict';
import { billOf } from '../cost/chat';
import type { Bill } from '../cost/chat';
import { aiSdk, conversations, conversationsWith, runs, sdkRunner } from '../cost/sides';
import { verdict, whole } from '../report';
import type { Section, Table } from '../report';

const SHORT = 30;
const LONG = 200;
const MAX_OF_DEFAULT = 0.2;
const MAX_OF_HAND_SET = 1.02;

const SIDES = [conversations, runs, sdkRunner(false), sdkRunner(true), aiSdk(false), aiSdk(true)];

type Bills = [ours: Bill, runs: Bill, sdk: Bill, sdkCached: Bill, ai: Bill, aiCached: Bill];

async function billsOf(turns: number): Promise<Bills> {
  const bills: Bill[] = [];
  for (const side of SIDES) bills.push(await billOf(side, turns));
  assert.deepEqual(bills[1], bills[0], '`run` is not billed as `Conversations` is.');
  return bills as Bills;
}

function tableOf(turns: number, bills: Bills): Table {
  const head = [`${turns} turns`, 'Billed input', 'Sent', 'Output', 'Largest prompt', 'Summaries'];
  const rows = bills.map(({ billed, sent, output, largestPrompt, summaries }, at) => [
    SIDES[at]!.name,
    ...[billed, sent, output, largestPrompt, summaries].map(whole),
  ]);
  return [head, ...rows];
}

/** A chat's turns, and the minutes that its user takes before each. */
const PACES: [title: string, turns: number, pauseBefore: (turn: number) => number][] = [
  ['1 turn', 1, () => 1],
  ['5 turns, a minute apart', 5, () => 1],
  ['5 turns, one pause of 15 minutes', 5, (turn) => (turn === 3 ? 15 : 1)],
  ['30 turns, a minute apart', SHORT, () => 1],
  ['30 turns, one pause of 15 minutes', SHORT, (turn) => (turn === 15 ? 15 : 1)],
  ['30 turns, 15 minutes before every fifth', SHORT, (turn) => (turn % 5 === 0 ? 15 : 1)],
  ['30 turns, a day before every fifth', SHORT, (turn) => (turn % 5 === 0 ? 1440 : 1)],
];

/** What each lifetime of a cache entry costs, in chats with pauses. */
async function lifetimes(): Promise<Table> {
  const table = [['Billed input', '5 minutes', '1 hour', 'Hour over 5 minutes']];
  for (const [title, turns, pauseBefore] of PACES) {
    const short = (await billOf(conversations, turns, pauseBefore)).billed;
    const long = (await billOf(conversationsWith('1h'), turns, pauseBefore)).billed;
    table.push([title, whole(short), whole(long), (long / short).toFixed(2)]);
  }
  return table;
}

/** Our billed input over that of the cheapest peer. */
function overCheapest([ours, , ...peers]: Bills): number {
  return ours.billed / Math.min(...peers.map(({ billed }) => billed));
}

/** The input tokens that a chat is billed for, on `fakeClaude`'s simulation of the prompt cache. */
export const cost: Section = {
  title: 'Cost (a simulation)',
  async check() {
    const bills = await billsOf(3);
    const [ours, , sdk, sdkCached, ai, aiCached] = bills;
    for (const [at, { sent }] of bills.entries())
      assert.equal(sent, ours.sent, `${SIDES[at]!.name} sends another prompt.`);
    assert.ok(sdkCached.billed < sdk.billed / 2, "The SDK runner's cache is not read.");
    assert.ok(aiCached.billed < ai.billed / 2, "The AI SDK's cache is not read.");
    const paused = await billOf(conversations, 3, () => 6);
    assert.ok(paused.billed > ours.billed * 1.2, 'No cache entry expires in a pause.');
  },
  async measure() {
    const [short, long] = [await billsOf(SHORT), await billsOf(LONG)];
    assert.ok(long[0].summaries > 0, 'The long chat did not pass atTokens.');
    const ofDefault = short[0].billed / short[2].billed;
    const [ofShort, ofLong] = [overCheapest(short), overCheapest(long)];
    const row = (title: string, ratio: number, target: string, isMet: boolean): string[] => [
      title,
      ratio.toFixed(3),
      verdict(target, isMet),
    ];
    const targets = [
      ['Our billed input over', 'Ratio', 'Target'],
      row(
        `The SDK runner's default, ${SHORT} turns`,
        ofDefault,
        `at most ${MAX_OF_DEFAULT}`,
        ofDefault <= MAX_OF_DEFAULT,
      ),
      row(
        `The cheapest peer, ${SHORT} turns`,
        ofShort,
        `at most ${MAX_OF_HAND_SET}`,
        ofShort <= MAX_OF_HAND_SET,
      ),
      row(`The cheapest peer, ${LONG} turns`, ofLong, 'under 1', ofLong < 1),
    ];
    return [targets, tableOf(SHORT, short), tableOf(LONG, long), await lifetimes()];
  },
};
