import { isRecord } from '../../core';
import type { LoopState } from '../../core';
import type { Request } from '../ports';

/** The next request of a conversation. */
export function requestOf({ params, messages, container }: LoopState): Request {
  if (container === undefined) return { ...params, messages };
  return {
    ...params,
    messages,
    container: isRecord(params.container) ? { ...params.container, id: container } : container,
  };
}
