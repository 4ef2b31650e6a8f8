import fc from 'fast-check';
import { ToolError } from 'toolhost';
import { previewOpening } from '../../src/core';
import { previewOf, runQuery } from '../../src/query';

const times = <T>(length: number, make: (n: number) => T) =>
  Array.from({ length }, (_, n) => make(n));
const keyed = (length: number, make: (n: number) => unknown, prefix = 'k') =>
  JSON.stringify(Object.fromEntries(times(length, (n) => [`${prefix}${n}`, make(n)])));

test('a preview has the top-level values, and the shape and start of each long list', () => {
  const orders = times(5000, (id) => ({
    id,
    total: '9.90',
    customer: { city: 'Oslo' },
    ...(id === 4999 && { late: true }),
  }));
  const text = JSON.stringify({ data: { tags: times(20, (n) => `t${n}`), orders }, next: 'abc' });
  expect(previewOf('call_1', text, { toolName: 'query_result_2' }).split('\n')).toEqual([
    `${previewOpening('call_1')} It has ${text.length.toLocaleString('en')} characters. Use query_result_2 to search, count, sum or read all of it.]`,
    'Top level (path "$"): {"data":{"tags":"… 20 rows","orders":"… 5,000 rows"},"next":"abc"}',
    'Path "data.orders" (the default): 5,000 rows. Fields: id (number), total (number), late (boolean), customer.city (text).',
    'First rows, as ["id","total","customer"]:',
    ...times(3, (id) => `[${id},"9.90",{"city":"Oslo"}]`),
    'Path "data.tags": 20 rows. Fields: value (text).',
    'First rows, as ["value"]:',
    ...times(3, (n) => `["t${n}"]`),
  ]);
});

test('plain text has its size and its start', () => {
  expect(previewOf('a', '[one] two\n'.repeat(9000))).toMatch(
    /90,000 characters.*\nText of 9,000 lines, which begins:\n\[one\] two\n/,
  );
});

test('a long cursor is whole, and so is a large integer', () => {
  const cursor = 'c'.repeat(1500);
  const text = `{"rows":[${times(500, String)}],"cursor":"${cursor}","id":12345678901234567891}`;
  expect(previewOf('a', text)).toContain(`"cursor":"${cursor}","id":"12345678901234567891"`);
});

test.each([
  ['many keys', keyed(20_000, (n) => n), '20,000 keys'],
  ['many lists', keyed(90, () => times(50, (n) => n)), 'Other paths'],
  ['long keys', keyed(5, () => times(50, (n) => n), 'k'.repeat(20_000)), '50 rows'],
  ['wide rows', `[${times(20, () => keyed(2000, (n) => n))}]`, '20 rows'],
  ['deep objects', `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`, '{"a":{"a":'],
  ['deep lists', `${'['.repeat(50_000)}${']'.repeat(50_000)}`, '1 row'],
  ['escapes', JSON.stringify(times(20, () => '\u0001\ud800'.repeat(5000))), '20 rows'],
  ['one line', '😀'.repeat(50_000), '1 line'],
  ['cut JSON', `[${times(9000, String)}`, '1 line'],
])('a preview of %s is bounded', (_, text, words) => {
  expect(previewOf('a', text)).toContain(words);
  for (const maxChars of [500, 1e6]) {
    const preview = previewOf('a', text, { maxChars });
    expect(preview.length).toBeLessThanOrEqual(Math.min(maxChars, 8000));
    expect(preview.startsWith(previewOpening('a')) && preview.isWellFormed()).toBe(true);
  }
});

test('any JSON has a preview, and any query a bounded answer or a ToolError', () => {
  const name = fc.constantFrom('a', 'b', 'a.b', '0', 'value', 'key', '__proto__', '', '$');
  const leaf = fc.oneof(
    fc.jsonValue({ maxDepth: 0 }),
    fc.constantFrom('1.50', '2026-01-01', 'x'.repeat(1200)),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value')),
      fc.dictionary(name, tie('value')),
    ),
  }));
  const query = fc.record(
    {
      path: name,
      where: fc.tuple(
        fc.record({ field: name, op: fc.constantFrom('eq', 'lt', 'in', 'contains'), value: leaf }),
      ),
      groupBy: fc.tuple(name),
      aggregate: fc.tuple(fc.record({ field: name, op: fc.constantFrom('avg', 'max', 'count') })),
      sort: fc.record({ field: name }),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(value, query, (result, asked) => {
      const text = JSON.stringify(result);
      expect(previewOf('a', text, { maxChars: 500 }).length).toBeLessThanOrEqual(500);
      let answer: string;
      try {
        answer = runQuery(text, asked, 600);
      } catch (error) {
        return error instanceof ToolError && error.message.length <= 600;
      }
      return answer.length <= 600 && Array.isArray(JSON.parse(answer).rows);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
