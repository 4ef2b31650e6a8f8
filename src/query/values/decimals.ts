import type BigNumber from 'bignumber.js';

/** A JSON number, or decimal text. */
export type Numeric = number | string;

// An exponent needs its sign, as decimal libraries write it, since "12e345" is more likely an id.
const DECIMAL_TEXT = /^-?\d{1,400}(?:\.\d{1,400})?(?:[eE][+-]\d{1,3})?$/;
const ZERO_PADDED = /^-?0\d/;
const [POINT, ZERO, NINE] = [46, 48, 57];
const LONG_INTEGER = /^-?\d{16,21}$/;

// A double holds any 15 digits exactly: here, 11 before the point and 4 after it.
const EXACT_DIGITS = 15;
const UNIT_PLACES = 4;
const UNITS_IN_ONE = 1e4;
const MAX_UNITS = 1e15;

let library: typeof BigNumber | undefined;

function decimal(value: Numeric): BigNumber {
  // Loaded on first use. A clone has its own settings, which the app's cannot change.
  library ??= (require('bignumber.js') as typeof BigNumber).clone({ DECIMAL_PLACES: 16 });
  return new library(String(value));
}

/** Whether text spells a number. */
export function isDecimal(text: string): boolean {
  return text.charCodeAt(0) <= NINE && DECIMAL_TEXT.test(text);
}

/** The nearest double. It is what `Number` gives, but sooner for an everyday amount. */
export function toDouble(value: Numeric): number {
  if (typeof value === 'number' || value.length > EXACT_DIGITS) return Number(value);
  let digits = 0;
  let divisor = 0;
  for (let at = 0; at < value.length; at++) {
    const code = value.charCodeAt(at);
    if (code === POINT) divisor = 1;
    else if (code < ZERO || code > NINE) return Number(value);
    else {
      digits = digits * 10 + (code - ZERO);
      divisor *= 10;
    }
  }
  return digits / (divisor || 1);
}

/** Whether a number has leading zeros, as a code such as "007" does. */
export function isCode(value: Numeric): boolean {
  return typeof value === 'string' && ZERO_PADDED.test(value);
}

/** The same key for equal numbers, however they are spelt. A code equals only itself. */
export function decimalKey(value: Numeric): Numeric {
  if (typeof value === 'number' || isCode(value)) return value;
  const number = toDouble(value);
  if (isShort(value) || String(number) === value) return number;
  if (LONG_INTEGER.test(value)) return value;
  const exact = decimal(value);
  return Number.isFinite(number) && exact.eq(decimal(number)) ? number : exact.toFixed();
}

/** The exact order of two numbers that round to the same double. */
export function compareClose(a: Numeric, b: Numeric): number {
  return a === b || (isShort(a) && isShort(b)) ? 0 : decimal(a).comparedTo(decimal(b))!;
}

function isShort(value: Numeric): boolean {
  return typeof value === 'number' || (value.length <= EXACT_DIGITS && !hasExponent(value));
}

// An exponent has at most three digits, so its letter is among the last five characters.
function hasExponent(text: string): boolean {
  for (let at = Math.max(1, text.length - 5); at < text.length - 2; at++) {
    if (text.charCodeAt(at) > NINE) return true;
  }
  return false;
}

function placesOf(text: string): number {
  const point = text.indexOf('.');
  return point < 0 || hasExponent(text) ? 0 : text.length - point - 1;
}

/** An exact sum for each group. Everyday amounts are added as whole ten-thousandths, which is far quicker than the library. */
export class Sums {
  private readonly counts: Int32Array;
  private readonly units: Float64Array;
  /** The most decimal places in any text that was added, or -1 if none was. */
  private readonly places: Int16Array;
  /** What `units` cannot hold. */
  private readonly rests = new Map<number, BigNumber>();

  constructor(groups: number) {
    this.counts = new Int32Array(groups);
    this.units = new Float64Array(groups);
    this.places = new Int16Array(groups).fill(-1);
  }

  add(group: number, value: Numeric): void {
    this.counts[group]!++;
    if (typeof value === 'string') {
      this.places[group] = Math.max(this.places[group]!, placesOf(value));
    }
    const number = toDouble(value);
    const units = Math.round(number * UNITS_IN_ONE);
    if (!isShort(value) || Math.abs(units) >= MAX_UNITS || units / UNITS_IN_ONE !== number) {
      this.rests.set(group, this.rests.get(group)?.plus(decimal(value)) ?? decimal(value));
    } else if (Math.abs((this.units[group]! += units)) >= MAX_UNITS) {
      this.rests.set(group, this.exact(group));
      this.units[group] = 0;
    }
  }

  /** The sum: text if a double would round it, and null if nothing was added. */
  amount(group: number): Numeric | null {
    if (this.counts[group] === 0) return null;
    if (this.rests.has(group)) return decimalKey(this.exact(group).toFixed());
    return this.units[group]! / UNITS_IN_ONE;
  }

  /** The sum, spelt like what was added: "1.50" and "2.00" give "3.50". */
  total(group: number): Numeric | null {
    const places = this.places[group]!;
    if (places < 0) return this.amount(group);
    const exact = this.exact(group);
    return exact.toFixed(Math.max(places, exact.decimalPlaces()!));
  }

  /** The mean, to at least 15 significant digits. */
  mean(group: number): Numeric | null {
    const count = this.counts[group]!;
    if (count === 0) return null;
    if (!this.rests.has(group)) return this.units[group]! / (count * UNITS_IN_ONE);
    const total = this.exact(group);
    const shift = total.decimalPlaces()! + String(count).length;
    return decimalKey(total.shiftedBy(shift).div(count).shiftedBy(-shift).toFixed());
  }

  private exact(group: number): BigNumber {
    const units = decimal(this.units[group]!).shiftedBy(-UNIT_PLACES);
    return this.rests.get(group)?.plus(units) ?? units;
  }
}
