// The inspector's own server, on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { inspect, toolhost, until } from './helpers.mjs';

const MODULE = 'build/host.js';
const { url, stop } = await inspect(MODULE);
const { port, pathname, origin } = new URL(url);
after(stop);

async function send(path, { body, headers } = {}) {
  const sent = request({ host: '127.0.0.1', port, path, headers, method: body ? 'POST' : 'GET' });
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}
const callOf = (name, input, more) =>
  JSON.stringify({ name, input, context: '', confirmed: true, ...more });
const call = (...args) => send(`${pathname}call`, { body: callOf(...args) });
const ran = async () => JSON.parse(JSON.parse((await call('audit', '')).text).result.content);

void test('no token, another Host or another Origin is refused, and nothing runs', async () => {
  const body = callOf('delete_order', '{"id":1}');
  const wrongToken = pathname.replace(/.\/$/, (end) => (end === 'A/' ? 'B/' : 'A/'));
  const refused = [
    ...['/', '//', wrongToken, `${pathname.slice(0, -2)}/`].map((base) => [base, {}]),
    ...['example.com', `example.com:${port}`, `127.0.0.1.example.com:${port}`, '127.0.0.1:1'].map(
      (host) => [pathname, { host }],
    ),
    ...['http://example.com', 'null', 'http://127.0.0.1:1', `${origin}.example.com`].map(
      (other) => [pathname, { origin: other }],
    ),
  ];
  for (const [base, headers] of refused) {
    const answers = await Promise.all([
      send(base, { headers }),
      send(`${base}page.js`, { headers }),
      send(`${base}call`, { headers, body }),
    ]);
    const statuses = answers.map(({ status }) => status);
    assert.deepEqual(statuses, [403, 403, 403], JSON.stringify([base, headers]));
    assert.ok(!JSON.stringify(answers).includes(pathname));
  }
  assert.deepEqual(await ran(), []);

  const local = { host: `localhost:${port}`, origin: `http://localhost:${port}` };
  for (const headers of [{ origin }, local])
    assert.equal((await send(`${pathname}call`, { headers, body })).status, 200);
  assert.deepEqual(await ran(), ['delete order 1', 'delete order 1']);
});

void test('it listens only on 127.0.0.1', { skip: process.platform !== 'linux' }, () => {
  const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
  const listening = ['/proc/net/tcp', '/proc/net/tcp6']
    .filter((file) => existsSync(file))
    .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, address, , state]) => state === '0A' && address.endsWith(`:${hex}`));
  assert.deepEqual(
    listening.map(([, address]) => address),
    [`0100007F:${hex}`],
  );
});

void test('the page has a strict policy, and no other file is served', async () => {
  const policy = (await send(pathname)).headers['content-security-policy'];
  assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*/);
  for (const name of ['../../package.json', 'index.html', 'call', 'constructor'])
    assert.equal((await send(pathname + name)).status, 404);
  assert.equal((await send(pathname.slice(0, -1))).headers.location, pathname);
  assert.equal((await send(`${pathname}chats`, { body: '{}' })).status, 404);
});

void test('a call that is not read-only needs its confirmation, and bad input is explained', async () => {
  const before = await ran();
  const update = '{"id":1,"note":"x"}';
  for (const [answer, status, message] of [
    [call('update_order', update, { confirmed: false }), 400, /not read-only/],
    [call('update_order', '{id: 1}'), 400, /^The input is not valid JSON/],
    [call('update_order', '@package.json'), 400, /^The input is not valid JSON/],
    [call('update_order', update, { context: '{"id":9007199254740993}' }), 400, /too large/],
    [call('update_order', ' '.repeat(10_000_000) + update), 413, /10 MB/],
    [send(`${pathname}call`, { body: '[' }), 400, /JSON object/],
  ]) {
    assert.equal((await answer).status, status);
    assert.match((await answer).text, message);
  }
  assert.deepEqual(await ran(), before);
});

void test('a port that is taken or malformed is a mistake in the command', () => {
  for (const [given, message] of [
    [port, /Cannot listen on port/],
    ['http', /--port takes a number/],
  ]) {
    const { status, stderr } = toolhost('inspect', MODULE, '--port', given);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

void test('Ctrl-C ends it during a call, and the next start has a new token', async () => {
  const hanging = call('hang', '').catch(({ code }) => code);
  await until(async () => (await ran()).includes('hang'));
  assert.equal(await stop(), 0);
  assert.equal(await hanging, 'ECONNRESET');

  const next = await inspect(MODULE, '--port', port);
  try {
    assert.match(next.url, new RegExp(`^${origin}/[\\w-]{32}/$`));
    assert.equal((await send(pathname)).status, 403);
  } finally {
    await next.stop();
  }
});
