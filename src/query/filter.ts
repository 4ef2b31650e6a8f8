import { isObject } from '../core';
import type { Condition, Query } from './read-query';
import { rowMatcher, searchTest } from './search';
import { expectKind, fieldError, fieldOf, oddValue, withKind } from './tables/fields';
import type { Field } from './tables/fields';
import { hasRow } from './tables/table';
import type { Rows, Table } from './tables/table';
import { brief } from './values/brief';
import { DAY_MS, instantOf, isDay } from './values/dates';
import { isCode, toDouble } from './values/decimals';
import type { Numeric } from './values/decimals';
import { compare, keyOf, kindOf, rankOf } from './values/kinds';
import type { Kind, Scalar } from './values/kinds';

type Test = (row: number) => boolean;

const ORDERS: Partial<Record<Condition['op'], (order: number) => boolean>> = {
  lt: (order) => order < 0,
  lte: (order) => order <= 0,
  gt: (order) => order > 0,
  gte: (order) => order >= 0,
};
const YEAR_FIRST = /^\d{4}(?:-|$)/;
const PATTERN_SIGN = /[%*|^$\\]/;

/** The indexes of the rows that pass `where` and `search`. Likely causes of a surprise are added to `notes`. */
export function matchingRows(table: Table, { where, search }: Query, notes: Set<string>): Rows {
  // An order refuses a value of another kind, so the tests that can leave out such a row go first.
  const tests = [
    ...where.filter(({ op }) => !ORDERS[op]).map((each) => testOf(table, each, notes)),
    ...(search === undefined ? [] : [searchTest(table, search)]),
    ...where.filter(({ op }) => ORDERS[op]).map((each) => testOf(table, each, notes)),
  ];
  const all = new Int32Array(table.size);
  let matched = 0;
  for (let row = 0; row < table.size; row++) {
    let passed = 0;
    while (passed < tests.length && tests[passed]!(row)) passed++;
    if (passed === tests.length) all[matched++] = row;
  }
  const rows = all.subarray(0, matched);
  if (matched > 0) return rows;
  const texts = [search, ...where.map(({ values }) => values[0])];
  if (texts.some((text) => typeof text === 'string' && PATTERN_SIGN.test(text))) {
    notes.add('Text is matched as it is written, with no wildcards or patterns.');
  }
  if (where.some(({ op, values }) => op === 'in' && String(values[0]).includes(','))) {
    notes.add('For several values, give in a JSON list.');
  }
  return rows;
}

function testOf(table: Table, { field: name, op, values }: Condition, notes: Set<string>): Test {
  const field = fieldOf(table, name);
  if (op === 'contains') return containsTest(table, field, values[0]!);
  const holds = ORDERS[op];
  if (holds) return orderTest(table, field, values[0]!, holds);
  const equals = equalTest(table, field, values, notes);
  return op === 'ne' ? (row) => !equals(row) : equals;
}

function equalTest(table: Table, field: Field, values: Scalar[], notes: Set<string>): Test {
  const spellings = new Set<unknown>();
  const keys = { number: new Set<unknown>(), date: new Set<unknown>() };
  const days = new Set<number>();
  const checked = new Set<string>();
  for (const value of values) {
    const kind = kindOf(value);
    const word = String(value).toLowerCase();
    const isTruth = word === 'true' || word === 'false';
    spellings.add(value);
    if (isTruth) spellings.add(word === 'true').add(String(value));
    if (kind === 'date' && isDay(value as string)) days.add(dayOf(value as string));
    else if (kind === 'number' || kind === 'date') keys[kind].add(keyOf(value, kind));

    const shape = `${kind} ${typeof value} ${isTruth}`;
    if (value === null || checked.has(shape)) continue;
    checked.add(shape);
    // An id of digits may stand among other ids, but no date equals "03/01/2026".
    const suits = (held: Kind): boolean =>
      held === kind ||
      (held === 'text' && typeof value === 'string' && kind !== 'date') ||
      (held === 'boolean' && isTruth);
    expectKind(table, field, suits, cannotCompare(value));
  }

  const watch = lookAlikeWatcher(field, values, notes);
  const isByValue = keys.number.size + keys.date.size + days.size > 0;
  return (row) => {
    const value = field.at(row) ?? null;
    if (spellings.has(value)) return true;
    const kind = isByValue ? kindOf(value) : 'text';
    if (kind === 'date' && days.has(dayOf(value as string))) return true;
    const wanted = kind === 'number' || kind === 'date' ? keys[kind] : undefined;
    if (wanted?.size && wanted.has(keyOf(value, kind))) return true;
    watch(value, kind);
    return false;
  };
}

