import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { dto, probe } from '../harness';

function custom(
  validate: (...args: any[]) => any,
  options?: cv.ValidationOptions,
  name = 'isFree',
) {
  return cv.ValidateBy({ name, constraints: ['c'], validator: { validate } }, options);
}

test('a custom rule gets its usual arguments', async () => {
  const validate = jest.fn(() => true);
  const Dto = dto({
    v: [Param({ name: 'wire', type: [String] }), custom(validate, { each: true })],
    n: [cv.IsInt()],
  });
  const object = await probe(Dto).value({ wire: ['a'], n: 1 });
  expect(validate.mock.calls).toEqual([
    ['a', { targetName: 'Dto', property: 'v', object, value: ['a'], constraints: ['c'] }],
  ]);
});

test('an async rule is awaited, for each item', async () => {
  const isFree = custom(async (name) => name !== 'taken', {
    each: true,
    message: '$value is in use',
  });
  const tool = probe(dto({ names: [cv.IsString({ each: true }), isFree] }));
  expect(await tool.problems({ names: ['a'] })).toEqual([]);
  expect(await tool.problems({ names: ['a', 'taken'] })).toEqual([
    'names[1]: taken is in use, got "taken"',
  ]);
});

test.each([
  ['throws', () => JSON.parse('{')],
  ['rejects', async () => JSON.parse('{')],
])('a rule that %s refuses the call, and its error can be masked', async (_, validate) => {
  const tool = probe(dto({ v: [cv.IsString(), custom(validate)] }), {}, { maskErrors: true });
  expect(await tool.problems({ v: 'a' })).toEqual([
    'v: could not be checked (The tool failed because of an internal error.)',
  ]);
});

test.each(['isFree', 'isPhoneNumber', 'isIn', 'min'])(
  'a custom rule named %s runs only when all else passes, and not while the host is built',
  async (name) => {
    const validate = jest.fn(() => true);
    const Dto = dto({ v: [Param({ default: 'a' }), custom(validate, {}, name)], n: [cv.Min(1)] });
    const tool = probe(Dto, { inputExamples: [{ v: 'a', n: 1 }] });
    expect(tool.schema.properties.v).toEqual({
      type: 'string',
      default: 'a',
      description: `rule: ${name}`,
    });
    for (const n of ['x', 0]) expect(await tool.problems({ v: 'a', n })).toHaveLength(1);
    expect(validate).not.toHaveBeenCalled();
    await tool.value({ v: 'a', n: 1 });
    expect(validate).toHaveBeenCalledTimes(1);
  },
);

test.each([
  ['$property must be a slug', 'must be a slug'],
  [({ property }: any) => `${property} must be a slug`, 'must be a slug'],
  ['Email is taken', 'may be refused: Email is taken'],
  ['$value is taken', 'rule: isFree'],
  [({ value }: any) => `errors.taken|${JSON.stringify({ value })}`, 'rule: isFree'],
])('the message %p is described as %p', (message, description) => {
  const { schema } = probe(dto({ v: [cv.IsString(), custom(() => true, { message })] }));
  expect(schema.properties.v.description).toBe(description);
});

test('a constraint class comes from the container, at the time of the call', async () => {
  @cv.ValidatorConstraint({ async: true })
  class Unused {
    constructor(private readonly taken: string[]) {}
    validate(name: string) {
      return Promise.resolve(!this.taken.includes(name));
    }
  }
  const tool = probe(dto({ name: [cv.IsString(), cv.Validate(Unused)] }));
  cv.useContainer(
    { get: (target: unknown) => (target === Unused ? new Unused(['ada']) : undefined) },
    { fallback: true },
  );
  expect(await tool.problems({ name: 'ada' })).toEqual([
    'name: does not pass the rule Unused, got "ada"',
  ]);
  expect(await tool.problems({ name: 'bo' })).toEqual([]);
});

test('an async rule runs on at most 32 items at once, and on all of them', async () => {
  const counts = { running: 0, most: 0, all: 0 };
  const isFree = custom(
    async (id) => {
      counts.most = Math.max(counts.most, ++counts.running);
      await Promise.resolve();
      counts.running--;
      counts.all++;
      return id !== 1999;
    },
    { each: true },
  );
  const tool = probe(dto({ ids: [cv.IsInt({ each: true }), isFree] }));
  const ids = Array.from({ length: 2000 }, (_, id) => id);
  expect(await tool.problems({ ids })).toEqual([expect.stringMatching(/^ids\[1999\]: /)]);
  expect(counts).toEqual({ running: 0, most: 32, all: 2000 });
});

test('a list that is too long gets that error alone, and no item is built', async () => {
  let built = 0;
  class Line {
    serial = built++;
    @cv.Min(1) quantity!: number;
  }
  const tool = probe(dto({ lines: [cv.ArrayMaxSize(3), cv.ValidateNested(), Type(() => Line)] }));
  built = 0;
  const lines = Array.from({ length: 5000 }, (_, at) => ({ quantity: at % 2 ? 0 : 'x' }));
  expect(await tool.problems({ lines })).toEqual([
    expect.stringMatching(/^lines: must contain no more than 3 elements/),
  ]);
  expect(built).toBe(0);
});
