import { Exclude, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { dto, probe } from '../harness';

describe('@ValidateIf', () => {
  const when = cv.ValidateIf((object) => object.mode === 'on');
  const toolWith = (...rules: Function[]) =>
    probe(dto({ mode: [cv.IsString()], v: [when, ...rules] }));

  test('puts rules in words, and applies them only if it holds', async () => {
    const tool = toolWith(cv.MinLength(3));
    expect(tool.schema.properties.v).toEqual({
      type: 'string',
      description: 'at least 3 characters',
    });
    expect(tool.schema.required).toEqual(['mode']);
    expect(await tool.problems({ mode: 'off' })).toEqual([]);
    expect(await tool.problems({ mode: 'off', v: 'a' })).toEqual([]);
    expect(await tool.problems({ mode: 'on' })).toEqual(['v: is required']);
    expect(await tool.problems({ mode: 'on', v: 'a' })).toHaveLength(1);
    expect(await tool.problems({ mode: 'off', v: 1 })).toEqual(['v: expected a string, got 1']);
  });

  test.each([cv.Equals(true), cv.IsIn([true])])(
    'does not turn a list of values into the type',
    async (rule) => {
      const tool = toolWith(rule);
      expect(tool.schema.properties.v).toEqual({ type: 'boolean', description: 'one of [true]' });
      expect(await tool.problems({ mode: 'off', v: false })).toEqual([]);
      expect(await tool.problems({ mode: 'on', v: false })).toHaveLength(1);
    },
  );

  test('can forbid a field', async () => {
    const tool = toolWith(
      cv.IsEmpty(),
      Type(() => String),
    );
    expect(await tool.problems({ mode: 'on' })).toEqual([]);
    expect(await tool.problems({ mode: 'on', v: 'a' })).toEqual(['v: must be empty, got "a"']);
    expect(await tool.problems({ mode: 'off', v: 'a' })).toEqual([]);
  });

  test('can demand a nested object', async () => {
    const Inner = dto({ n: [cv.IsInt()] });
    const tool = toolWith(
      cv.ValidateNested(),
      Type(() => Inner),
    );
    expect(await tool.problems({ mode: 'on' })).toEqual(['v: is required']);
    expect(await tool.problems({ mode: 'off' })).toEqual([]);
  });

  test('that skips only null makes a field nullable, and still required', async () => {
    const tool = probe(dto({ v: [cv.ValidateIf((_, value) => value !== null), cv.IsString()] }));
    expect(tool.schema).toMatchObject({
      properties: { v: { type: ['string', 'null'] } },
      required: ['v'],
    });
    expect(await tool.value({ v: null })).toEqual({ v: null });
  });
});

test("a rule's own validateIf holds for that rule alone", async () => {
  const validateIf = (object: any) => object.strict;
  const tool = probe(dto({ strict: [cv.IsBoolean()], n: [cv.Min(0), cv.Max(5, { validateIf })] }));
  expect(tool.schema.properties.n).toEqual({
    type: 'number',
    minimum: 0,
    description: 'at most 5',
  });
  expect(await tool.problems({ strict: false, n: 9 })).toEqual([]);
  expect(await tool.problems({ strict: true, n: 9 })).toHaveLength(1);
  expect(await tool.problems({ strict: false, n: -1 })).toHaveLength(1);
});

test('a rule on a getter is enforced, and its value is neither asked for nor shown', async () => {
  class Range {
    @cv.IsInt() from!: number;
    @cv.IsInt() to!: number;
    @Exclude() @cv.Max(10) get span() {
      return this.to - this.from;
    }
  }
  const tool = probe(Range);
  expect(Object.keys(tool.schema.properties)).toEqual(['from', 'to']);
  expect(await tool.problems({ from: 1, to: 11 })).toEqual([]);
  expect(await tool.problems({ from: 1, to: 12 })).toEqual(['span: must not be greater than 10']);
});
