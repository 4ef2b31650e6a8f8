// The turns that nobody starts: when they are due, and with which context.
import { pause } from '../../call';
import type { LoopState } from '../../core';
import { loopNow } from '../../host';
import { allCalls } from '../../run';
import type { LiveConversation } from '../live-conversation';
import { ownerGuard } from '../owners';
import type { ConversationData } from '../log/document';
import { isStoreDown, keepTrying } from '../storage/retrying-store';
import { awaits } from './call-leases';

/** Takes a turn, unless `isNeeded` says otherwise once the conversation has been read. */
export type AutomaticTurn = (isNeeded: (state: LoopState) => boolean) => Promise<unknown>;

/** The context for a turn that nobody started. Undefined if it may only store its results. */
export async function contextOfAutomaticTurn(
  live: LiveConversation,
  { state, paused, contextId }: ConversationData,
): Promise<{ context: unknown } | undefined> {
  const { runtime, options } = live.shared;
  if (paused) return undefined;
  // Such a host has no contexts, and must still deliver its results after `setOwner` has named an owner.
  if (!runtime.options.principal) return { context: undefined };
  const { contextFor } = options;
  // Another process has seen a newer context, which may have fewer rights.
  if (!contextFor && contextId !== live.contextId) return undefined;
  try {
    const context = contextFor ? await contextFor(state.principal as string) : live.context;
    ownerGuard(runtime.options, live.id, context)(state);
    return { context };
  } catch (error) {
    live.reportFailure(error);
    return undefined;
  }
}

/** Takes a turn whenever a background method has ended, until none is left. */
export function turnsAfterResults(live: LiveConversation, take: AutomaticTurn): void {
  const { work, shared } = live;
  if (live.isAwaitingResults) return;
  const hasResultFor = (state: LoopState): boolean =>
    [...work.tasks].some(([key, { report }]) => report && awaits(state, key, report));
  const deliver = async (): Promise<void> => {
    await take(hasResultFor).catch((error: unknown) => live.reportFailure(error));
    if (work.hasResult) throw new Error('A result is not stored yet.');
  };
  const deliverAll = async (): Promise<void> => {
    live.isAwaitingResults = true;
    while (work.isBusy || work.hasResult) {
      if (!work.hasResult) await work.nextEnd();
      // If it still fails after `close`, the results are given up and the other methods are aborted.
      if (!(await keepTrying(deliver, shared.closing))) await live.callLeases.settle(undefined);
    }
    live.isAwaitingResults = false;
  };
  void live.keepAliveFor(deliverAll());
}

/** Takes a turn when Claude's `wait` times out. It replaces the timer of any earlier wait. */
export function turnAfterTimeout(
  live: LiveConversation,
  waitUntil: number | undefined,
  take: AutomaticTurn,
): void {
  const { closing } = live.shared;
  live.waitTimer?.abort();
  if (waitUntil === undefined || closing.aborted) return;
  const { signal } = (live.waitTimer = new AbortController());
  const timeOut = async (): Promise<void> => {
    await pause(undefined, Math.ceil(waitUntil - loopNow()) + 1, signal);
    if (signal.aborted) return;
    await take((state) => state.waitUntil === waitUntil).catch((error: unknown) =>
      live.reportFailure(error),
    );
  };
  void live.keepAliveFor(timeOut());
}

/**
 * Carries out the decisions that an outage kept from taking effect. Once they are stored, their calls
 * are on no list, so nobody else would.
 */
export function turnAfterOutage(live: LiveConversation, take: AutomaticTurn): void {
  const hasDecision = (state: LoopState): boolean =>
    allCalls(state).some(({ stage }) => stage === 'decided');
  const attempt = async (): Promise<void> => {
    await take(hasDecision).catch((error: unknown) => {
      if (isStoreDown(error)) throw error;
      live.reportFailure(error);
    });
  };
  void live.keepAliveFor(keepTrying(attempt, live.shared.closing));
}
