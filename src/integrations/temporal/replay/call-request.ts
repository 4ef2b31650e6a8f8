import type { CallRequest, JsonObject } from '../../../core';
import { upgradeCall } from '../../../upgrade';

/** An activity's request. One that an earlier release scheduled has its call's fields beside its own. */
export function upgradeRequest(request: CallRequest): CallRequest {
  if (request.call) return request;
  const fields = request as unknown as JsonObject;
  const { canWait, probe, resumed, canStayOpen } = request;
  const call = upgradeCall({ ...fields, started: fields.interrupted });
  return { call, canWait, probe, resumed, canStayOpen };
}
