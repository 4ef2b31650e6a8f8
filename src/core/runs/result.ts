import type Anthropic from '@anthropic-ai/sdk';
import type { PendingCall } from '../calls/approval';
import type { CallOutcome, Repair, ToolResult } from '../calls/result';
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

/** What `run` and `resume` give back. */
export interface RunResult {
  status: RunStatus;
  /** The text of the last reply. */
  text: string;
  /** The last reply. */
  message: Anthropic.Message;
  /** The whole conversation. Unless approval is needed, it holds no unanswered call. */
  messages: Anthropic.MessageParam[];
  /** Summed over the requests of this `run` or `resume`. */
  usage: Anthropic.Usage;
  /** The calls that this `run` or `resume` answered, in call order. */
  calls: CallRecord[];
  pending: PendingCall[];
  state: RunState;
}

/** What `onEvent` receives. Text and thinking come as deltas with `stream: true`, and otherwise whole. */
export type RunEvent =
  | { type: 'text'; text: string }
  | { type: 'thinking'; text: string }
  | { type: 'message'; message: Anthropic.Message }
  | { type: 'tool_call'; id: string; name: string; input: unknown }
  | { type: 'progress'; id: string; name: string; message: string }
  | { type: 'tool_result'; id: string; name: string; outcome: CallOutcome; result: ToolResult }
  | { type: 'approval'; id: string; name: string; input: Record<string, unknown> };
