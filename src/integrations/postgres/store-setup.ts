/** Creates the tables, or migrates them. It is published, byte for byte, as `sql/store-v2.sql`. */
export const SETUP = `-- The tables of toolhost's conversation store, version 2. Safe to run again, and from many connections at once.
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
  IF (SELECT version FROM toolhost_store_version) >= 2 THEN RETURN; END IF;
  LOCK TABLE toolhost_store_version;
  IF (SELECT version FROM toolhost_store_version) >= 2 THEN RETURN; END IF;
  CREATE TABLE toolhost_conversations (
    conversation_id text COLLATE "C" PRIMARY KEY,
    principal text COLLATE "C",
    title text NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
  );
  CREATE TABLE toolhost_entries (
    conversation_id text COLLATE "C" REFERENCES toolhost_conversations ON DELETE CASCADE,
    key text COLLATE "C",
    body text NOT NULL,
    PRIMARY KEY (conversation_id, key)
  );
  INSERT INTO toolhost_conversations
  SELECT conversation_id, NULL, '', date_trunc('milliseconds', min(written_at)), date_trunc('milliseconds', max(written_at))
  FROM toolhost_records GROUP BY conversation_id;
  ALTER TABLE toolhost_records ADD FOREIGN KEY (conversation_id) REFERENCES toolhost_conversations ON DELETE CASCADE;
  ALTER TABLE toolhost_pending ADD principal text COLLATE "C", ADD requested_at timestamptz NOT NULL DEFAULT now(),
    ADD FOREIGN KEY (conversation_id) REFERENCES toolhost_conversations ON DELETE CASCADE;
  UPDATE toolhost_store_version SET version = 2;
END
$$;
`;
