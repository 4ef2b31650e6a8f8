import { memoryStore } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import { reply, toolUse } from 'toolhost/testing';
import { API, Browser } from './browser';
import { openShop } from './shop';

const HEADERS = { user: 'customer-1', 'content-type': 'application/json' };
const said = (...parts: unknown[]) => ({ id: 'm1', role: 'user', parts });
const HELLO = said({ type: 'text', text: 'Hello' });

function post(body: unknown, headers: Record<string, string> = HEADERS) {
  const isRaw = typeof body === 'string' || body instanceof ReadableStream;
  const init = {
    method: 'POST',
    headers,
    body: isRaw ? body : JSON.stringify(body),
    duplex: 'half',
  };
  return new Request(API, init as RequestInit);
}

async function answerTo(request: Request, shop = openShop([])) {
  const response = await shop.handler(request);
  return [response.status, await response.text()];
}

const chat1 = (...messages: unknown[]) => ({ id: 'chat-1', messages });
const approving = (approval: unknown) =>
  chat1({ role: 'assistant', parts: [{ state: 'approval-responded', approval }] });

test.each<[unknown, string]>([
  ['', 'must be a JSON object'],
  ['{"id":', 'must be a JSON object'],
  [[HELLO], 'must be a JSON object'],
  [{ messages: [HELLO] }, 'id must be text of 1 to 200'],
  [{ id: 'x'.repeat(201), messages: [HELLO] }, 'id must be text of 1 to 200'],
  [{ id: 'chat-1' }, 'messages must be a list'],
  [chat1(), 'messages must be a list'],
  [chat1({ role: 'user', content: 'Hello' }), 'each with a list of parts'],
  [chat1(said(null)), 'each with a list of parts'],
  [chat1({ ...HELLO, id: 7 }), "The message's id must be text"],
  [chat1({ ...HELLO, role: 'system' }), "must be the user's"],
  [chat1(said({ type: 'text', text: ' \n' })), 'has no text'],
  [chat1(said({ type: 'text', text: { a: 1 } })), 'has no text'],
  [chat1(said(HELLO.parts[0], { type: 'file', url: 'data:,' })), 'data URL in base64'],
  [chat1(said({ type: 'file' })), 'has no url'],
  [{ ...chat1(HELLO), replaces: 7 }, 'replaces must be text'],
  [approving({ id: 'c', approved: 'yes' }), 'true or false'],
  [approving(undefined), 'must have an id'],
])('%j gets a 400 that says "%s"', async (body, words) => {
  const shop = openShop([]);
  expect(await answerTo(post(body), shop)).toEqual([400, expect.stringContaining(words)]);
  expect([shop.claude.requests, shop.errors, await shop.stored()]).toEqual([[], [], undefined]);
});

test('the newest message alone will do', async () => {
  const request = post({ id: 'chat-1', message: HELLO });
  expect(await answerTo(request, openShop([reply('Hi')]))).toEqual([
    200,
    expect.stringContaining('"finishReason":"stop"'),
  ]);
});

test('a body past the limit gets a 413, and is not read to its end', async () => {
  const tooLarge = [413, expect.stringContaining('larger than the limit of 33554432 bytes.')];
  const endless = new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(65_536)) });
  expect(await answerTo(post(endless))).toEqual(tooLarge);
  const declared = { ...HEADERS, 'content-length': '33554433' };
  expect(await answerTo(post(new ReadableStream(), declared))).toEqual(tooLarge);
});

test("an upload that breaks off is the browser's fault, and a body read twice is the app's", async () => {
  const shop = openShop([]);
  const broken = new ReadableStream({ pull: (body) => body.error(new Error('aborted')) });
  expect(await answerTo(post(broken), shop)).toEqual([400, expect.stringContaining('whole')]);
  expect(shop.errors).toEqual([]);

  const read = post(chat1(HELLO));
  await read.json();
  expect((await answerTo(read, shop))[0]).toBe(500);
  expect(String(shop.errors)).toContain('Read request.clone()');
});

