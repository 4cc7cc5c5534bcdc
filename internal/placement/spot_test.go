package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestSpotIsNeverDearerThanOnDemand(t *testing.T) {
	type policy = placement.Policy
	fallback := policy{Spot: share(100, 0, true)}
	pair := func(onDemand string, edits ...edit) []*unbounded.Class {
		return one(offering("a", onDemand, edits...), offering("a-spot", "0.50", spot))
	}
	twoClasses := func(first, second unbounded.Offering) situation {
		return situation{
			policy: policy{Spot: fallback.Spot, Prioritized: true}, target: replicas(1),
			classes: []*unbounded.Class{class("first", first), class("second", second)},
		}
	}
	cases := map[string]struct {
		reason string
		args   situation
		want   fleet
	}{
		"Undercut":  {"With fallback on, the cheaper on-demand machine is bought.", situation{policy: fallback, classes: pair("0.49"), target: replicas(2)}, fleet{"a": 2}},
		"SamePrice": {"Spot that costs no more keeps its share.", situation{policy: fallback, classes: pair("0.50"), target: replicas(2)}, fleet{"a-spot": 2}},
		"NoFallback": {
			"A pool that must be spot pays what that costs.",
			situation{policy: policy{Spot: share(100, 0, false)}, classes: pair("0.10"), target: replicas(1)}, fleet{"a-spot": 1},
		},
		"RivalSoldOut": {"Only a machine that can be bought would do.", situation{policy: fallback, classes: pair("0.10", soldOut), target: replicas(1)}, fleet{"a-spot": 1}},
		"RivalOnProbation": {
			"One that may take a single launch cannot stand in for all.",
			situation{policy: fallback, classes: pair("0.10"), target: replicas(2), limits: limits{key("a"): {Max: 1}}}, fleet{"a-spot": 2},
		},
		"OtherCurrency": {"Prices in two currencies are not compared.", situation{policy: fallback, classes: pair("0.10 EUR"), target: replicas(1)}, fleet{"a-spot": 1}},
		"Unpriced":      {"Nor is an unknown price.", situation{policy: fallback, classes: pair(""), target: replicas(1)}, fleet{"a-spot": 1}},
		"OtherZone": {
			"Without a spread, any zone would do.",
			situation{policy: fallback, classes: one(offering("b", "0.10"), offering("a-spot", "0.50", spot)), target: replicas(2)}, fleet{"b": 2},
		},
		"OtherDomain": {
			"With one, only a machine in the same domain would.",
			situation{policy: policy{Spot: fallback.Spot, Spread: relax(1)}, classes: one(offering("b", "0.10"), offering("a", "0.60"), offering("a-spot", "0.50", spot)), target: replicas(2)},
			fleet{"b": 1, "a-spot": 1},
		},
		"EnoughSmallOnes": {
			"For capacity, two small machines may undercut a large one.",
			situation{policy: fallback, classes: pair("0.24", cpus(4)), target: cores(8)}, fleet{"a": 2},
		},
		"SmallOnesCostMore": {
			"That one of them costs less is not enough.",
			situation{policy: fallback, classes: pair("0.26", cpus(4)), target: cores(8)}, fleet{"a-spot": 1},
		},
		"NeededInPart": {
			"The last four CPUs cost less on demand than a second spot machine.",
			situation{policy: fallback, classes: pair("0.26", cpus(4)), target: cores(12)}, fleet{"a-spot": 1, "a": 1},
		},
		"RoomElsewhere": {
			"A spread with room to spare does not call for the dear zone.",
			situation{policy: policy{Spot: fallback.Spot, Spread: relax(2)}, classes: one(offering("b", "0.10"), offering("a-spot", "0.50", spot)), target: replicas(2)},
			fleet{"b": 2},
		},
		"LacksAResource": {
			"No number of machines without GPUs stands in for one with them.",
			situation{policy: fallback, classes: one(offering("a", "0.01"), offering("a-spot", "0.50", spot, has(gpu, "1"))), target: placement.Resources{"cpu": 8000, gpu: 1}},
			fleet{"a-spot": 1},
		},
		"LessPreferredClass": {"A class that is listed later undercuts nothing.", twoClasses(offering("a-spot", "0.50", spot), offering("a", "0.10")), fleet{"a-spot": 1}},
		"PreferredClass":     {"One that is listed earlier does.", twoClasses(offering("a", "0.10"), offering("a-spot", "0.50", spot)), fleet{"a": 1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, fleetOf(placement.Choose(tc.args.problem()).Launch)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
