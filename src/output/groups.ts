import { ignoreRejection, isThenable } from '../core';
import type { HostOptions } from '../core';

/** The serialisation groups of one call: the host's for its context, and those of its tool. */
export function activeGroups(
  host: Pick<HostOptions, 'resultGroups'>,
  context: unknown,
  ofTool: readonly string[] = [],
): readonly string[] {
  const groups = host.resultGroups?.(context) ?? [];
  if (isThenable(ignoreRejection(groups)))
    throw new TypeError('resultGroups must return a list of groups, not a promise');
  return [...groups, ...ofTool];
}
