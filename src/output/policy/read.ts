import { types } from 'node:util';
import { ignoreRejection, isThenable } from '../../core';
import type { JsonObject } from '../../core';
import { originalValue } from './copies';
import type { PropertyPolicy } from './class-policy';

/** Whether JSON has a form for a stored value. A stored promise has none: it is never awaited. */
export function isWritable(value: unknown): boolean {
  if (typeof value === 'object') return !isThenable(value);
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
    if (Object.hasOwn(object, key) || !types.isPromise(value)) return void ignoreRejection(value);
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
