import type { Pool } from 'pg';
import type { Fault } from './cluster';

/** A tool's method that began, as its process noted it. */
export interface Start {
  id: string;
  tool: string;
  order: string;
  by: string;
  at: number;
}

interface Change {
  conversation: string;
  name: string;
  holder: string;
  by: string;
  at: number;
  /** Null for a release. */
  endsAt: number | null;
}

const MS = (time: string) => `(extract(epoch FROM ${time}) * 1000)::float8`;

/** Has the database note each change to a lease, so that the checks need not believe the processes. */
export async function logLeases(pool: Pool) {
  await pool.query(`
    CREATE TABLE lease_log (conversation text, name text, holder text, by text, at float8, "endsAt" float8);
    CREATE FUNCTION log_lease() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE lease toolhost_leases := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
    BEGIN
      INSERT INTO lease_log VALUES (lease.conversation_id, lease.name, lease.holder,
        current_setting('application_name'), ${MS('clock_timestamp()')},
        CASE WHEN TG_OP <> 'DELETE' THEN ${MS('lease.ends_at')} END);
      RETURN NULL;
    END $$;
    CREATE TRIGGER log_lease AFTER INSERT OR UPDATE OR DELETE ON toolhost_leases
      FOR EACH ROW EXECUTE FUNCTION log_lease()`);
}

/** By call id, when and where "outcome unknown" was first stored as its result. */
async function unknownOutcomes(pool: Pool) {
  const { rows } = await pool.query(`
    SELECT conversation_id AS conversation, body, ${MS('written_at')} AS at FROM toolhost_records
    WHERE body LIKE '%outcome unknown%' ORDER BY written_at DESC`);
  const found = new Map<string, { conversation: string; at: number }>();
  for (const { conversation, body, at } of rows) {
    JSON.parse(body, (_, value) => {
      if (value?.type === 'tool_result' && value.content.includes('outcome unknown'))
        found.set(value.tool_use_id, { conversation, at });
      return value;
    });
  }
  return found;
}

/**
 * The calls that began and were reported as unknown. A report is justified only if the call's lease
 * had run out by then, and a kill, a pause, a stall or a restart had kept its process from renewing it.
 */
export async function judgeUnknowns(pool: Pool, starts: Start[], faults: Fault[], leaseMs: number) {
  const log = (await pool.query<Change>('SELECT * FROM lease_log ORDER BY at')).rows;
  const unknowns = await unknownOutcomes(pool);
  return starts.flatMap((start) => {
    const report = unknowns.get(start.id);
    if (!report) return [];
    const here = log.filter(({ conversation }) => conversation === report.conversation);
    const turnTakenAt = (holder?: string) => here.find((one) => one.holder === holder)!.at;
    const lastTurn = (changes: Change[], before: number) =>
      changes.findLast(({ name, at }) => name === 'turn' && at <= before);
    const reportersTurnAt = turnTakenAt(lastTurn(here, report.at)?.holder);
    const own = here.filter(({ by }) => by === start.by);
    const begunAt = Math.min(start.at + 1, reportersTurnAt - 0.001);
    const turnAt = turnTakenAt(lastTurn(own, begunAt)?.holder);
    // A background call's own lease counts once it is taken. Until then, that of the turn does. One
    // from an earlier turn, which only put the call up for approval, does not.
    const lease =
      own.findLast(({ name, at }) => name.endsWith(start.id) && at > turnAt && at <= begunAt) ??
      lastTurn(own, begunAt);
    const changes = here.filter(({ name }) => name === lease?.name);
    const isJustified = changes.some(({ holder, endsAt }, at) => {
      if (holder !== lease?.holder || endsAt === null) return false;
      const hasRunOut = endsAt <= Math.min(changes[at + 1]?.at ?? Infinity, report.at);
      const isTheCause = ({ name = start.by, from, to }: Fault) =>
        name === start.by && from <= endsAt && to >= endsAt - leaseMs;
      return hasRunOut && faults.some(isTheCause);
    });
    const evidence = changes.filter(({ holder }) => holder === lease?.holder).slice(-2);
    return [{ ...start, reportedAt: report.at, evidence, isJustified }];
  });
}
