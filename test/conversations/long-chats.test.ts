import type Anthropic from '@anthropic-ai/sdk';
import { memoryStore } from 'toolhost';
import type { ConversationStore } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { blocksIn, desk, params, resultsIn, saidIn } from './stores/desk';
import { through } from './stores/faults';

/** A summary about every eight turns. */
const OFTEN = { compact: { atTokens: 900 } };
const note = (turn: number) => `Note ${turn}. ${'Lorem ipsum. '.repeat(15)}`;

/** A store that counts the characters which it gives out, and those which it is given. */
function metered(inner = memoryStore()) {
  const meter = { read: 0, written: 0 };
  const store = through(inner, async (name, operation, args) => {
    const answer = await operation();
    if (name === 'read' || name === 'lookUp') meter.read += JSON.stringify(answer).length;
    if (name === 'append' || name === 'put') meter.written += JSON.stringify(args[1]).length;
    return answer;
  });
  const readBy = async (work: () => Promise<unknown>) => {
    const before = meter.read;
    await work();
    return meter.read - before;
  };
  return { store, meter, readBy };
}

async function notes(chat: ReturnType<typeof desk>['chat'], from: number, to: number) {
  for (let turn = from; turn < to; turn++)
    await chat.send('c', note(turn), { messageId: `m${turn}` });
}

function pdf(text: string, bytes: number): Anthropic.DocumentBlockParam {
  const data = Buffer.from(`%PDF-1.4\n${text}`.padEnd(bytes, '.')).toString('base64');
  return { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } };
}

describe('a turn reads a bounded amount', () => {
  test('after 160 turns with calls and approvals, as after 60', async () => {
    const { store, readBy } = metered();
    const { chat } = desk(store, OFTEN);
    const reads: number[] = [];
    for (let turn = 0; turn < 160; turn++) {
      const send = () => chat.send('c', `refund ${turn}`, { messageId: crypto.randomUUID() });
      reads.push(
        await readBy(async () => chat.decide('c', { [(await send()).pending[0]!.id]: true })),
      );
    }
    expect(Math.max(...reads.slice(100))).toBeLessThan(1.2 * Math.max(...reads.slice(0, 60)));
  });

  test('when a long system prompt changes each turn', async () => {
    const { store, readBy } = metered();
    let turn = 0;
    const { chat } = desk(store, {
      params: () => ({ ...params, system: `${turn} `.padEnd(40_000, 'Be kind. ') }),
    });
    for (; turn < 30; turn++)
      expect(await readBy(() => chat.send('c', 'Hi'))).toBeLessThan(200_000);
    expect(saidIn((await chat.get('c'))!.messages)).toHaveLength(30);
  });

  test('and a file is written once, however many snapshots follow', async () => {
    const { store, meter } = metered();
    const { chat, claude } = desk(store, {
      refresh: true,
      params: () => ({ ...params, system: `${Math.random()}`.repeat(500) }),
    });
    const file = pdf('A contract', 600_000);
    await chat.send('c', [file, { type: 'text', text: 'Read this.' }]);
    await notes(chat, 0, 10);

    expect(meter.written).toBeLessThan(1_100_000);
    expect(blocksIn(claude.requests.at(-1)!.messages)[0].source).toEqual(file.source);
    expect(blocksIn((await chat.get('c'))!.messages)[0]).toEqual(file);
  });
});

describe('ids are never dropped', () => {
  test('a retried message is recognised after the summaries that replaced it', async () => {
    const { chat, claude } = desk(memoryStore(), OFTEN);
    await notes(chat, 0, 30);
    const sent = claude.requests.length;
    await notes(chat, 0, 30);
    expect(claude.requests).toHaveLength(sent);
  });

  test('an old decision stands, and a call that uses its id again needs its own', async () => {
    let id = 'toolu_first';
    const script = ({ messages }: Anthropic.MessageCreateParams) =>
      saidIn(messages.slice(-1))[0] === 'Refund.'
        ? reply({ ...toolUse('refund', { order: id }), id })
        : reply('Noted.');
    const { chat, tools } = desk(memoryStore(), OFTEN, { script: script as any });
    const refund = async () => (await chat.send('c', 'Refund.')).pending[0]!.id;
    const moveOn = async (round: string) => {
      for (let turn = 0; turn < 60; turn++) {
        id = `toolu_${round}${turn}`;
        await chat.decide('c', { [await refund()]: false });
      }
      id = 'toolu_first';
    };
    await chat.decide('c', { [await refund()]: true });
    await moveOn('a');

    await chat.decide('c', { toolu_first: true });
    expect(await rejection(chat.decide('c', { toolu_first: false }))).toMatchObject({
      code: 'ALREADY_DECIDED',
    });
    await chat.complete('c', 'toolu_first', 'A repeated webhook');
    expect(await rejection(chat.complete('c', 'toolu_never', 1))).toMatchObject({
      code: 'NO_SUCH_CALL',
    });
    expect(await refund()).toBe('toolu_first:2');
    await chat.decide('c', { 'toolu_first:2': false });
    await moveOn('b');
    expect(await refund()).toBe('toolu_first:3');
    await chat.decide('c', { toolu_first: true, 'toolu_first:2': false });
    expect(tools.ran).toEqual(['refund toolu_first']);
  });
});

