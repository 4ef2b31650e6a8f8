import { pause } from '../../call';
import type { RunEvent } from '../../core';
import type { ConversationData } from '../log/document';

/** The reply that a turn of this process is getting, which is not stored yet. */
export interface LiveReply {
  /** The place in its conversation that it will take. See {@link placeIn}. */
  place: string;
  /** From its `request_start` on, as far as it has come. */
  events: RunEvent[];
}

/** Names the place of a conversation's next message. */
export function placeIn({ state, edits }: ConversationData): string {
  return [state.id, edits, state.summarised?.count, state.messages.length].join();
}

/** The text of a reply, as far as it has come. */
export function textOfReply(reply: LiveReply | undefined): string {
  return (reply?.events ?? []).map((event) => (event.type === 'text' ? event.text : '')).join('');
}

/** What a watcher hears from the turns of its own process, ahead of its next read of the store. */
export class LocalFeed {
  /** A record was stored since the last read began. */
  hasNewRecord = false;
  /** The latest progress of each call, by id, that the watcher has not taken. */
  private readonly progress = new Map<string, { event: RunEvent; stateId: string }>();
  private relayed: { reply: LiveReply; count: number } | undefined;
  private hasNews = false;
  private wake: (() => void) | undefined;

  /** Is told of each event in this process, and without one of each record. */
  hear(heard?: { event: RunEvent; stateId: string }): void {
    if (!heard) this.hasNewRecord = true;
    else if (heard.event.type === 'progress') this.progress.set(heard.event.id, heard);
    this.hasNews = true;
    this.wake?.();
  }

  /** Waits until something is heard, but not past `timeoutMs` or an abort. */
  async news(timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (!this.hasNews)
      await pause(new Promise<void>((wake) => (this.wake = wake)), timeoutMs, signal);
    this.hasNews = false;
  }

  /** The events not yet given, of those that follow on `data` and are never stored as they are. */
  take(data: ConversationData, reply: LiveReply | undefined): RunEvent[] {
    // Progress must not overtake its call.
    const heard = this.hasNewRecord ? [] : [...this.progress.values()];
    if (!this.hasNewRecord) this.progress.clear();
    const progress = heard
      .filter(({ stateId }) => stateId === data.state.id)
      .map(({ event }) => event);
    if (reply?.place !== placeIn(data)) return progress;
    const from = this.relayed?.reply === reply ? this.relayed.count : 0;
    this.relayed = { reply, count: reply.events.length };
    return [...progress, ...reply.events.slice(from)];
  }

  /** The rest of the reply that was being given, if that is the one that is now stored with `text`. */
  restOfReply(text: string): RunEvent[] | undefined {
    const { reply, count } = this.relayed ?? {};
    this.relayed = undefined;
    const said = textOfReply(reply);
    // The history leaves blank blocks out.
    const isSame = said.replace(/\s/g, '') === text.replace(/\s/g, '');
    return isSame && reply?.events.length !== 1 ? reply?.events.slice(count) : undefined;
  }
}
