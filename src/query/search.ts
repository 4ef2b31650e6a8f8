import { isObject } from '../core';
import { pieceAt } from './tables/table';
import type { Table } from './tables/table';

/** The test that `search` applies to one text: it holds these characters, in any case. */
export function rowMatcher(search: string): (text: string) => boolean {
  // Upper case, since the lower case of a Greek sigma depends on its place in the word.
  const wanted = search.toUpperCase();
  return (text) => text.toUpperCase().includes(wanted);
}

/** Whether a row has `search` in any of its values. Keys do not count, since every row has them. */
export function searchTest(table: Table, search: string): (row: number) => boolean {
  const matches = rowMatcher(search);
  if (table.unit === 'line') return (row) => matches(pieceAt(table, row, search.length));
  const mayBeNumber = /^[\d.e+-]+$/i.test(search);
  return (row) => {
    // A stack, since a row may be nested deeper than calls can be.
    const pending: object[] = [table.rowAt(row)];
    while (pending.length > 0) {
      for (const value of Object.values(pending.pop()!) as unknown[]) {
        if (typeof value === 'string') {
          if (matches(value)) return true;
        } else if (isObject(value)) pending.push(value);
        else if (typeof value === 'boolean' || (mayBeNumber && typeof value === 'number')) {
          if (matches(String(value))) return true;
        }
      }
    }
    return false;
  };
}
