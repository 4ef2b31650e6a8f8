import type { JsonObject } from '../core/json';
import type { EnumValue } from '../core/options';
import type { Check } from './check';
import type { Reading } from './reading';
import type { Field, Model, Shape } from './shape';

const LONG = 1000;

/** The second pass, JSON to instances: builds the classes, applies `@Transform`, and runs the rules. */
export class Instantiation {
  /** The verdicts of async rules. */
  readonly waiting: PromiseLike<unknown>[] = [];

  constructor(
    private readonly reading: Reading,
    /** Run built-in rules only: the input is incomplete, or the app's services may not be up yet. */
    private readonly cautious: boolean,
  ) {}

  /** Fills `instance` from conformed JSON, then checks it, so that each rule sees the whole object. */
  object(model: Model, json: JsonObject, instance: object = model.create()): object {
    const { path } = this.reading;
    const target = instance as JsonObject;
    let failed: Field[] | undefined;
    for (const field of model.fields.values()) {
      if (field.property === undefined || !Object.hasOwn(json, field.name)) continue;
      path.push(field.name);
      if (!this.assign(field, field.property, json, target)) (failed ??= []).push(field);
      path.pop();
    }
    for (const field of model.fields.values()) {
      if (field.property === undefined || failed?.includes(field)) continue;
      const isSent = Object.hasOwn(json, field.name);
      if (!isSent && this.cautious) continue;
      const depth = path.push(field.name);
      try {
        this.check(
          field,
          isSent || field.hasInitialiser ? target[field.property] : undefined,
          instance,
          isSent,
        );
      } catch (error) {
        path.length = depth;
        this.threw(error);
      }
      path.pop();
    }
    return instance;
  }

  private assign(field: Field, property: string, json: JsonObject, target: JsonObject): boolean {
    const sent = json[field.name];
    const value = field.transformsDateText ? sent : this.value(field.shape, sent);
    try {
      const transformed = field.transform && value !== null ? field.transform(value, json) : value;
      const isStillText = field.transformsDateText && typeof transformed === 'string';
      target[property] = isStillText ? this.value(field.shape, transformed) : transformed;
      return true;
    } catch (error) {
      this.threw(error);
      return false;
    }
  }

  private threw(error: unknown): void {
    if (!this.cautious) this.reading.refuse('could not be checked', undefined, { error });
  }

  private value(shape: Shape, json: unknown): unknown {
    if (json === null || json === undefined) return json;
    switch (shape.kind) {
      case 'date':
        return new Date((json as string).toUpperCase());
      case 'object':
        return this.object(shape.model, json as JsonObject);
      case 'union': {
        const tag = (json as JsonObject)[shape.tag] as EnumValue;
        return this.object(shape.variants.get(tag) as Model, json as JsonObject);
      }
      case 'array': {
        const items = (json as unknown[]).map((item, index) =>
          this.valueAt(index, shape.items, item),
        );
        return shape.asSet ? new Set(items) : items;
      }
      case 'record': {
        const { items } = shape;
        if (!items) return shape.asMap ? new Map(Object.entries(json)) : json;
        const entries = Object.entries(json).map(
          ([key, item]) => [key, this.valueAt(key, items, item)] as const,
        );
        return shape.asMap ? new Map(entries) : Object.fromEntries(entries);
      }
      default:
        return json;
    }
  }

  private valueAt(step: string | number, shape: Shape, json: unknown): unknown {
    this.reading.path.push(step);
    const value = this.value(shape, json);
    this.reading.path.pop();
    return value;
  }

  private check(field: Field, value: unknown, instance: object, isSent: boolean): void {
    const isMissing = value === undefined || value === null;
    if (
      isMissing &&
      (field.optional ||
        (value === null && field.shape.nullable) ||
        (!isSent && field.hasInitialiser))
    )
      return;
    for (const condition of field.conditions) {
      if (this.cautious || !condition(instance, value)) return;
    }
    if (value === undefined && field.conditions.length > 0)
      return this.reading.refuse('is required');
    if (this.cautious && Array.isArray(value) && value.includes(undefined)) return;

    const problemsBefore = this.reading.problemCount;
    for (const check of field.checks) {
      const hasFailed = this.reading.problemCount > problemsBefore;
      // Size rules come first and the app's own last, so costly rules never see a refused value.
      if (hasFailed && (isMissing || !check.builtIn || isLong(value))) return;
      const { validateIf } = check.rule.entry;
      if (this.cautious && (!check.builtIn || validateIf)) continue;
      if (!validateIf || validateIf(instance, value)) this.run(check, value, instance);
    }
  }

  private run(check: Check, value: unknown, instance: object): void {
    const { reading, waiting } = this;
    const items = check.rule.entry.each ? entriesOf(value) : undefined;
    if (!items) return check.run(value, value, instance, reading, waiting);
    for (const [step, item] of items) {
      reading.path.push(step);
      check.run(item, value, instance, reading, waiting);
      reading.path.pop();
    }
  }
}

function entriesOf(value: unknown): Iterable<[string | number, unknown]> | undefined {
  if (Array.isArray(value) || value instanceof Map) return value.entries();
  return value instanceof Set ? [...value].entries() : undefined;
}

function isLong(value: unknown): boolean {
  return (typeof value === 'string' || Array.isArray(value)) && value.length > LONG;
}
