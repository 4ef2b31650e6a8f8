-- The tables of toolhost's conversation store, version 2. It creates them, or migrates version 1.
-- It is one statement, so it does all or nothing. Safe to run again, and from many connections at once.
DO $$
DECLARE
  caller_path text := current_setting('search_path');
  stored_version smallint;
  must_migrate boolean;
  log record;
  change record;
  state jsonb;
  opening jsonb;
  owner_name text;
  said text;
BEGIN
  -- IF NOT EXISTS alone fails when two connections race.
  PERFORM pg_advisory_xact_lock(hashtext('toolhost_store'));
  -- New tables belong beside the old ones, which may not be in the first schema of the path.
  PERFORM set_config('search_path', relnamespace::regnamespace::text, true)
  FROM pg_class WHERE oid = to_regclass('toolhost_store_version');
  IF FOUND THEN SELECT version INTO stored_version FROM toolhost_store_version; END IF;

  -- Checked first, so that a role that may not create tables can run this once the tables exist.
  IF stored_version > 2 OR stored_version = 2 AND num_nulls(
    to_regclass('toolhost_conversations'), to_regclass('toolhost_records'),
    to_regclass('toolhost_entries'), to_regclass('toolhost_pending'), to_regclass('toolhost_leases')
  ) = 0 THEN
    PERFORM set_config('search_path', caller_path, true);
    RETURN;
  END IF;

  CREATE TABLE IF NOT EXISTS toolhost_store_version (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    version smallint NOT NULL
  );
  -- Every statement of a store reads this table. So this waits for those under way, and those of an
  -- older release that come later write nothing, however old their snapshot is.
  TRUNCATE toolhost_store_version;
  INSERT INTO toolhost_store_version (version) VALUES (2);
  must_migrate := to_regclass('toolhost_records') IS NOT NULL
    AND to_regclass('toolhost_conversations') IS NULL;

  -- Ids, keys, owners and titles are stored as the inside of their JSON strings.
  CREATE TABLE IF NOT EXISTS toolhost_conversations (
    conversation_id text COLLATE "C" PRIMARY KEY,
    principal text COLLATE "C",
    title text NOT NULL,
    created_at timestamptz(3) NOT NULL,
    updated_at timestamptz(3) NOT NULL
  );
  CREATE TABLE IF NOT EXISTS toolhost_records (
    conversation_id text COLLATE "C" REFERENCES toolhost_conversations ON DELETE CASCADE,
    position integer,
    is_snapshot boolean NOT NULL,
    -- JSON as text, since jsonb refuses NUL characters and reorders keys.
    body text NOT NULL,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (conversation_id, position)
  );
  CREATE TABLE IF NOT EXISTS toolhost_entries (
    conversation_id text COLLATE "C" REFERENCES toolhost_conversations ON DELETE CASCADE,
    key text COLLATE "C",
    body text NOT NULL,
    PRIMARY KEY (conversation_id, key)
  );
  CREATE TABLE IF NOT EXISTS toolhost_pending (
    conversation_id text COLLATE "C" REFERENCES toolhost_conversations ON DELETE CASCADE,
    call_id text COLLATE "C",
    place bigint GENERATED ALWAYS AS IDENTITY,
    -- Null once the call is decided. The row stays, so that a page can still start after it.
    body text,
    principal text COLLATE "C",
    requested_at timestamptz(3),
    PRIMARY KEY (conversation_id, call_id)
  );
  CREATE TABLE IF NOT EXISTS toolhost_leases (
    conversation_id text COLLATE "C",
    name text COLLATE "C",
    holder text NOT NULL,
    ends_at timestamptz NOT NULL,
    PRIMARY KEY (conversation_id, name)
  );

  IF must_migrate THEN
    FOR log IN
      SELECT conversation_id AS id, min(written_at) AS first_at, max(written_at) AS last_at,
        min(position) FILTER (WHERE is_snapshot AND position > 0) AS summary_position
      FROM toolhost_records GROUP BY conversation_id
    LOOP
      owner_name := NULL;
      opening := NULL;
      -- Besides a snapshot, a patch may have set the owner, or replaced a first message that was refused.
      FOR change IN
        SELECT position, is_snapshot, body FROM toolhost_records
        WHERE conversation_id = log.id
          AND (is_snapshot OR body LIKE '%"principal":[%' OR body LIKE '%"messages":[0,%')
        ORDER BY position
      LOOP
        BEGIN
          -- Postgres cannot decode the escape of a NUL or of a lone surrogate. So each escape is itself
          -- escaped, and a string comes out as the inside of its JSON, with chr(1) for a backslash.
          state := replace(replace(replace(replace(replace(change.body,
            '\\', chr(1)), '\"', chr(2)), '\', '\\'), chr(1), '\u0001'), chr(2), '\\\"'
          )::jsonb #> ARRAY[CASE WHEN change.is_snapshot THEN 'snapshot' ELSE 'patch' END, 'state'];
        EXCEPTION WHEN data_exception OR statement_too_complex THEN
          RAISE WARNING 'Record % of the conversation "%" cannot be read.', change.position, log.id;
          CONTINUE;
        END;
        owner_name := coalesce(
          CASE WHEN change.is_snapshot THEN state ->> 'principal' ELSE state #>> '{principal,0}' END,
          owner_name
        );
        CONTINUE WHEN change.position >= log.summary_position;
        IF change.is_snapshot THEN opening := state #> '{messages,0,content}';
        ELSIF state #> '{messages,0}' = '0' THEN opening := state #> '{messages,1,0,content}';
        END IF;
      END LOOP;

      said := CASE jsonb_typeof(opening) WHEN 'array' THEN (
        SELECT string_agg(block ->> 'text', ' ' ORDER BY place)
        FROM jsonb_array_elements(opening) WITH ORDINALITY AS blocks (block, place)
        WHERE block ->> 'type' = 'text'
      ) ELSE opening #>> '{}' END;
      -- A title is the first 80 code points, where a run of white space is one space.
      said := btrim(regexp_replace(coalesce(said, ''),
        '(?:\\[tnfr]|\\u000b|[ \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff])+', ' ', 'g'
      ));
      said := (regexp_match(left(said, 480), '^(?:\\u....|\\[^u]|[^\\]){0,80}'))[1];
      INSERT INTO toolhost_conversations (conversation_id, principal, title, created_at, updated_at)
      VALUES (log.id, replace(owner_name, chr(1), '\\'), replace(said, chr(1), '\\'),
        date_trunc('milliseconds', log.first_at), date_trunc('milliseconds', log.last_at));
    END LOOP;

    ALTER TABLE toolhost_records
      ADD FOREIGN KEY (conversation_id) REFERENCES toolhost_conversations ON DELETE CASCADE;
    DELETE FROM toolhost_pending AS call
    WHERE NOT EXISTS (SELECT FROM toolhost_conversations WHERE conversation_id = call.conversation_id);
    ALTER TABLE toolhost_pending
      ADD IF NOT EXISTS principal text COLLATE "C",
      ADD IF NOT EXISTS requested_at timestamptz(3),
      ADD FOREIGN KEY (conversation_id) REFERENCES toolhost_conversations ON DELETE CASCADE;
    -- A call has waited since the first record in which what its approver is shown follows its key.
    UPDATE toolhost_pending AS call SET principal = chat.principal, requested_at = coalesce((
      SELECT date_trunc('milliseconds', written_at) FROM toolhost_records AS record
      WHERE record.conversation_id = call.conversation_id
        AND (strpos(record.body, ':' || call_id || '","shown":') > 0
          OR strpos(record.body, '"alias":"' || call_id || '","shown":') > 0)
      ORDER BY position LIMIT 1
    ), chat.updated_at)
    FROM toolhost_conversations AS chat
    WHERE chat.conversation_id = call.conversation_id AND call.body IS NOT NULL;
  END IF;

  -- An index cannot hold text of any length, so these have the start of each owner's name.
  CREATE INDEX IF NOT EXISTS toolhost_conversations_owner
    ON toolhost_conversations (left(principal, 200), updated_at, conversation_id);
  CREATE INDEX IF NOT EXISTS toolhost_pending_owner
    ON toolhost_pending (left(principal, 200), place) WHERE body IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhost_conversations_age ON toolhost_conversations (updated_at, conversation_id);
  CREATE INDEX IF NOT EXISTS toolhost_pending_place ON toolhost_pending (place) WHERE body IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhost_records_snapshots ON toolhost_records (conversation_id, position) WHERE is_snapshot;
  IF must_migrate THEN ANALYZE toolhost_conversations, toolhost_pending; END IF;
  PERFORM set_config('search_path', caller_path, true);
END
$$;
