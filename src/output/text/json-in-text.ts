// Text may be JSON, lines of JSON, or prose around JSON. Each object in it is filtered as if the
// tool had returned that object. All other characters stay as they are.
import { ignoreRejection, isRecord, isThenable, parseJson, ToolError, WITHHELD } from '../../core';
import type { Awaitable } from '../../core';
import { isUnchanged, parseExactly, withDigitsOf } from './exact-json';

/** How the JSON in one text is filtered. */
export interface TextFilter {
  /** Converts a value as a result is converted. */
  write(value: unknown, maxChars: number): Awaitable<string>;
  maxChars: number;
  /** A class says which properties may be sent, and it cannot be applied to broken JSON. */
  hasReturns: boolean;
}

const NO_CAP = Number.MAX_SAFE_INTEGER;
const STARTS_AS_JSON = /^\s*(?:\{\s*"|\[\s*[[{])/;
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
  const whole = startsAsJson(text) ? parseExactly(text) : undefined;
  if (whole !== undefined) {
    const cut = (): Awaitable<string> => filter.write(whole, filter.maxChars);
    if (text.length > filter.maxChars) return cut();
    return after(filterValue(text, whole, filter), (json) =>
      json.length > filter.maxChars ? cut() : json,
    );
  }

  const spans = [...objectSpans(text)].map(([start, end]) => {
    const json = text.slice(start, end);
    return { start, end, json, value: parseExactly(json) };
  });
  if (filter.hasReturns && spans.some(({ value }) => value === undefined))
    throw new ToolError('it holds JSON that is not valid, which returns cannot filter');
  const pieces: Awaitable<string>[] = [];
  let at = 0;
  for (const { start, end, json, value } of spans) {
    const kept =
      value === undefined ? filterProperties(json, filter) : filterValue(json, value, filter);
    pieces.push(text.slice(at, start), ignoreRejection(kept));
    at = end;
  }
  pieces.push(text.slice(at));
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

/** Where each outermost object starts and ends. One that is never closed takes the rest of the text. */
function* objectSpans(text: string): Iterable<[start: number, end: number]> {
  for (let end = 0; ;) {
    OBJECT_START.lastIndex = end;
    const start = OBJECT_START.exec(text)?.index;
    if (start === undefined) return;
    end = endOfObject(text, start);
    yield [start, end];
  }
}

function endOfObject(text: string, start: number): number {
  STRING_OR_BRACE.lastIndex = start;
  let depth = 0;
  for (let token; (token = STRING_OR_BRACE.exec(text));) {
    if (token[0] === '{') depth += 1;
    else if (token[0] === '}' && --depth === 0) return token.index + 1;
  }
  return text.length;
}

function filterValue(json: string, value: unknown, filter: TextFilter): Awaitable<string> {
  return after(filter.write(value, NO_CAP), (written) => {
    if (written === json) return json;
    const filtered: unknown = JSON.parse(written);
    if (!isUnchanged(filtered, value)) return withDigitsOf(json, filtered);
    if (countKeys(json) === countKeys(written)) return json;
    // A key is there twice, and parsing showed the rules only its last value.
    return filter.hasReturns ? withDigitsOf(json, filtered) : filterProperties(json, filter);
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
    return isRecord(kept) && kept[key] === WITHHELD ? `${name}${colon}"${WITHHELD}"` : all;
  });
}

function countKeys(json: string): number {
  let count = 0;
  for (const [, , colon] of json.matchAll(STRING_OR_PROPERTY)) if (colon) count += 1;
  return count;
}

function after(
  text: Awaitable<string>,
  next: (text: string) => Awaitable<string>,
): Awaitable<string> {
  return typeof text === 'string' ? next(text) : text.then(next);
}
