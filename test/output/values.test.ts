import { ToolError } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { hostDoing, jsonOf, resultOf, textOf } from './returning';

describe('a returned value', () => {
  test.each([
    ['a string', ' {"a": 1} ', ' {"a": 1} '],
    ['an empty string', '', ''],
    ['a number', 1.5, '1.5'],
    ['a boolean', false, 'false'],
    ['a bigint', 2n ** 70n, '1180591620717411303424'],
    ['null', null, 'null'],
    ['undefined', undefined, '(no output)'],
    ['an object', { a: [1, 'two', null], b: {} }, '{"a":[1,"two",null],"b":{}}'],
    ['an empty list', [], '[]'],
    ['a lone surrogate', 'a\ud83d', 'a\ufffd'],
    ['lone surrogates in JSON', { '\udc00': '\ud83d' }, '{"\ufffd":"\ufffd"}'],
  ])('%s', async (_, value, text) => {
    expect(await textOf(value)).toBe(text);
  });

  test('a stream is an error, from a tool that did run', async () => {
    async function* rows() {
      yield 1;
    }
    expect(await resultOf(rows())).toMatchObject({
      is_error: true,
      content: expect.stringMatching(/did run.*stream/),
    });
  });
});

describe('a value inside JSON', () => {
  class Decimal {
    digits = [1, 2, 5];
    toJSON() {
      return '1.25';
    }
  }
  const bytes = '[3 bytes; return Content.image or Content.pdf to send them]';

  test.each<[string, unknown, unknown]>([
    ['a bigint', 2n ** 64n, '18446744073709551616'],
    ['a date', new Date(0), '1970-01-01T00:00:00.000Z'],
    ['an invalid date', new Date(NaN), null],
    ['infinity', Infinity, null],
    ['a decimal', new Decimal(), '1.25'],
    ['a URL', new URL('https://example.com/a'), 'https://example.com/a'],
    ['a map', new Map<unknown, number>().set('a', 1).set(2, 2), { a: 1, 2: 2 }],
    ['a map with objects as keys', new Map([[{ id: 1 }, 'x']]), [[{ id: 1 }, 'x']]],
    ['a set', new Set([1, 2]), [1, 2]],
    ['an iterator', new Set([1, 2]).values(), [1, 2]],
    ['a vector', new Float32Array([0.5, 1]), [0.5, 1]],
    ['a pattern', /a+/i, '/a+/i'],
    ['a boxed number', Object(4), 4],
    ['a buffer', Buffer.from('abc'), bytes],
    ['an array buffer', new ArrayBuffer(3), bytes],
    ['a blob', new Blob(['abc']), bytes],
    ['an object with no prototype', Object.assign(Object.create(null), { a: 1 }), { a: 1 }],
    ['items that JSON has no form for', [undefined, () => 1, Symbol()], [null, null, null]],
  ])('%s', async (_, value, json) => {
    expect(await jsonOf({ value })).toEqual({ value: json });
  });

  test('an error gives its name and message, and not its attached config', async () => {
    const error = Object.assign(new TypeError('No route'), {
      config: { token: 'secret' },
      toJSON: () => ({ token: 'secret' }),
    });
    expect(await jsonOf([error])).toEqual([
      { name: 'TypeError', message: '[TypeError: message withheld]' },
    ]);
  });

  test("a collection's own toJSON is used", async () => {
    class Credentials extends Map<string, string> {
      toJSON() {
        return [...this.keys()];
      }
    }
    expect(await jsonOf(new Credentials([['token', 'secret']]))).toEqual(['token']);
  });

  test('a function is left out and a promise is a note; neither is called or awaited', async () => {
    const run = jest.fn();
    // oxlint-disable-next-line unicorn/no-thenable
    const value = { id: 1, run, query: { then: run }, later: new Promise(() => undefined) };
    const note = '[left out: a promise that the tool did not await]';
    expect(await jsonOf(value)).toEqual({ id: 1, query: note, later: note });
    expect(await jsonOf([value.later, new Map([['a', value.later]])])).toEqual([note, { a: note }]);
    expect(run).not.toHaveBeenCalled();
  });

  test('data keys named like built-ins are kept', async () => {
    const text =
      '{"constructor":"Ferrari","__proto__":{"constructor":{"a":1}},"toJSON":2,"__v__":3}';
    expect(await textOf(JSON.parse(text))).toBe(text);
  });

  test('a cycle is marked, and a shared object is written twice', async () => {
    const shared = { n: 1 };
    const parent = { children: [] as object[], first: shared, second: shared };
    parent.children.push({ parent });
    expect(await jsonOf(parent)).toEqual({
      children: [{ parent: '[Circular]' }],
      first: { n: 1 },
      second: { n: 1 },
    });
  });
});

describe('a failure', () => {
  const throwing = (thrown: unknown, options = {}) =>
    callTool(
      hostDoing(() => Promise.reject(thrown), options),
      'get',
    );

  test.each([new ToolError('No such order'), new Error('No such order')])('%p', async (error) => {
    expect(await throwing(error)).toMatchObject({
      is_error: true,
      content: 'Error: No such order',
    });
  });

  test.each([new Error(''), undefined])('%p is not empty', async (thrown) => {
    expect(await throwing(thrown)).toMatchObject({
      is_error: true,
      content: expect.stringMatching(/^Error: \w/),
    });
  });

  test.each([
    ['getter', Object.defineProperty({}, 'total', { get: fail, enumerable: true })],
    ['toJSON', { toJSON: fail }],
  ])('a %s that throws says that the tool did run', async (_, value) => {
    expect(await resultOf([value])).toMatchObject({
      is_error: true,
      content: 'Error: The tool did run, but its result could not be sent: Not loaded',
    });
    expect((await resultOf([value], { maskErrors: true })).content).not.toContain('Not loaded');
  });

  function fail(): never {
    throw new Error('Not loaded');
  }
});
