package launch_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestBuy(t *testing.T) {
	type want struct {
		Asked    []string
		Later    int
		Shortage string
		TooLarge bool
		// Shortfall is the first machine that makes up for what the pool lacks.
		Shortfall *int
	}
	zero, one, two := new(0), new(1), new(2)
	inA, inB := bought("a-large 1"), bought("b-large 2")
	overZones := func(v *view.View) { v.Spec.Policy.Spread = []placement.Spread{{Key: unbounded.LabelZone, MaxSkew: 1}} }
	cases := map[string]struct {
		reason string
		pool   sketch
		grants disrupt.Grants
		want   want
	}{
		"Settled": {reason: "A pool at its size buys nothing, and its shortfall is over.", pool: poolOf(1, plain).with(shortSince(0))},
		"Short": {
			reason: "What is missing is bought at once, from the cheapest offering.",
			pool:   poolOf(3, plain),
			want:   want{Asked: run(1, 2, "cheap"), Shortfall: one},
		},
		"ShortUntilJoined": {
			reason: "The shortfall lasts while a machine that makes up for it may still fail.",
			pool:   poolOf(1, joining).with(shortSince(0)),
			want:   want{Shortfall: zero},
		},
		"FirstBatch": {
			reason: "A mistake is found out on ten machines.",
			pool:   poolOf(50),
			want:   want{Asked: run(0, 10, "cheap"), Later: 40, Shortfall: zero},
		},
		"BatchesDouble": {
			reason: "Each launch that gets a host opens two more.",
			pool:   poolOf(50, append(times(3, joining), times(7, launching)...)...).with(shortSince(0)),
			want:   want{Asked: run(10, 6, "cheap"), Later: 34, Shortfall: zero},
		},
		"Surge": {
			reason: "Replacements are launched as far as maxSurge has room.",
			pool:   poolOf(2, old, old),
			want:   want{Asked: run(2, 1, "cheap"), Later: 1, Shortfall: two},
		},
		"NoSurgeAtQuota": {
			reason: "None is while old machines go first for a quota.",
			pool:   poolOf(2, old, old), grants: disrupt.Grants{NoSurge: true},
			want: want{Later: 2, Shortfall: two},
		},
		"PlatformLimit": {
			reason: "A leaving machine counts toward limits.maxReplicas.",
			pool:   poolOf(3, pooltest.Leaving(reason.Repair)).with(limit(2)),
			want:   want{Asked: run(1, 1, "cheap"), Later: 2, Shortfall: one},
		},
		"AtItsCap": {
			reason: "A pool that rests at its cap has tried all that it can, and starts afresh.",
			pool:   poolOf(3, plain, plain).with(capped("2"), shortSince(0)),
			want:   want{Shortage: placement.ReasonCostCapReached},
		},
		"RolloutUnderACap": {
			reason: "The cap's last dollar does not go to the cheap zone, whose share of the new fleet is bought.",
			pool:   poolOf(2, inA, all(inB, old)).with(sells("a-large 1", "b-large 2"), overZones, capped("4")),
			want:   want{Later: 1, Shortage: placement.ReasonCostCapReached},
		},
		"Stranded": {
			reason: "A pool that is short, with no release to come, buys what it can afford.",
			pool:   poolOf(3, inA, all(inA, old)).with(sells("a-large 1", "b-large 2"), overZones, capped("3")),
			want:   want{Asked: run(2, 1, "a-large"), Later: 1, Shortfall: two},
		},
		"LargestFirst": {
			reason: "A stale pass then counts the first names as no smaller than they are.",
			pool:   poolOf(0).with(cores(24), sells("a-small 1", "a-large 1.9 16")),
			want:   want{Asked: []string{"0 a-large", "1 a-small"}, Shortfall: zero},
		},
		"PastTheCeiling": {
			reason: "A size that no pool may have buys nothing.",
			pool:   poolOf(view.MaxMachines+1, plain),
			want:   want{TooLarge: true},
		},
		"SoldOutMovesOn": {
			reason: "The next offering is bought in the pass that sees the failure.",
			pool:   poolOf(1, failed(soldOut)),
			want:   want{Asked: run(1, 1, "dear"), Shortfall: one},
		},
		"Probe": {
			reason: "An offering whose cool-down has ended gets one machine.",
			pool:   poolOf(3).with(cooling(failure("cheap", soldOut, time.Hour, 1))),
			want:   want{Asked: []string{"1 cheap", "2 dear", "3 dear"}, Shortfall: one},
		},
		"UntriedFirst": {
			reason: "Within one shortfall, each offering is tried once before any is tried twice.",
			pool:   poolOf(1).with(cooling(failure("cheap", soldOut, time.Hour, 1)), shortSince(0)),
			want:   want{Asked: run(1, 1, "dear"), Shortfall: zero},
		},
		"LikelyFirst": {
			reason: "After three stockouts in a zone, the pool buys in another.",
			pool:   poolOf(1).with(zones, stockouts("a-s", "a-m", "a-l")),
			want:   want{Asked: run(1, 1, "b-xl"), Shortfall: one},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			o := tc.pool.buy(t, tc.grants)
			got := want{Asked: asked(o), Later: o.Later, TooLarge: o.TooLarge, Shortfall: o.Shortfall}
			if s := o.Choice.Shortage; s != nil {
				got.Shortage = s.Reason
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestLaunchIsRecorded(t *testing.T) {
	o := poolOf(1).buy(t, disrupt.Grants{})
	if len(o.Launches) != 1 {
		t.Fatalf("got launches %+v, want one", o.Launches)
	}
	pooltest.Check(t, "The name is used up.", 1, o.Next)
	pooltest.Check(t, "Memory holds the launch.", stored.Launch{Choice: o.Launches[0].Choice, At: ago(0)}, o.Launches[0])
	pooltest.Check(t, "Memory alone gives the allocation that is asked for.", o.Machines[0].Object, o.Allocation(o.Launches[0], pooltest.ID, poolOf(1).View().Consumer))
	pooltest.Check(t, "The launch is told, and looked at again soon.", reason.Notes{
		Events: []reason.Event{{Kind: reason.MachineLaunching, Machine: pooltest.ID + "-0", Detail: reason.Detail{Kind: reason.ClassOffering, Subject: "general", Value: "cheap"}}},
		Wake:   now.Add(time.Second),
	}, o.Notes)
}

func TestSwaps(t *testing.T) {
	cases := map[string]struct {
		reason string
		pool   sketch
		// want gives, for each machine that is asked for, the one whose place it takes, or -1.
		want []int
	}{
		"Granted":     {"Each new machine names the one that it replaces.", poolOf(2, dear, dear).with(surge(2)), []int{0, 1}},
		"WithinSurge": {"Swaps share maxSurge.", poolOf(2, dear, dear), []int{0}},
		"ShortFirst":  {"A pool that is short buys what it lacks, and no swap.", poolOf(3, dear, dear).with(surge(2)), []int{-1}},
		"Blocked":     {"None starts while a launch may exist unseen.", poolOf(2, dear, dear).with(surge(2), inFlight(stored.Launch{Seq: 2, At: ago(0)}, "cheap")), nil},
		"UnderACap":   {"Only those start that fit the cap whatever another pass has bought.", poolOf(2, dear, dear).with(surge(2), capped("6"), established), []int{0}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			cheap := tc.pool.View().Surveyed().Catalog.Lookup(key("cheap"))
			var got []int
			for _, m := range tc.pool.buy(t, disrupt.Grants{Swaps: []disrupt.Swap{
				{Of: stored.Swap{Seq: 0, Cause: reason.Consolidation}, With: cheap}, {Of: stored.Swap{Seq: 1, Cause: reason.Consolidation}, With: cheap},
			}}).Machines {
				if got = append(got, -1); m.Verdict.Swap != nil {
					got[len(got)-1] = m.Verdict.Swap.Seq
				}
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
