package teardown_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestDiscard(t *testing.T) {
	type fate struct {
		Desired bool
		Discard *stored.Discard
	}
	job := func() pooltest.Pool { return pooltest.Of(0).WithJobs(pooltest.Job(0, stored.TaskDrain, 1, time.Hour)) }
	// It finished just now.
	run := func() pooltest.Pool {
		return pooltest.Of(0).WithOperations(pooltest.Operation(0, "a", 0, 10*time.Second, unbounded.PhaseComplete))
	}
	stray := func(v *view.View) { v.Jobs[0].Referenced = false }
	decided, lingers := &stored.Discard{}, &stored.Discard{After: pooltest.StampAgo(-2 * view.CacheLag)}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		kept   bool
		memory *stored.Discard
		want   fate
	}{
		"InUse":    {reason: "What a stage keeps stays.", pool: job(), kept: true, want: fate{Desired: true}},
		"OnceMore": {reason: "Crossplane deletes only what is referred to.", pool: job(), want: fate{true, decided}},
		"Unlisted": {reason: "What no cache lists may go out of view undeleted.", pool: job().With(func(v *view.View) { v.Jobs[0].Listed = false }), want: fate{Desired: true}},
		"ReadBack": {reason: "No pass desires it again, even one with a use for it.", pool: job(), kept: true, memory: decided, want: fate{Discard: decided}},
		"Deleting": {reason: "To desire it would make it again.", pool: job().With(func(v *view.View) { v.Jobs[0].Object.Meta.DeletionTimestamp = pooltest.Now }), kept: true},
		"Stray":    {reason: "A cache may show it after it is deleted.", pool: job().With(stray), memory: decided, want: fate{Discard: &stored.Discard{Stray: pooltest.StampAgo(0)}}},
		"ReferenceLost": {
			reason: "After five minutes, Crossplane has deleted nothing.", pool: job().With(stray), memory: &stored.Discard{Stray: pooltest.StampAgo(5 * time.Minute)}, want: fate{true, decided},
		},
		"NoMemory":      {reason: "A pool that can keep no memory still cleans up.", pool: job().With(func(v *view.View) { v.Reported, v.Status.Memory = true, "" })},
		"Uncordon":      {reason: "It warns a drain that follows.", pool: pooltest.Of(0).WithJobs(pooltest.Job(0, stored.TaskUncordon, 1, time.Minute, pooltest.Completed(0))), want: fate{true, lingers}},
		"Operation":     {reason: "It stays until every pass has seen that it ran.", pool: run(), want: fate{true, lingers}},
		"FinishedSince": {reason: "That time runs from its end.", pool: run(), memory: &stored.Discard{After: pooltest.StampAgo(-time.Second)}, want: fate{true, lingers}},
		"MayBeDeleted":  {reason: "One that is made again runs again.", pool: run(), kept: true, memory: decided, want: fate{Discard: decided}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var object *unbounded.Meta
			if len(tc.pool.Jobs) > 0 {
				object = &tc.pool.Jobs[0].Object.Meta
			} else {
				object = &tc.pool.Operations[0].Object.Meta
			}
			if tc.memory != nil {
				tc.pool.With(remembering(stored.Memory{Discards: map[string]stored.Discard{stored.DiscardKey(object): *tc.memory}}))
			}
			var keep []*unbounded.Meta
			if tc.kept {
				keep = append(keep, object)
			}
			s := advance(t, tc.pool, keep...)
			got := fate{Desired: len(s.Jobs)+len(s.Operations) > 0}
			if d, ok := s.Discards[stored.DiscardKey(object)]; ok {
				got.Discard = &d
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestDiscardsWaitTheirTurn(t *testing.T) {
	p := pooltest.Of(0).WithOperations(pooltest.Operation(0, "a", 0, time.Hour, unbounded.PhaseComplete))
	for seq := range 701 {
		p.WithJobs(pooltest.Job(seq, stored.TaskLeave, 1, time.Hour))
	}
	s := advance(t, p)
	pooltest.Check(t, "Memory takes 700 Jobs and every operation; all stay desired.", []int{701, 701, 1}, []int{len(s.Discards), len(s.Jobs), len(s.Operations)})
}
