import { isObject, isRecord, parseJson, ToolError } from '../core';
import type { JsonObject } from '../core';
import { AGGREGATES, DEFAULT_LIMIT, OPERATORS, QUERY_TOOL } from './tool';
import { brief } from './values/brief';
import type { Scalar } from './values/kinds';

/** One test of a field. Only `in` has more than one value. */
export interface Condition {
  field: string;
  op: (typeof OPERATORS)[number];
  values: Scalar[];
}

/** One figure for each group. Only `count` may have no field. */
export interface Aggregate {
  op: (typeof AGGREGATES)[number];
  field: string | undefined;
}

/** A query whose shape has been checked. Its fields have not. */
export interface Query {
  path: string | undefined;
  where: Condition[];
  search: string | undefined;
  groupBy: string[];
  aggregate: Aggregate[];
  select: string[];
  sort: { field: string; descending: boolean } | undefined;
  offset: number;
  limit: number;
}

// Each of these costs a pass over the rows.
const MAX_PASSES = 20;
const MAX_COLUMNS = 200;
const MAX_VALUES = 10_000;
const MAX_TEXT_CHARS = 1_000;

/** Checks a query as a model wrote it. Null stands for a part left out, and a lone item for a list. */
export function readQuery(input: unknown): Query {
  const query = record(input, 'The query', Object.keys(QUERY_TOOL.input_schema.properties));
  const select = list(query.select, 'select', MAX_COLUMNS, text);
  return {
    path: isBlank(query.path) ? undefined : text(query.path, 'path'),
    where: list(query.where, 'where', MAX_PASSES, condition),
    search: isBlank(query.search) ? undefined : text(query.search, 'search'),
    groupBy: [...new Set(list(query.groupBy, 'groupBy', MAX_PASSES, text))],
    aggregate: list(query.aggregate, 'aggregate', MAX_PASSES, aggregate),
    select: select.includes('*') ? [] : select,
    sort: list(query.sort, 'sort', 1, sort)[0],
    offset: whole(query.offset ?? 0, 'offset'),
    limit: whole(query.limit ?? DEFAULT_LIMIT, 'limit'),
  };
}

function condition(input: unknown, at: string): Condition {
  const { field, op: word, value } = record(input, at, ['field', 'op', 'value']);
  const op = oneOf(word, `${at}.op`, OPERATORS);
  if (op !== 'in' && Array.isArray(value)) refuse(`${at}.op`, '"in" for a list of values', op);
  const values =
    op === 'in' && value !== null
      ? list(value, `${at}.value`, MAX_VALUES, scalar)
      : [scalar(value, `${at}.value`)];
  if (values.length === 0) refuse(`${at}.value`, 'a list of at least one value', value);
  if (values[0] === null && !['eq', 'ne', 'in'].includes(op)) {
    refuse(`${at}.op`, 'eq, ne or in to compare with null', op);
  }
  return { field: text(field, `${at}.field`), op, values };
}

function aggregate(input: unknown, at: string): Aggregate {
  const { op: word, field } = record(input, at, ['op', 'field']);
  const op = oneOf(word, `${at}.op`, AGGREGATES);
  const countsRows = op === 'count' && (isBlank(field) || field === '*');
  return { op, field: countsRows ? undefined : text(field, `${at}.field`) };
}

function sort(input: unknown): Query['sort'] {
  if (typeof input === 'string') return sort({ field: input });
  const { field, descending } = record(input, 'sort', ['field', 'descending']);
  const word = oneOf(descending ?? false, 'sort.descending', ['true', 'false']);
  return { field: text(field, 'sort.field'), descending: word === 'true' };
}

function scalar(value: unknown, at: string): Scalar {
  if (value === undefined || isObject(value)) {
    refuse(at, 'text, a number, true, false or null', value);
  }
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    throw new ToolError(`${at} is too large to arrive exactly as a number. Send it as text.`);
  }
  return value as Scalar;
}

function text(value: unknown, at: string): string {
  if (typeof value === 'number') return String(scalar(value, at));
  if (typeof value === 'string' && value.length <= MAX_TEXT_CHARS) return value;
  return refuse(at, `text of at most ${MAX_TEXT_CHARS} characters`, value);
}

function whole(value: unknown, at: string): number {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  if (typeof number === 'number' && Number.isInteger(number) && number >= 0) return number;
  return refuse(at, 'a whole number, 0 or more', value);
}

function oneOf<T extends string>(value: unknown, at: string, words: readonly T[]): T {
  const word = isObject(value) ? '' : String(value).trim().toLowerCase();
  return words.find((each) => each === word) ?? refuse(at, `one of ${words.join(', ')}`, value);
}

function list<T>(
  input: unknown,
  at: string,
  most: number,
  read: (item: unknown, at: string) => T,
): T[] {
  const value = unquoted(input) ?? [];
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (items.length > most) throw new ToolError(`${at} takes at most ${most}, not ${items.length}.`);
  return items.map((item, index) => read(item, `${at}[${index}]`));
}

// An unknown key is refused, since to ignore `filter` would be to answer another question.
function record(input: unknown, at: string, keys: string[]): JsonObject {
  const value = unquoted(input);
  if (!isRecord(value)) return refuse(at, `an object with ${keys.join(', ')}`, value);
  const unknown = Object.keys(value).find((key) => !keys.includes(key));
  if (unknown === undefined) return value;
  throw new ToolError(`${at} cannot have ${brief(unknown)}. It takes ${keys.join(', ')}.`);
}

function unquoted(value: unknown): unknown {
  const parsed = typeof value === 'string' ? parseJson(value) : undefined;
  return isObject(parsed) ? parsed : value;
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}

function refuse(at: string, wanted: string, value: unknown): never {
  const got = value === undefined ? 'is missing' : `is ${brief(value)}`;
  throw new ToolError(`${at} must be ${wanted}, but ${got}.`);
}
