/** The version of the tables that this release writes and reads. */
export const VERSION = 2;

const IS_KNOWN_VERSION = `(SELECT version FROM toolhost_store_version) = ${VERSION}`;
const IS_THE_LEASE = `conversation_id = $1 AND name = $2 AND holder = $3 AND ${IS_KNOWN_VERSION}`;
const LEASE_END = `clock_timestamp() + $4::float8 * interval '1 millisecond'`;

/**
 * The fence. It locks the lease's row, so a rival's `ACQUIRE` either waits for this statement to
 * commit, or has changed the holder and leaves this with no row.
 */
const HELD = `held AS (SELECT FROM toolhost_leases WHERE ${IS_THE_LEASE} FOR UPDATE)`;
const IS_HELD = 'EXISTS (SELECT FROM held)';

// Whole milliseconds, so that a time that a caller hands back names the same place in a list.
const NOW = `date_trunc('milliseconds', statement_timestamp())`;

/** The time that is a number of milliseconds after 1970 began. */
const timeAt = (ms: string): string => `to_timestamp(0) + ${ms}::float8 * interval '1 millisecond'`;
const msOf = (time: string): string => `round(extract(epoch FROM ${time}) * 1000)`;

/** An index cannot hold text of any length, so it has the start of each owner's name. */
const isOwnedBy = (owner: string): string =>
  `(${owner}::text IS NULL OR left(principal, 200) = left(${owner}, 200) AND principal = ${owner})`;

/**
 * Ends each statement with a row that has the tables' version and a small answer, as JSON. Each of
 * `lists` adds rows of {@link item}. All is text, which type parsers that the app has set on `pg`
 * leave alone.
 */
function answer(value: string, ...lists: string[]): string {
  return [
    `SELECT version::text, to_json(${value})::text AS json, NULL AS text FROM toolhost_store_version`,
    ...lists.map((list) => `(${list})`),
  ].join('\nUNION ALL ');
}

