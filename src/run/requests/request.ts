import { isRecord } from '../../core';
import type { LoopState } from '../../core';
import { currentMessages } from '../history/sent/current';
import type { Request } from '../ports';

/** The next request of a conversation, before any cache marks are added. */
export function requestOf(state: LoopState): Request {
  const { params, container } = state;
  const request = { messages: currentMessages(state), ...params };
  if (container === undefined) return request;
  const named = isRecord(params.container) ? { ...params.container, id: container } : container;
  return { ...request, container: named };
}
