package guard_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/guard"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

var owner = guard.Identity{PID: 42, Boot: "boot", Namespace: 7, StartTicks: 500, Inode: 900}

// kernel has the processes with these identities, and no others.
func kernel(live ...guard.Identity) func(guard.Spawn) guard.Sighting {
	return func(s guard.Spawn) guard.Sighting {
		for _, id := range live {
			if id.PID == s.PID {
				return guard.Sighting{Identity: id, Exists: true}
			}
		}
		return guard.Sighting{Identity: guard.Identity{PID: s.PID, Boot: owner.Boot, Namespace: owner.Namespace}}
	}
}

func decide(t *testing.T, run guard.Run, now time.Time, seen guard.Sighting) guard.Finding {
	t.Helper()
	verdict := guard.Decide([]guard.Run{run}, now, func(guard.Spawn) guard.Sighting { return seen })
	require.Len(t, verdict, 1)
	return verdict[0]
}

func TestEveryRunAndSpawnIsLookedAt(t *testing.T) {
	other := guard.Identity{PID: 43, Boot: "boot", Namespace: 7, StartTicks: 600}
	mine, theirs := guard.Spawn{Identity: owner}, guard.Spawn{Identity: other}
	for name, history := range map[string][]guard.Run{
		"ended":       {{ID: 1, Ended: noon, Spawns: []guard.Spawn{mine}}},
		"open":        {{ID: 1, Spawns: []guard.Spawn{mine}}},
		"older spawn": {{ID: 1, Ended: noon, Spawns: []guard.Spawn{mine, theirs}}},
		"newer spawn": {{ID: 1, Ended: noon, Spawns: []guard.Spawn{theirs, mine}}},
		"older run":   {{ID: 1, Ended: noon, Spawns: []guard.Spawn{mine}}, {ID: 2, Ended: noon, Spawns: []guard.Spawn{theirs}}},
		"newer run":   {{ID: 2, Ended: noon, Spawns: []guard.Spawn{theirs}}, {ID: 1, Ended: noon, Spawns: []guard.Spawn{mine}}},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := guard.Decide(history, noon, kernel(owner))
			assert.False(t, verdict.Allowed())
			assert.Equal(t, []guard.Finding{{Run: 1, Spawn: mine, State: guard.Verified, Reason: "it is running"}}, verdict.Holders())

			verdict = guard.Decide(history, noon, kernel())
			assert.True(t, verdict.Allowed())
			assert.Empty(t, verdict.Holders())
		})
	}
	assert.True(t, guard.Check(nil).Allowed())
	assert.Empty(t, guard.Check([]guard.Run{{Ended: noon}}), "an ended run that started nothing")
}

