/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import 'reflect-metadata';
import { runInNewContext } from 'node:vm';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { IsNotEmptyObject, IsObject, IsOptional, IsString, ValidateNested } from 'class-validator';
import { Param, ToolDefinitionError } from 'toolhost';
import { hostDoing, jsonOf, make, textOf } from '../returning';

const UNDECLARED = '[left out: its class is not declared with @Type]';
const holding = (held: unknown, json: unknown) => ({ held, toJSON: () => json });

/** An object whose `value` is declared with `@Type(() => type)`. */
function typed(type: Function, value: unknown) {
  class Holder {
    @Type(() => type) value = value;
  }
  return new Holder();
}

describe('transforms of the real class and of the @Type class', () => {
  const add = (mark: string) => Transform(({ value }) => value + mark);
  class Base {
    @add('b') text = '';
  }
  class Same extends Base {}
  class More extends Base {
    @add('m') override text = '';
  }
  class Other {
    @add('o') text = '';
  }

  test.each<[string, Function, object, string]>([
    ['both apply', Other, new Base(), 'bo'],
    ['apply once if inherited', Base, new Same(), 'b'],
    ['apply once if the real class adds one', Base, new More(), 'bm'],
    ['apply once if the @Type class adds one', More, new Base(), 'bm'],
  ])('%s', async (_, type, value, text) => {
    expect(await jsonOf(typed(type, value))).toEqual({ value: { text } });
  });
});

describe('@Type of a scalar', () => {
  const decimal = { toJSON: () => 'json', toString: () => '1.5' };
  const bare = { toJSON: () => 'json' };
  const epoch = '1970-01-01T00:00:00.000Z';

  test.each<[Function, unknown, unknown]>([
    [String, 5, '5'],
    [String, decimal, '1.5'],
    [String, bare, 'json'],
    [String, null, null],
    [String, [undefined, () => 1, Symbol()], [null, null, null]],
    [String, Buffer.from('secret'), expect.stringContaining('6 bytes')],
    [Boolean, [2, 0, ''], [true, false, false]],
    [Boolean, { a: 1 }, { a: 1 }],
    [Number, decimal, 1.5],
    [Date, [0, 0n, '1970-01-01', 'soon'], [epoch, epoch, epoch, 'soon']],
  ])('%p of %p', async (type, value, json) => {
    expect(await jsonOf(typed(type, value))).toEqual({ value: json });
  });
});

describe('what is read', () => {
  test('a method or getter only if it is exposed, by any of the classes', async () => {
    class Account {
      @Transform(({ value }) => value) token = () => 'secret';
      @Expose() callback = () => 'secret';
      @Type(() => String) get key() {
        return 'secret';
      }
      @Type(() => String) get label() {
        return 'a';
      }
    }
    class View {
      @Expose() label!: string;
    }
    class Methods {
      @IsString() reveal!: string;
    }
    class Vault {
      reveal() {
        return 'secret';
      }
    }
    expect(await jsonOf(typed(View, new Account()))).toEqual({ value: { label: 'a' } });
    expect(await jsonOf(new Vault(), { returns: Methods })).toEqual({});
  });

  test("an entity's getter that returns names", async () => {
    class Account {
      get label() {
        return 'a';
      }
    }
    class View {
      @IsString() label!: string;
    }
    expect(await jsonOf(new Account(), { returns: View })).toEqual({ label: 'a' });
  });

  test('a transform makes a missing value only if it is exposed', async () => {
    class View {
      @Transform(() => 'made') plain!: string;
      @Expose() @Transform(() => 'made') exposed!: string;
    }
    class Entity {
      get plain() {
        return 'a';
      }
    }
    expect(await jsonOf({}, { returns: View })).toEqual({ exposed: 'made' });
    expect(await jsonOf(new Entity(), { returns: View })).toEqual({
      plain: 'made',
      exposed: 'made',
    });
  });

  test('an exposed property once, and not if toJSON left it out', async () => {
    const transform = jest.fn(() => 1);
    class Account {
      @Expose() @Transform(transform) id = 1;
    }
    expect(await textOf(new Account())).toBe('{"id":1}');
    expect(transform).toHaveBeenCalledTimes(1);
    expect(await textOf(Object.assign(new Account(), { toJSON: () => ({}) }))).toBe('{}');
  });

  test('a list in which only some items are promises', async () => {
    class Files {
      @Transform(() => [1, Promise.resolve(2)]) sizes = [];
    }
    expect(await jsonOf(new Files())).toEqual({ sizes: [1, 2] });
  });
});

