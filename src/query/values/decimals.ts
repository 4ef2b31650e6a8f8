import type BigNumber from 'bignumber.js';

/** A JSON number, or decimal text. */
export type Numeric = number | string;

// An exponent needs its sign, as decimal libraries write it, since "12e345" is more likely an id.
const DECIMAL_TEXT = /^-?\d{1,400}(?:\.\d{1,400})?(?:[eE][+-]\d{1,3})?$/;
const ZERO_PADDED = /^-?0\d/;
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
  return text.charCodeAt(0) <= 57 && DECIMAL_TEXT.test(text);
}

/** The same key for equal numbers, however they are spelt. "007" is a code, and equals only itself. */
export function decimalKey(value: Numeric): Numeric {
  if (typeof value === 'number' || ZERO_PADDED.test(value)) return value;
  const number = Number(value);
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

function hasExponent(text: string): boolean {
  return text.includes('e') || text.includes('E');
}

/** An exact sum. Everyday amounts are added as whole ten-thousandths, which is far quicker than the library. */
export class Sum {
  private count = 0;
  private units = 0;
  private rest: BigNumber | undefined;
  /** The most decimal places in any text that was added, or -1 if none was. */
  private places = -1;

  add(value: Numeric): void {
    this.count++;
    if (typeof value === 'string') {
      const point = hasExponent(value) ? -1 : value.indexOf('.');
      this.places = Math.max(this.places, point < 0 ? 0 : value.length - point - 1);
    }
    const number = Number(value);
    const units = Math.round(number * UNITS_IN_ONE);
    if (!isShort(value) || Math.abs(units) >= MAX_UNITS || units / UNITS_IN_ONE !== number) {
      this.rest = this.rest?.plus(decimal(value)) ?? decimal(value);
    } else if (Math.abs((this.units += units)) >= MAX_UNITS) {
      this.rest = this.exact();
      this.units = 0;
    }
  }

  /** Text if text was added or a double would round it, and null if nothing was added. */
  total(): Numeric | null {
    if (this.count === 0) return null;
    if (!this.rest && this.places <= UNIT_PLACES) {
      const total = this.units / UNITS_IN_ONE;
      return this.places < 0 ? total : withPlaces(String(total), this.places);
    }
    const total = this.exact().toFixed();
    return this.places < 0 ? decimalKey(total) : withPlaces(total, this.places);
  }

  /** The mean, to at least 15 significant digits. */
  mean(): Numeric | null {
    if (this.count === 0) return null;
    if (!this.rest) return this.units / (this.count * UNITS_IN_ONE);
    const total = this.exact();
    const shift = total.decimalPlaces()! + String(this.count).length;
    return decimalKey(total.shiftedBy(shift).div(this.count).shiftedBy(-shift).toFixed());
  }

  private exact(): BigNumber {
    const units = decimal(this.units).shiftedBy(-UNIT_PLACES);
    return this.rest?.plus(units) ?? units;
  }
}

function withPlaces(text: string, places: number): string {
  if (places === 0) return text;
  const point = text.indexOf('.');
  return point < 0 ? `${text}.${'0'.repeat(places)}` : text.padEnd(point + 1 + places, '0');
}
