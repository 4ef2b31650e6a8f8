import { ActivityFailure } from '@temporalio/workflow';
import { messageOf } from '../../../core';
import type { RunError, RunResult } from '../../../core';
import type { ConversationStatus } from '../protocol';

/** The part of the status that the state does not show. */
export type Phase = Pick<ConversationStatus, 'status' | 'reason' | 'text' | 'output' | 'error'>;

/** The phase in which a pass of the loop leaves the conversation. */
export function phaseOf(outcome: RunResult | RunError): Phase {
  if (outcome instanceof Error)
    return { status: 'failed', text: '', error: reasonOf(outcome.cause) };
  const { status, reason, text, output } = outcome;
  return { status, reason, text, output };
}

/** What went wrong, without the "Activity task failed" that Temporal wraps it in. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof ActivityFailure ? error.cause : error);
}
