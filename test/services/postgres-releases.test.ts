import { restored } from '../releases/fixtures';
import { testStoredData } from '../releases/stored-data';
import { usePostgres } from './support/postgres';

jest.setTimeout(240_000);
const postgres = usePostgres();

testStoredData(async () => {
  const { pool } = await postgres.database();
  return restored(pool, (sql) => pool.query(sql));
});
