import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param, Tool, ToolHost } from 'toolhost';
import { definitionProblems, dto, probe } from '../harness';

enum Level {
  Low,
  High,
}
const reflects = (type: unknown) => Reflect.metadata('design:type', type);
const param = (options: any) => Param(options);
const list = (items: object) => ({ type: 'array', items });

test.each<[string, Function[], object]>([
  ['type, over reflection', [param({ type: 'integer' }), reflects(Number)], { type: 'integer' }],
  ['a lazy type', [param({ type: () => [[Boolean]] })], list(list({ type: 'boolean' }))],
  ['Object', [param({ type: Object })], { type: 'object' }],
  ["'json'", [param({ type: 'json' })], {}],
  ['enum', [param({ enum: Level }), reflects(Number)], { type: 'integer', enum: [0, 1] }],
  [
    'enum, for items',
    [param({ type: [String], enum: ['a'] })],
    list({ type: 'string', enum: ['a'] }),
  ],
  [
    'nullable',
    [param({ enum: ['a'], nullable: true })],
    { type: ['string', 'null'], enum: ['a', null] },
  ],
  ['rules', [param({ rules: [cv.Min(1), cv.IsInt()] })], { type: 'integer', minimum: 1 }],
  [
    'a rule, over reflection',
    [cv.IsPort(), reflects(Number)],
    { type: 'string', description: 'port number' },
  ],
  ['a rule, for a union', [cv.IsString(), reflects(Object)], { type: 'string' }],
  ['@Type, for items', [Type(() => Number), reflects(Array)], list({ type: 'number' })],
  [
    'reflection, over a default',
    [param({ default: '2030-01-01T00:00:00Z' }), reflects(Date)],
    { type: 'string', format: 'date-time', default: '2030-01-01T00:00:00Z' },
  ],
  [
    'an enum that is reflected as itself',
    [param({}), reflects(Level)],
    { type: 'integer', enum: [0, 1] },
  ],
  ['a default', [param({ default: 5 }), reflects(Object)], { type: 'number', default: 5 }],
])('a type comes from %s', (_, v, schema) => {
  expect(probe(dto({ v })).schema.properties.v).toEqual(schema);
});

test('a numeric @IsEnum does not take the names of its members', async () => {
  const tool = probe(dto({ level: [cv.IsEnum(Level)] }));
  expect(await tool.problems({ level: 'High' })).toEqual([
    'level: expected one of 0, 1, got "High"',
  ]);
});

const NONE =
  'no type was reflected, as under tsx, esbuild, standard decorators or a circular import';
const VAGUE =
  'TypeScript reflects too little for an array, a union, an interface or an inferred type';
const GIVE =
  'Give @Param a type, such as { type: String }, or add @Type or a rule such as @IsString()';
class Bare {}

const TYPES = `Use String, Number, 'integer', Boolean, Date, Object, 'json', a class or [type]; for an enum, use the enum option`;

test.each<[Function[], string, string, object]>([
  [[param({})], `its type is not known (${NONE}). ${GIVE}`, '{ type: String }', { type: String }],
  [
    [param({}), reflects(Object)],
    `its type is not known (${VAGUE}). ${GIVE}`,
    '{ type: String }',
    { type: String },
  ],
  [
    [param({}), cv.IsArray(), reflects(Array)],
    `the type of its items is not known (${VAGUE}). Give @Param a type, such as { type: [String] }, or add @Type or a rule such as @IsString({ each: true })`,
    '{ type: [String] }',
    { type: [String] },
  ],
  [
    [param({}), cv.IsString(), reflects(Array)],
    'it is an array, but its rules are for a single value. Add { each: true } to them',
    "{ type: 'json' }",
    { type: 'json' },
  ],
  [
    [param({}), cv.IsString(), cv.Min(1)],
    'the rule min is for another type than string, so nothing could pass. Remove the rule or correct the type',
    "{ type: 'json' }",
    { type: 'json' },
  ],
  [
    [param({ type: undefined })],
    'its type is undefined. For a circular import, write type: () => TheClass',
    '{ type: () => TheClass }',
    { type: () => dto({ a: [cv.IsInt()] }) },
  ],
  [
    [param({ type: Array })],
    'Array has no item type. Write it as [String], say',
    '{ type: [String] }',
    { type: [String] },
  ],
  [[param({ type: 'int' })], `"int" is not a type. ${TYPES}`, "{ type: 'json' }", { type: 'json' }],
  [
    [param({ type: Bare })],
    'its type Bare has no decorated fields. Decorate them, or give @Param a type that JSON can hold',
    '{ type: Object }',
    { type: Object },
  ],
  [
    [param({ type: Number, enum: ['a'] })],
    'none of its allowed values is of type number. List strings, numbers or booleans of that type, and look for a circular import',
    '{ type: String }',
    { type: String },
  ],
  [
    [param({ type: Number, rules: [cv.IsEmail] })],
    'its rules are not a list of decorators. Write rules: [Min(1)]',
    '{ rules: [Min(1)] }',
    { rules: [cv.Min(1)] },
  ],
  [
    [param({ default: 0, rules: [cv.Min(1)] })],
    'its default is not valid (must not be less than 1, got 0). Correct the default',
    '{ default: … }',
    { default: 1 },
  ],
  [
    [param({ type: String, name: 'a b' })],
    'the API does not take the name "a b". Give @Param a name of 1 to 64 letters, digits, "_", "." or "-"',
    "{ name: 'a_b' }",
    { name: 'a_b' },
  ],
  [
    [param({ type: String, name: 'first' })],
    'two parameters are named "first". Rename one',
    "{ name: 'first_2' }",
    { name: 'first_2' },
  ],
  [
    [param({}), Type((help) => help!.object.kind)],
    `its @Type depends on the value, which a schema cannot say. ${GIVE}`,
    '{ type: String }',
    { type: String },
  ],
])(
  'a definition error gives class, member, and a fields entry that works (%#)',
  (v, problem, text, entry) => {
    const Dto = dto({ first: [cv.IsString()], v });
    expect(definitionProblems(Dto)).toEqual([
      `Dto.v: ${problem}, or set fields: { v: ${text} } on Tools.probe.`,
    ]);
    expect(definitionProblems(Dto, { fields: { v: entry } })).toEqual([]);
  },
);

test('an unknown option of @Param is a definition error', () => {
  expect(definitionProblems(dto({ v: [param({ type: String, Optional: true })] }))).toEqual([
    'Dto.v: there is no option "Optional". Use optional.',
  ]);
});

test('an input that cannot be a DTO is a definition error', () => {
  class Needy {
    constructor(source?: { name: string }) {
      if (!source) throw new Error('no source');
    }
  }
  expect([String, Needy].flatMap((input) => definitionProblems(input))).toEqual([
    'Tools.probe: its input is neither a DTO class nor a Standard Schema. Pass one of those.',
    'Needy: new Needy() throws (no source). Let it be made with no arguments.',
  ]);
});

test('every vague argument is listed', () => {
  class Notes {
    @Tool('Adds a note.')
    add(@Param('id') _id: string | number, @Param('tags') _tags: string[]) {}
  }
  expect(() => new ToolHost([Notes])).toThrow(
    /Notes\.add\(id\): its type is not known.*\n- Notes\.add\(tags\): the type of its items/,
  );
});
