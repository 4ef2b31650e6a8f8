// Release 0.1 accepted params that the loop refuses or acts on today. Its histories must still
// replay, and none of these worked there, so they are dropped from what a history already holds.
import { isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import { WAIT_TOOL } from '../../../run';

/** Params without those that only a new conversation or update is refused for. */
export function withoutRefused<P>(params: P): P {
  if (!isRecord(params)) return params;
  const { thread: _, resumption: __, fallback_credit_token: ___, ...rest } = params;
  return rest as P;
}

/** The first params of a conversation that release 0.1 began, where a call of `wait` was an activity. */
export function asReleased<P>(params: P): P {
  if (!isRecord(params) || !Array.isArray(params.tools)) return withoutRefused(params);
  const tools = (params.tools as JsonObject[]).filter(({ type }) => type !== WAIT_TOOL.type);
  return withoutRefused({ ...params, tools });
}
