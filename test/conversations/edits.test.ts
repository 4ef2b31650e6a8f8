import { memoryStore } from 'toolhost';
import { apiError, reply } from 'toolhost/testing';
import { rejection, sleep } from '../support/conversation';
import { blocksIn, desk, resultsIn, saidIn, scripted } from './stores/desk';

type Desk = ReturnType<typeof desk>;

const lastRequest = ({ claude }: Desk) => claude.requests.at(-1)!.messages;
const typed = (messages: Parameters<typeof saidIn>[0]) =>
  saidIn(messages).filter((text) => !text.startsWith('[Automatic'));
const noticesIn = (messages: Parameters<typeof saidIn>[0]) =>
  saidIn(messages)
    .filter((text) => text.startsWith('[Automatic'))
    .join('\n');

async function say({ chat }: Desk, ...texts: string[]) {
  for (const text of texts) await chat.send('c', text, { messageId: text });
}

async function until(holds: () => unknown) {
  while (!(await holds())) await sleep(5);
}

describe('replaces', () => {
  test('takes back that message and all after it, but not the usage', async () => {
    const app = desk(memoryStore());
    await say(app, 'One', 'Two', 'Three');
    const before = (await app.chat.get('c'))!;

    await app.chat.send('c', 'Deux', { replaces: 'Two', messageId: 'Deux' });

    expect(saidIn(lastRequest(app))).toEqual(['One', 'Deux']);
    const after = (await app.chat.get('c'))!;
    expect(after.messageIds).toEqual(['One', 'Deux']);
    expect(after.messages).toHaveLength(4);
    expect(after.usage.output_tokens).toBeGreaterThan(before.usage.output_tokens);
  });

  test('a retry of the edit, or of a replaced message, changes nothing', async () => {
    const app = desk(memoryStore());
    await say(app, 'One', 'Two');
    const edit = () => app.chat.send('c', 'Deux', { replaces: 'Two', messageId: 'Deux' });
    await edit();
    await say(app, 'Three');
    await edit();
    await say(app, 'Two');
    expect(app.claude.requests).toHaveLength(4);
    expect(saidIn(await app.messagesOf('c'))).toEqual(['One', 'Deux', 'Three']);
  });

  test('may keep the id, and is then a retry only if it says the same', async () => {
    const app = desk(memoryStore());
    await say(app, 'One');
    for (const text of ['Un', 'Un', 'Uno'])
      await app.chat.send('c', text, { replaces: 'One', messageId: 'One' });
    expect(app.claude.requests.map(({ messages }) => saidIn(messages))).toEqual([
      ['One'],
      ['Un'],
      ['Uno'],
    ]);
    expect((await app.chat.get('c'))!.messageIds).toEqual(['One']);
    expect(await app.chat.listAll()).toMatchObject([{ title: 'Uno' }]);
  });

  test('an unknown id, a replaced id, a blank message and another user change nothing', async () => {
    const app = desk(memoryStore());
    await say(app, 'One', 'Two');
    await app.chat.send('c', 'Deux', { replaces: 'Two' });
    const before = await app.chat.get('c');
    const edit = (text: string, options: object) => rejection(app.chat.send('c', text, options));
    expect(await edit('X', { replaces: 'Nope' })).toMatchObject({ code: 'NOT_FOUND' });
    expect(await edit('X', { replaces: 'Two' })).toMatchObject({ code: 'NOT_FOUND' });
    expect(await edit(' ', { replaces: 'One' })).toBeInstanceOf(TypeError);
    expect(await edit('X', { replaces: 'One', context: 'bob' })).toMatchObject({
      code: 'NOT_OWNER',
    });
    expect(await rejection(app.chat.send('new', 'X', { replaces: 'One' }))).toMatchObject({
      code: 'NOT_FOUND',
    });
    expect(await app.chat.get('c')).toEqual(before);
  });

  test('Claude is told of each write that it no longer sees, however often the user edits', async () => {
    const app = desk(memoryStore());
    await say(app, 'One', 'pay A');
    await app.chat.send('c', 'pay B', { replaces: 'pay A', messageId: 'pay B' });
    await app.chat.send('c', 'Never mind.', { replaces: 'One' });

    expect(typed(lastRequest(app))).toEqual(['Never mind.']);
    expect(noticesIn(lastRequest(app)).match(/Paid \w/g)).toEqual(['Paid A', 'Paid B']);
    expect(noticesIn(lastRequest(app))).toContain('{"order":"A"}');
    expect(app.tools.ran).toEqual(['pay A', 'pay B']);
  });

  test('a call that waits for approval after it is declined, and one before it stays', async () => {
    const app = desk(memoryStore());
    await say(app, 'refund A', 'refund B');
    const [a, b] = (await app.chat.pending()).map(({ id }) => id);
    await app.chat.send('c', 'Not B.', { replaces: 'refund B' });

    expect((await app.chat.pending()).map(({ id }) => id)).toEqual([a]);
    expect(noticesIn(lastRequest(app))).toBe('');
    expect(await rejection(app.chat.decide('c', { [b!]: true }))).toMatchObject({
      code: 'ALREADY_DECIDED',
    });
    await app.chat.decide('c', { [a!]: true });
    expect(app.tools.ran).toEqual(['refund A']);
  });

  test('the result of an earlier call is delivered again, and its call does not run again', async () => {
    const app = desk(memoryStore());
    await say(app, 'refund A', 'Two');
    const [{ id }] = (await app.chat.pending()) as [any];
    await app.chat.decide('c', { [id]: true });
    await app.chat.send('c', 'Deux', { replaces: 'Two' });

    expect(resultsIn(lastRequest(app))).toEqual(['Refunded A']);
    expect(typed(lastRequest(app))).toEqual(['refund A', 'Deux']);
    await app.chat.decide('c', { [id]: true });
    expect(await app.chat.get('c')).toMatchObject({ pending: [], running: [], finished: [] });
    expect(app.tools.ran).toEqual(['refund A']);
  });

  test('a background method after it is aborted in its own process, and its late result reaches Claude', async () => {
    const store = memoryStore();
    const [one, other] = [desk(store), desk(store)];
    const finish = one.tools.hold();
    await say(one, 'One', 'report A');
    await other.chat.send('c', 'Two', { replaces: 'report A' });
    expect(noticesIn(lastRequest(other))).toMatch(
      /of report had not ended, and may still take effect/,
    );
    expect((await other.chat.get('c'))!.running).toEqual([]);

    await until(() => one.tools.lastReport!.signal.aborted);
    finish();
    await sleep(50);
    await one.chat.close();
    await say(other, 'Three');
    expect(noticesIn(lastRequest(other))).toContain('Reported A');
  });

  test('a deferred call after it can still be completed, and Claude gets that as text', async () => {
    const app = desk(memoryStore());
    await say(app, 'ship A');
    const [{ id }] = (await app.chat.get('c'))!.running as [any];
    await app.chat.send('c', 'Hello', { replaces: 'ship A' });
    await app.chat.complete('c', id, 'Shipped A');
    await say(app, 'Well?');
    expect(noticesIn(lastRequest(app))).toContain('Shipped A');
  });

  test('a message that a summary has replaced brings back the history as it was, and the chat goes on', async () => {
    const app = desk(memoryStore(), { compact: { atTokens: 900 } });
    const texts = Array.from({ length: 40 }, (_, turn) =>
      turn === 30 ? 'pay A' : `${turn} ${'Lorem. '.repeat(30)}`.slice(0, 190),
    );
    await say(app, ...texts);

    await app.chat.send('c', 'Edited', { replaces: texts[12], messageId: 'Edited' });
    expect(noticesIn(lastRequest(app))).toContain('Paid A');
    const later = texts.slice(0, 20).map((text) => `B${text}`);
    await say(app, ...later, texts[35]!);

    const expected = [...texts.slice(0, 12), 'Edited', ...later];
    expect((await app.chat.get('c'))!.messageIds).toEqual(expected);
    expect((await app.chat.get('c', { before: later[1] }))!.messageIds).toEqual(
      expected.slice(0, 14),
    );
    expect(await rejection(app.chat.get('c', { before: texts[20] }))).toMatchObject({
      code: 'NOT_FOUND',
    });
  });
});

