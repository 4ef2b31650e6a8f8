import { toolUse } from 'toolhost/testing';
import { BAD_ORDERS, BAD_SEARCHES } from '../bad-inputs';
import { conversation } from '../conversation';
import { assertAllRefuse, assertSameConversation, assertSameResults } from '../equal-output';
import { duration, verdict } from '../report';
import type { Section, Table } from '../report';
import { ScriptedApi } from '../scripted-api';
import { byHand, naive } from '../sides/loops';
import { sdkBare, sdkRunner } from '../sides/sdk';
import type { Side } from '../sides/side';
import { toolhost } from '../sides/toolhost';
import { vercel } from '../sides/vercel';
import { interleaved } from '../timing';
import type { Task } from '../timing';
import { listTool, orderOf, orderTool, SEARCH, searchTool } from '../tools';
import type { BenchTool } from '../tools';

const SIDES: Side[] = [toolhost, sdkRunner, sdkBare, vercel, naive, byHand];
const ROUNDS = 41;

interface Work {
  title: string;
  /** The most that our time may be, over the SDK runner's. */
  target?: number;
  check(): Promise<void>;
  taskOf(side: Side): Task | undefined;
}

function dispatching(tool: BenchTool, input: object, bad = {}): Omit<Work, 'title'> {
  const calls = [toolUse(tool.name, JSON.parse(JSON.stringify(input)))];
  return {
    async check() {
      await assertSameResults(SIDES, [tool], calls);
      await assertAllRefuse(SIDES, tool, bad);
    },
    taskOf: (side) => side.dispatch([tool], calls),
  };
}

function running(): Omit<Work, 'title'> {
  const { tools, replies } = conversation();
  return {
    check: () => assertSameConversation(SIDES, tools, replies),
    taskOf: (side) => side.run?.(tools, new ScriptedApi(replies)),
  };
}

const search = searchTool('search');
// A method that is still pending when it returns makes us set the timer for its timeout.
const waitingSearch: BenchTool<typeof SEARCH> = {
  ...search,
  method: (input) => new Promise((resolve) => setImmediate(() => resolve(search.method(input)))),
};

const WORKS: Work[] = [
  { title: '3 flat parameters', target: 1.5, ...dispatching(search, SEARCH, BAD_SEARCHES) },
  { title: '20 nested items', target: 1, ...dispatching(orderTool, orderOf(20), BAD_ORDERS) },
  { title: '1,000 entities out', target: 1.5, ...dispatching(listTool(1000), {}) },
  { title: 'A run of 10 turns', target: 0.7, ...running() },
  { title: '3 flat, and it waits', ...dispatching(waitingSearch, SEARCH) },
];

async function timesOf(work: Work): Promise<Map<Side, number>> {
  const entries = SIDES.flatMap((side) => {
    const task = work.taskOf(side);
    return task ? [{ side, task }] : [];
  });
  const times = await interleaved(
    entries.map(({ task }) => task),
    ROUNDS,
  );
  return new Map(entries.map(({ side }, at) => [side, times[at]!]));
}

/** The same work on every side. */
export const peers: Section = {
  title: 'Beside the peers',
  async check() {
    for (const work of WORKS) await work.check();
  },
  async measure() {
    const times: Table = [['Work', ...SIDES.map(({ name }) => name)]];
    const ratios: Table = [['Work', 'Over SDK runner', 'At most', 'Over SDK bare']];
    for (const work of WORKS) {
      const { title, target } = work;
      const ms = await timesOf(work);
      const over = (side: Side): number => ms.get(toolhost)! / ms.get(side)!;
      times.push([title, ...SIDES.map((side) => (ms.has(side) ? duration(ms.get(side)!) : ''))]);
      ratios.push([
        title,
        over(sdkRunner).toFixed(2),
        target ? verdict(target.toFixed(1), over(sdkRunner) <= target) : '',
        ms.has(sdkBare) ? over(sdkBare).toFixed(2) : '',
      ]);
    }
    return [times, ratios];
  },
};
