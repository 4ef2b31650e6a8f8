import type { HostRuntime } from '../call';
import type { ClaudeClient } from '../host';
import type { ConversationsOptions } from './options';
import type { ConversationStore } from './storage/store';

/** What all the conversations of one `Conversations` share. */
export interface Settings {
  runtime: HostRuntime;
  client: ClaudeClient;
  store: ConversationStore;
  leaseMs: number;
  options: ConversationsOptions;
  /** Aborts when `close` is called. */
  closing: AbortSignal;
}
