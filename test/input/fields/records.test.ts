import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { probe } from '../harness';

class Item {
  @cv.IsInt() @cv.Min(1) count!: number;
}
const each = cv.ValidateNested({ each: true });
const ofItems = Type(() => Item);

class Plain {
  @each @ofItems items!: Record<string, Item>;
}
class Stated {
  @cv.IsOptional() @cv.IsObject() @each @ofItems items?: Record<string, Item>;
}
class Initialised {
  @cv.IsOptional() @each @ofItems items: { [sku: string]: Item } = {};
}

test.each([Plain, Stated, Initialised])('the record in %p is an object of items', async (input) => {
  const tool = probe(input);
  expect(tool.warnings).toEqual([]);
  expect(tool.schema.properties.items).toEqual({
    type: 'object',
    additionalProperties: expect.objectContaining({ required: ['count'] }),
  });
  const { items } = await tool.value({ items: { tea: { count: 2 } } });
  expect(items).toEqual({ tea: { count: 2 } });
  expect(items.tea).toBeInstanceOf(Item);
  expect(await tool.problems({ items: { tea: { count: 0 } } })).toEqual([
    'items.tea.count: must not be less than 1, got 0',
  ]);
  expect(await tool.problems({ items: [{ count: 1 }] })).toEqual([
    'items: expected an object, got [{"count":1}]',
  ]);
});

test('arrays stay arrays, whatever is reflected', () => {
  class Lists {
    @each @ofItems plain!: Item[];
    @cv.IsOptional() @each @ofItems optional?: Item[];
    @cv.IsOptional() @cv.IsArray() @each @ofItems nullable?: Item[] | null;
    @each @ofItems inferred = [] as Item[];
  }
  const { schema, warnings } = probe(Lists);
  expect(Object.values<any>(schema.properties).map(({ type }) => type)).toEqual(
    Array(4).fill('array'),
  );
  expect(warnings).toEqual([]);
});

test('an optional field that could be either gets a warning, whose entry makes it a record', () => {
  class Either {
    @cv.IsOptional() @each @ofItems items?: Record<string, Item>;
  }
  const { schema, warnings } = probe(Either);
  expect(schema.properties.items.type).toBe('array');
  expect(warnings).toEqual([
    expect.stringContaining(
      'Add @IsArray() to an array, or @IsObject() to a Record, or set fields: { items: { rules: [IsObject()] } }',
    ),
  ]);
  const fields = { items: { rules: [cv.IsObject()] } };
  expect(probe(Either, { fields }).schema.properties.items.type).toBe('object');
});
