// A route's pipes do the validating, so for a route a schema only has to describe itself.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { ignoreRejection } from '../../core';
import type { JsonObject, StandardSchema } from '../../core';
import { mapSubschemas } from '../json-schema/walk';
import { jsonSchemaOf } from './export-schema';
import { isStandardSchema } from './standard-input';
import { isZod3 } from './zod3';

/** A value as a Standard Schema, if it is one, or is from a zod that is older than the standard. */
export function asStandardSchema(value: unknown): StandardSchema | undefined {
  if (isStandardSchema(value)) return value;
  if (!isZod3(value)) return undefined;
  const zod = value as { safeParse(value: unknown): { error?: object } };
  const validate = (input: unknown): object => zod.safeParse(input).error ?? { value: input };
  return Object.create(zod, { '~standard': { value: { version: 1, vendor: 'zod', validate } } });
}

/** A Standard Schema that shows this JSON Schema, and validates nothing. */
export function fromJsonSchema(schema: JsonObject): StandardSchema {
  const validate = (value: unknown): object => ({ value });
  const jsonSchema = { input: () => schema };
  return {
    '~standard': { version: 1, vendor: 'toolhost', validate, jsonSchema },
  } as StandardSchema;
}

/** The schema of an object whose one key has the schema `source`. */
export function underKey(name: string, source: StandardSchema): StandardSchema {
  const moved = (schema: JsonObject): JsonObject => ({
    ...mapSubschemas(schema, moved),
    ...(typeof schema.$ref === 'string' && { $ref: `#/properties/${name}${schema.$ref.slice(1)}` }),
  });
  const properties = { [name]: moved(jsonSchemaOf(source)) };
  return fromJsonSchema({
    type: 'object',
    properties,
    required: takesAbsent(source) ? [] : [name],
  });
}

function takesAbsent(source: StandardSchema): boolean {
  const standard = source['~standard'] as StandardSchemaV1.Props;
  try {
    return !(ignoreRejection(standard.validate(undefined)) as StandardSchemaV1.FailureResult)
      .issues;
  } catch {
    return false;
  }
}
