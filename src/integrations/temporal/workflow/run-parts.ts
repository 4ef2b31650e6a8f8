import { proxyActivities } from '@temporalio/workflow';
import type { ActivityOptions } from '@temporalio/workflow';
import type { Continuation } from '../../../run';
import type { Activities, ConversationOptions } from '../protocol';
import { Limits } from './limits';
import type { Role } from './limits';
import { ReplayGuard } from './replay-guard';
import { Transcript } from './transcript';

const DEFAULT_HEARTBEAT_TIMEOUT_MS = 30_000;

/** The longest pause between two attempts. */
export const LONGEST_PAUSE_MS = 60_000;
/** With pauses that double from a second, about a quarter of an hour. */
export const OUTAGE_ATTEMPTS = 20;

/** For an activity that only asks the host something, and can safely run again. */
export const BRIEF: ActivityOptions = {
  startToCloseTimeout: '5 minutes',
  retry: { maximumAttempts: OUTAGE_ATTEMPTS, maximumInterval: LONGEST_PAUSE_MS },
};

/** An update that was accepted, and when. */
export interface Received {
  continuation: Continuation;
  at: number;
}

/** The parts of one workflow run that outlive a turn. */
export class RunParts {
  readonly transcript = new Transcript();
  readonly limits = new Limits();
  readonly guard = new ReplayGuard();
  /** The `messageId` of each update that the conversation has taken, in any run. */
  readonly messageIds = new Set<string>();
  /** The updates that were accepted, but do not fit the state yet. They wait for the next pause. */
  readonly early: Received[] = [];

  constructor(readonly options: ConversationOptions) {}

  /** Runs an activity within the run's limits. The loop's ports start activities in no other way. */
  execute<N extends keyof Activities>(
    name: N,
    input: Parameters<Activities[N]>[0],
    options: ActivityOptions,
    role: Role = 'step',
  ): ReturnType<Activities[N]> {
    const heartbeatTimeout = this.options.heartbeatTimeoutMs ?? DEFAULT_HEARTBEAT_TIMEOUT_MS;
    const activities = proxyActivities({ ...options, heartbeatTimeout });
    const activity = activities[name] as (input: unknown) => Promise<unknown>;
    return this.limits.admit(input, role, () => this.guard.watch(activity(input))) as never;
  }
}
