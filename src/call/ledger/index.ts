export { atMostOnce, isClaimedIn, ledgerFields } from './at-most-once';
export { memoryLedger } from './memory-ledger';
