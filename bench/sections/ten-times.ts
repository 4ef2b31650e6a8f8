import { GCProfiler, getHeapStatistics } from 'node:v8';
import { toolUse } from 'toolhost/testing';
import { assertSameResults } from '../equal-output';
import { duration, verdict, whole } from '../report';
import type { Section, Table } from '../report';
import { byHand } from '../sides/loops';
import { inTurn } from '../sides/side';
import type { Call, Side } from '../sides/side';
import { hostOf } from '../sides/toolhost';
import { interleaved, median, once } from '../timing';
import type { Task } from '../timing';
import { listTool, orderOf, orderTool } from '../tools';
import type { BenchTool } from '../tools';

const SIZES = [1000, 10_000];
const MAX_GROWTH = 12;
const ROUNDS = 41;

// The default cap would cut the larger result, and so hide its cost.
const uncapped: Side = {
  name: 'toolhost',
  dispatch(tools, calls) {
    const host = hostOf(tools, { maxResultChars: 10_000_000 });
    return inTurn(calls, (call) => host.dispatch(call));
  },
};

const WORKS: Record<string, (size: number) => [BenchTool[], Call[]]> = {
  'Items in': (size) => [[orderTool], [toolUse(orderTool.name, orderOf(size))]],
  'Entities out': (size) => [[listTool(size)], [toolUse('list_customers')]],
};

/** All that one performance allocates, which bounds its peak: the heap's growth plus what was freed. */
async function allocatedBytes(task: Task): Promise<number> {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  await once(task);
  const growth = getHeapStatistics().used_heap_size - before;
  const freed = profiler
    .stop()
    .statistics.map(
      ({ beforeGC, afterGC }) =>
        beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize,
    );
  return freed.reduce((sum, bytes) => sum + bytes, growth);
}

async function medianBytes(task: Task): Promise<number> {
  const samples: number[] = [];
  while (samples.length < ROUNDS) samples.push(await allocatedBytes(task));
  return median(samples);
}

function row(title: string, amounts: number[], show: (amount: number) => string): string[] {
  const growth = amounts[1]! / amounts[0]!;
  return [
    title,
    ...amounts.map(show),
    growth.toFixed(1),
    verdict(MAX_GROWTH, growth <= MAX_GROWTH),
  ];
}

/** Time and memory for ten times the input, and ten times the result. */
export const tenTimes: Section = {
  title: 'Ten times the size',
  async check() {
    for (const work of Object.values(WORKS))
      for (const size of SIZES) await assertSameResults([uncapped, byHand], ...work(size));
  },
  async measure() {
    const table: Table = [['Work', ...SIZES.map(whole), 'Growth', 'At most']];
    for (const [title, work] of Object.entries(WORKS)) {
      const tasks = SIZES.map((size) => uncapped.dispatch(...work(size)));
      table.push(row(`${title}, time`, await interleaved(tasks, ROUNDS), duration));
      const bytes: number[] = [];
      for (const task of tasks) bytes.push(await medianBytes(task));
      table.push(row(`${title}, memory`, bytes, (amount) => `${whole(amount / 1000)} kB`));
    }
    return [table];
  },
};
