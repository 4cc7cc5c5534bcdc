package size_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestGrowth(t *testing.T) {
	type outcome struct {
		Target, Reached   int64
		Deadline, Resumes time.Duration
		GivesBack         int
		Events            []reason.EventKind
	}
	const m = time.Minute
	n := func(machines int64) placement.Resources { return placement.Resources{placement.Machines: machines} }
	// The pool had reached two machines, and is asked for four unless a case says otherwise.
	grown := func(a *stored.Attempt, setbacks ...stored.Setback) pooltest.Change {
		return func(v *view.View) {
			pooltest.Remembers(func(memory *stored.Memory) {
				memory.Growth = &stored.Growth{Reached: n(2), Attempt: a, Setbacks: setbacks, Asked: stored.AskedOf(v)}
			})(v)
		}
	}
	since := func(d time.Duration) *stored.Attempt { return &stored.Attempt{From: 2, To: n(4), Since: ago(d)} }
	failed := &stored.Attempt{From: 2, To: n(4), Since: ago(11 * m), Failed: true}
	setback := func(home string, count int, left time.Duration) stored.Setback {
		return stored.Setback{Home: home, Count: count, Until: ago(-left)}
	}
	pool := func(size int64, machines ...pooltest.Trait) pooltest.Sketch {
		return pooltest.Sketched(size, machines...).With(func(v *view.View) { v.Spec.Within = 10 * m })
	}
	colocated := func(v *view.View) {
		v.Spec.Policy.Colocate = []string{unbounded.LabelZone}
		pooltest.Sells("a-x 1", "b-x 2")(v)
	}
	ready, gone, late := pooltest.Plain, pooltest.Leaving(reason.GivenBack), []reason.EventKind{reason.GrowthGivenBack}
	cases := map[string]struct {
		reason string
		pool   pooltest.Sketch
		want   outcome
	}{
		"Added":        {"What works already is no part of the growth.", pool(4, ready, ready, ready), outcome{Target: 4, Reached: 3}},
		"FirstSight":   {"The time runs from its first machine.", pool(4, ready, ready, pooltest.Joining).With(grown(&stored.Attempt{From: 2, To: n(4)})), outcome{Target: 4, Reached: 2, Deadline: 10 * m}},
		"Running":      {"It has time left.", pool(4, ready, ready, ready).With(grown(since(9 * m))), outcome{Target: 4, Reached: 2, Deadline: m}},
		"Whole":        {"All of it is ready.", pool(4, ready, ready, ready, ready).With(grown(since(10 * m))), outcome{Target: 4, Reached: 4}},
		"Late":         {"Only its own machines go.", pool(4, ready, ready, ready, pooltest.Joining).With(grown(since(10 * m))), outcome{Target: 2, Reached: 2, Resumes: 5 * m, GivesBack: 2, Events: late}},
		"LateAgain":    {"The pause doubles.", pool(4, ready, ready, ready).With(grown(since(10*m), setback("", 2, -m))), outcome{Target: 2, Reached: 2, Resumes: 20 * m, GivesBack: 1, Events: late}},
		"LateOften":    {"It stops at four hours.", pool(4, ready, ready, ready).With(grown(since(10*m), setback("", 16, -m))), outcome{Target: 2, Reached: 2, Resumes: 240 * m, GivesBack: 1, Events: late}},
		"Raised":       {"A larger request has its time afresh.", pool(5, ready, ready, ready).With(grown(since(10 * m))), outcome{Target: 5, Reached: 2, Deadline: 10 * m}},
		"Final":        {"Machines that are ready too late go all the same.", pool(4, ready, ready, ready, ready).With(grown(failed, setback("", 1, m))), outcome{Target: 2, Reached: 2, Resumes: m, GivesBack: 2}},
		"Lowered":      {"A smaller request keeps what it has.", pool(3, ready, ready, ready).With(grown(failed, setback("", 1, m))), outcome{Target: 3, Reached: 3}},
		"Waiting":      {"It waits out the setback.", pool(4, ready, ready, gone).With(grown(failed, setback("", 1, m))), outcome{Target: 2, Reached: 2, Resumes: m}},
		"Resumed":      {"And then tries again.", pool(4, ready, ready).With(grown(nil, setback("", 1, 0))), outcome{Target: 4, Reached: 2}},
		"Retried":      {"The annotation ends the wait.", pool(4, ready, ready).With(grown(nil, setback("", 1, m)), func(v *view.View) { v.Retry = "1" }), outcome{Target: 4, Reached: 2}},
		"Edited":       {"So does an edit.", pool(4, ready, ready).With(grown(nil, setback("", 1, m)), pooltest.Capped("9")), outcome{Target: 4, Reached: 2}},
		"OneLost":      {"A lost machine is replaced, with no clock.", pool(2, ready, pooltest.Leaving(reason.Repair), pooltest.Joining).With(grown(nil)), outcome{Target: 2, Reached: 2}},
		"AllLost":      {"A pool with nothing left grows from nothing.", pool(2).With(grown(nil)), outcome{Target: 2}},
		"AnotherHome":  {"Another domain is tried at once.", pool(4, gone).With(colocated, grown(nil, setback("a", 1, m))), outcome{Target: 4}},
		"NoOtherHome":  {"The first to come free is next.", pool(4).With(colocated, grown(nil, setback("a", 1, 3*m), setback("b", 1, 2*m))), outcome{Resumes: 2 * m}},
		"StaysAtHome":  {"Working machines hold the pool where it is.", pool(4, ready, ready).With(colocated, grown(nil, setback("a", 1, m))), outcome{Target: 2, Reached: 2, Resumes: m}},
		"MemoryIsLost": {"No machine that works is given back.", pool(4, ready, ready, ready).With(func(v *view.View) { v.Status.Memory = "{" }), outcome{Target: 4, Reached: 3}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, fleet := of(t, tc.pool)
			left := func(until time.Time) time.Duration { return max(until.Sub(pooltest.Now), 0) }
			g := s.Growth
			check(t, tc.reason, tc.want, outcome{s.Target[placement.Machines], g.Memory.Reached[placement.Machines], left(g.Deadline), left(g.Resumes), fleet.Count(g.GivesBack), events(s)})
		})
	}
}

