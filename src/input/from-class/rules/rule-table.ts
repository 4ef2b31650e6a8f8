import type { JsonObject } from '../../../core';
import type { Rule } from '../../../metadata';
import { fillWords, STRING_RULE_WORDS } from './rule-words';
import type { TypeNode } from '../../types/type-node';

/** A rule as the schema states it: exact keywords, a few words, both, or nothing beyond its type. */
export type Statement = (JsonObject | string)[];

/** What one of class-validator's rules means for a schema. */
interface RuleMeaning {
  /** The kind of value that the rule implies. */
  kind?: TypeNode['kind'];
  state(constraints: never, node: TypeNode): Statement;
}

const PRIMITIVE_KINDS = ['string', 'number', 'integer', 'boolean'];

type Args<A, B = undefined> = [A, B];

function rule<A = undefined, B = undefined>(
  kind: RuleMeaning['kind'],
  state: (constraints: Args<A, B>, node: TypeNode) => Statement = () => [],
): RuleMeaning {
  return { kind, state };
}

function bound(kind: TypeNode['kind'], keyword: string): RuleMeaning {
  return rule<number>(kind, ([limit]) => (Number.isFinite(limit) ? [{ [keyword]: limit }] : []));
}

function letters(pattern: string, words: string): RuleMeaning {
  return rule<string | undefined>('string', ([locale = 'en-US']) => [
    locale === 'en-US' ? { pattern } : `${words} of ${locale} only`,
  ]);
}

function degrees(limit: number, words: string): RuleMeaning {
  return rule(undefined, (_, { kind }) => [
    kind === 'string' ? words : { minimum: -limit, maximum: limit },
  ]);
}

function dateBound(words: string): RuleMeaning {
  return rule<Date | (() => Date)>('date', ([date]) => [
    `${words} ${typeof date === 'function' || isFromClock(date) ? 'a moving date' : date.toISOString()}`,
  ]);
}

// `new Date()` in a decorator would give each process a different schema, and defeat prompt caching.
// Such a date lies within this process's life.
function isFromClock(date: Date): boolean {
  const age = Date.now() - date.getTime();
  return age >= 0 && age <= process.uptime() * 1000;
}

