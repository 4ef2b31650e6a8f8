export { memoryLedger } from './ledger/memory-ledger';
export { observationOf } from './observation';
export type { Observation } from './observation';
export { HostRuntime, unrecordedApproval } from './runtime';
