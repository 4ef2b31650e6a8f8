import type { HostRuntime } from '../../call';
import { transition } from '../../core';
import type { Call, CallReport, LoopState } from '../../core';
import { allCalls, awaitingOutcome, mapCalls, withLateResult } from '../../run';
import type { BackgroundWork } from '../../run';
import { KEYS, lookUp } from '../log/entries';
import { HeldLease, leaseLost } from '../storage/held-lease';
import type { LeaseSettings } from '../storage/held-lease';
import { escaped } from '../storage/store';
import type { Lease } from '../storage/store';
import { abortRequest, poll, stopReason } from './stop-requests';

/** Whether one of the live leases, given by name, shows that a process is running a background call. */
export function isLeased(call: Call, names: readonly string[]): boolean {
  return names.some((name) => name.endsWith(suffixOf(call)));
}

/**
 * A state in which each background call that may have begun counts as running, so that its lease says
 * whether it still is. Its claim in a ledger would hold up the next turn for the method's whole timeout.
 */
export function withoutClaims(state: LoopState, runtime: HostRuntime): LoopState {
  const isClaimed = (call: Call): boolean =>
    call.stage === 'started' &&
    Boolean(call.ledgerId && runtime.traits(call.block.name).background);
  if (!allCalls(state).some(isClaimed)) return state;
  return mapCalls(state, (call) => (isClaimed(call) ? transition(call, { type: 'detach' }) : call));
}

function suffixOf({ key }: Call): string {
  return ` call:${escaped(key)}`;
}

interface HeldCall {
  lease: HeldLease;
  stop: AbortController;
  /** The key of the entry that exists as long as the call's conversation does. */
  stateKey: string;
}

/** The leases of one conversation's background calls in this process, and the means to abort them. */
export class CallLeases {
  private readonly held = new Map<string, HeldCall>();
  private stopPolling: (() => void) | undefined;

  constructor(
    private readonly settings: LeaseSettings,
    private readonly conversationId: string,
    private readonly work: BackgroundWork,
  ) {}

  /** Takes a call's lease, and gives the signal that aborts if that is lost, or the call is stopped. */
  async take(call: Call): Promise<AbortSignal> {
    let held = this.held.get(call.key);
    if (!held) {
      // A name of its own, so that a lease that an earlier attempt left behind cannot keep this one out.
      const name = crypto.randomUUID() + suffixOf(call);
      const lease = await HeldLease.take(this.settings, this.conversationId, name);
      if (!lease) throw leaseLost();
      const [stateId = ''] = call.key.split(':');
      held = { lease, stop: new AbortController(), stateKey: KEYS.state(stateId) };
      this.held.set(call.key, held);
      this.stopPolling ??= poll(() => this.abortRequested());
    }
    return AbortSignal.any([held.lease.signal, held.stop.signal]);
  }

  /** Aborts the background methods of some calls, in whichever process they run. */
  async abort(calls: readonly Call[], under: Lease): Promise<void> {
    const running = calls.filter(({ stage }) => stage === 'running' || stage === 'started');
    for (const { key } of running) this.held.get(key)?.stop.abort(stopReason());
    const requests = running.filter(({ key }) => !this.held.has(key)).map(abortRequest);
    if (requests.length > 0 && !(await this.settings.store.put(under, requests))) throw leaseLost();
  }

  /** Releases and forgets each call that `stored` no longer waits for. Without a state, all are aborted. */
  async settle(stored: LoopState | undefined): Promise<void> {
    const { tasks, progress } = this.work;
    const isAwaited = (key: string): boolean => {
      const task = tasks.get(key);
      return task !== undefined && stored !== undefined && awaits(stored, key, task.report);
    };
    const unneeded = [...this.held].filter(([key]) => !isAwaited(key));
    for (const [key, { report }] of tasks) {
      if (report && !isAwaited(key)) tasks.delete(key);
    }
    for (const key of progress.keys()) if (!tasks.has(key)) progress.delete(key);
    for (const [key, { lease }] of unneeded) {
      this.held.delete(key);
      if (!stored) lease.lose();
    }
    if (this.held.size === 0) {
      this.stopPolling?.();
      this.stopPolling = undefined;
    }
    await Promise.allSettled(unneeded.map(([, { lease }]) => lease.release()));
  }

  private async abortRequested(): Promise<void> {
    const calls = [...this.held].map(([key, held]) => ({ ...held, ...abortRequest({ key }) }));
    const keys = calls.flatMap(({ key, stateKey }) => [key, stateKey]);
    const stored = await lookUp(this.settings.store, this.conversationId, keys);
    for (const { key, text, stop, stateKey, lease } of calls) {
      if (stored.get(key) === text) stop.abort(stopReason());
      // A delete leaves no request behind, but it has ended the lease.
      else if (!stored.has(stateKey) && !lease.signal.aborted) void lease.renew();
    }
  }
}

/** Whether a state has a use for a background method that still runs, or that has ended with `report`. */
export function awaits(state: LoopState, key: string, report: CallReport | undefined): boolean {
  const isOpen = (call: Call): boolean =>
    call.key === key && (call.stage === 'running' || call.stage === 'started');
  if (allCalls(state).some(isOpen)) return true;
  // Claude was told that the call may take effect, so it is owed the real result.
  if (!awaitingOutcome(state).some(isOpen)) return false;
  return !report || (report.status === 'answered' && withLateResult(state, key, report) !== state);
}
