import type { EnumValue, JsonObject } from '../core';
import type { Reading } from './reading';
import { RuleRun } from './rule-run';
import type { Field, Model, Shape, ShapeOf } from './shape';

/** The second pass, JSON to instances: builds the classes, applies `@Transform`, and runs the rules. */
export class Instantiation {
  readonly rules: RuleRun;

  /** For `cautious`, see {@link RuleRun}. */
  constructor(
    private readonly reading: Reading,
    cautious: boolean,
  ) {
    this.rules = new RuleRun(reading, cautious);
  }

  /** Fills `object` from conformed JSON, then checks it, so that each rule sees the whole of it. */
  object(model: Model, json: JsonObject, object: object = model.create()): object {
    const { path } = this.reading;
    const target = object as JsonObject;
    let failed: Field[] | undefined;
    for (const field of model.fields.values()) {
      if (field.property === undefined || !Object.hasOwn(json, field.name)) continue;
      path.push(field.name);
      if (!this.assign(field, field.property, json, target)) (failed ??= []).push(field);
      path.pop();
    }
    for (const field of model.fields.values()) {
      if (field.property === undefined || failed?.includes(field)) continue;
      path.push(field.name);
      this.check(field, field.property, json, target);
      path.pop();
    }
    for (const [property, rules] of model.getters ?? []) {
      path.push(property);
      this.rules.getter(rules, object, property);
      path.pop();
    }
    return object;
  }

  private check(field: Field, property: string, json: JsonObject, object: JsonObject): void {
    const sent = Object.hasOwn(json, field.name) ? json[field.name] : undefined;
    if (sent === undefined && this.rules.cautious) return;
    const value = sent !== undefined || field.hasInitialiser ? object[property] : undefined;
    if (value === null && (field.shape.nullable || sent === undefined)) return;
    this.rules.field(field, { object, value, sent });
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
      this.rules.threw(error);
      return false;
    }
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
      case 'array':
        return this.list(shape, json as unknown[]);
      case 'record':
        return this.record(shape, json as JsonObject);
      default:
        return json;
    }
  }

  private list({ items, asSet }: ShapeOf<'array'>, json: unknown[]): object {
    const values = json.map((item, index) => this.valueAt(index, items, item));
    return asSet ? new Set(values) : values;
  }

  private record({ items, asMap }: ShapeOf<'record'>, json: JsonObject): object {
    if (!items) return asMap ? new Map(Object.entries(json)) : json;
    const entries = Object.entries(json).map(
      ([key, item]) => [key, this.valueAt(key, items, item)] as const,
    );
    return asMap ? new Map(entries) : Object.fromEntries(entries);
  }

  private valueAt(step: string | number, shape: Shape, json: unknown): unknown {
    this.reading.path.push(step);
    const value = this.value(shape, json);
    this.reading.path.pop();
    return value;
  }
}
