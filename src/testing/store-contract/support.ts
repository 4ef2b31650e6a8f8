import type { ConversationRecord, ConversationStore, Lease } from '../../index';

/** Checks by name. Each gets an empty store, and rejects if the store breaks the contract. */
export type Checks = Record<string, (store: ConversationStore) => Promise<void>>;

/** The length of a lease that no check outlasts. */
export const LONG_MS = 600_000;

/** How often a check repeats a race. */
export const RACES = 20;

const SHORT_MS = 1;
const PATIENCE_MS = 3000;

/** A lease with a holder of its own. */
export function leaseOn(conversationId: string, name = 'turn'): Lease {
  return { conversationId, name, holder: crypto.randomUUID() };
}

/** Takes a lease that nobody holds. */
export async function hold(store: ConversationStore, id: string, name?: string): Promise<Lease> {
  const lease = leaseOn(id, name);
  if (!(await store.acquire(lease, LONG_MS))) throw new Error('acquire refused a free lease.');
  return lease;
}

/** Takes a short lease, and waits until it has run out. */
export async function lapsed(store: ConversationStore, id: string): Promise<Lease> {
  const lease = leaseOn(id);
  if (!(await store.acquire(lease, SHORT_MS))) throw new Error('acquire refused a free lease.');
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (;;) {
    const isLastTry = Date.now() > giveUpAt;
    if (!(await leasesOf(store, id)).includes(lease.name)) return lease;
    if (isLastTry) throw new Error(`read still lists a lease of ${SHORT_MS} ms, seconds later.`);
    await sleep(SHORT_MS);
  }
}

/** A record. Each pending call's text is its id, in brackets. */
export function record(position: number, text: string, pending?: string[]): ConversationRecord {
  const calls = pending?.map((id) => ({ id, text: `[${id}]` }));
  return { position, text, isSnapshot: position === 0, ...(calls && { pending: calls }) };
}

/** The texts of a conversation's records. */
export async function textsOf(
  store: ConversationStore,
  id: string,
  from: 'start' | 'snapshot' = 'start',
): Promise<string[]> {
  return Array.from(
    (await store.read(id, from === 'start' ? { after: -1 } : undefined)).records,
    ({ text }) => text,
  );
}

/** The names of a conversation's live leases, sorted. */
export async function leasesOf(store: ConversationStore, id: string): Promise<string[]> {
  return [...(await store.read(id)).leases].sort();
}

/** A page of pending calls, copied because a test runner may give the store arrays of another realm. */
export async function pageOf(
  store: ConversationStore,
  limit = 100,
  after?: { conversationId: string; id: string },
): Promise<string[]> {
  return Array.from(await store.pending({ limit, after }), ({ text }) => text);
}

/** The texts of the entries that exist among `keys`, each after its key, sorted. */
export async function entriesOf(
  store: ConversationStore,
  id: string,
  keys: string[],
): Promise<string[]> {
  return Array.from(await store.lookUp(id, keys), ({ key, text }) => `${key}=${text}`).sort();
}

/** Waits in real time. By default, for long enough that a store's clock shows a later time. */
export function sleep(ms = 25): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
