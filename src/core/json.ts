/** A JSON object whose values are not yet known. */
export type JsonObject = Record<string, unknown>;

// JSON.stringify writes a surrogate as an escape only when it stands alone.
const ESCAPED_BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

// Past this there may be a cycle, which JSON.stringify names.
const MAX_PLAIN_DEPTH = 100;

/** Whether a value is an object or an array, and not null. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null;
}

/** Whether a value is an object other than an array. */
export function isRecord(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A deep copy, as it would arrive over the wire. */
export function copyJson<T>(value: T): T {
  return (copyValue(value, false, 0) ?? null) as T;
}

/** A deep copy with each lone surrogate, which the API refuses, replaced by U+FFFD. */
export function wellFormedCopy<T>(value: T): T {
  return copyValue(value, true, 0) as T;
}

// A state is copied at each save. This shares its strings, which going through text would not.
function copyValue(value: unknown, wellFormed: boolean, depth: number): unknown {
  if (typeof value === 'string') return wellFormed ? value.toWellFormed() : value;
  if (typeof value === 'boolean' || value === null || value === undefined) return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : null;
  if (typeof value !== 'object' || depth > MAX_PLAIN_DEPTH || 'toJSON' in value) {
    return throughText(value, wellFormed);
  }
  if (Array.isArray(value)) {
    const items = [];
    for (const item of value) items.push(copyValue(item, wellFormed, depth + 1) ?? null);
    return items;
  }
  if (!isPlain(value)) return throughText(value, wellFormed);
  const object: JsonObject = {};
  for (const key of Object.keys(value)) {
    const child = copyValue((value as JsonObject)[key], wellFormed, depth + 1);
    if (child !== undefined) setOwn(object, wellFormed ? key.toWellFormed() : key, child);
  }
  return object;
}

function throughText(value: unknown, wellFormed: boolean): unknown {
  const text: string | undefined = JSON.stringify(value);
  const mend = (escape: string): string => (escape.length === 2 ? escape : '\uFFFD');
  return text && JSON.parse(wellFormed ? text.replace(ESCAPED_BACKSLASH_OR_SURROGATE, mend) : text);
}

/** Whether an object has no class. It goes by depth, since each realm has its own `Object.prototype`. */
export function isPlain(value: object): boolean {
  return !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
}

/** JSON text with sorted keys, for comparing values whose key order a store may have changed. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, child: unknown) =>
    isRecord(child)
      ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
      : child,
  );
}

/** Whether two values are equal as JSON, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}

/** Whether two values give the same JSON text, so the order of keys counts. It is quick for the same object. */
export function isSameJsonText(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

/** The value that `text` holds, or undefined if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy of `object` without the keys that hold undefined. */
export function withoutUndefined<T extends object>(object: T): T {
  const copy: JsonObject = {};
  for (const key of Object.keys(object)) {
    const value = (object as JsonObject)[key];
    if (value !== undefined) setOwn(copy, key, value);
  }
  return copy as T;
}

/** Sets an own property, even one named `__proto__`. */
export function setOwn(object: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true });
}
