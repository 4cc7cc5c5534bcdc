package placement_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
)

func TestTradeUp(t *testing.T) {
	classes := one(offering("a", "0.30"), offering("b", "0.60"), offering("c", "0.90"))
	short := func(limit, have string) situation {
		return situation{policy: placement.Policy{Caps: capOf(limit)}, classes: classes, target: replicas(9), have: have}
	}
	cases := map[string]struct {
		reason    string
		args      situation
		protected []int
		want      string
	}{
		"DearestGoes": {
			reason: "The machine that costs most for what it gives makes way for several.",
			args:   short("1.80", "a c b"),
			want:   "1 for a, Consolidation: maxHourlyCost keeps the pool short, and its 0.90 USD an hour buys more of c/a",
		},
		"Protected": {
			reason: "Only a machine that may move is given up.",
			args:   short("1.80", "a c b"), protected: []int{1},
			want: "2 for a, Consolidation: maxHourlyCost keeps the pool short, and its 0.60 USD an hour buys more of c/a",
		},
		"NoCap":      {reason: "A pool without a cap is not short for money.", args: situation{classes: classes, target: replicas(9), have: "c"}},
		"NothingWon": {reason: "A pool of the cheapest machines stays as it is.", args: short("0.89", "a a")},
		"OneForOne": {
			reason: "A cheaper machine that leaves the pool as short is no gain.",
			args:   situation{policy: placement.Policy{Caps: capOf("0.50")}, classes: threeZones(), target: replicas(2), have: "c"},
		},
		"CheapIsCooling": {
			reason: "No machine is given up for what cannot be launched.",
			args:   situation{policy: placement.Policy{Caps: capOf("0.90")}, classes: classes, target: replicas(9), have: "c", limits: limits{key("a"): {}}},
		},
		"Capacity": {
			reason: "One machine that gives more for the same money is a gain.",
			args: situation{
				policy: placement.Policy{Caps: capOf("0.50")}, target: cores(64), have: "a",
				classes: one(offering("a", "0.50"), offering("b", "0.50", cpus(16))),
			},
			want: "0 for b, Consolidation: maxHourlyCost keeps the pool short, and its 0.50 USD an hour buys more of c/b",
		},
		"LosesAResource": {
			reason: "More of one resource does not make up for less of another.",
			args: situation{
				policy: placement.Policy{Caps: capOf("0.50")}, target: placement.Resources{"cpu": 64000, gpu: 8}, have: "a",
				classes: one(offering("a", "0.50", has(gpu, "1")), offering("b", "0.50", cpus(64))),
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			// A machine is the same value in both lists, as in the planner.
			p.Billed = slices.Clone(p.Have)
			have, movable := slices.Clone(p.Have), slices.Repeat([]bool{true}, len(p.Have))
			for _, i := range tc.protected {
				movable[i] = false
			}
			var got string
			if s, ok := placement.TradeUp(p, movable); ok {
				got = fmt.Sprintf("%d for %s, %s: %s", s.Index, s.With.Offering, s.Cause, s.Message)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if !slices.Equal(have, p.Have) || !slices.Equal(have, p.Billed) {
				t.Error("the problem's machines were changed")
			}
		})
	}
}
