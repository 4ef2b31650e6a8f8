import { isRecord } from '../../core';
import type { StoredState } from '../../core';
import type { Request } from '../ports';

/** The next request of a conversation. */
export function requestOf({ params, messages, container }: StoredState): Request {
  if (container === undefined) return { ...params, messages };
  return {
    ...params,
    messages,
    container: isRecord(params.container) ? { ...params.container, id: container } : container,
  };
}
