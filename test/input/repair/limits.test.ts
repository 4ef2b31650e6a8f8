import { Exclude, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { callTool, toolUse } from 'toolhost/testing';
import { dto, probe } from '../harness';
import { WAYS } from './ways';

const arrays = (depth: number) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

describe.each(Object.entries(WAYS))('the limits of a tool declared %s', (_, declare) => {
  describe.each([
    ['at the root', false],
    ['nested', true],
  ])('%s', (_, nested) => {
    const wrap = (row: unknown) => (nested ? { rows: [row] } : row);
    const [levels, chars] = nested ? [3, 'rowsdata'.length] : [1, 'data'.length];
    const tool = declare({ data: 'json?' }, nested);
    const problems = (data: unknown) => tool.problems(wrap({ data }));

    test('64 levels', async () => {
      const refusal = 'input: is nested deeper than the limit of 64 levels';
      expect(await problems(JSON.parse(arrays(64 - levels)))).toEqual([]);
      expect(await problems(JSON.parse(arrays(65 - levels)))).toEqual([refusal]);
      const abyss = wrap({ data: JSON.parse(arrays(100_000)) });
      expect((await tool.host.dispatch(toolUse('probe', abyss))).content).toContain(refusal);
    });

    test('200,000 values', async () => {
      expect(await problems(Array(200_000 - levels - 1).fill(0))).toEqual([]);
      expect(await problems(Array(200_000 - levels).fill(0))).toEqual([
        'input: holds more than the limit of 200,000 values',
      ]);
    });

    test('8,000,000 characters', async () => {
      expect(await problems('x'.repeat(8_000_000 - chars))).toEqual([]);
      expect(await problems('x'.repeat(8_000_001 - chars))).toEqual([
        'input: holds more than the limit of 8,000,000 characters',
      ]);
    });

    test('hold for JSON that comes as text', async () => {
      const [first] = await declare({ tags: 'string[]' }, nested).problems(
        wrap({ tags: arrays(100_000) }),
      );
      expect(first).toMatch(/tags: is nested deeper than the limit of 64 levels$/);
    });

    test('20 problems', async () => {
      const lines = await declare({ tags: 'string[]' }, nested).problems(
        wrap({ tags: Array(1020).fill(1) }),
      );
      expect(lines).toHaveLength(21);
      expect(lines.at(-1)).toBe('and 1,000 more problems');
    });

    test('80 characters of a value', async () => {
      const long = 'x'.repeat(5000);
      const typed = declare({ n: 'integer?', email: 'email?' }, nested);
      for (const row of [{ n: long }, { n: [long] }, { email: long }, { [long]: 1 }]) {
        const { text } = await typed.send(wrap(row));
        expect(text).toMatch(/x{70}/);
        expect(text).not.toMatch(/x{81}/);
      }
    });
  });
});

test('a long list of values or keys is written once', async () => {
  const codes = Array.from({ length: 40 }, (_, index) => `code_${index}`);
  const Row = dto(Object.fromEntries(codes.map((code) => [code, [cv.IsOptional(), cv.IsInt()]])));
  const inputs = [
    [[cv.IsIn(codes, { each: true })], 'other'],
    [[cv.IsArray(), Type(() => Row)], { other: 1 }],
  ] as const;
  for (const [rules, item] of inputs) {
    const { text } = await probe(dto({ list: [...rules] })).send({ list: Array(20).fill(item) });
    expect(text.match(/"code_39"/g)).toHaveLength(1);
    expect(text.match(/those listed above/g)).toHaveLength(19);
  }
});

test("a rule's own message quotes a long value once, and cut", async () => {
  const tool = probe(dto({ to: [cv.IsEmail({}, { message: '$value is no address' })] }));
  expect(await tool.problems({ to: 'x'.repeat(5000) })).toEqual([
    `to: ${'x'.repeat(79)}… is no address`,
  ]);
});

test('a refusal quotes an object as it was sent, without its hidden fields', async () => {
  class Item {
    @cv.IsInt() id!: number;
    @Exclude() key = 'secret';
  }
  const tool = probe(dto({ items: [cv.ArrayMinSize(2), Type(() => Item)] }));
  expect(await tool.problems({ items: [{ id: 1 }] })).toEqual([
    'items: must contain at least 2 elements, got [{"id":1}]',
  ]);
});

test('no other rule sees a value that is too long', async () => {
  const tool = probe(dto({ code: [cv.Matches(/^a+$/), cv.MaxLength(3)] }));
  expect(await tool.problems({ code: 'bbbb' })).toEqual([expect.stringContaining('3 characters')]);
});

test('@ArrayUnique does not search the list once for each item', async () => {
  const plain = probe(dto({ ids: [cv.ArrayUnique(), cv.IsInt({ each: true })] }));
  const byLastDigit = probe(
    dto({ ids: [cv.ArrayUnique((id: number) => id % 10), cv.IsInt({ each: true })] }),
  );
  const ids = Array.from({ length: 1000 }, (_, index) => index);
  const search = jest.spyOn(Array.prototype, 'indexOf');
  const results = [
    await callTool(plain.host, 'probe', { ids }),
    await callTool(byLastDigit.host, 'probe', { ids }),
  ];
  const searches = search.mock.calls.length;
  search.mockRestore();
  expect(results.map((result) => result.is_error)).toEqual([false, true]);
  expect(searches).toBeLessThan(100);
  expect(await byLastDigit.problems({ ids: [1, 2] })).toEqual([]);
  expect(await plain.problems({ ids: [1, 2, 1] })).toHaveLength(1);
});
