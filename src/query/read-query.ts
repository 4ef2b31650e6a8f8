import { isObject, parseJson, ToolError } from '../core';
import { DEFAULT_LIMIT } from './tool';
import type { AGGREGATES, OPERATORS } from './tool';
import { brief } from './values/brief';
import type { Scalar } from './values/kinds';

/** A query that has been repaired and checked against the tool's schema, as any tool's input is. */
export interface QueryInput {
  path?: string;
  where?: { field: string; op: Condition['op']; value: unknown }[];
  search?: string;
  groupBy?: string[];
  aggregate?: Aggregate[];
  select?: string[];
  sort?: Query['sort'];
  offset?: number;
  limit?: number;
}

/** One test of a field. Only `in` has more than one value. */
export interface Condition {
  field: string;
  op: (typeof OPERATORS)[number];
  values: Scalar[];
}

/** One figure for each group. Only `count` may have no field. */
export interface Aggregate {
  op: (typeof AGGREGATES)[number];
  field?: string;
}

/** A query with its defaults. Its fields have not been checked. */
export interface Query {
  path: string | undefined;
  where: Condition[];
  search: string | undefined;
  groupBy: string[];
  aggregate: Aggregate[];
  select: string[];
  sort: { field: string; descending?: boolean } | undefined;
  offset: number;
  limit: number;
}

// Each condition, group and aggregate costs a pass over the rows.
const MAX_PASSES = 20;
const MAX_COLUMNS = 200;
const MAX_VALUES = 10_000;

/** Checks what the schema leaves unsaid so as to stay short. Empty text stands for a part left out. */
export function readQuery(input: QueryInput): Query {
  const { offset = 0, limit = DEFAULT_LIMIT } = input;
  if (offset < 0) refuse('offset', '0 or more', offset);
  if (limit < 0) refuse('limit', '0 or more', limit);
  const select = atMost(MAX_COLUMNS, 'select', input.select);
  return {
    path: input.path || undefined,
    where: atMost(MAX_PASSES, 'where', input.where).map(({ field, op, value }, at) => ({
      field,
      op,
      values: valuesOf(op, value, `where[${at}]`),
    })),
    search: input.search || undefined,
    groupBy: [...new Set(atMost(MAX_PASSES, 'groupBy', input.groupBy))],
    aggregate: atMost(MAX_PASSES, 'aggregate', input.aggregate).map(aggregate),
    select: select.includes('*') ? [] : select,
    sort: input.sort,
    offset,
    limit,
  };
}

function valuesOf(op: Condition['op'], value: unknown, at: string): Scalar[] {
  const list = op === 'in' && typeof value === 'string' ? parseJson(value) : value;
  if (Array.isArray(list)) {
    if (op !== 'in') refuse(`${at}.op`, '"in" for a list of values', op);
    if (list.length === 0) refuse(`${at}.value`, 'a list of at least one value', value);
    return atMost(MAX_VALUES, `${at}.value`, list).map((item) => scalar(item, `${at}.value`));
  }
  if (value === null && !['eq', 'ne', 'in'].includes(op)) {
    refuse(`${at}.op`, 'eq, ne or in to compare with null', op);
  }
  return [scalar(value, `${at}.value`)];
}

function aggregate({ op, field }: Aggregate, at: number): Aggregate {
  if (op === 'count' && (!field || field === '*')) return { op };
  if (field === undefined) throw new ToolError(`aggregate[${at}] needs a field for ${op}.`);
  return { op, field };
}

function scalar(value: unknown, at: string): Scalar {
  if (isObject(value)) refuse(at, 'text, a number, true, false or null', value);
  if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    throw new ToolError(`${at} is too large to arrive exactly as a number. Send it as text.`);
  }
  return value as Scalar;
}

function atMost<T>(most: number, at: string, items: T[] = []): T[] {
  if (items.length > most) throw new ToolError(`${at} takes at most ${most}, not ${items.length}.`);
  return items;
}

function refuse(at: string, wanted: string, value: unknown): never {
  throw new ToolError(`${at} must be ${wanted}, but is ${brief(value)}.`);
}
