import { copyJson, isSameJsonText } from '../../core';
import type { LoopState } from '../../core';
import { dropOpenServerCalls } from '../../run';
import { dataOf } from '../log/document';
import type { ConversationData, StoredMessage } from '../log/document';
import { KEYS, lookUp } from '../log/entries';
import { replay } from '../log/records';
import type { ReadRecord, Replayed } from '../log/records';
import type { ConversationStore } from '../storage/store';
import { Histories, latestHistory } from './histories';

// A record may hold a whole reply's results.
const RECORDS_AT_A_TIME = 20;

/** What one record has changed. Files are not loaded. */
export interface LoggedStep {
  before: ConversationData;
  after: ConversationData;
  /** The messages that it adds to `state.messages`. One that the user sent has an `id`. */
  added: StoredMessage[];
  /** It takes back the end of the transcript, so what was shown must be read again. `added` is empty. */
  isRewind: boolean;
}

/** Reads a conversation's log as it grows, and misses and repeats no record. It takes no lease. */
export class Follower {
  /** The conversation as of the last record that was read. */
  data: ConversationData;

  private constructor(
    private readonly store: ConversationStore,
    private readonly conversationId: string,
    private replayed: Replayed,
    /** The last record at the start, if the conversation had no entry for its state then. */
    private readonly unmarked: ReadRecord | undefined,
    /** The names of the leases that were live at the last read. */
    public leases: readonly string[],
  ) {
    this.data = this.copy();
  }

  /** Begins at the end of the log, or of `range`. Undefined if there is no such conversation. */
  static async open(
    store: ConversationStore,
    conversationId: string,
    range?: { upTo: number },
  ): Promise<Follower | undefined> {
    const { records, leases } = await store.read(conversationId, range);
    const replayed = replay(records);
    const unmarked = replayed?.takesPatch ? undefined : records.at(-1);
    return replayed && new Follower(store, conversationId, replayed, unmarked, leases);
  }

  /** The transcript up to the last record that was read. */
  histories(): Histories {
    const latest = latestHistory(this.data, this.replayed.document.earlier);
    return new Histories(this.store, this.conversationId, latest);
  }

  /** The steps that were stored since the last call, or the first of them. Undefined once it is deleted. */
  async next(): Promise<LoggedStep[] | undefined> {
    const { store, conversationId, replayed } = this;
    const range = { after: replayed.position, limit: RECORDS_AT_A_TIME };
    const { records, leases } = await store.read(conversationId, range);
    // Asked after the read, since another user's conversation may have taken the id before it.
    const isThere =
      (await lookUp(store, conversationId, [KEYS.state(this.data.state.id)])).size > 0;
    if (!isThere && (replayed.takesPatch || records.length > 0 || !(await this.isUnchanged())))
      return undefined;
    this.leases = leases;
    return records.map((record) => {
      const before = this.data;
      this.replayed = replay([record], this.replayed) as Replayed;
      const after = (this.data = this.copy());
      const isRewind = before.edits !== after.edits;
      return { before, after, isRewind, added: isRewind ? [] : addedTo(before.state, after.state) };
    });
  }

  /** Whether a conversation that has no entry for its state still has the record that it ended with. */
  private async isUnchanged(): Promise<boolean> {
    const { position, text } = this.unmarked as ReadRecord;
    const range = { after: position - 1, limit: 1 };
    return (await this.store.read(this.conversationId, range)).records[0]?.text === text;
  }

  // The next patch changes the document in place.
  private copy(): ConversationData {
    return dataOf(copyJson(this.replayed.document), this.replayed.position);
  }
}

function addedTo(before: LoopState, after: LoopState): StoredMessage[] {
  if (before.summarised?.count !== after.summarised?.count)
    return after.messages.slice(after.summarised?.carried);
  const isIntact = isSameJsonText(
    before.messages.at(-1),
    after.messages[before.messages.length - 1],
  );
  return after.messages.slice((isIntact ? before : dropOpenServerCalls(before)).messages.length);
}
