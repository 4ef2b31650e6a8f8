import { count, ToolError } from '../core';
import { scalarKind } from './tables/fields';
import type { Field } from './tables/fields';
import { MAX_HELD } from './tables/table';
import type { Rows, Table } from './tables/table';
import { compare, rankOf } from './values/kinds';
import type { Kind } from './values/kinds';

interface Entry {
  row: number;
  value: unknown;
  kind: Kind;
  rank: number | string;
}

// In either direction, so that an "N/A" among amounts is never taken for the largest.
const KIND_ORDER: Kind[] = ['number', 'date', 'boolean', 'text', 'null'];
const MIN_BATCH = 256;

/** The first `wanted` of `rows` in the order of a field. Ties keep their order, so pages never overlap. */
export function firstInOrder(
  table: Table,
  rows: Rows,
  field: Field,
  descending: boolean,
  wanted: number,
): number[] {
  if (Math.min(wanted, rows.length) > MAX_HELD) {
    throw new ToolError(
      `A sort reaches only the first ${count(MAX_HELD, 'row')}. Reverse it, or add a condition.`,
    );
  }
  const valueAt = field.sortAt ?? field.at;
  const sign = descending ? -1 : 1;
  const order = (a: Entry, b: Entry): number =>
    a.kind === b.kind
      ? sign * compare(a.kind, a.value, a.rank, b.value, b.rank)
      : KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind);

  // Only the best so far are kept, so a page takes time in proportion to the rows.
  const best: Entry[] = [];
  let last: Entry | undefined;
  for (const row of rows) {
    const value = valueAt(row) ?? null;
    const kind = scalarKind(table, field, value, 'sort by');
    const entry = { row, value, kind, rank: rankOf(value, kind) };
    if (last && order(entry, last) >= 0) continue;
    if (best.push(entry) < wanted * 2 + MIN_BATCH) continue;
    best.sort(order).length = wanted;
    last = best.at(-1);
  }
  return best
    .sort(order)
    .slice(0, wanted)
    .map(({ row }) => row);
}
