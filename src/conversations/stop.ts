import { pause, principalOf } from '../call';
import type { LiveConversation } from './live-conversation';
import { ownerGuard } from './owners';
import { HeldLease } from './storage/held-lease';
import { readRecords } from './log/records';
import { escaped, TURN } from './storage/store';
import type { Lease } from './storage/store';
import { callsOfLatestTurn } from './turn/latest-turn';
import { abortRequest, STOP, storedRequests } from './turn/stop-requests';
import { takeTurn } from './turn/take-turn';

// How long a turn gets to end before its process is taken to have died or stalled.
const PATIENCE_MS = 1000;
const FIRST_MESSAGE_POLL_MS = 50;

/** Stops the turn under way, or the last one. It resolves once that is sure to happen. */
export async function stopTurn(live: LiveConversation, context: unknown): Promise<void> {
  const caller = principalOf(live.shared.runtime.options, context);
  // A turn of this process is stopped at once, even one that was asked for only a moment ago.
  await live.whenTurnsHaveArrived();
  const { stop } = live;
  if (stop && stop.owner === caller) {
    stop.abort();
    await pause(stop.ended, PATIENCE_MS);
    if (stop.isCarriedOut) return;
  }
  await underOwnLease(live, async (lease) => {
    if (!(await waitForOwnConversation(live, context))) return;
    // This is refused only if the conversation was deleted since its owner was checked.
    if (await live.shared.store.put(lease, [STOP])) await seeThrough(live, lease, context);
  });
}

/** Does something beside any turn under way, with a lease that a delete ends. */
export async function underOwnLease<T>(
  { shared, id }: LiveConversation,
  work: (lease: Lease) => Promise<T>,
): Promise<T> {
  const held = (await HeldLease.take(
    shared,
    escaped(id),
    `stop:${crypto.randomUUID()}`,
  )) as HeldLease;
  try {
    return await work(held.lease);
  } finally {
    await held.release().catch(() => undefined);
  }
}

/** Throws if the conversation is another's. False if there is none, and no first message is on its way. */
async function waitForOwnConversation(
  { shared, id }: LiveConversation,
  context: unknown,
): Promise<boolean> {
  for (let waited = 0; ; waited += FIRST_MESSAGE_POLL_MS) {
    const { records, leases } = await shared.store.read(escaped(id));
    const stored = readRecords(records);
    if (stored) {
      ownerGuard(shared.runtime.options, id, context)(stored.state);
      return true;
    }
    // The stop may have overtaken the message, on its way to another process.
    if (waited >= PATIENCE_MS && !leases.includes(TURN)) return false;
    await pause(undefined, FIRST_MESSAGE_POLL_MS);
  }
}

/** Whoever holds the conversation's lease next carries out a stored stop, so this process tries to. */
async function seeThrough(live: LiveConversation, lease: Lease, context: unknown): Promise<void> {
  const { store, closing } = live.shared;
  const needless = new AbortController();
  // A process that is closing also tries, but does not outwait a dead one's lease.
  const limit = closing.aborted ? AbortSignal.timeout(PATIENCE_MS) : closing;
  const signal = AbortSignal.any([limit, needless.signal]);
  let isOver = false;
  const carryingOut = takeTurn(live, { isNeeded: () => false }, { context, signal }).then(
    () => (isOver = true),
    // The stop is stored, so the next turn carries it out.
    () => undefined,
  );
  await pause(live.keepAliveFor(carryingOut), PATIENCE_MS);
  if (isOver) return;

  const stored = readRecords((await store.read(lease.conversationId)).records);
  const isStillAsked = (await storedRequests(store, lease.conversationId, [STOP])).length > 0;
  // Either the next turn has begun already, or the lease's holder cannot tell the other processes.
  if (!stored || !isStillAsked) needless.abort();
  else await store.put(lease, callsOfLatestTurn(stored).map(abortRequest));
}
