import { blocksOf, copyJson, isSameJsonText } from '../../core';
import { loopNow } from '../../host';
import type { Shared } from '../live-conversation';
import type { ConversationData, StoredMessage } from '../log/document';
import { ownerGuard } from '../owners';
import { isStoreDown } from '../storage/retrying-store';
import { escaped, TURN } from '../storage/store';
import { Follower } from '../transcript/follower';
import type { LoggedStep } from '../transcript/follower';
import { readPage } from '../transcript/page';
import { INTERRUPTED } from '../transcript/read';
import { LocalFeed } from './local-feed';
import { endEvent, endingOf, StepEvents, textIn } from './step-events';
import type { WatchEvent } from './step-events';

const POLL_MS = 400;

/**
 * The events of a conversation, from now on, until it is deleted or `signal` aborts. They come from
 * its log, so they are the same in every process, except that the process of a turn adds each reply's
 * pieces as they arrive.
 */
export function watchConversation(
  shared: Shared,
  id: string,
  context: unknown,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent, void> {
  const open = async (range?: { upTo: number }): Promise<Follower | undefined> => {
    const follower = await Follower.open(shared.store, escaped(id), range);
    if (follower) ownerGuard(shared.runtime.options, id, context)(follower.data.state);
    return follower;
  };
  // Begun at once, so that a turn is not missed because it came before the first event was asked for.
  const opening = open();
  opening.catch(() => undefined);

  async function* events(): AsyncGenerator<WatchEvent, void> {
    const feed = new LocalFeed();
    const feeds = shared.feeds.get(id) ?? new Set();
    shared.feeds.set(id, feeds.add(feed));
    try {
      let follower = await opening;
      const isNew = !follower;
      for (let readAt = loopNow(); !follower; readAt = loopNow()) {
        while (!isReadDue(feed, readAt) && !signal.aborted) await feed.news(POLL_MS, signal);
        if (signal.aborted) return;
        feed.hasNewRecord = false;
        follower = await open({ upTo: 0 }).catch(unlessStoreDown);
      }
      for await (const event of new Watcher(shared, id, follower, feed, signal).events(isNew)) {
        if (signal.aborted) return;
        // A copy, since the watcher goes on comparing with what it has read.
        yield event.type === 'error' ? event : copyJson(event);
      }
    } catch (error) {
      if (!(signal.aborted && isStoreDown(error))) throw error;
    } finally {
      feeds.delete(feed);
      if (feeds.size === 0) shared.feeds.delete(id);
    }
  }
  return events();
}

/** Follows one conversation, whose owner has been checked. */
class Watcher {
  private steps!: StepEvents;
  /** The text of the last reply since the end of the last turn. */
  private text = '';
  /** A turn has been told of, and its end has not. */
  private isInTurn = false;

  constructor(
    private readonly shared: Shared,
    private readonly id: string,
    private readonly follower: Follower,
    private readonly feed: LocalFeed,
    private readonly signal: AbortSignal,
  ) {}

  async *events(isNew: boolean): AsyncGenerator<WatchEvent> {
    const { follower, feed, signal } = this;
    yield* this.soFar(isNew);
    for (let readAt = -Infinity; !signal.aborted;) {
      if (isReadDue(feed, readAt)) {
        readAt = loopNow();
        feed.hasNewRecord = false;
        const read = await follower.next().then((steps) => ({ steps }), unlessStoreDown);
        if (read && !read.steps) return;
        for (const step of read?.steps ?? []) yield* await this.withFiles([...this.ofStep(step)]);
        // A read gives only so many records.
        if (read?.steps?.length) readAt = -Infinity;
        else if (read && this.isInTurn && !follower.leases.includes(TURN))
          yield* this.end({ error: INTERRUPTED });
      }
      yield* feed.take(follower.data, this.shared.live.get(this.id)?.reply);
      if (!isReadDue(feed, readAt)) await feed.news(readAt + POLL_MS - loopNow(), signal);
    }
  }

  /** The turn under way, as far as it has come. A conversation that is new is at its first record. */
  private async *soFar(isNew: boolean): AsyncGenerator<WatchEvent> {
    const { data, leases } = this.follower;
    const ending = endingOf(data);
    if (!isNew && (ending || !leases.includes(TURN))) {
      this.steps = new StepEvents(data.state, []);
      return;
    }
    const histories = this.follower.histories();
    const page = await this.despiteOutages(() => readPage(histories, { last: 1 }, ending));
    const id = page.turns[0]?.id;
    const messages = page.messages.map((message, at) => (at === 0 ? { ...message, id } : message));
    this.steps = new StepEvents(data.state, messages);
    // A message that is still queued is told with the state.
    for (const message of data.state.queued ? [] : messages)
      yield* await this.withFiles([...this.ofMessage(message, data)]);
    yield* await this.withFiles([...this.steps.ofState(data.state)]);
    yield* data.outcome?.recoveries ?? [];
    this.isInTurn = true;
    if (ending) yield* this.end(ending);
  }

  private *ofStep({ before, after, added, isRewind }: LoggedStep): Generator<WatchEvent> {
    let messages = added;
    if (isRewind) {
      yield { type: 'rewind' };
      const all: StoredMessage[] = [...after.state.messages, ...(after.state.queued ?? [])];
      const sent = all.slice(all.findLastIndex(({ id }) => id !== undefined));
      this.steps = new StepEvents(after.state, sent);
      messages = sent.filter((message) => after.state.messages.includes(message));
    } else if (before.state.summarised?.count !== after.state.summarised?.count)
      yield { type: 'compaction', phase: 'done' };
    const isSameTurn = !isRewind && before.outcomes?.at(-1)?.[0] === after.outcomes?.at(-1)?.[0];
    yield* (
      after.outcome?.recoveries?.slice(isSameTurn ? before.outcome?.recoveries?.length : 0) ?? []
    );
    for (const message of messages) yield* this.ofMessage(message, after);
    yield* this.steps.ofState(after.state);

    const ending = endingOf(after);
    if (!isSameJsonText(ending, endingOf(before))) this.isInTurn = true;
    if (ending && this.isInTurn) yield* this.end(ending);
  }

  private *ofMessage(message: StoredMessage, { state }: ConversationData): Generator<WatchEvent> {
    const isReply = message.role === 'assistant';
    const text = isReply ? textIn(blocksOf(message)) : '';
    const blocks = isReply ? this.feed.restOfReply(text) : undefined;
    for (const event of this.steps.ofMessage(message, state, blocks)) {
      if (event.type === 'message' || event.type === 'user_message') {
        this.isInTurn = true;
        this.text = text;
      }
      yield event;
    }
  }

  private *end(ending: Parameters<typeof endEvent>[0]): Generator<WatchEvent> {
    yield endEvent(ending, this.text);
    this.isInTurn = false;
    this.text = '';
  }

  private async withFiles(events: WatchEvent[]): Promise<WatchEvent[]> {
    const load = async <T extends object>(item: T): Promise<T> =>
      (await this.despiteOutages(() => this.follower.histories().withFiles([item])))[0] as T;
    for (const event of events) {
      if (event.type === 'user_message') event.message = await load(event.message);
      if (event.type === 'tool_result') event.result = await load(event.result);
    }
    return events;
  }

  private async despiteOutages<T extends object>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      const value = await (this.signal.aborted ? read() : read().catch(unlessStoreDown));
      if (value) return value;
      await this.feed.news(POLL_MS, this.signal);
    }
  }
}

function isReadDue(feed: LocalFeed, lastReadAt: number): boolean {
  return feed.hasNewRecord || loopNow() - lastReadAt >= POLL_MS;
}

// The log keeps every step, so a watcher that outlasts an outage misses nothing.
function unlessStoreDown(error: unknown): undefined {
  if (!isStoreDown(error)) throw error;
  return undefined;
}