test('maxBodyBytes is the largest size that is taken', async () => {
  const body = JSON.stringify(chat1(HELLO));
  const shop = openShop([reply('Hi')], { handler: { maxBodyBytes: body.length } });
  expect((await answerTo(post(`${body} `), shop))[0]).toBe(413);
  expect((await answerTo(post(body), shop))[0]).toBe(200);
});

test("another user's chat id gets a 403, to read, to write and to approve", async () => {
  const shop = openShop([reply(toolUse('refund', { cents: 5 }))], {
    handler: { canApprove: () => true },
  });
  await shop.browser.sendMessage({ text: 'Go' });
  const before = await shop.stored();
  const other = new Browser(shop.handler, 'customer-2', { messages: shop.browser.messages });
  await other.decide(true);
  await other.sendMessage({ text: 'Hi' });
  const read = new Request(`${API}?id=chat-1`, { headers: { user: 'customer-2' } });
  expect([
    ...other.exchanges.map(({ status, text }) => [status, text]),
    await answerTo(read, shop),
  ]).toEqual(Array(3).fill([403, 'This chat belongs to another user.']));
  expect(await shop.stored()).toEqual(before);
});

test('other requests that cannot be served', async () => {
  const asForm = { ...HEADERS, 'content-type': 'text/plain; x=application/json' };
  expect((await answerTo(post(chat1(HELLO), asForm)))[0]).toBe(415);
  expect((await answerTo(new Request(API, { method: 'PUT' })))[0]).toBe(405);
  expect((await answerTo(new Request(API, { headers: HEADERS })))[0]).toBe(400);
  expect(await answerTo(post(chat1(HELLO), {}))).toEqual([401, 'Sign in.']);
});

test("the app's own failures go to onError, and not to the browser", async () => {
  const error = new Error('password=secret');
  const fail = () => Promise.reject(error);
  const noContext = openShop([], { handler: { context: fail } });
  expect(await answerTo(post(chat1(HELLO)), noContext)).toEqual([
    500,
    'Something went wrong. Try again.',
  ]);
  expect(noContext.errors).toEqual([error]);

  const noStore = openShop([], { chat: { store: { ...memoryStore(), append: fail } } });
  expect(await answerTo(post(chat1(HELLO)), noStore)).toEqual([
    503,
    'The chat is not available now. Try again shortly.',
  ]);
  expect(noStore.errors).toHaveLength(1);
});

test('a misspelt option is an error', () => {
  const options = { context: () => 'a', can_approve: () => true };
  expect(() => chatHandler(openShop([]).chat, options)).toThrow('Use canApprove');
});

test.each([
  ['?id=chat-1&last=0', 400],
  ['?id=chat-1&last=201', 400],
  ['?id=chat-1&before=none', 404],
  ['?list&limit=x', 400],
  ['?list&after=yesterday', 400],
  ['?id=chat-1&call=none', 404],
  ['?id=chat-1&message=none&file=0', 404],
  ['?id=chat-1&message=m1&file=length', 404],
  ['/api/chat/%E0/stream', 400],
])('a GET of %s gets a %i', async (link, status) => {
  const shop = openShop([reply('Hi')]);
  await answerTo(post(chat1(HELLO)), shop);
  expect([(await shop.browser.get(link)).status, shop.errors]).toEqual([status, []]);
});

test('another user can neither stop, join, follow nor edit a chat', async () => {
  const shop = openShop([reply('Hi')]);
  await shop.browser.sendMessage({ text: 'Go' });
  const before = await shop.stored();
  const other = new Browser(shop.handler, 'customer-2', { messages: shop.browser.messages });
  await other.regenerate();
  await other.sendMessage({ text: 'No', messageId: other.messages[0]!.id });
  await other.resumeStream();
  const responses = [await other.stopTurn(), await other.get('?id=chat-1&unless=x')];
  expect([...other.exchanges, ...responses].map(({ status }) => status)).toEqual(
    Array(5).fill(403),
  );
  expect(await shop.stored()).toEqual(before);
});
