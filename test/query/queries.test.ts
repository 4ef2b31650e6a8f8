// What SQL cannot check. The rest is in test/libraries/query, against Postgres.
import { Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { runQuery } from '../../src/query';
import { ask } from '../support/conversation';

const ORDERS = [
  {
    id: 1,
    status: 'paid',
    total: '10.10',
    at: '2026-03-01T23:30:00-02:00',
    isGift: true,
    customer: { city: 'Oslo' },
    lines: [{ qty: 1 }, { qty: 2 }],
  },
  {
    id: 2,
    status: 'open',
    total: '9.20',
    at: '2026-03-01T10:00:00Z',
    isGift: false,
    customer: null,
    lines: [{ qty: 4 }],
  },
  { id: 3, status: 'paid', total: '100.00', at: '2026-02-28', isGift: false, lines: [] },
];

const textOf = (result: unknown) => (typeof result === 'string' ? result : JSON.stringify(result));
function answer(result: unknown, query: object, maxChars = 20_000) {
  const text = runQuery(textOf(result), query, maxChars);
  expect(text.length).toBeLessThanOrEqual(maxChars);
  return JSON.parse(text);
}
const rows = (result: unknown, query: object) => answer(result, query).rows;
const where = (field: string, op: string, value: unknown) => ({ where: [{ field, op, value }] });
const sum = (field: string) => ({ aggregate: [{ op: 'sum', field }] });

/** The `tool_result` that a scripted Claude gets for a query, so the input takes every tool's repairs. */
async function resultInRun(result: unknown, query: object) {
  class Shop {
    @Tool({ description: 'Lists orders.', maxResultChars: 500 })
    list() {
      return textOf(result).padEnd(501);
    }
  }
  const list = toolUse('list');
  const call = toolUse('query_result', { id: list.id, ...query });
  const claude = fakeClaude([reply(list), reply(call), reply('Done.')]);
  const { messages } = await new ToolHost([new Shop()]).run(claude.client, ask('Go.'));
  return (messages.at(-2)!.content as { content: string; is_error?: boolean }[])[0]!;
}

describe('a query as a model writes it', () => {
  test.each([
    [where('total', 'gt', 10), [1, 3]],
    [where('total', 'eq', 10.1), [1]],
    [where('id', 'eq', '2'), [2]],
    [where('id', 'in', 2), [2]],
    [where('id', 'in', '[1, "3"]'), [1, 3]],
    [where('isGift', 'eq', 'True'), [1]],
    [where('customer', 'eq', null), [2, 3]],
    [where('customer_city', 'EQ', 'Oslo'), [1]],
    [where('Total', 'lt', '9.5'), [2]],
    [where('lines[0].qty', 'eq', 4), [2]],
    [where('at', 'lte', '2026-03-01'), [2, 3]],
    [{ where: { field: 'id', op: 'ne', value: 1 } }, [2, 3]],
    [{ where: '[{"field":"id","op":"gt","value":2}]' }, [3]],
    [{ path: null, where: null, search: '', sort: null, groupBy: [], limit: null }, [1, 2, 3]],
    [{ sort: { field: 'total', descending: 'true' }, offset: '1', limit: '1' }, [1]],
    [{ path: '$.data.orders[*]', sort: { field: 'total' } }, [2, 1, 3]],
  ])('%j is understood', async (query, ids) => {
    const { content } = await resultInRun({ data: { orders: ORDERS } }, { ...query, select: 'id' });
    expect(content).toContain(`"rows":${JSON.stringify(ids.map((id) => [id]))}`);
  });

  test.each([
    [
      where('amount', 'eq', 1),
      /no field "amount".*Fields: id \(number\), .*at \(date\).*customer.city \(text\)/,
    ],
    [where('constructor', 'ne', null), /no field "constructor"/],
    [where('lines.length', 'gt', 0), /no field "lines.length"/],
    [sum('lines.qty'), /use the path "lines"/],
    [{ ...where('id', 'eq', 0), select: ['nope'] }, /no field "nope"/],
    [{ ...where('id', 'eq', 0), sort: { field: 'nope' } }, /no field "nope"/],
    [
      { ...where('id', 'eq', 0), ...sum('status') },
      /sum needs numbers: "status" holds the text "paid"/,
    ],
    [
      where('total', 'gt', '$1,000'),
      /the text "\$1,000": "total" holds the number "10.10". Fields:/,
    ],
    [where('status', 'eq', 5), /the number 5: "status" holds the text/],
    [where('id', 'in', [1, 'two']), /the text "two"/],
    [where('isGift', 'eq', 1), /holds the boolean true/],
    [where('at', 'gt', 'March 1'), /holds the date "2026-03-01T/],
    [where('at', 'lt', '2026-02-30'), /the text "2026-02-30"/],
    [where('at', 'gte', 2026), /the number 2026/],
    [where('customer', 'eq', 'Oslo'), /holds the object/],
    [where('lines', 'contains', 1), /Use search/],
    [where('id', 'lt', null), /eq, ne or in to compare with null/],
    [where('id', 'eq', [1, 2]), /"in" for a list/],
    [where('id', 'in', []), /at least one value/],
    [where('id', 'eq', undefined), /value.*required/],
    [where('id', 'eq', 2 ** 53 + 2), /as (text|a string)/],
    [where('id', 'like', 1), /one of .*eq.*contains/],
    [{ filter: [] }, /filter/],
    [{ sort: 'id' }, /sort: expected an object/],
    [{ search: 42 }, /search: expected a string/],
    [{ path: 'orders' }, /nothing at the path "orders". Paths: "\$"/],
    [{ groupBy: ['lines'] }, /Cannot group by "lines"/],
    [{ groupBy: ['status'], sort: { field: 'id' } }, /take only "status", "count"/],
    [{ groupBy: ['status'], select: ['id'] }, /take only "status", "count"/],
    [{ aggregate: [{ op: 'sum' }] }, /needs a field for sum/],
    [{ limit: -1 }, /limit must be 0 or more/],
    [{ where: Array(21).fill(where('id', 'eq', 1).where[0]) }, /at most 20/],
  ])('%j is refused with its cause', async (query, message) => {
    expect(await resultInRun(ORDERS, query)).toMatchObject({
      is_error: true,
      content: expect.stringMatching(message),
    });
  });

  test.each([
    [where('status', 'eq', 'Paid'), /match case, and "status" also has "paid"/],
    [where('status', 'contains', '%aid%'), /no wildcards/],
    [{ search: 'paid|open' }, /no wildcards/],
    [where('status', 'in', 'paid,open'), /JSON list/],
  ])('%j matches nothing, and is told why', (query, note) => {
    expect(answer(ORDERS, query)).toMatchObject({ matched: 0, note: expect.stringMatching(note) });
  });

  test.each(['sum_total', 'SUM(total)', 'total'])('groups sort by %s', (field) => {
    const query = { groupBy: ['status'], ...sum('total'), select: ['status'], sort: { field } };
    expect(answer(ORDERS, query)).toEqual({
      matched: 3,
      groups: 2,
      columns: ['status', 'sum_total'],
      rows: [
        ['open', '9.20'],
        ['paid', '110.10'],
      ],
    });
  });
});

describe('values', () => {
  test.each([
    ['[0.1, 0.2]', 0.3],
    ['["0.10", "0.20", 1]', '1.30'],
    ['[9007199254740993, 1]', '9007199254740994'],
    ['[9007199254740991, 2]', '9007199254740993'],
    ['[12345678.123456789012, 1e-7]', '12345678.123456889012'],
    ['["1e-8", "2"]', '2.00000001'],
    ['[1e400, -1e400, 1]', '1'],
    [JSON.stringify(Array(1000).fill('99999999999.99')), '99999999999990.00'],
    ['[null]', null],
  ])('sum exactly (%#)', (text, total) => {
    expect(rows(text, sum('value'))).toEqual([[total]]);
  });

  test('keep every digit, and text that looks like a long number stays as it is', () => {
    const text = String.raw`[{"a":"x\\","b":"\":12345678901234567891,","c": 12345678901234567891}]`;
    expect(rows(text, {})).toEqual([['x\\', '":12345678901234567891,', '12345678901234567891']]);
  });

  test('with leading zeros equal only themselves', () => {
    expect(rows(['007', '7', '7.0'], { groupBy: ['value'] })).toEqual([
      ['007', 1],
      ['7', 2],
    ]);
    expect(answer(['03', '11'], where('value', 'eq', 3)).note).toMatch(/leading zeros.*"03"/);
    expect(answer([3, 11], where('value', 'eq', '03')).note).toMatch(/leading zeros.* 3\./);
  });

  test('of another kind stop a sum or an order until they are left out', () => {
    const amounts = ['9', 'N/A', '10'];
    for (const query of [
      sum('value'),
      where('value', 'gt', '9'),
      { aggregate: [{ op: 'max', field: 'value' }] },
    ]) {
      expect(() => answer(amounts, query)).toThrow('has the text "N/A". Leave such rows out');
    }
    const both = [...where('value', 'gt', '9').where, ...where('value', 'ne', 'N/A').where];
    expect(rows(amounts, { where: both })).toEqual([['10']]);
    expect(rows(amounts, { sort: { field: 'value', descending: true } }).flat()).toEqual([
      '10',
      '9',
      'N/A',
    ]);
  });

  test('are found under any key', () => {
    const text = '[{"__proto__":{"x.y":1},"count":"a","":2},{"count":"a"}]';
    expect(rows(text, sum('__proto__.x.y'))).toEqual([[1]]);
    expect(rows(text, {})).toEqual([
      [{ 'x.y': 1 }, 'a', 2],
      [null, 'a', null],
    ]);
    expect(answer(text, { groupBy: ['count'] }).columns).toEqual(['count', 'count_']);
  });
});

describe('a path', () => {
  const many = Array.from({ length: 200 }, (_, n) => n);

  test.each([
    ['the longest list', { few: many.slice(0, 20), deep: [{ series: many }] }, 200],
    [
      'a short list, not the lists in its rows',
      { tags: [1, 2, 3], orders: [{ many }, { many }] },
      2,
    ],
    ['a list before a text', { log: 'x\n'.repeat(90_000), list: many }, 200],
    ['a text before a short list', { tags: [1, 2], log: 'line\n'.repeat(900) }, 900],
    ['an object of many keys', Object.fromEntries(many.map((n) => [`k${n}`, { tags: [n] }])), 200],
    [
      'a list of few rows, however long their texts',
      [{ body: 'x'.repeat(9000) }, { body: 'y' }],
      2,
    ],
  ])('is by default %s', (_, result, matched) => {
    expect(answer(result, { limit: 0 }).matched).toBe(matched);
  });

  test.each(['$', '', 'a.b', 'a[0]'])('that an answer names can be used, for the key %j', (key) => {
    const result = { [key]: [{ body: 'x'.repeat(1500) }] };
    const path = JSON.parse(/path (".*")/.exec(answer(result, {}, 1000).note)![1]!);
    expect(rows(result, { path, select: ['key'] })).toEqual([['body']]);
  });

  test('gathers the lists inside rows', () => {
    expect(rows({ orders: ORDERS }, { path: 'orders.lines', ...sum('qty') })).toEqual([[7]]);
  });

  test('reaches any other value', () => {
    const result = { 'page.info': { next: 'abc' }, none: [], list: many };
    expect(rows(result, { path: 'page.info' })).toEqual([['next', 'abc']]);
    expect(answer(result, { path: 'none', ...where('a', 'eq', 1) }).matched).toBe(0);
  });
});

describe('plain text', () => {
  test('is searched by line', () => {
    const log = '[info] up\r\n\n[ERROR] disk 1\n';
    expect(rows(log, { search: 'error' })).toEqual([[3, '[ERROR] disk 1']]);
    expect(rows(log, { search: '1' })).toEqual([[3, '[ERROR] disk 1']]);
    expect(rows(log, where('line', 'lte', 2))).toEqual([
      [1, '[info] up'],
      [2, ''],
    ]);
  });

  test.each([1990, 1997, 2000])('has a match found once at place %i of a long line', (at) => {
    const line = `${'.'.repeat(at)}needle${'.'.repeat(5000)}`;
    expect(answer(line, { search: 'NEEDLE' }).matched).toBe(1);
    expect(answer(line, where('text', 'contains', 'needle')).matched).toBe(1);
  });
});

describe('an answer', () => {
  function allPages(result: unknown, query: object) {
    const found: any[][] = [];
    for (let offset: string | undefined = '0'; offset;) {
      const page = answer(result, { ...query, offset: Number(offset), limit: 1e9 }, 1000);
      found.push(...page.rows);
      offset = /repeat with offset (\d+)/.exec(page.note)?.[1];
    }
    return found;
  }

  test('leads page by page through every row', () => {
    const list = Array.from({ length: 900 }, (_, id) => ({ id, third: id % 3 }));
    const sorted = list.toSorted((a, b) => b.third - a.third).map(Object.values);
    expect(allPages(list, { sort: { field: 'third', descending: true } })).toEqual(sorted);
  });

  test('cuts a row that cannot fit, and leads to all of it', () => {
    const body = '😀"\u0001x'.repeat(600);
    const result = { posts: [{ id: 7, body }] };
    const cut = answer(result, { path: 'posts' }, 1000);
    expect(cut.rows).toEqual([[7, expect.stringMatching(/…$/)]]);
    expect(cut.note).toContain('path "posts.0"');
    expect(answer(result, { path: 'posts.0', offset: 1 }, 1000).note).toContain(
      'path "posts.0.body"',
    );
    expect(
      allPages(result, { path: 'posts.0.body' })
        .map((row) => row[1])
        .join(''),
    ).toBe(body);
  });

  test('says which fields did not fit', () => {
    const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`k${n}`, n]));
    expect(answer([wide], { path: '$' }, 2000).note).toMatch(
      /4,9\d\d fields did not fit. Use select/,
    );
  });

  test('says so if the offset is past the end', () => {
    expect(answer(ORDERS, { offset: 3 }).note).toBe('The last row is at offset 2.');
  });

  test('is given for a row of any depth', () => {
    const deep = `[${'{"a":'.repeat(50_000)}"end"${'}'.repeat(50_000)}]`;
    expect(answer(deep, { search: 'end' })).toMatchObject({
      matched: 1,
      note: expect.stringContaining('cut'),
    });
  });
});

