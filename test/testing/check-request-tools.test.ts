import { checkRequest } from 'toolhost/testing';
import { request, tool, withTools } from './requests';

const withSchema = (schema: object, fields = {}) =>
  withTools(tool({ input_schema: { type: 'object', ...schema }, ...fields }));
const strict = (a: object, root = {}) =>
  withSchema({ properties: { a }, additionalProperties: false, ...root }, { strict: true });
const closed = (properties: object) => ({
  type: 'object',
  properties,
  additionalProperties: false,
});
const numberA = { properties: { a: { type: 'number' } } };
const SCHEMA = 'tools.0.input_schema';
const A = `${SCHEMA}.properties.a`;

describe('refuses', () => {
  test.each<[string, unknown, string]>([
    ['a name with a dot', withTools(tool({ name: 'a.b' })), 'tools.0.name: "a.b" must match'],
    ['a name of 129 characters', withTools(tool({ name: 'a'.repeat(129) })), 'tools.0.name:'],
    ['no name', withTools(tool({ name: undefined })), 'tools.0.name: nothing must match'],
    ['one name twice', withTools(tool(), tool()), 'tools.1.name: "add" is the name of an earlier'],
    ['no schema', withTools({ name: 'add' }), `${SCHEMA}: must be an object`],
    ['an invalid schema', withSchema({ properties: { a: { type: 'int' } } }), `${A}.type: must`],
    ['a draft 7 tuple', withSchema({ properties: { a: { items: [{}] } } }), `${A}.items: must`],
    ['a root that is no object', withSchema({ type: 'array' }), `${SCHEMA}.type: must be "object"`],
    ['a root anyOf', withSchema({ anyOf: [{}] }), `${SCHEMA}.anyOf: is not allowed at the root`],
    ['a root oneOf', withSchema({ oneOf: [{}] }), `${SCHEMA}.oneOf: is not allowed at the root`],
    ['a root allOf', withSchema({ allOf: [{}] }), `${SCHEMA}.allOf: is not allowed at the root`],
    ['a key with a space', withSchema({ properties: { 'a b': {} } }), `${SCHEMA}.properties: the`],
    ['a key of 65 characters', withSchema({ properties: { ['k'.repeat(65)]: {} } }), SCHEMA],
    ['a nested bad key', withSchema({ properties: { a: closed({ $b: {} }) } }), `${A}.properties:`],
    [
      'an example that breaks the schema',
      withSchema(numberA, { input_examples: [{ a: 1 }, { a: 'x' }] }),
      'tools.0.input_examples.1.a: must be number',
    ],
    [
      'examples for a dangling reference',
      withSchema({ properties: { a: { $ref: '#/$defs/gone' } } }, { input_examples: [{}] }),
      `${SCHEMA}: can't resolve reference #/$defs/gone`,
    ],
    ['every tool deferred', withTools(tool({ defer_loading: true })), 'tools: every tool'],
    ['tools: null', request({ tools: null }), 'tools: must be a list, not null'],
    [
      'a choice of an absent tool',
      request({ tools: [tool()], tool_choice: { type: 'tool', name: 'sub' } }),
      'tool_choice.name: "sub" is not among the tools',
    ],
    [
      'a breakpoint on a deferred tool',
      withTools(tool({ defer_loading: true, cache_control: {} }), tool({ name: 'b' })),
      'tools.0.cache_control: a deferred tool',
    ],
  ])('%s', (_name, body, problem) => {
    expect(checkRequest(body)).toEqual([expect.stringContaining(problem)]);
  });
});

