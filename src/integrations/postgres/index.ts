export { postgresLedger, type PostgresLedger } from './ledger';
