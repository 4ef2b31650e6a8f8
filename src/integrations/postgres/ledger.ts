import type { Approval, Ledger, LedgerClaim, LedgerResult } from '../../core';
import { quote } from '../../core';
import { CLAIM, FINISH, FORGET, PRUNE, SETUP, VERSION } from './ledger-statements';
import { databaseOf } from './pool';
import type { Pool, PostgresOptions } from './pool';

const NOT_SET_UP =
  'The table toolhost_ledger does not exist. Call ledger.setup(), or run sql/ledger-v1.sql from the toolhost package.';

// Read as text, so that type parsers that the app has set on `pg` cannot change it.
interface ClaimRow {
  status: LedgerClaim['status'] | 'newer';
  json: string;
}

/** A ledger that every process on one database shares. */
export interface PostgresLedger extends Ledger {
  /** Creates the table if it is missing. Any number of processes may call it at once. */
  setup(): Promise<void>;
  /** Deletes the rows of one run or conversation, by the `id` of its state. */
  forget(stateId: string): Promise<void>;
  /**
   * Deletes the rows of calls that ended more than `olderThanMs` ago, and says how many. A state
   * from before then could run its call again, so keep rows for longer than you keep states.
   */
  prune(options: { olderThanMs: number }): Promise<number>;
}

/**
 * A ledger in the table `toolhost_ledger`. Call `setup()`, or run `sql/ledger-v1.sql`, to create it.
 *
 * @example
 * ```ts
 * const ledger = postgresLedger(pool);
 * await ledger.setup();
 * const host = new ToolHost([new OrderTools(orders)], { ledger });
 * ```
 */
export function postgresLedger(pool: Pool, options: PostgresOptions = {}): PostgresLedger {
  const database = databaseOf(pool, options, 'postgresLedger', NOT_SET_UP);
  return {
    setup: () => database.setUp(SETUP),
    async claim(key, decision, leaseMs) {
      const [row] = await database.rows<ClaimRow>(CLAIM, [key, JSON.stringify(decision), leaseMs]);
      return claimOf(row);
    },
    async finish(key, result) {
      await database.rows(FINISH, [key, JSON.stringify(result)]);
    },
    async forget(stateId) {
      await database.rows(FORGET, [stateId]);
    },
    async prune(age) {
      const olderThanMs = age?.olderThanMs;
      if (!(Number.isFinite(olderThanMs) && olderThanMs >= 0)) {
        throw new TypeError(`prune needs { olderThanMs } of 0 or more, but got ${quote(age)}.`);
      }
      const [row] = await database.rows<{ count: string }>(PRUNE, [olderThanMs]);
      return Number(row?.count);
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