test('keys past the cap are counted as they would be written', async () => {
  class View {
    @Expose() body!: string;
    @Expose() @Transform(() => 1) computed!: number;
    @Expose() get derived() {
      return 1;
    }
  }
  const body = 'x'.repeat(500);
  const cap = { maxResultChars: 90 };
  expect((await jsonOf({ body }, { ...cap, returns: View }))['…']).toBe('[2 more keys left out]');
  const row = {
    ...Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`key${n}`, n])),
    get total() {
      return 1;
    },
    later: Promise.resolve(),
    tag: Symbol(),
  };
  const { '…': note, ...kept } = await jsonOf(row, cap);
  // The getter and the promise's note would be written, and the symbol would not.
  expect(note).toBe(`[${102 - Object.keys(kept).length} more keys left out]`);
});

test('built-ins of another realm, and a DOMException, are known', async () => {
  const foreign = runInNewContext(
    `[new Map([['a', 1]]), Object.assign(new Error('a'), { token: 'secret' }),
      Object.assign(new Date(0), { token: 'secret' })]`,
  );
  expect(await jsonOf([...foreign, new DOMException('b', 'AbortError')])).toEqual([
    { a: 1 },
    { name: 'Error', message: 'a' },
    '1970-01-01T00:00:00.000Z',
    // A DOMException has a `code`.
    { name: 'AbortError', message: '[AbortError 20: message withheld]' },
  ]);
});

describe('returns', () => {
  const value = { token: 'secret' };

  test('passes an object whole only if it is declared free-form', async () => {
    class View {
      @IsOptional() @IsNotEmptyObject() free!: object;
      @Param({ type: Object }) param!: object;
      @IsObject() @ValidateNested() nested!: object;
      @Param({ type: String }) text!: string;
      @Expose() loose!: object;
    }
    const row = { free: value, param: value, nested: value, text: value, loose: value };
    expect(await jsonOf(row, { returns: View })).toEqual({
      free: value,
      param: value,
      nested: UNDECLARED,
      text: UNDECLARED,
      loose: UNDECLARED,
    });
  });

  test('must keep some property of a result', () => {
    class View {
      @Exclude({ toPlainOnly: true }) @IsString() password!: string;
    }
    expect(() => hostDoing(() => 1, { returns: View })).toThrow(ToolDefinitionError);
  });
});

describe("a key that is another property's alias", () => {
  @Exclude()
  class Closed {
    @Expose({ name: 'label' }) title!: string;
  }
  class Open {}

  test('is hidden if a closed class could mean its own field', async () => {
    expect(await jsonOf(typed(Closed, Object.assign(new Open(), { label: 'secret' })))).toEqual({
      value: {},
    });
  });

  test('is sent from a raw row under returns, or under an open class', async () => {
    class Renaming {
      @Expose({ name: 'label' }) title!: string;
    }
    expect(await jsonOf({ label: 'a' }, { returns: Closed })).toEqual({ label: 'a' });
    expect(await jsonOf(typed(Renaming, { label: 'a' }))).toEqual({ value: { label: 'a' } });
  });
});

test("a subtype's subclass goes by that subtype, which may show what its base does not", async () => {
  @Exclude()
  class Base {}
  class Card extends Base {
    @Expose() last4 = '4242';
  }
  class Iban extends Base {}
  class Visa extends Card {}
  const subTypes = [
    { name: 'iban', value: Iban },
    { name: 'card', value: Card },
  ];
  class Audited {
    @Exclude() last4!: string;
  }
  class Wallet {
    @Type(() => Base, { discriminator: { property: 'kind', subTypes } }) a = new Visa();
    @Type(() => Audited, { discriminator: { property: 'kind', subTypes } }) b = new Visa();
  }
  expect(await jsonOf(new Wallet())).toEqual({ a: { last4: '4242' }, b: {} });
});

