import { Conversations, memoryStore } from 'toolhost';
import { fakeClaude } from 'toolhost/testing';
import { inMemory } from '../releases/fixtures';
import { obey, params, shop } from '../releases/shop';
import { desk } from './stores/desk';
import { ended, pass, useFakeClock } from './stores/faults';

useFakeClock();

test.each<[string, (chat: Conversations) => Promise<unknown>]>([
  ['delete', (chat) => chat.delete('c')],
  ['purge', (chat) => chat.purge({ principal: 'ann' })],
])("%s aborts another process's background method within a second", async (_, erase) => {
  const store = memoryStore();
  const { chat, tools, errors } = desk(store);
  const finish = tools.hold();
  await ended(chat.send('c', 'report A'));
  await pass(1000);
  expect(tools.lastReport?.signal.aborted).toBe(false);

  await ended(erase(desk(store).chat));
  await pass(1000);
  expect(tools.lastReport?.signal.aborted).toBe(true);
  finish();
  await ended(chat.close());
  expect([await store.read('c'), errors]).toEqual([{ records: [], leases: [] }, []]);
});

test('a delete ends the leases that a killed process has left', async () => {
  const store = memoryStore();
  const { chat } = desk(store);
  await ended(chat.send('c', 'Hello.'));
  const left = ['turn', 'a call'].map((name) => ({ conversationId: 'c', name, holder: 'killed' }));
  for (const lease of left) await store.acquire(lease, 100);
  await pass(200);
  await ended(chat.delete('c'));
  // A lease that has only run out can still be renewed.
  for (const lease of left) expect(await store.renew(lease, 100)).toBe(false);
});

test('a watcher of a chat that f438336 stored waits, and ends when that is deleted', async () => {
  const { store } = await inMemory();
  const { host } = shop({ hasOwners: true });
  const chat = new Conversations(host, fakeClaude(obey).client, { params, store });
  const seen: unknown[] = [];
  void chat
    .watch('kept', { context: 'bob' })
    .next()
    .then((step) => seen.push(step));
  await pass(2000);
  expect(seen).toEqual([]);
  await ended(chat.delete('kept', { context: 'bob' }));
  await pass(1000);
  expect(seen).toEqual([{ done: true, value: undefined }]);
});
