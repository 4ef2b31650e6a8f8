import type { JsonObject } from '../json';
import type { Approval } from './approval';
import type { ToolResult, ToolUse } from './result';

/** What a person saw and decided. Both are absent for a call that needed no approval. */
export interface Review {
  reviewedInput?: JsonObject;
  decision?: Approval;
}

interface CallBase extends Review {
  block: ToolUse;
  /** The idempotency key, which is also the ledger's key. */
  key: string;
}

/** A call, at one stage of its life. Only {@link transition} moves it to another. */
export type Call = CallBase &
  (
    | { stage: 'new' }
    | { stage: 'awaiting_approval'; reviewedInput: JsonObject }
    | { stage: 'decided'; decision: Approval }
    // Stored before the method begins, so after a crash it means "may have run".
    | { stage: 'started' }
    | { stage: 'answered'; result: ToolResult }
  );

/** What can happen to a call. */
export type CallEvent =
  | { type: 'ask'; reviewedInput: JsonObject }
  | { type: 'decide'; decision: Approval }
  | ({ type: 'start' } & Review)
  // The process that marked the call as started knows that its method never began.
  | { type: 'cancel_start' }
  | { type: 'answer'; result: ToolResult };

/** The call after an event. An event that does not apply to its stage leaves it unchanged. */
export function transition(call: Call, event: CallEvent): Call {
  if (call.stage === 'answered') return call;
  const { block, key, reviewedInput, decision } = call;
  const base = { block, key, reviewedInput, decision };
  switch (event.type) {
    case 'ask':
      if (decision) return call;
      return { ...base, stage: 'awaiting_approval', reviewedInput: event.reviewedInput };
    case 'decide':
      if (!takesDecision(call, event.decision)) return call;
      return { ...base, stage: 'decided', decision: event.decision };
    case 'start':
      return {
        ...base,
        stage: 'started',
        reviewedInput: event.reviewedInput ?? reviewedInput,
        decision: event.decision ?? decision,
      };
    case 'cancel_start':
      if (decision) return { ...base, stage: 'decided', decision };
      if (reviewedInput) return { ...base, stage: 'awaiting_approval', reviewedInput };
      return { ...base, stage: 'new' };
    case 'answer':
      return { ...base, stage: 'answered', result: event.result };
  }
}

// The first decision stands, except that an approval can be withdrawn until its call starts.
function takesDecision(call: Call, next: Approval): boolean {
  if (call.stage === 'decided') return call.decision.approved && !next.approved;
  return call.stage === 'new' || call.stage === 'awaiting_approval';
}
