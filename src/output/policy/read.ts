import { types } from 'node:util';
import { ignoreRejection, isThenable } from '../../core';
import type { JsonObject } from '../../core';
import { classInfoOf } from './class-info';
import { originalValue } from './copies';
import type { PropertyPolicy } from './class-policy';

/** Stands for a promise that an object only holds. It might never settle, or run a query. */
export const NOT_AWAITED = Object.freeze({});

/** A stored value, with {@link NOT_AWAITED} in place of a promise. */
export function unawaited(value: unknown): unknown {
  if (typeof value !== 'object' || !isThenable(value)) return value;
  // A query has a note of its own, since it has not even begun.
  if (classInfoOf(value).kind === 'query') return value;
  void ignoreRejection(value);
  return NOT_AWAITED;
}

/** Whether anything is written for a stored value. */
export function isWritable(value: unknown): boolean {
  return value !== undefined && typeof value !== 'function' && typeof value !== 'symbol';
}

/**
 * A property's value after its `@Transform`. It is a promise only if a transform, or an exposed
 * getter or method, gave one. `original` is the object whose `toJSON` made this one, and has the last
 * word on any value that it changed.
 */
export function readProperty(
  object: object,
  property: PropertyPolicy,
  original: object | undefined,
): unknown {
  const { key, getter, transform } = property;
  let value = getter && !(key in object) ? getter.call(object) : (object as JsonObject)[key];
  if (typeof value === 'function') {
    if (!property.isMethod) return undefined;
    value = value.call(object);
  }
  if (typeof value === 'object' && isThenable(value)) {
    if (Object.hasOwn(object, key) || !types.isPromise(value)) return unawaited(value);
    return transform ? value.then((settled) => transform(settled, object)) : value;
  }
  if (!transform || (value === undefined && !isComputed(object, property))) return value;
  if (original && !Object.is(value, originalValue(original, property))) return value;
  const transformed = transform(value, original ?? object);
  const isAsyncMap = Array.isArray(transformed) && transformed.some(types.isPromise);
  return isAsyncMap ? Promise.all(transformed) : transformed;
}

/** Whether a `@Transform` gives the property's value, even where the object has none. */
export function isComputed(object: object, { key, isExposed, transform }: PropertyPolicy): boolean {
  return transform !== undefined && (isExposed || Object.hasOwn(object, key));
}

/** A value's JSON, for comparing it with a clone. All that JSON cannot write counts as alike. */
export function jsonOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, (_, one: unknown) => (typeof one === 'bigint' ? `${one}` : one));
  } catch {
    return 'circular';
  }
}
