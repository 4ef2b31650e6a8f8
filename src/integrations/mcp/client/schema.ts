import { Ajv2020 } from 'ajv/dist/2020';
import { copyJson, isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { allSchemas, upgrade } from './dialects';
import { renameProperties } from './property-names';
import { referToDefinitions } from './references';

const META_SCHEMA = 'https://json-schema.org/draft/2020-12/schema';
const NOT_AT_ROOT = ['anyOf', 'oneOf', 'allOf', '$ref'];

const ajv = new Ajv2020({ strict: false, validateFormats: false, logger: false });

/** A tool's input as Claude is offered it, and the way back to the server's arguments. */
interface AdaptedSchema {
  schema: JsonObject;
  /** The server's own schema, in draft 2020-12. */
  argumentsSchema: JsonObject;
  toArguments: (input: JsonObject) => JsonObject;
}

/** Rewrites a schema so that the API accepts it. Throws if that would change what it allows. */
export function adaptSchema(inputSchema: unknown): AdaptedSchema {
  const schema = copyJson(inputSchema ?? {});
  if (!isRecord(schema)) throw new Error('its schema is not an object');
  referToDefinitions(schema);
  delete schema.nullable;
  allSchemas(schema).forEach(upgrade);
  if (!ajv.validate(META_SCHEMA, copyJson(schema))) {
    const reason = ajv.errorsText(ajv.errors?.slice(0, 1), { dataVar: 'inputSchema' });
    throw new Error(`its schema is not valid JSON Schema (${reason})`);
  }
  if (![schema.type ?? 'object'].flat().includes('object')) {
    throw new Error('its schema does not describe an object');
  }
  // The arguments of an MCP call are always an object.
  schema.type = 'object';

  const argumentsSchema = copyJson(schema);
  const restoreNames = renameProperties(schema);
  if (!NOT_AT_ROOT.some((key) => key in schema))
    return { schema, argumentsSchema, toArguments: restoreNames };

  // The API takes no union at the root, so the whole input moves under one property.
  const { $id, $defs, definitions, ...input } = schema;
  const wrapper = { type: 'object', properties: { input }, required: ['input'] };
  return {
    schema: { $id, ...wrapper, additionalProperties: false, $defs, definitions },
    argumentsSchema,
    toArguments: (sent) => restoreNames(sent.input as JsonObject),
  };
}
