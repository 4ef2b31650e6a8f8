import type { StoredState } from '../core/state';
import type { HostOptions } from '../dispatch/options';
import { pendingCalls } from '../loop/history';
import type { ResumeOptions } from './options';

/** Who owns the conversations of `context`; undefined if the host has no `principal`. */
export function principalOf({ principal }: HostOptions, context: unknown): string | undefined {
  if (!principal) return undefined;
  const owner: unknown = principal(context);
  if ((typeof owner === 'string' && owner !== '') || Number.isFinite(owner)) return String(owner);
  throw new TypeError('principal must return a string or a number that names the owner.');
}

/** Throws unless `context` may resume `state` in the way that it asks to. */
export function guardResume(host: HostOptions, state: StoredState, options: ResumeOptions): void {
  if (host.principal && state.principal !== principalOf(host, options.context)) {
    throw new Error('This run state belongs to another principal.');
  }
  const decides =
    Object.keys(options.decisions ?? {}).length > 0 ||
    (options.approve && !options.pending && pendingCalls(state).length > 0);
  if (decides && !host.ledger) {
    throw new Error(
      'Deciding in resume needs a ledger, so that a call cannot run twice. Give the host ledger: memoryLedger() for one process, or postgresLedger(pool) for several.',
    );
  }
}
