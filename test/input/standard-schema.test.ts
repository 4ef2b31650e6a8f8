import { toStandardJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { z } from 'zod';
import { definitionProblems, probe } from './harness';

const LIBRARIES = {
  zod: z.object({
    userId: z.string().transform((id) => id.toUpperCase()),
    limit: z.int().min(1).default(10),
    email: z.email().optional(),
    item: z.object({ state: z.enum(['OPEN']) }).optional(),
  }),
  valibot: toStandardJsonSchema(
    v.object({
      userId: v.pipe(
        v.string(),
        v.transform((id) => id.toUpperCase()),
      ),
      limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 10),
      email: v.optional(v.pipe(v.string(), v.email())),
      item: v.optional(v.object({ state: v.picklist(['OPEN']) })),
    }),
  ),
};

describe.each(Object.entries(LIBRARIES))('%s', (_, input) => {
  const tool = probe(input);

  test('gives a small, closed schema', () => {
    expect(tool.faults).toEqual([]);
    expect(probe(input, { strict: true }).faults).toEqual([]);
    expect(tool.schema).toMatchObject({ required: ['userId'], additionalProperties: false });
    expect(tool.schema).not.toHaveProperty('$schema');
    expect(tool.schema.properties.limit).toEqual({ type: 'integer', minimum: 1, default: 10 });
    expect(tool.schema.properties.email).toEqual({ type: 'string', format: 'email' });
  });

  test("repairs, then gives the method the library's output", async () => {
    expect(
      await probe(input, { readOnly: true }).value({
        user_id: 'u',
        limit: null,
        email: '',
        item: '{"state":"open"}',
      }),
    ).toEqual({
      userId: 'U',
      limit: 10,
      item: { state: 'OPEN' },
    });
  });

  test('refuses a key that the library would strip', async () => {
    expect(await tool.problems({ userId: 'u', item: { state: 'OPEN', x: 1 } })).toEqual([
      'item.x: unknown key; the keys are "state"',
    ]);
  });

  test("gives the library's complaints with path and value, briefly", async () => {
    const [limit, email] = await tool.problems({ userId: 'u', limit: -7, email: 'x'.repeat(500) });
    expect(limit).toMatch(/^limit: .*(got|received) -7$/);
    expect(email).toMatch(/^email: .*[^x]x{78,80}…/);
  });
});

test.each([
  ['a pattern', z.string().regex(/^a/), '', undefined],
  ['a pattern that allows it', z.string().regex(/^a*$/), '', ''],
  ['a nullable text', z.string().min(1).nullable(), '', undefined],
  ['a union that allows it', z.union([z.literal(''), z.email()]), '', ''],
  ['a union of other types', z.union([z.number(), z.boolean()]), '', undefined],
  ['a union without null', z.union([z.number(), z.string()]), null, undefined],
])('an empty value is dropped only where it is not valid: %s', async (_, field, sent, value) => {
  const input = z.object({ a: field.optional() });
  expect(await probe(input, { readOnly: true }).value({ a: sent })).toEqual({ a: value });
  expect((await probe(input).send({ a: sent })).ok).toBe(value !== undefined);
});

test('an async refinement is awaited', async () => {
  const tool = probe(
    z.object({ name: z.string().refine(async (name) => name !== 'ada', 'is taken') }),
  );
  expect(await tool.problems({ name: 'ada' })).toEqual(['name: is taken, got "ada"']);
  expect(await tool.problems({ name: 'bo' })).toEqual([]);
});

test('an object that asks for other keys keeps them', async () => {
  const input = { a: 1, b: { c: 2 } };
  expect(await probe(z.looseObject({ a: z.number() })).value(input)).toEqual(input);
});

test('recursive schemas and tagged unions are repaired at depth', async () => {
  const shape = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('dot') }),
    z.object({ kind: z.literal('box'), side: z.number() }),
  ]);
  const Node: z.ZodType = z.object({ shape, next: z.lazy(() => Node).optional() });
  const tool = probe(Node);
  expect(tool.faults).toEqual([]);
  const { next } = await tool.value({
    shape: { kind: 'dot' },
    next: { shape: { kind: 'BOX', side: '2' } },
  });
  expect(next).toEqual({ shape: { kind: 'box', side: 2 } });
});

test.each([
  [z.string(), /its input is not one object\. Wrap the schema in an object\.$/],
  [
    z.object({ at: z.object({ id: z.bigint() }) }),
    /its field at\.id has the type bigint, which JSON cannot hold\. Use a type/,
  ],
  [
    z.object({ a: z.object({ 'b c': z.string() }) }),
    /the API does not take the name "b c"\. Give the key a name of/,
  ],
  [v.object({}), /this valibot schema cannot give its JSON Schema\. .*toStandardJsonSchema/],
])('a schema that the API could not take is a definition error (%#)', (input, problem) => {
  expect(definitionProblems(input)).toEqual([
    expect.stringMatching(`^Tools\\.probe: ${problem.source}`),
  ]);
});

describe("zod's dates", () => {
  const text = '2030-01-02T09:00:00+01:00';
  const date = new Date(text);

  test.each([z.date(), z.coerce.date()])('are date-times (%#)', async (at) => {
    const tool = probe(z.object({ at: at.min(new Date('2030-01-01')) }));
    expect(tool.schema.properties.at).toEqual({ type: 'string', format: 'date-time' });
    expect(await tool.value({ at: text })).toEqual({ at: date });
    for (const wrong of [true, '2030-02-30T00:00:00Z', '2020-01-01T00:00:00Z']) {
      expect(await tool.problems({ at: wrong })).toEqual([expect.stringMatching(/^at: /)]);
    }
  });

  test.each<[z.ZodType, unknown, unknown]>([
    [z.array(z.date().nullable()), [text, null], [date, null]],
    [z.record(z.string(), z.date()), { a: text }, { a: date }],
    [z.tuple([z.string(), z.date()]), [text, text], [text, date]],
    [z.union([z.date(), z.literal('now')]), text, date],
    [
      z.union([
        z.object({ k: z.literal(1), at: z.date() }),
        z.object({ k: z.literal(2), at: z.string() }),
      ]),
      { k: 2, at: text },
      { k: 2, at: text },
    ],
  ])('may be anywhere (%#)', async (schema, sent, value) => {
    const tool = probe(z.object({ v: schema }));
    expect(JSON.stringify(tool.schema)).not.toContain('x-date');
    expect(await tool.value({ v: sent })).toEqual({ v: value });
  });
});
