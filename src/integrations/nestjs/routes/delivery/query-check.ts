// A query is text, and the app's parser decides what comes of it. One drops every key past the
// thousandth, one makes an object of a long list, and none can tell a list of one from a single value.
import { isObject, isRecord, setOwn } from '../../../../core';
import type { JsonObject } from '../../../../core';
import type { RouteRequest } from '../request';

type Sent = Pick<RouteRequest, 'query' | 'queryLists'>;

const CHANGED = Symbol('changed');

/** The names of the fields that a parser gave back as they were sent. */
export function intactNames(sent: Sent, parsed: unknown): Set<string> {
  const names = [...sent.query.keys()];
  return new Set(names.filter((name) => restoredField(sent, name, parsed, true) !== CHANGED));
}

/**
 * Checks the query that the handler will read. A field that the parser left intact may have other
 * texts by now, which is the work of the app's own middleware, but it must have kept its keys and items.
 * `lists` holds each field in which a list must be made a list again.
 */
export function checkQuery(
  sent: Sent,
  query: unknown,
  intact: ReadonlySet<string>,
): { changed: string[]; lists: JsonObject } {
  const changed: string[] = [];
  const lists: JsonObject = {};
  for (const name of sent.query.keys()) {
    const value = restoredField(sent, name, query, !intact.has(name));
    const [key, ...deeper] = placeOf(name, query);
    if (value === CHANGED) changed.push(name);
    else if (deeper.length === 0 && value !== member(query, key!)) setOwn(lists, key!, value);
  }
  return { changed, lists };
}

function restoredField(
  { query, queryLists }: Sent,
  name: string,
  parsed: unknown,
  isExact: boolean,
): unknown {
  const seen = placeOf(name, parsed).reduce(member, parsed);
  const value = query.get(name);
  if (typeof value === 'object' || !isExact || !Array.isArray(seen))
    return restored(value, seen, isExact);
  // A parser may split a list that was sent as one text, and makes a list of `ids[]=1`.
  const items = queryLists.has(name)
    ? String(value as string).split(',')
    : name.endsWith('[]') && [value];
  return items ? restored(items, seen, isExact) : CHANGED;
}

// A field that is named `page[size]` or `page.size` may be read as a nested one.
function placeOf(name: string, parsed: unknown): string[] {
  if (member(parsed, name) !== undefined) return [name];
  const steps = name.split(/[[\].]+/).filter(Boolean);
  return steps.length > 0 ? steps : [name];
}

/** `seen` itself if it has the shape that was sent, else a copy that has, else `CHANGED`. */
function restored(sent: unknown, seen: unknown, isExact: boolean): unknown {
  if (!isObject(sent)) {
    if (seen === undefined) return CHANGED;
    if (!isExact) return seen;
    return !isObject(seen) && String(seen as string) === String(sent as string) ? seen : CHANGED;
  }
  const isList = Array.isArray(sent);
  const holder = isList && !isObject(seen) ? [seen] : seen;
  const entries = Object.entries(sent).filter(([, value]) => value !== undefined);
  if (!isObject(holder) || Object.keys(holder).length !== entries.length) return CHANGED;
  const members = entries.map(
    ([key, value]) => [key, restored(value, member(holder, key), isExact)] as const,
  );
  if (members.some(([, value]) => value === CHANGED)) return CHANGED;
  const hasShape = isList ? Array.isArray(seen) : isRecord(seen);
  if (hasShape && members.every(([key, value]) => value === holder[key])) return seen;
  return isList ? members.map(([, value]) => value) : Object.fromEntries(members);
}

function member(holder: unknown, key: string): unknown {
  return isObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}
