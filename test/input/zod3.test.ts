import { z } from 'zod/v3';
import { ajvCheck, definitionProblems, probe } from './harness';

enum Size {
  Small = 1,
  Large = 2,
}
const tree: z.ZodTypeAny = z.lazy(() => z.object({ children: z.array(tree) }));

// Each kind of schema, a value that it takes and one that it refuses.
const KINDS: [string, z.ZodTypeAny, unknown, unknown][] = [
  ['length', z.string().min(2).max(3), 'ab', 'abcd'],
  ['format', z.string().email(), 'a@b.test', 'a'],
  ['pattern', z.string().regex(/^a/), 'ab', 'ba'],
  ['integer', z.number().int().positive(), 1, 0],
  ['multiple', z.number().multipleOf(5).lte(10), 10, 15],
  ['enum', z.enum(['a', 'b']), 'a', 'c'],
  ['native enum', z.nativeEnum(Size), 2, 'Large'],
  ['literal', z.literal(true), true, false],
  ['array', z.array(z.string()).nonempty(), ['a'], []],
  ['tuple', z.tuple([z.string(), z.number()]), ['a', 1], ['a', 1, 2]],
  ['record', z.record(z.boolean()), { a: true }, { a: 1 }],
  ['open object', z.object({ a: z.string() }).passthrough(), { a: 'a', b: 1 }, { b: 1 }],
  ['catchall', z.object({}).catchall(z.boolean()), { a: true }, { a: 1 }],
  ['union', z.union([z.boolean(), z.null()]), null, 1],
  [
    'tagged union',
    z.discriminatedUnion('is', [
      z.object({ is: z.literal('a') }),
      z.object({ is: z.literal('b') }),
    ]),
    { is: 'b' },
    { is: 'c' },
  ],
  [
    'intersection',
    z.object({ a: z.string() }).and(z.object({ b: z.string() })),
    { a: '', b: '' },
    { a: '' },
  ],
  ['wrappers', z.string().refine(Boolean).brand('Id').pipe(z.any()).readonly().nullable(), null, 1],
  ['recursion', tree, { children: [{ children: [] }] }, { children: [{}] }],
];

test.each(KINDS)('the schema and the parser agree with zod 3 on: %s', async (_, one, good, bad) => {
  const tool = probe(z.object({ one }));
  const fits = ajvCheck(tool.schema);
  expect([fits({ one: good }), fits({ one: bad })]).toEqual([true, false]);
  expect(await tool.value({ one: good })).toEqual({ one: good });
});

test('keeps descriptions and fixed defaults, and gives the method a Date', async () => {
  let ids = 0;
  const tool = probe(
    z.object({
      at: z.date().describe('When.'),
      limit: z.number().default(10),
      id: z.number().default(() => ++ids),
      note: z.string().optional().transform(String),
    }),
  );
  expect(tool.schema.required).toEqual(['at']);
  expect(tool.schema.properties).toEqual({
    at: { type: 'string', format: 'date-time', description: 'When.' },
    limit: { type: 'number', default: 10 },
    id: { type: 'number' },
    note: { type: 'string' },
  });
  const at = '2030-01-02T09:00:00Z';
  expect(await tool.value({ at })).toMatchObject({ at: new Date(at), limit: 10 });
});

test('names a field that JSON cannot hold', () => {
  expect(definitionProblems(z.object({ a: z.object({ b: z.bigint() }) }))).toEqual([
    expect.stringContaining('its field a.b has the type bigint'),
  ]);
});
