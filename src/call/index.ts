export { isAudited } from './audit/report';
export { forgetCalls, isClaimedIn, ledgerFields, memoryLedger } from './ledger';
export { principalIfAny, principalOf } from './principal';
export { HostRuntime, unrecordedApproval } from './runtime';
export { pause, withinGrace } from './timers';
