import { types } from 'node:util';
import { isThenable } from '../../core';
import type { JsonObject } from '../../core';
import { originalValue } from './copies';
import type { PropertyPolicy } from './class-policy';

/** Whether JSON has a form for a value. A promise has none: it is never awaited. */
export function isWritable(value: unknown): boolean {
  if (typeof value === 'object') return !isThenable(value);
  return value !== undefined && typeof value !== 'function' && typeof value !== 'symbol';
}

/**
 * A property's value after its `@Transform`. `original` is the object whose `toJSON` made this one,
 * and has the last word on any value that it changed.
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
  if (isAbandonedPromise(value)) return undefined;
  if (!transform || (value === undefined && !isComputed(object, property))) return value;
  if (original && value !== originalValue(original, property)) return value;
  const transformed = transform(value, original ?? object);
  return isAbandonedPromise(transformed) ? undefined : transformed;
}

/** Whether a `@Transform` gives the property's value, even where the object has none. */
export function isComputed(object: object, { key, isExposed, transform }: PropertyPolicy): boolean {
  return transform !== undefined && (isExposed || Object.hasOwn(object, key));
}

// A getter or transform may have just made the promise, and its failure would end the process.
function isAbandonedPromise(value: unknown): boolean {
  if (typeof value !== 'object' || !isThenable(value)) return false;
  if (types.isPromise(value)) value.catch(() => undefined);
  return true;
}
