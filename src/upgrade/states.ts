import { isRecord, noUsage, STATE_VERSION, withoutUndefined } from '../core';
import type { Call, JsonObject } from '../core';

/**
 * A run state of version 1 or 2 as today's. Any other comes back as it is, and so does each damaged
 * part, for the caller's check to find.
 */
export function upgradeState(state: JsonObject): JsonObject {
  if (state.version !== 1 && state.version !== 2) return state;
  const { params, messages, calls, background, usage = noUsage() } = state;
  return {
    ...state,
    version: STATE_VERSION,
    usage,
    hostTools: hostToolsIn(params),
    ...(state.ended === 'refused' && Array.isArray(messages) && { refusedAt: messages.length }),
    calls: upgradeCalls(calls),
    background: Array.isArray(background) ? background.map(upgradeCalls) : background,
  };
}

/**
 * These versions do not say which tools were the host's, and a removed one must not pass for the
 * app's own. The host's came first, before its search tool and `wait`, and a server tool has no schema.
 */
function hostToolsIn(params: unknown): unknown[] {
  const tools =
    isRecord(params) && Array.isArray(params.tools) ? params.tools.filter(isRecord) : [];
  const end = tools.findIndex(({ type }) => /^(tool_search_tool|wait)_/.test(String(type)));
  const leading = end < 0 ? tools : tools.slice(0, end);
  return leading.filter((tool) => 'input_schema' in tool).map(({ name }) => name);
}

function upgradeCalls(calls: unknown): unknown {
  return Array.isArray(calls) && calls.every(isRecord) ? calls.map(upgradeCall) : calls;
}

/** A call as versions 1 and 2 hold it, where its stage follows from which fields it has. */
export function upgradeCall(stored: JsonObject): Call {
  const { block, key, alias, shown, shownWhole, decision } = stored;
  return withoutUndefined({
    block,
    key,
    alias,
    // A service may already know the call by this key, which had no digest at its end.
    idempotencyKey: key,
    reviewedInput: shown,
    // The first release did not show an approver the values of initialisers.
    omitsDefaults: shown && !shownWhole ? true : undefined,
    decision,
    ...stageOf(stored),
  }) as Call;
}

function stageOf(stored: JsonObject): JsonObject {
  const { shown, decision, started, ledgerId, underWay, note, result } = stored;
  if (result !== undefined) return { stage: 'answered', result };
  if (underWay !== undefined) return { stage: underWay, note };
  if (shown && !decision) return { stage: 'awaiting_approval' };
  if (started) return { stage: 'started', ledgerId };
  return { stage: decision ? 'decided' : 'new' };
}
