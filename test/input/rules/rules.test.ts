import { readFileSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import * as cv from 'class-validator';
import { Param } from 'toolhost';
import { ROOT } from '../../support/processes';
import { ajvCheck, dto, probe } from '../harness';
import { NOT_RULES, SAMPLES } from './rule-samples';

const RULES = Object.keys(cv).filter(
  (name) => /^[A-Z][a-z]/.test(name) && !NOT_RULES.includes(name),
);
const PAGE = readFileSync(path.join(ROOT, 'docs/rules.md'), 'utf8');

function toolFor(name: string, toolOptions = {}) {
  const [args, , , type] = SAMPLES[name]!;
  const param = Param(type ? { type: type as 'json' } : {});
  return probe(dto({ v: [param, (cv as any)[name](...args)] }), toolOptions, { repair: false });
}

/** A rule's row in the reference page, as its use and its schema. */
function rowFor(name: string) {
  const [args] = SAMPLES[name]!;
  const use = `@${name}(${args.map((arg) => (arg === Date ? 'Date' : arg instanceof Date ? 'date' : inspect(arg))).join(', ')})`;
  return [use, JSON.stringify(toolFor(name).schema.properties.v)];
}

test('there is a sample for each rule that class-validator exports, and no other', () => {
  expect(Object.keys(SAMPLES).sort()).toEqual(RULES.toSorted());
});

describe.each(RULES)('@%s', (name) => {
  test('has a mapping', () => {
    // The app's own rules are not run on examples, so this shows that it is known as built in.
    const [, , invalid] = SAMPLES[name]!;
    expect(() => toolFor(name, { inputExamples: [{ v: invalid }] })).toThrow('inputExamples[0]');
    // Without a mapping, a rule is described by its message or its name.
    const { description = '' } = toolFor(name).schema.properties.v;
    expect(description).not.toMatch(/^(must|should|may be refused|rule:)|undefined|\$/);
  });

  const isFreeForm = ['IsObject', 'IsNotEmptyObject', 'IsDefined'].includes(name);
  test.each(isFreeForm ? [false] : [false, true])(
    'is enforced, with strict: %s',
    async (strict) => {
      const [, valid, invalid] = SAMPLES[name]!;
      const tool = toolFor(name, { strict });
      expect(tool.faults).toEqual([]);
      expect(await tool.problems({ v: valid })).toEqual([]);
      expect(await tool.problems({ v: invalid })).toEqual([expect.stringMatching(/^v: .*, got /)]);
    },
  );

  test('agrees with Ajv, unless it is stated in words', () => {
    const [, valid, invalid] = SAMPLES[name]!;
    const { schema } = toolFor(name);
    const accepts = ajvCheck(schema);
    expect(accepts({ v: valid })).toBe(true);
    expect(accepts({ v: invalid })).toBe('description' in schema.properties.v);
  });
});

test('docs/rules.md gives the schema of each rule', () => {
  const rows = [...PAGE.matchAll(/^- `(@.*?)`: `(\{.*\})`$/gm)].map((row) => row.slice(1));
  expect(rows).toEqual(Object.keys(SAMPLES).map(rowFor));
});

test.each([
  ['a pattern with flags', cv.Matches(/^a$/i), 'matches /^a$/i', 'A', 'b'],
  [
    'a pattern that is invalid under u',
    cv.Matches(new RegExp('^a\\-b$')),
    'matches /^a\\-b$/',
    'a-b',
    'b',
  ],
  ['a locale', cv.IsAlpha('de-DE'), 'letters of de-DE only', 'ä', '1'],
  [
    'a UUID version',
    cv.IsUUID('4'),
    'version 4',
    SAMPLES.IsUUID![1],
    '0b5c1a52-6d0e-1c3b-9a55-3f1e2d4c5b6a',
  ],
  [
    'options',
    cv.IsUrl({ require_protocol: true }),
    'URL {"require_protocol":true}',
    'https://example.com',
    'example.com',
  ],
  ['a fractional divisor', cv.IsDivisibleBy(2.5), 'divisible by 2.5', 10, 3],
  [
    'a bound from the clock',
    cv.MinDate(() => new Date()),
    'not before a moving date',
    '2999-01-01T00:00:00Z',
    '2000-01-01T00:00:00Z',
  ],
])('%s is stated in words, and enforced', async (_, rule, words, valid, invalid) => {
  const tool = probe(dto({ v: [rule] }));
  const { type: _type, format: _format, ...rest } = tool.schema.properties.v;
  expect(rest).toEqual({ description: words });
  expect(await tool.problems({ v: valid })).toEqual([]);
  expect(await tool.problems({ v: invalid })).toHaveLength(1);
});

test('null may stand for an argument that is skipped', () => {
  const { schema } = probe(
    dto({ to: [cv.IsEmail(null as any)], ids: [cv.IsUUID(null as any, { each: true })] }),
  );
  expect(schema.properties).toEqual({
    to: { type: 'string', format: 'email' },
    ids: { type: 'array', items: { type: 'string', format: 'uuid' } },
  });
});

test('a refusal gives the number of decimal places', async () => {
  expect(await toolFor('IsNumber').problems({ v: 1.255 })).toEqual([
    'v: must be a number with at most 2 decimal places, got 1.255',
  ]);
});

test('a built-in rule that throws refuses the value', async () => {
  expect(await toolFor('IsEmail').problems({ v: 'a\ud800@example.com' })).toEqual([
    expect.stringContaining('v: must be an email'),
  ]);
});

test.each([
  ['a fixed date', new Date('2030-01-02T09:30:15Z'), '2030-01-02T09:30:15.000Z'],
  [
    'a fixed date with milliseconds',
    new Date('2001-01-02T09:30:15.500Z'),
    '2001-01-02T09:30:15.500Z',
  ],
  ['a function', () => new Date('2030-01-01'), 'a moving date'],
  ['the time at which the class was loaded', new Date(), 'a moving date'],
])('@MinDate with %s', (_, date, words) => {
  const { schema } = probe(dto({ at: [cv.MinDate(date)] }));
  expect(schema.properties.at.description).toBe(`not before ${words}`);
});

test.each<[string, (options: any) => PropertyDecorator, object, string | undefined]>([
  ['IsUrl', cv.IsUrl, { require_tld: false }, 'URL {"require_tld":false}'],
  ['IsUrl', cv.IsUrl, { protocols: ['ftp'] }, 'URL {"protocols":["ftp"]}'],
  ['IsEmail', cv.IsEmail, {}, undefined],
  ['IsEmail', cv.IsEmail, { require_tld: false }, 'email {"require_tld":false}'],
  ['IsBase64', cv.IsBase64, { urlSafe: true }, 'base64 {"urlSafe":true}'],
  ['IsCurrency', cv.IsCurrency, { symbol: '€' }, 'amount of money {"symbol":"€"}'],
  ['IsDecimal', cv.IsDecimal, { locale: 'de-DE' }, 'decimal number {"locale":"de-DE"}'],
  ['IsFQDN', cv.IsFQDN, { require_tld: false }, 'domain name'],
  ['IsStrongPassword', cv.IsStrongPassword, { minLength: 12 }, 'strong password {"minLength":12}'],
])("@%s has the same bytes after the app's own validation (%#)", (_, rule, options, words) => {
  const Dto = dto({ v: [rule(options)] });
  const given = JSON.stringify(options);
  const before = probe(Dto).schema;
  expect(before.properties.v.description).toBe(words);
  expect(JSON.stringify(options)).toBe(given);

  for (const v of ['x', 'ftp://example.com', 'http://localhost', 'a@example.com']) {
    cv.validateSync(Object.assign(new Dto(), { v }));
  }
  expect(JSON.stringify(options)).not.toBe(given);
  expect(JSON.stringify(probe(Dto).schema)).toBe(JSON.stringify(before));
});

test('an option is stated if another one has changed its default', () => {
  const { schema } = probe(dto({ v: [cv.IsBase64({ urlSafe: true, padding: true })] }));
  expect(schema.properties.v.description).toBe('base64 {"urlSafe":true,"padding":true}');
});
