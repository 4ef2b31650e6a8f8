import { Expose, plainToInstance, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { definitionProblems, dto, probe } from '../harness';

const by = (change: (value: any) => unknown) => Transform(({ value }) => change(value));
const strings = cv.IsString({ each: true });

test('a @Transform runs after the type check and before the rules', async () => {
  const tool = probe(dto({ name: [by((name) => name.trim()), cv.Length(1, 2)] }));
  expect(await tool.value({ name: ' ab ' })).toEqual({ name: 'ab' });
  expect(await tool.problems({ name: 1 })).toEqual(['name: expected a string, got 1']);
  expect(await tool.problems({ name: ' ' })).toEqual([expect.stringContaining('longer than')]);
});

test('one that changes its value in place leaves the input alone', async () => {
  const tool = probe(dto({ tags: [by((tags) => tags.sort()), strings] }));
  expect(await tool.value({ tags: ['b', 'a'] })).toEqual({ tags: ['a', 'b'] });
});

test('one that throws refuses the call', async () => {
  const tool = probe(dto({ at: [by((text) => new URL(text)), Param({ type: String })] }));
  expect(await tool.problems({ at: 'x' })).toEqual([
    'at: could not be checked ([TypeError ERR_INVALID_URL: message withheld])',
  ]);
});

test('one may stand in rules', async () => {
  const param = Param({ type: String, rules: [by((text) => text.trim())] });
  expect(await probe(dto({ v: [Expose(), param] })).value({ v: ' a ' })).toEqual({ v: 'a' });
});

test.each([
  ['@Type', Type(() => Date)],
  ['a @Transform', by((text) => new Date(text.trim()))],
])('a date made by %s is checked first', async (_, make) => {
  const tool = probe(dto({ at: [make, cv.IsDate()] }));
  expect(await tool.value({ at: '2030-01-02T00:00:00Z' })).toEqual({ at: new Date('2030-01-02') });
  for (const at of [true, '2030-02-30T00:00:00Z']) {
    expect(await tool.problems({ at })).toEqual([
      `at: expected a date and time with its zone, like "2030-01-02T09:00:00+01:00", got ${JSON.stringify(at)}`,
    ]);
  }
});

describe('one that reads another form of the value gets that form', () => {
  enum Role {
    admin = 1,
    user = 2,
  }
  enum Size {
    Small = 's',
    Large = 'l',
  }
  const roleOf = (name: string) => Role[name as 'admin'];
  const roles = cv.IsEnum(Role, { each: true });
  const at = '2030-05-06T23:30:00-02:00';

  test.each<[string, Function[], unknown, unknown]>([
    ["a member's name", [by(roleOf), cv.IsEnum(Role)], 2, 2],
    ["a text member's name", [by((name) => Size[name as 'Small']), cv.IsEnum(Size)], 'l', 'l'],
    ['a list of names', [by((names) => names.map(roleOf)), roles], [2, 1], [2, 1]],
    ['names in one text', [by((text) => text.split('|').map(roleOf)), roles], [2, 1], [2, 1]],
    ['no names', [by((text) => text.split('|').map(roleOf)), roles], [], []],
    ['seconds', [by((time) => new Date(time * 1000)), cv.IsDate()], at, new Date(at)],
    ['milliseconds', [by((time) => new Date(parseInt(time))), cv.IsDate()], at, new Date(at)],
    [
      'a day',
      [by((day) => new Date(`${day}T00:00:00Z`)), cv.IsDate()],
      at,
      new Date('2030-05-06T00:00:00Z'),
    ],
  ])('%s', async (_, decorators, v, expected) => {
    expect(await probe(dto({ v: decorators })).value({ v })).toEqual({ v: expected });
  });
});

describe('one that was written for query strings gets that spelling', () => {
  const split = by((value) => value.split(','));
  const flag = cv.IsBoolean();

  test.each<[string, Function[], unknown[]]>([
    ["value === 'true'", [by((value) => value === 'true'), flag], [true, false]],
    ["value !== 'false'", [by((value) => value !== 'false'), flag], [true, false]],
    [
      '@Type(() => String)',
      [Type(() => String), by((value) => value === 'true'), flag],
      [true, false],
    ],
    ['obj[key]', [Transform(({ obj, key }) => obj[key] === '1'), flag], [true, false]],
    ["split(',')", [split, strings], [['a', 'b'], ['a b'], []]],
    ["split('|')", [by((value) => value.split('|')), strings], [['a,b', 'c']]],
    ['a split at a pattern', [by((value) => value.split(/\s*;\s*/)), strings], [['a', 'b']]],
    ['a split of numbers', [split, cv.IsInt({ each: true })], [[1, 20]]],
    ['a split of enum values', [split, cv.IsIn(['x', 'y'], { each: true })], [['y', 'x']]],
    [
      'a split and a filter',
      [by((value) => value.split('~').filter(cv.isEmail)), strings],
      [['a@example.com']],
    ],
    ["value === 'Y'", [by((value) => value === 'Y'), flag], [true, false]],
    ['a flag of no known type', [by((value) => value === 'true'), cv.Allow()], [true, false]],
    ['a list of no known type', [split, cv.Allow()], [['a', 'b'], []]],
    ['JSON of no known type', [by(JSON.parse), cv.Allow()], [{ a: 1 }, ['a,b'], true]],
    ['JSON.parse', [by(JSON.parse), cv.IsObject()], [{ a: [1] }]],
    ['JSON.parse of a list', [by(JSON.parse), strings], [['a,b'], []]],
    ['trim', [by((value) => Number(value.trim())), cv.IsNumber()], [7, -1.5]],
  ])('%s', async (_, decorators, values) => {
    const tool = probe(dto({ v: decorators }));
    for (const v of values) expect(await tool.value({ v })).toEqual({ v });
  });

  test('an item that holds the separator is an error', async () => {
    const tool = probe(dto({ v: [split, strings] }));
    expect(tool.schema.properties.v.description).toBe('no item may contain ","');
    expect(await tool.problems({ v: ['a', 'b,c'] })).toEqual([
      'v: no item may contain ",", which separates the items, got "b,c"',
    ]);
  });

  test.each([
    ['a loose list', cv.IsArray()],
    ['a loose field', cv.Allow()],
  ])('in %s, so is an item that has no text', async (_, rule) => {
    const tool = probe(dto({ v: [split, rule] }));
    expect(await tool.problems({ v: [{}] })).toEqual([
      expect.stringContaining('each item must be'),
    ]);
    expect(await tool.problems({ v: ['a,b'] })).toEqual([
      expect.stringContaining('no item may contain'),
    ]);
  });

  test('but one that inverts a flag does not', async () => {
    const tool = probe(dto({ v: [by((value) => !value), flag] }));
    expect([await tool.value({ v: true }), await tool.value({ v: false })]).toEqual([
      { v: false },
      { v: true },
    ]);
  });

  test('a class that is parsed from JSON text is still checked', async () => {
    const Sort = dto({ by: [cv.MinLength(2)] });
    const parse = by((text) => plainToInstance(Sort, JSON.parse(text)));
    const tool = probe(dto({ sort: [parse, cv.ValidateNested(), Type(() => Sort)] }));
    expect((await tool.value({ sort: { by: 'id' } })).sort).toStrictEqual(
      plainToInstance(Sort, { by: 'id' }),
    );
    expect(await tool.problems({ sort: { by: 'x' } })).toEqual([
      expect.stringMatching(/^sort\.by: /),
    ]);
  });
});

describe('with @Expose, one runs on an absent field', () => {
  test('and its result is the value', async () => {
    const tool = probe(dto({ size: [Expose(), by((value) => value ?? 25), cv.IsInt()] }));
    expect(tool.schema.required).toBeUndefined();
    expect(await tool.value({})).toEqual({ size: 25 });
    expect(await tool.value({ size: 3 })).toEqual({ size: 3 });
  });

  test('and its result is checked', async () => {
    const double = Transform(({ value, obj }) => value ?? obj.n * 2);
    const tool = probe(
      dto({ n: [cv.IsInt()], twice: [Expose(), double, cv.IsOptional(), cv.Max(9)] }),
    );
    expect(await tool.value({ n: 4 })).toEqual({ n: 4, twice: 8 });
    expect(await tool.problems({ n: 5 })).toEqual(['twice: must not be greater than 9']);
  });

  test.each([(value: any) => value.trim(), Number, String])(
    'unless it never expected that (%#)',
    async (change) => {
      const tool = probe(dto({ v: [Expose(), by(change), cv.IsOptional(), cv.IsString()] }));
      expect(await tool.value({})).toEqual({});
    },
  );

  test('and without @Expose it does not, as in class-transformer', async () => {
    const tool = probe(dto({ size: [by((value) => value ?? 25), cv.IsOptional(), cv.IsInt()] }));
    expect(await tool.value({})).toEqual({});
  });
});

test.each([
  [by((value) => value === 'true' || value === true), cv.IsBoolean(), true],
  [by((value) => (typeof value === 'string' ? value.split(',') : value)), strings, ['a']],
  [by((value) => parseInt(value, 10)), cv.IsInt(), 7],
  [by((value) => Math.min(Number(value), 100)), cv.IsInt(), 7],
  [Type(() => Number), cv.IsInt(), 7],
  [Type(() => Boolean), cv.IsBoolean(), false],
])('one that lets typed values through is kept (%#)', async (transform, rule, v) => {
  expect(await probe(dto({ v: [transform, rule] })).value({ v })).toEqual({ v });
});

test('one that maps a list of objects is not tried on other items', async () => {
  const Tag = dto({ name: [cv.IsString()] });
  const named = by((value) =>
    typeof value === 'string' ? JSON.parse(value) : value.filter((tag: any) => tag.name.trim()),
  );
  const tool = probe(dto({ tags: [named, cv.IsArray(), Type(() => Tag)] }));
  expect(await tool.value({ tags: [{ name: ' ' }, { name: 'a' }] })).toEqual({
    tags: [{ name: 'a' }],
  });
});

test('an async one that fails on a sample leaves no unhandled rejection', () => {
  const failure = Promise.reject(new Error('No service yet'));
  const then = jest.spyOn(failure, 'then');
  expect(definitionProblems(dto({ v: [by(() => failure), cv.IsInt()] }))).toEqual([]);
  expect(then).toHaveBeenCalledWith(undefined, expect.any(Function));
});
