import { types } from 'node:util';
import { copyJson, isThenable } from '../../core';
import type { JsonObject } from '../../core';
import { coerce } from '../coerce/coerce';
import type { ParseContext } from '../parse-context';
import { objectTypeAt } from '../types/json-values';
import { fieldsOf, itemType } from '../types/type-node';
import type { Field, NodeOf, ObjectType, TypeNode } from '../types/type-node';
import { RuleRunner } from './rule-runner';

/** The second pass, JSON to instances: builds the classes, applies `@Transform`, and runs the rules. */
export class Instantiation {
  readonly rules: RuleRunner;
  /** True while an initialiser's value is rebuilt from JSON. No transform applies to that. */
  private isRestoring = false;

  /** For `builtInOnly`, see {@link RuleRunner}. */
  constructor(
    private readonly context: ParseContext,
    builtInOnly: boolean,
  ) {
    this.rules = new RuleRunner(context, builtInOnly);
  }

  /** Fills `object` from coerced JSON, and then checks it, so that each rule sees all its fields. */
  object(objectType: ObjectType, json: JsonObject, object: object = objectType.create()): object {
    const { path } = this.context;
    const { hiddenFields, getters } = objectType;
    const target = object as JsonObject;
    // Making a list for each object would slow a nested input by about 8%.
    const fields = hiddenFields ? fieldsOf(objectType) : objectType.fields;
    let failed: Field[] | undefined;
    for (const field of fields.values()) {
      if (!this.fill(field, json, target)) (failed ??= []).push(field);
    }
    for (const field of fields.values()) {
      if (!failed?.includes(field)) this.check(field, json, target);
    }
    if (!getters) return object;
    for (const [property, rules] of getters) {
      path.push(property);
      this.rules.getter(rules, object, property);
      path.pop();
    }
    return object;
  }

  private check(field: Field, json: JsonObject, object: JsonObject): void {
    const { name, property, isHidden } = field;
    const sent = Object.hasOwn(json, name) ? json[name] : undefined;
    if (property === undefined || (sent === undefined && this.rules.builtInOnly)) return;
    const hasValue = sent !== undefined || field.hasInitialiser || field.transformsAbsent;
    const value = hasValue ? object[property] : undefined;
    if (value === null && (field.node.nullable || sent === undefined)) return;
    this.context.path.push(isHidden ? `${name} (set by the app)` : name);
    // Messages quote only `sent`, and must not quote what the app set.
    this.rules.field(field, { object, value, sent: isHidden ? undefined : sent });
    this.context.path.pop();
  }

  /** Sets one property. False if the app's code threw. */
  private fill(field: Field, json: JsonObject, target: JsonObject): boolean {
    const { name, property } = field;
    if (property === undefined) return true;
    this.context.path.push(name);
    const isSent = Object.hasOwn(json, name);
    let value = isSent ? this.value(field.node, json[name]) : undefined;
    try {
      if ((field.transform || field.convert) && !this.isRestoring) {
        value = this.transformed(field, value, json);
        if (isThenable(value)) this.rules.watch(value);
      }
      if (isSent || value !== undefined) target[property] = value;
      else if (field.hasInitialiser && !field.isHidden)
        this.keepInitialiser(field, property, target);
      return true;
    } catch (error) {
      this.rules.threw(error);
      return false;
    } finally {
      this.context.path.pop();
    }
  }

  private transformed(field: Field, built: unknown, json: JsonObject): unknown {
    const { name, node, convert, transform, spell } = field;
    if (built === undefined) return field.transformsAbsent ? valueWhenAbsent(field, json) : built;
    if (built === null) return built;
    const value = convert ? convert(built, json) : built;
    if (!transform) return value;
    if (!spell) return transform(value, json);
    const text = spell(json[name]);
    // An empty list has no spelling.
    if (Array.isArray(text) && text.length === 0) return value;
    return withType(node, transform(text, { ...json, [name]: text }));
  }

  private keepInitialiser(field: Field, property: string, target: JsonObject): void {
    const { context } = this;
    if (this.isRestoring) return;
    const reviewed = context.initialisers?.record(context.path, field, target[property]);
    if (reviewed === undefined) return;
    this.isRestoring = true;
    try {
      const json = reviewed === null ? null : coerce(field.node, reviewed, context);
      target[property] = this.value(field.node, json);
    } finally {
      this.isRestoring = false;
    }
  }

  private value(node: TypeNode, json: unknown): unknown {
    if (json === null || json === undefined) return json;
    switch (node.kind) {
      case 'date':
        return new Date((json as string).toUpperCase());
      case 'object':
      case 'union':
        return this.object(objectTypeAt(node, json as JsonObject)!, json as JsonObject);
      case 'array':
        return this.list(node, json as unknown[]);
      case 'record':
        return this.record(node, json as JsonObject);
      default:
        return this.detached(json);
    }
  }

  private list(node: NodeOf<'array'>, json: unknown[]): object {
    const values = json.map((item, index) => this.valueAt(index, itemType(node, item), item));
    return node.asSet ? new Set(values) : values;
  }

  private record({ items, asMap }: NodeOf<'record'>, json: JsonObject): object {
    if (!items && !asMap) return this.detached(json);
    const entries = Object.entries(json).map(
      ([key, item]) => [key, items ? this.valueAt(key, items, item) : this.detached(item)] as const,
    );
    return asMap ? new Map(entries) : Object.fromEntries(entries);
  }

  private valueAt(step: string | number, node: TypeNode, json: unknown): unknown {
    this.context.path.push(step);
    const value = this.value(node, json);
    this.context.path.pop();
    return value;
  }

  // A transform may change a free-form value in place, which must not change what is reviewed.
  private detached<T>(json: T): T {
    return typeof json === 'object' && this.context.initialisers ? copyJson(json) : json;
  }
}

/** What a field's transform makes of nothing, such as 25 for `value ?? 25`. */
export function valueWhenAbsent({ transform }: Pick<Field, 'transform'>, json: object): unknown {
  // Many transforms never expected undefined: `value.trim()` throws, and `Number(value)` is NaN.
  try {
    const value = transform?.(undefined, json);
    const isJunk = value === 'undefined' || Number.isNaN(types.isDate(value) ? +value : value);
    return isJunk ? undefined : value;
  } catch (error) {
    if ((error as Error | undefined)?.name === 'TypeError') return undefined;
    throw error;
  }
}

// A transform that is given text may leave a date as text, and `split(',')` does so with numbers.
function withType(node: TypeNode, result: unknown): unknown {
  if (node.kind === 'date' && typeof result === 'string') return new Date(result.toUpperCase());
  const isNumeric = node.kind === 'array' && ['number', 'integer'].includes(node.items.kind);
  if (!isNumeric || !Array.isArray(result)) return result;
  return result.map((item: unknown) => (typeof item === 'string' ? Number(item) : item));
}
