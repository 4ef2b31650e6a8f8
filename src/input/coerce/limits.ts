import { count } from '../../core';
import { holdsMarker, isRounded } from './lost-values';

const MAX_DEPTH = 64;
const MAX_VALUES = 200_000;
const MAX_CHARS = 8_000_000;

/** Counts one call's input against the limits, including any JSON that arrives as text inside it. */
export class InputBudget {
  /** Whether it has counted a rounded number or the marker. This saves most inputs a second walk. */
  sawLostValue = false;
  private values = 0;
  private chars = 0;

  /** Counts a value that is `depth` levels deep. Gives a message if that breaks a limit. */
  spend(value: unknown, depth: number): string | undefined {
    this.values += 1;
    if (typeof value === 'string') {
      this.chars += value.length;
      if (holdsMarker(value)) this.sawLostValue = true;
    } else if (typeof value === 'object' && value !== null) {
      if (depth >= MAX_DEPTH) return `is nested deeper than the limit of ${MAX_DEPTH} levels`;
      const broken = this.spendChildren(value, depth + 1);
      if (broken) return broken;
    } else if (isRounded(value)) {
      this.sawLostValue = true;
    }
    if (this.values > MAX_VALUES)
      return `holds more than the limit of ${count(MAX_VALUES, 'value')}`;
    if (this.chars > MAX_CHARS)
      return `holds more than the limit of ${count(MAX_CHARS, 'character')}`;
    return undefined;
  }

  /** Like {@link spend}, for a value parsed out of text whose characters are already counted. */
  spendParsed(value: unknown, text: string, depth: number): string | undefined {
    this.chars -= text.length;
    this.values -= 1;
    return this.spend(value, depth);
  }

  private spendChildren(value: object, depth: number): string | undefined {
    if (Array.isArray(value)) {
      for (const item of value) {
        const broken = this.spend(item, depth);
        if (broken) return broken;
      }
      return undefined;
    }
    for (const key in value) {
      this.chars += key.length;
      if (holdsMarker(key)) this.sawLostValue = true;
      const broken = this.spend((value as Record<string, unknown>)[key], depth);
      if (broken) return broken;
    }
    return undefined;
  }
}
