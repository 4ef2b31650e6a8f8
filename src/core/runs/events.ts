import type Anthropic from '@anthropic-ai/sdk';
import type { CallOutcome, ToolResult } from '../calls/result';
import type { RecoveryEvent } from './omissions';
import type { RunResult } from './result';

/** What every `onEvent` receives. Any release may add types, so ignore those that you do not know. */
export type RunEvent =
  | { type: 'request_start' }
  // `kind` is the block's type. A call's block also has the `id` and `name` that Claude gave it.
  | { type: 'block_start'; index: number; kind: string; id?: string; name?: string }
  // Text and thinking come in pieces if the reply is streamed, and otherwise whole.
  | { type: 'text'; text: string }
  | { type: 'thinking'; text: string }
  // The next piece of a streamed call's input, as JSON text.
  | { type: 'tool_input'; index: number; id: string; json: string }
  | { type: 'block_stop'; index: number }
  | { type: 'message'; message: Anthropic.Message }
  | { type: 'tool_call'; id: string; name: string; input: unknown }
  | { type: 'approval'; id: string; name: string; input: Record<string, unknown> }
  | { type: 'progress'; id: string; name: string; message: string }
  // The call stays open, and its `tool_result` event comes later.
  | { type: 'tool_running'; id: string; name: string }
  | { type: 'tool_result'; id: string; name: string; outcome: CallOutcome; result: ToolResult }
  // `reason` says why a summary failed.
  | { type: 'compaction'; phase: 'started' | 'done' | 'failed'; reason?: string }
  | RecoveryEvent
  // `text` is empty if Claude did not reply in this turn.
  | ({ type: 'turn_end' } & Pick<RunResult, 'status' | 'reason' | 'text' | 'output'>)
  // A turn that no caller awaits has failed. Any other failure rejects the caller's promise.
  | { type: 'error'; error: unknown };
