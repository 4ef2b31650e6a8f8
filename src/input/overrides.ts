import { checkOptions, EXPECT, isRecord } from '../core';
import type { FieldOptions, Problems, ToolContext } from '../core';
import { fieldsOption } from './declaration-error';

/** An entry of the `fields` option that is not `false`, with its types erased. */
export interface Override extends FieldOptions {
  value?: (ctx: ToolContext) => unknown;
  fields?: object;
}

/** The options of `@Param`. Their values are checked where they are used. */
export const PARAM_OPTIONS = {
  name: EXPECT.anything,
  description: EXPECT.anything,
  type: EXPECT.anything,
  enum: EXPECT.anything,
  optional: EXPECT.anything,
  nullable: EXPECT.anything,
  default: EXPECT.anything,
  rules: EXPECT.anything,
};

const OVERRIDE_OPTIONS = { ...PARAM_OPTIONS, value: EXPECT.callback, fields: EXPECT.object };

/** One level of a tool's `fields` option. It remembers which entries were used. */
export class Overrides {
  private readonly entries = new Map<string, Override | false>();
  private readonly used = new Set<string>();

  constructor(
    fields: object | undefined,
    /** The properties that lead from the input to this level. */
    readonly path: readonly string[],
    private readonly where: string,
    private readonly problems: Problems,
  ) {
    for (const [key, entry] of Object.entries(isRecord(fields) ? fields : {})) {
      if (isRecord(entry)) checkOptions(entry, OVERRIDE_OPTIONS, this.placeOf(key), problems);
      if (entry === false || isRecord(entry)) this.entries.set(key, entry);
      else if (entry !== undefined) {
        this.refuse(key, 'it is not valid', 'Make it false or an object of options');
      }
    }
  }

  /** The keys that have an entry. */
  keys(): string[] {
    return [...this.entries.keys()];
  }

  /** The entry for a key, which then counts as used. */
  take(key: string): Override | false | undefined {
    this.used.add(key);
    return this.entries.get(key);
  }

  /** The entry for a key, which does not count as used. */
  peek(key: string): Override | false | undefined {
    return this.entries.get(key);
  }

  /** The level inside a key's entry. */
  inside(key: string): Overrides {
    const { fields } = this.entries.get(key) || {};
    return new Overrides(fields, [...this.path, key], this.where, this.problems);
  }

  /** The level inside `key`, plus this level's entries for any key but those in `kept`. They move. */
  split(key: string, kept: readonly string[]): Overrides {
    const inner = this.inside(key);
    this.entries.delete(key);
    for (const [name, entry] of this.entries) {
      if (kept.includes(name)) continue;
      inner.entries.set(name, entry);
      this.entries.delete(name);
    }
    return inner;
  }

  /** Advice to give a key this entry. */
  advice(key: string, entry: string): string {
    return `set ${fieldsOption([...this.path, key], entry)} on ${this.where}`;
  }

  /** Records an error in a key's entry. */
  refuse(key: string, what: string, fix: string): void {
    this.problems.add(this.placeOf(key), what, fix);
  }

  /** Records an error for hiding a field that must have a value. */
  refuseToHide(key: string): void {
    const fix = `Instead, ${this.advice(key, '{ value: (ctx) => … }')}`;
    this.refuse(key, 'it hides a required field, so no call could pass', fix);
  }

  /** Records an error for each entry that matched no field. A misspelt key would hide nothing. */
  checkAllUsed(): void {
    for (const key of this.keys().filter((one) => !this.used.has(one))) {
      const known = [...this.used].join(', ');
      const fix = known ? `Use one of ${known}` : 'Remove the entry';
      this.refuse(key, 'the input has no such field', fix);
    }
  }

  private placeOf(key: string): string {
    return `${this.where} (fields.${[...this.path, key].join('.')})`;
  }
}
