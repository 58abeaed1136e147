-- These statements extend the tables of sqlite.sql, both in a new board and in a
-- board that the first release wrote. They only add, so processes of that
-- release that have the board open keep working.

ALTER TABLE tasks ADD COLUMN nice         INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN max_failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN retry_delay  INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN not_before   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN lease        INTEGER NOT NULL DEFAULT 0;

CREATE INDEX queued_tasks ON tasks (nice, id) WHERE status IN ('ready', 'review');

ALTER TABLE runs ADD COLUMN kept    INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN resume  TEXT    NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN machine TEXT    NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN lease   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN stop    INTEGER NOT NULL DEFAULT 0;

ALTER TABLE spawns ADD COLUMN keeper INTEGER NOT NULL DEFAULT 0;

CREATE TABLE board (
    last_run INTEGER NOT NULL,
    pruning  INTEGER NOT NULL
) STRICT;

INSERT INTO board VALUES (0, 0);

DROP TRIGGER events_are_not_removed;

CREATE TRIGGER events_are_not_removed BEFORE DELETE ON events WHEN (SELECT pruning FROM board) = 0
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
