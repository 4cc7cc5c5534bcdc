package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestImprove(t *testing.T) {
	type policy = placement.Policy
	pair := func(price string, edits ...edit) []*unbounded.Class {
		return one(offering("a-old", "0.40"), offering("a-new", price, edits...))
	}
	spotAt := func(price string) []*unbounded.Class {
		return one(offering("a", "0.90"), offering("a-spot", price, spot))
	}
	ranked := []*unbounded.Class{class("first", offering("a", "0.50")), class("second", offering("b", "0.40"), offering("c", "0.10"))}
	saving, allSpot := policy{MinSavingsPercent: 15}, policy{Spot: share(100, 0, true)}

	cases := map[string]struct {
		reason    string
		args      situation
		protected []int
		room      int
		// noReturns and releaseFirst change the Trades.
		noReturns, releaseFirst bool
		want                    []string
	}{
		"ConsolidationIsOptIn": {
			reason: "A bargain alone replaces nothing.",
			args:   situation{classes: pair("0.10"), have: "a-old"},
		},
		"SavesEnough": {
			reason: "Exactly minSavingsPercent is enough.",
			args:   situation{policy: saving, classes: pair("0.34"), have: "a-old"},
			want:   []string{"0 for a-new, Consolidation: c/a-new costs 0.34 USD an hour, against 0.40 USD"},
		},
		"SavesTooLittle": {
			reason: "A hair less is not.",
			args:   situation{policy: saving, classes: pair("0.340000001"), have: "a-old"},
		},
		"OtherCurrency": {
			reason: "A smaller number in another currency is no saving.",
			args:   situation{policy: saving, classes: pair("0.10 EUR"), have: "a-old"},
		},
		"Unpriced": {
			reason: "Nothing is known to be saved by leaving, or taking, an unpriced offering.",
			args:   situation{policy: saving, classes: pair(""), have: "a-old a-new"},
		},
		"LessPreferredClass": {
			reason: "A prioritized pool does not trade down its list to save money.",
			args: situation{
				policy: policy{MinSavingsPercent: 15, Prioritized: true}, have: "a",
				classes: []*unbounded.Class{class("first", offering("a", "0.50")), class("second", offering("b", "0.10"))},
			},
		},
		"SavingKeepsTheSpread": {
			reason: "The cheap zone has its share already.",
			args:   situation{policy: policy{MinSavingsPercent: 15, Spread: relax(1)}, classes: threeZones(), have: "a b c"},
		},
		"CapCountsBothMachines": {
			reason: "The new machine runs before the old one goes.",
			args:   situation{policy: policy{MinSavingsPercent: 15, Caps: capOf("0.49")}, classes: pair("0.10"), have: "a-old"},
		},
		"SmallerShapeMustCover": {
			reason: "A pool of capacity does not save by falling short.",
			args:   situation{policy: saving, classes: pair("0.10", cpus(4)), have: "a-old a-old", target: cores(12)},
			want:   []string{"1 for a-new, Consolidation: c/a-new costs 0.10 USD an hour, against 0.40 USD"},
		},
		"GreatestSavingFirst": {
			reason: "With room for one swap, the dearest machine that may move goes.",
			args:   situation{policy: saving, classes: threeZones(), have: "c b c"},
			room:   1, protected: []int{2},
			want: []string{"0 for a, Consolidation: c/a costs 0.30 USD an hour, against 0.50 USD"},
		},
		"Rebalance": {
			reason: "The fewest swaps that bring the pool within maxSkew, although they cost money.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(), have: "a a a b"},
			want:   []string{"2 for c, Rebalance: a machine in topology.kubernetes.io/zone c evens out the spread"},
		},
		"StillSoldOut": {
			reason: "There is nowhere better to go.",
			args:   situation{policy: policy{Spread: relax(1)}, classes: threeZones(soldOut), have: "a a b b"},
		},
		"TradeBack": {
			reason: "Fallback machines return to spot, one at a time while it is on probation.",
			args:   situation{policy: policy{Spot: share(100, 0, true)}, classes: bothTypes(), have: "a a", limits: limits{key("a-spot"): {Max: 1}}},
			want:   []string{"1 for a-spot, Rebalance: a spot machine brings the pool nearer its spot share"},
		},
		"ReturnsToThePreferredClass": {
			reason: "With consolidation, class order comes before any saving.",
			args:   situation{policy: policy{MinSavingsPercent: 15, Prioritized: true}, classes: ranked, have: "b"},
			want:   []string{"0 for a, Consolidation: class first is preferred to class second"},
		},
		"ReturnNeedsConsolidation": {
			reason: "Prioritized alone replaces nothing.",
			args:   situation{policy: policy{Prioritized: true}, classes: ranked, have: "b"},
		},
		"NoReturnToTheClass": {
			reason:    "Without Returns, only the price counts.",
			args:      situation{policy: policy{MinSavingsPercent: 15, Prioritized: true}, classes: ranked, have: "b"},
			noReturns: true,
			want:      []string{"0 for c, Consolidation: second/c costs 0.10 USD an hour, against 0.40 USD"},
		},
		"LeavesDearSpot": {
			reason: "Spot is given up for on demand that costs a tenth less, with or without consolidation.",
			args:   situation{policy: allSpot, classes: spotAt("1.00"), have: "a-spot"},
			want:   []string{"0 for a, Consolidation: c/a costs 0.90 USD an hour, against 1.00 USD"},
		},
		"SpotPriceWobbles": {
			reason: "A smaller difference replaces nothing, in either direction.",
			args:   situation{policy: allSpot, classes: spotAt("0.99"), have: "a-spot a"},
		},
		"DearSpotWithoutFallback": {
			reason: "A pool that must be spot stays so at any price.",
			args:   situation{policy: policy{Spot: share(100, 0, false), MinSavingsPercent: 15}, classes: spotAt("2.00"), have: "a-spot"},
		},
		"NoReturnFromDearSpot": {
			reason:    "Without Returns, dear spot stays.",
			args:      situation{policy: allSpot, classes: spotAt("2.00"), have: "a-spot"},
			noReturns: true,
		},
		"NoTradeBackForMore": {
			reason: "A fallback machine is not traded for spot that costs more than it, even if its offering is now sold out.",
			args:   situation{policy: allSpot, classes: one(offering("a", "0.40", soldOut), offering("a-spot", "0.50", spot)), have: "a"},
		},
		"ReleaseFirst": {
			reason:       "The old machine's share of a full cap pays for the new one.",
			args:         situation{policy: policy{MinSavingsPercent: 15, Caps: capOf("0.40")}, classes: pair("0.10"), have: "a-old"},
			releaseFirst: true,
			want:         []string{"0 for a-new, Consolidation: c/a-new costs 0.10 USD an hour, against 0.40 USD"},
		},
		"ReleaseFirstCannotAfford": {
			reason:       "A swap that would pass the cap even then is not made.",
			args:         situation{policy: policy{Spread: relax(1), Caps: capOf("0.69")}, classes: threeZones(), have: "a a"},
			releaseFirst: true,
		},
		"TooMuchSpot": {
			reason: "A lowered share is reached by swaps.",
			args:   situation{policy: policy{Spot: share(50, 0, true)}, classes: bothTypes(), have: "a-spot a-spot"},
			want:   []string{"1 for a, Rebalance: an on-demand machine brings the pool nearer its spot share"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			if p.Target == nil {
				p.Target = replicas(len(p.Have))
			}
			if tc.room > 0 {
				p.Room = tc.room
			}
			movable := slices.Repeat([]bool{true}, len(p.Have))
			for _, i := range tc.protected {
				movable[i] = false
			}
			var got []string
			for _, s := range placement.Improve(p, placement.Trades{Movable: movable, Returns: !tc.noReturns, ReleaseFirst: tc.releaseFirst}) {
				got = append(got, fmt.Sprintf("%d for %s, %s: %s", s.Index, s.With.Offering, s.Cause, s.Message))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

// TestPoolsComeToRest starts from any machines at all, and lets Choose, Shed and
// Improve act in turn. None may undo another's work for ever, or take a pool that
// has its size below it.
func TestPoolsComeToRest(t *testing.T) {
	swapped := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 4))
		s := randomSituation(r)
		s.policy.MinSavingsPercent = pick(r, 0, 15)
		p := s.problem()
		for range r.IntN(12) * min(len(p.Catalog.Candidates), 1) {
			p.Have = append(p.Have, pick(r, p.Catalog.Candidates...))
		}
		for round, moved := 0, true; moved; round++ {
			if round == 100 {
				t.Fatalf("seed %d: still moving, with %v", seed, fleetOf(p.Have))
			}
			p.Billed, p.Room = p.Have, 1+r.IntN(3)
			had, launch := covered(p), placement.Choose(p).Launch
			p.Have = slices.Concat(p.Have, launch)
			shed := placement.Shed(p.Catalog, p.Target, members(p.Have))
			for _, i := range shed {
				p.Have[i] = nil
			}
			p.Have = slices.DeleteFunc(p.Have, func(o *placement.Offer) bool { return o == nil })
			if moved = len(launch)+len(shed) > 0; !moved && had {
				for _, swap := range placement.Improve(p, placement.Trades{Movable: slices.Repeat([]bool{true}, len(p.Have)), Returns: true}) {
					p.Have[swap.Index], moved = swap.With, true
					swapped++
				}
			}
			if had && !covered(p) {
				t.Fatalf("seed %d: %v no longer covers %v", seed, fleetOf(p.Have), p.Target)
			}
		}
	}
	if swapped < 300 {
		t.Errorf("only %d swaps were tried", swapped)
	}
}

func covered(p placement.Problem) bool {
	sum := placement.Resources{}
	for _, o := range p.Have {
		for name, amount := range o.Allocatable {
			sum[name] += amount
		}
	}
	return sum.Covers(p.Target)
}

// TestNewPoolsStayAsBought keeps a pool from paying to launch a machine that it
// then gives up or trades. One that reports a compromise may trade to mend it.
func TestNewPoolsStayAsBought(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 5))
		p := newPuzzle(r, r.IntN(3), r.IntN(2) == 0)
		problem := p.problem()
		have, shortage := grow(problem, 10)
		if shortage != nil || len(placement.Compromises(placement.Problem{Catalog: problem.Catalog, Target: problem.Target, Have: have})) > 0 {
			continue
		}
		problem.Have, problem.Billed, problem.Room = have, have, 10
		shed := placement.Shed(problem.Catalog, problem.Target, members(have))
		swaps := placement.Improve(problem, placement.Trades{Movable: slices.Repeat([]bool{true}, len(have)), Returns: true})
		if len(shed)+len(swaps) > 0 {
			t.Errorf("seed %d: bought %v, then sheds %v and swaps %v\n%+v, spot %+v", seed, p.counts(have), shed, swaps, *p, p.spot)
		}
	}
}
