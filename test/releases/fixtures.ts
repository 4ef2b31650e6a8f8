import { readFileSync } from 'node:fs';
import path from 'node:path';
import { memoryLedger, memoryStore } from 'toolhost';
import type { ConversationStore, Ledger, RunState } from 'toolhost';
import { postgresLedger, postgresStore } from 'toolhost/postgres';

/** A call's `idempotencyKey`, by its tool and order. */
type Keys = Record<string, string>;

export interface Storage {
  store: ConversationStore;
  ledger: Ledger;
}

export const fixturePath = (name: string) => path.join(__dirname, 'f438336', name);
const read = (name: string) => readFileSync(fixturePath(name), 'utf8');

export const KEYS: { dispatch: Keys; chats: Record<string, Keys> } = JSON.parse(read('keys.json'));

export function storedState(name: string): { state: RunState; keys: Keys } {
  return JSON.parse(read('states.json'))[name];
}

/** The release's rows, in a store and a ledger in memory. Their leases have run out. */
export async function inMemory(): Promise<Storage> {
  const tables = JSON.parse(read('tables.json'));
  const store = memoryStore();
  const ledger = memoryLedger();
  // In the order of writing, which is also that of the pending calls.
  const records = tables.records.toSorted((a: any, b: any) =>
    a.written_at < b.written_at ? -1 : 1,
  );
  for (const { conversation_id: conversationId, position, is_snapshot, body } of records) {
    const lease = { conversationId, name: 'turn', holder: 'test' };
    const pending = tables.pending
      .filter((row: any) => row.conversation_id === conversationId && row.body !== null)
      .map((row: any) => ({ id: row.call_id, text: row.body }));
    await store.acquire(lease, 60_000);
    await store.append(lease, { position, isSnapshot: is_snapshot, text: body, pending });
    await store.release(lease);
  }
  for (const { key, decision, result } of tables.ledger) {
    await ledger.claim(key, decision, 0);
    if (result) await ledger.finish(key, result);
  }
  return { store, ledger };
}

/** The script that restores one of the release's dumps. */
export function dump(name = 'tables.sql'): string {
  return `
    ${read(name).replace(/^\\(un)?restrict .*$/gm, '') /* Only psql knows these. */}
    RESET ALL;
    SET search_path = public;`;
}

/** Restores the release's dump into an empty database, and sets it up as an app does at its start. */
export async function restored(
  pool: Parameters<typeof postgresStore>[0],
  runScript: (sql: string) => Promise<unknown>,
): Promise<Storage> {
  await runScript(`
    ${dump()}
    -- The process that held these has died, whatever today's date is.
    UPDATE toolhost_leases SET ends_at = least(ends_at, now());
    UPDATE toolhost_ledger SET lease_ends_at = least(lease_ends_at, now());`);
  const store = postgresStore(pool);
  const ledger = postgresLedger(pool);
  await store.setup();
  await ledger.setup();
  return { store, ledger };
}
