/** A JSON object whose values are not yet known. */
export type JsonObject = Record<string, unknown>;

// JSON.stringify writes a surrogate as an escape only when it stands alone.
const ESCAPED_BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

/** Whether a value is an object other than an array. */
export function isRecord(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A deep copy, as it would arrive over the wire. */
export function copyJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value) ?? 'null') as T;
}

/** A deep copy with each lone surrogate, which the API refuses, replaced by U+FFFD. */
export function wellFormedCopy<T>(value: T): T {
  const text = JSON.stringify(value).replace(ESCAPED_BACKSLASH_OR_SURROGATE, (escape) =>
    escape.length === 2 ? escape : '\uFFFD',
  );
  return JSON.parse(text) as T;
}

/** JSON text with sorted keys, for comparing values whose key order a store may have changed. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, child: unknown) =>
    isRecord(child)
      ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
      : child,
  );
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
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

/** Sets an own property, even one named `__proto__`. */
export function setOwn(object: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true });
}
