import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param, Tool, ToolHost } from 'toolhost';
import { ajvCheck, dto, Probe, probe } from '../harness';

const reflects = (type: unknown) => Reflect.metadata('design:type', type);
// What Swagger's decorator records. The real one is ESM-only, and runs in test/libraries.
const api = (options: object) => Reflect.metadata('swagger/apiModelProperties', options);

describe('a field whose type is not known', () => {
  interface Meta {
    a: number;
  }
  class Bare {
    a?: number;
  }
  class Loose {
    @cv.IsOptional() meta?: Meta;
    @cv.IsOptional() anything?: any;
    @cv.IsNotEmpty() id!: string | number;
    @cv.IsOptional() @cv.IsArray() tags?: string[];
    @cv.IsOptional() @cv.IsObject() @cv.ValidateNested() @Type(() => Bare) bare?: Bare;
  }

  test('takes any value, and its rules still hold', async () => {
    const tool = probe(Loose);
    expect(tool.faults).toEqual([]);
    expect(tool.schema.properties).toEqual({
      meta: {},
      anything: {},
      id: { description: 'not empty' },
      tags: { type: 'array', items: {} },
      bare: { type: 'object' },
    });
    const sent = { meta: { a: 1 }, anything: [null], id: 7, tags: ['a', 1], bare: { a: 2 } };
    const value = await tool.value(sent);
    expect(value).toEqual(sent);
    expect(value.bare).toBeInstanceOf(Bare);
    expect(await tool.problems({ id: '' })).toEqual(['id: should not be empty, got ""']);
  });

  test('is a hint, with the entry that tightens it', () => {
    const { hints, warnings } = probe(Loose);
    expect(warnings).toEqual([]);
    expect(
      hints.map((hint) => /^(\S+):.*set (.*) on Tools\.probe\.$/.exec(hint)?.slice(1)),
    ).toEqual([
      ['Loose.meta', 'fields: { meta: { type: String } }'],
      ['Loose.anything', 'fields: { anything: { type: String } }'],
      ['Loose.id', 'fields: { id: { type: String } }'],
      ['Loose.tags', 'fields: { tags: { type: [String] } }'],
      ['Loose.bare', 'fields: { bare: { type: SomeDto } }'],
    ]);
    const tightened = probe(Loose, { fields: { tags: { type: [String] } } });
    expect(tightened.hints).toHaveLength(4);
    expect(tightened.schema.properties.tags.items).toEqual({ type: 'string' });
  });

  test('in a nested class is named by its path', () => {
    const Outer = dto({ inner: [Type(() => dto({ tags: [cv.IsArray()] }))] });
    expect(probe(Outer).hints).toEqual([
      expect.stringContaining('fields: { inner: { fields: { tags: { type: [String] } } } }'),
    ]);
    const fields = { inner: { fields: { tags: { type: [String] } } } };
    expect(probe(Outer, { fields }).hints).toEqual([]);
  });

  test('is checked as the class that its @Type picks from the value', async () => {
    const [Card, Wire] = [dto({ last4: [cv.Length(4, 4)] }), dto({ iban: [cv.IsIBAN()] })];
    const pick = Type((help) => (help!.object.kind === 'card' ? Card : Wire));
    const tool = probe(dto({ kind: [cv.IsString()], details: [cv.ValidateNested(), pick] }));
    const details = { last4: '1234' };
    expect((await tool.value({ kind: 'card', details })).details).toBeInstanceOf(Card);
    expect(await tool.problems({ kind: 'wire', details })).toEqual([
      'details.iban: iban must be an IBAN',
    ]);
    expect(await tool.problems({ kind: 'card', details: 5 })).toEqual([
      'details: must be an object or an array of objects',
    ]);
  });
});

describe('oneOf in @ApiProperty', () => {
  const strings = { type: 'array', items: { type: 'string' } };
  const union = api({ type: Object, oneOf: [{ type: 'string' }, strings] });
  const tool = probe(dto({ to: [union, reflects(Object), cv.IsEmail({}, { each: true })] }));

  test('is that union', async () => {
    expect(tool.schema.properties.to).toEqual({
      anyOf: [{ type: 'string' }, strings],
      description: 'each value: format: email',
    });
    for (const to of ['a@example.com', ['a@example.com'], []]) {
      expect(await tool.value({ to })).toEqual({ to });
    }
  });

  test.each([
    [5, 'to: expected a string or an array, got 5'],
    [[5], 'to[0]: expected a string, got 5'],
    [['a'], 'to[0]: must be an email, got "a"'],
  ])('refuses %j', async (to, problem) => {
    expect(await tool.problems({ to })).toEqual([problem]);
  });

  test('is repaired only where one member fits', async () => {
    const oneOf = (...types: object[]) =>
      probe(dto({ v: [api({ oneOf: types }), cv.IsDefined()] }));
    const [number, flag] = [{ type: 'number' }, { type: 'boolean' }];
    expect(await oneOf(number, flag).value({ v: '5' })).toEqual({ v: 5 });
    expect(await oneOf(number, { type: 'string' }).value({ v: '5' })).toEqual({ v: '5' });
    expect(await oneOf(number, strings).problems({ v: '5' })).toHaveLength(1);
  });
});

