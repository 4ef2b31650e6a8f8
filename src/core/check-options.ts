import { isRecord, withoutUndefined } from './json';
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

/** Records each option that is unknown, or whose value is of the wrong kind. */
export function checkOptions(
  options: object,
  expected: Expectations,
  where: string,
  problems: Problems,
): void {
  for (const { name, mustBe } of mistakesIn(options, expected)) {
    if (mustBe) problems.add(where, `the option ${name} is not valid`, `Make it ${mustBe}`);
    else problems.add(where, `there is no option "${name}"`, suggestion(name, expected));
  }
}

/** Throws a `TypeError` for the first such mistake. An unknown option may be undefined. */
export function assertOptions(options: object, expected: Expectations): void {
  const [mistake] = mistakesIn(withoutUndefined(options), expected);
  if (!mistake) return;
  const { name, mustBe } = mistake;
  throw new TypeError(
    mustBe
      ? `The option ${name} must be ${mustBe}.`
      : `There is no option ${quote(name)}. ${suggestion(name, expected)}.`,
  );
}

// An unknown key is a mistake, because a misspelt guard would silently not guard.
function mistakesIn(options: object, expected: Expectations): { name: string; mustBe?: string }[] {
  const unknown = Object.keys(options).filter((name) => !Object.hasOwn(expected, name));
  const invalid = Object.entries(expected).filter(([name, expectation]) => {
    const value = (options as Record<string, unknown>)[name];
    return value !== undefined && !expectation.holds(value);
  });
  return [
    ...unknown.map((name) => ({ name })),
    ...invalid.map(([name, { as }]) => ({ name, mustBe: as })),
  ];
}

function suggestion(name: string, expected: Expectations): string {
  const known = Object.keys(expected);
  const meant = known.find((option) => looseName(option) === looseName(name));
  return `Use ${meant ?? `one of ${known.join(', ')}`}`;
}
