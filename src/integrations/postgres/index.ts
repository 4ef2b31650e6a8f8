export { postgresLedger, type PostgresLedger } from './ledger';
export type { PostgresOptions } from './pool';
export { postgresStore, type PostgresStore } from './store';