func TestStates(t *testing.T) {
	type fixture struct {
		run  guard.Run
		s    guard.Spawn
		seen guard.Sighting
	}
	leaderGone := func(c *fixture) { c.s.Group, c.seen.Exists, c.seen.GroupAlive, c.seen.Member = true, false, true, 50 }
	const (
		running    = "it is running"
		exited     = "it has exited"
		stranger   = "another process has its PID"
		unreadable = "start times to compare are missing"
		elsewhere  = "it may be on another machine"
		member     = "PID 50 of its process group is running"
		noToken    = "PID 50, without its token"
	)
	for _, c := range []struct {
		name   string
		change func(*fixture)
		state  guard.State
		reason string
	}{
		{"same process", func(*fixture) {}, guard.Verified, running},
		{"no process", func(c *fixture) { c.seen.Exists = false }, guard.Dead, exited},
		{"zombie", func(c *fixture) { c.seen.Zombie = true }, guard.Dead, exited},
		{"same tick, other inode", func(c *fixture) { c.seen.Inode++ }, guard.Recycled, stranger},
		{"other time namespace", func(c *fixture) { c.seen.StartTicks++ }, guard.Verified, running},
		{"hidden, but for its inode", func(c *fixture) { c.seen.StartTicks = 0 }, guard.Verified, running},
		{"only an inode recorded", func(c *fixture) { c.s.StartTicks = 0 }, guard.Verified, running},
		{"no pidfs, same tick", func(c *fixture) { c.s.Inode, c.seen.Inode = 0, 0 }, guard.Verified, running},
		{"recorded without pidfs", func(c *fixture) { c.s.Inode = 0 }, guard.Verified, running},
		{"no pidfs, next tick", func(c *fixture) { c.s.Inode, c.seen.StartTicks = 0, 501 }, guard.Recycled, stranger},
		{"inode unreadable, same tick", func(c *fixture) { c.seen.Inode = 0 }, guard.Unverified, unreadable},
		{"inode unreadable, next tick", func(c *fixture) { c.seen.Inode, c.seen.StartTicks = 0, 501 }, guard.Recycled, stranger},
		{"nothing readable", func(c *fixture) { c.seen.Inode, c.seen.StartTicks = 0, 0 }, guard.Unverified, unreadable},
		{"nothing in common", func(c *fixture) { c.seen.Inode, c.s.StartTicks = 0, 0 }, guard.Unverified, unreadable},

		{"earlier boot", func(c *fixture) { c.seen.Boot, c.seen.Namespace = "next", 8 }, guard.Dead, "earlier boot"},
		{"other boot, not local", func(c *fixture) { c.seen.Boot, c.run.Local = "next", false }, guard.Unverified, elsewhere},
		{"no boot, not local", func(c *fixture) { c.s.Boot, c.seen.Boot, c.run.Local = "", "", false }, guard.Unverified, elsewhere},
		{"same boot, not said to be local", func(c *fixture) { c.run.Local = false }, guard.Verified, running},
		{"no boot recorded", func(c *fixture) { c.s.Boot, c.s.Namespace = "", 0 }, guard.Verified, running},
		{"no boot at all", func(c *fixture) { c.s.Boot, c.seen.Boot = "", "" }, guard.Verified, running},
		{"boot unreadable", func(c *fixture) { c.seen.Boot = "" }, guard.Unverified, "boot id cannot be read"},
		{"other namespace", func(c *fixture) { c.seen.Namespace, c.seen.Exists = 8, false }, guard.Unverified, "another PID namespace"},
		{"PID 0", func(c *fixture) { c.s.PID = 0 }, guard.Unverified, "no valid PID"},
		{"PID -1", func(c *fixture) { c.s.PID = -1 }, guard.Unverified, "no valid PID"},
		{"PID 1", func(c *fixture) { c.s.PID = 1 }, guard.Verified, running},
		{"highest PID", func(c *fixture) { c.s.PID = math.MaxInt32 }, guard.Verified, running},

		{"group empty", func(c *fixture) { leaderGone(c); c.seen.GroupAlive = false }, guard.Dead, exited},
		{"group that it did not lead", func(c *fixture) { leaderGone(c); c.s.Group = false }, guard.Dead, exited},
		{"member with the token", func(c *fixture) { leaderGone(c); c.seen.Marked = true }, guard.Verified, member},
		{"member without it", leaderGone, guard.Unverified, noToken},
		{"hidden member", func(c *fixture) { leaderGone(c); c.seen.Member = 0 }, guard.Unverified, "cannot be seen"},
		{"member of a zombie's group", func(c *fixture) { leaderGone(c); c.seen.Exists, c.seen.Zombie = true, true }, guard.Verified, member},
		{"member of an unreadable zombie's group", func(c *fixture) {
			leaderGone(c)
			c.seen.Exists, c.seen.Zombie, c.seen.Inode = true, true, 0
		}, guard.Unverified, noToken},
		{"group of a recycled leader", func(c *fixture) {
			leaderGone(c)
			c.seen.Exists, c.seen.Zombie, c.seen.Inode = true, true, 901
		}, guard.Recycled, stranger},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := fixture{guard.Run{Local: true}, guard.Spawn{Identity: owner}, guard.Sighting{Identity: owner, Exists: true}}
			c.change(&s)
			s.run.Spawns = []guard.Spawn{s.s}
			f := decide(t, s.run, noon, s.seen)
			assert.Equal(t, c.state, f.State)
			assert.Contains(t, f.Reason, c.reason)
			assert.Equal(t, c.state == guard.Verified || c.state == guard.Unverified, f.Holds())
		})
	}
}

