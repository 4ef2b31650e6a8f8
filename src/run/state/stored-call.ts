import { transition, withoutUndefined } from '../../core';
import type { Approval, Call, JsonObject, ToolResult, ToolUse } from '../../core';

/** A call in a stored state. Users keep these, so fields may be added but never changed. */
export interface StoredCall {
  block: ToolUse;
  key: string;
  /** The reviewed input. */
  shown?: JsonObject;
  decision?: Approval;
  started?: true;
  result?: ToolResult;
}

/** A stored call, taken through the events that its fields record. */
export function readCall({ block, key, shown, decision, started, result }: StoredCall): Call {
  let call: Call = { stage: 'new', block, key };
  if (shown) call = transition(call, { type: 'ask', reviewedInput: shown });
  if (decision) call = transition(call, { type: 'decide', decision });
  if (result) return transition(call, { type: 'answer', result });
  return started && call.stage !== 'awaiting_approval' ? transition(call, { type: 'start' }) : call;
}

/** A call in the stored format. */
export function writeCall(call: Call): StoredCall {
  return withoutUndefined({
    block: call.block,
    key: call.key,
    shown: call.reviewedInput,
    decision: call.decision,
    started: call.stage === 'started' || undefined,
    result: call.stage === 'answered' ? call.result : undefined,
  });
}
