import { Expose, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { definitionProblems, dto, probe } from './harness';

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
    expect.stringMatching(/^at: could not be checked \(Invalid URL/),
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

test.each([
  ["value === 'true'", by((value) => value === 'true'), cv.IsBoolean(), 'true'],
  ["value !== 'false'", by((value) => value !== 'false'), cv.IsBoolean(), 'false'],
  ['obj[key]', Transform(({ obj, key }) => obj[key] === '1'), cv.IsBoolean(), 'true'],
  ["split(',')", by((value) => value.split(',')), strings, '["1","2"]'],
  ['a split of numbers', by((value) => value.split(',')), cv.IsInt({ each: true }), '[1,2]'],
  ['JSON.parse', by(JSON.parse), cv.IsObject(), '{}'],
  ['trim', by((value) => Number(value.trim())), cv.IsInt(), '1'],
])('one for query strings, with %s, is a definition error', (_, transform, rule, typed) => {
  expect(definitionProblems(dto({ v: [transform, rule] }))).toEqual([
    `Dto.v: its @Transform expects query-string text, and would change or refuse ${typed}. Let typed values through: typeof value === 'string' ? … : value.`,
  ]);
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
