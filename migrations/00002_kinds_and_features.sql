-- +goose Up

-- Release 1's trigger refuses every update of an ended run, and so would refuse the backfill below.
DROP TRIGGER runs_frozen;

-- A repro.RunKind.
ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT '';
UPDATE runs SET kind = 'diagnosis' WHERE diagnose;
ALTER TABLE runs DROP COLUMN diagnose;

-- The features that the manifest uses, in JSON. No manifest of release 1 uses any.
ALTER TABLE reports ADD COLUMN features TEXT NOT NULL DEFAULT '[]';

CREATE TABLE sweeps (
  number        INTEGER PRIMARY KEY,
  id            TEXT NOT NULL UNIQUE,
  report_id     TEXT NOT NULL REFERENCES reports (id) ON DELETE CASCADE,
  member_id     TEXT NOT NULL REFERENCES members,
  first_plan    TEXT NOT NULL, -- a sweep.Plan, as it was asked for
  plan          TEXT NOT NULL, -- the same, with the versions that its machine listed
  agent_id      TEXT NOT NULL DEFAULT '',
  configuration TEXT NOT NULL DEFAULT '',
  result        TEXT NOT NULL DEFAULT '{}', -- a sweep.Result, once it has ended
  created       INTEGER NOT NULL,
  ended         INTEGER
) STRICT;
CREATE INDEX sweeps_report ON sweeps (report_id, number);
CREATE INDEX sweeps_open ON sweeps (number) WHERE ended IS NULL;

-- Each point of a sweep is a report that no list shows. Its parent is the swept report.
ALTER TABLE reports ADD COLUMN sweep_id TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN point TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN toolkit TEXT NOT NULL DEFAULT '';
CREATE INDEX reports_sweep ON reports (sweep_id) WHERE sweep_id <> '';

-- Only the runs that a sweep asked for count in it, and no other run of a point.
ALTER TABLE runs ADD COLUMN sweep_id TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN observed TEXT NOT NULL DEFAULT '{}'; -- a sweep.Run, once it has ended
CREATE INDEX runs_sweep ON runs (sweep_id, number) WHERE sweep_id <> '';

-- A run's row in its report's matrix, which release 1 told by the configuration alone.
ALTER TABLE runs ADD COLUMN setup TEXT NOT NULL DEFAULT '';
UPDATE runs SET setup = configuration;
-- What was known of that before the run: the value of want_configuration that asks for such a seat.
ALTER TABLE runs ADD COLUMN seat_setup TEXT NOT NULL DEFAULT '';

-- A shrink run has the run that showed the bug, and the nanoseconds that its search may take.
ALTER TABLE runs ADD COLUMN shrink_of TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN shrink_time INTEGER NOT NULL DEFAULT 0;

-- A smaller report has its original, the run that made it, and that run's repro.ShrinkResult.
ALTER TABLE reports ADD COLUMN shrunk_from TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN shrunk_by TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN shrunk TEXT NOT NULL DEFAULT '{}';
CREATE INDEX reports_shrunk ON reports (shrunk_from, number) WHERE shrunk_from <> '';

-- A fork is judged against its original. That is its parent, unless the parent is a fork with no bug of its own.
ALTER TABLE reports ADD COLUMN original TEXT NOT NULL DEFAULT '';
ALTER TABLE reports ADD COLUMN change TEXT NOT NULL DEFAULT '{}'; -- a fork.Change
ALTER TABLE reports ADD COLUMN fork_result TEXT NOT NULL DEFAULT 'null'; -- a fork.Result
ALTER TABLE reports ADD COLUMN confirmed_by TEXT NOT NULL DEFAULT '';
CREATE INDEX reports_original ON reports (original, number) WHERE original <> '';
-- A run that was queued to test a fork names the fork's run that it follows up.
ALTER TABLE runs ADD COLUMN trial TEXT NOT NULL DEFAULT '';

-- The draft whose place a report takes in lists.
ALTER TABLE reports ADD COLUMN draft TEXT NOT NULL DEFAULT '';
CREATE INDEX reports_draft ON reports (draft) WHERE draft <> '';

-- The agents that a request to run everywhere left out, as a list of store.SkippedAgent.
ALTER TABLE runs ADD COLUMN skipped TEXT NOT NULL DEFAULT 'null';

