// Text may be JSON, lines of JSON, or prose around JSON. Each object in it is filtered as if the
// tool had returned that object. All other characters stay as they are.
import {
  andThen,
  ignoreRejection,
  isRecord,
  isThenable,
  parseJson,
  ToolError,
  WITHHELD,
} from '../../core';
import type { Awaitable } from '../../core';
import { isUnchanged, parseExactly, withDigitsOf } from './exact-json';

/** How the JSON in one text is filtered. */
interface TextFilter {
  /** Converts a value as a result is converted. */
  write(value: unknown, maxChars: number): Awaitable<string>;
  /** Text that is one JSON value is cut to this length. */
  maxChars: number;
  /** The caller sends no more of the text than this. */
  shownChars: number;
  /** A class says which properties may be sent, and it cannot be applied to broken JSON. */
  hasReturns: boolean;
}

type Span = [start: number, end: number];

const NO_CAP = Number.MAX_SAFE_INTEGER;
const STARTS_AS_JSON = /^\s*(?:\{\s*"|\[\s*[[{])/;
// A string, alone or in a list, may hold JSON that was encoded twice.
const MAY_BE_ONE_VALUE = /^\s*(?:\{\s*"|[["])/;
const OBJECT_START = /\{\s*"[^"\\\n]*(?:\\.[^"\\\n]*)*"\s*:/g;
// The closing quote is optional, so that a string that was cut off is still read only once.
const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`;
const STRING_OR_BRACE = new RegExp(`${STRING}|[{}]`, 'g');
const STRING_OR_PROPERTY = new RegExp(
  String.raw`(${STRING})(?:(\s*:\s*)(${STRING}|-?\d[\d.eE+-]*)?)?`,
  'g',
);

/**
 * `text` without what its JSON must not show. Text that is one JSON value is cut to the cap as JSON;
 * any other text is left for the caller to cut.
 */
export function filterJsonIn(text: string, filter: TextFilter): Awaitable<string> {
  if (!mayHoldJson(text)) return text;
  const whole = MAY_BE_ONE_VALUE.test(text) ? parseExactly(text) : undefined;
  if (whole !== undefined) {
    const cut = (): Awaitable<string> => filter.write(whole, filter.maxChars);
    if (text.length > filter.maxChars) return cut();
    return andThen(filterValue(text, whole, filter), (json) =>
      json.length > filter.maxChars ? cut() : json,
    );
  }

  const pieces: Awaitable<string>[] = [];
  let at = 0;
  let chars = 0;
  for (const [start, end] of objectSpans(text)) {
    chars += start - at;
    pieces.push(text.slice(at, start));
    at = start;
    if (chars > filter.shownChars) break;
    const kept = ignoreRejection(filterSpan(text.slice(start, end), filter));
    if (typeof kept === 'string') chars += kept.length;
    pieces.push(kept);
    at = end;
  }
  // The caller only counts what is past the cap, so blanks stand in for the text that was not read.
  pieces.push(chars > filter.shownChars ? ' '.repeat(text.length - at) : text.slice(at));
  return pieces.some(isThenable)
    ? Promise.all(pieces.map(async (piece) => piece)).then((all) => all.join(''))
    : (pieces as string[]).join('');
}

/** Whether a text begins as an object does, or as a list of objects or lists. */
export function startsAsJson(text: string): boolean {
  return STARTS_AS_JSON.test(text);
}

/** A quick test that most text fails. */
export function mayHoldJson(text: string): boolean {
  return text.includes('{');
}

/**
 * Where each outermost object starts and ends. One that is never closed, such as a log line that was
 * cut off, takes the rest of the text, and is given in parts so that each whole object there is one.
 */
function* objectSpans(text: string): Iterable<Span> {
  for (let at = 0; ;) {
    OBJECT_START.lastIndex = at;
    const start = OBJECT_START.exec(text)?.index;
    if (start === undefined) return;
    at = start;
    const closed = closedObjects(text, start);
    for (const span of closed) {
      if (span[0] > at) yield [at, span[0]];
      yield span;
      at = span[1];
    }
    if (closed[0]?.[0] === start) continue;
    yield [at, text.length];
    return;
  }
}

/** The object that begins at `start` or, if that is never closed, the outermost later ones that are. */
function closedObjects(text: string, start: number): Span[] {
  STRING_OR_BRACE.lastIndex = start;
  const open: number[] = [];
  const closed: Span[] = [];
  for (let token; (token = STRING_OR_BRACE.exec(text));) {
    if (token[0] === '{') open.push(token.index);
    if (token[0] !== '}') continue;
    const from = open.pop()!;
    while ((closed.at(-1)?.[0] ?? -1) > from) closed.pop();
    closed.push([from, token.index + 1]);
    if (open.length === 0) break;
  }
  return closed;
}

function filterSpan(json: string, filter: TextFilter): Awaitable<string> {
  const value = parseExactly(json);
  if (value !== undefined) return filterValue(json, value, filter);
  if (filter.hasReturns)
    throw new ToolError('it holds JSON that is not valid, which returns cannot filter');
  return filterProperties(json, filter);
}

function filterValue(json: string, value: unknown, filter: TextFilter): Awaitable<string> {
  return andThen(filter.write(value, NO_CAP), (written) => {
    if (written === json) return json;
    if (!isUnchanged(JSON.parse(written), value)) return withDigitsOf(json, written);
    if (countKeys(json) === countKeys(written)) return json;
    // A key is there twice, and parsing showed the rules only its last value.
    return filter.hasReturns ? withDigitsOf(json, written) : filterProperties(json, filter);
  });
}

/** For JSON that is cut off, or has comments or `NaN`: each property is judged as an object of its own. */
function filterProperties(json: string, filter: TextFilter): string {
  return json.replace(STRING_OR_PROPERTY, (all, name: string, colon: string, scalar?: string) => {
    const key = scalar && parseJson(name);
    if (typeof key !== 'string') return all;
    const value = parseJson(scalar!) ?? scalar;
    // Without `returns`, plain data runs none of the app's code, so there is nothing to wait for.
    const kept: unknown = JSON.parse(filter.write({ [key]: value }, NO_CAP) as string);
    const sent = isRecord(kept) ? kept[key] : value;
    // The marker stands in its place, or it is text with JSON of its own, which lost something.
    const isChanged = typeof sent === 'string' && sent !== value && sent.includes(WITHHELD);
    return isChanged ? `${name}${colon}${JSON.stringify(sent)}` : all;
  });
}

function countKeys(json: string): number {
  let count = 0;
  for (const [, , colon] of json.matchAll(STRING_OR_PROPERTY)) if (colon) count += 1;
  return count;
}
