import { clip, count, isObject } from '../../core';
import type { JsonObject } from '../../core';

interface Limits {
  chars: number;
  items: number;
  keys: number;
  depth: number;
}

// JSON.parse reads any depth, but writing recurses.
const WHOLE: Limits = { chars: Infinity, items: Infinity, keys: Infinity, depth: 200 };

// Keys go last, so that a total or a cursor outlasts the long values beside it.
const STEPS: Limits[] = [
  { chars: 2000, items: 20, keys: 200, depth: 12 },
  { chars: 400, items: 10, keys: 200, depth: 8 },
  { chars: 120, items: 3, keys: 200, depth: 5 },
  { chars: 60, items: 1, keys: 200, depth: 3 },
  { chars: 40, items: 1, keys: 200, depth: 2 },
  { chars: 30, items: 1, keys: 200, depth: 1 },
  { chars: 30, items: 1, keys: 30, depth: 1 },
  { chars: 20, items: 1, keys: 5, depth: 1 },
  { chars: 10, items: 0, keys: 0, depth: 0 },
];

/** A value as JSON, or undefined if that takes more than `room` characters. It stops as soon as it knows. */
export function wholeJson(value: unknown, room: number): string | undefined {
  return write(value, room, WHOLE, new Map());
}

/** A value as JSON of at most `room` characters, with "…" where parts are left out. `standIns` replace values. */
export function brief(value: unknown, room = 80, standIns?: Map<unknown, string>): string {
  const keys = new Map<object, string[]>();
  const fitted = { ...WHOLE, chars: Math.max(1, room - 2) };
  for (const limits of [typeof value === 'string' ? fitted : WHOLE, ...STEPS]) {
    const json = write(value, room, limits, keys, standIns);
    if (json !== undefined) return json;
  }
  return '"…"';
}

/** As many of `items` as fit in `room` characters, and how many of `total` do not. */
export function listed(items: readonly string[], room: number, total = items.length): string {
  let used = 0;
  const shown = items.filter((item) => (used += item.length + 2) <= room - 20);
  const rest = total - shown.length;
  return [...shown, ...(rest > 0 ? [`and ${rest} more`] : [])].join(', ');
}

function write(
  root: unknown,
  room: number,
  limits: Limits,
  knownKeys: Map<object, string[]>,
  standIns?: Map<unknown, string>,
): string | undefined {
  let json = '';
  const put = (text: string): boolean => (json += text).length <= room;
  const putText = (text: string, chars = limits.chars): boolean =>
    put(JSON.stringify(clip(text, Math.min(chars, room + 1))));

  function putValue(value: unknown, depth: number): boolean {
    const standIn = standIns?.get(value);
    if (standIn !== undefined) return putText(standIn, Infinity);
    if (typeof value === 'string') return putText(value);
    if (!isObject(value)) return put(JSON.stringify(value ?? null));
    if (depth >= limits.depth) return limits !== WHOLE && put('"…"');
    return Array.isArray(value) ? putList(value, depth + 1) : putObject(value, depth + 1);
  }

  function putList(items: unknown[], depth: number): boolean {
    put('[');
    for (let at = 0; at < items.length; at++) {
      if (at > 0) put(',');
      if (at === limits.items) return put(`"… ${count(items.length - at, 'more item')}"]`);
      if (!putValue(items[at], depth)) return false;
    }
    return put(']');
  }

  function putObject(object: JsonObject, depth: number): boolean {
    const keys = knownKeys.get(object) ?? Object.keys(object);
    knownKeys.set(object, keys);
    put('{');
    for (const [at, key] of keys.entries()) {
      if (at > 0) put(',');
      if (at === limits.keys) return put(`"…":"${count(keys.length - at, 'more key')}"}`);
      const fits = putText(key, Math.max(limits.chars, 80)) && put(':');
      if (!fits || !putValue(object[key], depth)) return false;
    }
    return put('}');
  }

  return putValue(root, 0) ? json : undefined;
}
