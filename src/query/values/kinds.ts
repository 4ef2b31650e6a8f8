import { instantOf, isDate, nanosecondsOf } from './dates';
import { compareClose, decimalKey, isDecimal, toDouble } from './decimals';
import type { Numeric } from './decimals';

/** A JSON value that has no parts. */
export type Scalar = string | number | boolean | null;

/** What a value means. Decimal text is a number, an ISO date is a date, and a missing value is null. */
export type Kind = 'number' | 'date' | 'boolean' | 'text' | 'list' | 'object' | 'null';

/** The kind of a value. */
export function kindOf(value: unknown): Kind {
  if (typeof value === 'string') {
    return isDate(value) ? 'date' : isDecimal(value) ? 'number' : 'text';
  }
  if (typeof value === 'number') return 'number';
  if (typeof value === 'boolean') return 'boolean';
  if (value === null || value === undefined) return 'null';
  return Array.isArray(value) ? 'list' : 'object';
}

/** What puts scalars of one kind in order. It may round, so {@link compare} settles ties. */
export function rankOf(value: unknown, kind: Kind): number | string {
  if (kind === 'text') return (value as string).toLowerCase();
  if (kind === 'number') return toDouble(value as Numeric);
  return kind === 'date' ? instantOf(value as string) : Number(value);
}

/** The exact order of two scalars of one kind, given their ranks. */
export function compare(
  kind: Kind,
  a: unknown,
  rankA: number | string,
  b: unknown,
  rankB: number | string,
): number {
  if (rankA !== rankB) return rankA < rankB ? -1 : 1;
  if (kind === 'number') return compareClose(a as Numeric, b as Numeric);
  return kind === 'date' ? nanosecondsOf(a as string) - nanosecondsOf(b as string) : 0;
}

/** The same key for equal scalars of one kind. */
export function keyOf(value: unknown, kind: Kind): unknown {
  if (kind === 'number') return decimalKey(value as Numeric);
  if (kind !== 'date') return value ?? null;
  const nanoseconds = nanosecondsOf(value as string);
  const instant = instantOf(value as string);
  return nanoseconds === 0 ? instant : `${instant}+${nanoseconds}`;
}
