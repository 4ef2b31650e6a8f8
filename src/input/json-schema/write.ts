import { withoutUndefined } from '../../core';
import type { JsonObject } from '../../core';
import { describe } from './keyword-words';
import { leafOf, objectTypesOf } from '../types/type-node';
import type { Field, ObjectType, TypeNode } from '../types/type-node';

// Below this many fields, writing a class out twice costs no more than a $ref and its entry.
const WORTH_SHARING = 3;

/** The JSON Schema of a tool's input. A class is written in place unless it is recursive or repeated. */
export function schemaOf(root: ObjectType): JsonObject {
  const uses = new Map<ObjectType, number>();
  countUses(root, uses);
  const names = new Map<ObjectType, string>();
  const $defs: Record<string, JsonObject> = {};

  function reference(objectType: ObjectType): JsonObject {
    if (objectType === root) return { $ref: '#' };
    const isSmall = objectType.fields.size < WORTH_SHARING && nestedTypes(objectType).length === 0;
    if (uses.get(objectType) === 1 || isSmall) return objectSchema(objectType);
    let name = names.get(objectType);
    if (!name) {
      name = unusedName(objectType.name, [...names.values()]);
      names.set(objectType, name);
      $defs[name] = objectSchema(objectType);
    }
    return { $ref: `#/$defs/${name}` };
  }

  function objectSchema({ fields }: ObjectType): JsonObject {
    const required = [...fields.values()]
      .filter((field) => field.required)
      .map((field) => field.name);
    return withoutUndefined({
      type: 'object',
      properties: Object.fromEntries(
        [...fields].map(([name, field]) => [name, field.schema ?? valueSchema(field.node, field)]),
      ),
      required: required.length > 0 ? required : undefined,
      additionalProperties: false,
    });
  }

  function kindSchema(node: TypeNode): JsonObject {
    switch (node.kind) {
      case 'array':
        return { type: 'array', items: valueSchema(node.items) };
      case 'record':
        return { type: 'object', additionalProperties: node.items && valueSchema(node.items) };
      case 'object':
        return reference(node.objectType);
      case 'union':
        return { anyOf: [...node.variants.values()].map(reference) };
      case 'date':
        return { type: 'string', format: 'date-time' };
      default:
        if (node.anyOf) return { anyOf: node.anyOf.map((one) => valueSchema(one)) };
        return { type: node.kind === 'json' ? undefined : node.kind, enum: node.values };
    }
  }

  function valueSchema(node: TypeNode, field?: Field): JsonObject {
    const schema = withoutUndefined({ ...kindSchema(node), ...node.keywords });
    return withoutUndefined({
      ...(node.nullable ? orNull(schema) : schema),
      description: describe(field?.description, node.notes),
      default: field?.default,
    });
  }

  const schema = objectSchema(root);
  return names.size > 0 ? { ...schema, $defs } : schema;
}

function orNull(schema: JsonObject): JsonObject {
  // `not` would hold null to a rule that the parser never applies to it.
  if (schema.$ref || schema.anyOf || schema.not) return { anyOf: [schema, { type: 'null' }] };
  return {
    ...schema,
    type: schema.type && [schema.type, 'null'],
    enum: schema.enum && [...(schema.enum as unknown[]), null],
  };
}

function countUses(objectType: ObjectType, uses: Map<ObjectType, number>): void {
  const count = (uses.get(objectType) ?? 0) + 1;
  uses.set(objectType, count);
  if (count === 1) for (const nested of nestedTypes(objectType)) countUses(nested, uses);
}

function nestedTypes(objectType: ObjectType): ObjectType[] {
  return [...objectType.fields.values()].flatMap((field) =>
    field.schema ? [] : objectTypesOf(leafOf(field.node)),
  );
}

function unusedName(className: string, used: string[]): string {
  const base = className.replace(/\W/g, '') || 'Item';
  let name = base;
  for (let suffix = 2; used.includes(name); suffix++) name = `${base}${suffix}`;
  return name;
}
