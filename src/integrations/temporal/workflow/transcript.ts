import type Anthropic from '@anthropic-ai/sdk';
import type { Request } from '../../../run';
import { abbreviate, PAGE_CHARS, pageOf } from '../protocol';
import type { Cursor, Mark, Page } from '../protocol';

/** What workers and clients read in pages: a header, usually the request's parameters, then each message. */
export class Transcript {
  private edition = 0;
  private entries: readonly unknown[] = [{}];

  /** Names all that it holds now. */
  get mark(): Mark {
    return { edition: this.edition, length: this.entries.length };
  }

  /** Holds the next request. */
  setRequest({ messages, ...params }: Request): void {
    this.set([params, ...messages]);
  }

  /** Holds the messages at a pause. */
  setMessages(messages: readonly Anthropic.MessageParam[]): void {
    this.set([this.entries[0], ...messages]);
  }

  /** Null if the cursor is into an earlier edition. */
  page(cursor: Cursor): Page | null {
    if (cursor.edition !== this.edition) return null;
    const replacer = cursor.abbreviated ? abbreviateStrings : undefined;
    return pageOf((index) => JSON.stringify(this.entries[index], replacer), cursor, PAGE_CHARS);
  }

  /** Replaces all the entries. The edition changes unless they were only added to. */
  set(entries: readonly unknown[]): void {
    if (this.entries.some((entry, index) => !isSame(entry, entries[index]))) this.edition += 1;
    this.entries = entries;
  }
}

// The loop never changes a message in place, and copies them only at a pause, so most are one object.
function isSame(a: unknown, b: unknown): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

function abbreviateStrings(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? abbreviate(value) : value;
}
