import type { JsonObject } from '../json';
import { inTime } from './approval';
import type { Approval } from './approval';
import type { ToolResult, ToolUse } from './result';

/** What a person saw and decided. It is empty for a call that needed no approval. */
export interface Review {
  reviewedInput?: JsonObject;
  decision?: Approval;
}

interface CallBase extends Review {
  block: ToolUse;
  /** Identifies the call across attempts and processes. */
  key: string;
  /** Replaces the idempotency key that is otherwise made from `key`. */
  idempotencyKey?: string;
  /** `reviewedInput` lacks the values that fields take from their initialisers. */
  omitsDefaults?: true;
  /** The id that the app knows it by, if an earlier call of the conversation had Claude's id too. */
  alias?: string;
  /** It was deferred, and the conversation's owner may give it a result of this schema. */
  answerSchema?: JsonObject;
}

/** A call, at one stage of its life. Only {@link transition} moves it to another. States store it as it is. */
export type Call = CallBase &
  (
    | { stage: 'new' }
    // The times are in milliseconds since the epoch. A decided call keeps them until the loop has
    // checked that the decision came in time. Without `decidedAt`, it came just then.
    | { stage: 'awaiting_approval'; reviewedInput: JsonObject; requestedAt?: number }
    | { stage: 'decided'; decision: Approval; requestedAt?: number; decidedAt?: number }
    // Stored before the method begins, so after a crash it means "may have run". If it names a
    // ledger, the method does not begin without a claim there.
    | { stage: 'started'; ledgerId?: string }
    // Its method runs in the background, or has left the result to someone else. `note` is
    // progress that Claude has not been told yet.
    | { stage: 'running' | 'deferred'; note?: string }
    | { stage: 'answered'; result: ToolResult }
  );

/** What can happen to a call. */
export type CallEvent =
  | { type: 'ask'; reviewedInput: JsonObject; now?: number }
  | { type: 'decide'; decision: Approval; at?: number }
  | { type: 'check_time'; now: number; timeoutMs: number | undefined }
  | ({ type: 'start'; ledgerId?: string } & Review)
  // The process that marked the call as started knows that its method never began.
  | { type: 'cancel_start' }
  | { type: 'detach' }
  | { type: 'defer'; answerSchema?: JsonObject }
  | { type: 'note'; note: string | undefined }
  | { type: 'answer'; result: ToolResult };

/** The call after an event. An event that does not apply to its stage leaves it unchanged. */
export function transition(call: Call, event: CallEvent): Call {
  if (call.stage === 'answered') return call;
  const { block, key, idempotencyKey, omitsDefaults, alias, reviewedInput, decision } = call;
  // New keys go before the spread. After it, each costs V8 half a microsecond.
  const base = { block, key, idempotencyKey, omitsDefaults, alias, reviewedInput, decision };
  switch (event.type) {
    case 'ask': {
      if (decision) return call;
      const requestedAt = call.stage === 'awaiting_approval' ? call.requestedAt : event.now;
      return {
        stage: 'awaiting_approval',
        requestedAt,
        ...base,
        reviewedInput: event.reviewedInput,
      };
    }
    case 'decide':
      if (!takesDecision(call, event.decision)) return call;
      return {
        stage: 'decided',
        requestedAt: waitingSince(call),
        decidedAt: event.at,
        ...base,
        decision: event.decision,
      };
    case 'check_time': {
      if (call.stage !== 'decided' || call.requestedAt === undefined) return call;
      const waitedMs = (call.decidedAt ?? event.now) - call.requestedAt;
      return {
        stage: 'decided',
        ...base,
        decision: inTime(call.decision, waitedMs, event.timeoutMs),
      };
    }
    case 'start':
      if (call.stage === 'awaiting_approval' && !event.decision) return call;
      return {
        stage: 'started',
        // A later attempt cannot vouch for how the first one began.
        ledgerId: call.stage === 'started' ? call.ledgerId : event.ledgerId,
        ...base,
        reviewedInput: event.reviewedInput ?? reviewedInput,
        decision: event.decision ?? decision,
      };
    case 'cancel_start':
      if (call.stage !== 'started') return call;
      if (decision) return { stage: 'decided', ...base, decision };
      if (reviewedInput) return { stage: 'awaiting_approval', ...base, reviewedInput };
      return { stage: 'new', ...base };
    case 'detach':
      return { stage: 'running', ...base };
    case 'defer':
      return { stage: 'deferred', answerSchema: event.answerSchema, ...base };
    case 'note':
      return isUnderWay(call) ? { ...call, note: event.note } : call;
    case 'answer':
      return { stage: 'answered', result: event.result, answerSchema: call.answerSchema, ...base };
  }
}

/** The id that the app knows a call by. No two calls of a conversation share one. */
export function idOf(call: Call): string {
  return call.alias ?? call.block.id;
}

/** Whether a call has begun, and its result will come later. */
export function isUnderWay(call: Call): call is Call & { stage: 'running' | 'deferred' } {
  return call.stage === 'running' || call.stage === 'deferred';
}

/** When a call was put up for approval, if it waits for one. An unknown time counts as long ago. */
export function waitingSince(call: Call): number | undefined {
  return call.stage === 'awaiting_approval' ? (call.requestedAt ?? 0) : undefined;
}

// The first decision stands, except that an approval can be withdrawn until its call starts.
function takesDecision(call: Call, next: Approval): boolean {
  if (call.stage === 'decided') return call.decision.approved && !next.approved;
  return call.stage === 'new' || call.stage === 'awaiting_approval';
}
