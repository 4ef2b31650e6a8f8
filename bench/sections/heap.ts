import { probe } from '../probe';
import { verdict, whole } from '../report';
import type { Section } from '../report';

const WARM_UP_RUNS = 5000;
const RUNS = 10_000;
// Less than the smallest object, so that no run can have left one behind.
const MAX_BYTES_A_RUN = 16;

// V8 otherwise drops the code of idle functions, and that could hide a small leak.
const NODE_FLAGS = ['--expose-gc', '--no-flush-bytecode'];

const heapsAfter = (...runs: number[]): number[] => probe('heap', runs, NODE_FLAGS);

/** Whether runs leave anything behind. */
export const heap: Section = {
  title: 'The heap',
  async check() {
    heapsAfter(1);
  },
  async measure() {
    const [before, after] = heapsAfter(WARM_UP_RUNS, RUNS) as [number, number];
    const growth = (after - before) / RUNS;
    const head = ['Before', `After ${whole(RUNS)} runs`, 'Bytes a run', 'Under'];
    const sizes = [before, after].map((bytes) => `${whole(bytes / 1000)} kB`);
    return [
      [head, [...sizes, growth.toFixed(1), verdict(MAX_BYTES_A_RUN, growth < MAX_BYTES_A_RUN)]],
    ];
  },
};
