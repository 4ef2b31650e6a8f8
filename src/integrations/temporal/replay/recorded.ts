// Gives today's shape to what the histories of earlier releases hold, as it enters the workflow.
// Those releases recorded no version. The first one's histories count as 1, and the second one's as 2.
import { isRecord } from '../../../core';
import type { Block, Call, JsonObject, LoopState } from '../../../core';
import { WAIT_TOOL } from '../../../run';
import type { Continuation } from '../../../run';
import type { Memory, Opening, ToolPlan, Turn } from '../protocol';

/** The first activity's result. Version 1 has no `settings`, since it ignored the options for long runs. */
export function upgradeOpening(opening: Opening): Opening {
  if (opening.version) return opening;
  const { tools, maxTurns, settings } = opening as Opening & { tools: object[]; maxTurns: number };
  return {
    ...opening,
    version: settings ? 2 : 1,
    hostTools: { tools, digest: '' },
    settings: { ...settings, maxTurns },
  };
}

/** A request's result. Version 2 marked its replies with `isLegacy: false`. */
export function upgradeTurn(turn: Turn): Turn {
  if (turn.version) return turn;
  const plans = turn.plans.map(upgradePlan);
  if ('isLegacy' in turn.reply) return { ...turn, version: 2, plans };
  // Version 1 also ran the calls before a `fallback` marker, which the loop would now drop.
  const { message } = turn.reply;
  const content = message.content.filter(({ type }: Block) => type !== 'fallback');
  return { ...turn, version: 1, plans, reply: { ...turn.reply, message: { ...message, content } } };
}

/** The memory in the snapshot of a run that continued as new. `readOwnState` upgrades its state. */
export function upgradeMemory(snapshot: { memory: Memory; maxTurns?: number }): Memory {
  const { memory, maxTurns } = snapshot;
  if (maxTurns === undefined) return memory;
  const settings = { ...memory.settings, maxTurns };
  return { ...memory, version: 2, plans: memory.plans.map(upgradePlan), settings };
}

function upgradePlan({ gated, ...plan }: ToolPlan & { gated?: boolean }): ToolPlan {
  return { ...plan, requiresApproval: gated === true };
}

/**
 * The state at a pause. Version 1 gave a repeated id no alias, so its decisions name none, and it did
 * not show an approver the values of initialisers.
 */
export function withRecordedCalls(state: LoopState, { version }: Memory): LoopState {
  if (version > 1) return state;
  const asRecorded = (call: Call): Call => ({ ...call, alias: undefined, omitsDefaults: true });
  return { ...state, calls: state.calls.map(asRecorded) };
}

/** A conversation's first params. In version 1, a call of `wait` was an activity like any other. */
export function upgradeParams<P>(params: P, { version }: Opening): P {
  if (version > 1 || !isRecord(params)) return params;
  if (!Array.isArray(params.tools)) return withoutRefusedParams(params);
  const tools = (params.tools as JsonObject[]).filter(({ type }) => type !== WAIT_TOOL.type);
  return withoutRefusedParams({ ...params, tools });
}

/** An update that was accepted. The validator keeps a new one from bringing the params that this drops. */
export function upgradeUpdate(update: Continuation): Continuation {
  return update.params ? { ...update, params: withoutRefusedParams(update.params) } : update;
}

// Version 1 accepted these, though they never worked.
function withoutRefusedParams<P>(params: P): P {
  if (!isRecord(params)) return params;
  const { thread: _, resumption: __, fallback_credit_token: ___, ...rest } = params;
  return rest as P;
}
