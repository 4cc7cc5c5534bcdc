package placement_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A situation is a pool in few words. Machines are named by their offerings.
type situation struct {
	policy  placement.Policy
	classes []*unbounded.Class
	target  placement.Resources
	have    string
	// leaving machines are billed, and count for nothing else.
	leaving string
	limits  limits
}

type limits = map[placement.Key]placement.Limit

func key(offering string) placement.Key { return placement.Key{Class: "c", Offering: offering} }

func (s situation) problem() placement.Problem {
	return placement.Problem{
		Catalog: survey(s.policy, s.classes), Target: s.target, Limits: s.limits, Room: 1000,
		Have: running(s.classes, s.have), Billed: running(s.classes, s.have+" "+s.leaving),
	}
}

func threeZones(c ...edit) []*unbounded.Class {
	return one(offering("a", "0.30"), offering("b", "0.40"), offering("c", "0.50", c...))
}

func bothTypes(edits ...edit) []*unbounded.Class {
	return one(offering("a", "0.40"), offering("a-spot", "0.10", append(edits, spot)...))
}

func share(percent, base int, fallback bool) *placement.Spot {
	return &placement.Spot{Percent: percent, OnDemandBase: base, Fallback: fallback}
}

func TestChoose(t *testing.T) {
	type policy = placement.Policy
	twoClasses := []*unbounded.Class{class("first", offering("a", "0.50")), class("second", offering("b", "0.30"))}
	shapes := one(offering("a-4", "0.22", cpus(4)), offering("a-12", "0.54", cpus(12)), offering("a-32", "1.40", cpus(32)))

	cases := map[string]struct {
		reason string
		args   situation
		want   fleet
		short  string
	}{
		"Cheapest": {
			reason: "With no other rule, every machine is the cheapest that fits after overhead.",
			args: situation{
				policy: policy{Resources: cores(8)}, target: replicas(2),
				classes: one(offering("a", "0.10", reserved("cpu", "1m")), offering("b", "0.40"), offering("c", "0.50")),
			},
			want: fleet{"b": 2},
		},
		"PricesAreNumbers": {
			reason: "Prices are not compared as text.",
			args:   situation{classes: one(offering("a", "10"), offering("b", "9.5")), target: replicas(1)},
			want:   fleet{"b": 1},
		},
		"NothingLacking": {
			reason: "A pool that has its size buys nothing, however badly it is placed.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), target: replicas(2), have: "c c"},
		},
		"PriceBeforeClassOrder": {
			reason: "LowestPrice looks across classes.",
			args:   situation{classes: twoClasses, target: replicas(1)},
			want:   fleet{"b": 1},
		},
		"ClassOrderBreaksTies": {
			reason: "At one price, the class that is listed first wins, whatever its name.",
			args:   situation{classes: []*unbounded.Class{class("z", offering("b", "0.3")), class("y", offering("a", "0.30"))}, target: replicas(1)},
			want:   fleet{"b": 1},
		},
		"Prioritized": {
			reason: "Class order comes before price.",
			args:   situation{policy: policy{Prioritized: true}, classes: twoClasses, target: replicas(2)},
			want:   fleet{"a": 2},
		},
		"PrioritizedUnderCap": {
			reason: "Reaching the size comes before class order.",
			args:   situation{policy: policy{Prioritized: true, Caps: capOf("1.10")}, classes: twoClasses, target: replicas(3)},
			want:   fleet{"a": 1, "b": 2},
		},
		"CurrenciesAreNotCompared": {
			reason: "A smaller number in a later currency, or no price at all, is no bargain.",
			args: situation{target: replicas(1), classes: []*unbounded.Class{
				class("x", offering("a", "")), class("y", offering("b", "60 JPY")), class("z", offering("c", "0.40")),
			}},
			want: fleet{"b": 1},
		},
		"Spread": {
			reason: "The odd machine goes to the cheapest zone.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), target: replicas(7)},
			want:   fleet{"a": 3, "b": 2, "c": 2},
		},
		"WideSkewIsSpent": {
			reason: "All the room that maxSkew gives goes to saving money.",
			args:   situation{policy: policy{Spread: relax(3)}, classes: threeZones(), target: replicas(6)},
			want:   fleet{"a": 3, "b": 3},
		},
		"SpreadCountsWhatRuns": {
			reason: "New machines fill the emptiest zones.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), target: replicas(6), have: "a a a b"},
			want:   fleet{"b": 1, "c": 1},
		},
		"Relax": {
			reason: "The zones that have stock stay level with each other.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(soldOut), target: replicas(6)},
			want:   fleet{"a": 3, "b": 3},
		},
		"Wait": {
			reason: "No zone gets ahead of the one that is sold out by more than maxSkew.",
			args:   situation{policy: policy{Spread: wait(1)}, classes: threeZones(soldOut), target: replicas(6)},
			want:   fleet{"a": 1, "b": 1}, short: placement.ReasonSpreadUnsatisfiable,
		},
		"MisfitsMakeNoDomain": {
			reason: "A zone in which nothing fits the template is not waited for.",
			args:   situation{policy: policy{Spread: wait(1), Resources: cores(8)}, classes: threeZones(cpus(4)), target: replicas(4)},
			want:   fleet{"a": 2, "b": 2},
		},
		"SpotIsOptIn": {
			reason: "With no spot block, a cheaper spot offering is passed over.",
			args:   situation{classes: bothTypes(), target: replicas(2)},
			want:   fleet{"a": 2},
		},
		"SpotByRequirement": {
			reason: "A requirement that names the capacity type decides it.",
			args: situation{classes: bothTypes(), target: replicas(2), policy: policy{
				Requirements: []unbounded.Requirement{{Key: unbounded.LabelCapacityType, Operator: "Exists"}},
			}},
			want: fleet{"a-spot": 2},
		},
		"SpotShare": {
			reason: "75% of the ten past the base rounds toward on-demand.",
			args:   situation{policy: policy{Spot: share(75, 2, false)}, classes: bothTypes(), target: replicas(12)},
			want:   fleet{"a": 5, "a-spot": 7},
		},
		"Fallback": {
			reason: "Missing spot is bought on demand.",
			args:   situation{policy: policy{Spot: share(50, 0, true)}, classes: bothTypes(soldOut), target: replicas(4)},
			want:   fleet{"a": 4},
		},
		"NoFallback": {
			reason: "Only the on-demand part is bought.",
			args:   situation{policy: policy{Spot: share(50, 0, false)}, classes: bothTypes(soldOut), target: replicas(4)},
			want:   fleet{"a": 2}, short: placement.ReasonSpotUnavailable,
		},
		"SpotGoesWhereItSavesMost": {
			reason: "Taking the cheapest spot machine first would leave the dear zone to on-demand.",
			args: situation{
				policy: policy{Spread: relax(1), Spot: share(50, 0, false)}, target: replicas(2),
				classes: one(offering("a", "0.20"), offering("a-spot", "0.10", spot), offering("b", "0.90"), offering("b-spot", "0.15", spot)),
			},
			want: fleet{"a": 1, "b-spot": 1},
		},
		"CapIsExact": {
			reason: "Three times 0.1 is 0.3, which it is not in binary.",
			args:   situation{policy: policy{Caps: capOf("0.3")}, classes: one(offering("a", "0.1")), target: replicas(4)},
			want:   fleet{"a": 3}, short: placement.ReasonCostCapReached,
		},
		"CapCountsLeavingMachines": {
			reason: "A machine costs money until it is released.",
			args:   situation{policy: policy{Caps: capOf("1.00")}, classes: threeZones(), target: replicas(3), leaving: "c"},
			want:   fleet{"a": 1}, short: placement.ReasonCostCapReached,
		},
		"TightestCap": {
			reason: "The pool's cap and the platform's both apply.",
			args:   situation{policy: policy{Caps: slices.Concat(capOf("9"), capOf("0.60"))}, classes: threeZones(), target: replicas(3)},
			want:   fleet{"a": 2}, short: placement.ReasonCostCapReached,
		},
		"CapBuysTheBaseFirst": {
			reason: "A pool that the cap keeps short still has its on-demand base.",
			args:   situation{policy: policy{Caps: capOf("1.00"), Spot: share(100, 2, true)}, classes: bothTypes(), target: replicas(10)},
			want:   fleet{"a": 2, "a-spot": 2}, short: placement.ReasonCostCapReached,
		},
		"Probe": {
			reason: "A cooling offering gets nothing, and one on probation a single machine.",
			args:   situation{classes: threeZones(), target: replicas(3), limits: limits{key("a"): {}, key("b"): {Max: 1}}},
			want:   fleet{"b": 1, "c": 2},
		},
		"ClassProbe": {
			reason: "The offerings of a class on probation share its one launch.",
			args:   situation{classes: threeZones(), target: replicas(3), limits: limits{key(""): {Max: 1}}},
			want:   fleet{"a": 1}, short: placement.ReasonCoolingDown,
		},
		"UntriedFirst": {
			reason: "What has failed in this shortfall waits for everything else.",
			args:   situation{classes: threeZones(), target: replicas(2), limits: limits{key("a"): {Max: 1, Last: true}}},
			want:   fleet{"b": 2},
		},
		"CheapestMix": {
			reason: "The best price for a CPU, taken throughout, would overshoot.",
			args:   situation{classes: shapes, target: cores(56)},
			want:   fleet{"a-32": 1, "a-12": 2},
		},
		"CapacityKeepsWhatRuns": {
			reason: "Only the difference is bought.",
			args:   situation{classes: shapes, target: cores(20), have: "a-4 a-4"},
			want:   fleet{"a-12": 1},
		},
		"SeveralResources": {
			reason: "GPUs come from one shape, and the remaining CPUs from a cheaper one.",
			args: situation{
				classes: one(offering("a", "0.40"), offering("a-gpu", "3.00", has(gpu, "2"))),
				target:  placement.Resources{"cpu": 32000, gpu: 3},
			},
			want: fleet{"a": 2, "a-gpu": 2},
		},
		"UnpricedCapacity": {
			reason: "With no prices, the mix that overshoots least stands for the cheapest.",
			args:   situation{classes: one(offering("a-12", "", cpus(12)), offering("a-32", "", cpus(32))), target: cores(36)},
			want:   fleet{"a-12": 3},
		},
		"CapacityWithoutFallback": {
			reason: "With no spot for sale, a pool of capacity buys its on-demand share and no more.",
			args:   situation{policy: policy{Spot: share(50, 0, false)}, classes: bothTypes(soldOut), target: cores(64)},
			want:   fleet{"a": 4}, short: placement.ReasonSpotUnavailable,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			choice := placement.Choose(tc.args.problem())
			if diff := cmp.Diff(tc.want, fleetOf(choice.Launch)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if got := reasonOf(choice.Shortage); got != tc.short {
				t.Errorf("%s\nwant shortage %q, got %v", tc.reason, tc.short, choice.Shortage)
			}
		})
	}
}

