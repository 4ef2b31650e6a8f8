import { Conversations, Param, Tool, ToolHost } from 'toolhost';
import type { Pool } from 'pg';
import { postgresStore } from 'toolhost/postgres';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { REQUEST } from './scripted-api';

/** So that an owner's page is as long in a small database as in a large one. */
export const CHATS_AN_OWNER = 100;

class Refunds {
  @Tool({ description: 'Refunds an order.', needsApproval: true })
  refund(@Param('order') order: string): string {
    return `Refunded ${order}`;
  }
}

/** The conversations in a schema, with a scripted Claude. A context is its user's name. */
export function chatsIn(pool: Pool, schema: string): Conversations<string> {
  const host = new ToolHost<string>([new Refunds()], { principal: (user) => user });
  const { client } = fakeClaude(() => reply(toolUse('refund', { order: 'A-17' })));
  return new Conversations(host, client, {
    params: REQUEST,
    store: postgresStore(pool, { schema }),
  });
}

/**
 * Fills a new schema with copies of one real chat, which waits for an approval. `chat-0` is the oldest,
 * and the owners take turns, so each one's chats are spread over the whole table.
 */
export async function fill(pool: Pool, schema: string, count: number): Promise<void> {
  await postgresStore(pool, { schema }).setup();
  const chat = chatsIn(pool, schema);
  await chat.send('first-chat', 'Please refund order A-17.', { context: 'first-owner' });
  const body = `replace(replace(body, 'first-chat', id), 'first-owner', owner)`;
  await pool.query(`
    SET LOCAL search_path = ${schema};
    CREATE TEMPORARY TABLE copies ON COMMIT DROP AS
    SELECT n, 'chat-' || n AS id, 'user-' || n % ${count / CHATS_AN_OWNER} AS owner,
      now() - (${count} - n) * interval '1 minute' AS at
    FROM generate_series(0, ${count - 1}) AS n;
    INSERT INTO toolhost_conversations SELECT id, owner, title, at, at FROM copies, toolhost_conversations;
    INSERT INTO toolhost_records SELECT id, position, is_snapshot, ${body}, at FROM copies, toolhost_records;
    INSERT INTO toolhost_entries SELECT id, key, body FROM copies, toolhost_entries;
    INSERT INTO toolhost_pending (conversation_id, call_id, body, principal, requested_at)
    SELECT id, call_id, ${body}, owner, at FROM copies, toolhost_pending ORDER BY n;
    DELETE FROM toolhost_conversations WHERE conversation_id = 'first-chat';
    ANALYZE toolhost_conversations, toolhost_records, toolhost_entries, toolhost_pending`);
}