-- Release 1 did not index a run's last error lines. They are in compressed events, so the store adds them as it opens.
CREATE TABLE unindexed_runs (run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE) STRICT;
INSERT INTO unindexed_runs SELECT id FROM runs WHERE verdict <> '';

CREATE TABLE locks (
  report_id TEXT NOT NULL REFERENCES reports (id) ON DELETE CASCADE,
  packages  TEXT NOT NULL, -- a repro.Packages, sorted
  lock      TEXT NOT NULL, -- a repro.Lock
  PRIMARY KEY (report_id, packages)
) STRICT;

-- A contributor signed in through a provider, and was not invited.
ALTER TABLE members ADD COLUMN contributor INTEGER NOT NULL DEFAULT 0;

-- Only this account's machines may take the run.
ALTER TABLE runs ADD COLUMN want_owner TEXT NOT NULL DEFAULT '';
-- A contributor's machine took the run, or is to take it.
ALTER TABLE runs ADD COLUMN contributed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_contributed ON runs (submitter, started) WHERE contributed;

ALTER TABLE reports ADD COLUMN unlisted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX reports_owner ON reports (owner_id, number) WHERE owner_id IS NOT NULL;

CREATE TABLE identities (
  issuer    TEXT NOT NULL,
  subject   TEXT NOT NULL,
  member_id TEXT NOT NULL REFERENCES members,
  name      TEXT NOT NULL, -- at the provider
  PRIMARY KEY (issuer, subject)
) STRICT;
CREATE INDEX identities_member ON identities (member_id);

-- A session that began with an API token ends with it.
ALTER TABLE tokens ADD COLUMN parent_id TEXT REFERENCES tokens ON DELETE CASCADE;
CREATE INDEX tokens_parent ON tokens (parent_id);
CREATE INDEX tokens_member ON tokens (member_id, kind);

-- Replies to requests that must act once, encrypted under keys that only their clients have.
CREATE TABLE replies (
  id      BLOB PRIMARY KEY,
  sealed  BLOB NOT NULL,
  expires INTEGER NOT NULL
) STRICT;
CREATE INDEX replies_expires ON replies (expires);

-- Why a member did not approve the code.
ALTER TABLE reports ADD COLUMN rejection TEXT NOT NULL DEFAULT '';
-- The SHA-256 of an uploaded result's values and events.
ALTER TABLE reports ADD COLUMN upload_digest BLOB;

-- Each token lets a visitor cancel the runs that they asked for on another's report.
CREATE TABLE run_tokens (
  run_id TEXT NOT NULL UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
  hash   BLOB NOT NULL
) STRICT;
CREATE INDEX run_tokens_hash ON run_tokens (hash);

CREATE TABLE settings (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT;

-- The trigger names its columns, so that a later migration can backfill a new one. That migration
-- then makes the trigger again, with the new column in the list.
-- +goose StatementBegin
CREATE TRIGGER runs_frozen BEFORE UPDATE OF
  rowid, number, id, report_id, kind, state, result, verdict, uploaded, retry_of, preset_hash,
  shrink_of, shrink_time, trial, skipped,
  want_owner, contributed,
  submitter, lane, turn, want_agent, want_configuration, sweep_id, observed,
  agent_id, instance, agent_name, reporter, configuration, setup, seat_setup, created, started, ended
ON runs WHEN old.ended IS NOT NULL
BEGIN
  SELECT RAISE(ABORT, 'an ended run never changes');
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER events_frozen_on_update BEFORE UPDATE ON events
WHEN EXISTS (SELECT 1 FROM runs WHERE number IN (old.run, new.run) AND ended IS NOT NULL)
BEGIN
  SELECT RAISE(ABORT, 'an ended run never changes');
END;
-- +goose StatementEnd

-- Deleting a report passes the next two triggers, because a cascade removes each parent before its children.

-- +goose StatementBegin
CREATE TRIGGER runs_frozen_on_delete BEFORE DELETE ON runs
WHEN old.ended IS NOT NULL AND EXISTS (SELECT 1 FROM reports WHERE id = old.report_id)
BEGIN
  SELECT RAISE(ABORT, 'an ended run never changes, and is deleted only with its report');
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER events_frozen_on_delete BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM runs WHERE number = old.run AND ended IS NOT NULL)
BEGIN
  SELECT RAISE(ABORT, 'an ended run never changes, and is deleted only with its report');
END;
-- +goose StatementEnd
