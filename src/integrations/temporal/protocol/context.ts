// A context reaches the workers as JSON. A guard that read something which JSON drops would fail open.
import { clip, isObject, isPlain } from '../../../core';

const MAX_PATH_CHARS = 200;

/** Why tools would not get `context` as it was given; undefined if they would. */
export function contextProblem(context: unknown): string | undefined {
  // A Map visits what is added during the loop, and each value once, so a cycle ends.
  const paths = new Map<unknown, string>([[context, 'context']]);
  for (const [value, path] of paths) {
    const what = whatJsonChanges(value);
    if (what) {
      return `${clip(path, MAX_PATH_CHARS)} ${what}. A context travels as JSON, so a guard would not see it as it is here, and the history would store any hidden fields. Give plain data, such as context: { userId: user.id }, and load the rest on the worker.`;
    }
    if (!isObject(value)) continue;
    for (const [key, child] of Object.entries(value)) {
      if (!paths.has(child)) paths.set(child, `${path}.${key}`);
    }
  }
  return undefined;
}

function whatJsonChanges(value: unknown): string | undefined {
  if (['function', 'symbol', 'bigint'].includes(typeof value)) return `is a ${typeof value}`;
  if (typeof value === 'number' && !Number.isFinite(value)) return `is ${value}`;
  if (!isObject(value)) return undefined;
  // `Array.prototype` is itself an array, in any realm, and a subclass's prototype is not.
  const isList = Array.isArray(value);
  if (isList ? !Array.isArray(Object.getPrototypeOf(value)) : !isPlain(value)) {
    return `is an instance of ${value.constructor?.name || 'a class'}`;
  }
  const isWritten = (key: string | symbol): boolean =>
    typeof key === 'string' &&
    (isList ? /^(\d+|length)$/.test(key) : Object.prototype.propertyIsEnumerable.call(value, key));
  const lost = Reflect.ownKeys(value).find((key) => !isWritten(key));
  return lost === undefined ? undefined : `has the property ${String(lost)}, which JSON leaves out`;
}
