import { probe } from '../probe';
import { duration, verdict, whole } from '../report';
import type { Section } from '../report';

const ROWS = 50_000;
// Ten times 50,000 of these rows would be over the 20 million characters that are kept.
const [FEW, MANY] = [14_000, 140_000];
const MAX_TIMES_PARSE = 3;
const MAX_GROWTH = 12;
const ROUNDS = 9;
// Room enough that nothing is collected, so the heap grows by all that a query allocates.
const NO_COLLECTION = ['--min-semi-space-size=512', '--max-semi-space-size=512'];

interface Measured {
  name: string;
  own: number;
  parse: number;
}

const timeOf = (rows: number, rounds = ROUNDS): Measured[] =>
  probe('queries', [rows, 'ms', rounds], ['--expose-gc']);
const bytesOf = (rows: number): Measured[] =>
  probe('queries', [rows, 'bytes', 3], ['--expose-gc', ...NO_COLLECTION]);
const times = (ratio: number, most: number): string =>
  `${ratio.toFixed(1)} (${verdict(most, ratio <= most)})`;

/** `query_result` beside `JSON.parse` of the same result, and over ten times the rows. */
export const queries: Section = {
  title: 'Queries over a kept result',
  async check() {
    timeOf(2_000, 1);
  },
  async measure() {
    const [few, many] = [timeOf(FEW), timeOf(MANY)];
    const [fewBytes, manyBytes] = [bytesOf(FEW), bytesOf(MANY)];
    const growth = `from ${whole(FEW)} to ${whole(MANY)} rows`;
    const rows = timeOf(ROWS).map(({ name, own, parse }, at) => [
      name,
      duration(own),
      duration(parse),
      times(own / parse, MAX_TIMES_PARSE),
      times(many[at]!.own / few[at]!.own, MAX_GROWTH),
      times(manyBytes[at]!.own / fewBytes[at]!.own, MAX_GROWTH),
    ]);
    const head = [`${whole(ROWS)} rows`, '`JSON.parse`', 'Ratio', `Time ${growth}`, 'Memory'];
    return [[['Query', ...head], ...rows]];
  },
};
