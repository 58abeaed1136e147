package board

// This file has every query that reads or changes a board. Both databases run
// the same queries, after replacing the names in braces:
//
//	{lock}       locks the selected rows, in a write transaction
//	{skip}       is like {lock}, but skips rows that are already locked
//	{clock}      is added to an argument to give the time; see [tx.clockArg]
//	{next run}   is the ID for a new run
//	{unsettled}  makes the query use the index of unsettled runs
//
// The SQL that creates and recognizes a board is in sqlite.go and postgres.go.

const selectClock = `SELECT {clock} + ?`

// Each query for tasks ends its rows with the time and with an ID for a new run,
// or 0. That saves a claim two round trips to the server.
const (
	taskColumns = `id, name, status, door, command, dir, params, max_runtime, run, failures, since, note,
		-nice AS priority, max_failures, retry_delay, not_before, lease`
	selectTasks = `SELECT ` + taskColumns + `, {clock} + ?, 0 FROM tasks `
	// The subquery makes sure that the task is locked before the ID is chosen,
	// so that the IDs of a task's runs rise.
	selectForClaim = `SELECT task.*, {clock} + ?, {next run} FROM (SELECT ` + taskColumns + ` FROM tasks `

	taskByName     = selectTasks + `WHERE name = ? {lock}`
	taskByRun      = selectTasks + `WHERE id = (SELECT task FROM runs WHERE id = ?) {lock}`
	taskToClaim    = selectForClaim + `WHERE name = ? {lock}) AS task`
	unsettledTasks = selectTasks + `WHERE id IN (SELECT task FROM runs {unsettled} WHERE settled = 0) ORDER BY id`
	// The statuses are given as one string, such as " ready done ".
	pageOfTasks = selectTasks + `WHERE id > ? AND substr(name, 1, ?) = ?
		AND (? = 0 OR ? LIKE '% ' || status || ' %') ORDER BY id LIMIT ?`

	// These find the next task in the queue. They are separate because SQLite
	// would not seek to (nice, id) > (?, ?), but scan all tasks of that priority.
	selectQueued = selectForClaim + `WHERE status IN ('ready', 'review') AND not_before <= {clock} + ?
		AND (? = 1 OR length(command) > 0) `
	nextOfSamePriority  = selectQueued + `AND nice = ? AND id > ? ORDER BY nice, id LIMIT 1 {skip}) AS task`
	nextOfLowerPriority = selectQueued + `AND nice > ? ORDER BY nice, id LIMIT 1 {skip}) AS task`

	// A new task has an empty status until moveTask gives it one.
	insertTask = `INSERT INTO tasks (name, status, door, command, dir, params, max_runtime, run, failures, since, note)
		VALUES (?, '', '', ?, ?, '{}', 0, 0, 0, 0, '') ON CONFLICT (name) DO NOTHING`
	defineTask = `UPDATE tasks SET command = ?, dir = ?, params = ?, max_runtime = ?,
		nice = ?, max_failures = ?, retry_delay = ?, lease = ? WHERE id = ?`
	moveTask = `UPDATE tasks SET status = ?, door = ?, run = ?, failures = ?, since = ?, note = ?, not_before = ?
		WHERE id = ?`

	unsettledTaskIDs = `SELECT task FROM runs {unsettled} WHERE settled = 0`
	// These are the tasks that have a run of this machine or a lease that may have expired.
	tasksToReview = `SELECT name FROM tasks WHERE id IN (SELECT task FROM runs {unsettled}
		WHERE settled = 0 AND (machine = ? OR lease > 0 AND heartbeat + lease < {clock} + ?)) ORDER BY id`
	tasksOfMachine = `SELECT name FROM tasks
		WHERE id IN (SELECT task FROM runs {unsettled} WHERE settled = 0 AND machine = ?) ORDER BY id`
)

