import { isObject, isRecord, ToolError } from '../../core';
import { brief } from '../values/brief';

/** The path of the whole result. */
export const ROOT = '$';

const MAX_PARTS = 100;
const MAX_CHARS = 2_000;
const INDEX = /^\d+$/;

type Step = (value: unknown, key: string) => unknown;

/** A value's own member, so never `constructor` or a list's `length`. */
export function member(value: unknown, key: string): unknown {
  if (!isObject(value) || !Object.hasOwn(value, key)) return undefined;
  return key === 'length' && Array.isArray(value) ? undefined : value[key];
}

/** Like {@link member}, but a name after a list gathers that member of every item, as "orders.lines" does. */
export function gather(value: unknown, key: string): unknown {
  if (!Array.isArray(value) || INDEX.test(key)) return member(value, key);
  const holders = value.filter((item) => isRecord(item) && Object.hasOwn(item, key));
  return holders.length > 0 ? holders.flatMap((item) => member(item, key) ?? []) : undefined;
}

/** Reads a dotted path from a value. A key may have dots of its own, and the longest that fits is taken. */
export function reader(path: string, step: Step = member): (value: unknown) => unknown {
  const parts = path.split('.');
  if (parts.length === 1) return (value) => step(value, path);
  if (parts.length > MAX_PARTS || path.length > MAX_CHARS) {
    throw new ToolError(`${brief(path)} is over ${MAX_PARTS} parts or ${MAX_CHARS} characters.`);
  }
  const keysFrom = parts.map((_, from) =>
    parts.slice(from).map((_part, more) => parts.slice(from, from + more + 1).join('.')),
  );
  function read(value: unknown, from: number): unknown {
    if (from === parts.length) return value;
    if (!isObject(value)) return undefined;
    const keys = keysFrom[from]!;
    for (let more = keys.length - 1; more >= 0; more--) {
      const child = step(value, keys[more]!);
      const found = child === undefined ? child : read(child, from + more + 1);
      if (found !== undefined) return found;
    }
    return undefined;
  }
  return (value) => read(value, 0);
}

/** A path in our spelling, from such others as "$.orders[0].lines[*]". */
export function respelt(path: string): string {
  const dotted = path
    .trim()
    .replace(/\[\*?\]/g, '')
    .replace(/\[(\d+)\]/g, '.$1');
  return dotted.replace(/^\$?\.|^\$$/, '') || ROOT;
}

/** The path of a member. */
export function pathTo(parent: string, key: string | number): string {
  return parent === ROOT && key !== ROOT && key !== '' ? `${key}` : `${parent}.${key}`;
}
