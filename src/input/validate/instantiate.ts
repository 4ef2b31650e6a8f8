import type { EnumValue, JsonObject } from '../../core';
import type { ParseContext } from '../parse-context';
import { RuleRunner } from './rule-runner';
import type { Field, ObjectType, TypeNode, NodeOf } from '../types/type-node';

/** The second pass, JSON to instances: builds the classes, applies `@Transform`, and runs the rules. */
export class Instantiation {
  readonly rules: RuleRunner;

  /** For `cautious`, see {@link RuleRun}. */
  constructor(
    private readonly context: ParseContext,
    builtInOnly: boolean,
  ) {
    this.rules = new RuleRunner(context, builtInOnly);
  }

  /** Fills `object` from conformed JSON, then checks it, so that each rule sees the whole of it. */
  object(objectType: ObjectType, json: JsonObject, object: object = objectType.create()): object {
    const { path } = this.context;
    const target = object as JsonObject;
    let failed: Field[] | undefined;
    for (const field of objectType.fields.values()) {
      if (field.property === undefined || !Object.hasOwn(json, field.name)) continue;
      path.push(field.name);
      if (!this.assign(field, field.property, json, target)) (failed ??= []).push(field);
      path.pop();
    }
    for (const field of objectType.fields.values()) {
      if (field.property === undefined || failed?.includes(field)) continue;
      path.push(field.name);
      this.check(field, field.property, json, target);
      path.pop();
    }
    for (const [property, rules] of objectType.getters ?? []) {
      path.push(property);
      this.rules.getter(rules, object, property);
      path.pop();
    }
    return object;
  }

  private check(field: Field, property: string, json: JsonObject, object: JsonObject): void {
    const sent = Object.hasOwn(json, field.name) ? json[field.name] : undefined;
    if (sent === undefined && this.rules.builtInOnly) return;
    const value = sent !== undefined || field.hasInitialiser ? object[property] : undefined;
    if (value === null && (field.node.nullable || sent === undefined)) return;
    this.rules.field(field, { object, value, sent });
  }

  private assign(field: Field, property: string, json: JsonObject, target: JsonObject): boolean {
    const sent = json[field.name];
    const value = field.transformsDateText ? sent : this.value(field.node, sent);
    try {
      const transformed = field.transform && value !== null ? field.transform(value, json) : value;
      const isStillText = field.transformsDateText && typeof transformed === 'string';
      target[property] = isStillText ? this.value(field.node, transformed) : transformed;
      return true;
    } catch (error) {
      this.rules.threw(error);
      return false;
    }
  }

  private value(node: TypeNode, json: unknown): unknown {
    if (json === null || json === undefined) return json;
    switch (node.kind) {
      case 'date':
        return new Date((json as string).toUpperCase());
      case 'object':
        return this.object(node.objectType, json as JsonObject);
      case 'union': {
        const tag = (json as JsonObject)[node.tag] as EnumValue;
        return this.object(node.variants.get(tag) as ObjectType, json as JsonObject);
      }
      case 'array':
        return this.list(node, json as unknown[]);
      case 'record':
        return this.record(node, json as JsonObject);
      default:
        return json;
    }
  }

  private list({ items, asSet }: NodeOf<'array'>, json: unknown[]): object {
    const values = json.map((item, index) => this.valueAt(index, items, item));
    return asSet ? new Set(values) : values;
  }

  private record({ items, asMap }: NodeOf<'record'>, json: JsonObject): object {
    if (!items) return asMap ? new Map(Object.entries(json)) : json;
    const entries = Object.entries(json).map(
      ([key, item]) => [key, this.valueAt(key, items, item)] as const,
    );
    return asMap ? new Map(entries) : Object.fromEntries(entries);
  }

  private valueAt(step: string | number, node: TypeNode, json: unknown): unknown {
    this.context.path.push(step);
    const value = this.value(node, json);
    this.context.path.pop();
    return value;
  }
}
