import type { ConversationStore, Entry, Lease, Listing } from './store';

/** One text, and the number of entries that have it. */
interface SharedText {
  text: string;
  uses: number;
}

interface Stored {
  records: { text: string; isSnapshot: boolean }[];
  entries: Map<string, SharedText>;
  /** A call that is no longer pending has no text, but keeps its place for `after`. */
  calls: Map<string, { order: number; requestedAt: number; text?: string }>;
  listing: Listing;
  createdAt: number;
  updatedAt: number;
}

type Place = { id: string; updatedAt: number };

/**
 * A store for one process, which forgets everything when that ends.
 *
 * @example
 * ```ts
 * const chat = new Conversations(host, client, { params, store: memoryStore() });
 * ```
 */
export function memoryStore(): ConversationStore {
  const conversations = new Map<string, Stored>();
  const leases = new Map<string, Map<string, { holder: string; endsAt: number }>>();
  // Most conversations keep the same list of tools, which would outweigh all else that they hold.
  const texts = new Map<string, SharedText>();
  let lastOrder = 0;

  function isHeld({ conversationId, name, holder }: Lease): boolean {
    return leases.get(conversationId)?.get(name)?.holder === holder;
  }

  function extend({ conversationId, name, holder }: Lease, ms: number): true {
    const held = leases.get(conversationId) ?? new Map();
    leases.set(conversationId, held.set(name, { holder, endsAt: Date.now() + ms }));
    return true;
  }

  function letGo(shared: SharedText | undefined): void {
    if (shared && --shared.uses === 0) texts.delete(shared.text);
  }

  function keep(stored: Stored, entries: Entry[], listing: Listing | undefined): void {
    if (listing) stored.listing = { ...listing };
    for (const { key, text } of entries) {
      letGo(stored.entries.get(key));
      const shared = texts.get(text) ?? { text, uses: 0 };
      shared.uses += 1;
      texts.set(shared.text, shared);
      stored.entries.set(key, shared);
    }
  }

  function matching(principal: string | undefined, only?: string): [string, Stored][] {
    return (only === undefined ? [...conversations.keys()] : [only]).flatMap((id) => {
      const stored = conversations.get(id);
      const isOwned = principal === undefined || stored?.listing.principal === principal;
      return stored && isOwned ? [[id, stored]] : [];
    });
  }

  return {
    async acquire(lease, ms) {
      const held = leases.get(lease.conversationId)?.get(lease.name);
      return (!held || isHeld(lease) || held.endsAt <= Date.now()) && extend(lease, ms);
    },
    async renew(lease, ms) {
      return isHeld(lease) && extend(lease, ms);
    },
    async release(lease) {
      const held = leases.get(lease.conversationId);
      if (isHeld(lease)) held?.delete(lease.name);
      if (held?.size === 0) leases.delete(lease.conversationId);
    },
    async append(lease, { position, text, isSnapshot, pending, entries = [], listing }) {
      const now = Date.now();
      const stored = conversations.get(lease.conversationId) ?? (position === 0 && begunAt(now));
      if (!stored || !isHeld(lease)) return false;
      if (position < stored.records.length) return true;
      conversations.set(lease.conversationId, stored);
      stored.records.push({ text, isSnapshot });
      stored.updatedAt = Math.max(stored.updatedAt, now);
      keep(stored, entries, listing);
      if (!pending) return true;
      for (const call of stored.calls.values()) call.text = undefined;
      for (const call of pending) {
        const first = stored.calls.get(call.id) ?? { order: ++lastOrder, requestedAt: now };
        stored.calls.set(call.id, { ...first, text: call.text });
      }
      return true;
    },
    async read(conversationId, range) {
      const records = conversations.get(conversationId)?.records ?? [];
      const [start, end] = boundsOf(records, range);
      return {
        records: records.slice(start, end).map(({ text }, at) => ({ position: start + at, text })),
        leases: [...(leases.get(conversationId) ?? [])].flatMap(([name, { endsAt }]) =>
          endsAt > Date.now() ? [name] : [],
        ),
      };
    },
    async put(lease, entries, listing) {
      if (!isHeld(lease)) return false;
      const stored = conversations.get(lease.conversationId);
      if (stored) keep(stored, entries, listing);
      return true;
    },
    async lookUp(conversationId, keys) {
      return [...new Set(keys)].flatMap((key) => {
        const shared = conversations.get(conversationId)?.entries.get(key);
        return shared ? [{ key, text: shared.text }] : [];
      });
    },
    async list({ limit, id: only, principal, olderThanMs, after }) {
      const latest = olderThanMs === undefined ? Infinity : Date.now() - olderThanMs;
      return matching(principal, only)
        .map(([id, { listing, createdAt, updatedAt }]) => ({
          id,
          ...listing,
          createdAt,
          updatedAt,
        }))
        .filter((one) => one.updatedAt <= latest && (!after || latestFirst(after, one) < 0))
        .sort(latestFirst)
        .slice(0, limit);
    },
    async pending({ limit, principal, after }) {
      const last = after && conversations.get(after.conversationId)?.calls.get(after.id);
      return matching(principal)
        .flatMap(([, { calls }]) => [...calls.values()])
        .filter(({ order }) => order > (last?.order ?? 0))
        .sort((a, b) => a.order - b.order)
        .flatMap(({ text, requestedAt }) => (text === undefined ? [] : [{ text, requestedAt }]))
        .slice(0, limit);
    },
    async delete(lease) {
      if (!isHeld(lease)) return false;
      const { conversationId } = lease;
      const own = [...(leases.get(conversationId) ?? [])].filter(([name]) => name === lease.name);
      leases.set(conversationId, new Map(own));
      conversations.get(conversationId)?.entries.forEach(letGo);
      conversations.delete(conversationId);
      return true;
    },
  };
}

function begunAt(now: number): Stored {
  return {
    records: [],
    entries: new Map(),
    calls: new Map(),
    listing: { title: '' },
    createdAt: now,
    updatedAt: now,
  };
}

/** The first position of a range, and the one after its last. */
function boundsOf(
  records: Stored['records'],
  range: Parameters<ConversationStore['read']>[1],
): [number, number] {
  if (range && 'after' in range) {
    const start = Math.max(range.after + 1, 0);
    return [start, start + (range.limit ?? Infinity)];
  }
  const end = Math.max(Math.min((range?.upTo ?? Infinity) + 1, records.length), 0);
  let start = Math.max(end - 1, 0);
  while (start > 0 && !records[start]?.isSnapshot) start -= 1;
  return [start, end];
}

function latestFirst(a: Place, b: Place): number {
  return b.updatedAt - a.updatedAt || Number(b.id > a.id) - Number(b.id < a.id);
}
