import type Anthropic from '@anthropic-ai/sdk';
import type { AnsweredCall, Awaitable, Call, CallHooks, CallReport, CallRequest } from '../core';
import type { JsonObject, RunEvent, LoopState, ToolTraits } from '../core';
import type { BackgroundWork } from './background/work';

/** The body of one request to the Messages API. */
export type Request = JsonObject & { messages: readonly Anthropic.MessageParam[] };

/** One reply, whole. */
export interface Reply {
  message: Anthropic.Message;
  /** By call id, why a streamed call's input could not be parsed. */
  malformed?: Record<string, string>;
}

/** The conversation that pays for a request. */
export interface Payer {
  principal: string | undefined;
  /** Counts the tokens of a stream that gave no reply. */
  addUnfinished: (usage: Anthropic.Usage) => void;
}

/** The parts of a request that a thinking signature binds, beside the messages. */
export interface Setup {
  /** If the key is absent, the stored prompt stays. */
  system?: unknown;
  tools: readonly object[];
  /** The app's own `params.tools`. */
  extraTools?: readonly object[];
  /** A `wait` tool that is no longer offered is removed, unless the history needs it. */
  dropsUnusedWait?: boolean;
}

/** How to ask for a typed final answer, and how to check one. */
export interface OutputPort {
  /** The API's `output_config.format`. */
  format: JsonObject;
  check(text: string): Promise<{ value: unknown } | { problems: string }>;
}

/**
 * What a call tells the loop while it is under way. A port that runs calls elsewhere may ignore
 * these. Where `onCleared` is given, later calls start once it is called or the call ends. For a
 * `background` call, the loop goes on once `onStart` is called.
 */
export type CallListeners = Pick<CallHooks, 'onAsk' | 'onCleared' | 'onStart' | 'onProgress'>;

/** What running a reply's calls needs from the world. */
export interface CallPorts {
  concurrency: number;
  /** Someone answers approvals inline, so no call is left pending. */
  hasApprover: boolean;
  /** What else to store with a call that starts, for the `call` that takes it up after a crash. */
  startFields?(request: CallRequest): object;
  /** Not every runtime has an `AbortSignal`, and this much of one is enough. */
  signal?: { readonly aborted: boolean; readonly reason: unknown };
  traits(name: string): ToolTraits;
  /** May reject only if the call did not run. */
  call(request: CallRequest, listeners: CallListeners): Promise<CallReport>;
  /** Serialises a result that comes after its call's attempt has ended. Must not reject. */
  complete?(request: CallRequest, value: unknown): Promise<AnsweredCall>;
  /** Tells the audit hook of a call that was answered without `call`. Must not reject. */
  report?(request: CallRequest, answer: AnsweredCall): Promise<void>;
  /** Milliseconds since the epoch. */
  now(): number;
  /** Must not throw. */
  emit?(event: RunEvent): void;
}

/** What the loop needs from the world. */
export interface Ports extends CallPorts {
  maxTurns: number;
  /** `maxTurns` limits the state's `turns`, and not only this run's. */
  countsEarlierTurns?: boolean;
  /** A summary is not part of the chat, so its text goes to no listener. */
  ask(request: Request, purpose: 'reply' | 'summary', payer: Payer): Promise<Reply>;
  save?(state: LoopState): Awaitable<unknown>;
  /** Nothing else keeps the messages that a summary replaces, so the state must. */
  keepsReplaced?: boolean;
  /** Gives an item for each use of one of these call ids that a store has taken out of the state. */
  archivedUses?(ids: string[]): Promise<string[]>;

  /** Given by a caller that sees background calls to their end. Otherwise the loop waits for them. */
  work?: BackgroundWork;
  /** The results of methods that ended after their calls were given up on, by key. The loop takes its own. */
  lateResults?: Map<string, AnsweredCall>;
  /** Waits until `until` resolves, `timeoutMs` is up or the signal aborts. 0 means one event-loop turn. */
  pause?(until: Promise<void>, timeoutMs: number): Promise<void>;
  /** A late result goes ahead of the calls that wait for a decision, which stay open, as for a message. */
  keepsPending?: boolean;
  /** Whether a running call that `work` does not know is alive in another process. */
  isAlive?(call: Call): boolean;

  cache?: boolean | '1h';
  compact?: boolean | { atTokens?: number; instructions?: string };
  /** A function is asked once, before the run's first request. */
  maxTotalTokens?: number | (() => Promise<number>);
  /** Gives today's setup before each request. Without it, the stored one stays. */
  refresh?(): Awaitable<Setup>;
  /** Gives the definition of the tool that queries kept results. Without it, nothing is kept. */
  queryTool?(state: LoopState): JsonObject;
  output?: OutputPort;
  /**
   * Asked before a second try after a refusal or a cut-off summary, and before a due summary is put off.
   * A port that replays recorded requests gives false if its record has none of these.
   */
  mayRecover?(): boolean;
  /** Is given a way to read the state at any moment. Unlike `save`, it adds no step to the loop. */
  observe?(currentState: () => LoopState): void;
}
