import type { ConversationRecord, ConversationStore, Lease } from './store';

interface Entry {
  records: Omit<ConversationRecord, 'pending'>[];
  leases: Map<string, { holder: string; endsAt: number }>;
  /** A call that is no longer pending has no text, but keeps its place for `after`. */
  calls: Map<string, { order: number; text?: string }>;
}

/**
 * A store for one process, which forgets everything when that ends.
 *
 * @example
 * ```ts
 * const chat = new Conversations(host, client, { params, store: memoryStore() });
 * ```
 */
export function memoryStore(): ConversationStore {
  const entries = new Map<string, Entry>();
  let lastOrder = 0;

  function heldBy({ conversationId, name, holder }: Lease): Entry | undefined {
    const entry = entries.get(conversationId);
    return entry?.leases.get(name)?.holder === holder ? entry : undefined;
  }

  return {
    async acquire({ conversationId, name, holder }, ms) {
      const entry: Entry = entries.get(conversationId) ?? {
        records: [],
        leases: new Map(),
        calls: new Map(),
      };
      const held = entry.leases.get(name);
      if (held && held.holder !== holder && held.endsAt > Date.now()) return false;
      entry.leases.set(name, { holder, endsAt: Date.now() + ms });
      entries.set(conversationId, entry);
      return true;
    },
    async renew(lease, ms) {
      const entry = heldBy(lease);
      entry?.leases.set(lease.name, { holder: lease.holder, endsAt: Date.now() + ms });
      return entry !== undefined;
    },
    async release(lease) {
      const entry = heldBy(lease);
      entry?.leases.delete(lease.name);
      if (entry?.records.length === 0 && entry.leases.size === 0)
        entries.delete(lease.conversationId);
    },
    async append(lease, { pending, ...record }) {
      const entry = heldBy(lease);
      if (!entry || record.position < entry.records.length) return entry !== undefined;
      entry.records.push(record);
      if (!pending) return true;
      for (const call of entry.calls.values()) call.text = undefined;
      for (const { id, text } of pending) {
        entry.calls.set(id, { order: entry.calls.get(id)?.order ?? ++lastOrder, text });
      }
      return true;
    },
    async read(conversationId, from) {
      const { records = [], leases = [] } = entries.get(conversationId) ?? {};
      const start = from === 'start' ? 0 : records.findLastIndex(({ isSnapshot }) => isSnapshot);
      return {
        records: records
          .slice(Math.max(start, 0))
          .map(({ position, text }) => ({ position, text })),
        leases: [...leases].flatMap(([name, { endsAt }]) => (endsAt > Date.now() ? [name] : [])),
      };
    },
    async pending({ limit, after }) {
      const from = (after && entries.get(after.conversationId)?.calls.get(after.id)?.order) ?? 0;
      return [...entries.values()]
        .flatMap(({ calls }) => [...calls.values()])
        .filter(({ order }) => order > from)
        .sort((a, b) => a.order - b.order)
        .flatMap(({ text }) => text ?? [])
        .slice(0, limit);
    },
    async delete(lease) {
      const entry = heldBy(lease);
      if (!entry) return false;
      const leases = new Map([...entry.leases].filter(([name]) => name === lease.name));
      entries.set(lease.conversationId, { records: [], leases, calls: new Map() });
      return true;
    },
  };
}
