export { isAudited } from './audit/report';
export { memoryLedger } from './ledger/memory-ledger';
export { principalOf } from './principal';
export { HostRuntime, unrecordedApproval } from './runtime';
export { pause, withinGrace } from './timers';
