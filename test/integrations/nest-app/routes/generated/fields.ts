// The kinds of field that a generated route may have, in each style of declaring one.
import { Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import type { Random } from './random.js';

export type Kind = 'text' | 'count' | 'flag' | 'choice' | 'texts' | 'counts' | 'time' | 'place';

export interface Field {
  name: string;
  kind: Kind;
  isOptional: boolean;
  /** What the app's own transform makes of a value. */
  transform?: (value: any) => unknown;
}

export const KINDS: Kind[] = [
  'text',
  'count',
  'flag',
  'flag',
  'choice',
  'texts',
  'counts',
  'time',
  'place',
];
export const CHOICES = ['draft', 'sent', 'paid'] as const;

const TEXTS = [
  'a',
  'Oslo',
  '007',
  'false',
  '',
  ' x ',
  'a,b',
  'a&b=c',
  '[0]',
  'a+b%20',
  'é😀',
  '1e3',
];
// Around the limits of the query parsers: 20 items for a list, and 1,000 keys.
const LENGTHS = [0, 1, 1, 1, 1, 2, 2, 3, 3, 21, 25, 1100];

export function valueOf(kind: Kind, random: Random): unknown {
  const list = (item: () => unknown) => Array.from({ length: random.pick(LENGTHS) }, item);
  switch (kind) {
    case 'text':
      return random.pick(TEXTS);
    case 'count':
      return random.pick([0, 1, 7, -3, 2 ** 40]);
    case 'flag':
      return random.chance(0.4);
    case 'choice':
      return random.pick(CHOICES);
    case 'texts': {
      const texts = random.chance(0.7) ? ['a', 'b', '4'] : TEXTS;
      return list(() => random.pick(texts));
    }
    case 'counts':
      return list(() => random.pick([0, 1, 42]));
    case 'time':
      return random.pick(['2030-01-02T09:00:00.000Z', '1969-12-31T23:59:59.999Z']);
    case 'place':
      return { city: random.pick(TEXTS) };
  }
}

export class Place {
  @cv.IsString({ always: true }) city!: string;
}

export const REFLECTED = {
  text: String,
  count: Number,
  flag: Boolean,
  choice: String,
  texts: Array,
  counts: Array,
  time: Date,
  place: Place,
};

export const JSON_SCHEMAS: Record<Kind, object> = {
  text: { type: 'string' },
  count: { type: 'integer' },
  flag: { type: 'boolean' },
  choice: { type: 'string', enum: CHOICES },
  texts: { type: 'array', items: { type: 'string' } },
  counts: { type: 'array', items: { type: 'integer' } },
  time: { type: 'string', format: 'date-time' },
  place: { type: 'object', properties: { city: { type: 'string' } } },
};

export const SWAGGER: Record<Kind, object> = {
  text: { type: String },
  count: { type: 'integer' },
  flag: { type: Boolean },
  choice: { enum: CHOICES },
  texts: { type: [String] },
  counts: { type: [Number] },
  time: { type: Date },
  place: { type: Place },
};

export function rulesOf(kind: Kind, options: cv.ValidationOptions): PropertyDecorator[] {
  const each = { ...options, each: true };
  return {
    text: () => [cv.IsString(options)],
    count: () => [cv.IsInt(options)],
    flag: () => [cv.IsBoolean(options)],
    choice: () => [cv.IsIn(CHOICES, options)],
    texts: () => [cv.IsArray(options), cv.IsString(each)],
    counts: () => [cv.IsArray(options), cv.IsInt(each), Type(() => Number)],
    time: () => [cv.IsDate(options), Type(() => Date)],
    place: () => [cv.ValidateNested(options), Type(() => Place)],
  }[kind]();
}

const by = (change: (value: any) => unknown) => Transform(({ value }) => change(value));

/** The ways in which apps read each kind from a query's text. Some of them are mistakes. */
export const QUERY_READERS: Partial<Record<Kind, PropertyDecorator[][]>> = {
  count: [[], [Type(() => Number)], [by((value) => parseInt(value, 10))]],
  flag: [
    [],
    [],
    [Type(() => Boolean)],
    [by((value) => value === 'true')],
    [by((value) => value === 'true' || value === true)],
    [by((value) => (value === 'true' ? true : value === 'false' ? false : undefined))],
    [Transform(({ obj, key }) => obj[key] === 'true')],
  ],
  texts: [
    [],
    [by((value) => (Array.isArray(value) ? value : [value]))],
    [by((value) => (typeof value === 'string' ? value.split(',') : value))],
  ],
};

export const shout = (text: string) => text.toUpperCase();
export const SHOUTS = by((value) => (typeof value === 'string' ? shout(value) : value));

/** A field's schema, in zod 3 or 4. */
export function zodOf(z: any, { kind, isOptional, transform }: Field, isInUrl: boolean) {
  const scalars = isInUrl ? z.coerce : z;
  const schema = {
    text: () => (transform ? z.string().transform(transform) : z.string()),
    count: () => scalars.number().int(),
    flag: () => scalars.boolean(),
    choice: () => z.enum(CHOICES),
    texts: () => z.array(z.string()),
    counts: () => z.array(scalars.number().int()),
    time: () => z.coerce.date(),
    place: () => z.object({ city: z.string() }),
  }[kind]();
  return isOptional ? schema.optional() : schema;
}
