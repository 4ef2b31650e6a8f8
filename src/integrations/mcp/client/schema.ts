import { Ajv2020 } from 'ajv/dist/2020';
import { copyJson, isRecord, quote } from '../../../core';
import type { JsonObject } from '../../../core';
import { allSchemas, upgrade } from './dialects';
import { apiNames } from './names';

const META_SCHEMA = 'https://json-schema.org/draft/2020-12/schema';
const NOT_IN_KEY = /[^\w.-]/gu;
const NOT_AT_ROOT = ['anyOf', 'oneOf', 'allOf', '$ref'];
const DEPENDS_ON_KEYS = /^(patternProperties|propertyNames|dependen.*|if|not|enum|const)$/;
const POINTS_AT_DEFINITION = /^#\/(\$defs|definitions)\//;

const ajv = new Ajv2020({ strict: false, validateFormats: false, logger: false });

/** A tool's input as Claude is offered it, and the way back to the server's arguments. */
interface AdaptedSchema {
  schema: JsonObject;
  toArguments: (input: JsonObject) => JsonObject;
}

/**
 * Rewrites a schema so that the API accepts it. Throws if that would change what it allows.
 * `argumentsSchema` is the server's own schema, in draft 2020-12.
 */
export function adaptSchema(inputSchema: unknown): AdaptedSchema & { argumentsSchema: JsonObject } {
  const schema = copyJson(inputSchema ?? {});
  if (!isRecord(schema)) throw new Error('its schema is not an object');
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
  const adapted = NOT_AT_ROOT.some((key) => key in schema) ? wrapped(schema) : renamed(schema);
  for (const { properties } of allSchemas(adapted.schema)) {
    const [key] = changedKeys(properties).keys();
    if (key !== undefined) throw new Error(`the API does not accept the property ${quote(key)}`);
  }
  return { ...adapted, argumentsSchema };
}

/** The API takes no union at the root, so the whole input moves under one property. */
function wrapped(root: JsonObject): AdaptedSchema {
  for (const schema of allSchemas(root)) {
    if (pointsIntoInput(schema)) schema.$ref = `#/properties/input${schema.$ref.slice(1)}`;
  }
  const { $id, $defs, definitions, ...input } = root;
  return {
    schema: {
      $id,
      type: 'object',
      properties: { input },
      required: ['input'],
      additionalProperties: false,
      $defs,
      definitions,
    },
    toArguments: (sent) => sent.input as JsonObject,
  };
}

/** Renames top-level properties such as `$filter`, unless another keyword depends on their names. */
function renamed(root: JsonObject): AdaptedSchema {
  const names = changedKeys(root.properties);
  const isFixed =
    Object.keys(root).some((keyword) => DEPENDS_ON_KEYS.test(keyword)) ||
    allSchemas(root).some(pointsIntoInput);
  if (names.size === 0 || isFixed) return { schema: root, toArguments: (sent) => sent };
  const originals = new Map([...names].map(([original, name]) => [name, original]));
  return {
    schema: {
      ...root,
      properties: withKeys(root.properties as JsonObject, names),
      required: (root.required as string[] | undefined)?.map((key) => names.get(key) ?? key),
    },
    toArguments(sent) {
      // An open schema would let the original name through unchecked, beside the new one.
      const issues = [...names]
        .filter(([original]) => Object.hasOwn(sent, original))
        .map(([original, name]) => ({ path: [original], message: `must be sent as ${name}` }));
      if (issues.length > 0) throw Object.assign(new Error('Invalid input'), { issues });
      return withKeys(sent, originals);
    },
  };
}

/** The keys that the API does not accept, each with its replacement. */
function changedKeys(properties: unknown): Map<string, string> {
  const names = apiNames(Object.keys(properties ?? {}), NOT_IN_KEY);
  return new Map([...names].filter(([original, name]) => original !== name));
}

function withKeys(object: JsonObject, names: Map<string, string>): JsonObject {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [names.get(key) ?? key, value]),
  );
}

function pointsIntoInput(schema: JsonObject): schema is JsonObject & { $ref: string } {
  const { $ref } = schema;
  return typeof $ref === 'string' && /^#(\/|$)/.test($ref) && !POINTS_AT_DEFINITION.test($ref);
}
