import { idOf, isUnderWay } from '../../../core';
import type { LoopState } from '../../../core';
import { allCalls, awaitingOutcome, BackgroundWork, continuedState } from '../../../run';
import type { Memory } from '../protocol';
import { applies } from '../replay/rules';

type Task = NonNullable<ReturnType<BackgroundWork['tasks']['get']>>;

/** The results that have come, and that the loop has not taken yet, as JSON. */
export interface Inbox {
  /** By call key, the background activities that have ended. */
  ended: [string, Task][];
  /** By call id, what `resume` brought for deferred calls. */
  results: [string, unknown][];
}

/** Holds what comes for the calls that stay open, from one pass of the loop to the next. */
export class OpenCalls {
  readonly work = new BackgroundWork();
  private readonly given: Map<string, unknown>;

  constructor(
    private readonly memory: Memory,
    { ended, results }: Inbox = { ended: [], results: [] },
  ) {
    this.given = new Map(results);
    for (const [key, task] of ended) this.work.tasks.set(key, task);
  }

  /** What the next run of the workflow needs. No activity may be under way. */
  get inbox(): Inbox {
    return { ended: [...this.work.tasks], results: [...this.given] };
  }

  /** The results for the loop to take, by id. */
  get results(): Record<string, unknown> {
    return Object.fromEntries(this.given);
  }

  /** Whether a background activity has ended since the loop last looked. */
  hasEnded(state: LoopState): boolean {
    return allCalls(state).some(
      ({ stage, key }) => stage === 'running' && this.work.tasks.get(key)?.report,
    );
  }

  /** Throws unless each id names a call that has begun. A webhook may be quicker than the turn. */
  check(state: LoopState, begun: ReadonlySet<string>, results: Record<string, unknown>): void {
    const earlier = Object.entries(results).filter(([id]) => !begun.has(id));
    continuedState(state, { results: Object.fromEntries(earlier) }, false);
  }

  /** Keeps the first result for each open call, and says whether there was such a call. */
  take(state: LoopState, begun: ReadonlySet<string>, results: Record<string, unknown>): boolean {
    const open = this.awaitedIds(state);
    const awaited = Object.entries(results).filter(([id]) => begun.has(id) || open.has(id));
    for (const [id, result] of awaited) if (!this.given.has(id)) this.given.set(id, result);
    return awaited.length > 0;
  }

  /** Whether each id names a call that has ended, or for which a result has come. */
  hasResults(state: LoopState, ids: string[]): boolean {
    const unanswered = allCalls(state).filter(({ stage }) => stage !== 'answered');
    const open = new Set([...this.awaitedIds(state), ...unanswered.map(idOf)]);
    const isKnown = (id: string): boolean => state.callIds.includes(id.replace(/:\d+$/, ''));
    return ids.every((id) => this.given.has(id) || (isKnown(id) && !open.has(id)));
  }

  /** Forgets what `state` no longer waits for. */
  settle(state: LoopState): void {
    const open = this.awaitedIds(state);
    for (const id of this.given.keys()) if (!open.has(id)) this.given.delete(id);
    const running = allCalls(state).filter(({ stage }) => stage === 'running');
    for (const [key, { report }] of this.work.tasks) {
      if (report && !running.some((call) => call.key === key)) this.work.tasks.delete(key);
    }
  }

  private awaitedIds(state: LoopState): Set<string> {
    const givenUp = applies.lateOutcomes(this.memory) ? awaitingOutcome(state) : [];
    return new Set([...allCalls(state).filter(isUnderWay), ...givenUp].map(idOf));
  }
}