function matches([source, modifiers]: Args<RegExp | string, string | undefined>): Statement {
  const { source: pattern, flags } =
    typeof source === 'string' ? new RegExp(source, modifiers) : source;
  try {
    // A schema's pattern is read as Unicode, and takes no flags.
    if (/^[gu]*$/.test(flags)) return [{ pattern: new RegExp(pattern, 'u').source }];
  } catch {
    // Valid only without the u flag.
  }
  return [`matches /${pattern}/${flags}`];
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const list = (values: readonly unknown[]): string => JSON.stringify(values);

const STRUCTURED_RULES: Record<string, RuleMeaning> = {
  isString: rule('string'),
  isInt: rule('integer'),
  isBoolean: rule('boolean'),
  isDate: rule('date'),
  isArray: rule('array'),
  isObject: rule('record'),
  isNumber: rule<{ maxDecimalPlaces?: number } | undefined>('number', ([options]) =>
    options?.maxDecimalPlaces === undefined
      ? []
      : [`at most ${options.maxDecimalPlaces} decimal places`],
  ),

  // These are settled with the type: as its values, its class, or its being required.
  isEnum: rule(undefined),
  isIn: rule(undefined),
  equals: rule<unknown>(undefined, ([value]) => (value === undefined ? ['leave empty'] : [])),
  isInstance: rule(undefined),
  isDefined: rule(undefined, (_, { kind }) => (kind === 'json' ? ['not null'] : [])),

  isEmpty: rule(undefined, () => ['leave empty']),
  isNotEmpty: rule(undefined, (_, { kind }) => {
    if (kind === 'json') return ['not empty'];
    return kind === 'string' ? [{ minLength: 1 }] : [];
  }),
  notEquals: rule<unknown>(undefined, ([value]) =>
    value === undefined ? [] : [{ not: { enum: [value] } }],
  ),
  isNotIn: rule<unknown[]>(undefined, ([values]) =>
    values.length > 0 ? [{ not: { enum: [...new Set(values)] } }] : [],
  ),

  min: bound('number', 'minimum'),
  max: bound('number', 'maximum'),
  isPositive: rule('number', () => [{ exclusiveMinimum: 0 }]),
  isNegative: rule('number', () => [{ exclusiveMaximum: 0 }]),
  isDivisibleBy: rule<number>('number', ([by]) => [
    Number.isInteger(by) && by > 0 ? { multipleOf: by } : `divisible by ${by}`,
  ]),
  isLatitude: degrees(90, 'latitude'),
  isLongitude: degrees(180, 'longitude'),

  minDate: dateBound('not before'),
  maxDate: dateBound('not after'),

  minLength: bound('string', 'minLength'),
  maxLength: bound('string', 'maxLength'),
  isLength: rule<number, number | undefined>('string', ([min, max]) => [
    min > 0 ? { minLength: min } : {},
    Number.isFinite(max) ? { maxLength: max } : {},
  ]),
  isByteLength: rule<number, number | undefined>('string', ([min, max]) => [
    max === undefined ? `at least ${min} bytes` : `${min} to ${max} bytes`,
  ]),
  matches: rule('string', matches),
  contains: rule<string>('string', ([part]) => [{ pattern: literally(part) }]),
  notContains: rule<string>('string', ([part]) => [{ not: { pattern: literally(part) } }]),
  isAlpha: letters('^[A-Za-z]+$', 'letters'),
  isAlphanumeric: letters('^[A-Za-z0-9]+$', 'letters and digits'),
  isAscii: rule('string', () => [{ pattern: '^[\\x00-\\x7F]+$' }]),
  isBooleanString: rule('string', () => [{ pattern: '^(true|false|1|0)$' }]),
  isEmail: rule<object | undefined>('string', ([options = {}]) => [
    Object.keys(options).length === 0 ? { format: 'email' } : fillWords('email $', options),
  ]),
  isUuid: rule<unknown>('string', ([version = 'all']) => [
    { format: 'uuid' },
    ...(version === 'all' ? [] : [fillWords('version $', version)]),
  ]),
  isIp: rule<string | number | undefined>('string', ([version]) => [
    version ? { format: `ipv${version}` } : 'IP address',
  ]),
  isRFC3339: rule('string', () => [{ format: 'date-time' }]),

  arrayMinSize: bound('array', 'minItems'),
  arrayMaxSize: bound('array', 'maxItems'),
  arrayNotEmpty: rule('array', () => [{ minItems: 1 }]),
  // class-validator compares objects by identity, or by a function that it does not store.
  arrayUnique: rule('array', (_, node) => [
    node.kind === 'array' && PRIMITIVE_KINDS.includes(node.items.kind)
      ? { uniqueItems: true }
      : 'unique items',
  ]),
  arrayContains: rule<unknown[]>('array', ([values]) => [
    values.length === 1 ? { contains: { const: values[0] } } : `includes all of ${list(values)}`,
  ]),
  arrayNotContains: rule<unknown[]>('array', ([values]) =>
    values.length > 0 ? [{ not: { contains: { enum: [...new Set(values)] } } }] : [],
  ),
  isNotEmptyObject: rule('record', () => [{ minProperties: 1 }]),
};

const RULE_MEANINGS: ReadonlyMap<string, RuleMeaning> = new Map([
  ...Object.entries(STRUCTURED_RULES),
  ...Object.entries(STRING_RULE_WORDS).map(
    ([name, words]) =>
      [name, rule<unknown>('string', ([argument]) => [fillWords(words, argument)])] as const,
  ),
]);

/** What a rule means for a schema. Undefined for one of the app's own. */
export function meaningOf({ builtIn, name }: Rule): RuleMeaning | undefined {
  return builtIn ? RULE_MEANINGS.get(name) : undefined;
}
