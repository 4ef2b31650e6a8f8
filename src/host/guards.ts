import { ResumeError } from '../core';
import type { HostOptions, Call, LoopState } from '../core';
import { principalOf } from '../call';
import type { HostRuntime } from '../call';
import { allCalls } from '../run';
import type { ResumeOptions } from './options';

/** Throws unless `context` owns `state`. */
export function guardOwner(host: HostOptions, state: LoopState, context: unknown): void {
  if (host.principal && state.principal !== principalOf(host, context)) {
    throw new ResumeError('NOT_OWNER', 'This run state belongs to another principal.');
  }
}

/** Throws if going on from `state` could run an approved call with no ledger to stop a second resume. */
export function guardDecisions(
  runtime: HostRuntime,
  state: LoopState,
  { decisions = {}, approve }: ResumeOptions,
): void {
  const mayBeApproved = (call: Call): boolean => {
    if (call.stage === 'decided') return call.decision.approved;
    if (call.stage === 'new')
      return Boolean(approve) && runtime.traits(call.block.name).requiresApproval;
    return call.stage === 'awaiting_approval' && Boolean(approve);
  };
  if (
    !runtime.options.ledger &&
    (Object.keys(decisions).length > 0 || allCalls(state).some(mayBeApproved))
  ) {
    throw new Error(
      'Deciding in resume needs a ledger, so that a call cannot run twice. Give the host ledger: memoryLedger() for one process, or postgresLedger(pool) for several.',
    );
  }
}
