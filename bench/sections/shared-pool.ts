import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'pg';
import { postgresStore } from 'toolhost/postgres';
import { inOwnSchema } from '../database';
import { duration, verdict, whole } from '../report';
import type { Section, Table } from '../report';
import { chatOf, prose, wholeTranscript } from '../stored-chats';

const CONVERSATIONS = 1000;
const CONNECTIONS = 10;
// The calls are held for this long, so each lease would run out unless it were renewed.
const LEASE_MS = 10_000;
const PATIENCE_MS = 60_000;
const SHAPE = { question: 100, result: 1500, answer: 400 };

async function holdTurnsOpen(pool: Pool): Promise<Table> {
  const store = postgresStore(pool);
  await store.setup();
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  let inCall = 0;
  const chat = chatOf(SHAPE, { store, leaseMs: LEASE_MS }, () => ((inCall += 1), released));
  const ids = Array.from({ length: CONVERSATIONS }, (_, at) => `chat-${at}`);

  const begun = performance.now();
  const turns = Promise.allSettled(ids.map((id) => chat.send(id, prose('0.', SHAPE.question))));
  const isStillStarting = (): boolean =>
    inCall < CONVERSATIONS && performance.now() - begun < PATIENCE_MS;
  while (isStillStarting()) await sleep(5);
  const [atOnce, startMs] = [inCall, performance.now() - begun];

  await sleep(LEASE_MS);
  const counted = pool.query<{ leases: number; connections: number }>(`SELECT
    (SELECT count(*)::int FROM toolhost_leases WHERE ends_at > now()) AS leases,
    (SELECT count(*)::int FROM pg_stat_activity
      WHERE application_name = current_setting('application_name')) AS connections`);
  const { leases, connections } = (await counted.finally(release)).rows[0]!;
  const releasedAt = performance.now();
  await turns;
  const endMs = performance.now() - releasedAt;
  for (const id of ids) await wholeTranscript(chat, id, SHAPE, 1);

  const all = whole(CONVERSATIONS);
  return [
    ['Measure', 'Result', 'Target'],
    ['Turns in a tool call at once', whole(atOnce), verdict(all, atOnce === CONVERSATIONS)],
    ['Leases alive one lease later', whole(leases), verdict(all, leases === CONVERSATIONS)],
    ['Connections', whole(connections), verdict(CONNECTIONS, connections <= CONNECTIONS)],
    ['Time until all are in their call', duration(startMs), ''],
    ['Time until all have ended', duration(endMs), ''],
  ];
}

/** Many turns at once on few connections. */
export const sharedPool: Section = {
  title: 'Conversations on one pool',
  measure: () =>
    inOwnSchema(async (connectionString, schema) => {
      const pool = new Pool({
        connectionString,
        max: CONNECTIONS,
        connectionTimeoutMillis: PATIENCE_MS,
        application_name: schema,
        options: `-c search_path=${schema}`,
      });
      return [await holdTurnsOpen(pool).finally(() => pool.end())];
    }),
};
