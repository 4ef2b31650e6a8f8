import type { Approval, Ledger, LedgerClaim, LedgerResult } from '../../core';
import { quote } from '../../core';
import { CLAIM, FINISH, PRUNE, SETUP, VERSION } from './statements';

const UNDEFINED_TABLE = '42P01';

/** A `pg` pool, by shape, so that its types need not be installed. */
interface Pool {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; rowCount: number | null }>;
}

// Read as text, so that type parsers that the app has set on `pg` cannot change it.
interface ClaimRow {
  status: LedgerClaim['status'] | 'newer';
  json: string;
}

/** A ledger that every process on one database shares. */
export interface PostgresLedger extends Ledger {
  /** Creates the table if it is missing. Any number of processes may call it at once. */
  setup(): Promise<void>;
  /**
   * Deletes the rows of calls that ended more than `olderThanMs` ago, and says how many. A state
   * from before then could run its call again, so keep rows for longer than you keep states.
   */
  prune(options: { olderThanMs: number }): Promise<number>;
}

/** A ledger in the table `toolhost_ledger`. Call `setup()`, or run `sql/ledger-v1.sql`, to create it. */
export function postgresLedger(pool: Pool): PostgresLedger {
  if (typeof pool?.query !== 'function') {
    throw new TypeError('postgresLedger needs a pg pool: postgresLedger(new Pool(…)).');
  }
  const query: Pool['query'] = (text, values) => pool.query(text, values).catch(explain);
  return {
    async setup() {
      await pool.query(SETUP);
    },
    async claim(key, decision, leaseMs) {
      const { rows } = await query(CLAIM, [key, JSON.stringify(decision), leaseMs]);
      return claimOf(rows[0] as ClaimRow | undefined);
    },
    async finish(key, result) {
      await query(FINISH, [key, JSON.stringify(result)]);
    },
    async prune(options) {
      const olderThanMs = options?.olderThanMs;
      if (!(Number.isFinite(olderThanMs) && olderThanMs >= 0)) {
        throw new TypeError(`prune needs { olderThanMs } of 0 or more, but got ${quote(options)}.`);
      }
      return (await query(PRUNE, [olderThanMs])).rowCount ?? 0;
    },
  };
}

function claimOf(row: ClaimRow | undefined): LedgerClaim {
  if (!row) return { status: 'running' };
  switch (row.status) {
    case 'lapsed':
      return { status: 'lapsed', decision: JSON.parse(row.json) as Approval };
    case 'finished':
      return { status: 'finished', result: JSON.parse(row.json) as LedgerResult };
    case 'newer':
      throw new Error(
        `This call's ledger row is from a newer toolhost. This one reads version ${VERSION}, so upgrade it.`,
      );
    default:
      return { status: row.status };
  }
}

function explain(cause: unknown): never {
  if ((cause as { code?: unknown } | null)?.code !== UNDEFINED_TABLE) throw cause;
  throw new Error(
    'The table toolhost_ledger does not exist. Call ledger.setup(), or run sql/ledger-v1.sql from the toolhost package.',
    { cause },
  );
}
