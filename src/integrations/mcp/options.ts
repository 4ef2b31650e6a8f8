import type { ServerContext } from '@modelcontextprotocol/server';
import type { Awaitable } from '../../core';

/** The server's options that do not depend on the context. */
interface Settings {
  /** The name that clients show. Default: `toolhost`. */
  name?: string;
  /** Your server's version. Default: `0.0.0`. */
  version?: string;
  /** How to use the tools. A client may put it in the model's prompt. */
  instructions?: string;
  /**
   * Signs approval tickets. Give every process the same secret, of at least 32 bytes, and a shared
   * `ledger`, so that any of them can accept the user's answer. Default: a random key for this process.
   */
  approvalSecret?: string | Uint8Array;
}

/** How the server gets the app's context for a request. */
interface ContextSource<C> {
  /** Gives the app's context for each listing and each call. Throw a `ToolError` to refuse the request. */
  context: (request: ServerContext) => Awaitable<C>;
}

/** The options of `createMcpServer`. `context` is required unless `C` admits undefined. */
export type McpOptions<C = unknown> = Settings &
  (undefined extends C ? Partial<ContextSource<C>> : ContextSource<C>);
