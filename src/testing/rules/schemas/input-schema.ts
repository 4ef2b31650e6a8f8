import { Ajv2020, type ErrorObject, MissingRefError } from 'ajv/dist/2020';
import { isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { isCodeCaller, quote } from '../../request-parts';
import type { Part, RequestParts } from '../../request-parts';
import { checkStrictSchema, recursiveRefs } from './strict';
import { withDescendants } from './subschemas';

const META_SCHEMA = 'https://json-schema.org/draft/2020-12/schema';
const PROPERTY_KEY = /^[a-zA-Z0-9_.-]{1,64}$/;
const AJV_OPTIONS = { strict: false, validateFormats: false, logger: false } as const;
const MAX_CACHED_VERDICTS = 2000;

const metaValidator = new Ajv2020(AJV_OPTIONS);
// Every request repeats its tools, and compiling one schema costs more than a whole scripted run.
const verdicts = new Map<string, readonly string[]>();

/** What is wrong with a custom tool's schema and examples. Paths start at the tool. */
export function checkInputSchema(tool: JsonObject): readonly string[] {
  const key = JSON.stringify(tool);
  let verdict = verdicts.get(key);
  if (!verdict) {
    if (verdicts.size >= MAX_CACHED_VERDICTS) verdicts.clear();
    verdict = Array.from(judge(tool));
    verdicts.set(key, verdict);
  }
  return verdict;
}

/** What is wrong with `output_config.format`, which takes the same schemas as a strict tool. */
export function* checkOutputFormat({ body }: RequestParts): Iterable<string> {
  const config = body.output_config;
  if (!isRecord(config) || config.format == null) return;
  const { type, schema } = isRecord(config.format) ? config.format : ({} as JsonObject);
  const path = 'output_config.format';
  if (type !== 'json_schema') yield `${path}.type: must be "json_schema", not ${quote(type)}`;
  else if (!isRecord(schema)) yield `${path}.schema: must be an object, not ${quote(schema)}`;
  else {
    const root = { path: `${path}.schema`, value: schema };
    const invalid = findInvalidKeyword(root);
    yield* invalid ? [invalid] : checkStrictSchema(root, 'an output format');
  }
}

function findInvalidKeyword({ path, value: schema }: Part): string | undefined {
  if (metaValidator.validate(META_SCHEMA, schema)) return undefined;
  return `${describe(path, metaValidator.errors)} to be valid JSON Schema 2020-12`;
}

function* judge(tool: JsonObject): Iterable<string> {
  if (!isRecord(tool.input_schema)) {
    yield `input_schema: must be an object, not ${quote(tool.input_schema)}`;
    return;
  }
  const schema = asTheApiReadsIt(tool.input_schema);
  yield* checkRoot(schema);
  const root = { path: 'input_schema', value: schema };
  const invalid = findInvalidKeyword(root);
  if (invalid) {
    yield invalid;
    return;
  }
  for (const subschema of withDescendants(root)) yield* checkPropertyKeys(subschema);
  if (tool.strict === true) yield* checkStrictSchema(root, 'a strict tool');
  if ([tool.allowed_callers].flat().some(isCodeCaller)) {
    if (tool.strict === true) yield 'strict: a tool that code may call cannot be strict';
    for (const ref of recursiveRefs(root)) {
      yield `${ref}: a tool that code may call cannot have a recursive schema`;
    }
  }
  if (Array.isArray(tool.input_examples)) yield* checkExamples(schema, tool.input_examples);
  else if (tool.input_examples != null) yield 'input_examples: must be a list';
}

/** The SDK's `mcpTool` sends nulls here. `$schema` and `$async` would change how ajv validates. */
function asTheApiReadsIt(schema: JsonObject): JsonObject {
  return {
    ...schema,
    properties: schema.properties ?? {},
    required: schema.required ?? [],
    $schema: undefined,
    $async: undefined,
  };
}

function* checkRoot(schema: JsonObject): Iterable<string> {
  if (schema.type !== 'object') {
    yield `input_schema.type: must be "object", not ${quote(schema.type)}`;
  }
  for (const keyword of ['anyOf', 'oneOf', 'allOf']) {
    if (keyword in schema) yield `input_schema.${keyword}: is not allowed at the root`;
  }
}

function* checkPropertyKeys({ path, value: schema }: Part): Iterable<string> {
  for (const key of Object.keys(schema.properties ?? {})) {
    if (!PROPERTY_KEY.test(key)) {
      yield `${path}.properties: the key ${quote(key)} must match ${PROPERTY_KEY.source}`;
    }
  }
}

function* checkExamples(schema: JsonObject, examples: unknown[]): Iterable<string> {
  // An instance of its own, because ajv remembers each `$id` and two tools may share one.
  const ajv = new Ajv2020({ ...AJV_OPTIONS, meta: false, validateSchema: false });
  try {
    const validate = ajv.compile(schema);
    for (const [index, example] of examples.entries()) {
      if (!validate(example)) yield describe(`input_examples.${index}`, validate.errors);
    }
  } catch (error) {
    // Other failures are ajv's own limits, such as a pattern in another dialect, not the API's.
    if (error instanceof MissingRefError) yield `input_schema: ${error.message}`;
  }
}

function describe(path: string, errors: ErrorObject[] | null | undefined): string {
  const [first] = errors ?? [];
  return `${path}${first?.instancePath.replaceAll('/', '.') ?? ''}: ${first?.message}`;
}
