import type { Awaitable, Decision, PendingCall, RunEvent, RunState } from '../core';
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

/** The options of `run`. */
export type RunOptions<C = unknown> = CallOptions<C> & {
  /** The most requests that this `run` or `resume` makes. Default: 20. */
  maxTurns?: number;
  /** It is not awaited, and what it throws does not affect the run. */
  onEvent?: (event: RunEvent) => unknown;
  /** Awaited before and after each batch of calls. Store the state to survive a crash. */
  onState?: (state: RunState) => unknown;
};

/** The options of `resume`. */
export type ResumeOptions<C = unknown> = RunOptions<C> & Continuation;
