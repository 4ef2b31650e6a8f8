import { clip, count, isToolError, ToolError } from '../core';
import { ownColumns, writeAnswer } from './answer';
import type { Page } from './answer';
import { matchingRows } from './filter';
import { groupColumn, groupRows } from './groups';
import { readQuery } from './read-query';
import type { Query, QueryInput } from './read-query';
import { firstInOrder } from './sort';
import { fieldOf } from './tables/fields';
import type { Field } from './tables/fields';
import { pathOfRow, PIECE_CHARS, tableAt } from './tables/table';
import type { Rows, Table } from './tables/table';
import { brief } from './values/brief';
import { parseResult } from './values/parse';

/**
 * Answers a query over a kept result, as JSON of at most `maxChars` characters.
 * A mistake in the query is thrown as a `ToolError` that says what there is to choose from.
 */
export function runQuery(text: string, input: QueryInput, maxChars: number): string {
  try {
    const query = readQuery(input);
    // A piece of a line must fit in an answer even if JSON spells each character in six.
    const pieceChars = Math.max(2, Math.min(PIECE_CHARS, Math.floor(maxChars / 10)));
    const isGrouped = query.groupBy.length + query.aggregate.length > 0;
    // A count must be of lines, not of their pieces.
    const table = tableAt(parseResult(text), query.path, isGrouped ? Infinity : pieceChars);
    const notes = new Set<string>();
    if (table.unit === 'line' && table.size > 0 && table.rowAt(table.size - 1).line !== table.size)
      notes.add('A long line is several rows, each matched alone. An aggregate takes whole lines.');
    const rows = matchingRows(table, query, notes);
    // No more rows than this could fit.
    const bounded = { ...query, limit: Math.min(query.limit, Math.ceil(maxChars / 3)) };
    const page = (isGrouped ? pageOfGroups : pageOfRows)(table, rows, bounded, notes, maxChars);
    return writeAnswer(page, maxChars);
  } catch (error) {
    if (!isToolError(error) || error.message.length <= maxChars) throw error;
    throw new ToolError(clip(error.message, maxChars));
  }
}

function pageOfRows(
  table: Table,
  matching: Rows,
  query: Query,
  notes: Set<string>,
  maxChars: number,
): Page {
  const rows = paged(table, matching, query, (name) => fieldOf(table, name));
  let columns = query.select.map((name) => fieldOf(table, name));
  if (columns.length === 0) {
    const own = ownColumns(table, rows, maxChars / 3);
    columns = own.columns;
    if (own.leftOut > 0) {
      const path = brief(pathOfRow(table, rows[0]!), maxChars / 5);
      const advice = `Use select, or read one row with a path such as ${path}.`;
      notes.add(`${count(own.leftOut, 'field')} did not fit. ${advice}`);
    }
  }
  const adviceFor = (row: number): string =>
    `Read it with the path ${brief(pathOfRow(table, row), maxChars / 5)}.`;
  const total = matching.length;
  return {
    counts: { matched: total },
    columns,
    rows,
    offset: query.offset,
    total,
    notes,
    adviceFor,
  };
}

function pageOfGroups(table: Table, matching: Rows, query: Query, notes: Set<string>): Page {
  const { size, columns } = groupRows(table, matching, query);
  // `select` is only checked: one that names just the keys does not mean to drop the figures.
  for (const name of query.select) {
    if (!columns.some(({ source }) => source === name)) groupColumn(columns, name);
  }
  const groups = new Int32Array(size).map((_, group) => group);
  return {
    counts: { matched: matching.length, ...(query.groupBy.length > 0 && { groups: size }) },
    columns,
    rows: paged(table, groups, query, (name) => groupColumn(columns, name)),
    offset: query.offset,
    total: size,
    notes,
    adviceFor: () => 'Ask for fewer columns, or read the rows without grouping.',
  };
}

function paged(
  table: Table,
  rows: Rows,
  { sort, offset, limit }: Query,
  find: (name: string) => Field,
): number[] {
  const end = offset + limit;
  const ordered = sort ? firstInOrder(table, rows, find(sort.field), !!sort.descending, end) : rows;
  return Array.from(ordered.slice(offset, end));
}