describe('refuses in a strict tool', () => {
  test.each<[string, object]>([
    ['additionalProperties', { type: 'object' }],
    ['items.additionalProperties', { type: 'array', items: { type: ['object', 'null'] } }],
    ['$ref', { $ref: '#' }],
    ['oneOf', { oneOf: [{ type: 'string' }] }],
    ['not', { not: { type: 'string' } }],
    ['anyOf', { type: 'string', anyOf: [{ const: 'a' }] }],
    ['anyOf.0.minimum', { anyOf: [{ minimum: 0 }] }],
    ['maximum', { maximum: 1 }],
    ['exclusiveMinimum', { exclusiveMinimum: 1 }],
    ['exclusiveMaximum', { exclusiveMaximum: 1 }],
    ['multipleOf', { multipleOf: 2 }],
    ['minLength', { minLength: 1 }],
    ['maxLength', { maxLength: 1 }],
    ['minItems', { minItems: 2 }],
    ['maxItems', { maxItems: 2 }],
    ['uniqueItems', { uniqueItems: true }],
    ['pattern', { pattern: 'a(?=b)' }],
    ['pattern', { pattern: '(?<!a)b' }],
    ['pattern', { pattern: '(a)\\1' }],
    ['pattern', { pattern: '(?<x>a)\\k<x>' }],
    ['format', { format: 'uri-reference' }],
  ])('%s of %j', (path, schema) => {
    expect(checkRequest(strict(schema))).toEqual([expect.stringContaining(`${A}.${path}: `)]);
    expect(checkRequest(withSchema({ properties: { a: schema } }))).toEqual([]);
  });

  test('an open root', () => {
    expect(checkRequest(withSchema({}, { strict: true }))).toEqual([
      `${SCHEMA}.additionalProperties: must be false in a strict tool`,
    ]);
  });

  test('recursion through two definitions', () => {
    const $defs = { x: closed({ y: { $ref: '#/$defs/y' } }), y: { items: { $ref: '#/$defs/x' } } };

    expect(checkRequest(strict({ $ref: '#/$defs/x' }, { $defs }))).toEqual([
      `${SCHEMA}.$defs.x.properties.y.$ref: a strict tool's schema cannot be recursive`,
      `${SCHEMA}.$defs.y.items.$ref: a strict tool's schema cannot be recursive`,
    ]);
  });
});

describe('accepts', () => {
  const many = (count: number, value: object) =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, value]));
  const shared = { $ref: '#/$defs/id' };
  const identified = (name: string, type: string) =>
    tool({ name, input_schema: { $id: 'x', type: 'object', title: type }, input_examples: [{}] });

  test.each<[string, unknown]>([
    ['an empty tool list', withTools()],
    ['a name of 128 characters', withTools(tool({ name: 'a'.repeat(128) }))],
    ["the nulls of the SDK's mcpTool", withSchema({ properties: null, required: null })],
    [
      'a schema that names draft 7',
      withSchema({ $schema: 'http://json-schema.org/draft-07/schema#' }, { input_examples: [{}] }),
    ],
    ['two schemas with one $id', withTools(identified('a', 'first'), identified('b', 'second'))],
    [
      'an example that misses a format',
      withSchema({ properties: { a: { format: 'email' } } }, { input_examples: [{ a: 'x' }] }),
    ],
    [
      'toolsets, which have no name',
      withTools({ type: 'browser_toolset_20260801' }, { type: 'computer_toolset_20260801' }),
    ],
    [
      'deferred tools beside a search tool',
      withTools(tool({ defer_loading: true }), {
        type: 'tool_search_tool_bm25_20251119',
        name: 'tool_search_tool_bm25',
      }),
    ],
    ['strict: minItems 1', strict({ type: 'array', minItems: 1 })],
    ['strict: a listed format', strict({ type: 'string', format: 'uuid' })],
    ['strict: anyOf alone', strict({ anyOf: [{ type: 'string' }, { type: 'null' }] })],
    ['strict: literals that look like lookaround', strict({ pattern: '\\(?=[(?!](?:a)\\\\1' })],
    ['strict: properties named like keywords', strict(closed({ minimum: {}, not: {} }))],
    ['strict: a default that holds keywords', strict({ default: { minimum: 1 } })],
    [
      'strict: a definition used twice',
      strict(closed({ x: shared, y: shared }), { $defs: { id: {} } }),
    ],
    ['strict: over the parameter budgets', strict(closed(many(30, { type: ['string', 'null'] })))],
    [
      'strict: over the tool budget',
      withTools(
        ...Object.keys(many(21, {})).map((name) =>
          tool({ name, strict: true, input_schema: closed({}) }),
        ),
      ),
    ],
  ])('%s', (_name, body) => {
    expect(checkRequest(body)).toEqual([]);
  });
});

test('a remembered verdict names the place where the tool now stands', () => {
  const bad = tool({ input_schema: { type: 'string' } });

  expect(checkRequest(withTools(bad))[0]).toMatch(/^tools\.0\./);
  expect(checkRequest(withTools(tool({ name: 'b' }), bad))[0]).toMatch(/^tools\.1\./);
});
