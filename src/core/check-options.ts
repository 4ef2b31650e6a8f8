import { isRecord } from './json';
import { describeProblem } from './problems';
import type { Problems } from './problems';
import { looseName, quote } from './text';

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

/** The options that a function takes, and what each must be. */
export type Expectations = Readonly<Record<string, Expectation>>;

/**
 * Finds each option that is unknown, or whose value is of the wrong kind. `where` names what takes
 * the options. With `problems` every mistake is recorded there; without, the first is a `TypeError`.
 */
export function checkOptions(
  options: unknown,
  expected: Expectations,
  where: string,
  problems?: Problems,
): void {
  const report = (what: string, fix?: string): void => {
    if (!problems) throw new TypeError(describeProblem(where, what, fix));
    problems.add(where, what, fix);
  };
  if (!isRecord(options)) return report('the options must be an object');
  // An unknown key is a mistake, because a misspelt guard would silently not guard.
  for (const name of Object.keys(options)) {
    if (options[name] !== undefined && !Object.hasOwn(expected, name))
      report(`there is no option ${quote(name)}`, suggestion(name, expected));
  }
  for (const [name, expectation] of Object.entries(expected)) {
    if (options[name] !== undefined && !expectation.holds(options[name]))
      report(`the option ${name} must be ${expectation.as}`);
  }
}

function suggestion(name: string, expected: Expectations): string {
  const known = Object.keys(expected);
  const meant = known.find((option) => looseName(option) === looseName(name));
  return `Use ${meant ?? `one of ${known.join(', ')}`}`;
}
