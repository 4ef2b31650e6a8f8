import { isRecord, withoutUndefined } from '../../core';
import type { LoopState } from '../../core';
import { newestMessageAt } from '../history/turns';

/** The id of the container that a state's requests name. */
export function containerOf({ container, params }: LoopState): string | undefined {
  const given = isRecord(params.container) ? params.container.id : params.container;
  return container ?? (typeof given === 'string' ? given : undefined);
}

/** The state whose requests name no container. The same state if they name none already. */
export function withoutContainer(state: LoopState): LoopState {
  if (containerOf(state) === undefined) return state;
  const { container: given, ...params } = state.params;
  // Its skills are for the next container too.
  const rest = isRecord(given) ? withoutUndefined({ ...given, id: undefined }) : {};
  const kept = Object.keys(rest).length > 0 ? { ...params, container: rest } : params;
  return { ...state, container: undefined, params: kept };
}

/** The same after a 5xx, which may have been an outage. The next turn tries the container once more. */
export function withContainerInDoubt(state: LoopState): LoopState {
  const doubtedContainer = { id: containerOf(state) as string, since: state.messages.length };
  return { ...withoutContainer(state), doubtedContainer };
}

/** The state with the container that is in doubt, if it is time to try that again. */
export function withDoubtedContainer(state: LoopState): LoopState {
  const { doubtedContainer: doubted, serverCalls } = state;
  if (!doubted || serverCalls || newestMessageAt(state) < doubted.since) return state;
  return { ...state, container: doubted.id, doubtedContainer: undefined };
}
