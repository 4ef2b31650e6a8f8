import type { RequestOptions } from '../claude';
import type { Awaitable, Class, Decision, PendingCall, RunEvent, RunState } from '../core';
import type { StandardSchema } from '../core';
import type { Continuation } from '../run';

/** The app's own value, which tools get as `ctx.context`. It is required unless `C` admits undefined. */
export type ContextOption<C> = undefined extends C ? { context?: C } : { context: C };

/** An argument that may be left out if `C` admits undefined. */
export type OptionalUnlessContext<C, T> = undefined extends C ? [options?: T] : [options: T];

/** The options of `dispatch`, `respond` and `runnableTools`. */
export type CallOptions<C = unknown> = ContextOption<C> & {
  signal?: AbortSignal;
  /** Is asked about each call that needs approval. */
  approve?: (call: PendingCall) => Awaitable<Decision>;
};

/** The options that `run`, `resume` and `Conversations` share. `O` is the type of the final answer. */
export interface LongRunOptions<O = unknown, C = unknown> {
  /** Marks the tools, the system prompt and the newest message for the prompt cache. Default: true. */
  cache?: boolean | '1h';
  /**
   * Goes on from a summary once the history passes `atTokens` (default: 150,000), or no longer fits
   * a request. `instructions` say what the summary must keep. Default: true.
   */
  compact?: boolean | { atTokens?: number; instructions?: string };
  /** Takes today's `system` and enabled tools before each request. Default: true. */
  refresh?: boolean;
  /** For the whole conversation. At this many tokens it stops, with the reason `token_limit`. A function is asked once a turn. */
  maxTotalTokens?: number | ((context: C) => Awaitable<number>);
  /** A DTO or a Standard Schema for the final answer, which is then in `result.output`. */
  output?: Class<O> | StandardSchema<O>;
  /** The SDK's own options for each request, such as `headers` and `timeout`. */
  requestOptions?: RequestOptions;
  /** The most replies after a person's message, decision, answer or retry. A background result adds none. Default: 20. */
  maxTurns?: number;
}

/** The options of `run`. */
export type RunOptions<C = unknown, O = unknown> = CallOptions<C> &
  LongRunOptions<O, C> & {
    /** It is not awaited, and what it throws does not affect the run. */
    onEvent?: (event: RunEvent) => unknown;
    /** Awaited before each request, around each batch of calls, and at the end. Store the state to survive a crash. */
    onState?: (state: RunState) => unknown;
  };

/** The options of `resume`. */
export type ResumeOptions<C = unknown, O = unknown> = RunOptions<C, O> & Continuation;
