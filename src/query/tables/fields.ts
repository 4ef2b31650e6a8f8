import { clip, isRecord, looseName, ToolError } from '../../core';
import type { JsonObject } from '../../core';
import { brief, listed } from '../values/brief';
import { kindOf } from '../values/kinds';
import type { Kind } from '../values/kinds';
import { pathTo, reader, respelt } from './paths';
import { hasRow } from './table';
import type { Table } from './table';

/** One value for each row or group. */
export interface Field {
  name: string;
  /** Undefined where a row lacks the field. */
  at: (row: number) => unknown;
  /** An equal value that is quicker to sort by. */
  sortAt?: (row: number) => unknown;
}

interface Seen {
  name: string;
  kinds: Set<Kind>;
  members: Map<string, Seen>;
}

interface Survey {
  fields: Seen[];
  hasMore: boolean;
}

// A query may misspell many fields, and a survey reads every value.
const surveys = new WeakMap<Table, Survey>();

const MAX_FIELDS = 500;
const MAX_DEPTH = 5;
const LISTED_CHARS = 1_500;

/** The field of this name, or the only one that differs from it in case and separators. */
export function fieldOf(table: Table, name: string): Field {
  const { size, rowAt } = table;
  for (const spelling of new Set([name, respelt(name)])) {
    const read = reader(spelling);
    // An empty list has no fields to check against, and every answer over it is right.
    if (size === 0 || hasRow(table, (row) => read(rowAt(row)) !== undefined)) {
      return { name, at: (row) => read(rowAt(row)) };
    }
  }
  const { fields } = fieldsIn(table);
  const alike = fields.filter((field) => looseName(field.name) === looseName(name));
  if (alike.length === 1) return fieldOf(table, alike[0]!.name);
  const list = fields.find(
    (field) => field.kinds.has('list') && respelt(name).startsWith(`${field.name}.`),
  );
  const hint =
    list && table.unit === 'row'
      ? ` To query the items of ${brief(list.name)}, use the path ${brief(pathTo(table.path, list.name), 200)}.`
      : '';
  throw fieldError(table, `There is no field ${brief(name)} in ${brief(table.path)}.${hint}`);
}

/** An error that goes on to list the table's fields. */
export function fieldError(table: Table, problem: string): ToolError {
  return new ToolError(`${problem} Fields: ${describeFields(table, LISTED_CHARS)}.`);
}

/** Throws unless a field holds only nulls or some value of a kind that `suits`, whichever rows a query keeps. */
export function expectKind(
  table: Table,
  field: Field,
  suits: (kind: Kind, value: unknown) => boolean,
  problem: string,
): void {
  let example: unknown;
  for (let row = 0; row < table.size; row++) {
    const value = field.at(row);
    if (value === null || value === undefined) continue;
    if (suits(kindOf(value), value)) return;
    example ??= value;
  }
  if (example === undefined) return;
  throw fieldError(table, `${problem}: ${brief(field.name)} holds ${withKind(example)}.`);
}

/** The kind of a value, which must not be a list or an object. */
export function scalarKind(table: Table, field: Field, value: unknown, action: string): Kind {
  const kind = kindOf(value);
  if (kind !== 'list' && kind !== 'object') return kind;
  throw fieldError(table, `Cannot ${action} ${brief(field.name)}, which has ${withKind(value)}.`);
}

/** The error for one value that is unlike the others in its field. */
export function oddValue(table: Table, field: Field, value: unknown, problem: string): ToolError {
  const advice = 'Leave such rows out with a condition.';
  return fieldError(table, `${problem}: ${brief(field.name)} has ${withKind(value)}. ${advice}`);
}

/** A value and its kind, for a message. */
export function withKind(value: unknown): string {
  return `the ${kindOf(value)} ${brief(value)}`;
}

/** The names and kinds of the fields of all rows, in `room` characters. */
export function describeFields(table: Table, room: number): string {
  const { fields, hasMore } = fieldsIn(table);
  const names = fields
    .filter(({ members }) => members.size === 0)
    .map(({ name, kinds }) => `${clip(brief(name, 200).slice(1, -1))} (${[...kinds].join('|')})`);
  return `${listed(names, room - 12) || 'none'}${hasMore ? ' at least' : ''}`;
}

function fieldsIn(table: Table): Survey {
  if (!surveys.has(table)) surveys.set(table, survey(table));
  return surveys.get(table)!;
}

function survey({ size, rowAt }: Table): Survey {
  const top = new Map<string, Seen>();
  let total = 0;
  let hasMore = false;
  function visit(
    object: JsonObject,
    known: Map<string, Seen>,
    parent: string,
    depth: number,
  ): void {
    for (const key of Object.keys(object)) {
      let seen = known.get(key);
      if (!seen) {
        // A nested object of many keys must not crowd out the row's own fields.
        if (total >= MAX_FIELDS && (depth > 1 || known.size >= MAX_FIELDS)) {
          hasMore = true;
          continue;
        }
        total++;
        seen = { name: depth > 1 ? `${parent}.${key}` : key, kinds: new Set(), members: new Map() };
        known.set(key, seen);
      }
      const value = object[key];
      seen.kinds.add(kindOf(value));
      if (isRecord(value) && depth < MAX_DEPTH) visit(value, seen.members, seen.name, depth + 1);
    }
  }
  for (let row = 0; row < size; row++) visit(rowAt(row), top, '', 1);
  const fields = [...top.values()];
  for (let at = 0; at < fields.length; at++) fields.push(...fields[at]!.members.values());
  return { fields, hasMore };
}
