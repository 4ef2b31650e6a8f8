/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import 'reflect-metadata';
import { Exclude, Expose, instanceToPlain, Transform, Type } from 'class-transformer';
import { jsonOf, make, textOf } from '../returning';
import { MARKER } from './warnings';

class User {
  name = 'Ada';
  @Exclude() password = 'secret';
}
class Admin extends User {
  @Exclude() token = 'secret';
}
const ada = { name: 'Ada' };
const row = () => ({ name: 'Ada', password: 'secret' });

test.each<[string, unknown, unknown]>([
  ['alone', new User(), ada],
  ['nested', { a: [{ b: new User() }] }, { a: [{ b: ada }] }],
  ['inherited', new Admin(), ada],
  ['in a set', new Set([new User()]), [ada]],
  ['as the key of a map', new Map([[new User(), 1]]), [[ada, 1]]],
  ['behind a proxy', new Proxy(new User(), {}), ada],
  [
    'with a data key named constructor',
    Object.assign(new User(), { constructor: 1 }),
    { ...ada, constructor: 1 },
  ],
])('an excluded field is absent: %s', async (_, value, json) => {
  expect(await jsonOf(value)).toEqual(json);
});

describe('where bare instanceToPlain leaks', () => {
  class Team {
    @Type(() => User) lead: User = new Admin();
  }
  class Directory {
    @Type(() => Object) byId: Map<string, User> = new Map([['a', new User()]]);
  }
  @Exclude()
  class Closed {
    @Expose() name = 'Ada';
    password = 'secret';
  }
  class ClosedChild extends Closed {
    token = 'secret';
  }

  test.each<[string, object, unknown]>([
    ['in a map', new Directory(), { byId: { a: ada } }],
    ['in a map of no declared type', { byId: new Map([['a', new User()]]) }, { byId: { a: ada } }],
    ['in a subclass under @Type(() => Base)', new Team(), { lead: ada }],
    ['in a subclass of a class-level @Exclude()', new ClosedChild(), ada],
  ])('%s', async (_, value, json) => {
    expect(JSON.stringify(instanceToPlain(value))).toContain('secret');
    expect(await jsonOf(value)).toEqual(json);
  });
});

describe('under @Type', () => {
  test('a plain row loses what the class excludes', async () => {
    class Team {
      @Type(() => User) lead: object = row();
      @Type(() => User) members = [[row()]];
      @Type(() => User) byId: Map<string, object> = new Map([['password', row()]]);
      @Type(() => User) stored: Map<string, object> = { a: row() } as never;
    }
    expect(await jsonOf(new Team())).toEqual({
      lead: ada,
      members: [[ada]],
      byId: { password: ada },
      stored: { a: ada },
    });
  });

  test('what a @Transform takes out of a map is not itself read as a map', async () => {
    class Team {
      @Type(() => User)
      @Transform(({ value }) => [...value.values()])
      members: Map<string, object> = new Map<string, object>().set('a', new User()).set('b', row());
      @Type(() => User)
      @Transform(({ value }) => value.get('a'))
      lead: Map<string, User> = new Map([['a', new User()]]);
    }
    expect(await jsonOf(new Team())).toEqual({ members: [ada, ada], lead: ada });
  });

  test('a discriminator is written to the output, not to the object', async () => {
    const subTypes = [
      { name: 'user', value: User },
      { name: 'admin', value: Admin },
    ];
    class Team {
      @Type(() => User, { discriminator: { property: 'kind', subTypes } })
      members = [new Admin(), { ...new Admin(), kind: 'admin' }, { ...new Admin(), kind: 'new' }];
    }
    const team = new Team();
    expect((await jsonOf(team)).members).toEqual([
      { ...ada, kind: 'admin' },
      { ...ada, kind: 'admin' },
      { ...ada, kind: 'new' },
    ]);
    expect(team.members[0]).not.toHaveProperty('kind');
  });
});

test('an exclusion on input only does not hide', async () => {
  class Order {
    @Exclude({ toClassOnly: true }) id = 1;
    @Exclude({ toPlainOnly: true }) pin = 'secret';
  }
  expect(await textOf(new Order())).toBe('{"id":1}');
});

test('a decorated symbol does no harm', async () => {
  const cache = Symbol('cache');
  class Order {
    id = 1;
    @Exclude() [cache] = 'secret';
  }
  expect(await textOf(new Order())).toBe('{"id":1}');
});

test('a class keeps its rules after thousands of other keys', async () => {
  const extra = Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`k${n}`, n]));
  const users = [Object.assign(new User(), extra), make(User)];
  expect(await jsonOf(users)).toEqual([{ ...ada, ...extra }, ada]);
});

test('a copy with no declared class has a marker for what is hidden', async () => {
  expect(await jsonOf({ ...new User() })).toEqual({ ...row(), password: MARKER });
});
