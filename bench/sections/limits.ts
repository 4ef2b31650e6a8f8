import { probe } from '../probe';
import { duration, verdict } from '../report';
import type { Section } from '../report';

const CASES = {
  depth: 'Input 100,000 levels deep is refused',
  items: 'A million items are refused',
  rows: 'A million rows are cut',
};
const PROCESSES = 5;
const MAX_MS = 250;

const msOf = (name: string): number => probe('limits', [name], ['--max-old-space-size=512']);

/** Oversized input and results, in a small heap. */
export const limits: Section = {
  title: 'Limits in a 512 MB heap',
  async check() {
    Object.keys(CASES).forEach(msOf);
  },
  async measure() {
    const rows = Object.entries(CASES).map(([name, title]) => {
      const slowest = Math.max(...Array.from({ length: PROCESSES }, () => msOf(name)));
      return [title, duration(slowest), verdict(duration(MAX_MS), slowest < MAX_MS)];
    });
    return [[['Work', `Slowest of ${PROCESSES}`, 'Under'], ...rows]];
  },
};
