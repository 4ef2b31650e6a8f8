import type { CallRequest } from '../../../core';
import { readCall, writeCall } from '../../../run';
import type { StoredCall } from '../../../run';

/** A {@link CallRequest} as an activity's input. Stored histories hold this shape. */
export type WireRequest = Omit<CallRequest, 'call'> &
  Omit<StoredCall, 'started'> & { interrupted?: true };

/** A request in the shape that activities take. */
export function toWire({ call, ...flags }: CallRequest): WireRequest {
  const { started, ...stored } = writeCall(call);
  return { ...stored, ...flags, interrupted: started };
}

/** The request that an activity was given. */
export function fromWire(wire: WireRequest): CallRequest {
  const { canWait, probe, resumed, canStayOpen, conversationId, interrupted } = wire;
  const call = readCall({ ...wire, started: interrupted });
  return { call, canWait, probe, resumed, canStayOpen, conversationId };
}
