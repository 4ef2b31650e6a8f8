import type Anthropic from '@anthropic-ai/sdk';
import type { PendingCall } from '../calls/approval';
import type { CallOutcome, Repair } from '../calls/result';
import type { RunState, RunStatus } from './state';

/** The SDK's own request parameters, plain or beta. */
export type RunParams = Anthropic.MessageCreateParams | Anthropic.Beta.MessageCreateParams;

/** One answered call of a run. */
export interface CallRecord {
  id: string;
  name: string;
  /** The input as Claude sent it. */
  input: unknown;
  repairs: Repair[];
  outcome: CallOutcome;
  durationMs: number;
}

/** A call that is open: Claude has been told, or will be, that its result comes later. */
export interface RunningCall {
  id: string;
  name: string;
  /** The input as Claude sent it. */
  input: unknown;
  /** If the conversation's owner may answer the call, the JSON schema of that answer. */
  answer?: Record<string, unknown>;
}

/** Why a run ended. Any other value is the API's own `stop_reason`. */
export type RunReason =
  | 'waiting'
  | 'token_limit'
  | 'invalid_output'
  | 'tool_ended'
  | 'cancelled'
  | 'aborted'
  | (string & {});

/** What `run` and `resume` give back. `O` is the type of the `output` option. */
export interface RunResult<O = unknown> {
  status: RunStatus;
  /** Set whenever the status is `stopped`, and when a tool ended the run. */
  reason?: RunReason;
  /** The text of the last reply. */
  text: string;
  /** The validated final answer, if the `output` option was given and Claude gave one. */
  output?: O;
  /** The last reply. */
  message: Anthropic.Message;
  /** The history. Unless approval is needed or Claude is waiting, it holds no unanswered call. */
  messages: Anthropic.MessageParam[];
  /** Summed over the requests of this `run` or `resume`. */
  usage: Anthropic.Usage;
  /** The calls that this `run` or `resume` answered, in call order. */
  calls: CallRecord[];
  pending: PendingCall[];
  running: RunningCall[];
  state: RunState & { readonly usage: Anthropic.Usage };
}
