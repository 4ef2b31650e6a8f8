import { isRecord } from './json';
import type { Problems } from './problems';

/** What an option's value must be. */
export interface Expectation {
  holds(value: unknown): boolean;
  as: string;
}

/** A whole number from `least` up, or Infinity. */
export function wholeNumber(least: number): Expectation {
  return {
    holds: (value) => (Number.isInteger(value) || value === Infinity) && (value as number) >= least,
    as: `a whole number from ${least} up`,
  };
}

/** The kinds of value that options take. */
export const EXPECT = {
  anything: { holds: () => true, as: 'anything' },
  text: {
    holds: (value) => typeof value === 'string' && value.trim() !== '',
    as: 'text that is not blank',
  },
  flag: { holds: (value) => typeof value === 'boolean', as: 'true or false' },
  callback: { holds: (value) => typeof value === 'function', as: 'a function' },
  list: { holds: Array.isArray, as: 'an array' },
  object: { holds: isRecord, as: 'an object' },
  duration: {
    holds: (value) => typeof value === 'number' && value > 0,
    as: 'a number of milliseconds above 0',
  },
  resultSize: wholeNumber(10),
} satisfies Record<string, Expectation>;

/** Notes each option that is unknown, or whose value is of the wrong kind. */
export function checkOptions(
  options: object,
  expected: Record<string, Expectation>,
  where: string,
  problems: Problems,
): void {
  problems.addUnknownOptions(where, options, Object.keys(expected));
  for (const [name, expectation] of Object.entries(expected)) {
    const value = (options as Record<string, unknown>)[name];
    if (value !== undefined && !expectation.holds(value)) {
      problems.add(where, `the option ${name} is not valid`, `Make it ${expectation.as}`);
    }
  }
}
