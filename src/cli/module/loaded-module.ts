import type { Conversations, ToolHost } from '../../index';

/** What a command works with, whichever kind of value the module exports. */
export interface LoadedModule {
  host: ToolHost;
  /** The module's `Conversations`, or the one that its Nest app provides. */
  chat: Conversations | undefined;
  /** Closes the Nest app or the `Conversations`. A host has nothing to close. */
  close(): Promise<void>;
}
