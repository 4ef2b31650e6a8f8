export { postgresLedger, type PostgresLedger } from './ledger';
export { postgresStore, type PostgresStore } from './store';
