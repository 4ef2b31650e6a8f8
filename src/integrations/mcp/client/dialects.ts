import { isRecord } from '../../../core';
import type { JsonObject } from '../../../core';

const HOLDS_SCHEMAS = [
  ['items', 'prefixItems', 'additionalItems', 'contains', 'unevaluatedItems'],
  ['additionalProperties', 'propertyNames', 'unevaluatedProperties'],
  ['anyOf', 'allOf', 'oneOf', 'not', 'if', 'then', 'else'],
].flat();
const HOLDS_NAMED = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
const MAY_REFUSE_NULL = ['allOf', 'anyOf', 'oneOf', '$ref', 'const', 'not', 'if'];
const NOT_A_RULE = ['title', 'description', 'default', 'examples'];

/** A schema and every schema inside it, parents first. They are the originals, not copies. */
export function allSchemas(schema: unknown): JsonObject[] {
  if (!isRecord(schema)) return [];
  const children = [
    ...HOLDS_SCHEMAS.flatMap((keyword) => schema[keyword]),
    ...HOLDS_NAMED.flatMap((keyword) => Object.values(schema[keyword] ?? {})),
  ];
  return [schema, ...children.flatMap(allSchemas)];
}

/** Rewrites, in place, what older drafts and OpenAPI 3.0 spell differently from draft 2020-12. */
export function upgrade(schema: JsonObject): void {
  delete schema.$schema;
  // Servers in some languages write an unset keyword as null.
  for (const [keyword, value] of Object.entries(schema)) {
    if (value === null && keyword !== 'const' && keyword !== 'default') delete schema[keyword];
  }
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items;
    schema.items = schema.additionalItems;
    delete schema.additionalItems;
  }
  upgradeBound(schema, 'minimum', 'exclusiveMinimum');
  upgradeBound(schema, 'maximum', 'exclusiveMaximum');
  upgradeRequired(schema);
  if (schema.nullable === true) allowNull(schema);
}

// Null must pass every keyword, not only `type`.
function allowNull(schema: JsonObject): void {
  delete schema.nullable;
  if (MAY_REFUSE_NULL.some((keyword) => keyword in schema)) {
    const rules = Object.entries(schema).filter(([keyword]) => !NOT_A_RULE.includes(keyword));
    for (const [keyword] of rules) delete schema[keyword];
    schema.anyOf = [Object.fromEntries(rules), { type: 'null' }];
    return;
  }
  if (schema.type !== undefined) schema.type = [...new Set([schema.type, 'null'].flat())];
  if (Array.isArray(schema.enum)) schema.enum = [...new Set([...schema.enum, null])];
}

function upgradeBound(schema: JsonObject, bound: string, exclusive: string): void {
  if (schema[exclusive] === false) delete schema[exclusive];
  if (schema[exclusive] !== true) return;
  schema[exclusive] = schema[bound];
  delete schema[bound];
}

/** Draft 3 marks the property itself with `required: true`. */
function upgradeRequired(schema: JsonObject): void {
  if (typeof schema.required === 'boolean') delete schema.required;
  const listed = schema.required ?? [];
  if (!Array.isArray(listed)) return;
  const marked = Object.entries(schema.properties ?? {}).flatMap(([name, property]) =>
    isRecord(property) && property.required === true ? [name] : [],
  );
  const required = new Set<unknown>([...listed, ...marked]);
  if (required.size > 0) schema.required = [...required];
}