describe('text that only looks like a date or an amount', () => {
  const SALES = [
    { on: '12/31/2026', price: '$900', month: '2026-12' },
    { on: '01/02/2025', price: '$50', month: '2025-01' },
  ];

  test.each([
    where('on', 'gte', '2026-01-01'),
    where('on', 'gte', '2026'),
    where('on', 'eq', '2026-12-31'),
    where('price', 'gt', '100'),
  ])('is an error to compare with one: %j', async (query) => {
    expect(await resultInRun(SALES, query)).toMatchObject({
      is_error: true,
      content: expect.stringMatching(/Cannot compare with .* holds the text/),
    });
  });

  test.each(['2026', '2026-06', '2026-06-01'])('is in order if its year is first: %s', (bound) => {
    expect(rows(SALES, { ...where('month', 'gte', bound), select: ['price'] })).toEqual([['$900']]);
  });
});

describe('a text with long lines', () => {
  const log = `ERROR ${'.'.repeat(5000)} ERROR in checkout\r\n\r\nfine\nERROR\r`;
  const counted = (query: object) => rows(log, { ...query, aggregate: [{ op: 'count' }] })[0][0];

  test('is counted by whole lines', () => {
    const both = ['ERROR .', 'checkout'].flatMap((text) => where('text', 'contains', text).where);
    expect([counted({}), counted({ search: 'error' }), counted({ where: both })]).toEqual([
      4, 2, 1,
    ]);
  });

  test('is read in pieces, and the answer says so', () => {
    const { rows: pieces, note } = answer(log, {});
    expect(pieces.map(([line]: number[]) => line)).toEqual([1, 1, 1, 2, 3, 4]);
    expect(pieces.map(([, text]: string[]) => text).join('')).toBe(log.replace(/[\r\n]/g, ''));
    expect(note).toMatch(/A long line is several rows/);
  });
});

describe('a result of very many rows', () => {
  const text = 'a\n'.repeat(1_000_001);

  test.each([
    [{ groupBy: ['line'] }, /at most 1,?000,?000 groups/],
    [{ sort: { field: 'line' }, offset: 1_000_000 }, /only the first 1,?000,?000 rows/],
  ])('refuses a query that would hold them all: %j', (query, message) => {
    expect(() => runQuery(text, query, 20_000)).toThrow(message);
  });

  test('finds its longest list among thousands of short ones', () => {
    const tree = (depth: number): unknown[] =>
      depth === 0 ? [] : Array.from({ length: 8 }, () => tree(depth - 1));
    const result = { tree: tree(4), last: [{ ids: Array.from({ length: 30 }, (_, id) => id) }] };
    expect(answer(result, {}).matched).toBe(30);
  });
});
