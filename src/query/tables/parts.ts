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
const LONG_TEXT_CHARS = 1_000;
const CHARS_IN_A_ROW = 100;
const MAX_DEPTH = 32;

/** The parts of a result that can be queried. The first is the default: the longest list, unless all are short. */
export function partsOf(root: unknown): Part[] {
  const parts: Part[] = [];
  function visit(value: unknown, path: string, depth: number): void {
    if (typeof value === 'string' && value.length > LONG_TEXT_CHARS) {
      parts.push({ path, value, size: value.length / CHARS_IN_A_ROW });
    }
    if (!isObject(value) || depth > MAX_DEPTH) return;
    if (Array.isArray(value)) {
      parts.push({ path, value, size: value.length });
      if (value.length > FEW_ITEMS) return;
    }
    const keys = Object.keys(value);
    const isWide = keys.length > MANY_KEYS;
    if (isWide) parts.push({ path, value, size: keys.length });
    for (const key of keys) {
      const child = value[key];
      // The members of a wide object are its rows, but for a list that is longer than the object is wide.
      if (isWide && !(Array.isArray(child) && child.length > keys.length)) continue;
      visit(child, pathTo(path, key), depth + 1);
    }
  }
  visit(root, ROOT, 0);
  if (parts.length === 0) return [{ path: ROOT, value: root, size: 1 }];
  return parts.sort((a, b) => Number(isLongList(b)) - Number(isLongList(a)) || b.size - a.size);
}

function isLongList({ value, size }: Part): boolean {
  return Array.isArray(value) && size > FEW_ITEMS;
}
