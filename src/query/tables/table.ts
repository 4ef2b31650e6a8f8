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
  rows: JsonObject[];
}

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
  if (typeof value === 'string') return { path, unit: 'line', rows: linesOf(value, pieceChars) };
  if (isRecord(value)) {
    const rows = Object.keys(value).map((key) => ({ key, value: value[key] }));
    return { path, unit: 'key', rows };
  }
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (items.every(isObject)) return { path, unit: 'row', rows: items };
  const hasObjects = items.some(isObject);
  const asRow = (item: unknown): JsonObject =>
    isObject(item) ? item : item === null && hasObjects ? {} : { value: item };
  return { path, unit: 'row', rows: items.map(asRow) };
}

/** The path at which a row can be read as a table of its own. */
export function pathOfRow({ path, unit, rows }: Table, at: number): string {
  return pathTo(path, unit === 'key' ? (rows[at]!.key as string) : at);
}

/** A row's piece of a line, with enough of what follows to hold a match of `chars` that begins in it. */
export function pieceAt({ rows }: Table, at: number, chars: number): string {
  const { line, text } = rows[at] as { line: number; text: string };
  let piece = text;
  const wanted = text.length + chars - 1;
  for (let next = at + 1; piece.length < wanted && rows[next]?.line === line; next++) {
    piece += (rows[next]!.text as string).slice(0, wanted - piece.length);
  }
  return piece;
}

function linesOf(text: string, pieceChars: number): JsonObject[] {
  const rows: JsonObject[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const found = text.indexOf('\n', start);
    const end = found < 0 ? text.length : found;
    let rest = text.slice(start, text[end - 1] === '\r' ? end - 1 : end);
    do {
      const piece = rest.length > pieceChars ? head(rest, pieceChars) : rest;
      rows.push({ line, text: piece });
      rest = rest.slice(piece.length);
    } while (rest);
    start = end + 1;
  }
  return rows;
}