describe('get in pages', () => {
  test.each([1, 3, 8, 50])(
    'pages of %i add up to the transcript, across summaries',
    async (last) => {
      const { chat, claude } = desk(memoryStore(), OFTEN);
      for (let turn = 0; turn < 30; turn++)
        await chat.send('c', turn % 3 ? note(turn) : `pay ${turn}`);
      expect(JSON.stringify(claude.requests.at(-1))).toContain('<summary>');
      const whole = (await chat.get('c'))!;
      expect(whole.turns.map(({ index }) => whole.messages[index]!.content)).toEqual(
        Array.from({ length: 30 }, (_, turn) => (turn % 3 ? note(turn) : `pay ${turn}`)),
      );
      expect(resultsIn(whole.messages)).toHaveLength(10);

      const pages = [(await chat.get('c', { last }))!];
      while (pages[0]!.hasMore)
        pages.unshift((await chat.get('c', { last, before: pages[0]!.turns[0]!.id }))!);
      expect(pages).toHaveLength(Math.ceil(30 / last));
      expect(pages.flatMap(({ messages }) => messages)).toEqual(whole.messages);
      expect(pages.flatMap(({ messageIds }) => messageIds)).toEqual(whole.messageIds);
    },
  );

  test('a page far back reads no more than one near the end', async () => {
    const { store, readBy } = metered();
    const { chat } = desk(store, OFTEN);
    await notes(chat, 0, 120);
    const near = await readBy(() => chat.get('c', { last: 10, before: 'm100' }));
    expect(await readBy(() => chat.get('c', { last: 10, before: 'm20' }))).toBeLessThan(2 * near);
    expect(await readBy(() => chat.get('c'))).toBeGreaterThan(3 * near);
  });

  test('the page before the first message is empty, and an unknown id is an error', async () => {
    const { chat } = desk(memoryStore(), OFTEN);
    await notes(chat, 0, 20);
    expect(await chat.get('c', { before: 'm0' })).toMatchObject({ messages: [], hasMore: false });
    expect(await rejection(chat.get('c', { before: 'nope' }))).toMatchObject({ code: 'NOT_FOUND' });
    await expect(chat.get('c', { last: 0 })).rejects.toThrow('last');
    expect(await rejection(chat.get('c', { last: 1, context: 'bob' }))).toMatchObject({
      code: 'NOT_OWNER',
    });
  });
});

describe('records that were deleted by hand', () => {
  const without = (store: ConversationStore, isGone: (position: number) => boolean) =>
    through(store, async (name, operation) => {
      const answer: any = await operation();
      if (name !== 'read') return answer;
      return {
        ...answer,
        records: answer.records.filter(({ position }: any) => !isGone(position)),
      };
    });

  test.each([
    ['the first', (position: number) => position < 2, 2],
    ['one in the middle', (position: number) => position === 3, 4],
  ])('%s: an error names the damage, and delete works', async (_, isGone, next) => {
    const store = memoryStore();
    await notes(desk(store).chat, 0, 3);
    const { chat } = desk(without(store, isGone));
    const error = {
      code: 'DAMAGED',
      message: expect.stringContaining(`before position ${next} are missing`),
    };
    expect(await rejection(chat.get('c'))).toMatchObject(error);
    expect(await rejection(chat.send('c', 'Hi'))).toMatchObject(error);
    await expect(chat.delete('c', { context: 'bob' })).rejects.toThrow();
    await chat.delete('c');
    expect(await desk(store).chat.get('c')).toBeUndefined();
  });

  test('before a summary: the chat goes on, and only the lost page is an error', async () => {
    const store = memoryStore();
    await notes(desk(store, OFTEN).chat, 0, 30);
    const { chat } = desk(
      without(store, (position) => position < 2),
      OFTEN,
    );
    expect(await chat.send('c', 'Hi')).toMatchObject({ text: 'Noted.' });
    expect((await chat.get('c', { last: 2 }))!.turns).toHaveLength(2);
    expect(await rejection(chat.get('c'))).toMatchObject({ code: 'DAMAGED' });
  });
});
