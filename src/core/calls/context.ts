import type { Approval } from './approval';

/** What a tool knows about the call that it serves. It never appears in a schema. */
export interface ToolContext<C = unknown> {
  /** The app's own value, as given in the `context` option. */
  readonly context: C;
  /** Aborts when the call times out or its caller aborts. */
  readonly signal: AbortSignal;
  /** The id in `Conversations`, a run's `state.id`, or a workflow's id. Undefined outside a conversation. */
  readonly conversationId: string | undefined;
  readonly toolName: string;
  /** The call's id, as `pending` and `running` give it. It has a suffix if Claude used the id before. */
  readonly toolUseId: string;
  /** The same each time that this call is tried, and different for any other call. Hand it to a service that takes such a key. */
  readonly idempotencyKey: string;
  /** The decision that let this call run, if it needed one. */
  readonly approval: Approval | undefined;
  /** Sends a `progress` event. Claude sees it only for a background call, with the next request. */
  readonly progress: (message: string) => void;
  /**
   * Leaves the call open once the method returns, and tells Claude `note` if it has async tools. Give the result later to
   * `chat.complete` or `resume`, under `toolUseId`. Outside a run or a conversation, `note` is its result.
   *
   * @example
   * ```ts
   * return ctx.defer(`Started job ${await jobs.start(ctx.toolUseId)}.`);
   * ```
   */
  readonly defer: (note: string) => string;
}
