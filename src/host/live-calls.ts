import { idOf, ResumeError } from '../core';
import type { Call, CallHolder, LoopState } from '../core';
import { isClaimedIn } from '../call';
import type { HostRuntime } from '../call';
import { allCalls } from '../run';
import { hasExited, thisProcess } from './process-identity';

/** The ids of this process's runs that have calls under way. */
const liveRuns = new Set<string>();

/** Marks the states that one run stores while its calls are under way, so that a resume can tell them from a crash's. */
export class LiveCalls {
  private readonly run = crypto.randomUUID();
  /** By call key, when the call will have timed out. */
  private readonly deadlines = new Map<string, number>();

  constructor(private readonly runtime: HostRuntime) {}

  /** What to store with `state`. Undefined if none of its calls is under way. */
  holderOf(state: LoopState): CallHolder | undefined {
    const { runtime, deadlines, run } = this;
    const calls = allCalls(state).filter(isRunning);
    if (calls.length === 0) return undefined;
    // Calls are stored as started together, though some then wait for a free slot.
    const fresh = calls.filter(({ key }) => !deadlines.has(key));
    const timeouts = fresh.map(({ block }) =>
      runtime.timeoutOf(runtime.registry.entries.get(block.name)),
    );
    const rounds = Math.ceil(fresh.length / runtime.concurrency);
    for (const { key } of fresh) deadlines.set(key, Date.now() + rounds * Math.max(...timeouts));
    liveRuns.add(run);
    const until = Math.max(...calls.map(({ key }) => deadlines.get(key) as number));
    return { ...thisProcess(), run, until };
  }

  /** Says that none of the run's calls is under way. */
  release(): void {
    liveRuns.delete(this.run);
  }
}

/** Throws `BUSY` if going on from `state` would report a call as interrupted while `holder` still runs it. */
export function guardLiveCalls(
  runtime: HostRuntime,
  state: LoopState,
  holder: CallHolder | undefined,
  results: Record<string, unknown> = {},
): void {
  if (!holder || holder.until <= Date.now()) return;
  const isOurs = holder.process === thisProcess().process;
  if (isOurs ? !liveRuns.has(holder.run) : hasExited(holder)) return;
  // The resume waits for the result of a call that is claimed in its own ledger.
  const ids = allCalls(state)
    .filter((call) => isRunning(call) && !isClaimedIn(runtime.options.ledger, call))
    .map(idOf)
    .filter((id) => !Object.hasOwn(results, id));
  if (ids.length === 0) return;
  throw new ResumeError(
    'BUSY',
    `Another run still has calls under way (${ids.join(', ')}). Load the state again once it has stored their results. If its process has died, this state can be resumed from ${new Date(holder.until).toISOString()}.`,
  );
}

function isRunning({ stage }: Call): boolean {
  return stage === 'started' || stage === 'running';
}
