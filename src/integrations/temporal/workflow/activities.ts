import { proxyActivities } from '@temporalio/workflow';
import type { ActivityOptions } from '@temporalio/workflow';
import type { Activities, ConversationOptions } from '../protocol';
import type { Limits, Role } from './limits';
import type { ReplayGuard } from './replay-guard';
import type { Transcript } from './transcript';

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

/** The parts of one workflow run that outlive a turn. */
export interface RunParts {
  transcript: Transcript;
  limits: Limits;
  guard: ReplayGuard;
  /** The `messageId` of each update that the conversation has taken, in any run. */
  messageIds: Set<string>;
}

/** Runs an activity within the run's limits. */
export type Execute = <N extends keyof Activities>(
  name: N,
  input: Parameters<Activities[N]>[0],
  options: ActivityOptions,
  role?: Role,
) => ReturnType<Activities[N]>;

/** The one way in which the loop's ports start activities. */
export function executor(
  { heartbeatTimeoutMs = DEFAULT_HEARTBEAT_TIMEOUT_MS }: ConversationOptions,
  { limits, guard }: RunParts,
): Execute {
  return (name, input, options, role = 'step') => {
    const activities = proxyActivities({ ...options, heartbeatTimeout: heartbeatTimeoutMs });
    const activity = activities[name] as (input: unknown) => Promise<unknown>;
    return limits.admit(input, role, () => guard.watch(activity(input))) as never;
  };
}
