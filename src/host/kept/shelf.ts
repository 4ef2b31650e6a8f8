import type { LoopState } from '../../core';
import type { Replaced } from '../../run';

/** Where a conversation's large results and replaced messages are. A call's id is the one that the app knows. */
export interface Shelf {
  /** Must not reject: the method has run, and its result must not be lost. */
  put(state: LoopState, callId: string, text: string): Promise<void>;
  /** Undefined if nothing is kept under this id, and null if an edit has replaced its call. */
  get(state: LoopState, callId: string): Promise<string | null | undefined>;
  /** What summaries replaced, in parts, the newest first. */
  replaced(state: LoopState): AsyncIterable<Replaced>;
}

// Room for the largest result and for some more, in at most 100 MB.
const MAX_CHARS = 50_000_000;

/** The shelf of a host's runs, in memory. When it is full, the result that was used longest ago goes. */
export class MemoryShelf implements Shelf {
  private readonly texts = new Map<string, string>();
  private chars = 0;

  async put(state: LoopState, callId: string, text: string): Promise<void> {
    this.hold(keyOf(state, callId), text);
  }

  async get(state: LoopState, callId: string): Promise<string | undefined> {
    const key = keyOf(state, callId);
    const text = this.texts.get(key);
    if (text !== undefined) this.hold(key, text);
    return text;
  }

  async *replaced({ replaced: messages = [], summarised }: LoopState): AsyncIterable<Replaced> {
    yield { messages, leftOut: summarised?.leftOut ?? [] };
  }

  private hold(key: string, text: string): void {
    this.drop(key);
    this.texts.set(key, text);
    this.chars += text.length;
    for (const oldest of this.texts.keys()) {
      if (this.chars <= MAX_CHARS) break;
      this.drop(oldest);
    }
  }

  private drop(key: string): void {
    this.chars -= this.texts.get(key)?.length ?? 0;
    this.texts.delete(key);
  }
}

function keyOf({ principal, id }: LoopState, callId: string): string {
  return JSON.stringify([principal, id, callId]);
}
