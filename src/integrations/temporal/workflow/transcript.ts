import type Anthropic from '@anthropic-ai/sdk';
import { isSameJsonText } from '../../../core';
import type { LoopState } from '../../../core';
import { dropOpenServerCalls, withoutId } from '../../../run';
import type { Request } from '../../../run';
import { abbreviate, PAGE_CHARS, pageOf, payloadBytes } from '../protocol';
import type { Cursor, Mark, Page, Stretch } from '../protocol';

type Messages = readonly Anthropic.MessageParam[];
type HistoryState = Pick<LoopState, 'messages' | 'serverCalls' | 'summarised'>;

/** Every new run copies the messages that summaries replaced into its history, which they must never fill. */
export const MAX_EARLIER_BYTES = 10_000_000;

/** A list of entries that is read in pages: a header, then each message. */
class TranscriptPages {
  entries: readonly unknown[] = [{}];

  /** Each new edition is `step` away from the last, so that two lists need never share one. */
  constructor(
    private edition: number,
    private readonly step: 1 | -1,
  ) {}

  get mark(): Mark {
    return { edition: this.edition, length: this.entries.length };
  }

  /** Replaces all the entries. The edition changes unless they were only added to. */
  set(entries: readonly unknown[]): void {
    // The loop never changes a message in place, and copies them only at a pause, so most are one object.
    if (this.entries.some((entry, at) => !isSameJsonText(entry, entries[at])))
      this.edition += this.step;
    this.entries = entries;
  }
}

/** What is read in pages: by workers the next request, and by clients what was really said. */
export class Transcript {
  /** The messages that summaries have replaced. */
  earlier: Messages = [];
  /** Those before `earlier` that are still in the runs before this one, oldest first. */
  leftBehind: Stretch[] = [];
  /** Its header is the parameters of the last request. */
  private readonly requests = new TranscriptPages(0, 1);
  private readonly whole = new TranscriptPages(-1, -1);
  private state: HistoryState = { messages: [] };

  /** Names all that a worker reads now. */
  get mark(): Mark {
    return this.requests.mark;
  }

  /** Names all that a client reads now. */
  get clientMark(): Mark {
    return this.whole.mark;
  }

  /** Goes on from the previous run. */
  restore(state: LoopState, earlier: Messages = []): void {
    Object.assign(this, { state, earlier });
    this.setMessages(state, state.messages);
  }

  /** Takes in the messages of the newest stretch that was left behind, as far as there is room. */
  takeIn(messages: Messages): void {
    const added = newest(messages, MAX_EARLIER_BYTES - payloadBytes(this.earlier));
    this.earlier = [...added, ...this.earlier];
    this.whole.set([{}, ...added, ...this.whole.entries.slice(1)]);
    this.leftBehind = added.length < messages.length ? [] : this.leftBehind.slice(0, -1);
  }

  /** Keeps what a summary replaces. It must see the states just before and after each one. */
  follow(state: LoopState): void {
    this.earlier = this.earlierAt(state);
    this.state = state;
  }

  /** The messages of `state` as a client gets them: those that summaries replaced, then the rest. */
  withEarlier(state: HistoryState, messages: Messages): Messages {
    return [...this.earlierAt(state), ...messages.slice(state.summarised?.carried).map(withoutId)];
  }

  /** Holds the next request, which the loop has built from `state`. */
  setRequest({ messages, ...params }: Request, state: LoopState): void {
    this.set([params, ...messages]);
    this.setMessages(state, state.messages);
  }

  /** Holds what was said up to `state`. */
  setMessages(state: LoopState, messages: Messages): void {
    this.follow(state);
    this.whole.set([{}, ...this.withEarlier(state, messages)]);
  }

  /** Replaces the entries that workers read. */
  set(entries: readonly unknown[]): void {
    this.requests.set(entries);
  }

  /** Null if the cursor is into an earlier edition. */
  page(cursor: Cursor): Page | null {
    if (cursor.isHandedOver) return pageIn(this.requests.entries, cursor);
    const pages = [this.requests, this.whole].find(({ mark }) => mark.edition === cursor.edition);
    return pages ? pageIn(pages.entries, cursor) : null;
  }

  private earlierAt({ summarised }: HistoryState): Messages {
    if (summarised?.count === this.state.summarised?.count) return this.earlier;
    // A server call that was open at a summary will never have a result.
    const { messages } = dropOpenServerCalls(this.state);
    return newest(this.withEarlier(this.state, messages), MAX_EARLIER_BYTES);
  }
}

// A message of many images spans a hundred pages, each of which would otherwise write all of it again.
let lastRead: { entry: unknown; json: string } | undefined;

/** The page of `entries` that begins at `cursor`. */
export function pageIn(entries: readonly unknown[], cursor: Cursor): Page {
  const jsonAt = (index: number): string => {
    const entry = entries[index];
    if (cursor.abbreviated) return JSON.stringify(entry, abbreviateStrings);
    if (!lastRead || lastRead.entry !== entry) lastRead = { entry, json: JSON.stringify(entry) };
    return lastRead.json;
  };
  const page = pageOf(jsonAt, cursor, PAGE_CHARS);
  if (!page.next) lastRead = undefined;
  return page;
}

/** The last messages that fit in so many bytes. */
export function newest(messages: Messages, maxBytes: number): Messages {
  let bytes = 0;
  const lastDropped = messages.findLastIndex((one) => (bytes += payloadBytes(one)) > maxBytes);
  return messages.slice(lastDropped + 1);
}

function abbreviateStrings(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? abbreviate(value) : value;
}
