import type Anthropic from '@anthropic-ai/sdk';
import type {
  Awaitable,
  CallReport,
  CallRequest,
  CallHooks,
  JsonObject,
  RunEvent,
  RunState,
  ToolTraits,
} from '../core';

/** The body of one request to the Messages API. */
export type Request = JsonObject & { messages: readonly Anthropic.MessageParam[] };

/** One reply, whole. */
export interface Reply {
  message: Anthropic.Message;
  /** By call id, why a streamed call's input could not be parsed. */
  malformed?: Record<string, string>;
}

/**
 * What a call tells the loop while it is under way. A port that runs calls elsewhere may ignore
 * these. Where `onCleared` is given, later calls start once it is called or the call ends.
 */
export type CallListeners = Pick<CallHooks, 'onAsk' | 'onCleared' | 'onProgress'>;

/** What running a reply's calls needs from the world. */
export interface CallPorts {
  concurrency: number;
  /** Someone answers approvals inline, so no call is left pending. */
  hasApprover: boolean;
  /** Not every runtime has an `AbortSignal`, and this much of one is enough. */
  signal?: { readonly aborted: boolean; readonly reason: unknown };
  traits(name: string): ToolTraits;
  /** May reject only if the call did not run. */
  call(request: CallRequest, listeners: CallListeners): Promise<CallReport>;
  /** Milliseconds, from any origin. */
  now(): number;
  /** Must not throw. */
  emit?(event: RunEvent): void;
}

/** What the loop needs from the world. */
export interface Ports extends CallPorts {
  maxTurns: number;
  ask(request: Request): Promise<Reply>;
  save?(state: RunState): Awaitable<unknown>;
}
