// A fast path for long lists. Most long lists hold flat rows of one class with the same keys, so
// what is kept is worked out once, and each row goes straight to text. Without this, the benchmark's
// 1,000 entities take about twice as long. A row of any other form takes the ordinary path.
import type { JsonObject } from '../../core';
import { withoutInternals } from '../libraries';
import { classInfoOf, plainKeysOf } from '../policy';
import type { SerializeContext } from '../policy';
import { mayHoldJson } from '../text';
import type { Draft } from './draft';
import { quoted } from './text';

/** The form of a list's rows. */
export interface RowLayout {
  prototype: unknown;
  /** Each key, with the text that goes before its value. A hidden key has none. */
  columns: { key: string; label: string | undefined }[];
}

/** The layout of a row whose properties are each either hidden or sent as they are. */
export function layoutOf(
  row: unknown,
  context: SerializeContext,
  { policies, withholding }: Draft,
): RowLayout | undefined {
  if (typeof row !== 'object' || row === null || withoutInternals(row) !== undefined)
    return undefined;
  const info = classInfoOf(row);
  const keys = info.kind === 'other' ? plainKeysOf(row, info, context, policies) : undefined;
  if (!keys) return undefined;
  for (const [key, isKept] of keys)
    if (isKept && withholding.guessFor(row, key, context)) return undefined;
  let kept = 0;
  const columns = [...keys].map(([key, isKept]) => ({
    key,
    label: isKept ? `${kept++ === 0 ? '{' : ','}${quoted(key)}:` : undefined,
  }));
  return kept > 0 ? { prototype: info.prototype, columns } : undefined;
}

/** A row as JSON. Undefined unless it has the layout, holds only scalars, and fits in `room`. */
export function rowText(
  row: unknown,
  { prototype, columns }: RowLayout,
  room: number,
): string | undefined {
  if (typeof row !== 'object' || row === null || 'toJSON' in row || 'then' in row) return undefined;
  if (Object.getPrototypeOf(row) !== prototype) return undefined;
  let text = '';
  let at = 0;
  // In this form of loop, V8 reads each value without a look-up.
  for (const key in row) {
    const column = columns[at++];
    if (column?.key !== key || !Object.prototype.hasOwnProperty.call(row, key)) return undefined;
    if (column.label === undefined) continue;
    const value = (row as JsonObject)[key];
    if (value === undefined && text !== '') continue;
    const json = scalarText(value, room);
    if (json === undefined) return undefined;
    text += column.label + json;
  }
  return at === columns.length && text.length < room ? `${text}}` : undefined;
}

function scalarText(value: unknown, room: number): string | undefined {
  if (typeof value === 'string') {
    if (value.length >= room) return undefined;
    const json = quoted(value);
    // The keys of JSON have quotes, so a text that needed no escape holds none.
    return json.length > value.length + 2 && mayHoldJson(value) ? undefined : json;
  }
  if (typeof value === 'number') return Number.isFinite(value) ? `${value}` : 'null';
  if (typeof value === 'boolean' || value === null) return `${value}`;
  return value instanceof Date ? scalarText(value.toJSON(), room) : undefined;
}
