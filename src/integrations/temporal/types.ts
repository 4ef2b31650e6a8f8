import type Anthropic from '@anthropic-ai/sdk';
import type { PendingCall, RunParams, RunStatus } from '../../core';

/** How a conversation runs. All of it is stored in the workflow's history. */
export interface ConversationOptions<C = unknown> {
  /** What tools get as `ctx.context`. It travels as JSON, so it should hold ids, and no secrets. */
  context?: C;
  /** By tool name, the task queue that serves it. Default: the workflow's own. */
  toolQueues?: Record<string, string>;
  /** The most requests between one `resume` and the next. Default: 20. */
  maxTurns?: number;
  /** How long to wait for a `resume` once a turn has ended or failed. Default: 0. */
  keepOpenMs?: number;
  /** How long a worker may be silent before its activity counts as lost. Default: 30,000. */
  heartbeatTimeoutMs?: number;
}

/** The argument of the workflow. */
export interface ConversationInput<C = unknown> extends ConversationOptions<C> {
  params: RunParams;
}

/** Where a conversation stands. */
export interface ConversationStatus {
  status: RunStatus | 'running' | 'failed' | 'cancelled';
  /** The text of the reply that it last stopped at. Empty while it runs, and if it failed. */
  text: string;
  /** The calls that wait for a decision. */
  pending: PendingCall[];
  /** Summed over the whole conversation. */
  usage: Anthropic.Usage;
  /** Why it failed. */
  error?: string;
}
