import { Expose, Type } from 'class-transformer';
import * as cv from 'class-validator';
import fc from 'fast-check';
import { Param } from 'toolhost';
import { dto } from './harness';

/** A generated type: its decorators, alone or for `each` item, and values in and near it. */
interface Kind {
  decorators(each: boolean): Function[];
  values: fc.Arbitrary<unknown>;
}
type Rule = [decorator: Function, ...args: unknown[]];

function scalar(type: Rule, rules: Rule[], values: unknown[]): fc.Arbitrary<Kind> {
  return fc.subarray(rules, { maxLength: Math.min(2, rules.length) }).map((chosen) => ({
    decorators: (each) => [type, ...chosen].map(([rule, ...args]) => rule(...args, { each })),
    values: fc.constantFrom(...values),
  }));
}

// Only rules whose keywords are exact.
const scalars = fc.oneof(
  scalar(
    [cv.IsString],
    [
      [cv.MinLength, 2],
      [cv.MaxLength, 3],
      [cv.Length, 1, 4],
      [cv.IsNotEmpty],
      [cv.Matches, /^a/],
      [cv.Contains, 'b'],
      [cv.NotContains, '.'],
      [cv.IsAlpha, 'en-US'],
      [cv.IsAscii],
      [cv.NotEquals, 'abc'],
      [cv.IsNotIn, ['a']],
    ],
    ['ab', 'ab', 'abb', 'abc', 'a', '', 'a.b', 'ab😀', 'abbbb'],
  ),
  scalar(
    [cv.IsInt],
    [[cv.Min, 1], [cv.Max, 4], [cv.IsPositive], [cv.IsDivisibleBy, 2], [cv.NotEquals, 4]],
    [2, 2, 4, 1, 0, 6, -2],
  ),
  scalar(
    [cv.IsNumber, {}],
    [[cv.Min, -1.5], [cv.Max, 0.5], [cv.IsNegative]],
    [-1.5, -1, 0.5, 0, -2],
  ),
  scalar([cv.IsBoolean], [[cv.Equals, true]], [true, false]),
  scalar([cv.IsIn, ['OPEN', 'CLOSED']], [[cv.NotEquals, 'CLOSED']], ['OPEN', 'CLOSED']),
  scalar([cv.IsEnum, { One: 1, 1: 'One' }], [], [1, 1, 1, 'One']),
  scalar([cv.IsDate], [], ['2030-01-02T09:00:00Z', '2030-01-02T09:00:00.5+01:00']),
);

const NOISE = [null, '', 'x', 0, 1.5, true, [], {}, '2030-02-30T00:00:00Z'];

/** A value as it is, or now and then as a model might misspell it, or plain wrong. */
function slipping(values: fc.Arbitrary<unknown>) {
  const slips = fc.oneof(
    values.map((value) => JSON.stringify(value)),
    values.map((value) => (typeof value === 'string' ? value.toLowerCase() : { input: value })),
    values.map((value) => (Array.isArray(value) ? (value[0] ?? null) : [value])),
    fc.constantFrom(...NOISE),
  );
  return fc.oneof({ arbitrary: values, weight: 6 }, { arbitrary: slips, weight: 1 });
}

function lists(items: fc.Arbitrary<Kind>, rules: Function[]): fc.Arbitrary<Kind> {
  return fc.tuple(items, fc.subarray(rules, { maxLength: 2 })).map(([item, chosen]) => ({
    decorators: () => [cv.IsArray(), ...chosen, ...item.decorators(true)],
    values: fc.array(slipping(item.values), { maxLength: 3 }),
  }));
}

/** A DTO class, and inputs for it. */
export function dtos(depth = 2): fc.Arbitrary<{ target: Function; values: fc.Arbitrary<unknown> }> {
  const sizes = [cv.ArrayMinSize(1), cv.ArrayMaxSize(2), cv.ArrayNotEmpty()];
  const kinds = [scalars, scalars, scalars, lists(scalars, sizes)];
  if (depth > 0) {
    const nested = dtos(depth - 1).map(({ target, values }) => ({
      decorators: (each: boolean) => [cv.ValidateNested({ each }), Type(() => target)],
      values,
    }));
    kinds.push(nested, lists(nested, sizes));
  }
  const field = fc.record({
    kind: fc.oneof(...kinds),
    mark: fc.constantFrom('plain', 'optional', 'nullable', 'renamed', 'twice'),
  });
  return fc.array(field, { minLength: 1, maxLength: 3 }).map((fields) => {
    const decorators: Record<string, Function[]> = {};
    const values: Record<string, fc.Arbitrary<unknown>> = {};
    const requiredKeys: string[] = [];
    fields.forEach(({ kind, mark }, index) => {
      const property = `field${index}`;
      const name = mark === 'renamed' ? `wire_${index}` : property;
      const marks = {
        plain: [],
        twice: [],
        optional: [cv.IsOptional()],
        nullable: [Param({ nullable: true })],
        renamed: [Expose({ name })],
      };
      decorators[property] = [...kind.decorators(false), ...marks[mark]];
      values[name] = slipping(mark === 'nullable' ? fc.option(kind.values) : kind.values);
      if (mark !== 'optional') requiredKeys.push(name);
      if (mark !== 'twice') return;
      decorators[`again${index}`] = [cv.IsOptional(), ...kind.decorators(false)];
      values[`again${index}`] = values[name];
    });
    const objects = fc.record(values, { requiredKeys, noNullPrototype: true });
    const misnamed = objects.map((object) =>
      Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toUpperCase(), value])),
    );
    return {
      target: dto(decorators),
      values: fc.oneof({ arbitrary: objects, weight: 9 }, { arbitrary: misnamed, weight: 1 }),
    };
  });
}
