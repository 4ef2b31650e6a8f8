import { copyJson, messageOf } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { checkWireName, DeclarationError } from '../declaration-error';
import { mapSubschemas, resolveRef } from '../json-schema/walk';

type Converter = { input(options: { target: string }): JsonObject };

// A library spells these out in a long pattern too.
const PLAIN_FORMATS: unknown[] = ['email', 'uuid', 'date', 'ipv4', 'ipv6'];

/** A Standard Schema's own JSON Schema, as the API takes it. Throws a `DeclarationError` if it has none. */
export function jsonSchemaOf(source: StandardSchema): JsonObject {
  const { vendor, jsonSchema } = source['~standard'] as { vendor: string; jsonSchema?: Converter };
  if (!jsonSchema) {
    throw new DeclarationError(
      `this ${vendor} schema cannot give its JSON Schema`,
      'Use a version that implements Standard JSON Schema; wrap a valibot schema in toStandardJsonSchema from @valibot/to-json-schema',
    );
  }
  let written: JsonObject;
  try {
    written = copyJson(jsonSchema.input({ target: 'draft-2020-12' }));
  } catch (error) {
    throw new DeclarationError(
      `its input has no JSON Schema (${messageOf(error)})`,
      'Use only types that JSON can hold',
    );
  }
  const { $schema: _, $ref, ...rest } = written;
  const schema = normalise({ ...resolveRef(written, $ref), ...rest }, true);
  if (schema.type !== 'object' || schema.anyOf || schema.oneOf || schema.allOf) {
    throw new DeclarationError('its input is not one object', 'Wrap the schema in an object');
  }
  return schema;
}

// Closes objects, since a key that a validator strips in silence gives a wrong answer, and drops
// what costs tokens and says nothing.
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
