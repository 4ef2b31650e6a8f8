import { Pool } from 'pg';
import type { Table } from './report';

/** Runs `measure` on a schema of its own in the benchmark's database, and drops that. */
export async function inOwnSchema(
  measure: (url: string, schema: string) => Promise<Table[]>,
): Promise<Table[]> {
  const connectionString = process.env.BENCH_DATABASE_URL;
  if (!connectionString) return [[['Not run'], ['Set BENCH_DATABASE_URL to a Postgres database.']]];
  const schema = `toolhost_bench_${crypto.randomUUID().slice(0, 8)}`;
  const pool = new Pool({ connectionString });
  await pool.query(`CREATE SCHEMA ${schema}`);
  try {
    return await measure(connectionString, schema);
  } finally {
    await pool.query(`DROP SCHEMA ${schema} CASCADE`);
    await pool.end();
  }
}
