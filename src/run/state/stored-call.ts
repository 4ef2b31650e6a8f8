import { copyJson, isUnderWay, transition, withoutUndefined } from '../../core';
import type { Approval, Call, JsonObject, ToolResult, ToolUse } from '../../core';

/** A call in a stored state. Users keep these, so fields may be added but never changed. */
export interface StoredCall {
  block: ToolUse;
  key: string;
  /** Its idempotency key ends in a digest of the call. Without this, that key is `key` itself. */
  bound?: true;
  alias?: string;
  /** The reviewed input. */
  shown?: JsonObject;
  shownWhole?: true;
  decision?: Approval;
  started?: true;
  ledgerId?: string;
  underWay?: 'running' | 'deferred';
  note?: string;
  result?: ToolResult;
}

/** A stored call, taken through the events that its fields record. */
export function readCall(stored: StoredCall): Call {
  const { block, key, alias, shown, shownWhole: isWhole, decision } = stored;
  const { started, ledgerId, underWay, note, result } = stored;
  // A copy, since a result hands the input to the app, and the stored one must still find its ledger row.
  let call: Call = { stage: 'new', block: copyJson(block), key, alias };
  if (!stored.bound) call.hasPlainKey = true;
  if (shown) call = transition(call, { type: 'ask', reviewedInput: shown, isWhole });
  if (decision) call = transition(call, { type: 'decide', decision });
  if (result) return transition(call, { type: 'answer', result });
  if (underWay) {
    call = transition(call, { type: underWay === 'running' ? 'detach' : 'defer' });
    return transition(call, { type: 'note', note });
  }
  const hasStarted = started && call.stage !== 'awaiting_approval';
  return hasStarted ? transition(call, { type: 'start', ledgerId }) : call;
}

/** A call in the stored format. */
export function writeCall(call: Call): StoredCall {
  return withoutUndefined({
    block: call.block,
    key: call.key,
    bound: call.hasPlainKey ? undefined : true,
    alias: call.alias,
    shown: call.reviewedInput,
    shownWhole: call.isWhole,
    decision: call.decision,
    ...(call.stage === 'started' && { started: true, ledgerId: call.ledgerId }),
    ...(isUnderWay(call) && { underWay: call.stage, note: call.note }),
    ...(call.stage === 'answered' && { result: call.result }),
  });
}
