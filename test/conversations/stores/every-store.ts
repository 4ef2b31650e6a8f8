import { Conversations, ToolHost } from 'toolhost';
import type { ConversationStore } from 'toolhost';
import { storeContract } from 'toolhost/testing';
import { calling, counting, obedient, ROWS, rowsIn, Shop } from '../../run/kept/support';
import { desk, params, resultsIn, saidIn } from './desk';

/** The tests that each of our stores must pass. */
export function testStore(createStore: () => ConversationStore | Promise<ConversationStore>) {
  describe('the contract', () => {
    test.each(storeContract(createStore))('$name', ({ run }) => run());
  });

  test('any text is stored whole, in ids, messages, inputs and results', async () => {
    const store = await createStore();
    const texts = ['a\0b', 'a\\u0000b', '\uD83D', '\uDE00', '\uFFFD', '\uFEFF😀\u2028', `"'\\{,}`];
    for (const text of texts) {
      // The API refuses a lone surrogate, so what is sent to it has U+FFFD instead, in any store.
      const sent = text.toWellFormed();
      const [first, second] = [desk(store), desk(store)];
      const options = { context: text, messageId: text };
      const { running } = await first.chat.send(text, `ship <${text}>`, options);
      await first.chat.send(text, `refund <${text}>`, { context: text });

      const [call, ...others] = await second.chat.pending();
      expect(others).toEqual([]);
      expect(call).toMatchObject({
        conversationId: text,
        principal: text,
        input: { order: `<${sent}>` },
      });
      await second.chat.decide(text, { [call!.id]: true }, { context: text });
      await second.chat.complete(text, running[0]!.id, `Shipped <${text}>`, { context: text });
      await second.chat.send(text, 'The same id again.', options);

      const { messages } = (await first.chat.get(text, { context: text }))!;
      expect(saidIn(messages)).toEqual([`ship <${sent}>`, `refund <${sent}>`]);
      expect(resultsIn(messages)).toEqual([`Refunded <${sent}>`, `Shipped <${sent}>`]);
      await Promise.all([first.chat.close(), second.chat.close()]);
    }
  });

  test('a large result is queried from another process, and goes with its conversation', async () => {
    const store = await createStore();
    const app = () => new Conversations(new ToolHost([Shop]), obedient().client, { params, store });
    const owner = `"\\😀${'a'.repeat(1000)}`;
    await app().send('c', calling('list', 'a', owner));
    expect(rowsIn((await app().send('c', counting('a'))).text)).toEqual([[owner, ROWS]]);

    await app().delete('c');
    await app().send('c', calling('list', 'b'));
    expect((await app().send('c', counting('a'))).text).toMatch(/^Error: /);
  });

  test('the longest id is stored, with every character escaped', async () => {
    const { chat, messagesOf } = desk(await createStore());
    const id = String.fromCharCode(...Array.from({ length: 200 }, (_, at) => 0xd800 + at * 5));
    await chat.send(id, 'refund A');
    expect(await chat.pending()).toMatchObject([{ conversationId: id }]);
    expect(saidIn(await messagesOf(id))).toEqual(['refund A']);
  });
}
