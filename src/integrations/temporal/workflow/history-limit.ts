import { workflowInfo } from '@temporalio/workflow';
import { count } from '../../../core';

// Temporal terminates a run at 50 MiB or 51,200 events, even during a tool. The rest is for the last
// turn. Stored histories replay against these numbers, so a change to them needs `patched`.
const MAX_BYTES = 40_000_000;
const MAX_EVENTS = 45_000;

/** Throws if another turn might not fit in the workflow's history. */
export function checkHistoryRoom(): void {
  const { historySize, historyLength } = workflowInfo();
  if (historySize < MAX_BYTES && historyLength < MAX_EVENTS) return;
  throw new Error(
    `The workflow's history is full, with ${count(historySize, 'byte')} in ${count(historyLength, 'event')}. Go on in a new conversation, from this one's messages().`,
  );
}