/** Selects a row of a list. The text follows a dot, since PGlite drops a leading byte order mark. */
function item(fields: string, text = `''`): string {
  return `SELECT NULL, json_strip_nulls(json_build_object(${fields}))::text, '.' || ${text}`;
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

/**
 * Locks the conversation's row, after the lease's as in `DELETE`. So a write either commits before a
 * delete, whose cascade then finds it, or finds no conversation.
 */
const KNOWN = `known AS (
  SELECT principal FROM toolhost_conversations
  WHERE conversation_id = $1 AND ${IS_HELD} FOR NO KEY UPDATE
)`;

/** Stores the entries $4 and $5, if `source` has a row. */
const keepEntries = (source: string): string => `kept AS (
  INSERT INTO toolhost_entries (conversation_id, key, body)
  SELECT $1, entry.key, entry.body FROM ${source}, unnest($4::text[], $5::text[]) AS entry (key, body)
  ON CONFLICT (conversation_id, key) DO UPDATE SET body = excluded.body
)`;

/**
 * Adds a record ($8 to $10). If it is new, its entries are stored, and its listing ($6 and $7) and
 * pending calls ($11 and $12), if it has them, replace the stored ones.
 */
export const APPEND = `
WITH ${HELD}, ${KNOWN},
allowed AS (SELECT FROM held WHERE $8::integer = 0 OR EXISTS (SELECT FROM known)),
added AS (
  INSERT INTO toolhost_records (conversation_id, position, is_snapshot, body)
  SELECT $1, $8, $9::boolean, $10::text FROM allowed
  ON CONFLICT DO NOTHING
  RETURNING 1
),
listed AS (
  INSERT INTO toolhost_conversations AS old (conversation_id, principal, title, created_at, updated_at)
  SELECT $1, $6::text, coalesce($7::text, ''), ${NOW}, ${NOW} FROM added
  ON CONFLICT (conversation_id) DO UPDATE SET
    principal = CASE WHEN $7 IS NULL THEN old.principal ELSE $6 END,
    title = coalesce($7, old.title),
    updated_at = greatest(old.updated_at, excluded.updated_at)
  RETURNING principal
),
${keepEntries('added')},
others AS (
  UPDATE toolhost_pending
  SET principal = listed.principal, body = CASE WHEN $11::text[] IS NULL THEN body END
  FROM listed
  WHERE conversation_id = $1 AND body IS NOT NULL
    AND coalesce(call_id <> ALL ($11), $7 IS NOT NULL)
),
asked AS (
  INSERT INTO toolhost_pending AS old (conversation_id, call_id, body, principal, requested_at)
  SELECT $1, call.id, call.body, listed.principal, ${NOW}
  FROM listed, unnest($11, $12::text[]) WITH ORDINALITY AS call (id, body, place)
  ORDER BY call.place
  ON CONFLICT (conversation_id, call_id) DO UPDATE SET body = excluded.body, principal = excluded.principal,
    requested_at = coalesce(old.requested_at, excluded.requested_at)
)
${answer('EXISTS (SELECT FROM allowed)')}`;

/** Stores entries, and the listing $6 and $7 if there is one. */
export const PUT = `
WITH ${HELD}, ${KNOWN}, ${keepEntries('known')},
listed AS (
  UPDATE toolhost_conversations SET principal = $6::text, title = $7::text
  WHERE conversation_id = $1 AND $7::text IS NOT NULL AND EXISTS (SELECT FROM known)
  RETURNING 1
),
owned AS (
  UPDATE toolhost_pending SET principal = $6
  WHERE conversation_id = $1 AND body IS NOT NULL AND EXISTS (SELECT FROM listed)
)
${answer(IS_HELD)}`;

/**
 * Reads records and leases in one statement, and so from one snapshot. The time is that of its start,
 * or a slow read could take a lease for over that was renewed meanwhile. The records are those after
 * $2, or else from a snapshot on, up to $3, and at most $4.
 */
export const READ = answer(
  `ARRAY(
    SELECT name FROM toolhost_leases WHERE conversation_id = $1 AND ends_at > statement_timestamp()
  )`,
  `${item(`'position', position`, 'body')} FROM toolhost_records
  WHERE conversation_id = $1 AND position <= $3::bigint AND position >= coalesce($2::bigint + 1, (
    SELECT max(position) FROM toolhost_records
    WHERE conversation_id = $1 AND is_snapshot AND position <= $3
  ), 0)
  ORDER BY position LIMIT $4`,
);

/** Reads some entries. */
export const LOOK_UP = answer(
  'true',
  `${item(`'key', key`, 'body')} FROM toolhost_entries
  WHERE conversation_id = $1 AND key = ANY ($2::text[])`,
);

/** Reads one page of conversations. An age is cut off at 1970, before it leaves the range of times. */
export const LIST = answer(
  'true',
  `${item(`
    'id', conversation_id, 'principal', principal, 'title', title,
    'createdAt', ${msOf('created_at')}, 'updatedAt', ${msOf('updated_at')}
  `)} FROM toolhost_conversations
  WHERE ${isOwnedBy('$2')} AND ($6::text IS NULL OR conversation_id = $6)
    AND ($3::float8 IS NULL OR updated_at <= ${timeAt(`greatest(${msOf(NOW)} - $3, 0)`)})
    AND ($4::text IS NULL OR (updated_at, conversation_id) < (${timeAt('$5')}, $4))
  ORDER BY updated_at DESC, conversation_id DESC LIMIT $1`,
);

/** Reads one page of pending calls. */
export const PENDING = answer(
  'true',
  `${item(`'requestedAt', ${msOf('requested_at')}`, 'body')} FROM toolhost_pending
  WHERE body IS NOT NULL AND ${isOwnedBy('$2')} AND place > coalesce(
    (SELECT place FROM toolhost_pending WHERE conversation_id = $3 AND call_id = $4), 0
  )
  ORDER BY place LIMIT $1`,
);

/**
 * Deletes all of a conversation but the lease that the caller holds. The count makes the other leases
 * go first, which waits for writes under them. A cascade, unlike this statement, sees what they wrote.
 */
export const DELETE = `
WITH ${HELD},
leases AS (
  DELETE FROM toolhost_leases WHERE conversation_id = $1 AND name <> $2 AND ${IS_HELD} RETURNING 1
),
deleted AS (
  DELETE FROM toolhost_conversations
  WHERE conversation_id = $1 AND ${IS_HELD} AND (SELECT count(*) FROM leases) >= 0
)
${answer(IS_HELD)}`;
