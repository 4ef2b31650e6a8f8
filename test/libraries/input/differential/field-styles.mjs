// The ways in which Nest apps declare a DTO's field. Each style gives the type that TypeScript would
// reflect, the decorators, and values that a client might send. `good` values must reach the method.
import { Field, Int } from '@nestjs/graphql';
import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Expose, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';

const each = { each: true };
const by = (change) => Transform(({ value }) => change(value));
const Colour = { Red: 'red', Blue: 'blue' };
const DATE = '2030-01-02T09:00:00+01:00';
const ANY = ['a', 0, true, [1, 'a'], { a: { b: 1 } }];
const flagText = (value) => (typeof value === 'boolean' ? String(value) : value);

class Undecorated {}

const style = (reflected, decorators, good, bad = [], more = {}) => ({
  reflected,
  decorators,
  good,
  bad,
  ...more,
});

/** `inQuery` spells a value as the query string that the DTO was written for. */
export const STYLES = {
  string: style(String, () => [cv.IsString(), cv.MaxLength(3)], ['', 'abc'], ['abcd']),
  email: style(String, () => [cv.IsEmail()], ['a@example.com'], ['a']),
  notEmpty: style(String, () => [cv.IsNotEmpty()], ['a']),
  trimmed: style(String, () => [by((text) => text.trim()), cv.Length(1, 2)], [' ab '], ['  ']),
  integer: style(Number, () => [cv.IsInt(), cv.Min(1), cv.Max(9)], [1, 9], [0, 10, 1.5]),
  converted: style(Number, () => [Type(() => Number), cv.IsPositive()], [0.5, 7], [-1, '7']),
  parsed: style(Number, () => [by((text) => parseInt(text, 10)), cv.IsInt()], [7], ['7']),
  boolean: style(Boolean, () => [cv.IsBoolean()], [true, false], ['true']),
  enum: style(String, () => [cv.IsEnum(Colour)], ['red', 'blue'], ['Red', 'green']),
  date: style(Date, () => [Type(() => Date), cv.IsDate()], [DATE], ['2030-02-30', 'soon']),
  dateText: style(String, () => [cv.IsDateString()], [DATE, '2030-01-02'], ['soon']),
  strings: style(
    Array,
    () => [cv.IsArray(), cv.ArrayMaxSize(2), cv.IsString(each)],
    [[], ['a', 'b']],
    [['a', 'b', 'c'], [1]],
  ),
  enums: style(Array, () => [cv.IsEnum(Colour, each)], [['red']], [['green'], 'red']),
  object: style(Object, () => [cv.IsObject()], [{}, { a: [1] }]),
  initialised: style(Object, () => [cv.IsInt(), cv.Min(1)], [2], [0], { initial: 5 }),
  conditional: style(
    String,
    () => [cv.ValidateIf((object) => object.f0 !== undefined), cv.MinLength(2)],
    ['ab'],
    ['a'],
  ),
  nullable: style(Object, () => [cv.ValidateIf((_, value) => value !== null), cv.IsString()], [
    'a',
    null,
  ]),
  custom: style(
    Number,
    () => [cv.ValidateBy({ name: 'isEven', validator: { validate: async (n) => n % 2 === 0 } })],
    [2],
    [3],
  ),

  any: style(Object, () => [cv.IsDefined()], ANY),
  allowed: style(Object, () => [cv.Allow()], ANY),
  anyArray: style(Array, () => [cv.IsArray()], [[], ANY]),
  bareClass: style(Undecorated, () => [cv.IsObject(), Type(() => Undecorated)], [{ a: 1 }]),
  nestedInterface: style(Object, () => [cv.ValidateNested()], [{}], [{ a: 1 }, [{}], [1]]),
  missingEach: style(Array, () => [cv.IsString()], ['a'], [['a']]),
  oneOf: style(
    Object,
    () => [
      ApiProperty({ oneOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }] }),
      cv.MinLength(2, each),
    ],
    ['ab', ['ab']],
    ['a', ['a']],
  ),
  documentedList: style(
    Array,
    () => [ApiProperty({ type: [Number] }), cv.IsArray()],
    [[1]],
    [['a']],
  ),
  documentedOnly: style(Boolean, () => [ApiPropertyOptional()], [true], [], { hasNoRule: true }),
  graphqlOnly: style(Number, () => [Field(() => Int)], [1], [1.5], { hasNoRule: true }),
  graphql: style(Array, () => [Field(() => [Int]), cv.ArrayNotEmpty()], [[1]], [[], [1.5]]),

  queryFlag: style(
    Boolean,
    () => [by((text) => text === 'true'), cv.IsBoolean()],
    [true, false],
    [],
    { inQuery: flagText },
  ),
  queryFlagAsString: style(
    Boolean,
    () => [Type(() => String), by((text) => text === 'true'), cv.IsBoolean()],
    [true, false],
  ),
  queryList: style(
    Array,
    () => [by((text) => text.split(',')), cv.MinLength(2, each)],
    [['ab'], ['ab', 'cd']],
    [['a'], ['ab,cd']],
    {
      inQuery: (value) => (Array.isArray(value) ? value.join(',') : value),
    },
  ),
  fallback: style(Number, () => [Expose(), by((value) => value ?? 25), cv.IsInt()], [3], [1.5]),
};

/** The styles that hold another DTO class, with how they wrap one of its values. */
export const NESTINGS = {
  nested: (Class) => ({
    reflected: Class,
    decorators: [cv.ValidateNested(), Type(() => Class)],
    wrap: (make) => make(),
  }),
  list: (Class) => ({
    reflected: Array,
    decorators: [cv.IsArray(), cv.ValidateNested(each), Type(() => Class)],
    wrap: (make) => [make(), make()],
  }),
  grid: (Class) => ({
    reflected: Array,
    decorators: [cv.IsArray(each), cv.ValidateNested(each), Type(() => Class)],
    wrap: (make) => [[make()], []],
  }),
  picked: (Class) => ({
    reflected: Object,
    decorators: [cv.ValidateNested(), Type(({ object }) => (object.never ? Undecorated : Class))],
    wrap: (make) => make(),
    isLoose: true,
  }),
};

/** What a confused client might send for any field. */
export const JUNK = [undefined, null, '', 'x', '5', 5, false, [], ['x'], {}];
