import { Expose, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { z } from 'zod';
import { Problems, WITHHELD } from '../../src/core';
import { buildRouteInput, parseInput, type RoutePart } from '../../src/input';
import { ajvCheck, dto } from './harness';

function route(parts: RoutePart[], options: object = {}) {
  const problems = new Problems();
  const input = buildRouteInput({ where: 'Orders.update', parts, ...options }, problems)!;
  problems.throwIfAny();
  const send = async (sent: unknown) => {
    const ctx: any = { toolName: 'update', context: 'u-1' };
    const parsed = await parseInput(input, sent, { mayRepair: true, access: 'write', ctx });
    if (parsed.problemCount === 0) return input.partsOf(parsed.value);
    return parsed.problems.map(({ path, message }) => `${path}: ${message}`);
  };
  return { schema: input.schema as any, send };
}

const id: RoutePart = { source: 'path', name: 'id', options: { type: 'integer' } };
const by = (change: (value: any) => unknown) => Transform(({ value }) => change(value));

test("is one flat object, and the app's transforms, initialisers and rules do not run", async () => {
  const validate = jest.fn(() => false);
  class Body {
    @by((name) => name.trim())
    @cv.ValidateBy({ name: 'isFree', validator: { validate } })
    name!: string;
    @Expose({ name: 'due_at' }) @cv.IsDate() dueAt!: Date;
    @cv.IsInt() size = 5;
  }
  const Query = dto({
    all: [by((value) => value === '1'), cv.IsBoolean()],
    $in: [
      by((value) => (Array.isArray(value) ? value : value.split(','))),
      cv.IsString({ each: true }),
    ],
  });
  const { send } = route([id, { source: 'query', type: Query }, { source: 'body', type: Body }]);
  const body = { name: ' a ', due_at: '2030-01-02T09:00:00+01:00' };
  expect(await send({ id: '7', all: true, _in: ['a', 'b'], ...body })).toEqual({
    path: { id: 7 },
    query: { all: '1', $in: 'a,b' },
    body,
  });
  expect(await send({ id: 'x', all: true, _in: ['a,b'], ...body })).toEqual([
    'id: expected an integer, got "x"',
  ]);
  // Its transform takes a list too.
  expect(await send({ id: 7, all: true, _in: ['a,b'], ...body })).toHaveProperty('query.$in', [
    'a,b',
  ]);
  expect(validate).not.toHaveBeenCalled();
});

test('applies fields, with their rules, renames and values', async () => {
  const Line = dto({ sku: [cv.IsString()], by: [cv.IsString()] });
  const Body = dto({ lines: [cv.IsArray(), Type(() => Line)] });
  const fields = {
    id: { name: 'order_id', rules: [cv.Min(1)] },
    lines: { fields: { sku: { name: 'code' }, by: { value: (ctx: any) => ctx.context } } },
  };
  const { send } = route([id, { source: 'body', type: Body }], { fields });
  expect(await send({ order_id: 1, lines: [{ code: 'a' }] })).toEqual({
    path: { id: 1 },
    query: {},
    body: { lines: [{ sku: 'a', by: 'u-1' }] },
  });
  expect(await send({ order_id: 0, lines: [] })).toEqual([
    'order_id: must not be less than 1, got 0',
  ]);
  expect(() => route([id], { fields: { di: false } })).toThrow(
    '(fields.di): the input has no such field',
  );
});

test.each([
  ['a DTO', dto({ id: [cv.IsOptional(), cv.IsString()], note: [cv.IsOptional(), cv.IsString()] })],
  ['a schema', z.object({ id: z.string().optional(), note: z.string().optional() })],
])('puts %s under body if a name clashes', async (_, type) => {
  const parts: RoutePart[] = [id, { source: 'body', type }];
  const { schema, send } = route(parts, { fields: { note: { value: () => 'n' } } });
  expect([Object.keys(schema.properties), schema.required]).toEqual([['id', 'body'], ['id']]);
  expect(await send({ id: 1, body: { id: 'a' } })).toEqual({
    path: { id: 1 },
    query: {},
    body: { id: 'a', note: 'n' },
  });
  expect(await send({ id: 1 })).toMatchObject({ body: { note: 'n' } });
  const hidden = route(parts, { fields: { body: { fields: { id: false } } } });
  expect(await hidden.send({ id: 1, body: { id: 'a' } })).toEqual([
    expect.stringContaining('body.id: unknown key'),
  ]);
});

test.each<RoutePart>([
  { source: 'body', options: { type: ['integer'] } },
  { source: 'body', type: z.array(z.int()) },
])('puts a body that is no object under body (%#)', async (part) => {
  expect(await route([id, part]).send({ id: 1, body: ['2'] })).toMatchObject({ body: [2] });
});

test("keeps a schema's references working", () => {
  const Tree: z.ZodType = z.object({ n: z.int(), kids: z.lazy(() => z.array(Tree)) });
  const accepts = ajvCheck(route([id, { source: 'body', type: Tree }]).schema);
  expect([1, 'x'].map((n) => accepts({ id: 1, n: 1, kids: [{ n, kids: [] }] }))).toEqual([
    true,
    false,
  ]);
});

test('a write forwards the empty values that it can, and refuses the rest', async () => {
  const optional = [cv.IsOptional(), cv.IsString(), cv.IsNotEmpty()];
  const parts: RoutePart[] = [
    { source: 'query', type: dto({ only: optional }) },
    { source: 'body', type: dto({ photo: optional }) },
  ];
  expect(await route(parts).send({ photo: '' })).toMatchObject({ body: { photo: '' } });
  expect(await route(parts).send({ photo: null })).toEqual([
    expect.stringMatching(/^photo: cannot be null/),
  ]);
  const { send } = route(parts, { keepNull: true });
  expect(await send({ photo: null })).toMatchObject({ body: { photo: null } });
  expect(await send({ only: null })).toEqual([expect.stringMatching(/^only: cannot be null/)]);
});

test('a rounded id and the marker never reach a request', async () => {
  const { send } = route([
    { source: 'path', name: 'id', options: { type: Number } },
    { source: 'body', options: { type: Object } },
  ]);
  expect(await send({ id: JSON.parse('1234567890123456789'), body: { key: WITHHELD } })).toEqual([
    expect.stringMatching(/^id: is a number too long/),
    expect.stringMatching(/^body.key: holds .* Leave the field out$/),
  ]);
});
