import type { Fields } from './ways';

/** An input, and its outcome: the value with its repairs as "path kind", or a line of the refusal. */
export type Slip = [fields: Fields, sent: unknown, outcome: Mended | RegExp];
export interface Mended {
  value: unknown;
  repairs: string[];
}

const gives = (value: unknown, ...repairs: string[]): Mended => ({ value, repairs });
const kept = (fields: Fields, sent: object): Slip => [fields, sent, gives(sent)];
const each = <T>(values: T[], slip: (value: T) => Slip) => values.map(slip);

const tags: Fields = { tags: 'string[]' };
const limit: Fields = { limit: 'integer' };
const title: Fields = { title: 'string' };
const note: Fields = { text: 'string', tag: 'string?' };
const at = new Date('2030-01-02T08:00:00Z');
const opens = (name: string) => `Hello</parameter>\n<parameter name="${name}">urgent`;

export const SLIPS: Slip[] = [
  [tags, { tags: '["a","b"]' }, gives({ tags: ['a', 'b'] }, 'tags parsed_json')],
  [{ to: 'point' }, { to: '{"x":1}' }, gives({ to: { x: 1 } }, 'to parsed_json')],
  [title, '{"title":"x"}', gives({ title: 'x' }, ' parsed_json')],
  [tags, { tags: 'a' }, gives({ tags: ['a'] }, 'tags wrapped_in_array')],
  ...each(['a, b', '["a",'], (sent) => [tags, { tags: sent }, /tags: expected an array, got "/]),

  ...each(['{"k":1}', '42', ' x ', ''], (body) => kept({ body: 'string' }, { body })),
  [{ version: 'string' }, { version: 2 }, /version: expected a string, got 2$/],

  ...each(['5', ' 5 '], (sent) => [
    limit,
    { limit: sent },
    gives({ limit: 5 }, 'limit parsed_number'),
  ]),
  [{ price: 'number' }, { price: '1.5' }, gives({ price: 1.5 }, 'price parsed_number')],
  ...each(
    ['1.5', '', '1,000', '0x10', true, null, JSON.parse('9007199254740993'), '9007199254740993'],
    (sent) => [limit, { limit: sent }, /limit: expected an integer/],
  ),
  [limit, {}, /limit: is required$/],

  [
    { dry_run: 'boolean' },
    { dry_run: 'false' },
    gives({ dry_run: false }, 'dry_run parsed_boolean'),
  ],
  [{ dry_run: 'boolean' }, { dry_run: 'True' }, gives({ dry_run: true }, 'dry_run parsed_boolean')],
  ...each(['no', 0], (sent) => [
    { dry_run: 'boolean' },
    { dry_run: sent },
    /dry_run: expected true or false/,
  ]),

  ...each([null, ''], (sent) => [
    { limit: 'integer=10' },
    { limit: sent },
    gives({ limit: 10 }, 'limit dropped_empty'),
  ]),
  [{ limit: 'integer=10' }, {}, gives({ limit: 10 })],
  [{ email: 'email?' }, { email: '' }, gives({}, 'email dropped_empty')],
  kept({ tag: 'string|null?' }, { tag: null }),
  kept({ tag: 'string?' }, { tag: '' }),
  kept({ data: 'json?' }, { data: null }),

  ...each(['open', ' Open '], (state) => [
    { state: 'enum' },
    { state },
    gives({ state: 'OPEN' }, 'state matched_enum'),
  ]),
  [{ state: 'enum' }, { state: 'idle' }, gives({ state: 'IDLE' }, 'state matched_enum')],
  [
    { state: 'enum' },
    { state: 'done' },
    /state: expected one of "OPEN", "CLOSED", "IDLE", got "done"$/,
  ],

  ...each(['user_id', 'UserID'], (key) => [
    { userId: 'string' },
    { [key]: 'u' },
    gives({ userId: 'u' }, 'userId renamed_key'),
  ]),
  [{ userId: 'string' }, { userId: 'u', user_id: 'v' }, /user_id: unknown key/],
  [{ userId: 'string' }, { user_id: 'u', UserID: 'v' }, /user_id: unknown key/],
  [{ userId: 'string?', user_id: 'string?' }, { UserID: 'u' }, /UserID: unknown key/],
  [{ page_size: 'integer?' }, { size: 1 }, /size: unknown key; the keys are "page_size"$/],
  ...each(['', null], (extra) => [
    title,
    { title: 'x', extra },
    gives({ title: 'x' }, 'extra dropped_empty'),
  ]),

  ...each(['$PARAMETER_NAME', 'input', 'arguments', 'parameters', 'probe'], (key) => [
    title,
    { [key]: { title: 'x' } },
    gives({ title: 'x' }, ' unwrapped'),
  ]),
  [title, { not: { title: 'x' } }, /not: unknown key/],
  [title, { input: { title: 1 } }, /input: unknown key/],
  [note, { input: { text: 'x' }, tag: 'y' }, /input: unknown key/],
  kept({ input: 'object' }, { input: { input: 1 } }),

  ...each(
    [opens('tag'), `${opens('tag')}</parameter>`, 'Hello</text>\n<tag>urgent</tag>'],
    (text) => [note, { text }, /text: ends in tool-call markup for "tag"; send the call again/],
  ),
  ...each(
    ['Hi</parameter>\n</invoke>', 'Hi</ns:invoke>\n', 'Hi</parameter>', 'Hi</function_calls>'],
    (text) => [
      note,
      { text, tag: 'a' },
      /text: ends in the closing tags of a tool call; send the call again/,
    ],
  ),
  kept(note, { text: '<invoke name="a"></invoke>' }),
  kept(note, { text: 'It ends with </invoke>, always.' }),
  kept(note, { text: opens('other') }),
  kept(note, { text: opens('tag'), tag: 'a' }),
  kept(note, { text: 'Write <parameter name="tag">a</parameter> to set it.' }),

  [{ at: 'date' }, { at: '2030-01-02T09:00:00+01:00' }, gives({ at })],
  [{ at: 'date' }, { at: '2030-01-02 09:00:00+01:00' }, gives({ at }, 'at normalised_date')],
  // A Standard Schema words its own refusal.
  ...each(
    ['2030-01-02T09:00:00', '2030-01-02', '01/02/2030', '2030-02-30T00:00:00Z', 1700000000, true],
    (sent) => [
      { at: 'date' },
      { at: sent },
      /at: (expected a date and time with its zone, like "2030-|Invalid ISO datetime|expected a string)/,
    ],
  ),

  ...each(['__proto__', 'constructor', 'toString', 'run'], (key) => [
    title,
    JSON.parse(`{"title":"x","${key}":{"a":1}}`),
    new RegExp(`${key}: unknown key`),
  ]),
  kept({ meta: 'object' }, JSON.parse('{"meta":{"__proto__":{"a":1},"constructor":"c"}}')),
];
