/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import 'reflect-metadata';
import { EventEmitter } from 'node:events';
import { Exclude, Expose, instanceToPlain, Transform, Type } from 'class-transformer';
import { jsonOf, make } from '../returning';

class User {
  name = 'Ada';
  @Exclude() password: unknown = 'secret';
}
const ada = { name: 'Ada' };

/** An object that holds `held`, and whose toJSON gives `json`. */
const holding = (held: unknown, json: unknown) => ({ held, toJSON: () => json });

describe('a copy that a toJSON puts under another key', () => {
  const user = new User();

  test.each<[string, unknown]>([
    ['directly', user],
    ['in a list', [null, user]],
    ['in a set', new Set([user])],
    ['in a map', new Map([['a', user]])],
    ['deep in plain objects', { a: [{ b: user }] }],
    ['in a hidden field', make(User, { password: user })],
  ])('hides what the original hides, held %s', async (_, held) => {
    expect(await jsonOf(holding(held, { data: [{ ...user }] }))).toEqual({ data: [ada] });
  });

  test.each<[string, unknown, unknown]>([
    ['as the whole result', { ...user }, ada],
    ['under the key of another object', { held: { ...user } }, { held: ada }],
    ['with a changed value', { data: { ...user, password: 'SECRET' } }, { data: ada }],
    ['with a value made into an object', { ...user, password: { was: 'secret' } }, ada],
    ['behind a second toJSON', { data: { toJSON: () => ({ ...user }) } }, { data: ada }],
  ])('hides it %s', async (_, json, shown) => {
    expect(await jsonOf(holding({ user }, json))).toEqual(shown);
  });

  test('obeys a class-level @Exclude()', async () => {
    @Exclude()
    class Key {
      @Expose() label = 'ci';
      value = 'secret';
    }
    const key = new Key();
    expect(await jsonOf(holding(key, { data: { ...key, age: 3 } }))).toEqual({
      data: { label: 'ci', age: 3 },
    });
  });

  test("obeys the @Type of a raw row's property", async () => {
    class Page {
      @Type(() => User) rows = [{ ...ada, password: 'secret' }];
      @Type(() => User) other = null;
      toJSON() {
        return { data: this.rows.map((row) => ({ ...row })) };
      }
    }
    expect(await jsonOf(new Page())).toEqual({ data: [ada] });
  });

  test('keeps its masks, and no number is transformed twice', async () => {
    class Card {
      @Transform(({ value }) => `*${value.slice(-1)}`) number = '4242';
      @Transform(() => 'hidden') limit = 900;
      @Transform(() => 0) owner = { id: 1n };
      @Transform(({ value }) => value / 100) balance = 500;
    }
    const cards = [new Card(), make(Card, { balance: 5 })];
    const shown = { number: '*2', limit: 'hidden', owner: 0 };
    expect(await jsonOf(holding(cards, { data: { ...cards[0] } }))).toMatchObject({ data: shown });
    expect(await jsonOf(holding(cards, { data: instanceToPlain(cards[0]) }))).toEqual({
      data: { ...shown, balance: 5 },
    });
  });

  test('is found in a decorated emitter, or in the emitter that has the toJSON', async () => {
    class Room extends EventEmitter {
      user = new User();
      close() {}
    }
    class Decorated extends Room {
      @Exclude() code = 1;
    }
    const json = { data: { ...user } };
    const own = Object.assign(new Room(), { toJSON: () => json });
    expect(await jsonOf([own, holding(new Decorated(), json)])).toEqual([
      { data: ada },
      { data: ada },
    ]);
  });
});

test('copies that a toJSON sorts keep their masks and hide their objects', async () => {
  class Guest {
    @Transform(({ value }) => `*${value.length}`) phone = '12';
    @Transform(() => '***') card = { number: 1 };
    keys = { door: 'public' };
  }
  class Member extends Guest {
    override phone = '345';
    override card = { number: 2 };
    @Exclude() override keys = { door: 'secret' };
  }
  const held = [new Guest(), new Member()];
  const json = { held: held.map((one) => structuredClone({ ...one })).toReversed() };
  expect((await jsonOf(holding(held, json))).held).toEqual([
    { phone: '*3', card: '***' },
    { phone: '*2', card: '***' },
  ]);
});

describe('a name that some nested object hides is still sent', () => {
  class Author {
    @Exclude() id = 7;
  }
  const post = { id: 1 };

  test('for a copy of an object that shows it', async () => {
    expect(await jsonOf(holding([new Author(), post], { data: { ...post } }))).toEqual({
      data: post,
    });
  });

  test('for an object that is passed on as it is', async () => {
    class Tag {
      id = 7;
    }
    const same = { id: 7 };
    expect(await jsonOf(holding([new Author(), same], { data: [same, new Tag()] }))).toEqual({
      data: [same, same],
    });
  });

  test('for a value that the toJSON computes', async () => {
    expect(await jsonOf(holding(new Author(), { id: 'page-1' }))).toEqual({ id: 'page-1' });
  });

  test("for the original's own property, changed or not", async () => {
    const held = { author: new Author(), posts: [{ id: 1 }, { id: 7 }, { id: { n: 1 } }] };
    const posts = [{ id: '1' }, { id: 7 }, { id: { n: 1 } }];
    expect(await jsonOf(holding(held, { held: { posts } }))).toEqual({ held: { posts } });
  });
});

test('looking for originals runs no getter and reads no iterator', async () => {
  const get = jest.fn();
  const ids = [1, 2].values();
  const held = [Object.defineProperty({}, 'lazy', { get, enumerable: true }), ids];
  expect(await jsonOf(holding(held, { data: { lazy: 1, ids } }))).toEqual({
    data: { lazy: 1, ids: [1, 2] },
  });
  expect(get).not.toHaveBeenCalled();
});
