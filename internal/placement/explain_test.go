package placement_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestExplain(t *testing.T) {
	type policy = placement.Policy
	cases := map[string]struct {
		reason string
		args   situation
		want   []string
	}{
		"Obstacles": {
			reason: "The winner comes first, then those it beat, then those that could not run.",
			args: situation{
				policy: policy{Resources: placement.Resources{"memory": 24 * gi}, Caps: capOf("5")}, target: replicas(2),
				classes: one(
					offering("a", "0.20", has("memory", "16Gi"), reserved("memory", "1400Mi")), offering("b", "0.10", spot),
					offering("c", "0.10", soldOut), offering("d", "0.10", expired), offering("e", ""), offering("f", "0.10 EUR"),
					offering("g", "0.45"), offering("g-twin", "0.50", instanceType("g")), offering("h", "0.40"), offering("i", "0.40"),
				),
			},
			want: []string{
				"2 h: the cheapest offering that fits",
				"0 i: c/h costs the same, and comes first",
				"0 g: costs 0.05 USD more than c/h",
				"0 a: memory: needs 24Gi, has 14.6Gi after overhead",
				"0 b: spot capacity, which needs placement.spot",
				`0 c: its availability is "Unavailable"`,
				"0 d: its listing has expired",
				"0 e: no price, and the cap is in USD",
				"0 f: priced in EUR, and the cap is in USD",
				"0 g-twin: it has the same labels as g, which Unbounded would take instead",
			},
		},
		"SpreadAndSpot": {
			reason: "A cheap offering that goes unused names the rule that is in its way.",
			args: situation{
				policy: policy{Spread: relax(1), Spot: share(50, 0, true)}, target: replicas(2),
				classes: one(offering("a", "0.20"), offering("a-spot", "0.10", spot), offering("b", "0.90"), offering("b-spot", "0.15", spot)),
			},
			want: []string{
				"1 b-spot: the cheapest spot offering that fits in b",
				"1 a: the cheapest on-demand offering that fits in a",
				"0 a-spot: the spread leaves no place for it without a worse choice elsewhere",
				"0 b: costs 0.70 USD more than c/a",
			},
		},
		"DearSpot": {
			reason: "Spot that is passed over for its price names the on-demand offering that undercuts it.",
			args: situation{
				policy: policy{Spot: share(100, 0, true)}, target: replicas(1),
				classes: one(offering("a", "0.40"), offering("a-spot", "0.50", spot)),
			},
			want: []string{"1 a: the cheapest on-demand offering that fits", "0 a-spot: spot that costs more than c/a does on demand"},
		},
		"Prioritized": {
			reason: "Class order explains a dearer choice, and a class with nothing to offer is listed.",
			args: situation{
				policy: policy{Prioritized: true}, target: replicas(1),
				classes: []*unbounded.Class{class("first", offering("a", "0.50")), class("second", offering("b", "0.30")), class("third")},
			},
			want: []string{"1 a: the most preferred offering that fits", "0 b: class first is listed earlier", "0 : the class lists no offering"},
		},
		"Limits": {
			reason: "Cool-downs and probes give the failure behind them.",
			args: situation{classes: threeZones(), target: replicas(2), limits: limits{
				key("a"): {Reason: "InsufficientCapacity"}, key("b"): {Max: 1, Reason: "Evicted"},
			}},
			want: []string{"1 b: a probe after Evicted", "1 c: the next best offering that fits", "0 a: cooling down after InsufficientCapacity"},
		},
		"Short": {
			reason: "In a pool that is short, each candidate says what bars it.",
			args:   situation{policy: policy{Spread: wait(1), Caps: capOf("0.75")}, classes: threeZones(), target: replicas(3), have: "a b"},
			want: []string{
				"0 a: a has all the machines that maxSkew 1 allows",
				"0 b: b has all the machines that maxSkew 1 allows",
				"0 c: one more would pass maxHourlyCost of 0.75 USD",
			},
		},
		"Capacity": {
			reason: "A mix is judged whole.",
			args: situation{target: placement.Resources{gpu: 4}, classes: one(
				offering("a", "0.10"), offering("b", "1.00", has(gpu, "1")), offering("c", "3.50", has(gpu, "4")),
			)},
			want: []string{
				"1 c: part of the cheapest mix that covers the capacity",
				"0 a: it has none of the resources that capacity names",
				"0 b: no cheaper mix that covers the capacity includes it",
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			// What waits for a later batch is explained too.
			p.Room = 1
			var got []string
			for _, v := range placement.Explain(p, placement.Choose(p)) {
				got = append(got, fmt.Sprintf("%d %s: %s", v.Chosen, v.Offering, v.Reason))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestEveryOfferingGetsAReason(t *testing.T) {
	for seed := range uint64(1000) {
		s := randomSituation(rand.New(rand.NewPCG(seed, 6)))
		p := s.problem()
		choice := placement.Choose(p)
		offerings, chosen := 0, 0
		for _, c := range s.classes {
			offerings += len(c.Status.Offerings)
		}
		verdicts := placement.Explain(p, choice)
		for _, v := range verdicts {
			if chosen += v.Chosen; v.Reason == "" || (v.Chosen > 0 && !v.Candidate) {
				t.Errorf("seed %d: %+v", seed, v)
			}
		}
		if len(verdicts) != offerings || chosen != len(choice.Plan()) {
			t.Errorf("seed %d: %d verdicts on %d offerings choose %d of %d machines", seed, len(verdicts), offerings, chosen, len(choice.Plan()))
		}
	}
}
