import { ResumeError } from '../core';
import type { HostOptions, Call, LoopState } from '../core';
import { principalOf } from '../call';
import type { HostRuntime } from '../call';
import { allCalls } from '../run';
import type { ResumeOptions } from './options';

/** The host's option, as errors show it. */
export const PRINCIPAL_EXAMPLE = 'principal: (context) => context.userId';

/** A `NOT_OWNER` that the developer must fix: the conversation has no owner, or the host no `principal`. */
export class OwnerMissingError extends ResumeError {}

const SET_OWNER =
  'host.resume(client, { ...state, principal: state.principal ?? String(ownerId) }, options)';

/** Throws unless `context` owns `state`. `setOwner` is the line that gives such a state an owner. */
export function guardOwner(
  host: HostOptions,
  state: LoopState,
  context: unknown,
  setOwner: string = SET_OWNER,
): void {
  const caller = principalOf(host, context);
  if (state.principal === caller) return;
  if (caller === undefined) {
    throw new OwnerMissingError(
      'NOT_OWNER',
      `This conversation has an owner, but the host has no principal to tell who is asking. Give the host ${PRINCIPAL_EXAMPLE}, as where the conversation began.`,
    );
  }
  if (state.principal === undefined) {
    throw new OwnerMissingError(
      'NOT_OWNER',
      `This conversation has no owner, since it began on a host without a principal. Look up whose it is in your own records, and give it that owner: ${setOwner}.`,
    );
  }
  throw new ResumeError('NOT_OWNER', 'This conversation belongs to another principal.');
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
