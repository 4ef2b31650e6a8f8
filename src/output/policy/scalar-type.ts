import { ormOf } from '../libraries';
import { wouldBeRounded } from '../text';
import { classInfoOf } from './class-info';

/** Whether a `@Type` names a conversion rather than a class. */
export function isScalarType(type: unknown): boolean {
  return type === String || type === Number || type === Boolean || type === Date;
}

/** Converts a value as `@Type(() => Number)` and its kin ask, unless that would lose it. */
export function asScalarType(value: unknown, type: unknown): unknown {
  const isScalar = typeof value === 'object' ? isValueObject(value) : value !== undefined;
  if (!isScalar || typeof value === 'function' || typeof value === 'symbol') return value;
  if (type === Boolean) return Boolean(value);
  if (type === String)
    return (value as object).toString === Object.prototype.toString
      ? value
      : String(value as string);
  const converted =
    type === Number
      ? Number(value)
      : new Date(typeof value === 'bigint' ? Number(value) : (value as string));
  return Number.isNaN(Number(converted)) ? value : converted;
}

/** The digits of a text, a BigInt or a Decimal that `@Type(() => Number)` would round. */
export function longDigitsOf(value: unknown): string | undefined {
  const mayBeLong =
    typeof value === 'object'
      ? isValueObject(value)
      : typeof value === 'string' || typeof value === 'bigint';
  const text = mayBeLong ? (asScalarType(value, String) as string | object) : undefined;
  return typeof text === 'string' && wouldBeRounded(text) ? text : undefined;
}

/** A Date, Decimal, ObjectId or the like. The text of a record or an error may hold what is hidden. */
function isValueObject(value: object | null): boolean {
  if (value === null || !('toJSON' in value) || ormOf(value)) return false;
  const { kind } = classInfoOf(value);
  return kind !== 'bytes' && kind !== 'error';
}
