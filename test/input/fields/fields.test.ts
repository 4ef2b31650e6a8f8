import { Exclude, Expose, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { dto, probe } from '../harness';

describe('initialisers', () => {
  let nextId = 0;
  class Search {
    @cv.IsInt() @cv.Min(1) page = 1;
    @cv.IsInt() id = ++nextId;
    @Param({ default: ['new'] }) tags!: string[];
  }

  test('make a field optional, but only a default shows', () => {
    expect(probe(Search).schema).toEqual({
      type: 'object',
      properties: {
        page: { type: 'integer', minimum: 1 },
        id: { type: 'integer' },
        tags: { type: 'array', items: { type: 'string' }, default: ['new'] },
      },
      additionalProperties: false,
    });
  });

  test('run for each call, and null does not replace them', async () => {
    const tool = probe(Search, { readOnly: true });
    const first = await tool.value({ page: null });
    first.tags.push('changed');
    expect(first.page).toBe(1);
    expect(await tool.value({})).toEqual({ page: 1, id: first.id + 1, tags: ['new'] });
  });

  test('that break the rules of their own field leave it required', async () => {
    class Form {
      @cv.IsNotEmpty() name: string = '';
      @cv.ArrayNotEmpty() @cv.IsString({ each: true }) tags: string[] = [];
      @cv.IsString() note: string | null = null;
    }
    const tool = probe(Form);
    expect(tool.schema.required).toEqual(['name', 'tags']);
    expect(await tool.problems({})).toEqual(['name: is required', 'tags: is required']);
    expect((await tool.value({ name: 'a', tags: ['b'] })).note).toBeNull();
  });
});

test('@IsOptional means optional, not nullable', async () => {
  const tool = probe(dto({ note: [cv.IsOptional(), cv.IsString()] }), { readOnly: true });
  expect(tool.schema.properties.note).toEqual({ type: 'string' });
  expect(await tool.value({ note: null })).toEqual({});
});

test('an empty DTO passes', async () => {
  class Nothing {}
  expect(await probe(Nothing).value({})).toBeInstanceOf(Nothing);
});

test.each([
  ['@Expose', Expose({ name: 'first_name' })],
  ['@Param', Param({ name: 'first_name' })],
])('a name from %s is used in the schema and in refusals', async (_, rename) => {
  const tool = probe(
    dto({ given: [rename, cv.MinLength(2, { message: 'the $property is short' })] }),
  );
  expect(tool.schema.required).toEqual(['first_name']);
  expect(await tool.value({ first_name: 'Al' })).toEqual({ given: 'Al' });
  expect(await tool.problems({ first_name: 'A' })).toEqual([
    'first_name: the first_name is short, got "A"',
  ]);
});

test.each([
  ['@Exclude()', [Exclude(), cv.IsString()]],
  ['@Exclude on input', [Exclude({ toClassOnly: true }), cv.IsString()]],
  ['an @Expose for another group', [Expose({ groups: ['admin'] }), cv.IsString()]],
  ['only an @Exclude for output', [Exclude({ toPlainOnly: true })]],
  ['only a @Transform for output', [Transform(({ value }) => value, { toPlainOnly: true })]],
  ['@IsEmpty', [cv.IsEmpty()]],
  ['@Equals(undefined)', [cv.Equals(undefined)]],
])('a field with %s is not offered', async (_, role) => {
  const tool = probe(dto({ name: [Exclude({ toPlainOnly: true }), cv.IsString()], role }));
  expect(Object.keys(tool.schema.properties)).toEqual(['name']);
  expect(await tool.problems({ name: 'a', role: 'admin' })).toEqual([
    'role: unknown key; the keys are "name"',
  ]);
});

test('a class-level @Exclude offers only what is exposed', () => {
  @Exclude()
  class Closed {
    @Expose() @cv.IsString() name!: string;
    @cv.IsOptional() @cv.IsString() role?: string;
  }
  expect(Object.keys(probe(Closed).schema.properties)).toEqual(['name']);
});

describe('groups', () => {
  class User {
    @cv.IsOptional({ groups: ['update'] }) @cv.MinLength(2, { always: true }) name!: string;
    @cv.IsUUID('all', { groups: ['update'] }) id!: string;
    @cv.IsOptional() @cv.IsIn(['admin'], { groups: ['admin'] }) role?: string;
  }
  const schemaFor = (...validationGroups: string[]) => probe(User, { validationGroups }).schema;

  test('decide what is offered and required', () => {
    expect(Object.keys(schemaFor('create').properties)).toEqual(['name']);
    expect(schemaFor('create').required).toEqual(['name']);
    expect(Object.keys(schemaFor('update').properties)).toEqual(['name', 'id']);
    expect(schemaFor('update').required).toEqual(['id']);
    expect(Object.keys(schemaFor().properties)).toEqual(['name', 'id', 'role']);
  });

  test('decide which rules run, in nested classes too', async () => {
    const Inner = dto({ n: [cv.Min(5, { groups: ['a'] }), cv.Max(1, { groups: ['b'] })] });
    const tool = probe(dto({ inner: [Type(() => Inner)] }), { validationGroups: ['a'] });
    expect(await tool.problems({ inner: { n: 5 } })).toEqual([]);
    expect(await tool.problems({ inner: { n: 0 } })).toHaveLength(1);
  });

  test('may each give a field its own type', () => {
    const Dto = dto({ id: [cv.IsString({ groups: ['a'] }), cv.IsInt({ groups: ['b'] })] });
    const types = ['a', 'b'].map(
      (group) => probe(Dto, { validationGroups: [group] }).schema.properties.id.type,
    );
    expect(types).toEqual(['string', 'integer']);
  });
});

describe('inherited rules', () => {
  class Base {
    @cv.IsString() @cv.MinLength(2) @cv.MaxLength(9) code!: any;
  }
  class Child extends Base {
    @cv.MaxLength(4) @cv.IsAlpha() declare code: string;
  }
  class Grandchild extends Child {}
  class Retyped extends Base {
    @cv.IsInt() declare code: number;
  }

  test.each([Child, Grandchild])('add up in %p, and the nearest of a name wins', async (target) => {
    const tool = probe(target);
    expect(tool.schema.properties.code).toEqual({
      type: 'string',
      minLength: 2,
      maxLength: 4,
      pattern: '^[A-Za-z]+$',
    });
    for (const code of ['a', 'abcde', 'a1']) expect(await tool.problems({ code })).toHaveLength(1);
  });

  test('start afresh with another type, and leave the parent as it was', async () => {
    expect(await probe(Retyped).value({ code: 1 })).toEqual({ code: 1 });
    expect(await probe(Base).value({ code: 'abcde1' })).toEqual({ code: 'abcde1' });
  });
});
