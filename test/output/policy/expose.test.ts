import 'reflect-metadata';
import { Exclude, Expose, instanceToPlain, Transform, Type } from 'class-transformer';
import { Tool, ToolHost } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { jsonOf, make, resultOf, textIn, textOf } from '../returning';

describe('@Expose', () => {
  test('renames, and adds getters and methods', async () => {
    class Person {
      @Expose({ name: 'first_name' }) first = 'Ada';
      @Exclude() last = 'Byron';
      @Expose() get full() {
        return `${this.first} ${this.last}`;
      }
      @Expose({ name: 'initial' }) getInitial() {
        return this.first[0];
      }
      get unlisted() {
        return 1;
      }
    }
    expect(await textOf(new Person())).toBe(
      '{"first_name":"Ada","full":"Ada Byron","initial":"A"}',
    );
  });

  test("keeps class-transformer's order under a class-level @Exclude()", async () => {
    @Exclude()
    class Line {
      @Expose() get total() {
        return 6;
      }
      @Expose() price = 3;
    }
    expect(await textOf(new Line())).toBe(JSON.stringify(instanceToPlain(new Line())));
  });

  test("a name that takes another field's place is written once", async () => {
    class Order {
      id = 7;
      @Type(() => Number) total = 1;
      @Expose({ name: 'id' }) publicId = 'ord_x';
      @Expose({ name: 'total' }) shown = '$1';
    }
    expect(await textOf(new Order())).toBe('{"id":"ord_x","total":"$1"}');
  });

  test('a hidden field does not pass for the missing one that takes its name', async () => {
    @Exclude()
    class Order {
      id = 'secret';
      @Expose({ name: 'id' }) declare publicId: string;
    }
    expect(await textOf(new Order())).toBe('{}');
    expect(await textOf(new Order(), { returns: Order })).toBe('{}');
  });

  test("the app's own setters are never run", async () => {
    const set = jest.fn();
    class Order {
      @Expose() get status() {
        return 'open';
      }
      set status(value) {
        set(value);
      }
    }
    expect(await jsonOf(new Order())).toEqual({ status: 'open' });
    expect(set).not.toHaveBeenCalled();
  });
});

describe('@Transform', () => {
  class Card {
    @Transform(({ value }) => `*${value.slice(-2)}`) number = '4242';
  }

  test('gets the value and its object, in the outward direction only', async () => {
    class Price {
      @Transform(({ value, obj }) => `${value / 100} ${obj.currency}`) amount = 250;
      @Transform(() => 'wrong', { toClassOnly: true }) currency = 'EUR';
      @Expose() @Transform(({ obj }) => obj.amount > 0) declare isDue: boolean;
      @Type(() => Number) count: unknown = '3';
    }
    expect(await jsonOf(new Price())).toEqual({
      amount: '2.5 EUR',
      currency: 'EUR',
      isDue: true,
      count: 3,
    });
  });

  test('runs once on a subclass under @Type, and on a plain row', async () => {
    class Debit extends Card {}
    class Wallet {
      @Type(() => Card) cards = [new Debit(), { number: '1234' }];
    }
    expect((await jsonOf(new Wallet())).cards).toEqual([{ number: '*42' }, { number: '*34' }]);
  });

  test('that throws says that the tool did run', async () => {
    expect(await resultOf(make(Card, { number: null as never }))).toMatchObject({
      is_error: true,
      content: expect.stringContaining('The tool did run'),
    });
  });
});

test("resultGroups follows each call's context", async () => {
  class Employee {
    @Transform(() => 'A.', { groups: ['guest'] }) name = 'Ada';
    @Expose({ groups: ['hr'] }) salary = 10;
  }
  class Tools {
    @Tool('Lists the staff.')
    staff() {
      return new Map([['a', new Employee()]]);
    }
  }
  const host = new ToolHost<string[]>([new Tools()], { resultGroups: (roles) => roles });
  const seenBy = async (...context: string[]) =>
    JSON.parse(textIn(await callTool(host, 'staff', {}, { context }))).a;

  expect(await seenBy('hr')).toEqual({ name: 'Ada', salary: 10 });
  expect(await seenBy()).toEqual({ name: 'Ada' });
  expect(await seenBy('guest')).toEqual({ name: 'A.' });
  expect(await seenBy('guest', 'hr')).toEqual({ name: 'A.', salary: 10 });
});
