// What the inspector's server reads of a conversation. test/package/inspector.test.ts drives its page.
import { memoryStore } from 'toolhost';
import type { Conversations } from 'toolhost';
import { apiError, reply, toolUse } from 'toolhost/testing';
import { chatOperations } from '../../src/cli/inspect/chats';
import type { Api, MessageItem, Place, TranscriptView } from '../../src/cli/inspect/protocol';
import { inMemory } from '../releases/fixtures';
import { rejection } from '../support/conversation';
import { png } from '../support/png';
import { desk, scripted } from './stores/desk';
import { through } from './stores/faults';

const apiOf = (chat: Conversations) => chatOperations(chat) as unknown as Api;

/** Every item of a conversation, read page by page. */
async function itemsOf(chat: Conversations, from?: Place, id = 'c') {
  const items: TranscriptView['items'] = [];
  let place = from;
  do {
    const page = await apiOf(chat).transcript({ id, place });
    items.unshift(...page.items);
    place = page.earlier;
  } while (place);
  return items;
}

const by = (author: string, items: TranscriptView['items']) =>
  items.filter((item): item is MessageItem => item.type === 'message' && item.author === author);
const textOf = ({ parts }: MessageItem) => parts.at(-1)!.text;
const callsIn = (items: TranscriptView['items']) =>
  by('assistant', items).flatMap(({ parts }) => parts.filter(({ kind }) => kind === 'call'));

describe.each([
  ['with summaries', { atTokens: 2500 }],
  ['without summaries', false],
] as const)('a long chat %s', (_, compact) => {
  test('has each message once, and each reply with the tokens that it was billed', async () => {
    const billed: object[] = [];
    let summaries = 0;
    const { chat } = desk(memoryStore(), {
      compact,
      onEvent(_id, event) {
        if (event.type === 'compaction' && event.phase === 'done') summaries += 1;
        if (event.type !== 'message') return;
        const { usage } = event.message;
        billed.push({
          input: usage.input_tokens,
          output: usage.output_tokens,
          cacheRead: usage.cache_read_input_tokens,
          cacheWrite: usage.cache_creation_input_tokens,
        });
      },
    });
    const said = Array.from({ length: 45 }, (_one, at) => `pay ${at} ${'x'.repeat(200)}`);
    for (const text of said) await chat.send('c', text);

    const items = await itemsOf(chat);
    expect(by('user', items).map(textOf)).toEqual(said);
    expect(by('assistant', items).map((item) => item.reply?.tokens)).toEqual(billed);
    expect(billed).toHaveLength(90);
    expect(billed).not.toEqual(billed.map((one) => ({ ...one, cacheRead: 0 })));
    expect(by('summary', items).map(textOf)).toEqual(
      Array(summaries).fill(expect.stringContaining('They have chatted.')),
    );
    expect(summaries > 1).toBe(compact !== false);
  });
});

test('a page that was asked for earlier still joins up after the chat has gone on', async () => {
  const { chat } = desk(memoryStore());
  for (let turn = 0; turn < 25; turn++) await chat.send('c', `${turn}`);
  const whole = await itemsOf(chat);
  const { items, earlier } = await apiOf(chat).transcript({ id: 'c' });
  await chat.send('c', 'later');
  expect([...(await itemsOf(chat, earlier)), ...items]).toEqual(whole);
});

test('after an edit, a reply has its own tokens and not those of the one it replaced', async () => {
  const { chat } = scripted([1, 2, 3, 4].map((tokens) => reply('word'.repeat(tokens))));
  for (const messageId of ['a', 'b', 'c']) await chat.send('c', messageId, { messageId });
  await chat.send('c', 'd', { replaces: 'b' });
  const items = await itemsOf(chat);
  expect(by('user', items).map(textOf)).toEqual(['a', 'd']);
  expect(by('assistant', items).map((item) => item.reply?.tokens.output)).toEqual([1, 4]);
});

