import 'reflect-metadata';
import { Transform, Type } from 'class-transformer';
import {
  IsEmail,
  IsString,
  Min,
  ValidateBy,
  ValidateNested,
  validateOrReject,
} from 'class-validator';
import fc from 'fast-check';
import { Tool, ToolError, ToolHost, type ToolOptions } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { hostDoing, jsonOf, make } from './returning';
import type { Options } from './returning';

const MASKED = 'The tool failed because of an internal error.';

class OutOfStock extends Error {
  sku = 'tea';
}
const withCode = (message: string) => Object.assign(new Error(message), { code: 'E1' });

let warn: jest.SpyInstance;
beforeEach(() => (warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {})));
afterEach(() => warn.mockRestore());

async function shown(thrown: unknown, options?: Options) {
  const host = hostDoing(() => Promise.reject(thrown), options);
  return (await callTool(host, 'get')).content as string;
}

describe("a thrown error's reasons", () => {
  const refused = (port: number) => new Error(`connect ECONNREFUSED :${port}`);
  const loop = new Error('a', { cause: new Error('b') });
  (loop.cause as Error).cause = loop;

  test.each<[unknown, string]>([
    [
      new TypeError('fetch failed', { cause: refused(1) }),
      'fetch failed (connect ECONNREFUSED :1)',
    ],
    [
      new AggregateError([refused(1), refused(2), refused(2)]),
      'connect ECONNREFUSED :1; connect ECONNREFUSED :2',
    ],
    [new Error('a', { cause: new AggregateError(['c'], 'b') }), 'a (b; c)'],
    [new Error('Not saved: full', { cause: new Error('full') }), 'Not saved: full'],
    [new Error('a', { cause: { token: 'secret' } }), 'a'],
    [loop, 'a (b)'],
  ])('%#', async (error, text) => {
    expect(await shown(error, { maskErrors: false })).toBe(`Error: ${text}`);
    expect(await shown(error, { maskErrors: true })).toBe(`Error: ${MASKED}`);
  });

  test("from the body of Nest's HttpException, if it is meant for the client", async () => {
    // Nest 12 is an ES module, which Jest cannot load.
    const http = (status: number, body: object) =>
      Object.assign(new Error('Refused'), { getStatus: () => status, getResponse: () => body });
    const entity = new (class User {
      password = 'secret';
    })();
    const errors = { email: ['taken'], address: { zip: 'unknown' }, entity };
    expect(await shown(http(400, { message: ['a is missing', 'b is long'] }))).toBe(
      'Error: Refused (a is missing; b is long)',
    );
    expect(await shown(http(422, { message: 'Refused', errors }))).toBe(
      'Error: Refused (email: taken; address.zip: unknown)',
    );
    expect(await shown(http(500, { errors }))).toBe('Error: [Error: message withheld]');
    expect(await shown(http(500, { errors }), { maskErrors: false })).toBe('Error: Refused');
    const driver = Object.assign(new Error('Refused'), { code: '23505' });
    expect(await shown(http(400, driver))).toBe('Error: [Error 23505: message withheld]');
    expect(await shown(http(422, { errors }), { maskErrors: true })).toBe(`Error: ${MASKED}`);
  });

  test('are brief', async () => {
    const many = Array.from({ length: 5000 }, (_, at) => new Error(`${at} ${'x'.repeat(900)}`));
    const text = await shown(new AggregateError(many, 'All failed'));
    expect(text).toMatch(/^Error: All failed \(0 x+…; 1 x.*; 9 x+…; and more\)$/);
    expect(text.length).toBeLessThan(3100);
  });

  test('from class-validator name each property, and no value', async () => {
    class Line {
      @Min(1) quantity = 0;
    }
    class Order {
      @IsEmail() email = 'secret';
      @ValidateNested() lines = [new Line()];
    }
    const errors = await validateOrReject(new Order()).catch((thrown: unknown) => thrown);
    expect(await shown(errors)).toBe(
      'Error: email must be an email; lines.0.quantity: quantity must not be less than 1',
    );
    expect(await shown(errors, { maskErrors: true })).toBe(`Error: ${MASKED}`);
  });

  test('stay hidden behind a ToolError', async () => {
    const error = new ToolError('Try later', { cause: new Error('secret') });
    expect(await shown(error)).toBe('Error: Try later');
    expect(await shown(new Error('a', { cause: error }))).toBe('Error: a (Try later)');
  });
});

