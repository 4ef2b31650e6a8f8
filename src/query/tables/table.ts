import { head, isObject, isRecord, ToolError } from '../../core';
import type { JsonObject } from '../../core';
import { brief, listed } from '../values/brief';
import { partsOf } from './parts';
import { gather, pathTo, reader, respelt, ROOT } from './paths';

/** A part of a result, as rows. */
export interface Table {
  path: string;
  /** What a row stands for. */
  unit: 'row' | 'key' | 'line';
  size: number;
  /** Made when it is asked for: an object for each of millions of short lines would fill the heap. */
  rowAt: (at: number) => JsonObject;
}

/** The places of some rows in their table. */
export type Rows = Int32Array;

/** The most groups that a query makes, and the most rows that it holds in order. Each takes memory. */
export const MAX_HELD = 1_000_000;

/** The most characters of a line that one row holds. */
export const PIECE_CHARS = 2_000;

/** The table at a path of a result, or the default one. */
export function tableAt(root: unknown, path: string | undefined, pieceChars: number): Table {
  if (path === undefined) {
    const [part] = partsOf(root);
    return tableOf(part!.value, part!.path, pieceChars);
  }
  for (const spelling of [path, respelt(path)]) {
    const read = reader(spelling, gather);
    const value = [read({ [ROOT]: root }), read(root)].find((found) => found !== undefined);
    if (value !== undefined) return tableOf(value, spelling, pieceChars);
  }
  const paths = new Set([...partsOf(root).map((part) => part.path), ROOT]);
  const names = [...paths].slice(0, 50).map((each) => brief(each, 200));
  throw new ToolError(
    `There is nothing at the path ${brief(path)}. Paths: ${listed(names, 1_000, paths.size)}.`,
  );
}

/** Any value as rows: a list's items, an object's `{ key, value }`, or a text's `{ line, text }`. */
export function tableOf(value: unknown, path: string, pieceChars: number): Table {
  if (typeof value === 'string') return linesOf(value, path, pieceChars);
  if (isRecord(value)) {
    const keys = Object.keys(value);
    const rowAt = (at: number): JsonObject => ({ key: keys[at], value: value[keys[at]!] });
    return { path, unit: 'key', size: keys.length, rowAt };
  }
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const hasObjects = items.some(isObject);
  const rowAt = (at: number): JsonObject => {
    const item = items[at];
    return isObject(item) ? item : item === null && hasObjects ? {} : { value: item };
  };
  return { path, unit: 'row', size: items.length, rowAt };
}

/** Whether a test holds for any row of a table. */
export function hasRow({ size }: Table, holds: (row: number) => boolean): boolean {
  for (let row = 0; row < size; row++) if (holds(row)) return true;
  return false;
}

/** The path at which a row can be read as a table of its own. */
export function pathOfRow({ path, unit, rowAt }: Table, at: number): string {
  return pathTo(path, unit === 'key' ? (rowAt(at).key as string) : at);
}

/** A row's piece of a line, with enough of what follows to hold a match of `chars` that begins in it. */
export function pieceAt({ size, rowAt }: Table, at: number, chars: number): string {
  const { line, text } = rowAt(at) as { line: number; text: string };
  let piece = text;
  const wanted = text.length + chars - 1;
  for (let next = at + 1; next < size && piece.length < wanted; next++) {
    const row = rowAt(next);
    if (row.line !== line) break;
    piece += (row.text as string).slice(0, wanted - piece.length);
  }
  return piece;
}

function linesOf(text: string, path: string, pieceChars: number): Table {
  let size = 0;
  forEachPiece(text, pieceChars, () => size++);
  const starts = new Int32Array(size + 1).fill(text.length, size);
  const lines = new Int32Array(size);
  let row = 0;
  forEachPiece(text, pieceChars, (start, line) => {
    starts[row] = start;
    lines[row++] = line;
  });
  const rowAt = (at: number): JsonObject => {
    let end = starts[at + 1]!;
    if (lines[at + 1] !== lines[at]) {
      if (text[end - 1] === '\n') end--;
      if (text[end - 1] === '\r') end--;
    }
    return { line: lines[at], text: text.slice(starts[at], end) };
  };
  return { path, unit: 'line', size, rowAt };
}

function forEachPiece(
  text: string,
  pieceChars: number,
  visit: (start: number, line: number) => void,
): void {
  for (let start = 0, line = 1; start < text.length; line++) {
    const found = text.indexOf('\n', start);
    const end = found < 0 ? text.length : found;
    const last = text[end - 1] === '\r' ? end - 1 : end;
    visit(start, line);
    while (last - start > pieceChars) {
      start += head(text.slice(start, last), pieceChars).length;
      visit(start, line);
    }
    start = end + 1;
  }
}
