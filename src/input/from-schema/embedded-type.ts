import type { JsonObject, StandardSchema } from '../../core';
import { mapSubschemas } from '../json-schema/walk';
import type { Overrides } from '../overrides';
import { plainField } from '../types/type-node';
import type { ObjectType } from '../types/type-node';
import { adjustSchema } from './adjust-schema';
import { isObjectSchema, jsonSchemaOf, withoutMarks } from './export-schema';

/** Fields that can stand beside others in a route's input. */
export interface EmbeddedType {
  objectType: ObjectType;
  /** The value has no named keys, so the one field, `body`, is the whole value. */
  isWholeBody: boolean;
  /** What the fields' `$ref`s point to. */
  $defs?: JsonObject;
}

/** Turns a Standard Schema into fields. Its `$ref`s are redirected to `$defs[key]`. */
export function embeddedType(
  source: StandardSchema,
  key: string,
  overrides: Overrides,
): EmbeddedType {
  const { schema, node } = adjustSchema(jsonSchemaOf(source), overrides);
  let hasRefs = false;
  const moved = (one: JsonObject): JsonObject => {
    if (typeof one.$ref !== 'string') return mapSubschemas(one, moved);
    hasRefs = true;
    return { ...mapSubschemas(one, moved), $ref: `#/$defs/${key}${one.$ref.slice(1)}` };
  };
  const shown = moved(withoutMarks(schema));
  const $defs = hasRefs ? { [key]: shown } : undefined;
  if (node.kind !== 'object' || !isObjectSchema(schema)) {
    const { $defs: _, ...own } = shown;
    const fields = new Map([['body', { ...plainField('body', node, true), schema: own }]]);
    return { objectType: { name: key, fields, create: () => ({}) }, isWholeBody: true, $defs };
  }
  for (const field of node.objectType.fields.values()) {
    field.schema = (shown.properties as Record<string, JsonObject>)[field.name];
  }
  return { objectType: node.objectType, isWholeBody: false, $defs };
}
