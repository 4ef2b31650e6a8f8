import { isRecord } from '../../core';
import type { EnumValue, JsonObject } from '../../core';
import { enumValues } from '../types/enum-values';
import { resolveRef } from '../json-schema/walk';
import { kindOfValues, plainField, typeNode } from '../types/type-node';
import type { Field, TypeKind, ObjectType, TypeNode } from '../types/type-node';
import { CAST_MARK, DATE_MARK } from './zod';

const ANY: TypeKind = { kind: 'json' };

/**
 * The type in another library's JSON Schema, as far as repairs need it. What it cannot follow
 * becomes "any value", and is left to that library's own validator.
 */
export function typeOfSchema(root: JsonObject): TypeNode {
  const objectTypes = new Map<JsonObject, ObjectType>();
  const following = new Set<JsonObject>();

  function nodeOf(source: unknown): TypeNode {
    const schema = isRecord(source) ? (resolveRef(root, source.$ref) ?? source) : {};
    const objectType = objectTypes.get(schema);
    const nullable =
      [schema.type].flat().includes('null') || valuesIn(schema)?.includes(null) === true;
    if (objectType) return { ...typeNode({ kind: 'object', objectType }), nullable };
    // A cycle that passes through no object, as in a schema for any JSON value.
    if (following.has(schema)) return { ...typeNode(ANY), nullable: true };
    following.add(schema);
    const branches = schema.anyOf ?? schema.oneOf;
    const result =
      Array.isArray(branches) && !schema.properties ? choice(branches) : typeNode(typeKind(schema));
    following.delete(schema);
    const isOpenToAll = result.kind === 'json' && !result.values;
    return { ...result, nullable: result.nullable || nullable || isOpenToAll };
  }

  function typeKind(schema: JsonObject): TypeKind {
    const values = valuesIn(schema)?.filter((value) => value !== null);
    if (values) return { kind: kindOfValues(values), values };
    const [type, ...others] = [schema.type].flat().filter((name) => name !== 'null');
    if (others.length > 0 || schema.prefixItems) return ANY;
    if (type === 'array') return { kind: 'array', items: nodeOf(schema.items) };
    if (type === 'object') return objectKind(schema);
    const isScalar =
      type === 'string' || type === 'number' || type === 'integer' || type === 'boolean';
    if (schema[DATE_MARK]) return { kind: 'date' };
    if (schema[CAST_MARK]) return { kind: 'boolean', isCast: true };
    return isScalar ? { kind: type, holdsDateTime: schema.format === 'date-time' } : ANY;
  }

  function objectKind(schema: JsonObject): TypeKind {
    const { properties, additionalProperties, patternProperties } = schema;
    if (!isRecord(properties)) {
      const isTyped = isRecord(additionalProperties) && !patternProperties;
      return { kind: 'record', items: isTyped ? nodeOf(additionalProperties) : undefined };
    }
    const open = additionalProperties !== false || patternProperties !== undefined;
    const objectType: ObjectType = { name: '', fields: new Map(), open, create: () => ({}) };
    // Many schemas are open only because they leave the keyword out, and expect no other keys.
    if (
      !additionalProperties &&
      !patternProperties &&
      !schema.anyOf &&
      !schema.oneOf &&
      !schema.allOf
    ) {
      objectType.properties = new Set(Object.keys(properties));
    }
    objectTypes.set(schema, objectType);
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    for (const [name, child] of Object.entries(properties)) {
      objectType.fields.set(
        name,
        field(name, isRecord(child) ? child : {}, required.includes(name)),
      );
    }
    return { kind: 'object', objectType };
  }

  function field(name: string, own: JsonObject, isListed: boolean): Field {
    // zod moves a schema that is used twice into `$defs`, with its default.
    const shared = resolveRef(root, own.$ref)?.default;
    const schema = shared === undefined ? own : { default: shared, ...own };
    const [acceptsNull, acceptsText] = [null, ''].map((empty) => mayAccept(schema, empty, root));
    return {
      ...plainField(name, nodeOf(schema), isListed && schema.default === undefined),
      schema,
      accepts: (empty) => Boolean(empty === null ? acceptsNull : acceptsText),
    };
  }

  function choice(branches: unknown[]): TypeNode {
    const present = branches.filter((branch) => !isRecord(branch) || branch.type !== 'null');
    const nodes = present.map(nodeOf);
    const nullable = present.length < branches.length || nodes.some((one) => one.nullable);
    if (nodes.length === 1) return { ...(nodes[0] as TypeNode), nullable };
    const values = nodes.flatMap((one) => one.values ?? []);
    const isEnum = nodes.every((one) => one.values);
    const kind = isEnum ? { kind: kindOfValues(values), values } : taggedUnion(nodes);
    return { ...typeNode(kind), nullable };
  }

  return nodeOf(root);
}

// If in doubt it says yes, and the library's own validator decides.
function mayAccept(
  source: unknown,
  empty: string | null,
  root: JsonObject,
  above: unknown[] = [],
): boolean {
  if (!isRecord(source) || above.includes(source)) return source === true;
  const accepts = (child: unknown): boolean => mayAccept(child, empty, root, [...above, source]);
  const { type, allOf, pattern } = source;
  const branches = source.anyOf ?? source.oneOf;
  if (!accepts(resolveRef(root, source.$ref) ?? true)) return false;
  if (Array.isArray(branches) && !branches.some(accepts)) return false;
  if (Array.isArray(allOf) && !allOf.every(accepts)) return false;
  if (valuesIn(source)?.includes(empty) === false) return false;
  if (type && ![type].flat().includes(empty === null ? 'null' : 'string')) return false;
  if (empty === null) return true;
  return (
    !source.minLength && (typeof pattern === 'string' ? matchesEmptyText(pattern) : !source.format)
  );
}

function matchesEmptyText(pattern: string): boolean {
  try {
    return new RegExp(pattern).test('');
  } catch {
    return true;
  }
}

function valuesIn(schema: JsonObject): EnumValue[] | undefined {
  return enumValues('const' in schema ? [schema.const] : schema.enum);
}

function taggedUnion(nodes: TypeNode[]): TypeKind {
  const objectTypes = nodes.flatMap((node) => (node.kind === 'object' ? [node.objectType] : []));
  for (const tag of objectTypes[0]?.fields.keys() ?? []) {
    const variants = new Map<EnumValue, ObjectType>();
    for (const objectType of objectTypes) {
      const field = objectType.fields.get(tag);
      const values = field?.required ? field.node.values : undefined;
      if (values?.length === 1) variants.set(values[0] as EnumValue, objectType);
    }
    if (variants.size === nodes.length) return { kind: 'union', tag, variants };
  }
  return ANY;
}
