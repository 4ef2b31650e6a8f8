import { isSameJsonText } from '../../core';
import type { LoopState } from '../../core';
import { pendingCalls } from '../../run';
import { leaseLost } from '../storage/held-lease';
import { escaped } from '../storage/store';
import type {
  ConversationRecord,
  ConversationStore,
  Entry,
  Lease,
  Listing,
} from '../storage/store';
import { dataOf, documentOf } from './document';
import type { ConversationData, Document, Earlier } from './document';
import { entriesFor, KEYS, lookUp, withoutOldIds } from './entries';
import { LargeValues } from './large-values';
import { patchText, replay, snapshotText } from './records';
import { listingOf, storedTitle, titleOf } from './title';

// A turn reads at most this many times the size of its state, unless both are small.
const MAX_READ_RATIO = 3;
const SMALL_LOG_CHARS = 32_000;

/** A conversation after one record. */
interface Step {
  saved: ConversationData;
  /** The same, in the form in which the store holds it. */
  document: Document;
  /** Undefined if an older format stored the step, which may not be listed yet. */
  listing: Listing | undefined;
}

/** One turn's view of a conversation's log: what it has read, and what it adds. */
export class Journal {
  /** The names of the leases that were live when the turn began. */
  leases: readonly string[] = [];
  private stored: Step | undefined;
  // A write that failed may have got through all the same, so it is sent again before any later one.
  private unconfirmed: (Step & { record: ConversationRecord })[] = [];
  private nextPosition = 0;
  /** The next record must be a snapshot. */
  private needsSnapshot = true;
  private title = '';
  private readonly nextEntries: Entry[] = [];
  private readonly storedKeys = new Set<string>();
  /** By the number of summaries that a history follows, where the history before it ends. */
  private readonly links = new Map<number, Earlier | undefined>();
  private readonly values: LargeValues;

  private constructor(
    private readonly store: ConversationStore,
    private readonly lease: Lease,
    private readonly id: string,
  ) {
    this.values = new LargeValues(store, lease.conversationId);
  }

  /** Reads a conversation under its turn's lease. */
  static async open(store: ConversationStore, lease: Lease, id: string): Promise<Journal> {
    const journal = new Journal(store, lease, id);
    const { records, leases } = await store.read(lease.conversationId);
    journal.leases = leases;
    const replayed = replay(records);
    if (!replayed) return journal;

    const { document, position, takesPatch } = replayed;
    const { data, entries } = withoutOldIds(dataOf(document, position));
    // These only repeat what the log says, until the next record leaves it out.
    await journal.put(entries);
    journal.nextPosition = position + 1;
    journal.title = await storedTitle(store, lease.conversationId, document);
    const saved = await journal.reopen(data, document.earlier);
    const listing = takesPatch ? listingOf(saved.state, journal.title) : undefined;
    journal.stored = { saved, document, listing };
    const read = records.reduce((chars, { text }) => chars + text.length, 0);
    journal.needsSnapshot =
      !takesPatch ||
      (read > SMALL_LOG_CHARS && read > MAX_READ_RATIO * snapshotText(document).length);
    return journal;
  }

  /** The conversation as the store is known to hold it. Undefined if it does not exist. */
  get confirmed(): ConversationData | undefined {
    return this.stored?.saved;
  }

  /** Where the history before the confirmed one ends. */
  get earlier(): Earlier | undefined {
    return this.stored?.document.earlier;
  }

  /** Loads the tools and files of a history that was read from the log, so that a turn can go on from it. */
  async reopen(data: ConversationData, earlier: Earlier | undefined): Promise<ConversationData> {
    const { state, keys } = await this.values.load(data.state);
    for (const key of keys) this.storedKeys.add(key);
    this.links.set(summariesIn(state), earlier);
    return { ...data, state };
  }

  /** The texts of the conversation's entries that exist among `keys`. */
  lookUp(keys: string[]): Promise<Map<string, string>> {
    return lookUp(this.store, this.lease.conversationId, keys);
  }

  /** Stores entries at once, apart from any record. */
  async put(entries: Entry[]): Promise<void> {
    if (entries.length > 0 && !(await this.store.put(this.lease, entries))) throw leaseLost();
  }

  /** Stores entries with the next record, or not at all. */
  putWithNext(entries: Entry[]): void {
    this.nextEntries.push(...entries);
  }

  /** Gives an item for each use of one of these call ids that the state no longer holds. */
  async archivedUses(ids: string[]): Promise<string[]> {
    const counts = await this.lookUp(ids.map(KEYS.uses));
    return ids.flatMap((id) => Array<string>(Number(counts.get(KEYS.uses(id)) ?? 0)).fill(id));
  }

  /** Stores what has changed. If that fails, {@link flush} can try again. */
  save(saved: ConversationData): Promise<void> {
    const before = this.unconfirmed.at(-1) ?? this.stored;
    const position = this.nextPosition++;
    const { state, entries } = this.values.split(saved.state, (key) => this.storedKeys.has(key));
    entries.push(...this.nextEntries.splice(0));
    const summaries = summariesIn(state);
    const added = before ? summaries - summariesIn(before.document) : 0;
    if (before && added > 0) {
      // The messages that a summary replaces stay where they are, and no later snapshot repeats them.
      this.links.set(summaries, { position: position - 1 });
      const { messages, summarised } = before.document;
      entries.push(...entriesFor(messages.slice(summarised?.carried), position - 1));
    }
    // Only an edit changes the first message.
    if (!before || saved.edits !== before.saved.edits) this.title = titleOf(state) ?? this.title;
    const { title } = this;
    const document = {
      ...documentOf({ ...saved, state }),
      earlier: this.links.get(summaries),
      title: summaries > 0 ? title : undefined,
    };
    const isSnapshot = !before || this.needsSnapshot || added !== 0;
    this.needsSnapshot = false;
    if (isSnapshot) entries.push({ key: KEYS.state(state.id), text: '' });

    const pending = this.pendingOf(saved);
    const listing = listingOf(state, title);
    const record: ConversationRecord = {
      position,
      isSnapshot,
      text: isSnapshot ? snapshotText(document) : patchText(before.document, document),
      ...(!isSameJsonText(pending, this.pendingOf(before?.saved)) && { pending }),
      ...(entries.length > 0 && { entries }),
      ...(!isSameJsonText(listing, before?.listing) && { listing }),
    };
    this.unconfirmed.push({ record, saved, document, listing });
    return this.flush();
  }

  /** Writes the records that the store has not confirmed. */
  async flush(): Promise<void> {
    for (let next; (next = this.unconfirmed[0]); this.unconfirmed.shift()) {
      if (!(await this.store.append(this.lease, next.record))) {
        this.discard();
        throw leaseLost();
      }
      for (const { key } of next.record.entries ?? []) this.storedKeys.add(key);
      this.stored = next;
    }
  }

  /** Gives up on the records that the store has not confirmed. */
  discard(): void {
    this.unconfirmed = [];
  }

  /** Deletes the conversation. */
  async delete(): Promise<void> {
    this.discard();
    if (!(await this.store.delete(this.lease))) throw leaseLost();
    this.stored = undefined;
  }

  private pendingOf(
    saved: ConversationData | undefined,
  ): NonNullable<ConversationRecord['pending']> {
    return (saved ? pendingCalls(saved.state) : []).map((call) => ({
      id: escaped(call.id),
      text: JSON.stringify({ conversationId: this.id, principal: saved?.state.principal, ...call }),
    }));
  }
}

function summariesIn({ summarised }: Pick<LoopState, 'summarised'>): number {
  return summarised?.count ?? 0;
}