describe("a toJSON's copies are paired with their originals", () => {
  class Card {
    @Expose({ name: 'cents' }) @Transform(({ value }) => value * 100) balance = 5;
  }
  const copy = { ...new Card() };
  const shown = { cents: 500 };
  const cards = new Map([['a', new Card()]]);

  test.each<[string, unknown, unknown, unknown]>([
    ['a map as an object', cards, { a: copy }, { a: shown }],
    ['a map as a list', cards, [copy], [shown]],
    ['a list with null', [null, new Card()], [null, copy], [null, shown]],
  ])('%s', async (_, held, json, expected) => {
    expect(await jsonOf(holding(held, { held: json }))).toEqual({ held: expected });
  });

  test('a map as a map', async () => {
    const map = Object.assign(new Map(cards), { toJSON: () => new Map([['a', copy]]) });
    expect(await jsonOf(map)).toEqual({ a: shown });
  });

  test('a shorter list loses what any original hides, even a changed value', async () => {
    class Guest {
      pin = 'public';
    }
    class Member {
      @Exclude() pin = 'secret';
    }
    const held = [new Guest(), null, new Member()];
    expect(await jsonOf(holding(held, { held: [{ pin: 'public' }] }))).toEqual({ held: [{}] });
  });

  test('a loaded lazy relation', async () => {
    const owner = { __card__: new Card(), toJSON: () => ({ card: copy }) };
    expect(await jsonOf(owner)).toEqual({ card: shown });
  });
});

describe('a name that the parent hides', () => {
  class Author {
    @Exclude() id = 'secret';
    profile: object = { id: 'p1' };
  }
  const giving = (profile: object, json: unknown) =>
    Object.assign(make(Author, { profile }), { toJSON: () => json });

  test.each<[string, object, unknown, unknown]>([
    ['with a changed value', { id: 'p1' }, { profile: { id: 'SECRET' } }, { profile: {} }],
    ['where the child has an object', { id: {} }, { profile: { id: 'SECRET' } }, { profile: {} }],
    [
      'in a new instance',
      {},
      {
        view: make(
          class {
            id = 'secret';
          },
        ),
      },
      { view: {} },
    ],
  ])('stays hidden %s', async (_, profile, json, shown) => {
    expect(await jsonOf(giving(profile, json))).toEqual(shown);
  });

  test("is sent for a child's own object, and in a child that is passed on", async () => {
    const json = { profile: { id: { n: 1 } } };
    expect(await jsonOf(giving({ id: { n: 1 } }, json))).toEqual(json);
    const profile = new Map([['id', 1]]);
    expect(await jsonOf(giving(profile, { profile }))).toEqual({ profile: { id: 1 } });
  });
});

test('masks tell large numbers apart, and hidden cycles stay hidden', async () => {
  class Row {
    @Transform(({ value }) => `#${value.n}`) id = { n: 1n };
    @Exclude() link: object = {};
  }
  const rows = [new Row(), make(Row, { id: { n: 2n } })];
  rows[0]!.link = rows;
  expect(await jsonOf(holding(rows, { data: rows.map((row) => ({ ...row })) }))).toEqual({
    data: [{ id: '#1' }, { id: '#2' }],
  });
});

test("TypeORM's storage key gives way to a value under the relation's own name", async () => {
  class Author {
    @Expose() notes?: unknown;
  }
  const stored = (notes: unknown) => Object.assign(new Author(), { notes, __notes__: ['stored'] });
  expect(await jsonOf([stored(['own']), stored(undefined)])).toEqual([
    { notes: ['own'] },
    { notes: ['stored'] },
  ]);
});

test('a toJSON that leaves out a computed property is obeyed', async () => {
  class Account {
    @Expose() @Transform(() => 'secret') recoveryCode?: string;
    toJSON() {
      return {};
    }
  }
  expect(await textOf(new Account())).toBe('{}');
});

test('moved copies of two classes, of which one hides what the other masks', async () => {
  // An everyday name, so that neither copy is marked for its keys alone.
  class Hiding {
    @Exclude() code = 'secret 1';
  }
  class Masking {
    @Transform(() => '***') code = 'secret 2';
  }
  const held = [new Hiding(), new Masking()];
  expect(await jsonOf(holding(held, { data: held.map((one) => ({ ...one })) }))).toEqual({
    data: [{}, { code: '***' }],
  });
});

test('a plain object is a map of rows if any of the classes declares a Map', async () => {
  class User {
    @Exclude() password!: string;
  }
  class Team {
    @Type(() => User) byId: Map<string, User> = { a: { password: 'secret' } } as never;
  }
  class View {
    @Type(() => User) byId!: object;
  }
  expect(await jsonOf(typed(View, new Team()))).toEqual({ value: { byId: { a: {} } } });
});
