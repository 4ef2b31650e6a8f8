export { atMostOnce, isClaimedIn, ledgerFields } from './at-most-once';
export { forgetCalls } from './forget';
export { memoryLedger } from './memory-ledger';
