-- The first tables of a SQLite board, which additions.sql extends. Both are
-- described in docs/guard-format.md. Times are nanoseconds since 1970,
-- durations are nanoseconds, and 0 means none.

CREATE TABLE tasks (
    id          INTEGER PRIMARY KEY,
    name        TEXT    NOT NULL UNIQUE,
    status      TEXT    NOT NULL,
    door        TEXT    NOT NULL,
    command     BLOB    NOT NULL,
    dir         BLOB    NOT NULL,
    params      TEXT    NOT NULL,
    max_runtime INTEGER NOT NULL,
    run         INTEGER NOT NULL,
    failures    INTEGER NOT NULL,
    since       INTEGER NOT NULL,
    note        TEXT    NOT NULL
) STRICT;

CREATE TABLE runs (
    id                INTEGER PRIMARY KEY,
    task              INTEGER NOT NULL REFERENCES tasks,
    door              TEXT    NOT NULL,
    starter           TEXT    NOT NULL,
    command           BLOB    NOT NULL,
    dir               BLOB    NOT NULL,
    params            TEXT    NOT NULL,
    max_runtime       INTEGER NOT NULL,
    token             TEXT    NOT NULL,
    claimer_pid       INTEGER NOT NULL,
    claimer_boot      TEXT    NOT NULL,
    claimer_namespace INTEGER NOT NULL,
    claimer_ticks     INTEGER NOT NULL,
    claimer_inode     INTEGER NOT NULL,
    claimed           INTEGER NOT NULL,
    heartbeat         INTEGER NOT NULL,
    expires           INTEGER NOT NULL,
    survived          INTEGER NOT NULL DEFAULT 0,
    ended             INTEGER NOT NULL DEFAULT 0,
    outcome           TEXT    NOT NULL DEFAULT '',
    detail            TEXT    NOT NULL DEFAULT '',
    settled           INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A claim finds runs through this index, so settled runs do not slow it down.
CREATE INDEX unsettled_runs ON runs (task) WHERE settled = 0;

CREATE TABLE spawns (
    id        INTEGER PRIMARY KEY,
    run       INTEGER NOT NULL REFERENCES runs,
    pid       INTEGER NOT NULL,
    boot      TEXT    NOT NULL,
    namespace INTEGER NOT NULL,
    ticks     INTEGER NOT NULL,
    inode     INTEGER NOT NULL,
    led_group INTEGER NOT NULL,
    token     TEXT    NOT NULL,
    recorded  INTEGER NOT NULL,
    gone      TEXT    NOT NULL DEFAULT ''
) STRICT;

CREATE INDEX spawns_of_run ON spawns (run);

CREATE TABLE events (
    id     INTEGER PRIMARY KEY,
    task   INTEGER NOT NULL REFERENCES tasks,
    run    INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    kind   TEXT    NOT NULL,
    detail TEXT    NOT NULL
) STRICT;

CREATE INDEX events_of_task ON events (task, run);

CREATE TRIGGER events_are_not_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;

CREATE TRIGGER events_are_not_removed BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
