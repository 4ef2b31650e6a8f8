export { observationOf, OBSERVER } from './audit/observation';
export type { Observation, Observer } from './audit/observation';
export { memoryLedger } from './ledger/memory-ledger';
export { principalOf } from './principal';
export { HostRuntime, unrecordedApproval } from './runtime';
export { pause, withinGrace } from './timers';
