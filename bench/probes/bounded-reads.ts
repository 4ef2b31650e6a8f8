import assert from 'node:assert/strict';
import { Pool } from 'pg';
import type { ConversationStore } from 'toolhost';
import { chatHandler } from 'toolhost/ai-sdk';
import { postgresStore } from 'toolhost/postgres';
import { serveProbe } from '../probe';
import { REQUEST } from '../scripted-api';
import { chatOf, prose } from '../stored-chats';

const WITH_CALLS = { question: 100, result: 8000, answer: 400 };
const LARGE = { question: 250_000, answer: 50_000 };
const TURNS_A_PAGE = 20;

/** What a transcript came to when it was read in pages. */
export interface Paged {
  bytes: number;
  pages: number;
  ms: number;
}

/** The bytes that each POST of one chat reads from its store. */
async function readsOf(inner: ConversationStore, turns: number): Promise<number[]> {
  let read = 0;
  const counted = <T extends { text: string }>(items: T[]): T[] => {
    for (const { text } of items) read += Buffer.byteLength(text);
    return items;
  };
  const store: ConversationStore = {
    ...inner,
    async read(id, range) {
      const { records, leases } = await inner.read(id, range);
      return { records: counted(records), leases };
    },
    lookUp: async (id, keys) => counted(await inner.lookUp(id, keys)),
  };
  const handle = chatHandler(chatOf(WITH_CALLS, { store, params: { ...REQUEST, stream: false } }));
  const reads: number[] = [];
  for (let turn = 0; turn < turns; turn++, read = 0) {
    const parts = [{ type: 'text', text: prose(`${turn}.`, WITH_CALLS.question) }];
    const messages = [{ id: crypto.randomUUID(), role: 'user', parts }];
    const body = JSON.stringify({ id: 'posts', trigger: 'submit-message', messages });
    const headers = { 'content-type': 'application/json' };
    const response = await handle(
      new Request('http://localhost/', { method: 'POST', headers, body }),
    );
    assert.match(await response.text(), /Answer\./);
    reads.push(read);
  }
  return reads;
}

/** Stores a large transcript, and reads it back from its end. */
async function pagesOf(store: ConversationStore, turns: number): Promise<Paged> {
  const chat = chatOf(LARGE, { store });
  for (let turn = 0; turn < turns; turn++)
    await chat.send('large', prose(`${turn}.`, LARGE.question));
  const start = performance.now();
  const paged = { bytes: 0, pages: 0 };
  let unread = turns;
  for (let before: string | undefined; unread > 0; paged.pages++) {
    const page = (await chat.get('large', { last: TURNS_A_PAGE, before }))!;
    for (const { index } of page.turns.toReversed())
      assert.equal(page.messages[index]!.content, prose(`${--unread}.`, LARGE.question));
    assert.equal(page.hasMore, unread > 0);
    for (const message of page.messages) paged.bytes += JSON.stringify(message).length;
    before = page.turns[0]!.id;
  }
  return { ...paged, ms: performance.now() - start };
}

serveProbe(async (connectionString, schema, part, turns) => {
  const pool = new Pool({ connectionString });
  const store = postgresStore(pool, { schema });
  await store.setup();
  return (part === 'posts' ? readsOf : pagesOf)(store, Number(turns)).finally(() => pool.end());
});
