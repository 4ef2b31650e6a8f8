import type { ChatList, ChatSummary } from '../chat-types';
import { isHidden, onPageChange, pause, recall, remember } from './browser';
import { chatChanges } from './page-chat';
import { query, Server } from './server';
import type { ServerOptions } from './types';

const REFRESH_MS = 3000;
const MAX_DELAY_MS = 60_000;
const MAX_REMEMBERED = 2000;

/** The options of `useConversationList`. */
export interface ListOptions extends ServerOptions {
  /** The id of the chat that the page shows. It never has news. */
  current?: string;
}

/** What a page shows of a user's chats. */
export interface ListView {
  /** Newest first. A chat `hasNews` if it has changed since this browser last showed it. */
  chats: (ChatSummary & { hasNews: boolean })[];
  isLoaded: boolean;
  hasMore: boolean;
  error: Error | undefined;
}

/** A user's chats in a page, kept up to date. */
export class PageList {
  view: ListView = { chats: [], isLoaded: false, hasMore: false, error: undefined };
  private readonly server = new Server(() => this.options);
  /** The chats that were shown since the list was last read. */
  private readonly shown = new Set<string | undefined>();
  private pages = 1;
  private idle = new AbortController();

  constructor(private options: ListOptions) {}

  readonly loadMore = (): void => {
    if (this.view.hasMore) this.pages += 1;
    this.idle.abort();
  };

  /** Reads the list again and again, until the function that it returns is called. */
  readonly subscribe = (listener: () => void): (() => void) => {
    const mounted = new AbortController();
    const { signal } = mounted;
    const wake = (): void => this.idle.abort();
    onPageChange(wake, signal);
    chatChanges.addEventListener('change', wake, { signal });
    signal.addEventListener('abort', wake);
    void this.follow(listener, signal);
    return () => mounted.abort();
  };

  setOptions(options: ListOptions): void {
    const left = this.options.current;
    this.options = options;
    if (options.current === left) return;
    this.shown.add(left);
    this.idle.abort();
  }

  private async follow(listener: () => void, signal: AbortSignal): Promise<void> {
    let delayMs = REFRESH_MS;
    while (!signal.aborted) {
      const idle = (this.idle = new AbortController());
      if (!isHidden() || !this.view.isLoaded) {
        const view = await this.read(signal).catch((error: Error) => ({ ...this.view, error }));
        if (signal.aborted) return;
        if (JSON.stringify(view) !== JSON.stringify(this.view)) this.view = view;
        // At the same pace, a rate limit that has refused the list would never lift.
        delayMs = view.error ? Math.min(delayMs * 2, MAX_DELAY_MS) : REFRESH_MS;
        listener();
      }
      await pause(delayMs, idle.signal);
    }
  }

  private async read(signal: AbortSignal): Promise<ListView> {
    const shown = [...this.shown];
    const chats = new Map<string, ChatSummary>();
    let after: string | undefined;
    for (let count = 0; count === 0 || (after && count < this.pages); count++) {
      const page = await this.server.json<ChatList>({ at: query({ list: '', after }), signal });
      for (const chat of page.chats) chats.set(chat.id, chat);
      after = page.next;
    }
    for (const id of shown) this.shown.delete(id);
    const marked = this.markNews([...chats.values()], [...shown, this.options.current]);
    return { chats: marked, isLoaded: true, hasMore: after !== undefined, error: undefined };
  }

  // The times are the server's, so the browser's clock does not matter.
  private markNews(chats: ChatSummary[], shown: (string | undefined)[]): ListView['chats'] {
    const key = `toolhost:seen:${this.server.api}`;
    const stored = recall('localStorage', key);
    const seen = new Map<string, string>(Array.isArray(stored) ? stored : []);
    for (const { id, updatedAt } of chats)
      if (shown.includes(id) || !seen.has(id)) seen.set(id, updatedAt);
    remember('localStorage', key, [...seen].slice(-MAX_REMEMBERED));
    return chats.map((chat) => ({ ...chat, hasNews: chat.updatedAt > seen.get(chat.id)! }));
  }
}
