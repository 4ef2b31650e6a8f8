import { count, ToolError } from '../core';
import type { Field } from './tables/fields';
import { member } from './tables/paths';
import type { Table } from './tables/table';
import { brief, wholeJson } from './values/brief';

/** What an answer is written from. */
export interface Page {
  counts: { matched: number; groups?: number };
  columns: Field[];
  /** The rows or groups that were asked for. */
  rows: number[];
  offset: number;
  /** How many rows or groups all the pages have. */
  total: number;
  notes: Set<string>;
  /** How to read a row that is too long for an answer. */
  adviceFor(row: number): string;
}

const MIN_CELL_CHARS = 3;

/** The keys of some rows, as many as fit in `room` characters, and how many do not. */
export function ownColumns(
  table: Table,
  rows: number[],
  room: number,
): { columns: Field[]; leftOut: number } {
  const names = new Set<string>();
  for (const row of rows) for (const name of Object.keys(table.rowAt(row))) names.add(name);
  const columns: Field[] = [];
  for (const name of names) {
    // A column costs its name, and at least a null.
    const cost = (wholeJson(name, room)?.length ?? Infinity) + 6;
    if (cost > room) continue;
    room -= cost;
    columns.push({ name, at: (row) => member(table.rowAt(row), name) });
  }
  return { columns, leftOut: names.size - columns.length };
}

/** As many of a page's rows as fit in `maxChars`, as JSON, with a note on how to get the rest. */
export function writeAnswer(page: Page, maxChars: number): string {
  const { counts, columns, rows, offset, total } = page;
  const start = JSON.stringify({ ...counts, columns: columns.map(({ name }) => name) }).slice(
    0,
    -1,
  );
  const answer = (lines: string[], shown: number, advice?: string): string => {
    const notes = [...page.notes, ...(advice ? [advice] : [])];
    const rest = total - offset - shown;
    if (rest > 0)
      notes.push(`For ${count(rest, 'more row')}, repeat with offset ${offset + shown}.`);
    if (total > 0 && offset >= total) notes.push(`The last row is at offset ${total - 1}.`);
    const note = notes.length > 0 ? `,"note":${JSON.stringify(notes.join(' '))}` : '';
    return `${start},"rows":[${lines.join(',')}]${note}}`;
  };

  const cellsOf = (row: number): unknown[] => columns.map((column) => column.at(row));
  const lines: string[] = [];
  let room = maxChars - start.length;
  for (const row of rows) {
    const line = wholeJson(cellsOf(row), room);
    if (line === undefined) break;
    lines.push(line);
    room -= line.length + 1;
  }
  let text = answer(lines, lines.length);
  while (text.length > maxChars && lines.pop()) text = answer(lines, lines.length);
  if (lines.length === 0 && rows.length > 0) {
    // One row is always given, so that paging moves on.
    const advice = `This row is cut at each "…". ${page.adviceFor(rows[0]!)}`;
    const line = shortened(cellsOf(rows[0]!), maxChars - answer([], 1, advice).length);
    text = answer([line], 1, advice);
  }
  if (text.length <= maxChars) return text;
  throw new ToolError(`An answer holds ${count(maxChars, 'character')}. Select fewer fields.`);
}

/** A row in `room` characters. Short cells stay whole, and the long ones share what is left. */
export function shortened(cells: unknown[], room: number): string {
  const sizes = cells.map((cell) => wholeJson(cell, room)?.length ?? room + 1);
  const shortestFirst = [...cells.keys()].sort((a, b) => sizes[a]! - sizes[b]!);
  const written: string[] = [];
  let left = room - cells.length - 1;
  shortestFirst.forEach((at, done) => {
    const share = Math.max(MIN_CELL_CHARS, Math.floor(left / (cells.length - done)));
    written[at] = brief(cells[at], share);
    left -= written[at].length;
  });
  return `[${written.join(',')}]`;
}
