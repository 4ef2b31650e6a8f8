// JSON.parse rounds a 64-bit id and a long decimal, and on Node 20 it cannot show their digits. So
// the numbers are found in the text.
import { isObject, isRecord, parseJson } from '../../core';
import type { JsonObject } from '../../core';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const DIGITS = 'toolhost:digits';
const MAY_BE_ROUNDED = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

/**
 * The value that `text` holds, or undefined if it is not JSON. A number that JavaScript would round
 * becomes a string of its digits, as a BigInt or a Decimal in a result does.
 */
export function parseExactly(text: string): unknown {
  const value = parseJson(text);
  if (value === undefined || !MAY_BE_ROUNDED.test(text)) return value;
  return parseNumbersAs(text, (digits) => (isExact(digits) ? digits : `"${digits}"`));
}

/** Whether a text is a JSON number that JavaScript would round. */
export function wouldBeRounded(text: string): boolean {
  return MAY_BE_ROUNDED.test(text) && NUMBER.test(text) && !isExact(text);
}

/** Whether filtering left all of `source`, a value from {@link parseExactly}. */
export function isUnchanged(filtered: unknown, source: unknown): boolean {
  if (!isObject(filtered)) return isSameScalar(filtered, source);
  if (!isObject(source)) return false;
  const members = Object.entries(source);
  return (
    Object.keys(filtered).length === members.length &&
    members.every(([key, member]) => isUnchanged(filtered[key], member))
  );
}

/** The JSON `filtered`, where each number that it kept from `text` has the digits that it has there. */
export function withDigitsOf(text: string, filtered: string): string {
  // In these copies, a number is an object that holds its digits.
  const boxed = (json: string): unknown =>
    parseNumbersAs(json, (digits) => `{"${DIGITS}":"${digits}"}`);
  return write(boxed(filtered), boxed(text));
}

function write(value: unknown, source: unknown): string {
  const [own, original] = [value, source].map(digitsIn);
  if (original && (value === original || Number(own) === Number(original))) return original;
  if (own) return own;
  const inSource = (key: string | number): unknown => (source as JsonObject | undefined)?.[key];
  if (Array.isArray(value)) return `[${value.map((item, at) => write(item, inSource(at))).join()}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, member]) => `${JSON.stringify(key)}:${write(member, inSource(key))}`,
  );
  return `{${members.join()}}`;
}

function digitsIn(value: unknown): string | undefined {
  const digits = isRecord(value) ? value[DIGITS] : undefined;
  return typeof digits === 'string' && NUMBER.test(digits) ? digits : undefined;
}

function parseNumbersAs(json: string, replace: (digits: string) => string): unknown {
  return JSON.parse(
    json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : replace(token))),
  );
}

function isExact(digits: string): boolean {
  const value = Number(digits);
  if (/^-?\d+$/.test(digits)) return Number.isSafeInteger(value);
  return Number.isFinite(value) && significantDigits(`${value}`) === significantDigits(digits);
}

function significantDigits(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ''))?.[0] ?? '';
}

function isSameScalar(filtered: unknown, source: unknown): boolean {
  if (typeof source !== 'string') return filtered === source;
  // `@Type(() => Number)` writes the digits as a number, which reading it back has rounded.
  if (typeof filtered === 'number') return filtered === Number(source) && !isExact(source);
  return filtered === source.toWellFormed();
}
