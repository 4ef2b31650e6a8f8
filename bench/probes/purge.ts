import { Pool } from 'pg';
import { chatsIn } from '../many-chats';
import { serveProbe } from '../probe';

const SAMPLE_MS = 250;

/** What one purge of a whole schema took. */
export interface Purged {
  count: number;
  ms: number;
  /** The most that the heap held after a collection. */
  peakBytes: number;
}

serveProbe(async (schema): Promise<Purged> => {
  const pool = new Pool({ connectionString: process.env.BENCH_DATABASE_URL });
  const chat = chatsIn(pool, schema);
  let peakBytes = 0;
  const sample = (): void => {
    globalThis.gc!();
    peakBytes = Math.max(peakBytes, process.memoryUsage().heapUsed);
  };
  const timer = setInterval(sample, SAMPLE_MS);
  const begun = performance.now();
  const count = await chat.purge({ olderThanMs: 30_000 });
  const ms = performance.now() - begun;
  clearInterval(timer);
  sample();
  await pool.end();
  return { count, ms, peakBytes };
});
