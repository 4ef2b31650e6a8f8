-- The table of toolhost's ledger, version 1. Safe to run again, and from many connections at once.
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
