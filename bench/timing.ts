/** One piece of work, to be done many times. */
export interface Task<T = unknown> {
  /** Set-up for the next `count` performances. It is not timed. */
  prepare?(count: number): void;
  /** `at` counts from 0 after each `prepare`. */
  perform(at: number): Promise<T>;
}

const WARM_UP_MS = 300;
const ROUND_MS = 20;
// Enough to hide the cost of the clock, and few enough that what `prepare` made is still in cache.
const MAX_BATCH = 32;

/** Does a task once, and gives its output. */
export async function once<T>(task: Task<T>): Promise<T> {
  task.prepare?.(1);
  const output = await task.perform(0);
  read(output);
  return output;
}

// V8 joins text that was built with `+` only when it is first read. That is part of the work.
function read(output: unknown): void {
  const { content } = output as { content?: unknown };
  if (typeof content === 'string' && !content.charCodeAt(0)) throw new Error('A result is empty.');
}

/** The middle value. */
export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const half = (sorted.length - 1) / 2;
  return (sorted[Math.floor(half)]! + sorted[Math.ceil(half)]!) / 2;
}

/** The median milliseconds of each task. They take turns, so that a busy spell slows all alike. */
export async function interleaved(tasks: readonly Task[], rounds: number): Promise<number[]> {
  const entrants = [];
  for (const task of tasks) {
    const roughMs = await meanMs(task, 1, WARM_UP_MS);
    const batch = Math.min(MAX_BATCH, Math.ceil(1 / roughMs));
    entrants.push({ task, batch, samples: [] as number[] });
  }
  for (let round = 0; round < rounds; round++) {
    // Back and forth, so that no task always inherits the same garbage.
    const order = round % 2 === 0 ? entrants : entrants.toReversed();
    for (const { task, batch, samples } of order) samples.push(await meanMs(task, batch, ROUND_MS));
  }
  return entrants.map(({ samples }) => median(samples));
}

async function meanMs(task: Task, batch: number, forMs: number): Promise<number> {
  // Lets the event loop clear what the last round left on it.
  await new Promise(setImmediate);
  const deadline = performance.now() + forMs;
  let spentMs = 0;
  let count = 0;
  do {
    task.prepare?.(batch);
    const begun = performance.now();
    for (let at = 0; at < batch; at++) read(await task.perform(at));
    spentMs += performance.now() - begun;
    count += batch;
  } while (performance.now() < deadline);
  return spentMs / count;
}
