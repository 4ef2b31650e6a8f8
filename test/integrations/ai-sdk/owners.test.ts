import { Conversations, memoryStore, ToolHost, type HostOptions } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import { fakeClaude, reply } from 'toolhost/testing';
import { API } from './browser';
import { openShop } from './shop';

const params = { model: 'scripted', max_tokens: 100 };
const get = (user: string) => new Request(`${API}?id=chat-1`, { headers: { user } });

function chatOn(options: HostOptions, store = memoryStore()) {
  const { client } = fakeClaude([reply('A private answer.')]);
  return new Conversations(new ToolHost([], options), client, { params, store });
}

test('a context on a host with no principal does not build', () => {
  expect(() => chatHandler(chatOn({}), { context: () => 'ann' })).toThrow(
    /chatHandler was given a context, but the host has no principal.*principal: \(context\) => context\.userId/,
  );
});

test('a principal with no context does not build', () => {
  expect(() => chatHandler(chatOn({ principal: String }))).toThrow(
    /has no context.*chatHandler\(chat, \{ context: \(request\) =>/,
  );
});

test('a handler with no users serves its own chats, and none that has an owner', async () => {
  const [own, shared] = [memoryStore(), memoryStore()];
  await chatOn({}, own).send('chat-1', 'Hello');
  expect(await (await chatHandler(chatOn({}, own))(get(''))).text()).toContain('A private answer.');

  await chatOn({ principal: String }, shared).send('chat-1', 'Hello', { context: 'ann' });
  const errors: unknown[] = [];
  const handler = chatHandler(chatOn({}, shared), { onError: (error) => errors.push(error) });
  expect((await handler(get(''))).status).toBe(403);
  expect(errors).toMatchObject([{ message: expect.stringContaining('the host has no principal') }]);
});

test('for a chat with no owner, the page gets a 403 and the developer the line to write', async () => {
  const store = memoryStore();
  await chatOn({}, store).send('chat-1', 'Hello');
  const { chat, handler, errors } = openShop([], { chat: { store } });
  const refused = await handler(get('ann'));
  expect([refused.status, await refused.text()]).toEqual([
    403,
    'This chat belongs to another user.',
  ]);
  expect(errors).toMatchObject([{ message: expect.stringContaining('chat.setOwner("chat-1", ') }]);

  await chat.setOwner('chat-1', 'ann');
  expect(await (await handler(get('ann'))).text()).toContain('A private answer.');
  expect((await handler(get('bob'))).status).toBe(403);
  expect(errors).toHaveLength(1);
});
