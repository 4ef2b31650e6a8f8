import { once } from 'node:events';
import { Expose, Type } from 'class-transformer';
import { defer, Subject } from 'rxjs';
import { callTool } from 'toolhost/testing';
import { hostDoing } from '../../output/returning';
import { CREDENTIAL, jsonOf, textOf } from './sending';
import { startServer } from './server';

let api: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  api = await startServer();
});
afterAll(() => api.close());

const ada = { status: 200, data: { name: 'Ada' } };
const missing = { status: 404, data: { name: 'missing' } };

describe('axios', () => {
  test('a response is its status and data, wherever it is', async () => {
    const response = await api.client.get('/Ada');
    expect(await textOf(response)).toBe(JSON.stringify(ada));
    expect(await jsonOf([response, response])).toEqual([ada, ada]);
    expect(await jsonOf({ ...response, cached: true })).toEqual({ ...ada, cached: true });
  });

  test("an Observable of one, as Nest's HttpService gives", async () => {
    expect(await jsonOf(defer(() => api.client.get('/Ada')))).toEqual(ada);
  });

  test('an error gives its response only with maskErrors: false, and never its request', async () => {
    const error = await api.client.get('/missing').catch((thrown) => thrown);
    expect(await jsonOf([error, error.response], { maskErrors: false })).toEqual([
      { name: 'AxiosError', message: 'Request failed with status code 404', response: missing },
      missing,
    ]);
    expect(await textOf([{ ...error }, error.toJSON(), error.config, error.request])).not.toContain(
      CREDENTIAL,
    );
    expect(await textOf([error])).not.toContain('missing');
    expect(await textOf([error], { maskErrors: true })).not.toContain('missing');
  });
});

describe('fetch', () => {
  test('a Response is its status and data, wherever it is', async () => {
    expect(await jsonOf(await fetch(`${api.url}/Ada`))).toEqual(ada);
    const response = await fetch(`${api.url}/missing`);
    expect(await jsonOf({ all: [response, response] })).toEqual({ all: [missing, missing] });
  });

  const typed = (body: any, type: string) =>
    new Response(body, { headers: { 'content-type': type } });

  test.each<[string, () => Response, unknown]>([
    ['text', () => new Response('Hello'), 'Hello'],
    ['null', () => Response.json(null), null],
    ['broken JSON', () => typed('{"a":', 'application/json'), '{"a":'],
    ['Latin-1', () => typed(Uint8Array.of(0xe9), 'text/plain; charset=iso-8859-1'), 'é'],
    [
      'an unknown charset',
      () => typed('é', 'text/plain; charset=utf-9'),
      '[left out: the tool did run, but the charset of text/plain; charset=utf-9 is not known]',
    ],
    ['a quoted charset', () => typed(Uint8Array.of(0xe9), 'text/plain; Charset="latin1"'), 'é'],
    ['no type', () => new Response(Buffer.from('é')), 'é'],
    ['no body', () => new Response(null), undefined],
    ['an image', () => typed('x', 'image/png'), '[left out: a body of type image/png]'],
  ])('%s', async (_, response, data) => {
    expect(await jsonOf(response())).toEqual({ status: 200, data });
  });

  test('a body that was read says so', async () => {
    const response = new Response('Hello');
    await response.text();
    expect((await jsonOf(response)).data).toContain('already read');
  });

  test('returns applies to the body, and half a body is not sent under it', async () => {
    class User {
      @Expose() name!: string;
    }
    class Reply {
      @Type(() => User) data!: User;
    }
    const reply = () => Response.json({ name: 'Ada', token: 'secret', bio: 'x'.repeat(500) });
    expect(await jsonOf(reply(), { returns: Reply })).toEqual({ data: ada.data });
    const cap = { returns: Reply, maxResultChars: 300 };
    expect(await jsonOf(reply(), cap)).toEqual({ data: ada.data });
    expect(await jsonOf(new Response(await reply().text()), cap)).toEqual({
      data: '[left out: the body is longer than the size cap]',
    });
  });

  test('a JSON body over the cap keeps its total', async () => {
    const rows = Array.from({ length: 50_000 }, (_, id) => ({ id }));
    const { data } = await jsonOf(Response.json({ rows, total: 50_000 }));
    expect([data.rows.at(-1), data.total]).toEqual([expect.stringContaining('left out'), 50_000]);
  });

  test.each([
    ['the cap', 5000, { maxResultChars: 1000 }, /not all read.*xxx/],
    ['the timeout', 1, { timeoutMs: 50 }, /timed out/],
  ])('an endless body is closed at %s', async (_, size, options, text) => {
    let closed: unknown;
    const endless = await startServer((_, response) => {
      closed = once(response, 'close');
      response.write('x'.repeat(size));
    });
    const response = await fetch(endless.url);
    const { content } = await callTool(
      hostDoing(() => response, options),
      'get',
    );
    await closed;
    endless.close();
    expect(content).toMatch(text);
    expect(content!.length).toBeLessThanOrEqual(1000);
  });
});

test('a server, a socket and a Subject are notes', async () => {
  const { request } = await api.client.get('/Ada');
  expect(await jsonOf([api.server, request.socket, new Subject()])).toEqual(
    ['Server', 'Socket', 'Subject'].map((name) => `[left out: ${name} is not plain data]`),
  );
});
