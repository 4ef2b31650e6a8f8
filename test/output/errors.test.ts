import 'reflect-metadata';
import { Type } from 'class-transformer';
import { IsEmail, Min, ValidateNested, validateOrReject } from 'class-validator';
import { ToolError } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { hostDoing, jsonOf, make } from './returning';
import type { Options } from './returning';

const MASKED = 'The tool failed because of an internal error.';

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
    expect(await shown(error)).toBe(`Error: ${text}`);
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
    expect(await shown(http(500, { errors }))).toBe('Error: Refused');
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

  test('has its reasons', async () => {
    expect(await jsonOf(await settled())).toMatchObject([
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
