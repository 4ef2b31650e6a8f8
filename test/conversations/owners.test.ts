import { runInNewContext } from 'node:vm';
import { Conversations, memoryStore, ToolHost, type ConversationStore } from 'toolhost';
import { fakeClaude, reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { desk, DeskTools, params, resultsIn, saidIn } from './stores/desk';

const PRINCIPAL = 'principal: (context) => context.userId';

/** A process of the same app from before it had a `principal`. */
function withoutPrincipal(store: ConversationStore, script: ScriptEntry[] = []) {
  const tools = new DeskTools();
  const claude = fakeClaude(script);
  const chat = new Conversations(new ToolHost([tools]), claude.client, { params, store });
  return { chat, tools, claude };
}

/** A chat with no owner, whose call `r1` waits for approval. */
async function ownerless(store: ConversationStore, id = 'c') {
  const { chat } = withoutPrincipal(store, [reply(toolUse('refund', { order: 'A' }, 'r1'))]);
  await chat.send(id, 'refund A');
}

const METHODS: [string, (chat: Conversations, options: object) => Promise<unknown>][] = [
  ['send', (chat, options) => chat.send('c', 'Hi.', options)],
  ['decide', (chat, options) => chat.decide('c', { r1: true }, options)],
  ['complete', (chat, options) => chat.complete('c', 'r1', 'Done.', options)],
  ['get', (chat, options) => chat.get('c', options)],
  ['delete', (chat, options) => chat.delete('c', options)],
];

test('with no store it does not build, and names both kinds', () => {
  const build = () => new Conversations(new ToolHost([]), fakeClaude([]).client, { params } as any);
  expect(build).toThrow(/needs a store.*store: postgresStore\(pool\).*store: memoryStore\(\)/);
});

describe.each(METHODS)('%s', (_, call) => {
  test('rejects a context on a host with no principal, whether or not the chat exists', async () => {
    const store = memoryStore();
    const { chat, tools, claude } = withoutPrincipal(store);
    const expected = { name: 'TypeError', message: expect.stringMatching(/has no principal/) };
    expect(await rejection(call(chat, { context: 'bob' }))).toMatchObject(expected);
    await ownerless(store);
    const before = await store.read('c', { after: -1 });
    await expect(call(chat, { context: 'bob' })).rejects.toThrow(PRINCIPAL);
    expect(await store.read('c', { after: -1 })).toEqual(before);
    expect([tools.ran, claude.requests]).toEqual([[], []]);
  });

  test('rejects a chat that has an owner on a host with no principal', async () => {
    const store = memoryStore();
    await desk(store).chat.send('c', 'refund A');
    const before = await store.read('c', { after: -1 });
    const error = await rejection(call(withoutPrincipal(store).chat, {}));
    expect(error.code).toBe('NOT_OWNER');
    expect(error.message).toContain('has an owner, but the host has no principal');
    expect(error.message).toContain(PRINCIPAL);
    expect(await store.read('c', { after: -1 })).toEqual(before);
  });

  test('gives a chat with no owner to nobody, and names setOwner', async () => {
    const store = memoryStore();
    await ownerless(store);
    const error = await rejection(call(desk(store).chat, { context: 'ann' }));
    expect(error.code).toBe('NOT_OWNER');
    expect(error.message).toMatch(/has no owner.*await chat\.setOwner\("c", ownerId\)/);
  });
});

test('the line that gives a run state an owner works for a numeric id', async () => {
  const { client } = fakeClaude([reply('Hello.'), reply('Again.')]);
  const request = { ...params, messages: [{ role: 'user' as const, content: 'Hi.' }] };
  const { state } = await new ToolHost([]).run(client, request);
  const host = new ToolHost([], { principal: () => 7 });
  const { message } = await rejection(host.resume(client, state));
  const [, line] = /that owner: (.*)\.$/.exec(message)!;
  const scope = { host, client, state, ownerId: 7, options: { message: 'Again?' } };
  expect((await runInNewContext(line!, scope)).text).toBe('Again.');
});

test('a run state that has an owner is not resumed on a host with no principal', async () => {
  const { client, requests } = fakeClaude([reply('Hello.')]);
  const request = { ...params, messages: [{ role: 'user' as const, content: 'Hi.' }] };
  const { state } = await new ToolHost([], { principal: () => 'ann' }).run(client, request);
  const error = await rejection(new ToolHost([]).resume(client, state, { message: 'Mine now.' }));
  expect(error).toMatchObject({ code: 'NOT_OWNER', message: expect.stringContaining(PRINCIPAL) });
  expect(requests).toHaveLength(1);
});

describe('setOwner', () => {
  test('gives the chat and its pending call to that user alone, and keeps their order', async () => {
    const store = memoryStore();
    await ownerless(store);
    await ownerless(store, 'd');
    const { chat, claude, tools } = desk(store);
    await chat.setOwner('c', 7);
    expect(claude.requests).toEqual([]);
    expect((await chat.pending()).map((call) => [call.conversationId, call.principal])).toEqual([
      ['c', '7'],
      ['d', undefined],
    ]);
    await expect(chat.get('c', { context: 8 })).rejects.toMatchObject({ code: 'NOT_OWNER' });
    await chat.decide('c', { r1: true }, { context: 7 });
    expect(tools.ran).toEqual(['refund A']);
  });

  test('again writes nothing, and never changes an owner', async () => {
    const store = memoryStore();
    await ownerless(store);
    const { chat } = desk(store);
    await chat.setOwner('c', 'ann');
    const before = await store.read('c', { after: -1 });
    await chat.setOwner('c', 'ann');
    await expect(chat.setOwner('c', 'bob')).rejects.toMatchObject({ code: 'NOT_OWNER' });
    expect(await store.read('c', { after: -1 })).toEqual(before);
  });

  test('of two at once, one wins', async () => {
    const store = memoryStore();
    await ownerless(store);
    const results = await Promise.allSettled(
      ['ann', 'bob'].map((owner) => desk(store).chat.setOwner('c', owner)),
    );
    expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { code: 'NOT_OWNER' } }]);
    expect(await desk(store).chat.get('c', { context: 'ann' })).toMatchObject({ busy: false });
  });

  test('waits for a turn, which loses nothing', async () => {
    const store = memoryStore();
    const { chat } = desk(store);
    let owned: Promise<void> | undefined;
    const old = withoutPrincipal(store, [
      () => ((owned = chat.setOwner('c', 'ann')), reply(toolUse('pay', { order: 'A' }))),
      reply('Paid.'),
    ]);
    expect(await old.chat.send('c', 'pay A')).toMatchObject({ text: 'Paid.' });
    await owned;
    const { messages } = await chat.send('c', 'Thanks.', { context: 'ann' });
    expect([saidIn(messages), resultsIn(messages)]).toEqual([['pay A', 'Thanks.'], ['Paid A']]);
  });

  test('does not strand a background method that began before it', async () => {
    const store = memoryStore();
    const script = [reply(toolUse('report', { order: 'A' })), reply('Begun.'), reply('Ready.')];
    const old = withoutPrincipal(store, script);
    const finish = old.tools.hold();
    await old.chat.send('c', 'report A');
    await old.chat.setOwner('c', 'ann');
    finish();
    await old.chat.close();
    expect(resultsIn(await desk(store).messagesOf('c'))).toEqual(['Reported A']);
  });

  test('creates no chat', async () => {
    const { chat } = desk(memoryStore());
    await expect(chat.setOwner('c', 'bob')).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(await chat.send('c', 'Hi.', { context: 'ann' })).toMatchObject({ text: 'Noted.' });
  });

  test.each([undefined, null, '', Number.NaN, { context: 'ann' }])('refuses %p', async (owner) => {
    const store = memoryStore();
    await ownerless(store);
    await expect(desk(store).chat.setOwner('c', owner as never)).rejects.toThrow(
      /string or number.*chat\.setOwner\(id, user\.id\)/,
    );
  });
});