func TestEarlier(t *testing.T) {
	remembers := func(inherited string, earlier int) pooltest.Change {
		return pooltest.Remembers(func(m *stored.Memory) { m.Inherited, m.Earlier = inherited, earlier })
	}
	two := pooltest.Sketched(2, pooltest.Plain, pooltest.Plain)
	for why, tc := range map[string]struct {
		pool pooltest.Sketch
		want int
	}{
		"An upgrade marks every machine.":      {two.With(remembers("", 0)), 2},
		"An edit does not unmark them.":        {two.With(remembers(stored.Edited, 1)), 1},
		"Without memory, any may be that old.": {two.With(func(v *view.View) { v.Status.Memory = "{" }), 2},
		"A pool of this release has none.":     {two, 0},
		"The mark goes with the last of them.": {pooltest.Sketched(1, pooltest.Leaving(reason.Outdated), pooltest.Plain).With(remembers(stored.Edited, 1)), 0},
	} {
		got, _ := of(t, tc.pool)
		check(t, why, tc.want, got.Earlier)
	}
}

func TestRoomForTheSurge(t *testing.T) {
	for surge, want := range map[view.Budget]int{{Value: 3}: 3, {Value: 25, Percent: true}: 20, {Value: 500}: 100} {
		s, fleet := of(t, pooltest.Sketched(0).With(pooltest.Cores(800), pooltest.Limit(100), func(v *view.View) { v.Spec.MaxSurge = surge }))
		p := s.Problem(nil, fleet, nil, nil)
		check(t, "A mix leaves room under the limit for what maxSurge adds to it.", []int{100, want}, []int{p.MaxMachines, p.Headroom})
	}
}
