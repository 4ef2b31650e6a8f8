// The workflow's rules that some histories were recorded without. Following one there would send
// other commands than the history holds. A history takes a rule up once today's worker adds to it.
import { patched } from '@temporalio/workflow';
import { checkConversationOptions } from '../protocol';
import type { ConversationOptions, Memory } from '../protocol';

/** Whether each rule applies now. Those that use `patched` record a marker, so ask only when it matters. */
export const applies = {
  continueAsNew: (): boolean => patched('toolhost.continue-as-new'),
  noProbeWhenFull: (): boolean => patched('toolhost.no-probe-when-full'),
  limitOnBytesInFlight: (): boolean => patched('toolhost.bytes-in-flight'),
  roomForResults: (): boolean => patched('toolhost.room-for-results'),
  // This is checked before the first activity has recorded a version.
  plainContext: (): boolean => patched('toolhost.plain-context'),
  editNotes: ({ version }: Memory): boolean => version >= 3,
  lateOutcomes: ({ version }: Memory): boolean => version >= 3,
  /** Without it, `maxTurns` limits `memory.turns`, which any resume resets. */
  turnsInState: ({ version }: Memory): boolean => version >= 3,
  /** Without it, the loop makes no request to repair the history, and skips no summary. */
  recovery: ({ version }: Memory): boolean => version >= 3,
  lighterHandover: ({ version }: Memory): boolean => version >= 3,
  readBeforeHandover: ({ version }: Memory): boolean => version >= 3,
  /** Without it, `toolhostRefresh` reads the tools before each request. */
  toolCheckInRequest: ({ version }: Memory): boolean => version >= 3,
};

/**
 * Throws for the mistakes that failed a workflow of the first release before its first activity.
 * That activity checks all the options, and a history that reached it must reach it again.
 */
export function checkBeforeOpening(options: ConversationOptions): void {
  const { maxTurns, keepOpenMs, heartbeatTimeoutMs, toolQueues } = options;
  checkConversationOptions({ maxTurns, keepOpenMs, heartbeatTimeoutMs, toolQueues });
}
