import type Anthropic from '@anthropic-ai/sdk';
import type { Awaitable } from './async';
import type { Approval } from './calls/approval';
import type { ToolContext } from './calls/context';
import type { Ledger } from './calls/ledger';
import type { CallOutcome, ToolResult } from './calls/result';
import type { Class } from './options';
import type { Warning } from './warnings';

/** A checked and approved call, as middleware sees it. */
export interface ToolCall<C = unknown> {
  readonly id: string;
  readonly name: string;
  /** What the method will get: the DTO or, for `@Param` arguments, an object keyed by wire name. */
  readonly input: unknown;
  /** The checked input as JSON, before any class or transform has touched it, and without credentials. */
  readonly loggableInput: unknown;
  readonly definition: Anthropic.Tool;
  readonly ctx: ToolContext<C>;
  /** What Claude gets, at a timeout too. It waits for the middleware, which must not await it. */
  readonly answer: Promise<{ outcome: CallOutcome; result: ToolResult }>;
}

/**
 * Wraps the method. `next` gives what the method returned, not yet serialised, and what the
 * middleware returns takes its place. A second `next` throws unless the tool is `idempotent`.
 */
export interface Middleware<C = unknown> {
  (call: ToolCall<C>, next: () => Promise<unknown>): unknown;
  /** Like the host's `onCall`, so it also gets the calls that never reach the middleware. */
  onCall?: (
    call: FinishedCall & { result: ToolResult; definition?: Anthropic.Tool; ctx?: ToolContext<C> },
  ) => unknown;
  /** Wraps each `run`, `resume` and turn of `Conversations`. It must return what `run` gives. */
  aroundRun?: <T>(conversationId: string, run: () => Promise<T>) => Promise<T>;
}

/** A call that has ended, as `onCall` sees it. */
export interface FinishedCall {
  /** Undefined outside a run. */
  conversationId: string | undefined;
  principal: string | undefined;
  id: string;
  name: string;
  /** The input as Claude sent it. An approver's edit is in `decision.input`. */
  input: unknown;
  outcome: CallOutcome;
  /** Undefined if the call needed no approval, or never got a decision. */
  decision: Approval | undefined;
  durationMs: number;
}

/** A request to Claude that was billed, as `onUsage` sees it. */
export interface BilledRequest {
  conversationId: string;
  /** The conversation's owner. Undefined on a host without a `principal`. */
  principal: string | undefined;
  /** The model that answered, as the API names it. */
  model: string;
  /** For a stream that broke or was aborted, what the API had reported until then. */
  usage: Anthropic.Usage;
  purpose: 'reply' | 'summary';
}

/** The options of a `ToolHost`. */
export interface HostOptions<C = unknown> {
  /** How long a method may take. Default: 60,000. */
  timeoutMs?: number;
  /** An approval that comes later than this after it was asked for is a denial. Default: no limit. */
  approvalTimeoutMs?: number;
  /** How many calls of one reply run at once. Default: 10. */
  concurrency?: number;
  /** A longer result is kept for Claude to query, or cut where nothing can be kept. Default: 100,000. */
  maxResultChars?: number;
  /** Fixes unambiguous mistakes in the input, such as `"5"` for `5`. Default: true. */
  repair?: boolean;
  /** Offers only the fields that Nest's `ValidationPipe({ whitelist: true })` keeps. Default: false. */
  whitelist?: boolean;
  /** Makes every `@IsOptional` field nullable, so that null can clear it. Default: false. */
  keepNull?: boolean;
  /**
   * By default Claude reads the errors that an app throws on purpose, and only the class and code of
   * any other. `true` hides every message but a `ToolError`'s, and `false` shows them all.
   */
  maskErrors?: boolean;
  /** Gets each error but a `ToolError`. It may return a `ToolError` to show instead. Without it, a hidden error is a warning. */
  onError?: (error: unknown, ctx: ToolContext<C>) => unknown;
  /** Gets each warning, in place of the process warning. It is not awaited. */
  onWarning?: (warning: Warning) => unknown;
  /** class-transformer's groups, for results. */
  resultGroups?: (context: C) => readonly string[] | undefined;
  /** The first is the outermost. */
  middleware?: readonly Middleware<C>[];
  /** Gives the instance for each call of a source that is a class. A class tool needs a new one each time. */
  resolve?: (target: Class, context: C) => Awaitable<object>;
  /** Makes each decided call run at most once. `resume` needs one to take decisions. */
  ledger?: Ledger;
  /** Who owns a conversation. `resume` and `Conversations` refuse anyone else. */
  principal?: (context: C) => string | number;
  /** Adds that server tool, and defers every custom tool that does not say `deferLoading: false`. */
  toolSearch?: 'bm25' | 'regex';
  /** Declares the `wait` tool, so that calls can stay open. With `false`, a `background` tool runs to its end like any other. Default: true if any tool is `background`. */
  asyncTools?: boolean;
  /** For an audit log. It is awaited for every call on every route, whatever its outcome. */
  onCall?: (call: FinishedCall) => unknown;
  /** For metering. It is awaited once for each billed request. If it throws, that is a warning, and the reply is kept. */
  onUsage?: (request: BilledRequest) => unknown;
}

/** `T`, in a place that must not help to infer it. The built-in `NoInfer` needs TypeScript 5.4. */
export type NotInferred<T> = [T][T extends unknown ? 0 : never];
