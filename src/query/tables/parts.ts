import { isObject } from '../../core';
import { pathTo, ROOT } from './paths';

/** A list, a long text or an object of many keys, somewhere in a result. */
export interface Part {
  path: string;
  value: unknown;
  /** Its items or keys, or about as many rows as its text would fill. */
  size: number;
}

/** A list of at most this many items may only be a wrapper, so it is looked into. */
export const FEW_ITEMS = 10;

const MANY_KEYS = 100;
const LONG_TEXT_CHARS = 2_000;
const CHARS_IN_A_ROW = 100;
const MAX_DEPTH = 32;
const MANY_PARTS = 1_000;
// More than the size of any part, so that a long list outranks every text and object.
const LONG_LIST_RANK = 1e10;

/** The parts of a result that can be queried. The first is the default: the longest list, unless all are short. */
export function partsOf(root: unknown): Part[] {
  const parts: (Part & { rank: number })[] = [];

  /** Adds the parts in a value, and gives their highest rank. */
  function visit(value: unknown, path: string, depth: number): number {
    const add = (size: number, rank = size): number => {
      parts.push({ path, value, size, rank });
      return rank;
    };
    if (typeof value === 'string' && value.length > LONG_TEXT_CHARS) {
      return add(value.length / CHARS_IN_A_ROW);
    }
    if (!isObject(value) || depth > MAX_DEPTH) return 0;
    const isList = Array.isArray(value);
    if (isList && value.length > FEW_ITEMS) return add(value.length, LONG_LIST_RANK + value.length);

    const keys = Object.keys(value);
    const isWide = keys.length > MANY_KEYS;
    const place = parts.length;
    let rank = isList || isWide ? add(keys.length) : 0;
    for (const key of keys) {
      const child = value[key];
      // The members of a wide object are its rows, but for a list that is longer than the object is wide.
      if (isWide && !(Array.isArray(child) && child.length > keys.length)) continue;
      rank = Math.max(rank, visit(child, pathTo(path, key), depth + 1));
    }
    // A count over five orders must not be taken over the lines of just one of them.
    if (isList && keys.length > 1) parts[place]!.rank = rank;
    // A tree may have millions of short lists, which nothing would name.
    if (isList && place >= MANY_PARTS && parts.length === place + 1) parts.pop();
    return rank;
  }

  visit(root, ROOT, 0);
  if (parts.length === 0) return [{ path: ROOT, value: root, size: 1 }];
  return parts.sort((a, b) => b.rank - a.rank);
}
