import type { EnumValue, JsonObject, ToolContext } from '../../core';
import type { NestedFailure, Transformer } from '../../metadata';
import type { Check } from '../validate/check';

/** The kinds of value that hold no other. `json` is any value at all. */
export type ScalarKind = 'string' | 'number' | 'integer' | 'boolean' | 'date' | 'json';

/** The kind of a value, with the types of what it holds. */
export type TypeKind =
  | {
      kind: ScalarKind;
      values?: readonly EnumValue[];
      /** A string that another library checks as a date and time. */
      holdsDateTime?: boolean;
      /** A string that goes in a URL, where an integer is the same text. */
      takesInteger?: boolean;
      /** A boolean that another library makes with `Boolean(value)`. */
      isCast?: boolean;
      /** For `json`: the value must have one of these types. None of them is a class. */
      anyOf?: TypeNode[];
    }
  | {
      kind: 'array';
      items: TypeNode;
      asSet?: boolean;
      /** An item may also be another array like this one. */
      anyDepth?: boolean;
      /** Says what is wrong with the list as a whole, before any item is looked at. */
      precheck?: (items: unknown[]) => string | undefined;
    }
  | { kind: 'record'; items?: TypeNode; asMap?: boolean }
  | { kind: 'object'; objectType: ObjectType }
  | { kind: 'union'; tag: string; variants: Map<EnumValue, ObjectType> };

/** The type of one value. The schema and the parser both come from it, so they always agree. */
export type TypeNode = TypeKind & {
  /** The only values that it may have, null aside. */
  values?: readonly EnumValue[];
  nullable: boolean;
  /** The JSON Schema keywords of its rules. */
  keywords: JsonObject;
  /** Its other rules, in words. */
  notes: string[];
};

/** The type nodes of one kind. */
export type NodeOf<K extends TypeNode['kind']> = Extract<TypeNode, { kind: K }>;

/** An object with named fields. Every node of that class shares it, so it may be recursive. */
export interface ObjectType {
  name: string;
  /** The fields that Claude is offered, by wire name. */
  fields: Map<string, Field>;
  /** The fields that the `fields` option hides, or that the app sets. */
  hiddenFields?: Field[];
  /** Undeclared keys are kept. Only schemas from other libraries allow it. */
  open?: boolean;
  /** The properties that its value can have, offered or not. Undefined if it can have any. */
  properties?: Set<string>;
  /** The rules on getters, by property. Nothing is sent for these. */
  getters?: Map<string, FieldRules>;
  create: () => object;
}

/** The rules on one property, and when they apply. */
export interface FieldRules {
  checks: Check[];
  /** From `@ValidateIf`: the checks apply only if all of these hold. */
  conditions: ((object: object, value: unknown) => boolean)[];
  /** The checks let undefined and null through. */
  optional: boolean;
  /** `@ValidateNested` on a value whose class is not known until it arrives. */
  validateNested?: (value: unknown) => Promise<NestedFailure[]>;
}

/** Turns a value's JSON into the form that its transform reads. */
export type Spelling = (value: unknown) => unknown;

/** One key of an {@link ObjectType}. */
export interface Field extends FieldRules {
  /** The wire name: the key that Claude sees and sends. */
  name: string;
  /** The key that the app's own HTTP clients send. */
  httpName: string;
  /** The name on the instance; none for a discriminator's tag that the class does not keep. */
  property: string | undefined;
  node: TypeNode;
  required: boolean;
  description?: string;
  /** As JSON. */
  default?: unknown;
  /** Another library's JSON Schema for it. That library's validator fills in its default. */
  schema?: JsonObject;
  /** Whether `""` or null is a value here, and not a way to leave the field out. */
  accepts(empty: '' | null): boolean;
  /** Applies a `@Type` that the node cannot express. */
  convert?: Transformer;
  transform?: Transformer;
  /** Set if the transform reads another form of the value, such as a query string's text. */
  spell?: Spelling;
  /** With `@Expose`, class-transformer runs the transform even if nothing was sent. */
  transformsAbsent?: boolean;
  hasInitialiser?: boolean;
  /** For a route: what its own pipes put here if nothing is sent. */
  fallback?: {
    value: () => unknown;
    /** Sending that value has the same effect, since no transform would change it. */
    canBeSent: boolean;
  };
  /** It is one of its object type's `hiddenFields`. */
  isHidden?: boolean;
  /** Gives the value of a field that the app sets. */
  supply?: (ctx: ToolContext) => unknown;
}

/** A type node with no rules yet. */
export function typeNode(typeKind: TypeKind): TypeNode {
  return { nullable: false, keywords: {}, notes: [], ...typeKind };
}

/** A field with no rules. */
export function plainField(name: string, node: TypeNode, required: boolean): Field {
  return {
    name,
    httpName: name,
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

/** Whether `""` or null has the type that `node` asks for. */
export function admits(node: TypeNode, empty: '' | null): boolean {
  if (empty === null && node.nullable) return true;
  if (node.kind === 'json' && node.anyOf) return node.anyOf.some((one) => admits(one, empty));
  const fits = node.kind === 'json' || (node.kind === 'string' && empty === '');
  return fits && (node.values?.includes(empty) ?? true);
}

/** The type of the items of an array or a record. */
export function itemsOf(node: TypeNode): TypeNode | undefined {
  return node.kind === 'array' || node.kind === 'record' ? node.items : undefined;
}

/** The type of one item of an array. */
export function itemType(node: NodeOf<'array'>, item: unknown): TypeNode {
  return node.anyDepth && Array.isArray(item) ? node : node.items;
}

/** The object types that a node's value may have: one, those of a union, or none. */
export function objectTypesOf(node: TypeNode): ObjectType[] {
  if (node.kind === 'union') return [...node.variants.values()];
  return node.kind === 'object' ? [node.objectType] : [];
}

/** The offered fields of an object type, and then its hidden ones. */
export function fieldsOf({ fields, hiddenFields }: ObjectType): Field[] {
  return hiddenFields ? [...fields.values(), ...hiddenFields] : [...fields.values()];
}

/** An object type and all those inside it, at any depth. */
export function objectTypesIn(root: ObjectType): ObjectType[] {
  const found = new Set([root]);
  for (const objectType of found) {
    const inner = fieldsOf(objectType).flatMap(({ node }) => objectTypesOf(leafOf(node)));
    for (const one of inner) found.add(one);
  }
  return [...found];
}

/** The type inside any number of arrays and records. */
export function leafOf(node: TypeNode): TypeNode {
  const items = itemsOf(node);
  return items ? leafOf(items) : node;
}

/** The node that a rule applies to. Undefined for an `each` rule on a value that may be a list. */
export function ruleTarget(node: TypeNode, each: boolean | undefined): TypeNode | undefined {
  if (!each) return node;
  return node.kind === 'json' ? undefined : (itemsOf(node) ?? node);
}

/** Whether a rule that implies `ruleKind` can hold for a value of `kind`. */
export function fitsKind(ruleKind: TypeKind['kind'] | undefined, kind: TypeKind['kind']): boolean {
  if (ruleKind === 'record') return kind === 'record' || kind === 'object' || kind === 'union';
  if (ruleKind === 'number' || ruleKind === 'integer')
    return kind === 'number' || kind === 'integer';
  return ruleKind === undefined || ruleKind === kind;
}
