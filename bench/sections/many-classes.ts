import { probe } from '../probe';
import { duration, verdict, whole } from '../report';
import type { Section } from '../report';
import { median } from '../timing';

const CLASSES = [10, 5000];
const RESULTS = ['1,000 plain rows', 'One small object', '1,000 rows that lose a field'];
const PROCESSES = 5;
const ROUNDS = 9;
// Two processes that do the same work differ by up to this much.
const FLAT = 1.2;

// Each withheld field is reported once, which here is only noise.
const timesOf = (classes: number, rounds: number): number[] =>
  probe('many-classes', [classes, rounds], ['--no-warnings']);

/** The time of a result as an app gains classes that hide a field. */
export const manyClasses: Section = {
  title: 'Many classes',
  async check() {
    for (const count of CLASSES) timesOf(count, 0);
  },
  async measure() {
    const passes = Array.from({ length: PROCESSES }, () =>
      CLASSES.map((count) => timesOf(count, ROUNDS)),
    );
    const rows = RESULTS.map((title, result) => {
      const ms = CLASSES.map((_, size) => median(passes.map((pass) => pass[size]![result]!)));
      const growth = ms[1]! / ms[0]!;
      return [title, ...ms.map(duration), growth.toFixed(2), verdict(FLAT, growth <= FLAT)];
    });
    const head = ['Result', ...CLASSES.map((count) => `${whole(count)} classes`)];
    return [[[...head, 'Growth', 'At most'], ...rows]];
  },
};
