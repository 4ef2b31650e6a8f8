import type { Awaitable } from '../async';
import type { JsonObject } from '../json';
import type { Decision, PendingCall } from './approval';
import type { Call, Review } from './life-cycle';
import type { AnsweredCall, CallOutcome } from './result';

/** Asks the pipeline to take a call as far as it can go. It is plain JSON. */
export interface CallRequest {
  /** If its stage is `started`, it may have begun in a process that then died. */
  call: Call;
  /** Without an inline approver, report that the call needs approval instead of denying it. */
  canWait?: boolean;
  /** Only find out whether the call needs approval. */
  probe?: boolean;
  /** It comes from a stored state, which other processes may be resuming too. */
  resumed?: boolean;
  /** Its result may come later, so `ctx.defer` leaves it open. */
  canStayOpen?: boolean;
  /** The loop goes on once the method has begun, so the call may outlive its turn. It must end answered or deferred. */
  background?: boolean;
  conversationId?: string;
}

/** What the caller of the pipeline supplies, beside the request. */
export interface CallHooks {
  context?: unknown;
  signal?: AbortSignal | null;
  approve?: (call: PendingCall) => Awaitable<Decision>;
  /** Called just before `approve`. */
  onAsk?: (call: PendingCall) => void;
  /** Awaited once a call is sure to go ahead, before it runs. */
  onCleared?: (review: Review) => Awaitable<void>;
  /** Called as the method begins, with what Claude must be told if the call stays open. */
  onStart?: (note?: string) => void;
  /** Gets what the method returns after a timeout or an abort has ended its call, unless it is `readOnly`. */
  onLateValue?: (value: unknown) => void;
  /** A sequential call does not start while one with the same scope runs on past its timeout. */
  scope?: string;
  /** Keeps a text that is over the cap, and gives what Claude gets in its place. Without it, the text is cut. */
  keep?: (text: string, maxChars: number) => Promise<string>;
  /** A result for code execution need not fit the cap, since it takes none of Claude's context. */
  sparesCodeResults?: boolean;
  onProgress?: (message: string) => void;
  /** Whether the caller retries a call with this outcome, which is then not final. */
  willRunAgain?: (outcome: CallOutcome) => boolean;
}

/** A call whose method has ended, and has left its result to someone else. */
export interface DeferredCall {
  status: 'deferred';
  note: string;
  /** The schema of its tool's `answer`. */
  answerSchema?: JsonObject;
}

/** What became of a {@link CallRequest}. */
export type CallReport =
  | AnsweredCall
  | DeferredCall
  | { status: 'pending'; input: JsonObject }
  // It did not run here, because it was only probed or an abort came first.
  | { status: 'held'; claimedElsewhere?: true };

/** What the scheduler must know about a tool. */
export interface ToolTraits {
  sequential: boolean;
  readOnly: boolean;
  /** Some calls of it may need approval. */
  requiresApproval: boolean;
  approvalTimeoutMs?: number;
  background?: boolean;
  endsRun?: boolean;
}
