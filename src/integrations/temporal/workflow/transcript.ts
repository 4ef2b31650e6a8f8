import type Anthropic from '@anthropic-ai/sdk';
import { isSameJsonText } from '../../../core';
import type { LoopState } from '../../../core';
import { dropOpenServerCalls } from '../../../run';
import type { Request } from '../../../run';
import { abbreviate, PAGE_CHARS, pageOf, payloadBytes } from '../protocol';
import type { Cursor, Mark, Page } from '../protocol';

type Messages = readonly Anthropic.MessageParam[];

// Every new run copies these into its history, which they must never fill.
const MAX_EARLIER_BYTES = 10_000_000;

/** A list of entries that is read in pages: a header, then each message. */
class Book {
  entries: readonly unknown[] = [{}];

  /** Each new edition is `step` away from the last, so two books need never share one. */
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

/** What workers and clients read in pages. They read the same, until a summary sets them apart. */
export class Transcript {
  /** The messages that summaries have replaced. */
  earlier: Messages = [];
  /** Its header is the parameters of the last request. */
  private readonly requests = new Book(0, 1);
  private readonly whole = new Book(-1, -1);
  private forClients = this.requests;
  private state: Pick<LoopState, 'messages' | 'serverCalls' | 'summarised'> = { messages: [] };

  /** Names all that a worker reads now. */
  get mark(): Mark {
    return this.requests.mark;
  }

  /** Names all that a client reads now. */
  get clientMark(): Mark {
    return this.forClients.mark;
  }

  /** Goes on from the previous run. */
  restore(state: LoopState, earlier: Messages = []): void {
    Object.assign(this, { state, earlier });
    this.setMessages(state, state.messages);
  }

  /** Keeps what a summary replaces. It must see the states just before and after each one. */
  follow(state: LoopState): void {
    if (state.summarised?.count !== this.state.summarised?.count) {
      // A server call that was open at a summary will never have a result.
      const { messages } = dropOpenServerCalls(this.state);
      this.earlier = newest(this.wholeOf(messages), MAX_EARLIER_BYTES);
    }
    this.state = state;
  }

  /** Holds the next request. */
  setRequest({ messages, ...params }: Request, purpose: 'reply' | 'summary'): void {
    this.set([params, ...messages]);
    if (purpose === 'summary' || this.state.summarised) this.show(this.state.messages);
  }

  /** Holds the messages at a pause. */
  setMessages(state: LoopState, messages: Messages): void {
    this.follow(state);
    this.set([this.requests.entries[0], ...messages]);
    if (state.summarised) this.show(messages);
  }

  /** Replaces the entries, for workers and clients alike. */
  set(entries: readonly unknown[]): void {
    this.requests.set(entries);
    this.forClients = this.requests;
  }

  /** Null if the cursor is into an earlier edition. */
  page(cursor: Cursor): Page | null {
    const book = [this.requests, this.whole].find(({ mark }) => mark.edition === cursor.edition);
    if (!book) return null;
    const replacer = cursor.abbreviated ? abbreviateStrings : undefined;
    return pageOf((index) => JSON.stringify(book.entries[index], replacer), cursor, PAGE_CHARS);
  }

  private show(messages: Messages): void {
    this.whole.set([{}, ...this.wholeOf(messages)]);
    this.forClients = this.whole;
  }

  private wholeOf(messages: Messages): Messages {
    return [...this.earlier, ...messages.slice(this.state.summarised?.carried)];
  }
}

function newest(messages: Messages, maxBytes: number): Messages {
  let bytes = 0;
  const lastDropped = messages.findLastIndex((one) => (bytes += payloadBytes(one)) > maxBytes);
  return messages.slice(lastDropped + 1);
}

function abbreviateStrings(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? abbreviate(value) : value;
}
