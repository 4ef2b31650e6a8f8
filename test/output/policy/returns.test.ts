import 'reflect-metadata';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsArray, IsInt, IsObject, IsString } from 'class-validator';
import { Param, ToolDefinitionError } from 'toolhost';
import { hostDoing, jsonOf, textOf } from '../returning';

class LineDto {
  @IsString() sku!: string;
}
class OrderDto {
  @IsInt() id!: number;
  @Type(() => LineDto) lines!: LineDto[];
  @Expose() first!: LineDto;
  undecorated!: string;
}
const line = { sku: 'a', cost: 'secret' };
const order = { id: 1, lines: [line], first: line, undecorated: 'secret', margin: 'secret' };
const shown = { id: 1, lines: [{ sku: 'a' }], first: { sku: 'a' } };
const UNDECLARED = '[left out: its class is not declared with @Type]';

test.each<[string, unknown, unknown]>([
  ['a raw row', order, shown],
  ['an instance', Object.assign(new OrderDto(), order), shown],
  ['each item', [[order], new Set([order])], [[shown], [shown]]],
  ['each value of a map', new Map([['x', order]]), { x: shown }],
  ['what toJSON gives', { toJSON: () => order }, shown],
  ['a row with fields missing', { first: null }, { first: null }],
])('only what the DTO declares is kept, of %s', async (_, value, json) => {
  expect(await jsonOf(value, { returns: OrderDto })).toEqual(json);
});

test("an entity's exclusions hold even where the DTO declares the field", async () => {
  class Line {
    @Exclude() batch = 'secret';
  }
  class BatchDto {
    @IsString() batch!: string;
  }
  expect(await textOf(new Line(), { returns: BatchDto })).toBe('{}');
});

test("the DTO's own decorators apply to a raw row", async () => {
  class UserDto {
    @Expose({ name: 'user_name' }) userName!: string;
    @Transform(({ value }) => value.slice(-2)) phone!: string;
    @Exclude() @IsString() password!: string;
    @Expose({ groups: ['hr'] }) salary!: number;
    @Expose() get hasPhone() {
      return this.phone !== '';
    }
  }
  const rest = { phone: '555012', password: 'secret', salary: 10 };
  const rows = [
    { userName: 'ada', ...rest },
    { user_name: 'ada', ...rest },
    { userName: 'ada', user_name: 'stale', ...rest },
  ];
  const text = '{"user_name":"ada","phone":"12","hasPhone":true}';
  expect(await textOf(rows, { returns: UserDto })).toBe(`[${text},${text},${text}]`);
});

describe('a nested value', () => {
  test('of no declared class is left out, with a note; its scalars stay', async () => {
    class Dto {
      @IsArray() items!: unknown[];
    }
    const items = ['a', new Date(0), line];
    expect((await jsonOf({ items }, { returns: Dto })).items).toEqual([
      'a',
      '1970-01-01T00:00:00.000Z',
      UNDECLARED,
    ]);
  });

  test('that is declared free-form passes whole', async () => {
    class Dto {
      @IsObject() a!: object;
      @Type(() => Object) b!: object;
      @Param({ type: 'json' }) c!: unknown;
    }
    const value = { a: line, b: line, c: [line] };
    expect(await jsonOf(value, { returns: Dto })).toEqual(value);
  });

  test("may have its class from @Param, or from Swagger's metadata", async () => {
    class Dto {
      @Param({ type: [LineDto] }) a!: LineDto[];
      @IsArray()
      @Reflect.metadata('swagger/apiModelProperties', { type: () => [LineDto] })
      b!: LineDto[];
    }
    expect(await jsonOf({ a: [line], b: [line] }, { returns: Dto })).toEqual({
      a: shown.lines,
      b: shown.lines,
    });
  });
});

describe('a discriminator', () => {
  class CardDto {
    @IsString() kind!: string;
    @IsString() last4!: string;
  }
  const card = { kind: 'card', last4: '4242', number: 'secret' };
  const by = (value: new () => object) => ({
    discriminator: { property: 'kind', subTypes: [{ name: 'card', value }] },
  });

  test('of the DTO picks what may pass, though the base is Object', async () => {
    class Dto {
      @Type(() => Object, by(CardDto)) methods!: object[];
    }
    const methods = [card, { kind: 'iban', iban: 'secret' }];
    expect(await jsonOf({ methods }, { returns: Dto })).toEqual({
      methods: [{ kind: 'card', last4: '4242' }, UNDECLARED],
    });
  });

  test('of the entity does not widen the DTO', async () => {
    class Card {
      @IsString() number!: string;
    }
    class Customer {
      @Type(() => Object, by(Card)) method = card;
    }
    class Dto {
      @Type(() => CardDto) method!: CardDto;
    }
    expect(await jsonOf(new Customer(), { returns: Dto })).toEqual({
      method: { kind: 'card', last4: '4242' },
    });
  });
});

test('a class that declares nothing is refused when the host is built', () => {
  class Bare {
    id = 1;
  }
  expect(() => hostDoing(() => 1, { returns: Bare })).toThrow(ToolDefinitionError);
});

describe('a result with none of the declared properties', () => {
  const note = expect.stringMatching(
    /none of its properties matches returns: LineDto\. For a page/,
  );

  test('says so, and how to declare a page', async () => {
    const page = { data: [line], total: 1 };
    expect(await jsonOf(page, { returns: LineDto })).toEqual(note);
    expect(await jsonOf([line, page], { returns: LineDto })).toEqual([{ sku: 'a' }, note]);
  });

  test('is not one that is empty, or whose properties are unset', async () => {
    expect(await jsonOf([{}, { sku: undefined, cost: 1 }], { returns: LineDto })).toEqual([{}, {}]);
  });
});
