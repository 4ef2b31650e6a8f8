import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { ajvCheck, dto, probe } from '../harness';

class Address {
  @cv.IsString() street!: string;
  @cv.IsString() city!: string;
  @cv.Length(5, 5) zip!: string;
}
const address = { street: 's', city: 'c', zip: '12345' };

describe('nested classes', () => {
  class Order {
    @cv.ValidateNested() @Type(() => Address) billing!: Address;
    @cv.IsOptional() @cv.ValidateNested({ each: true }) @Type(() => Address) stops?: Address[];
    @cv.IsOptional() @cv.MaxLength(2, { each: true }) tags?: string[];
  }
  const tool = probe(Order, {}, { repair: false });

  test('become instances', async () => {
    const order = await tool.value({ billing: address, stops: [address] });
    expect([order, order.billing, order.stops[0]].map((one) => one.constructor)).toEqual([
      Order,
      Address,
      Address,
    ]);
  });

  test('are written once if they are used twice', () => {
    expect(tool.schema.properties.billing).toEqual({ $ref: '#/$defs/Address' });
    expect(tool.schema.properties.stops.items).toEqual({ $ref: '#/$defs/Address' });
    expect(tool.schema.$defs.Address.required).toEqual(['street', 'city', 'zip']);
  });

  test.each([
    [{}, 'billing: is required'],
    [{ billing: [] }, 'billing: expected an object, got []'],
    [{ billing: address, tags: 'a' }, 'tags: expected an array, got "a"'],
    [
      { billing: address, tags: ['a', 'abc'] },
      'tags[1]: must be shorter than or equal to 2 characters, got "abc"',
    ],
    [
      { billing: address, stops: [{ ...address, zip: 1 }] },
      'stops[0].zip: expected a string, got 1',
    ],
  ])('refuse %j', async (input, problem) => {
    expect(await tool.problems(input)).toEqual([problem]);
  });

  test('report wrong types and broken rules together', async () => {
    expect(
      await tool.problems({ billing: { ...address, zip: '1' }, tags: [1, 'abc'] }),
    ).toHaveLength(3);
  });
});

test('two classes of one name stay apart', () => {
  const [First, Second] = [cv.IsString(), cv.IsInt()].map((rule) =>
    dto({ a: [rule], b: [rule], c: [rule] }, 'Item'),
  );
  const [first, second] = [[Type(() => First!)], [Type(() => Second!)]];
  const accepts = ajvCheck(probe(dto({ w: first, x: first, y: second, z: second })).schema);
  const numbers = { a: 1, b: 1, c: 1 };
  expect([accepts({ y: numbers }), accepts({ w: numbers })]).toEqual([true, false]);
});

test('a class may hold itself', async () => {
  class Category {
    @cv.IsNotEmpty() name!: string;
    @cv.IsOptional() @cv.ValidateNested() @Type(() => Category) children?: Category[];
  }
  const tool = probe(Category);
  expect(tool.schema.properties.children).toEqual({ type: 'array', items: { $ref: '#' } });
  const tree = (name: string) => ({ name: 'a', children: [{ name: 'b', children: [{ name }] }] });
  expect((await tool.value(tree('c'))).children[0].children[0]).toBeInstanceOf(Category);
  expect(await tool.problems(tree(''))).toEqual([
    'children[0].children[0].name: should not be empty, got ""',
  ]);
  expect(probe(dto({ top: [Type(() => Category)] })).faults).toEqual([]);
});

test('a Set and a Map are made from an array and an object', async () => {
  class Lookup {
    @cv.IsInt({ each: true }) ids!: Set<number>;
    @cv.Min(1, { each: true }) stock!: Map<string, number>;
  }
  const tool = probe(Lookup);
  expect(await tool.value({ ids: [1, 1], stock: { a: 1 } })).toEqual({
    ids: new Set([1]),
    stock: new Map([['a', 1]]),
  });
  expect(await tool.problems({ ids: [], stock: { a: 0 } })).toEqual([
    'stock.a: must not be less than 1, got 0',
  ]);
});

test('@IsNotEmptyObject counts the keys that were sent', async () => {
  class Filter {
    @cv.IsOptional() @cv.IsString() name?: string;
  }
  const tool = probe(dto({ filter: [cv.IsNotEmptyObject(), Type(() => Filter)] }));
  expect(await tool.problems({ filter: {} })).toEqual([
    'filter: must be a non-empty object, got {}',
  ]);
  expect(await tool.problems({ filter: { name: 'a' } })).toEqual([]);
});

describe('a discriminator', () => {
  class Card {
    @cv.Length(4, 4) last4!: string;
  }
  class Wire {
    @cv.IsOptional() @cv.IsObject() input?: object;
  }
  const subTypes = [
    { name: 'card', value: Card },
    { name: 'wire', value: Wire },
  ];
  const payment = (keepDiscriminatorProperty = false) =>
    dto({
      by: [
        cv.ValidateNested(),
        Type(() => Object, {
          discriminator: { property: 'kind', subTypes },
          keepDiscriminatorProperty,
        }),
      ],
    });
  const card = { kind: 'card', last4: '1234' };

  test('picks the class, and keeps the tag only if asked', async () => {
    const { by } = await probe(payment()).value({ by: card });
    expect(by).toBeInstanceOf(Card);
    expect(by).toEqual({ last4: '1234' });
    expect((await probe(payment(true)).value({ by: card })).by).toEqual(card);
  });

  test('still picks the class to check if the field is offered as any value', async () => {
    const tool = probe(payment(), { fields: { by: { type: 'json' } } });
    expect((await tool.value({ by: card })).by).toBeInstanceOf(Card);
    expect(await tool.problems({ by: { ...card, last4: '1' } })).toEqual([
      expect.stringMatching(/^by\.last4: /),
    ]);
  });

  test('is in the schema', () => {
    const accepts = ajvCheck(probe(payment()).schema);
    expect([accepts({ by: card }), accepts({ by: { ...card, kind: 'wire' } })]).toEqual([
      true,
      false,
    ]);
  });

  test('is repaired like any other field', async () => {
    const call = await probe(payment()).call({ by: { Kind: 'CARD', last4: '1234' } });
    expect(call.repairs.map(({ kind }) => kind)).toEqual(['matched_enum', 'renamed_key']);
  });

  test.each([
    [{ kind: 'cash' }, 'by.kind: expected one of "card", "wire", got "cash"'],
    [{ last4: '1234' }, 'by.kind: is required: one of "card", "wire"'],
    [{ input: card }, 'by.kind: is required: one of "card", "wire"'],
    [{ Kind: 'wire', KIND: 'wire' }, 'by.KIND: unknown key'],
  ])('refuses %j', async (by, problem) => {
    expect(await probe(payment()).problems({ by })).toContain(problem);
  });

  test('under a misspelt key is refused by its path when repairs are off', async () => {
    const tool = probe(payment(), {}, { repair: false });
    expect(await tool.problems({ by: { Kind: 'wire' } })).toContain('by.kind: is required');
  });
});
