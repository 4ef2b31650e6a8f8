import { parseJson } from '../../core';

// Only a number with 16 digits or a huge exponent can be rounded. This also finds some inside strings.
const LONG_NUMBER = /[:,[]\s*(-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})[\d.eE+-]*)/g;
// Quick tests for whether there is any. V8 skips through text for a repeat that is written out, but not for {16}.
const SIGNS_OF_ONE = [new RegExp('[\\d.]'.repeat(16)), /\d[eE][\d+-]\d\d+\s*[,\]}]/];
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** A result's JSON value, or else its text. A number that a double would round becomes decimal text. */
export function parseResult(text: string): unknown {
  const json = text.trim();
  return (/^["[{]/.test(json) ? parseJson(quoteLongNumbers(json)) : undefined) ?? text;
}

// Node 20 does not show a reviver the source of a number.
function quoteLongNumbers(json: string): string {
  if (!SIGNS_OF_ONE.some((sign) => sign.test(json))) return json;
  const parts: string[] = [];
  let copied = 0;
  let quote = json.indexOf('"');
  let isInString = false;
  for (const match of json.matchAll(LONG_NUMBER)) {
    const number = match[1]!;
    if (String(Number(number)) === number || !JSON_NUMBER.test(number)) continue;
    const start = match.index + match[0].length - number.length;
    for (; quote >= 0 && quote < start; quote = json.indexOf('"', quote + 1)) {
      if (!isEscaped(json, quote)) isInString = !isInString;
    }
    if (isInString) continue;
    parts.push(json.slice(copied, start), number.replace(/e(?=\d)/i, 'e+'));
    copied = start + number.length;
  }
  return copied === 0 ? json : [...parts, json.slice(copied)].join('"');
}

function isEscaped(json: string, at: number): boolean {
  let start = at;
  while (json[start - 1] === '\\') start--;
  return (at - start) % 2 === 1;
}