const (
	selectRuns = `SELECT id, door, starter, command, dir, params, max_runtime, token,
		claimer_pid, claimer_boot, claimer_namespace, claimer_ticks, claimer_inode,
		claimed, heartbeat, expires, survived, ended, outcome, detail, settled, kept, resume, machine, lease, stop
		FROM runs `
	runByID       = selectRuns + `WHERE id = ?`
	unsettledRuns = selectRuns + `WHERE task = ? AND settled = 0 ORDER BY id`
	// Using the log's index spares each claim the cost of another index on runs.
	runsOfTask      = selectRuns + `WHERE id IN (SELECT run FROM events WHERE task = ?) ORDER BY id`
	unsettledTokens = `SELECT token FROM runs {unsettled} WHERE settled = 0`

	insertRun = `INSERT INTO runs (id, task, door, starter, command, dir, params, max_runtime, token,
		claimer_pid, claimer_boot, claimer_namespace, claimer_ticks, claimer_inode,
		claimed, heartbeat, expires, kept, resume, machine, lease)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	renewRun     = `UPDATE runs SET heartbeat = ?, expires = ? WHERE id = ?`
	extendRun    = `UPDATE runs SET expires = ? WHERE id = ?`
	markSurvived = `UPDATE runs SET survived = ? WHERE id = ?`
	requestStop  = `UPDATE runs SET stop = 1 WHERE id = ?`
	endRun       = `UPDATE runs SET ended = ?, outcome = ?, detail = ? WHERE id = ?`
	setSettled   = `UPDATE runs SET settled = ? WHERE id = ?`

	spawnsOfRun = `SELECT id, pid, boot, namespace, ticks, inode, led_group, token, recorded, gone, keeper
		FROM spawns WHERE run = ? ORDER BY id`
	insertSpawn = `INSERT INTO spawns (run, pid, boot, namespace, ticks, inode, led_group, token, recorded, keeper)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	markSpawnGone = `UPDATE spawns SET gone = ? WHERE id = ?`
	markAllGone   = `UPDATE spawns SET gone = ? WHERE run = ? AND gone = ''`
)

const (
	eventsOfTask = `SELECT at, run, kind, detail FROM events WHERE task = ? ORDER BY id`
	insertEvent  = `INSERT INTO events (task, run, at, kind, detail) VALUES (?, ?, ?, ?, ?)`
	eventOfKind  = `SELECT 1 FROM events WHERE task = ? AND run = ? AND kind = ? LIMIT 1`
	sameEvent    = `SELECT 1 FROM events WHERE task = ? AND run = ? AND kind = ? AND detail = ? LIMIT 1`
	eventAt      = `SELECT 1 FROM events WHERE task = ? AND run = ? AND kind = ? AND at = ? LIMIT 1`
)

// Each query that prunes covers a range of IDs, and returns a row for each row
// that it deletes.
const (
	nextRunID   = `SELECT id FROM runs WHERE id >= ? ORDER BY id LIMIT 1`
	nextSpawnID = `SELECT id FROM spawns WHERE id >= ? ORDER BY id LIMIT 1`
	nextEventID = `SELECT id FROM events WHERE id >= ? ORDER BY id LIMIT 1`
	nextTaskID  = `SELECT id FROM tasks WHERE id >= ? ORDER BY id LIMIT 1`

	pruneRuns   = `DELETE FROM runs WHERE id BETWEEN ? AND ? AND settled = 1 AND ended < ? RETURNING 1`
	pruneSpawns = `DELETE FROM spawns WHERE id BETWEEN ? AND ?
		AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = spawns.run) RETURNING 1`
	pruneEvents = `DELETE FROM events WHERE id BETWEEN ? AND ? AND (run <> 0 OR at < ?)
		AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = events.run) RETURNING 1`
	pruneTasks = `DELETE FROM tasks WHERE id BETWEEN ? AND ? AND status = 'done' AND since < ?
		AND NOT EXISTS (SELECT 1 FROM events WHERE events.task = tasks.id) RETURNING 1`

	// SQLite would reuse the ID of the newest run once that run is deleted.
	rememberLastRun = `UPDATE board SET last_run = (SELECT max(id) FROM runs)
		WHERE last_run < (SELECT max(id) FROM runs)`
	setPruning = `UPDATE board SET pruning = ?`
)

// Only a PostgreSQL board has machines.
const (
	bootsOfMachine = `SELECT boot, first_seen, last_seen FROM machines WHERE name = ?`
	insertBoot     = `INSERT INTO machines (name, boot, first_seen, last_seen) VALUES (?, ?, ?, ?)
		ON CONFLICT DO NOTHING`
	touchBoot = `UPDATE machines SET last_seen = ?
		WHERE (name, boot) IN (SELECT name, boot FROM machines WHERE name = ? AND boot = ? {skip})`
	lastHeard = `SELECT coalesce(max(last_seen), 0), (extract(epoch FROM pg_postmaster_start_time()) * 1e9)::bigint
		FROM machines WHERE name = ? AND boot = ?`
	forgetMachine = `DELETE FROM machines WHERE name = ?`
	pruneMachines = `DELETE FROM machines WHERE last_seen < ?
		AND NOT EXISTS (SELECT 1 FROM runs WHERE settled = 0 AND runs.machine = machines.name)`
)