// Ids may differ only in case or leading zeros, so equality is exact. But "Paid" for "paid" must not pass unseen.
function lookAlikeWatcher(
  field: Field,
  values: Scalar[],
  notes: Set<string>,
): (unequal: unknown, kind: Kind) => void {
  const texts = values.filter((value) => kindOf(value) === 'text') as string[];
  const numbers = values.filter((value) => kindOf(value) === 'number') as Numeric[];
  const lengths = new Set(texts.map((text) => text.length));
  const lowered = new Set(texts.map((text) => text.toLowerCase()));
  const amounts = new Set(numbers.map(toDouble));
  const hasCode = numbers.some(isCode);
  const looksAlike = (value: unknown, kind: Kind): boolean =>
    kind === 'number'
      ? (hasCode || isCode(value as Numeric)) && amounts.has(toDouble(value as Numeric))
      : typeof value === 'string' && lengths.has(value.length) && lowered.has(value.toLowerCase());
  let isNoted = false;
  return (unequal, kind) => {
    if (isNoted || !looksAlike(unequal, kind)) return;
    isNoted = true;
    const rule = kind === 'number' ? 'leading zeros' : 'case';
    notes.add(`eq, ne and in match ${rule}, and ${brief(field.name)} also has ${brief(unequal)}.`);
  };
}

function orderTest(
  table: Table,
  field: Field,
  bound: Scalar,
  holds: (order: number) => boolean,
): Test {
  const problem = cannotCompare(bound);
  let kind = kindOf(bound);
  // As text, "$900" is below "100" and "12/31/2026" below "2026-01-01". Only a leading year keeps its order.
  const suits = (held: Kind, value: unknown): boolean =>
    held === kind ||
    (held === 'text' &&
      [bound, value].every((one) => typeof one === 'string' && YEAR_FIRST.test(one)));
  expectKind(table, field, suits, problem);
  // Among months such as "2026-03", the bound "2026" is text too.
  if (!hasRow(table, (row) => kindOf(field.at(row)) === kind)) kind = 'text';
  const rank = rankOf(kind === 'text' ? String(bound) : bound, kind);
  const day = kind === 'date' && isDay(bound as string) ? dayOf(bound as string) : undefined;
  return (row) => {
    const value = field.at(row);
    if (value === null || value === undefined) return false;
    if (kind === 'text' ? typeof value !== 'string' : kindOf(value) !== kind) {
      throw oddValue(table, field, value, problem);
    }
    if (day !== undefined) return holds(dayOf(value as string) - day);
    return holds(compare(kind, value, rankOf(value, kind), bound, rank));
  };
}

function containsTest(table: Table, field: Field, wanted: Scalar): Test {
  const text = String(wanted);
  const matches = rowMatcher(text);
  if (table.unit === 'line' && field.name === 'text') return searchTest(table, text);
  const kind = kindOf(wanted);
  const key = keyOf(wanted, kind);
  const upper = text.toUpperCase();
  const refuseParts = (value: unknown): void => {
    if (!isObject(value)) return;
    const problem = `contains cannot look into ${withKind(value)} in ${brief(field.name)}.`;
    throw fieldError(table, `${problem} Use search, or a field or path inside it.`);
  };
  const isItem = (item: unknown): boolean => {
    refuseParts(item);
    if (item === null) return false;
    if (String(item as Scalar).toUpperCase() === upper) return true;
    return kind !== 'text' && kindOf(item) === kind && keyOf(item, kind) === key;
  };
  return (row) => {
    const value = field.at(row) ?? null;
    if (Array.isArray(value)) return value.some(isItem);
    refuseParts(value);
    return value !== null && matches(String(value as Scalar));
  };
}

function cannotCompare(value: Scalar): string {
  return `Cannot compare with ${withKind(value)}`;
}

function dayOf(date: string): number {
  return Math.floor(instantOf(date) / DAY_MS);
}
