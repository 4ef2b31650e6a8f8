import type { StandardJSONSchemaV1 } from '@standard-schema/spec';
import { copyJson, messageOf } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { checkWireName, DeclarationError } from '../declaration-error';
import { mapSubschemas, resolveRef } from '../json-schema/walk';
import { CAST_MARK, DATE_MARK, ZOD_EXPORT_OPTIONS } from './zod';
import { isZod3, zod3JsonSchema } from './zod3';

const TARGET = 'draft-2020-12';
// Libraries also write these formats as a long pattern, which only costs tokens.
const PLAIN_FORMATS: unknown[] = ['email', 'uuid', 'date', 'ipv4', 'ipv6'];

/** A Standard Schema's own JSON Schema, with dates marked. Throws a `DeclarationError` if it has none. */
export function jsonSchemaOf(source: StandardSchema): JsonObject {
  const { vendor, jsonSchema } = source['~standard'] as Partial<StandardJSONSchemaV1.Props>;
  if (!jsonSchema && !isZod3(source)) {
    throw new DeclarationError(
      `this ${vendor} schema cannot give its JSON Schema`,
      'Use a version that implements Standard JSON Schema; wrap a valibot schema in toStandardJsonSchema from @valibot/to-json-schema',
    );
  }
  let written: JsonObject;
  try {
    const libraryOptions = vendor === 'zod' ? ZOD_EXPORT_OPTIONS : undefined;
    written = copyJson(
      jsonSchema ? jsonSchema.input({ target: TARGET, libraryOptions }) : zod3JsonSchema(source),
    );
  } catch (error) {
    if (error instanceof DeclarationError) throw error;
    throw new DeclarationError(
      `its input has no JSON Schema (${messageOf(error)})`,
      'Use only types that JSON can hold',
    );
  }
  const { $schema: _, $ref, ...rest } = written;
  return normalise({ ...resolveRef(written, $ref), ...rest }, true);
}

/** Whether a schema is one object, as a tool's input must be. */
export function isObjectSchema({ type, anyOf, oneOf, allOf }: JsonObject): boolean {
  return type === 'object' && !anyOf && !oneOf && !allOf;
}

/** A schema as Claude is shown it. */
export function withoutMarks({
  [DATE_MARK]: _,
  [CAST_MARK]: __,
  ...schema
}: JsonObject): JsonObject {
  return mapSubschemas(schema, withoutMarks);
}

// Closes objects, since a key that a validator silently strips would give a wrong answer. Also drops
// keywords that cost tokens and say nothing.
function normalise(source: JsonObject, mayClose: boolean): JsonObject {
  const isCombined = Boolean(source.allOf ?? (source.properties && (source.anyOf ?? source.oneOf)));
  const schema = mapSubschemas(source, (child, keyword) =>
    normalise(child, !isCombined || !keyword.endsWith('Of')),
  );
  for (const name of Object.keys(schema.properties ?? {}))
    checkWireName(name, 'Give the key a name');
  if (schema.properties && mayClose && !isCombined) schema.additionalProperties ??= false;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (PLAIN_FORMATS.includes(schema.format)) delete schema.pattern;
  return schema;
}
