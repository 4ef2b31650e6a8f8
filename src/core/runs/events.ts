import type Anthropic from '@anthropic-ai/sdk';
import type { CallOutcome, ToolResult } from '../calls/result';

/** What `onEvent` receives. Text and thinking come as deltas with `stream: true`, and otherwise whole. */
export type RunEvent =
  | { type: 'text'; text: string }
  | { type: 'thinking'; text: string }
  | { type: 'message'; message: Anthropic.Message }
  | { type: 'tool_call'; id: string; name: string; input: unknown }
  | { type: 'progress'; id: string; name: string; message: string }
  | { type: 'tool_result'; id: string; name: string; outcome: CallOutcome; result: ToolResult }
  | { type: 'approval'; id: string; name: string; input: Record<string, unknown> };

/** Every event of the loop. `run` and `resume` pass on only the {@link RunEvent}s. */
export type LoopEvent =
  | RunEvent
  | { type: 'request_start' }
  // `kind` is the block's type. A call's block also has the `id` and `name` that Claude gave it.
  | { type: 'block_start'; index: number; kind: string; id?: string; name?: string }
  | { type: 'block_stop'; index: number }
  // The next piece of a streamed call's input, as JSON text.
  | { type: 'tool_input'; index: number; id: string; json: string }
  // The call stays open, and its `tool_result` event comes later.
  | { type: 'tool_running'; id: string; name: string }
  // `reason` says why a summary failed.
  | { type: 'compaction'; phase: 'started' | 'done' | 'failed'; reason?: string };
