import { isRecord } from '../core';
import type { EnumValue, JsonObject } from '../core';
import { enumValues } from './enum-values';
import { resolveRef } from './schema-walk';
import { kindOfValues, plainField, shapeOf } from './shape';
import type { Field, Form, Model, Shape } from './shape';

const ANY: Form = { kind: 'json' };

/**
 * The shape in another library's JSON Schema, as far as repairs need it. What it cannot follow
 * becomes "any value", and is left to that library's own validator.
 */
export function foreignShape(root: JsonObject): Shape {
  const models = new Map<JsonObject, Model>();
  const following = new Set<JsonObject>();

  function shape(node: unknown): Shape {
    const schema = isRecord(node) ? (resolveRef(root, node.$ref) ?? node) : {};
    const model = models.get(schema);
    const nullable =
      [schema.type].flat().includes('null') || valuesIn(schema)?.includes(null) === true;
    if (model) return { ...shapeOf({ kind: 'object', model }), nullable };
    // A cycle that passes through no object, as in a schema for any JSON value.
    if (following.has(schema)) return anyValue();
    following.add(schema);
    const branches = schema.anyOf ?? schema.oneOf;
    const result =
      Array.isArray(branches) && !schema.properties ? choice(branches) : shapeOf(form(schema));
    following.delete(schema);
    const isOpenToAll = result.kind === 'json' && !result.values;
    return { ...result, nullable: result.nullable || nullable || isOpenToAll };
  }

  function form(schema: JsonObject): Form {
    const values = valuesIn(schema)?.filter((value) => value !== null);
    if (values) return { kind: kindOfValues(values), values };
    const [type, ...others] = [schema.type].flat().filter((name) => name !== 'null');
    if (others.length > 0 || schema.prefixItems) return ANY;
    if (type === 'array') return { kind: 'array', items: shape(schema.items) };
    if (type === 'object') return objectForm(schema);
    const isScalar =
      type === 'string' || type === 'number' || type === 'integer' || type === 'boolean';
    return isScalar ? { kind: type, holdsDateTime: schema.format === 'date-time' } : ANY;
  }

  function objectForm(schema: JsonObject): Form {
    const { properties, additionalProperties, patternProperties } = schema;
    if (!isRecord(properties)) {
      const isTyped = isRecord(additionalProperties) && !patternProperties;
      return { kind: 'record', items: isTyped ? shape(additionalProperties) : undefined };
    }
    const open = additionalProperties !== false || patternProperties !== undefined;
    const model: Model = { name: '', fields: new Map(), open, create: () => ({}) };
    models.set(schema, model);
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    for (const [name, child] of Object.entries(properties)) {
      model.fields.set(name, field(name, isRecord(child) ? child : {}, required.includes(name)));
    }
    return { kind: 'object', model };
  }

  function field(name: string, schema: JsonObject, isListed: boolean): Field {
    const [acceptsNull, acceptsText] = [null, ''].map((empty) => mayAccept(schema, empty, root));
    return {
      ...plainField(name, shape(schema), isListed && schema.default === undefined),
      foreignDefault: schema.default,
      accepts: (empty) => Boolean(empty === null ? acceptsNull : acceptsText),
    };
  }

  function choice(branches: unknown[]): Shape {
    const present = branches.filter((branch) => !isRecord(branch) || branch.type !== 'null');
    const shapes = present.map(shape);
    const nullable = present.length < branches.length || shapes.some((one) => one.nullable);
    if (shapes.length === 1) return { ...(shapes[0] as Shape), nullable };
    const values = shapes.flatMap<EnumValue | undefined>((one) =>
      'values' in one && one.values ? one.values : [undefined],
    );
    const literals = values.includes(undefined) ? undefined : (values as EnumValue[]);
    return {
      ...shapeOf(
        literals ? { kind: kindOfValues(literals), values: literals } : taggedUnion(shapes),
      ),
      nullable,
    };
  }

  return shape(root);
}

// Where in doubt it says yes, and the library's own validator decides.
function mayAccept(
  node: unknown,
  empty: string | null,
  root: JsonObject,
  above: unknown[] = [],
): boolean {
  if (!isRecord(node) || above.includes(node)) return node === true;
  const accepts = (child: unknown): boolean => mayAccept(child, empty, root, [...above, node]);
  const { type, allOf, pattern } = node;
  const branches = node.anyOf ?? node.oneOf;
  if (!accepts(resolveRef(root, node.$ref) ?? true)) return false;
  if (Array.isArray(branches) && !branches.some(accepts)) return false;
  if (Array.isArray(allOf) && !allOf.every(accepts)) return false;
  if (valuesIn(node)?.includes(empty) === false) return false;
  if (type && ![type].flat().includes(empty === null ? 'null' : 'string')) return false;
  if (empty === null) return true;
  return (
    !node.minLength && (typeof pattern === 'string' ? matchesEmptyText(pattern) : !node.format)
  );
}

function matchesEmptyText(pattern: string): boolean {
  try {
    return new RegExp(pattern).test('');
  } catch {
    return true;
  }
}

function anyValue(): Shape {
  return { ...shapeOf(ANY), nullable: true };
}

function valuesIn(schema: JsonObject): EnumValue[] | undefined {
  return enumValues('const' in schema ? [schema.const] : schema.enum);
}

function taggedUnion(shapes: Shape[]): Form {
  const models = shapes.flatMap((shape) => (shape.kind === 'object' ? [shape.model] : []));
  for (const tag of models[0]?.fields.keys() ?? []) {
    const variants = new Map<EnumValue, Model>();
    for (const model of models) {
      const field = model.fields.get(tag);
      const values = field?.required && 'values' in field.shape ? field.shape.values : undefined;
      if (values?.length === 1) variants.set(values[0] as EnumValue, model);
    }
    if (variants.size === shapes.length) return { kind: 'union', tag, variants };
  }
  return ANY;
}
