package launch_test

import (
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// inFlight puts a launch of that offering into memory.
func inFlight(l stored.Launch, offering string) change {
	return remembers(func(m *stored.Memory) {
		m.Purchases = m.Clone()
		l.Choice = m.Remember(stored.Choice{Class: unbounded.Ref{Name: "general", UID: "class"}, Offering: offering}, view.Template{})
		m.Launches, m.Next = append(m.Launches, l), max(m.Next, l.Seq+1)
	})
}

// TestStaleView covers launches that memory and the caches disagree about.
func TestStaleView(t *testing.T) {
	type want struct {
		Asked []string
		// Open are the launches in memory that are asked for or seen, and Idle the rest.
		Open, Idle []int
		Next       int
		// Cooling lists offerings and their reasons.
		Cooling []string
	}
	recent := func(seq int) stored.Launch { return stored.Launch{Seq: seq, At: ago(10 * time.Second)} }
	idle := func(d time.Duration) stored.Launch { return stored.Launch{At: ago(2 * time.Minute), Idle: ago(d)} }
	forgets := remembers(func(m *stored.Memory) { m.Next = 0 })
	unlisted := func(v *view.View) { v.Allocations[0].Listed = false }
	unseen := func(seq int) change {
		return func(v *view.View) { v.Allocations = slices.Delete(v.Allocations, seq, seq+1) }
	}
	young := all(launching, aged(5*time.Second))
	cases := map[string]struct {
		reason string
		pool   sketch
		want   want
	}{
		"AskedAgainAsItWas": {
			reason: "A launch that no cache shows keeps its offering, although a cheaper one is on sale.",
			pool:   poolOf(2).with(inFlight(recent(0), "dear")),
			want:   want{Asked: []string{"0 dear", "1 cheap"}, Open: []int{0, 1}, Next: 2},
		},
		"Listed": {
			reason: "Memory forgets a launch once a cache lists it.",
			pool:   poolOf(1, young).with(inFlight(recent(0), "cheap")),
			want:   want{Next: 1},
		},
		"OnlyReferenced": {
			reason: "One that no cache lists may drop out of view again, and is remembered.",
			pool:   poolOf(1, young).with(inFlight(recent(0), "cheap"), unlisted),
			want:   want{Open: []int{0}, Next: 1},
		},
		"NameTaken": {
			reason: "A pass that gave one name to another offering may have used the next names too.",
			pool:   poolOf(2, young).with(inFlight(recent(0), "dear"), unlisted),
			want:   want{Open: []int{0}, Next: 1},
		},
		"NoLongerWanted": {
			reason: "A launch that the size does not call for is not asked for, but may exist.",
			pool:   poolOf(0).with(inFlight(recent(0), "cheap")),
			want:   want{Idle: []int{0}, Next: 1},
		},
		"WantedAgain": {
			reason: "It is asked for again if the request is taken back.",
			pool:   poolOf(1).with(inFlight(idle(time.Minute), "dear")),
			want:   want{Asked: run(0, 1, "dear"), Open: []int{0}, Next: 1},
		},
		"CapLowered": {
			reason: "One that the cap no longer allows is not, and nothing is bought in its place while it may exist.",
			pool:   poolOf(1).with(inFlight(recent(0), "dear"), capped("1.5")),
			want:   want{Idle: []int{0}, Next: 1},
		},
		"CapStillAllows": {
			reason: "A cap that it fills exactly allows it.",
			pool:   poolOf(1).with(inFlight(recent(0), "dear"), capped("2")),
			want:   want{Asked: run(0, 1, "dear"), Open: []int{0}, Next: 1},
		},
		"PriceUnknown": {
			reason: "A cap cannot count a launch of no known price.",
			pool:   poolOf(1).with(inFlight(recent(0), "withdrawn"), capped("9")),
			want:   want{Idle: []int{0}, Next: 1},
		},
		"NeverCame": {
			reason: "After one lag it would have been seen, and the pool buys under a new name.",
			pool:   poolOf(1).with(inFlight(idle(view.CacheLag), "dear"), capped("1.5")),
			want:   want{Asked: run(1, 1, "cheap"), Open: []int{1}, Next: 2},
		},
		"NotCreated": {
			reason: "An allocation that is asked for in vain for five minutes counts as a failure.",
			pool:   poolOf(1).with(inFlight(stored.Launch{At: ago(5 * time.Minute)}, "cheap")),
			want:   want{Idle: []int{0}, Next: 1, Cooling: []string{"cheap NotCreated"}},
		},
		"SwapInFlight": {
			reason: "A swap's launch is wanted although the pool has its size.",
			pool:   poolOf(1, dear).with(inFlight(stored.Launch{Seq: 1, At: ago(0), Swap: &stored.Swap{Cause: reason.Consolidation}}, "cheap")),
			want:   want{Asked: run(1, 1, "cheap"), Open: []int{1}, Next: 2},
		},
		"ShareUnknown": {
			reason: "A pool of capacity buys no more while it cannot tell what a launch gives.",
			pool:   poolOf(0).with(cores(16), inFlight(recent(0), "withdrawn")),
			want:   want{Asked: run(0, 1, "withdrawn"), Open: []int{0}, Next: 1},
		},
		"MemoryBehindOldMachines": {
			reason: "No name is used twice.",
			pool:   poolOf(3, plain, plain).with(forgets),
			want:   want{Asked: run(2, 1, "cheap"), Open: []int{2}, Next: 3},
		},
		"Retraced": {
			reason: "A young machine that memory lacks shows a batch, whose other names get what that pass gave them.",
			pool:   poolOf(3, young, young).with(forgets, unseen(0)),
			want:   want{Asked: []string{"0 cheap", "2 cheap"}, Open: []int{0, 2}, Next: 3},
		},
		"CannotBeRetraced": {
			reason: "If that pass chose otherwise, its unseen names are left alone and nothing is bought.",
			pool:   poolOf(3, young, all(young, dear)).with(forgets, unseen(0)),
			want:   want{Idle: []int{0}, Next: 2},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			o := tc.pool.buy(t, disrupt.Grants{})
			got := want{Asked: asked(o), Next: o.Next}
			for _, l := range o.Launches {
				if l.Idle == 0 {
					got.Open = append(got.Open, l.Seq)
				} else {
					got.Idle = append(got.Idle, l.Seq)
				}
			}
			for _, c := range o.Cooldowns {
				got.Cooling = append(got.Cooling, c.Offering+" "+c.Reason)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
