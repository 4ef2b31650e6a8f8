/** The version of the tables that this release writes and reads. */
export const VERSION = 1;

/** Creates the tables. It is published, byte for byte, as `sql/store-v1.sql`. */
export const SETUP = `-- The tables of toolhost's conversation store, version 1. Safe to run again, and from many connections at once.
DO $$
BEGIN
  -- Checked first, so that a role that may not create tables can run this once the tables exist.
  IF to_regclass('toolhost_store_version') IS NULL OR to_regclass('toolhost_leases') IS NULL
    OR to_regclass('toolhost_records') IS NULL OR to_regclass('toolhost_pending') IS NULL THEN
    -- IF NOT EXISTS alone fails when two connections race.
    PERFORM pg_advisory_xact_lock(hashtext('toolhost_store'));
    CREATE TABLE IF NOT EXISTS toolhost_store_version (
      is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
      version smallint NOT NULL
    );
    CREATE TABLE IF NOT EXISTS toolhost_leases (
      conversation_id text COLLATE "C",
      name text COLLATE "C",
      holder text NOT NULL,
      ends_at timestamptz NOT NULL,
      PRIMARY KEY (conversation_id, name)
    );
    CREATE TABLE IF NOT EXISTS toolhost_records (
      conversation_id text COLLATE "C",
      position integer,
      is_snapshot boolean NOT NULL,
      -- JSON as text, since jsonb refuses NUL characters and reorders keys.
      body text NOT NULL,
      written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      PRIMARY KEY (conversation_id, position)
    );
    CREATE TABLE IF NOT EXISTS toolhost_pending (
      conversation_id text COLLATE "C",
      call_id text COLLATE "C",
      place bigint GENERATED ALWAYS AS IDENTITY,
      -- Null once the call is decided. The row stays, so that a page can still start after it.
      body text,
      PRIMARY KEY (conversation_id, call_id)
    );
    CREATE INDEX IF NOT EXISTS toolhost_pending_place ON toolhost_pending (place) WHERE body IS NOT NULL;
  END IF;
  IF NOT EXISTS (SELECT FROM toolhost_store_version) THEN
    INSERT INTO toolhost_store_version (version) VALUES (1) ON CONFLICT DO NOTHING;
  END IF;
END
$$;
`;

const IS_KNOWN_VERSION = `(SELECT version FROM toolhost_store_version) = ${VERSION}`;
const IS_THE_LEASE = `conversation_id = $1 AND name = $2 AND holder = $3 AND ${IS_KNOWN_VERSION}`;
const LEASE_END = `clock_timestamp() + $4::float8 * interval '1 millisecond'`;

/**
 * The fence. It locks the lease's row, so a rival's `ACQUIRE` either waits for this statement to
 * commit, or has changed the holder and leaves this with no row.
 */
const HELD = `held AS (SELECT FROM toolhost_leases WHERE ${IS_THE_LEASE} FOR UPDATE)`;
const IS_HELD = 'EXISTS (SELECT FROM held)';

/**
 * Ends each statement with one row: the tables' version, and the answer as JSON. Both are text, so
 * that type parsers that the app has set on `pg` cannot change them.
 */
function answer(value: string): string {
  return `SELECT version::text, to_json(${value})::text AS json FROM toolhost_store_version`;
}

/** Takes a lease that is free, has run out or is the holder's own. */
export const ACQUIRE = `
WITH held AS (
  INSERT INTO toolhost_leases AS lease (conversation_id, name, holder, ends_at)
  SELECT $1::text, $2::text, $3::text, ${LEASE_END}
  -- Spares a process that polls from locking the row, which is a write.
  WHERE ${IS_KNOWN_VERSION} AND NOT EXISTS (
    SELECT FROM toolhost_leases
    WHERE conversation_id = $1 AND name = $2 AND holder <> $3 AND ends_at > clock_timestamp()
  )
  ON CONFLICT (conversation_id, name) DO UPDATE SET holder = $3, ends_at = ${LEASE_END}
    WHERE lease.holder = $3 OR lease.ends_at <= clock_timestamp()
  RETURNING 1
)
${answer(IS_HELD)}`;

/** Extends a lease that nobody has taken over. */
export const RENEW = `
WITH held AS (UPDATE toolhost_leases SET ends_at = ${LEASE_END} WHERE ${IS_THE_LEASE} RETURNING 1)
${answer(IS_HELD)}`;

/** Ends a lease that nobody has taken over. */
export const RELEASE = `
WITH held AS (DELETE FROM toolhost_leases WHERE ${IS_THE_LEASE} RETURNING 1)
${answer(IS_HELD)}`;

/** Adds a record. If it is new and lists the pending calls ($7 and $8), those replace the stored ones. */
export const APPEND = `
WITH ${HELD},
added AS (
  INSERT INTO toolhost_records (conversation_id, position, is_snapshot, body)
  SELECT $1, $4::integer, $5::boolean, $6::text FROM held
  ON CONFLICT DO NOTHING
  RETURNING 1
),
decided AS (
  UPDATE toolhost_pending SET body = NULL
  WHERE conversation_id = $1 AND body IS NOT NULL
    AND $7::text[] IS NOT NULL AND call_id <> ALL ($7) AND EXISTS (SELECT FROM added)
),
asked AS (
  INSERT INTO toolhost_pending (conversation_id, call_id, body)
  SELECT $1, call.id, call.body
  FROM added, unnest($7, $8::text[]) WITH ORDINALITY AS call (id, body, place)
  ORDER BY call.place
  ON CONFLICT (conversation_id, call_id) DO UPDATE SET body = excluded.body
)
${answer(IS_HELD)}`;

/**
 * Reads records and leases in one statement, and so from one snapshot. The time is that of its start,
 * or a slow read could take a lease for over that was renewed meanwhile.
 */
export const READ = answer(`json_build_object(
  'records', ARRAY(
    SELECT json_build_object('position', position, 'text', body) FROM toolhost_records
    WHERE conversation_id = $1 AND position >= coalesce((
      SELECT position FROM toolhost_records
      WHERE $2::boolean AND conversation_id = $1 AND is_snapshot
      ORDER BY position DESC LIMIT 1
    ), 0)
    ORDER BY position
  ),
  'leases', ARRAY(
    SELECT name FROM toolhost_leases WHERE conversation_id = $1 AND ends_at > statement_timestamp()
  )
)`);

/** Reads one page of pending calls. */
export const PENDING = answer(`ARRAY(
  SELECT body FROM toolhost_pending
  WHERE body IS NOT NULL AND place > coalesce(
    (SELECT place FROM toolhost_pending WHERE conversation_id = $2 AND call_id = $3), 0
  )
  ORDER BY place LIMIT $1
)`);

/** Deletes all of a conversation but the lease that the caller holds. */
export const DELETE = `
WITH ${HELD},
leases AS (DELETE FROM toolhost_leases WHERE conversation_id = $1 AND name <> $2 AND ${IS_HELD}),
records AS (DELETE FROM toolhost_records WHERE conversation_id = $1 AND ${IS_HELD}),
pending AS (DELETE FROM toolhost_pending WHERE conversation_id = $1 AND ${IS_HELD})
${answer(IS_HELD)}`;