func reasonOf(s *placement.Shortage) string {
	if s == nil {
		return ""
	}
	return s.Reason
}

func TestFirstBatchIsBalanced(t *testing.T) {
	p := situation{policy: placement.Policy{Spread: relax(1)}, classes: threeZones(), target: replicas(100)}.problem()
	p.Room = 9
	choice := placement.Choose(p)
	if diff := cmp.Diff(fleet{"a": 3, "b": 3, "c": 3}, fleetOf(choice.Launch)); diff != "" || choice.Later != 91 {
		t.Errorf("want 91 for later, got %d; -want, +got:\n%s", choice.Later, diff)
	}
}

func TestCapacityPastTheCeiling(t *testing.T) {
	p := situation{classes: threeZones(), target: cores(1 << 30)}.problem()
	choice := placement.Choose(p)
	if len(choice.Launch) != 1000 || reasonOf(choice.Shortage) != placement.ReasonNothingFits {
		t.Errorf("want 1000 machines and NothingFits, got %d and %v", len(choice.Launch), choice.Shortage)
	}
}

// The spread asks for every type, and most types are too small for 1,000 machines
// to be enough.
func TestCapacityNearTheCeiling(t *testing.T) {
	p := situation{
		classes: largeCatalogue(), target: placement.Resources{"cpu": 30_000_000, "memory": 180_000 * gi},
		policy: placement.Policy{
			Spread: []placement.Spread{{Key: zoneKey}, {Key: unbounded.LabelInstanceType}}, Spot: share(30, 0, false), Caps: capOf("2000"),
		},
	}.problem()
	choice := placement.Choose(p)
	if p.Have = choice.Launch; !covered(p) || choice.Shortage != nil {
		t.Errorf("%d machines fall short: %v", len(choice.Launch), choice.Shortage)
	}
}

func TestOrderOfListsDoesNotMatter(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		s := randomSituation(r)
		explain := func() []placement.Verdict {
			p := s.problem()
			return placement.Explain(p, placement.Choose(p))
		}
		want := explain()
		r.Shuffle(len(s.classes), func(i, j int) { s.classes[i], s.classes[j] = s.classes[j], s.classes[i] })
		for _, c := range s.classes {
			slices.Reverse(c.Status.Offerings)
		}
		if diff := cmp.Diff(want, explain()); diff != "" {
			t.Fatalf("seed %d: -before, +after shuffling:\n%s", seed, diff)
		}
	}
}