describe('an error inside a result', () => {
  const settled = () =>
    Promise.allSettled([
      Promise.reject(new TypeError('secret', { cause: new Error('secret too') })),
      Promise.reject(new ToolError('Sold out', { cause: new Error('secret') })),
    ]);
  const soldOut = { reason: { name: 'ToolError', message: 'Sold out' } };

  test('follows the rules for a thrown one', async () => {
    const rejected = await Promise.allSettled([Promise.reject(withCode('secret'))]);
    expect(await jsonOf([...rejected, new OutOfStock('No tea')])).toEqual([
      { status: 'rejected', reason: { name: 'Error', message: '[Error E1: message withheld]' } },
      { name: 'OutOfStock', message: 'No tea' },
    ]);
  });

  test('has all its reasons with maskErrors: false', async () => {
    expect(await jsonOf(await settled(), { maskErrors: false })).toMatchObject([
      { reason: { name: 'TypeError', message: 'secret (secret too)' } },
      soldOut,
    ]);
  });

  test('is masked, unless it is a ToolError', async () => {
    expect(await jsonOf(await settled(), { maskErrors: true })).toMatchObject([
      { reason: { name: 'Error', message: MASKED } },
      soldOut,
    ]);
  });

  test('is masked under @Type(() => String) too', async () => {
    class Report {
      @Type(() => String) failure: unknown;
    }
    const failure = Object.assign(new Error('secret'), { toJSON: () => 'secret' });
    expect(await jsonOf(make(Report, { failure }), { maskErrors: true })).toEqual({
      failure: { name: 'Error', message: MASKED },
    });
  });
});

describe('by default', () => {
  test.each<[unknown, string]>([
    [new OutOfStock('Only 2 left. Order those?'), 'Only 2 left. Order those?'],
    [new RangeError('Pick 1 to 5'), 'Pick 1 to 5'],
    ['No such order', 'No such order'],
    [{ message: 'No such order', orderId: 7 }, 'No such order'],
    [new Error('Not saved', { cause: new OutOfStock('No tea') }), 'Not saved (No tea)'],
  ])('what an app throws on purpose is shown, and not logged: %#', async (error, text) => {
    expect(await shown(error)).toBe(`Error: ${text}`);
    expect(warn).not.toHaveBeenCalled();
  });

  const label = '[Error E1: message withheld]';
  const cause = withCode('key "secret" is taken');
  const hostile = Object.defineProperty(new Error('secret'), 'code', {
    get() {
      throw new Error('secret');
    },
  });

  test.each<[unknown, string]>([
    [new TypeError('secret'), '[TypeError: message withheld]'],
    [new (class BadRow extends SyntaxError {})('secret'), '[SyntaxError: message withheld]'],
    [new ReferenceError('secret'), '[ReferenceError: message withheld]'],
    [cause, label],
    [{ message: 'secret', code: 'E1', details: 'secret' }, label],
    [
      Object.assign(new Error('secret'), { code: 'a secret', name: 'a secret' }),
      '[Error: message withheld]',
    ],
    [Object.assign(new OutOfStock('secret'), { sql: '' }), '[OutOfStock: message withheld]'],
    [new Error('Not saved', { cause }), `Not saved (${label})`],
    [new Error(`Not saved: ${cause.message}.`, { cause }), `Not saved: ${label}.`],
    [new Error(JSON.stringify(cause.message), { cause }), `"${label}"`],
    [new Error(`a ${cause.message}`, { cause: new Error('b b', { cause }) }), `a ${label} (b b)`],
    [
      new AggregateError([cause, new OutOfStock('No tea')], 'Two failed'),
      `Two failed (${label}; No tea)`,
    ],
    [[cause, 'No tea'], `${label}; No tea`],
    [hostile, MASKED],
  ])('any other message is withheld, and logged: %#', async (error, text) => {
    expect(await shown(error)).toBe(`Error: ${text}`);
    expect(warn).toHaveBeenCalledTimes(1);
    expect(warn.mock.calls[0][0]).not.toContain('secret');
  });

  test.each([undefined, true])(
    'a ToolError loses the text of such a cause (%s)',
    async (maskErrors) => {
      const error = new ToolError(`Not saved: ${cause.message}`, { cause });
      expect(await shown(error, { maskErrors })).toBe(`Error: Not saved: ${label}`);
    },
  );

  test.each([
    ['GET http://user:secret@host?key=k failed', 'GET http://host failed'],
    [
      'No answer from postgres://app:se@cr/et@db:5432/shop.',
      'No answer from postgres://db:5432/shop.',
    ],
    ['redis://:sec?ret@cache', 'redis://cache'],
    ['(see https://secret@git.test/a.git)', '(see https://git.test/a.git)'],
    ['"https://u:secret@a.test/b?to=c@d.test&key=secret"', '"https://a.test/b"'],
    ['https://a.test/#access_token=secret', 'https://a.test/'],
    ['sqlserver://db:1433;user=sa;password=secret', 'sqlserver://db:1433'],
    ['mongodb://u:secret@a:1,b:2/shop?tls=true', 'mongodb://a:1,b:2/shop'],
    ['GET /v1/charges?key=secret&a=1, twice', 'GET /v1/charges, twice'],
    [
      'Is it https://a.test:8080/@ada#top? Ask ada@a.test',
      'Is it https://a.test:8080/@ada#top? Ask ada@a.test',
    ],
    ['postgres://app:/secret@db/shop', 'postgres://db/shop'],
    ['nats://a:4222,nats://u:secret@b:4222', 'nats://a:4222,nats://b:4222'],
    ['amqp://u:secret@a/v;amqp://u:secret@b/v?k=secret', 'amqp://a/v;amqp://b/v'],
    ['https://a.test/?to=x,https://b.test/c&key=secret', 'https://a.test/'],
    ['http://[::1]:80/@ada', 'http://[::1]:80/@ada'],
  ])('a URL loses its credentials and its query: %s', async (message, text) => {
    for (const error of [new Error(message), new ToolError(message), message])
      expect(await shown(error)).toBe(`Error: ${text}`);
    expect(await shown(new Error(message), { maskErrors: false })).toBe(`Error: ${message}`);
  });

  test('whatever its password holds', () =>
    fc.assert(
      fc.asyncProperty(fc.string(), fc.string(), async (password, key) => {
        const url = new URL('https://user@a.test/b');
        url.password = `${password}secret`;
        url.searchParams.set('key', `${key}secret`);
        expect(await shown(new Error(`GET ${url} failed`))).toBe(
          'Error: GET https://a.test/b failed',
        );
      }),
      { seed: 5, numRuns: 100 },
    ));
});

