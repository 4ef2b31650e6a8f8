import { Conversations } from 'toolhost';
import { fakeClaude } from 'toolhost/testing';
import { KEYS, storedState, type Storage } from './fixtures';
import { blockOf, idOf, obey, outcomesIn, params, shop } from './shop';

const UNKNOWN = expect.stringContaining('unknown');
const ODD_ID = 'ünï "quoted"\\\0';
const REFUND = idOf('refund D');
/** The ledger's row for a call of the chat with the odd id. */
const CHAT_ROW = `bbbfee7e-2492-402f-83e4-4b449b92a08b:${REFUND}`;

/** The tests of the tables that f438336 wrote. `load` gives a fresh copy of them. */
export function testStoredData(load: () => Promise<Storage>) {
  async function app(hasOwners: boolean) {
    const { store, ledger } = await load();
    const { host, effects } = shop({ hasOwners, ledger });
    const { client } = fakeClaude(obey);
    const chat = new Conversations(host, client, { params, store });
    return { host, effects, client, chat, ledger };
  }

  describe('the chats of f438336', () => {
    test.each([
      ['owned', 'ann', REFUND],
      ['ownerless', undefined, REFUND],
      ['summarised', 'ann', REFUND],
      ['summarised-ownerless', undefined, REFUND],
      ['kept', 'bob', REFUND],
      ['failed', 'bob', REFUND],
      [ODD_ID, '7', `${REFUND}:2`],
    ])('%j goes on from its open calls to an answer', async (id, context, refund) => {
      const { chat, effects } = await app(context !== undefined);
      const before = await chat.get(id, { context });
      expect(before?.pending).toEqual([{ id: refund, name: 'refund', input: { order: 'D' } }]);
      expect(before?.running.map((call) => call.id)).toContain(idOf('ship C'));
      // Its process has died.
      expect(before?.finished).toContainEqual({
        id: idOf('report B'),
        result: expect.objectContaining({ content: UNKNOWN }),
      });

      await chat.decide(id, { [refund]: true }, { context });
      await chat.complete(id, idOf('ship C'), 'Shipped C', { context });
      const last = await chat.send(id, 'Is that all?', { context });

      expect(last).toMatchObject({ status: 'done', text: 'Noted.', pending: [], running: [] });
      expect(effects.ran).toEqual(['refund D']);
      const { messages } = (await chat.get(id, { context }))!;
      expect(messages.slice(0, before!.messages.length - 1)).toEqual(before!.messages.slice(0, -1));
      expect(outcomesIn(messages)).toMatchObject({
        [REFUND]: 'Did refund D',
        [idOf('ship C')]: 'Shipped C',
        [idOf('report B')]: UNKNOWN,
      });
    });

    test.each(['ownerless', 'summarised-ownerless'])(
      '%j goes on under a principal once it is given an owner',
      async (id) => {
        const { chat, effects } = await app(true);
        const context = 'carol';
        await expect(chat.get(id, { context })).rejects.toThrow(`chat.setOwner("${id}", ownerId)`);
        await chat.setOwner(id, 'carol');
        expect(await chat.pending()).toContainEqual(
          expect.objectContaining({ conversationId: id, principal: 'carol' }),
        );
        await expect(chat.get(id, { context: 'bob' })).rejects.toMatchObject({ code: 'NOT_OWNER' });
        const result = await chat.decide(id, { [REFUND]: true }, { context });
        expect(result).toMatchObject({ status: 'done', text: 'Noted.' });
        expect(effects.ran).toEqual(['refund D']);
        expect(JSON.stringify(await chat.get(id, { context }))).toContain('Do: pay A');
      },
    );

    test.each([
      ['owned', 'ann', []],
      ['summarised', 'ann', []],
      // Its approval is from an earlier turn, and the last one only waits.
      ['kept', 'bob', [REFUND]],
    ])('a stop of %j ends only its last turn, and it goes on', async (id, context, pending) => {
      const { chat, effects } = await app(true);
      await chat.stop(id, { context });
      const after = (await chat.get(id, { context }))!;
      expect(after.pending.map((call) => call.id)).toEqual(pending);
      expect(after.running.map((call) => call.id)).toEqual([idOf('ship C'), ...pending]);
      expect(after.turns.at(-1)).toMatchObject({ status: 'stopped', reason: 'cancelled' });
      expect(await chat.send(id, 'Hello?', { context })).toMatchObject({ text: 'Noted.' });
      expect(effects.ran).toEqual([]);
    });

    // The first message, one that a summary has replaced, and the last.
    const edits = ['owned', 'summarised'].flatMap((id) =>
      [0, 2, -1].map((at) => [id, at] as const),
    );
    test.each(edits)('%j can be edited at its message %i', async (id, at) => {
      const context = 'ann';
      const { chat, effects } = await app(true);
      const { turns } = (await chat.get(id, { context }))!;
      const replaces = turns.at(at)!.id;
      const result = await chat.send(id, 'Never mind.', { context, replaces, messageId: 'edit' });
      expect(result).toMatchObject({ status: 'done', text: 'Noted.', pending: [] });
      expect(JSON.stringify(result.messages)).toContain('ship');
      const kept = turns.slice(0, at).map((turn) => turn.id);
      expect((await chat.get(id, { context }))!.messageIds).toEqual([...kept, 'edit']);
      expect(effects.ran).toEqual([]);
    });

    test("an owner's are purged with their ledger rows, and those with no owner are found and given one", async () => {
      const { chat, ledger } = await app(true);
      const ownerless = (await chat.listAll()).filter(({ principal }) => principal === undefined);
      expect(ownerless.map(({ id }) => id).sort()).toEqual(['ownerless', 'summarised-ownerless']);
      for (const { id } of ownerless) await chat.setOwner(id, 'ann');
      const listed = await chat.list({ context: 'ann' });
      expect(listed).toHaveLength(5);
      for (const { id, title, createdAt } of ownerless)
        expect(listed).toContainEqual(expect.objectContaining({ id, title, createdAt }));

      const claim = () => ledger.claim(CHAT_ROW, { approved: true }, 1);
      expect(await claim()).toMatchObject({ status: 'finished' });
      expect(await chat.purge({ principal: 'ann' })).toBe(5);
      expect(await chat.purge({ principal: 7 })).toBe(1);
      expect(await claim()).toEqual({ status: 'claimed' });
      const owners = [...(await chat.listAll()), ...(await chat.pending())].map(
        (one) => one.principal,
      );
      expect(new Set(owners)).toEqual(new Set(['bob']));
    });

    test('their approvals are listed, oldest first, with their owners', async () => {
      const { chat } = await app(true);
      expect((await chat.pending()).map((call) => [call.conversationId, call.principal])).toEqual([
        ['owned', 'ann'],
        ['ownerless', undefined],
        ['summarised', 'ann'],
        ['summarised-ownerless', undefined],
        ['kept', 'bob'],
        [ODD_ID, '7'],
        ['failed', 'bob'],
      ]);
    });

    test('their owners, message ids and decisions still hold', async () => {
      const { chat, effects } = await app(true);
      const context = 'ann';
      await expect(chat.get('finished', { context })).rejects.toMatchObject({ code: 'NOT_OWNER' });
      expect((await chat.get('owned', { context }))?.messageIds).toEqual(['m1', 'm2', 'm3', 'm4']);
      await chat.send('owned', 'Do: pay Z', { context, messageId: 'm2' });
      await expect(
        chat.decide('owned', { [idOf('refund G')]: true }, { context }),
      ).rejects.toMatchObject({ code: 'ALREADY_DECIDED' });
      expect(JSON.stringify(await chat.get('owned', { context }))).not.toContain('pay Z');
      expect(effects.ran).toEqual([]);
    });

    test('one that was summarised twice still has its whole transcript', async () => {
      const { chat } = await app(true);
      const text = JSON.stringify((await chat.get('summarised', { context: 'ann' }))?.messages);
      expect(text).toMatch(/Do: pay A.*First story.*Thanks.*Second story.*Do: refund D/);
      expect(text).not.toContain('They have chatted');
    });

    test('after a crash in a call, only the idempotent one runs again, under its old key', async () => {
      const { chat, effects } = await app(true);
      const context = 'ann';
      await chat.send('mid-call', 'Do: reserve E, pay A, refund D', { context, messageId: 'm1' });
      const { text, messages } = await chat.decide('mid-call', { [REFUND]: true }, { context });
      expect(text).toBe('Noted.');
      expect(effects.ran).toEqual(['reserve E', 'refund D']);
      expect(effects.keys['reserve E']).toBe(KEYS.chats['mid-call']!['reserve E']);
      expect(outcomesIn(messages)[idOf('pay A')]).toEqual(UNKNOWN);
    });
  });

  describe('the ledger rows of f438336', () => {
    test.each(['before the decisions in the ledger', 'in the middle of approved calls'])(
      'they decide for a state from %s',
      async (name) => {
        const { host, client, effects } = await app(true);
        const decided = ['refund F', 'refund G', 'refund H', 'cancel I'];
        const { text, messages } = await host.resume(client, storedState(name).state, {
          context: 'ann',
          decisions: Object.fromEntries(decided.map((call) => [idOf(call), true])),
          results: { [idOf('ship C')]: 'Shipped C' },
        });
        expect(text).toBe('Noted.');
        expect(effects.keys).toEqual({ 'cancel I': storedState(name).keys['cancel I'] });
        expect(outcomesIn(messages)).toEqual({
          [idOf('ship C')]: 'Shipped C',
          [idOf('refund F')]: 'Did refund F',
          [idOf('refund G')]: expect.stringContaining('Too late.'),
          [idOf('refund H')]: UNKNOWN,
          [idOf('cancel I')]: 'Did cancel I',
          [idOf('pay J')]: 'Did pay J',
        });
      },
    );

    test.each([
      ['ann', ''],
      [undefined, '0'],
    ])('they decide for the calls of %s outside a run', async (context, suffix) => {
      const { host, effects } = await app(context !== undefined);
      const approve = async (call: string) =>
        (await host.dispatch(blockOf(call + suffix), { context, approve: () => true })).content;
      expect(await approve('refund K')).toBe(`Did refund K${suffix}`);
      expect(await approve('refund L')).toContain('Too late.');
      expect(await approve('refund M')).toEqual(UNKNOWN);
      expect(await approve('cancel N')).toBe(`Did cancel N${suffix}`);
      const retried = `cancel N${suffix}`;
      expect(effects.keys).toEqual({ [retried]: KEYS.dispatch[retried] });
    });

    test("another user's call with the same id keeps its own row", async () => {
      const { host, effects } = await app(true);
      const options = { context: 'bob', approve: () => true };
      expect((await host.dispatch(blockOf('refund K'), options)).content).toContain('Not for bob.');
      expect(effects.ran).toEqual([]);
    });
  });
}