func TestWindow(t *testing.T) {
	const s, ns = time.Second, time.Nanosecond
	never := time.Time{}
	at := noon.Add
	for _, c := range []struct {
		name                               string
		claimed, started, recorded, actual time.Time
		slack                              time.Duration
		want                               guard.State
	}{
		{"opens", noon, never, noon, at(-s), 0, guard.Verified},
		{"just before it opens", noon, never, noon, at(-s - ns), 0, guard.Recycled},
		{"long before it opens", noon, never, noon, at(-30 * s), 0, guard.Recycled},
		{"closes", noon, never, at(s), at(3 * s), 2 * s, guard.Verified},
		{"just after it closes", noon, never, at(s), at(3*s + ns), 2 * s, guard.Recycled},
		{"lag of 8 s", noon, never, at(8 * s), noon, 0, guard.Verified},
		{"lag of 20 s", noon, never, at(20 * s), noon, 0, guard.Verified},
		{"late start after a lag", noon, never, at(20 * s), at(20 * s), 0, guard.Verified},
		{"reading that may be early", noon, never, noon, at(-3 * s), 2 * s, guard.Verified},
		{"earlier than its error explains", noon, never, noon, at(-3*s - ns), 2 * s, guard.Recycled},
		{"start time for a claim time", never, noon, at(8 * s), noon, 0, guard.Verified},
		{"stranger before the start time", never, noon, at(8 * s), at(-2 * s), 0, guard.Recycled},
		{"claim time before a start time", noon, at(8 * s), at(8 * s), noon, 0, guard.Verified},
		{"unreadable start time", noon, never, noon, never, 0, guard.Unverified},
		{"no claim or start time", never, never, noon, noon, 0, guard.Unverified},
		{"no time of record", noon, never, never, noon, 0, guard.Unverified},
		{"clock set back", noon, never, at(-time.Hour), noon, 0, guard.Unverified},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := guard.Run{Local: true, Claimed: c.claimed, Started: c.started,
				Spawns: []guard.Spawn{{Identity: guard.Identity{PID: 42}, Recorded: c.recorded}}}
			f := decide(t, run, noon, guard.Sighting{Identity: owner, Exists: true, Started: c.actual, Slack: c.slack})
			assert.Equal(t, c.want, f.State)
		})
	}
}

func TestShortcut(t *testing.T) {
	unreadable := guard.Sighting{Identity: guard.Identity{Boot: "boot", Namespace: 7}, Exists: true}
	for _, c := range []struct {
		name       string
		ended      time.Time
		limit, age time.Duration
		seen       guard.Sighting
		waived     bool
	}{
		{"runtime has passed", noon, time.Hour, time.Hour, unreadable, true},
		{"shortest runtime", noon, 1, time.Hour, unreadable, true},
		{"not yet", noon, time.Hour, time.Hour - 1, unreadable, false},
		{"no maximum", noon, 0, 1000 * time.Hour, unreadable, false},
		{"open run", time.Time{}, time.Hour, 1000 * time.Hour, unreadable, false},
		{"verified owner", noon, time.Hour, 1000 * time.Hour, guard.Sighting{Identity: owner, Exists: true}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := guard.Run{Claimed: noon.Add(-time.Hour), Ended: c.ended, MaxRuntime: c.limit, Spawns: []guard.Spawn{{Identity: owner}}}
			f := decide(t, run, noon.Add(c.age), c.seen)
			assert.Equal(t, c.waived, f.Waived)
			assert.Equal(t, !c.waived, f.Holds())
			assert.False(t, f.State.Gone(), "a waiver proves nothing")
		})
	}
}

func TestClaimWithNoPID(t *testing.T) {
	alive, dead := kernel(owner)(guard.Spawn{Identity: owner}), kernel()(guard.Spawn{Identity: owner})
	bare := guard.Identity{PID: 42}
	for _, c := range []struct {
		name    string
		claimer guard.Identity
		gated   bool
		seen    guard.Sighting
		state   guard.State
		want    string
	}{
		{"unknown claimer", guard.Identity{}, true, dead, guard.Unverified, "may be starting a worker"},
		{"live claimer", owner, true, alive, guard.Unverified, "may be starting a worker"},
		{"dead claimer, no gate", owner, false, dead, guard.Unverified, "may have started a worker before it died"},
		{"dead claimer, gate", owner, true, dead, guard.Dead, "died before it started anything"},
		{"earlier boot, no gate", owner, false, guard.Sighting{Identity: guard.Identity{Boot: "next"}}, guard.Dead, "earlier boot"},
		{"old claimer known by PID", bare, true, guard.Sighting{Exists: true, Started: noon.AddDate(-1, 0, 0)}, guard.Unverified, "may be starting"},
		{"its PID reused", bare, true, guard.Sighting{Exists: true, Started: noon.Add(time.Minute)}, guard.Dead, "died before"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := decide(t, guard.Run{ID: 3, Local: true, Claimed: noon, MaxRuntime: 1, Claimer: c.claimer, Gated: c.gated}, noon.Add(time.Hour), c.seen)
			assert.Equal(t, guard.Finding{Run: 3, State: c.state, Reason: f.Reason}, f)
			assert.Contains(t, f.Reason, c.want)
			assert.Equal(t, "run 3 ("+f.Reason+")", f.String())
		})
	}
}