describe("an error in any of the app's code for a call", () => {
  const fail = (): never => {
    throw withCode('secret');
  };
  class Ruled {
    @ValidateBy({ name: 'fails', validator: { validate: fail } })
    id!: string;
  }
  class Transformed {
    @IsString() @Transform(fail) id!: string;
  }

  test.each<[string, Partial<ToolOptions>, Options]>([
    ['a rule', { input: Ruled }, {}],
    ['a transform', { input: Transformed }, {}],
    ['needsApproval', { needsApproval: fail }, {}],
    ['resolve', {}, { resolve: fail }],
    ['middleware', {}, { middleware: [fail] }],
    ['resultGroups', {}, { resultGroups: fail }],
    ['toJSON', {}, {}],
  ])('is withheld and logged: %s', async (where, toolOptions, options) => {
    class Tools {
      get() {
        return where === 'toJSON' ? { toJSON: fail } : {};
      }
    }
    const descriptor = Object.getOwnPropertyDescriptor(Tools.prototype, 'get')!;
    (Tool({ description: 'Gets.', ...toolOptions }) as MethodDecorator)(
      Tools.prototype,
      'get',
      descriptor,
    );
    const input = toolOptions.input ? { id: 'a' } : {};
    const { content } = await callTool(new ToolHost([Tools], options), 'get', input);
    expect(content).toContain('[Error E1: message withheld]');
    expect(content).not.toContain('secret');
    expect(warn.mock.calls.filter(([text]) => text.includes('not shown'))).toHaveLength(1);
  });
});

describe('the log', () => {
  test('has the message, the stack and the causes, without the credentials of a URL', async () => {
    await shown(new Error('Not saved', { cause: withCode('No route to pg://app:secret@db') }));
    const [[text, { type, detail }]] = warn.mock.calls;
    expect([text, type]).toEqual([expect.stringContaining('an error of get'), 'ToolhostWarning']);
    expect(detail).toMatch(/^Error: Not saved\n +at [^]*Caused by: Error: No route to pg:\/\/db\n/);
  });

  test.each<[unknown, Options, number]>([
    [new Error('a'), { maskErrors: true }, 1],
    [new ToolError('a'), { maskErrors: true }, 0],
    [withCode('a'), { maskErrors: false }, 0],
    [withCode('a'), { onError() {} }, 0],
    [withCode('a'), { onError: () => Promise.reject(new Error('No logger')) }, 1],
  ])(
    'gets what nobody else would see, thrown or in a result: %#',
    async (error, options, times) => {
      await shown(error, options);
      expect(warn).toHaveBeenCalledTimes(times);
      await jsonOf([error], options);
      await new Promise(setImmediate);
      expect(warn).toHaveBeenCalledTimes(2 * times);
    },
  );

  test('gives way to onError, which gets the first ten hidden errors of a result', async () => {
    const onError = jest.fn();
    const errors = Array.from({ length: 50 }, () => withCode('secret'));
    await jsonOf([new OutOfStock('No tea'), ...errors], { onError });
    expect(onError.mock.calls.map(([error]) => errors.indexOf(error))).toEqual([
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
    ]);
  });
});
