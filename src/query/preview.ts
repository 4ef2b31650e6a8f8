import { clip, count, isObject, previewOpening } from '../core';
import { ownColumns, shortened } from './answer';
import { describeFields } from './tables/fields';
import { FEW_ITEMS, partsOf } from './tables/parts';
import type { Part } from './tables/parts';
import { ROOT } from './tables/paths';
import { tableOf } from './tables/table';
import { QUERY_TOOL } from './tool';
import { brief, listed } from './values/brief';
import { parseResult } from './values/parse';

const MAX_PREVIEW_CHARS = 8_000;
// A preview is paid for again on every later turn, so it takes less than it may.
const FIRST_ROWS = 3;
const ROW_CHARS = 800;
const START_CHARS = 2_000;
const MAX_PARTS = 6;
const MIN_PART_CHARS = 600;

/** What Claude gets in place of a kept result: its id, its top-level values, and the shape and start of each long part. */
export function previewOf(
  callId: string,
  text: string,
  options: { maxChars?: number; toolName?: string } = {},
): string {
  const maxChars = Math.min(options.maxChars ?? Infinity, MAX_PREVIEW_CHARS);
  const opening =
    `${previewOpening(callId)} It has ${count(text.length, 'character')}. ` +
    `Use ${options.toolName ?? QUERY_TOOL.name} to search, count, sum or read all of it.]`;
  const root = parseResult(text);
  const room = maxChars - opening.length - 1;
  const body = isObject(root) ? describeJson(root, room) : describeText(root as string, room);
  return clip(`${opening}\n${body}`, maxChars).toWellFormed();
}

function describeJson(root: object, room: number): string {
  const long = partsOf(root).filter((part, at) => at === 0 || part.size > FEW_ITEMS);
  const shown = long.slice(0, Math.max(1, Math.min(MAX_PARTS, room / 2 / MIN_PART_CHARS)));
  const lines: string[] = [];
  if (!Array.isArray(root) || shown[0]!.value !== root) {
    const standIns = new Map(long.map((part) => [part.value, `… ${sizeOf(part)}`]));
    standIns.delete(root);
    lines.push(`Top level (path "${ROOT}"): ${brief(root, Math.floor(room / 3), standIns)}`);
  }
  const others = long.slice(shown.length);
  const names = others.slice(0, 50).map((part) => `${brief(part.path)} (${sizeOf(part)})`);
  const last = others.length > 0 ? [`Other paths: ${listed(names, room / 8, others.length)}`] : [];
  let left = room - [...lines, ...last].join('\n').length - 1;
  shown.forEach((part, at) => {
    const share = Math.floor(left / (shown.length - at)) - 1;
    const title = `Path ${brief(part.path, share / 3)}${at === 0 ? ' (the default)' : ''}: `;
    const line = clip(title + describePart(part, share - title.length), share);
    lines.push(line);
    left -= line.length + 1;
  });
  return [...lines, ...last].join('\n');
}

function describePart({ value, path }: Part, room: number): string {
  if (typeof value === 'string') return describeText(value, room);
  const table = tableOf(value, path, Infinity);
  const shape = `${count(table.size, table.unit)}. Fields: ${describeFields(table, room / 2)}.`;
  const first = Array.from({ length: Math.min(table.size, FIRST_ROWS) }, (_, row) => row);
  const { columns } = ownColumns(table, first, Math.min(ROW_CHARS, room / 5));
  if (columns.length === 0) return shape;
  let text = `${shape}\nFirst rows, as ${JSON.stringify(columns.map(({ name }) => name))}:`;
  for (const row of first) {
    const rowChars = Math.min(ROW_CHARS, room - text.length - 1);
    const line = shortened(
      columns.map((column) => column.at(row)),
      rowChars,
    );
    if (line.length > rowChars || (row > 0 && rowChars < MIN_PART_CHARS / 4)) break;
    text += `\n${line}`;
  }
  return text;
}

function describeText(text: string, room: number): string {
  let lines = text === '' || text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  const size = `Text of ${count(lines, 'line')}, which begins:\n`;
  return size + clip(text, Math.min(START_CHARS, room - size.length));
}

function sizeOf({ value, size }: Part): string {
  if (typeof value === 'string') return count(value.length, 'character');
  return count(size, Array.isArray(value) ? 'row' : 'key');
}
