/** The format of the rows that this release writes and reads. */
export const VERSION = 1;

/** Creates the table. It is published, byte for byte, as `sql/ledger-v1.sql`. */
export const SETUP = `-- The table of toolhost's ledger, version 1. Safe to run again, and from many connections at once.
DO $$
BEGIN
  -- Checked first, so that a role that may not create tables can run this once the table exists.
  IF to_regclass('toolhost_ledger') IS NULL THEN
    -- IF NOT EXISTS alone fails when two connections race.
    PERFORM pg_advisory_xact_lock(hashtext('toolhost_ledger'));
    CREATE TABLE IF NOT EXISTS toolhost_ledger (
      key text PRIMARY KEY,
      version smallint NOT NULL,
      -- json, since jsonb refuses NUL characters and reorders keys.
      decision json NOT NULL,
      result json,
      claims integer NOT NULL DEFAULT 1,
      decided_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      lease_ends_at timestamptz NOT NULL,
      finished_at timestamptz
    );
  END IF;
  -- Finds the rows of one conversation. Only the table's owner may create it, and all works without it.
  IF to_regclass('toolhost_ledger_prefix') IS NULL AND EXISTS (
    SELECT FROM pg_class WHERE oid = to_regclass('toolhost_ledger')
      AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')
  ) THEN
    PERFORM pg_advisory_xact_lock(hashtext('toolhost_ledger'));
    CREATE INDEX IF NOT EXISTS toolhost_ledger_prefix ON toolhost_ledger (key COLLATE "C");
  END IF;
END
$$;
`;

/**
 * Takes a new key or a lapsed lease, and else reads the row. That read sees the table as it was when
 * the statement began, so it finds nothing if a rival has only just claimed the key.
 */
export const CLAIM = `
WITH taken AS (
  INSERT INTO toolhost_ledger AS held (key, version, decision, lease_ends_at)
  VALUES ($1, ${VERSION}, $2, clock_timestamp() + $3 * interval '1 millisecond')
  ON CONFLICT (key) DO UPDATE
    SET claims = held.claims + 1, lease_ends_at = clock_timestamp() + $3 * interval '1 millisecond'
    WHERE held.version = ${VERSION} AND held.result IS NULL AND held.lease_ends_at <= clock_timestamp()
  RETURNING claims, decision
)
SELECT CASE claims WHEN 1 THEN 'claimed' ELSE 'lapsed' END AS status, decision::text AS json
FROM taken
UNION ALL
SELECT
  CASE WHEN version <> ${VERSION} THEN 'newer' WHEN result IS NULL THEN 'running' ELSE 'finished' END,
  result::text
FROM toolhost_ledger
WHERE key = $1 AND NOT EXISTS (SELECT FROM taken)`;

/** Stores the first result of a key. */
export const FINISH = `
UPDATE toolhost_ledger SET result = $2, finished_at = clock_timestamp()
WHERE key = $1 AND result IS NULL`;

/** Deletes the rows whose keys begin with $1 and a colon. A semicolon is the next character. */
export const FORGET = `
DELETE FROM toolhost_ledger WHERE key COLLATE "C" >= $1 || ':' AND key COLLATE "C" < $1 || ';'`;

const IS_OLD = `coalesce(finished_at, lease_ends_at) < now() - $1 * interval '1 millisecond'`;
const FIRST_KEY = `regexp_replace(key, '([+]|:[A-Za-z0-9_-]{43})+$', '')`;

/**
 * Deletes the rows that finished, or whose lease lapsed, long enough ago, and counts them. A call
 * reaches a key with a suffix only through the rows before it, so those stay as long as that one.
 */
export const PRUNE = `
WITH kept AS (
  SELECT ${FIRST_KEY} AS first_key FROM toolhost_ledger WHERE key <> ${FIRST_KEY} AND NOT ${IS_OLD}
), pruned AS (
  DELETE FROM toolhost_ledger
  WHERE ${IS_OLD} AND NOT EXISTS (SELECT FROM kept WHERE first_key = ${FIRST_KEY})
  RETURNING 1
)
SELECT count(*)::text FROM pruned`;
