import type { EnumValue } from '../core';
import { quote } from '../core';
import { DATE_FORM, normaliseDateTime } from './dates';
import type { Reading } from './reading';
import type { ScalarKind } from './shape';

// No leading zeros, which may mean octal or an id, and no separators, which depend on the locale.
const NUMBER_TEXT = /^[+-]?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const INTEGER_TEXT = /^[+-]?(?:0|[1-9]\d*)(?:\.0{1,2})?$/;

/** A scalar as its kind needs it, repaired where there is one reading; undefined if refused. */
export function conformScalar(
  kind: Exclude<ScalarKind, 'json'>,
  value: unknown,
  reading: Reading,
): unknown {
  switch (kind) {
    case 'string':
      return typeof value === 'string' ? value : reading.mismatch('a string', value);
    case 'integer':
      return Number.isSafeInteger(value) ? value : repairInteger(value, reading);
    case 'number':
      return Number.isFinite(value) ? value : repairNumber(value, reading);
    case 'boolean':
      return typeof value === 'boolean' ? value : repairBoolean(value, reading);
    case 'date':
      return conformDate(value, reading);
  }
}

/** The member of `values` that `value` is, or is a slip of; undefined if refused. */
export function conformEnum(
  values: readonly EnumValue[],
  value: unknown,
  reading: Reading,
): EnumValue | undefined {
  if (values.includes(value as EnumValue)) return value as EnumValue;
  if (typeof value === 'string') {
    const wanted = value.trim().toLowerCase();
    const matches = values.filter(
      (member) => member !== null && `${member}`.toLowerCase() === wanted,
    );
    if (matches.length === 1 && reading.repair('matched_enum')) return matches[0];
  }
  return reading.refuse(() => `expected one of ${reading.list(values)}, got ${quote(value)}`);
}

/** Text that another library checks as a date and time: only a space for the `T` is mended. */
export function conformDateTimeText(text: string, reading: Reading): string {
  const mended = text[10] === ' ' ? normaliseDateTime(text) : undefined;
  return mended && reading.repair('normalised_date') ? mended : text;
}

function repairInteger(value: unknown, reading: Reading): number | undefined {
  const number = numberIn(value, INTEGER_TEXT);
  if (Number.isSafeInteger(number) && reading.repair('parsed_number')) return number;
  const isTooLarge = Math.abs(typeof value === 'number' ? value : number) > Number.MAX_SAFE_INTEGER;
  return reading.mismatch(
    isTooLarge ? `an integer within ±${Number.MAX_SAFE_INTEGER}` : 'an integer',
    value,
  );
}

function repairNumber(value: unknown, reading: Reading): number | undefined {
  const number = numberIn(value, NUMBER_TEXT);
  const keepsItsDigits = Math.abs(number) <= Number.MAX_SAFE_INTEGER;
  return keepsItsDigits && reading.repair('parsed_number')
    ? number
    : reading.mismatch('a number', value);
}

function numberIn(value: unknown, form: RegExp): number {
  return typeof value === 'string' && form.test(value.trim()) ? Number(value) : NaN;
}

function repairBoolean(value: unknown, reading: Reading): boolean | undefined {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : '';
  if ((word === 'true' || word === 'false') && reading.repair('parsed_boolean'))
    return word === 'true';
  return reading.mismatch('true or false', value);
}

function conformDate(value: unknown, reading: Reading): string | undefined {
  const text = typeof value === 'string' ? normaliseDateTime(value) : undefined;
  if (text && (text === value || reading.repair('normalised_date'))) return text;
  return reading.mismatch(DATE_FORM, value);
}
