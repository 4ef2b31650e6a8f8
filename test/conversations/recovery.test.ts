import { Conversations } from 'toolhost';
import { fakeClaude, reply } from 'toolhost/testing';
import { inMemory } from '../releases/fixtures';
import { obey, params, shop } from '../releases/shop';
import { chatWith, save, text } from '../run/recovery/support';
import { stored } from '../support/conversation';
import { walk } from './walk';

test.each([1, 2, 3, 4, 5, 6, 7, 8, 15, 25, 52, 78])('a random chat, with seed %i', walk);

test('a message that holds a call is refused, and the chat goes on', async () => {
  const { chat, send } = chatWith();
  await send('Hello');
  await expect(send(reply('Pasted.', save('milk')))).rejects.toThrow('cannot hold a tool_use');
  expect((await send('The weather?')).text).toBe('Fine.');
  expect((await chat.get('a'))!.turns).toHaveLength(2);
});

test('a state whose last message of the user holds a call still opens', async () => {
  const { claude, host, send } = chatWith();
  const { state } = await send('Hello');
  const message = [text('Pasted.'), save('milk')];
  const error = await host.resume(claude.client, state, { message }).catch((thrown) => thrown);
  expect(error.cause.status).toBe(400);
  const result = await host.resume(claude.client, stored(error.state), { message: 'The weather?' });
  expect(result.text).toBe('Fine.');
});

test.each(['[Automatic notice] ', '[Automatic check] '])(
  "a refused message that begins with %j is the user's own, and is left out",
  async (opening) => {
    const { claude, send, seen, requestsOf } = chatWith();
    claude.fail({ type: 'refusal', text: 'WICKED' });
    await send('Hello');
    expect((await send(`${opening}WICKED`)).status).toBe('refused');
    expect(await requestsOf(() => send('The weather?'))).toBe(1);
    expect(seen()).toMatch(/Hello.*led to a refusal.*The weather/);
    expect(seen()).not.toContain('WICKED');
  },
);

describe.each([
  ['result', 'WICKED', /save succeeded.*wicked.*result is left out/],
  ['input', 'wicked', /save succeeded.*some input/],
])("if a write's own %s is what the API objects to", (_, words, note) => {
  test.each([
    { type: 'refusal' },
    { type: 'rejected_content', path: 'message' },
    { type: 'rejected_content', path: 'none' },
  ] as const)('an edit of its message is answered, and told of it: %j', async (fault) => {
    const { chat, claude, send, next, seen, ran } = chatWith();
    await send('Hello');
    next.push(reply(save('wicked')));
    await send('Save it.', 'm2');
    claude.fail({ ...fault, text: words });
    expect((await chat.send('a', 'The weather?', { replaces: 'm2' })).status).toBe('done');
    expect(seen()).toMatch(note);
    expect(seen()).toContain('Hello');
    expect((await chat.regenerate('a')).status).toBe('done');
    expect(seen()).toMatch(note);
    expect(ran).toEqual(['wicked']);
  });
});

test('a page can end at a message of f438336 after its summary, however many calls follow', async () => {
  const { store, ledger } = await inMemory();
  const { host } = shop({ hasOwners: true, ledger });
  const claude = fakeClaude(obey, { contextWindow: Infinity });
  const chat = new Conversations(host, claude.client, {
    params,
    store,
    compact: { atTokens: 1200 },
  });
  const context = 'bob';
  const [first] = (await chat.get('failed', { context }))!.messageIds;
  for (let turn = 0; turn < 6; turn++) {
    const calls = Array.from({ length: 25 }, (_, at) => `pay ${turn}x${at}`);
    await chat.send('failed', `Do: ${calls.join(', ')}`, { context });
  }
  expect(JSON.stringify(claude.requests.at(-1))).toContain('<summary>');
  expect(await chat.get('failed', { context, before: 'm2' })).toMatchObject({
    messageIds: [first],
  });
});

test.each([
  ['failed', 'bob'],
  ['kept', 'bob'],
  ['owned', 'ann'],
  ['summarised', 'ann'],
])(
  'each message of the chat %j of f438336 can be edited, and no call runs',
  async (id, context) => {
    for (let at = 0, total = 1; at < total; at++) {
      const { store, ledger } = await inMemory();
      const { host, effects } = shop({ hasOwners: true, ledger });
      const claude = fakeClaude(obey);
      const chat = new Conversations(host, claude.client, { params, store });
      const ids = (await chat.get(id, { context }))!.messageIds;
      total = ids.length;
      await chat.send(id, 'Edited', { context, replaces: ids[at], messageId: 'edit' });
      expect(await chat.regenerate(id, { context })).toMatchObject({ text: 'Noted.' });
      expect((await chat.get(id, { context }))!.messageIds).toEqual([...ids.slice(0, at), 'edit']);
      expect(claude.requests).toHaveLength(2);
      expect(effects.ran).toEqual([]);
      await chat.close();
    }
  },
);
