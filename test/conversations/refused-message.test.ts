import { memoryStore } from 'toolhost';
import { apiError, reply } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, resultsIn, saidIn, scripted } from './stores/desk';

const CONTEXT_WINDOW = 2000;
const DAMAGED = [
  { type: 'text', text: 'Look.' },
  { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
];
const TOO_LONG = 'word '.repeat(CONTEXT_WINDOW);

const small = () => desk(memoryStore(), {}, { contextWindow: CONTEXT_WINDOW });

describe.each([
  ['has a damaged image', DAMAGED],
  ['is too long', TOO_LONG],
])('a message that %s', (_, bad) => {
  test('is rolled back, with its messageId, and the chat goes on', async () => {
    const { chat, messagesOf } = small();
    await chat.send('c', 'pay A');
    const before = await messagesOf('c');
    const error = await rejection(chat.send('c', bad, { messageId: 'm2' }));
    expect(error).toMatchObject({ name: 'RunError', cause: { status: 400 } });
    expect(await messagesOf('c')).toEqual(before);
    expect((await chat.send('c', 'Sorry.', { messageId: 'm2' })).text).toBe('Noted.');
    expect(saidIn(await messagesOf('c'))).toEqual(['pay A', 'Sorry.']);
  });

  test('creates no conversation', async () => {
    const { chat } = small();
    await rejection(chat.send('c', bad));
    expect(await chat.get('c')).toBeUndefined();
  });

  test('leaves open calls as they were', async () => {
    const { chat, messagesOf } = small();
    const { running } = await chat.send('c', 'ship A');
    const { pending } = await chat.send('c', 'refund B');
    await rejection(chat.send('c', bad));
    await chat.complete('c', running[0]!.id, 'Shipped A');
    await chat.decide('c', { [pending[0]!.id]: true });
    const messages = await messagesOf('c');
    expect(resultsIn(messages)).toEqual(['Shipped A', 'Refunded B']);
    expect(saidIn(messages)).toEqual(['ship A', 'refund B']);
  });

  test('does not end the chat if its own turn was aborted before the API saw it', async () => {
    const { chat, messagesOf } = small();
    await chat.send('c', 'Hi.');
    const request = new AbortController();
    const onEvent = () => request.abort();
    await rejection(chat.send('c', bad, { signal: request.signal, onEvent }));

    const send = () => chat.send('c', 'Hello?', { messageId: 'm3' });
    expect(await rejection(send())).toMatchObject({ cause: { status: 400 } });
    expect((await send()).text).toBe('Noted.');
    expect(saidIn(await messagesOf('c'))).toEqual(['Hi.', expect.any(String), 'Hello?']);
  });
});

test('a 400 that is not about the message leaves it stored', async () => {
  const { chat, messagesOf } = scripted([apiError(400), reply('Hello.')]);
  const send = () => chat.send('c', 'Hi.', { messageId: 'm1' });
  await rejection(send());
  expect(saidIn(await messagesOf('c'))).toEqual(['Hi.']);
  expect((await send()).text).toBe('Hello.');
});
