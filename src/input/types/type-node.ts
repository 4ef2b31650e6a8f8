import type { EnumValue, JsonObject } from '../../core';
import type { Transformer } from '../../metadata';
import type { Check } from '../validate/check';

/** The kinds of value that hold no other. `json` is any value at all. */
export type ScalarKind = 'string' | 'number' | 'integer' | 'boolean' | 'date' | 'json';

/** What kind of value goes in one place, and what it holds. */
export type TypeKind =
  | { kind: ScalarKind; values?: readonly EnumValue[]; holdsDateTime?: boolean }
  | { kind: 'array'; items: TypeNode; asSet?: boolean }
  | { kind: 'record'; items?: TypeNode; asMap?: boolean }
  | { kind: 'object'; objectType: ObjectType }
  | { kind: 'union'; tag: string; variants: Map<EnumValue, ObjectType> };

/** A place for a value. Both the schema and the reader come from it, so they cannot drift. */
export type TypeNode = TypeKind & {
  nullable: boolean;
  /** The JSON Schema keywords of its rules. */
  keywords: JsonObject;
  /** Its other rules, in words. */
  notes: string[];
};

/** The shapes of one kind. */
export type NodeOf<K extends TypeNode['kind']> = Extract<TypeNode, { kind: K }>;

/** An object with named fields. It is shared by every place that holds one, so it may be recursive. */
export interface ObjectType {
  name: string;
  /** By wire name. */
  fields: Map<string, Field>;
  /** Undeclared keys are kept. Only schemas from other libraries allow it. */
  open?: boolean;
  /** The rules on getters, by property. Nothing is sent for these. */
  getters?: Map<string, FieldRules>;
  create(): object;
}

/** The rules on one property, and when they apply. */
export interface FieldRules {
  checks: Check[];
  /** From `@ValidateIf`: the checks apply only if all of these hold. */
  conditions: ((object: object, value: unknown) => boolean)[];
  /** The checks let undefined and null through. */
  optional: boolean;
}

/** One key of a {@link Model}. */
export interface Field extends FieldRules {
  /** The name on the wire. */
  name: string;
  /** The name on the instance; none for a discriminator's tag that the class does not keep. */
  property: string | undefined;
  node: TypeNode;
  required: boolean;
  description?: string;
  /** In wire form. */
  default?: unknown;
  /** A default that another library's validator fills in. */
  schemaDefault?: unknown;
  /** Whether `""` or null is a value here, and not a way to leave the field out. */
  accepts(empty: '' | null): boolean;
  transform?: Transformer;
  /** The transform expects a date as text, as it would get it from class-transformer. */
  transformsDateText?: boolean;
  hasInitialiser?: boolean;
}

/** A shape with no rules yet. */
export function typeNode(typeKind: TypeKind): TypeNode {
  return { nullable: false, keywords: {}, notes: [], ...typeKind };
}

/** A field with no rules. */
export function plainField(name: string, node: TypeNode, required: boolean): Field {
  return {
    name,
    property: name,
    node,
    required,
    accepts: (empty) => admits(node, empty),
    checks: [],
    conditions: [],
    optional: !required,
  };
}

/** The narrowest kind that holds all of `values`. */
export function kindOfValues(values: readonly unknown[]): ScalarKind {
  const present = values.filter((value) => value !== null);
  if (present.every((value) => typeof value === 'string')) return 'string';
  if (present.every((value) => typeof value === 'boolean')) return 'boolean';
  if (present.every(Number.isInteger)) return 'integer';
  return present.every((value) => typeof value === 'number') ? 'number' : 'json';
}

/** Whether `""` or null has the type that `shape` asks for. */
export function admits(node: TypeNode, empty: '' | null): boolean {
  if (empty === null && node.nullable) return true;
  const fits = node.kind === 'json' || (node.kind === 'string' && empty === '');
  return fits && (node.values?.includes(empty) ?? true);
}

/** The shape that rules with `each` apply to, if the field holds several values. */
export function itemsOf(node: TypeNode): TypeNode | undefined {
  return node.kind === 'array' || node.kind === 'record' ? node.items : undefined;
}

/** Whether a rule that implies `ruleKind` can hold for a value of `kind`. */
export function fitsKind(ruleKind: TypeKind['kind'] | undefined, kind: TypeKind['kind']): boolean {
  if (ruleKind === 'record') return kind === 'record' || kind === 'object' || kind === 'union';
  if (ruleKind === 'number' || ruleKind === 'integer')
    return kind === 'number' || kind === 'integer';
  return ruleKind === undefined || ruleKind === kind;
}
