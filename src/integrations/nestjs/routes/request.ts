import { isRecord, quote, ToolError } from '../../../core';
import type { JsonObject } from '../../../core';
import { fillPath, parameterNames } from './path-template';
import type { PathTemplate } from './path-template';
import type { Route } from './route';

/** A call's input, split by where each value goes. */
export interface RouteValues {
  path: JsonObject;
  query: JsonObject;
  body: unknown;
  /** The names of the query's fields that hold a list, which may be spelt as one text. */
  queryLists: ReadonlySet<string>;
  /** The handler has a `@Body` argument. */
  readsBody: boolean;
  /** Whose call it is. */
  principal: string | undefined;
}

/** One call, as a request for its route. */
export interface RouteRequest extends Pick<RouteValues, 'queryLists' | 'readsBody'> {
  route: Route;
  template: PathTemplate;
  pathValues: Map<string, string>;
  pathname: string;
  /** With its "?", or empty. */
  search: string;
  /** The values in `search`. */
  query: Map<string, unknown>;
  body: string | undefined;
}

// These would drop or climb a segment, and no encoding of them survives every router.
const NOT_A_SEGMENT = new Set(['', '.', '..']);

/**
 * Writes the URL and the body. Throws a `ToolError` for a value that a URL cannot carry.
 * `marksLists` writes `a[]=1`, so that a list of one item stays a list.
 */
export function requestFor(route: Route, values: RouteValues, marksLists: boolean): RouteRequest {
  const pathValues = new Map(
    presentEntries(values.path).map(([name, value]) => [name, segmentOf(name, value)]),
  );
  const template = templateFor(route, pathValues);
  const query = presentEntries(values.query);
  const pairs = query.flatMap(([name, value]) => queryPairs(name, value, marksLists));
  return {
    route,
    template,
    pathValues,
    pathname: fillPath(template, (name) => pathValues.get(name)!),
    search: pairs.length > 0 ? `?${pairs.join('&')}` : '',
    query: new Map(query),
    queryLists: values.queryLists,
    readsBody: values.readsBody,
    body: values.body === undefined ? undefined : JSON.stringify(values.body),
  };
}

/** The error for a call that was stopped before its handler ran. */
export function notRun(reason: string): ToolError {
  return new ToolError(`The call did not run: ${reason}.`);
}

function segmentOf(name: string, value: unknown): string {
  const text = textOf(name, value);
  if (NOT_A_SEGMENT.has(text))
    throw notRun(`${name} goes in the URL's path, and cannot be ${quote(text)}`);
  return text;
}

function templateFor({ templates }: Route, given: Map<string, string>): PathTemplate {
  const found = templates.find((template) => {
    const names = parameterNames(template);
    return new Set(names).size === given.size && names.every((name) => given.has(name));
  });
  if (found) return found;
  const choices = new Set(templates.map((template) => `(${parameterNames(template).join(', ')})`));
  throw notRun(`its path takes one of these sets of values: ${[...choices].join(', ')}`);
}

function queryPairs(name: string, value: unknown, marksLists: boolean): string[] {
  if (typeof value !== 'object' || value === null) {
    return [`${encodeURIComponent(textOf(name, name))}=${encodeURIComponent(textOf(name, value))}`];
  }
  const entries = presentEntries(value);
  // Leaving it out would turn "none of these" into "no filter".
  if (entries.length === 0) throw notRun(`${name} goes in the URL's query, and cannot be empty`);
  const isFlatList = Array.isArray(value) && !isNested(value);
  return entries.flatMap(([key, item]) => {
    if (/[[\]]/.test(key))
      throw notRun(`${name} goes in the URL's query, so its keys cannot hold brackets`);
    const suffix = isFlatList ? (marksLists && !name.endsWith('[]') ? '[]' : '') : `[${key}]`;
    return queryPairs(name + suffix, item, marksLists);
  });
}

function textOf(name: string, value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value === 'string' && value.isWellFormed()) return value;
  throw notRun(`${name} goes in the URL, which holds only valid text, numbers and booleans`);
}

/** Whether only a parser that reads `a[b]=c` can rebuild a query's value. */
export function isNested(value: unknown): boolean {
  return Array.isArray(value) ? value.some((item) => typeof item === 'object') : isRecord(value);
}

function presentEntries(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== undefined);
}
