import { keptIdOf, previewedId } from '../../core';
import type { ToolResult } from '../../core';
import { dropOpenServerCalls } from '../../run';
import { dataOf } from '../log/document';
import type { ConversationData, Earlier, StoredMessage } from '../log/document';
import { KEYS, lookUp } from '../log/entries';
import { fileKeys, mapFiles, withBytes } from '../log/files';
import { recordsMissing, replay } from '../log/records';
import type { ConversationStore } from '../storage/store';

/** A conversation between two summaries, or since the last. Its files are not loaded. */
export interface History {
  data: ConversationData;
  /** Its part of the transcript: neither the summary, nor what that carried over. */
  messages: StoredMessage[];
  earlier: Earlier | undefined;
}

/** The history that a conversation has now. */
export function latestHistory(data: ConversationData, earlier: Earlier | undefined): History {
  const { messages, queued = [], summarised } = data.state;
  return { data, earlier, messages: [...messages.slice(summarised?.carried), ...queued] };
}

/** Reads a conversation's transcript from its end, one history at a time. */
export class Histories {
  constructor(
    private readonly store: ConversationStore,
    private readonly conversationId: string,
    readonly latest: History,
  ) {}

  /** Reads the latest history, and the names of the live leases. Undefined if there is no conversation. */
  static async open(
    store: ConversationStore,
    conversationId: string,
  ): Promise<{ histories: Histories; leases: string[] } | undefined> {
    const { records, leases } = await store.read(conversationId);
    const replayed = replay(records);
    if (!replayed) return undefined;
    const { document, position } = replayed;
    const latest = latestHistory(dataOf(document, position), document.earlier);
    return { histories: new Histories(store, conversationId, latest), leases };
  }

  /** Messages or results with the bytes of their files. */
  async withFiles<T extends object>(holders: readonly T[]): Promise<T[]> {
    const loaded = [];
    // One at a time, so that no answer of the store is larger than one request could be.
    for (const holder of holders) {
      const keys = fileKeys((add) => mapFiles(holder, add));
      const texts = await lookUp(this.store, this.conversationId, keys);
      loaded.push(mapFiles(holder, (file) => withBytes(file, texts)));
    }
    return loaded;
  }

  /** A result with its kept text in the place of the preview, if it has one. */
  async withKept(result: ToolResult): Promise<ToolResult> {
    const id = keptIdOf(result);
    if (id === undefined) return result;
    const key = KEYS.kept(this.latest.data.state.id, id);
    const text = (await lookUp(this.store, this.conversationId, [key])).get(key);
    if (!text) return result;
    if (typeof result.content === 'string') return { ...result, content: text };
    const content = result.content.map((block) =>
      block.type === 'text' && previewedId(block.text) === id ? { ...block, text } : block,
    );
    return { ...result, content };
  }

  /** Gives `from`, and then each history before it. */
  async *backFrom(from: History = this.latest): AsyncGenerator<History> {
    let history = from;
    yield history;
    while (history.earlier) yield (history = await this.endingAt(history.earlier));
  }

  /**
   * The newest history that has a message for which `isIt` holds. The entry `key`, if there is one,
   * says where that ends, so that the histories in between need not be read.
   */
  async find(key: string, isIt: (message: StoredMessage) => boolean): Promise<History | undefined> {
    if (this.latest.messages.some(isIt)) return this.latest;
    if (!this.latest.earlier) return undefined;
    const hint = (await lookUp(this.store, this.conversationId, [key])).get(key);
    if (hint) return this.endingAt({ position: Number(hint) });
    const { unindexed } = this.latest.data;
    if (!unindexed) return undefined;
    for await (const history of this.backFrom(await this.endingAt(unindexed)))
      if (history.messages.some(isIt)) return history;
    return undefined;
  }

  /** The history as it was at a record of the log. */
  async endingAt({ position, omits = 0 }: Earlier): Promise<History> {
    const { records } = await this.store.read(this.conversationId, { upTo: position });
    const replayed = replay(records);
    // The conversation may have been deleted meanwhile, and its id may be another user's by now.
    if (replayed?.position !== position || replayed.document.id !== this.latest.data.state.id)
      throw recordsMissing(position + 1);
    const data = dataOf(replayed.document, position);
    // A server call that was open at a summary will never have a result.
    const state = { ...dropOpenServerCalls(data.state), queued: undefined };
    const history = latestHistory({ ...data, state }, replayed.document.earlier);
    return { ...history, messages: history.messages.slice(0, history.messages.length - omits) };
  }
}