describe('regenerate', () => {
  test('answers the last message again, with its id and its file', async () => {
    const app = scripted([reply('A'), reply('B'), reply('C')]);
    const data = Buffer.from('%PDF-1.4'.padEnd(2000, '.')).toString('base64');
    const file = {
      type: 'document',
      source: { type: 'base64', media_type: 'application/pdf', data },
    };
    await say(app, 'One');
    await app.chat.send('c', [file], { messageId: 'file' });

    expect(await app.chat.regenerate('c')).toMatchObject({ status: 'done', text: 'C' });
    expect(app.claude.requests[2]).toEqual(app.claude.requests[1]);
    const { messages, messageIds } = (await app.chat.get('c'))!;
    expect(messageIds).toEqual(['One', 'file']);
    expect(blocksIn(messages).map((block) => block.text ?? block)).toEqual(['One', 'A', file, 'C']);
  });

  test('answers an earlier message again', async () => {
    const app = desk(memoryStore());
    await say(app, 'One', 'Two', 'Three');
    await app.chat.regenerate('c', { messageId: 'Two' });
    expect((await app.chat.get('c'))!.messageIds).toEqual(['One', 'Two']);
  });

  test.each([undefined, 'pay A'])(
    'continues a turn that failed, so its call does not run again (%s)',
    async (messageId) => {
      const pay = { type: 'tool_use', id: 'toolu_1', name: 'pay', input: { order: 'A' } } as any;
      const app = scripted([reply(pay), apiError(401, 'Wrong key.'), reply('Paid.')]);
      await rejection(say(app, 'pay A'));
      expect((await app.chat.get('c'))!.turns).toMatchObject([{ error: expect.any(String) }]);

      expect(await app.chat.regenerate('c', { messageId })).toMatchObject({ text: 'Paid.' });
      expect(resultsIn(lastRequest(app))).toEqual(['Paid A']);
      expect((await app.chat.get('c'))!.turns).toEqual([{ id: 'pay A', index: 0 }]);
      expect(app.tools.ran).toEqual(['pay A']);
    },
  );

  test('needs a conversation, and its owner', async () => {
    const app = desk(memoryStore());
    expect(await rejection(app.chat.regenerate('c'))).toMatchObject({ code: 'NOT_FOUND' });
    await say(app, 'One');
    expect(await rejection(app.chat.regenerate('c', { context: 'bob' }))).toMatchObject({
      code: 'NOT_OWNER',
    });
  });
});
