import type { EnumValue } from '../../core';
import { DATE_FORMAT, normaliseDateTime } from './dates';
import { hasManyDigits, isRounded, quoteSent, ROUNDED_PROBLEM } from './lost-values';
import type { ParseContext } from '../parse-context';
import type { ScalarKind } from '../types/type-node';

// No leading zeros, which may mean octal or an id, and no separators, which depend on the locale.
const NUMBER_TEXT = /^[+-]?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const INTEGER_TEXT = /^[+-]?(?:0|[1-9]\d*)(?:\.0{1,2})?$/;

/** A scalar of this kind, repaired if the repair is unambiguous. Undefined if it is invalid. */
export function coerceScalar(
  kind: Exclude<ScalarKind, 'json'>,
  value: unknown,
  context: ParseContext,
): unknown {
  switch (kind) {
    case 'string':
      return typeof value === 'string' ? value : context.mismatch('a string', value);
    case 'integer':
      return Number.isSafeInteger(value) ? value : repairInteger(value, context);
    case 'number':
      if (isRounded(value)) return context.fail(ROUNDED_PROBLEM);
      return Number.isFinite(value) ? value : repairNumber(value, context);
    case 'boolean':
      return typeof value === 'boolean' ? value : repairBoolean(value, context);
    case 'date':
      return coerceDate(value, context);
  }
}

/** The matching member of `values`, ignoring case and outer spaces if need be. Undefined if none. */
export function coerceEnum(
  values: readonly EnumValue[],
  value: unknown,
  context: ParseContext,
): EnumValue | undefined {
  if (values.includes(value as EnumValue)) return value as EnumValue;
  if (typeof value === 'string') {
    const wanted = value.trim().toLowerCase();
    const matches = values.filter(
      (member) => member !== null && `${member}`.toLowerCase() === wanted,
    );
    if (matches.length === 1 && context.repair('matched_enum')) return matches[0];
  }
  return context.fail(() => `expected one of ${context.list(values)}, got ${quoteSent(value)}`);
}

/** Text that another library checks as a date and time: only a space in place of the `T` is repaired. */
export function coerceDateTimeText(text: string, context: ParseContext): string {
  const mended = text[10] === ' ' ? normaliseDateTime(text) : undefined;
  return mended && context.repair('normalised_date') ? mended : text;
}

function repairInteger(value: unknown, context: ParseContext): number | undefined {
  const number = numberIn(value, INTEGER_TEXT);
  if (Number.isSafeInteger(number) && context.repair('parsed_number')) return number;
  const isTooLarge = Math.abs(typeof value === 'number' ? value : number) > Number.MAX_SAFE_INTEGER;
  return context.mismatch(
    isTooLarge ? `an integer within ±${Number.MAX_SAFE_INTEGER}` : 'an integer',
    value,
  );
}

function repairNumber(value: unknown, context: ParseContext): number | undefined {
  const number = numberIn(value, NUMBER_TEXT);
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER && hasManyDigits(value as string)) {
    return context.mismatch('a number that is short enough to be read exactly', value);
  }
  return Number.isFinite(number) && context.repair('parsed_number')
    ? number
    : context.mismatch('a number', value);
}

function numberIn(value: unknown, pattern: RegExp): number {
  return typeof value === 'string' && pattern.test(value.trim()) ? Number(value) : NaN;
}

function repairBoolean(value: unknown, context: ParseContext): boolean | undefined {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : '';
  if ((word === 'true' || word === 'false') && context.repair('parsed_boolean'))
    return word === 'true';
  return context.mismatch('true or false', value);
}

function coerceDate(value: unknown, context: ParseContext): string | undefined {
  const text = typeof value === 'string' ? normaliseDateTime(value) : undefined;
  if (text && (text === value || context.repair('normalised_date'))) return text;
  return context.mismatch(DATE_FORMAT, value);
}
