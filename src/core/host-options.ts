import type { Decision, PendingCall } from './approval';
import type { Awaitable } from './async';
import type { CallOutcome, Clearance } from './call';
import type { ToolContext } from './context';
import type { Ledger } from './ledger';
import type { Class } from './options';

/** A checked and approved call, as middleware sees it. */
export interface ToolCall<C = unknown> {
  readonly id: string;
  readonly name: string;
  /** What the method will get: the DTO or, for `@Param` arguments, an object keyed by wire name. */
  readonly input: unknown;
  readonly ctx: ToolContext<C>;
}

/**
 * Wraps the method. `next` gives what the method returned, not yet serialised, and what the
 * middleware returns takes its place. A second `next` throws unless the tool is `idempotent`.
 */
export type Middleware<C = unknown> = (call: ToolCall<C>, next: () => Promise<unknown>) => unknown;

/** The options of a `ToolHost`. */
export interface HostOptions<C = unknown> {
  /** How long a method may take. Default: 60,000. */
  timeoutMs?: number;
  /** How many calls of one reply run at once. Default: 10. */
  concurrency?: number;
  /** A longer result is cut, and says what is left out. Default: 100,000. */
  maxResultChars?: number;
  /** Mend slips in the input that have only one reading. Default: true. */
  repair?: boolean;
  /** Show Claude a neutral sentence for any error but a `ToolError`. Default: false. */
  maskErrors?: boolean;
  /** Gets each error but a `ToolError`. It may return a `ToolError` to show instead. */
  onError?: (error: unknown, ctx: ToolContext<C>) => unknown;
  /** class-transformer's groups, for results. */
  resultGroups?: (context: C) => readonly string[] | undefined;
  /** The first is the outermost. */
  middleware?: readonly Middleware<C>[];
  /** Gives the instance for each call of a source that is a class. A class tool needs a new one each time. */
  resolve?: (target: Class, context: C) => Awaitable<object>;
  /** Makes each decided call run at most once. `resume` needs one to take decisions. */
  ledger?: Ledger;
  /** Who owns a conversation. `resume` refuses another owner's state. */
  principal?: (context: C) => string | number;
  /** Adds that server tool, and defers every tool that does not say `deferLoading: false`. */
  toolSearch?: 'bm25' | 'regex';
}

/** What the caller of one call supplies, beyond the call itself. */
export interface Caller {
  context?: unknown;
  signal?: AbortSignal | null;
  approve?: (call: PendingCall) => Awaitable<Decision>;
  /** The call needs approval, and is about to ask for it. */
  onAsk?: (call: PendingCall) => void;
  /** Awaited once a call is sure to go ahead, before it is claimed or run. */
  onCleared?: (clearance: Clearance) => Awaitable<void>;
  onProgress?: (message: string) => void;
  /** The caller will try a call that ends so again, and the ledger must not store this ending. */
  willRunAgain?: (outcome: CallOutcome) => boolean;
}
