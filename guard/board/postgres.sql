-- The tables of a PostgreSQL board, format 1. They have the columns of
-- sqlite.sql and additions.sql, and are described in docs/guard-format.md.

CREATE TABLE guard_board (
    format   bigint NOT NULL,
    id       text   NOT NULL,
    last_run bigint NOT NULL DEFAULT 0,
    pruning  bigint NOT NULL DEFAULT 0
);

INSERT INTO guard_board (format, id) VALUES (1, md5(random()::text || clock_timestamp()::text));

CREATE TABLE guard_machines (
    name       text   NOT NULL,
    boot       text   NOT NULL,
    first_seen bigint NOT NULL,
    last_seen  bigint NOT NULL,
    PRIMARY KEY (name, boot)
);

CREATE TABLE guard_tasks (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name         text   NOT NULL UNIQUE,
    status       text   NOT NULL,
    door         text   NOT NULL,
    command      bytea  NOT NULL,
    dir          bytea  NOT NULL,
    params       text   NOT NULL,
    max_runtime  bigint NOT NULL,
    run          bigint NOT NULL,
    failures     bigint NOT NULL,
    since        bigint NOT NULL,
    note         text   NOT NULL,
    nice         bigint NOT NULL DEFAULT 0,
    max_failures bigint NOT NULL DEFAULT 0,
    retry_delay  bigint NOT NULL DEFAULT 0,
    not_before   bigint NOT NULL DEFAULT 0,
    lease        bigint NOT NULL DEFAULT 0
);

CREATE INDEX guard_queued_tasks ON guard_tasks (nice, id) WHERE status IN ('ready', 'review');

-- With a larger cache, a later run could get a lower ID than an earlier run.
CREATE SEQUENCE guard_run_ids CACHE 1;

CREATE TABLE guard_runs (
    id                bigint PRIMARY KEY,
    task              bigint NOT NULL,
    door              text   NOT NULL,
    starter           text   NOT NULL,
    command           bytea  NOT NULL,
    dir               bytea  NOT NULL,
    params            text   NOT NULL,
    max_runtime       bigint NOT NULL,
    token             text   NOT NULL,
    claimer_pid       bigint NOT NULL,
    claimer_boot      text   NOT NULL,
    claimer_namespace bigint NOT NULL,
    claimer_ticks     bigint NOT NULL,
    claimer_inode     bigint NOT NULL,
    claimed           bigint NOT NULL,
    heartbeat         bigint NOT NULL,
    expires           bigint NOT NULL,
    survived          bigint NOT NULL DEFAULT 0,
    ended             bigint NOT NULL DEFAULT 0,
    outcome           text   NOT NULL DEFAULT '',
    detail            text   NOT NULL DEFAULT '',
    settled           bigint NOT NULL DEFAULT 0,
    kept              bigint NOT NULL DEFAULT 0,
    resume            text   NOT NULL DEFAULT '',
    machine           text   NOT NULL DEFAULT '',
    lease             bigint NOT NULL DEFAULT 0,
    stop              bigint NOT NULL DEFAULT 0
);

CREATE INDEX guard_unsettled_runs ON guard_runs (task) WHERE settled = 0;

CREATE TABLE guard_spawns (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run       bigint NOT NULL,
    pid       bigint NOT NULL,
    boot      text   NOT NULL,
    namespace bigint NOT NULL,
    ticks     bigint NOT NULL,
    inode     bigint NOT NULL,
    led_group bigint NOT NULL,
    token     text   NOT NULL,
    recorded  bigint NOT NULL,
    gone      text   NOT NULL DEFAULT '',
    keeper    bigint NOT NULL DEFAULT 0
);

CREATE INDEX guard_spawns_of_run ON guard_spawns (run);

CREATE TABLE guard_events (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task   bigint NOT NULL,
    run    bigint NOT NULL,
    at     bigint NOT NULL,
    kind   text   NOT NULL,
    detail text   NOT NULL
);

CREATE INDEX guard_events_of_task ON guard_events (task, run);