describe('arrays of arrays', () => {
  class Cell {
    @cv.Min(0) seats!: number;
  }
  class Plan {
    @cv.IsArray({ each: true })
    @cv.ValidateNested({ each: true })
    @Type(() => Cell)
    rows!: Cell[][];
  }
  const tool = probe(Plan);

  test('hold instances', async () => {
    expect((await tool.value({ rows: [[{ seats: 1 }]] })).rows[0][0]).toBeInstanceOf(Cell);
    const accepts = ajvCheck(tool.schema);
    expect([[[{ seats: 1 }]], [[{ seats: -5 }]]].map((rows) => accepts({ rows }))).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    [[[{ seats: -5 }]], 'rows[0][0].seats'],
    [[[], [[[{ seats: -5 }]]]], 'rows[1][0][0][0].seats'],
  ])('are checked at any depth: %j', async (rows, path) => {
    expect(await tool.problems({ rows })).toEqual([`${path}: must not be less than 0, got -5`]);
  });
});

describe('a warning shows the fields entry for', () => {
  test('an input class with no visible field', () => {
    class Undecorated {
      title = '';
    }
    expect(probe(Undecorated).warnings).toEqual([
      'Tools.probe: Undecorated has no field that Claude can send, so it adds no parameters. Give each field a class-validator rule or @Param, or set fields: { title: { type: String } } on Tools.probe.',
    ]);
    const fixed = probe(Undecorated, { fields: { title: { type: String } } });
    expect([fixed.warnings, fixed.schema.properties]).toEqual([[], { title: { type: 'string' } }]);
  });

  test('a Set with a rule for arrays', async () => {
    class Tagged {
      @cv.ArrayMaxSize(3) @cv.IsString({ each: true }) tags!: Set<string>;
    }
    expect(probe(Tagged).warnings).toEqual([
      'Tagged.tags: it is a Set, and the rule arrayMaxSize accepts only arrays, so it can never pass. Declare it as an array, or set fields: { tags: { type: [String] } } on Tools.probe.',
    ]);
    const fixed = probe(Tagged, { fields: { tags: { type: [String] } } });
    expect([fixed.warnings, await fixed.value({ tags: ['a'] })]).toEqual([[], { tags: ['a'] }]);
  });

  test('a list of allowed values that is empty', async () => {
    const tool = probe(dto({ v: [cv.IsOptional(), cv.IsIn([])] }));
    expect(tool.warnings).toEqual([
      expect.stringMatching(/none of its allowed values.*fields: \{ v: /),
    ]);
    expect([(await tool.send({})).ok, (await tool.send({ v: 'a' })).ok]).toEqual([true, false]);
  });

  test('rules that do not fit the type, which then decide alone', async () => {
    const tool = probe(dto({ tags: [cv.IsOptional(), cv.IsString(), reflects(Array)] }));
    expect(tool.warnings).toEqual([expect.stringMatching(/single value.*fields: \{ tags: /)]);
    expect(await tool.value({ tags: 'a' })).toEqual({ tags: 'a' });
    expect(await tool.problems({ tags: ['a'] })).toEqual(['tags: must be a string, got ["a"]']);
  });
});

test('a property name that the API refuses is offered under one that it takes', async () => {
  const tool = probe(dto({ $top: [cv.IsInt()], 'filter[name]': [cv.IsString()] }));
  expect(tool.faults).toEqual([]);
  expect(await tool.value({ _top: 1, filter_name_: 'a' })).toEqual({
    $top: 1,
    'filter[name]': 'a',
  });
});

test('a class tool with a minified name gets a warning', () => {
  @Tool('Adds.')
  class h {
    run() {}
  }
  @Tool({ description: 'Adds.', name: 'add' })
  class g {
    run() {}
  }
  expect(new Probe(() => [h, g]).warnings).toEqual([
    `h: its class name looks minified, and Claude would see it as "h". Set the name in @Tool({ name: '…' }).`,
  ]);
});

test("a subclass that gives its parent's constructor its arguments builds", () => {
  class Base {
    cache?: object = undefined;
    constructor(readonly region: string) {}
    @Tool('Finds.') find(@Param('id') _id: string) {}
  }
  class Europe extends Base {
    constructor() {
      super('eu');
    }
  }
  class France extends Europe {}
  for (const target of [Europe, France]) expect(new ToolHost([target]).tools()).toHaveLength(1);
});
