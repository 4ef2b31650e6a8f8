/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
// Every class in this file counts for every test in it, so each hides a name of its own.
import 'reflect-metadata';
import { Exclude, Expose, instanceToPlain, Type } from 'class-transformer';
import { IsString } from 'class-validator';
import fc from 'fast-check';
import { Param } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { Column, DataSource, Entity, PrimaryColumn } from 'typeorm';
import { hostDoing, jsonOf, make, textIn } from '../returning';
import { collectWarnings, MARKER } from './warnings';

const warnings = collectWarnings();

@Entity()
class Employee {
  @PrimaryColumn() id: number = 1;
  @Column() fullName: string = 'Ada';
  @Column() email: string = 'ada@example.com';
  @Column() @Exclude() taxNumber: string = 'secret';
  @Column({ name: 'dob' }) @Exclude() birthday: string = 'secret';
}
const shown = { id: 1, fullName: 'Ada', email: 'ada@example.com' };
const marked = { ...shown, taxNumber: MARKER, birthday: MARKER };

describe('a copy of an entity', () => {
  test('has a marker for each hidden value, and keeps what the app added', async () => {
    expect(await jsonOf({ ...new Employee(), extra: 1 })).toEqual({ ...marked, extra: 1 });
    expect(await jsonOf(structuredClone(new Employee()))).toEqual(marked);
    expect(await jsonOf(Object.assign(Object.create(null), new Employee()))).toEqual(marked);
  });

  class Hidden {
    #copy: object;
    constructor(copy: object) {
      this.#copy = copy;
    }
    toJSON() {
      return { ...this.#copy };
    }
  }
  class Later {
    #copy: object;
    constructor(copy: object) {
      this.#copy = copy;
    }
    @Expose() async load() {
      return this.#copy;
    }
  }
  class Box {
    constructor(readonly held: object) {}
  }

  test.each<[string, (copy: object) => unknown, unknown]>([
    ['a list of rows', (copy) => [copy, { ...copy }, { ...copy }], [marked, marked, marked]],
    ['a Set', (copy) => new Set([copy]), [marked]],
    ['a Map', (copy) => new Map([['a', copy]]), { a: marked }],
    ['a key of a Map', (copy) => new Map([[copy, 1]]), [[marked, 1]]],
    ["a Map's own entries", (copy) => new Map(Object.entries(copy)), marked],
    ['an instance', (copy) => new Box({ deep: [copy] }), { held: { deep: [marked] } }],
    ['the toJSON of a #private field', (copy) => new Hidden(copy), marked],
    ['the toJSON of a closure', (copy) => ({ toJSON: () => [copy] }), [marked]],
    ['a promise of an exposed method', (copy) => new Later(copy), { load: marked }],
  ])('is found in %s', async (_, wrap, expected) => {
    expect(await jsonOf(wrap({ ...new Employee() }))).toEqual(expected);
  });

  test('is found in JSON that a result holds as text, unless that text is asked for', async () => {
    const log = (user: object) => `saved ${JSON.stringify(user)}`;
    const rows = ['{not JSON}', log(new Employee()), log(new Employee())].map((line) => ({ line }));
    expect(await jsonOf(rows)).toEqual([rows[0], { line: log(marked) }, { line: log(marked) }]);
    class View {
      @IsString() line!: string;
    }
    expect(await jsonOf(rows, { returns: View })).toEqual(rows);
  });

  test('is found in the start of a body that is over the cap', async () => {
    const rows = Array.from({ length: 200 }, () => new Employee());
    const { data } = await jsonOf(new Response(JSON.stringify(rows)), { maxResultChars: 2000 });
    expect(data).toContain(JSON.stringify(marked));
    expect(data).not.toContain('secret');
  });

  test('is found in the body of an HttpException, thrown or returned', async () => {
    const body = { errors: [{ ...new Employee(), apiKey: ['secret'] }] };
    const error = Object.assign(new Error('Taken'), {
      getStatus: () => 409,
      getResponse: () => body,
    });
    const reasons = `taxNumber: ${MARKER}; birthday: ${MARKER}; apiKey: ${MARKER})`;
    const { content } = await callTool(
      hostDoing(() => Promise.reject(error)),
      'get',
    );
    expect(content).toContain(`email: ada@example.com; ${reasons}`);
    expect((await jsonOf([error]))[0].message).toContain(reasons);
  });

  test("is found in a database driver's row class", async () => {
    class RowDataPacket {}
    expect(await jsonOf(Object.assign(new RowDataPacket(), new Employee()))).toEqual(marked);
  });

  test('does not show whether a hidden value is null, or what is inside it', async () => {
    const copy = { ...shown, taxNumber: null, birthday: { year: 1815 } };
    expect(await jsonOf(copy)).toEqual(marked);
    expect(await jsonOf({ ...shown, taxNumber: undefined })).toEqual(shown);
  });
});

describe('a raw row', () => {
  let db: DataSource;
  beforeAll(async () => {
    db = await new DataSource({
      type: 'sqljs',
      entities: [Employee],
      synchronize: true,
    }).initialize();
    await db.manager.save(new Employee());
  });
  afterAll(() => db.destroy());

  test("is known by its columns' names, in any spelling", async () => {
    const rows = await db.query(
      'SELECT id, fullName full_name, taxNumber tax_number, dob FROM employee',
    );
    expect(await jsonOf(rows)).toEqual([
      { id: 1, full_name: 'Ada', tax_number: MARKER, dob: MARKER },
    ]);
    expect(await jsonOf({ ID: 1, TAXNUMBER: 'secret' })).toEqual({ ID: 1, TAXNUMBER: MARKER });
  });

  test("is known after its table's alias", async () => {
    const query = () => db.createQueryBuilder(Employee, 'the_boss');
    expect(await jsonOf(await query().addSelect('2', 'rank').getRawOne())).toEqual({
      the_boss_id: 1,
      the_boss_fullName: 'Ada',
      the_boss_email: 'ada@example.com',
      the_boss_taxNumber: MARKER,
      the_boss_dob: MARKER,
      rank: 2,
    });
    const few = await query().select(['the_boss.id', 'the_boss.taxNumber']).getRawOne();
    expect(await jsonOf(few)).toEqual({ the_boss_id: 1, the_boss_taxNumber: MARKER });
    const joined = { total: 5, 'boss.taxNumber': 'secret' };
    expect(await jsonOf(joined)).toEqual({ total: 5, 'boss.taxNumber': MARKER });
  });

  test('keeps a column that only ends in a hidden name', async () => {
    const order = { id: 1, total: 5, seller_id: 2, seller_tax_number: 'GB1' };
    expect(await jsonOf(order)).toEqual(order);
  });

  test('under @Type loses the other spellings too', async () => {
    class Team {
      @Type(() => Employee) boss: object = { id: 1, tax_number: 'secret' };
    }
    expect(await jsonOf(new Team())).toEqual({ boss: { id: 1, tax_number: MARKER } });
  });
});

describe('how much of a class an object must have', () => {
  test('two more of its properties, or only its properties', async () => {
    expect(await jsonOf({ id: 1, email: 'e', taxNumber: 't', x: 1 })).toMatchObject({
      taxNumber: MARKER,
    });
    expect(await jsonOf({ taxNumber: 't' })).toEqual({ taxNumber: MARKER });
    const company = { id: 1, company: 'Acme', taxNumber: 'GB1' };
    expect(await jsonOf(company)).toEqual(company);
  });

  test('nothing, if the class knows fewer than two others; and it is never built', async () => {
    class User {
      id!: number;
      email!: string;
      @Exclude() ssn!: string;
      constructor() {
        throw new Error('built');
      }
    }
    expect(await jsonOf({ ssn: 's', of: User.name })).toEqual({ ssn: MARKER, of: 'User' });
    const counts = { with_ssn: 3, with_email: 4 };
    expect(await jsonOf(counts)).toEqual(counts);
  });

  test("always two more for an everyday name, which a class can't take from every row", async () => {
    class Draft {
      @Exclude() status!: string;
    }
    expect(await jsonOf([{ status: Draft.name }])).toEqual([{ status: 'Draft' }]);
  });

  describe('where a base class hides an everyday name', () => {
    class Stamped {
      @Column() id: number = 1;
      @Column() createdAt: string = 'then';
      @Column() @Exclude() updatedAt: string = 'now';
    }
    class Invoice extends Stamped {
      @Column() amount: number = 5;
    }

    test("its subclass's copies and rows lose it", async () => {
      expect(await jsonOf({ ...new Invoice(), extra: 1 })).toMatchObject({ updatedAt: MARKER });
      const row = { id: 1, created_at: 'then', updated_at: 'now', amount: 5, payer_id: 2 };
      expect(await jsonOf(row)).toEqual({ ...row, updated_at: MARKER });
    });

    test("other tables and other services' JSON keep it", async () => {
      const others = [
        { id: 1, createdAt: 'then', updatedAt: 'now', headline: 'News' },
        { id: 1, created_at: 'then', updated_at: 'now', amount: 5, livemode: false },
        { id: 1, created_at: 'then', updated_at: 'now', order_id: 2 },
      ];
      expect(await jsonOf(others)).toEqual(others);
      expect(warnings).toEqual([]);
    });
  });

  test('an everyday name stays in an object that shares little with a large class', async () => {
    class Sale {}
    for (const key of 'currency fee vat buyer seller region'.split(' '))
      IsString()(Sale.prototype, key);
    Exclude()(Sale.prototype, 'uuid');
    const some = { uuid: 'u', currency: 'eur', fee: 1 };
    const charge = { ...some, object: 'charge', paid: true, refunded: false, livemode: false };
    expect(await jsonOf(charge)).toEqual(charge);
    expect(await jsonOf({ ...some, extra: 1 })).toMatchObject({ uuid: MARKER });
    expect(await jsonOf({ ...charge, vat: 1, a: 1 })).toMatchObject({ uuid: MARKER });
  });

  test('a whole copy loses an everyday name, though all of its class is everyday', async () => {
    class Tag {
      @IsString() slug = 'a';
      @IsString() label = 'A';
      @Exclude() tenantId = 7;
    }
    expect(await jsonOf({ ...new Tag(), uses: 2 })).toMatchObject({ tenantId: MARKER });
  });
});

describe('what a class knows and hides', () => {
  const swagger: PropertyDecorator = (target, key) => {
    const list = 'swagger/apiModelPropertiesArray';
    Reflect.defineMetadata(
      list,
      [...(Reflect.getMetadata(list, target) ?? []), `:${String(key)}`],
      target,
    );
  };
  const sequelize: PropertyDecorator = (target, key) => {
    const all = 'sequelize:attributes';
    Reflect.defineMetadata(all, { ...Reflect.getMetadata(all, target), [key]: {} }, target);
  };
  const nestProp: PropertyDecorator = (target, propertyKey) => {
    const store = ((globalThis as any).MongoTypeMetadataStorage ??= { properties: [] });
    store.properties.unshift({ target: target.constructor, propertyKey });
  };

  // Applied by hand, as with a compiler that records no types. The last three stand in for their libraries.
  test.each<[string, PropertyDecorator]>([
    ['transformer', Expose()],
    ['validator', IsString()],
    ['typeorm', Column('text')],
    ['toolhost', Param({ description: 'A field.' }) as PropertyDecorator],
    ['swagger', swagger],
    ['sequelize', sequelize],
    ['prop', nestProp],
  ])('a property with a decorator of %s, also an inherited one', async (key, decorator) => {
    class Parent {}
    class Child extends Parent {}
    decorator(Child.prototype, 'first');
    decorator(Child.prototype, 'second');
    decorator(Parent.prototype, 'third');
    Exclude()(Child.prototype, key);
    expect(await jsonOf({ first: 1, third: 3, [key]: 0, x: 1 })).toMatchObject({ [key]: MARKER });
    expect(await jsonOf({ first: 1, [key]: 0, x: 1 })).toMatchObject({ [key]: 0 });
  });

  test('a property with a decorator of an unknown library', async () => {
    const Field = (): PropertyDecorator => () => undefined;
    class Pet {
      @Field() breed!: string;
      @Field() colour!: string;
      @Exclude() chip!: string;
    }
    expect(await jsonOf({ breed: 'b', colour: 'c', chip: 's', x: Pet.name })).toMatchObject({
      chip: MARKER,
    });
    expect(await jsonOf({ board: 'b', chip: 'M1' })).toMatchObject({ chip: 'M1' });
  });

  test('no getter or method, and nothing that is excluded only from input', async () => {
    class Report {
      @Exclude({ toClassOnly: true }) score!: number;
      @Exclude() get summary() {
        return '';
      }
      @Exclude() render() {}
    }
    const row = { score: 1, summary: Report.name, render: 'html' };
    expect(await jsonOf(row)).toEqual(row);
  });

  test('a class-level @Exclude hides only what the class knows', async () => {
    @Exclude()
    class View {
      @Expose() id!: number;
      @Expose() name!: string;
      @IsString() margin!: string;
    }
    const row = { id: 1, name: View.name, price: 5 };
    expect(await jsonOf(row)).toEqual(row);
    expect(await jsonOf({ ...row, margin: 2 })).toEqual({ ...row, margin: MARKER });
  });

  test('an inactive group, also under the names from @Expose', async () => {
    class Contract {
      @Expose({ name: 'holder' }) person = 'Ada';
      @Expose() grade = 3;
      @Expose({ name: 'pay', groups: ['hr'] }) salary = 9;
    }
    const json = { ...instanceToPlain(new Contract(), { groups: ['hr'] }), x: 1 };
    const copies = [{ ...new Contract() }, json];
    expect(await jsonOf(copies)).toMatchObject([{ salary: MARKER }, { pay: MARKER }]);
    expect(await jsonOf(copies, { resultGroups: () => ['hr'] })).toEqual(copies);
  });
});

describe('what is shown', () => {
  test('a property that returns declares, but not what is in a free-form one', async () => {
    class View {
      @IsString() taxNumber!: string;
      @Type(() => Object) raw!: object;
    }
    const copy = { ...new Employee(), raw: { ...new Employee() } };
    expect(await jsonOf(copy, { returns: View })).toEqual({ taxNumber: 'secret', raw: marked });
  });

  test("another class's own property, on an instance, in its toJSON and under its @Type", async () => {
    class Supplier {
      @IsString() taxNumber = 'GB1';
    }
    class Vendor {
      taxNumber = 'GB1';
      toJSON() {
        return { ...this };
      }
    }
    class Order {
      @Type(() => Supplier) seller: object = { taxNumber: 'GB1' };
    }
    const row = { taxNumber: 'GB1' };
    const values = [new Supplier(), new Vendor(), make(Order)];
    expect(await jsonOf(values)).toEqual([row, row, { seller: row }]);
  });
});

test('a class counts from when it is loaded, also for a host that has seen its rows', async () => {
  const row = { locker: 4, combination: '1234' };
  const host = hostDoing(() => row);
  const get = async () => JSON.parse(textIn(await callTool(host, 'get')));
  expect(await get()).toEqual(row);
  class Locker {}
  Exclude()(Locker.prototype, 'combination');
  expect(await get()).toEqual({ locker: 4, combination: MARKER });
});

test('a row is written the same alone, in a list, and after any other rows', async () => {
  const keys = [
    'id',
    'email',
    'fullName',
    'taxNumber',
    'dob',
    'price',
    'password',
    'e_id',
    'e_dob',
  ];
  const rows = fc.subarray(keys).map((some) => Object.fromEntries(some.map((key) => [key, 'v'])));
  let value: unknown;
  const host = hostDoing(() => value);
  await fc.assert(
    fc.asyncProperty(fc.array(rows, { maxLength: 4 }), async (some) => {
      const list = some.flatMap((row) => [row, { ...row }]);
      value = list;
      const together = JSON.parse(textIn(await callTool(host, 'get')));
      expect(together).toEqual(await Promise.all(list.map((row) => jsonOf(row))));
    }),
    { seed: 19, numRuns: 60 },
  );
});

test('the developer is told once which rule withheld what, where, and how to show it', async () => {
  const row = { id: 1, taxNumber: 'planted' };
  const host = hostDoing(() => [row, { ...row }]);
  await callTool(host, 'get');
  await callTool(host, 'get');
  expect(warnings).toEqual([
    expect.stringMatching(
      /tool "get" has "taxNumber" withheld.+row of Employee.+"returns".+@Expose/,
    ),
  ]);
  expect(warnings[0]).not.toContain('planted');
});
