/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import 'reflect-metadata';
import { Exclude, Expose, instanceToPlain, Transform, Type } from 'class-transformer';
import { jsonOf } from '../returning';

class User {
  name = 'Ada';
  @Exclude() password = 'secret';
}
class Card {
  @Transform(({ value }) => value / 100) balance = 500;
  @Exclude() pin = 'secret';
}
const ada = { name: 'Ada' };

function withToJSON<T extends object>(object: T, toJSON: (self: T) => unknown) {
  return Object.defineProperty(object, 'toJSON', { value: () => toJSON(object) });
}

describe("behind an entity's own toJSON", () => {
  test.each<[string, (user: User) => unknown, unknown]>([
    ['a spread', (user) => ({ ...user }), ada],
    ['the entity itself', (user) => user, ada],
    ['an envelope', (user) => ({ data: [{ fields: { ...user } }] }), { data: [{ fields: ada }] }],
    ['a list', (user) => [{ ...user }], [ada]],
    ['a map', (user) => new Map(Object.entries(user)), ada],
    ['nothing', () => ({}), {}],
  ])('%s', async (_, toJSON, json) => {
    expect(await jsonOf(withToJSON(new User(), toJSON))).toEqual(json);
  });

  test('a @Transform runs once, whether or not toJSON ran it', async () => {
    const cards = [
      withToJSON(new Card(), (card) => ({ ...card })),
      withToJSON(new Card(), (card) => instanceToPlain(card)),
    ];
    expect(await jsonOf(cards)).toEqual([{ balance: 5 }, { balance: 5 }]);
  });
});

describe("behind a parent's toJSON", () => {
  test('copies of its children lose what their classes exclude', async () => {
    const team = {
      lead: new User(),
      members: [new User(), new Card()],
      byId: new Map([['a', new User()]]),
      active: [new Card(), new User()],
    };
    withToJSON(team, () => ({
      lead: { ...team.lead },
      members: team.members.map((member) => ({ ...member })),
      byId: { a: { ...team.byId.get('a') } },
      active: [{ ...team.active[1] }],
    }));
    expect(await jsonOf(team)).toEqual({
      lead: ada,
      members: [ada, { balance: 5 }],
      byId: { a: ada },
      active: [ada],
    });
  });

  test('instanceToPlain(this) is neither redone nor trusted', async () => {
    @Exclude()
    class Address {
      @Expose({ name: 'post_code' }) postCode = 'N1';
    }
    class Wallet {
      @Type(() => Card) cards = [new Card()];
      @Type(() => Address) address = new Address();
      owners = new Map([['a', new User()]]);
      toJSON() {
        return instanceToPlain(this);
      }
    }
    expect(await jsonOf(new Wallet())).toEqual({
      cards: [{ balance: 5 }],
      address: { post_code: 'N1' },
      owners: { a: ada },
    });
  });

  test.each<[string, (self: object) => unknown]>([
    ['a spread', (self) => ({ ...self })],
    ['instanceToPlain', instanceToPlain],
  ])('a child keeps a field named like one that the parent hides: %s', async (_, toJSON) => {
    class Author {
      @Exclude() id = 1;
      posts = [{ id: 'p1' }];
    }
    expect(await jsonOf(withToJSON(new Author(), toJSON))).toEqual({ posts: [{ id: 'p1' }] });
  });

  test('a hidden field does not pass as the field of a child', async () => {
    class Author {
      @Exclude() id = 'secret';
      profile = { id: 'p1' };
    }
    const author = withToJSON(new Author(), (self) => ({ profile: { id: self.id } }));
    expect(await jsonOf(author)).toEqual({ profile: {} });
  });

  test('the instances that it gives keep their masks and getters', async () => {
    class Masked {
      @Transform(() => '****') number = 'secret';
      @Expose() get brand() {
        return 'visa';
      }
    }
    class Collection {
      items = [new Masked()];
      toJSON() {
        return this.items;
      }
    }
    const shown = { number: '****', brand: 'visa' };
    expect(await jsonOf(new Collection())).toEqual([shown]);
    expect(await jsonOf({ toJSON: () => new Masked() })).toEqual(shown);
  });

  test('a cycle through it is marked', async () => {
    const parent = withToJSON({ child: {} }, (self) => ({ ...self }));
    parent.child = withToJSON({ parent }, (self) => ({ ...self }));
    expect(await jsonOf(parent)).toEqual({ child: { parent: '[Circular]' } });
  });
});

test('copies that a toJSON puts in another order still lose what their own class hides', async () => {
  class Guest {
    name = 'guest';
    pin = 'public';
  }
  class Member {
    name = 'member';
    @Exclude() pin = 'SECRET';
  }
  const room = (order: (copies: object[]) => object[]) =>
    withToJSON({ people: [new Guest(), new Member()] }, ({ people }) => ({
      people: order(people.map((person) => Object.assign({}, person))),
    }));
  expect(await jsonOf(room((copies) => copies.toReversed()))).toEqual({
    people: [{ name: 'member' }, { name: 'guest' }],
  });
  expect(await jsonOf(room((copies) => copies))).toEqual({
    people: [{ name: 'guest', pin: 'public' }, { name: 'member' }],
  });
});
