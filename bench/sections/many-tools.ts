import { probe } from '../probe';
import { duration, verdict, whole } from '../report';
import type { Section } from '../report';
import { median } from '../timing';

const CASES = [
  { tools: 10, called: 10 },
  { tools: 1000, called: 10 },
  { tools: 1000, called: 1000 },
];
const PROCESSES = 5;
const ROUNDS = 9;
// Two processes that do the same work differ by up to this much.
const FLAT = 1.2;

/** The time of one call as an app gains tools and DTO classes. */
export const manyTools: Section = {
  title: 'Many tools',
  async check() {
    probe('many-tools', [1000, 10, 0]);
  },
  async measure() {
    const passes = Array.from({ length: PROCESSES }, () =>
      CASES.map(({ tools, called }) => probe<number[]>('many-tools', [tools, called, ROUNDS])),
    );
    const ms = (row: number, side: number): number =>
      median(passes.map((pass) => pass[row]![side]!));
    const rows = CASES.map(({ tools, called }, row) => {
      const growth = ms(row, 0) / ms(0, 0);
      return [
        whole(tools),
        whole(called),
        ...[0, 1, 2, 3].map((side) => duration(ms(row, side))),
        growth.toFixed(2),
        row > 0 ? verdict(FLAT, growth <= FLAT) : '',
      ];
    });
    const head = ['Tools', 'Called in turn', 'toolhost', 'SDK runner', 'SDK bare', 'Naive'];
    return [[[...head, 'Our growth', 'At most'], ...rows]];
  },
};