test('each call has its own decision, even if Claude uses one id for all', async () => {
  const refund = (order: string) => reply(toolUse('refund', { order }, 'same'));
  const { chat } = scripted([refund('A'), refund('B'), refund('C')]);
  const first = await chat.send('c', 'Refund them.');
  const edit = { approved: true, by: 'kim', input: { order: 'A2' } };
  const second = await chat.decide('c', { [first.pending[0]!.id]: edit });
  await chat.decide('c', { [second.pending[0]!.id]: { approved: false, reason: 'Too old.' } });

  const items = await itemsOf(chat);
  expect(callsIn(items).map(({ decision, status }) => decision ?? status)).toMatchObject([
    { approved: true, by: 'kim', input: '{"order":"A2"}' },
    { approved: false },
    'awaiting_approval',
  ]);
  expect(by('tools', items).map(textOf)[1]).toContain('Too old.');
  expect(items.at(-1)).toMatchObject({ type: 'outcome', status: 'needs_approval' });
});

test('a recovery and a failure are shown after the turns that had them', async () => {
  const { chat, claude } = desk(memoryStore());
  const url = 'https://example.com/gone.png';
  claude.fail({ type: 'dead_url', url });
  await chat.send('c', [{ type: 'image', source: { type: 'url', url } }]);
  claude.fail({ type: 'error', status: 401 });
  await rejection(chat.send('c', 'Again'));
  const { turns } = (await chat.get('c'))!;

  expect(await itemsOf(chat)).toMatchObject([
    { author: 'user', note: 'Partly left out of requests' },
    { author: 'assistant' },
    { recoveries: [{ description: turns[0]!.recoveries![0]!.description }] },
    { author: 'user' },
    { error: turns[1]!.error! },
  ]);
});

test("looking only reads, in any owner's chat and during a turn", async () => {
  const used = new Set<string>();
  const store = memoryStore();
  const { chat, tools, claude } = desk(store);
  const open = tools.hold();
  const turn = chat.send('c', 'pay A', { context: 'bob' });
  while (tools.ran.length === 0) await new Promise(setImmediate);

  const watched = through(store, (name, operation) => (used.add(name), operation()));
  const operator = desk(watched);
  const api = apiOf(operator.chat);
  expect((await api.chats({})).chats).toMatchObject([{ id: 'c', principal: 'bob' }]);
  const page = await api.transcript({ id: 'c' });
  expect(page).toMatchObject({ busy: true, principal: 'bob' });
  expect(callsIn(page.items)).toMatchObject([{ name: 'pay', status: 'running' }]);
  await api.message({ id: 'c', place: by('user', page.items)[0]!.place! });
  await operator.chat.close();
  expect([...used].sort()).toEqual(['list', 'read']);
  expect([operator.claude.requests.length, claude.requests.length]).toEqual([0, 1]);
  open();
  await turn;
});

test('a huge message is cut, says by how much, and leaves its file in the store', async () => {
  const { chat } = scripted([apiError(401)]);
  const data = png(1, 3_000_000).toString('base64');
  await rejection(
    chat.send('c', [
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data } },
      ...Array.from({ length: 99 }, () => ({ type: 'text' as const, text: 'x'.repeat(20_000) })),
    ]),
  );
  const api = apiOf(chat);
  const page = await api.transcript({ id: 'c' });
  const brief = by('user', page.items)[0]!;
  expect(JSON.stringify(page).length).toBeLessThan(25_000);
  expect(brief.parts.slice(0, 2)).toMatchObject([
    { text: '[image/png, 3,000 kilobytes]' },
    { text: 'x'.repeat(4000), cutChars: 16_000 },
  ]);
  expect(brief.cutParts).toBe(70);

  const more = await api.message({ id: 'c', place: brief.place! });
  expect(more.parts[1]).toMatchObject({ text: 'x'.repeat(20_000), cutChars: 0 });
  expect(JSON.stringify(more).length).toBeLessThan(1_010_000);
});

test('chats in the first format open too', async () => {
  const { chat } = desk((await inMemory()).store);
  const chats = await chat.listAll();
  expect(chats.length).toBeGreaterThan(1);
  for (const { id } of chats) {
    const { principal } = await apiOf(chat).transcript({ id });
    const shown = (await itemsOf(chat, undefined, id)).filter((item) => 'place' in item);
    if (principal === undefined) await chat.setOwner(id, 'ann');
    const { messages } = (await chat.get(id, { context: principal }))!;
    expect(shown).toHaveLength(messages.length);
  }
});

test('an unknown id or place gets an error that names it', async () => {
  const api = apiOf(desk(memoryStore()).chat);
  await expect(api.transcript({ id: 'nope' })).rejects.toThrow(
    'no conversation with the id "nope"',
  );
  await expect(api.transcript({ id: 'c', place: { position: -1 } })).rejects.toThrow('not a place');
});
