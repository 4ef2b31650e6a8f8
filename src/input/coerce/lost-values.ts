// Two kinds of value look valid but are not the real value, so an input may not hold them: a number that
// JSON parsing has rounded, and the marker that a result shows in place of a withheld value.
import { isObject, quote, WITHHELD } from '../../core';

// A rounded number shows 15 to 17 digits. Fewer than one in 400,000 happens to show 10 or fewer.
const MAX_DIGITS = 10;
// No id has more bits, so a larger number, such as `Number.MAX_VALUE`, is only a magnitude.
const MAX_ID = 2 ** 256;
const ROUNDED = 'a number too long to be read exactly';

/** What Claude is told about a rounded number where any number would do. */
export const ROUNDED_PROBLEM = `is ${ROUNDED}. Send an id as text, if the field takes text, and round a quantity to ${MAX_DIGITS} digits`;

/** What Claude is told about a value that holds the marker. */
export const WITHHELD_PROBLEM = `holds ${WITHHELD}, which stands for a value that you were not shown. Leave the field out`;

/** Whether a text holds the marker of a withheld value. */
export function holdsMarker(text: string): boolean {
  return text.length >= WITHHELD.length && text.includes(WITHHELD);
}

/** Whether JSON parsing probably changed a number: `1234567890123456789`, but not `6.022e23`. */
export function isRounded(value: unknown): boolean {
  if (typeof value !== 'number') return false;
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return false;
  return size === Infinity || (size <= MAX_ID && hasManyDigits(value.toExponential()));
}

/** Whether a number, as text, has more significant digits than a large number may have. */
export function hasManyDigits(text: string): boolean {
  const digits = text.split(/e/i, 1)[0]!.replace(/\D/g, '');
  const first = digits.search(/[1-9]/);
  return /[1-9]/.test(digits.slice(first + MAX_DIGITS));
}

/** A value from an input, for a message. Rounded digits are left out, since Claude might reuse them. */
export function quoteSent(value: unknown): string {
  if (isRounded(value)) return ROUNDED;
  if (!holdsRounded(value)) return quote(value);
  return Array.isArray(value) ? 'an array' : 'an object';
}

function holdsRounded(value: unknown, depth = 0): boolean {
  if (!isObject(value)) return isRounded(value);
  // A quote is cut long before this depth.
  return depth < 80 && Object.values(value).some((child) => holdsRounded(child, depth + 1));
}
