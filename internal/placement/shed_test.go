package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func members(offers []*placement.Offer) []placement.Member {
	ms := make([]placement.Member, len(offers))
	for i, o := range offers {
		ms[i].Offer = o
	}
	return ms
}

func TestShed(t *testing.T) {
	type policy = placement.Policy
	shapes := one(offering("a-4", "0.20", cpus(4)), offering("a-16", "0.70", cpus(16)), offering("b-4", "0.25", cpus(4)))
	mixed := one(offering("a", "0.30"), offering("a-spot", "0.10", spot), offering("b", "0.90"), offering("b-spot", "0.15", spot))
	ranked := []*unbounded.Class{class("first", offering("a", "0.50"), offering("b", "0.60")), class("second", offering("a-second", "0.10"))}

	cases := map[string]struct {
		reason string
		args   situation
		tiers  map[int]int
		fixed  []int
		want   []int
	}{
		"NothingToSpare": {
			reason: "A pool at or below its size keeps everything.",
			args:   situation{classes: threeZones(), have: "a b", target: replicas(2)},
		},
		"CostliestThenNewest": {
			reason: "The dearest machine goes first, and of equals the later.",
			args:   situation{classes: threeZones(), have: "a c a b", target: replicas(1)},
			want:   []int{1, 3, 2},
		},
		"BalanceBeforeCost": {
			reason: "The fullest zone gives up machines, although they are the cheapest.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), have: "a a a b c", target: replicas(3)},
			want:   []int{2, 1},
		},
		"TierBeforeBalance": {
			reason: "A machine that is marked goes, whatever that does to the spread.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), have: "a a a b c", target: replicas(4)},
			tiers:  map[int]int{3: -1},
			want:   []int{3},
		},
		"FixedStays": {
			reason: "A fixed machine is never picked, even if the pool stays too large.",
			args:   situation{classes: threeZones(), have: "a c", target: replicas(0)},
			fixed:  []int{1},
			want:   []int{0},
		},
		"SpotShare": {
			reason: "Cheap spot goes, so that the on-demand base stays.",
			args:   situation{policy: policy{Spot: share(100, 2, true)}, classes: bothTypes(), have: "a a a-spot a-spot", target: replicas(2)},
			want:   []int{3, 2},
		},
		"SpreadAndShareTogether": {
			reason: "Of the two pairs that keep both rules, the cheaper stays.",
			args: situation{
				policy: policy{Spread: relax(1), Spot: share(50, 0, true)}, classes: mixed, have: "a a-spot b b-spot", target: replicas(2),
			},
			want: []int{1, 2},
		},
		"PrioritizedKeepsThePreferredClass": {
			reason: "The class that is listed last goes first, although it is the cheaper.",
			args:   situation{policy: policy{Prioritized: true}, classes: ranked, have: "b a-second a", target: replicas(1)},
			want:   []int{1, 0},
		},
		"ClassOrderNeedsPrioritized": {
			reason: "Otherwise price alone decides.",
			args:   situation{classes: ranked, have: "b a-second a", target: replicas(1)},
			want:   []int{0, 2},
		},
		"BalanceBeforeClass": {
			reason: "A preferred machine goes if the spread needs the other.",
			args:   situation{policy: policy{Prioritized: true, Spread: relax(1)}, classes: ranked, have: "b b a-second", target: replicas(2)},
			want:   []int{1},
		},
		"ClassBeforeCurrency": {
			reason: "A preferred class stays whatever it is priced in.",
			args: situation{
				policy: policy{Prioritized: true}, have: "a-second a-yen a", target: replicas(2),
				classes: []*unbounded.Class{class("first", offering("a", "0.50"), offering("a-yen", "90 JPY")), ranked[1]},
			},
			want: []int{0},
		},
		"UnlabelledFirst": {
			reason: "A machine in no zone does nothing for the spread.",
			args: situation{
				policy: policy{Spread: relax(1)}, classes: one(offering("a", "0.50"), offering("x", "0.10", zoneless)), have: "x a a", target: replicas(2),
			},
			want: []int{0},
		},
		"CapacityStaysCovered": {
			reason: "The dear machine cannot be spared, so small ones go.",
			args:   situation{classes: shapes, have: "a-16 a-4 a-4", target: cores(15)},
			want:   []int{2, 1},
		},
		"CapacityKeepsItsSpread": {
			reason: "A machine that only the spread needs stays, or the pool would buy it again.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: shapes, have: "a-16 a-16 b-4", target: cores(32)},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			ms := members(p.Have)
			for i, tier := range tc.tiers {
				ms[i].Tier = tier
			}
			for _, i := range tc.fixed {
				ms[i].Fixed = true
			}
			if diff := cmp.Diff(tc.want, placement.Shed(p.Catalog, p.Target, ms)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestOrderTakesZonesInTurn(t *testing.T) {
	p := situation{policy: placement.Policy{Spread: relax(1)}, classes: threeZones(), have: "a a b b c c"}.problem()
	ms := members(p.Have)
	ms[0].Fixed = true
	if diff := cmp.Diff([]int{5, 3, 1, 4, 2}, placement.Order(p.Catalog, replicas(6), ms)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
