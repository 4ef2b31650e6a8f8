export { isAudited } from './audit/report';
export { forgetCalls, isClaimedIn, ledgerFields, memoryLedger } from './ledger';
export { principalOf } from './principal';
export { HostRuntime, unrecordedApproval } from './runtime';
export { pause, withinGrace } from './timers';
