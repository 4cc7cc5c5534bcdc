package placement_test

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
)

func TestRiskLevels(t *testing.T) {
	cases := map[string]struct {
		reason string
		risks  placement.Risks
		want   []int
	}{
		"None":    {"What has no risk is always tried first.", nil, []int{0}},
		"Several": {"Each level comes once, lowest first.", placement.Risks{key("a"): 3, key("b"): 1, key("c"): 3}, []int{0, 1, 3}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, tc.risks.Levels()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRisksWithin(t *testing.T) {
	const like = "failures of offerings like it"
	cases := map[string]struct {
		reason       string
		level        int
		limits, want limits
	}{
		"Riskier": {"What is riskier than the level is shut out.", 1, nil, limits{key("b"): {Reason: like}}},
		"OwnLimit": {
			"An offering keeps a limit of its own.", 0,
			limits{key("a"): {Max: 1, Reason: "Evicted"}}, limits{key("a"): {Max: 1, Reason: "Evicted"}, key("b"): {Reason: like}},
		},
		"FailedBefore": {
			"What waits for untried offerings is shut out at every level.", 2,
			limits{key("c"): {Max: 1, Last: true}}, limits{key("c"): {Last: true}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			given := maps.Clone(tc.limits)
			got := placement.Risks{key("a"): 1, key("b"): 2}.Within(tc.level, given)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
			if !maps.Equal(tc.limits, given) {
				t.Errorf("the limits were changed to %v", given)
			}
		})
	}
}

func TestChooseLikely(t *testing.T) {
	type risks = placement.Risks
	of := func(n int) situation { return situation{classes: threeZones(), target: replicas(n)} }
	cases := map[string]struct {
		reason string
		args   situation
		risks  risks
		want   fleet
	}{
		"NoRisk":       {reason: "A risk elsewhere changes nothing.", args: of(2), risks: risks{key("b"): 1}, want: fleet{"a": 2}},
		"LikelyFirst":  {reason: "A small batch goes to the cheapest offering with no risk.", args: of(2), risks: risks{key("a"): 1}, want: fleet{"b": 2}},
		"ProbeBesides": {reason: "A larger one spares a launch for the cheap offering.", args: of(3), risks: risks{key("a"): 1, key("b"): 1}, want: fleet{"a": 1, "c": 2}},
		"LeastRisky": {
			reason: "Nothing is ruled out: when all are risky, the least so is bought.",
			args:   of(2), risks: risks{key("a"): 3, key("b"): 2, key("c"): 1}, want: fleet{"c": 2},
		},
		"RiskyBeforeFailed": {
			reason: "Each offering is tried once before any is tried twice.",
			args:   situation{classes: threeZones(soldOut), target: replicas(1), limits: limits{key("a"): {Max: 1, Last: true}}},
			risks:  risks{key("b"): 1}, want: fleet{"b": 1},
		},
		"CapNeedsTheCheap": {
			reason: "To spend the cap on what is likely would leave the pool short for good.",
			args:   situation{policy: placement.Policy{Caps: capOf("0.60")}, classes: threeZones(), target: replicas(2)},
			risks:  risks{key("a"): 1}, want: fleet{"a": 2},
		},
		"RiskIsNoShortage": {
			reason: "A spread that waits for a risky zone is not reported as stuck.",
			args:   situation{policy: placement.Policy{Spread: wait(1)}, classes: one(offering("a", "0.30"), offering("b", "0.40")), target: replicas(2)},
			risks:  risks{key("a"): 1}, want: fleet{"b": 1},
		},
		"RiskyZoneInItsTurn": {
			reason: "That zone is tried once the others have all that they may.",
			args:   situation{policy: placement.Policy{Spread: wait(1)}, classes: one(offering("a", "0.30"), offering("b", "0.40")), target: replicas(2), have: "b"},
			risks:  risks{key("a"): 1}, want: fleet{"a": 1},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			posed, choice := placement.ChooseLikely(tc.args.problem(), placement.Odds{Risks: tc.risks})
			if diff := cmp.Diff(tc.want, fleetOf(choice.Launch)); diff != "" || choice.Shortage != nil {
				t.Errorf("%s\nshortage %v; -want, +got:\n%s", tc.reason, choice.Shortage, diff)
			}
			if diff := cmp.Diff(tc.want, fleetOf(placement.Choose(posed).Launch)); diff != "" {
				t.Errorf("The problem that is returned must explain the choice.\n-want, +got:\n%s", diff)
			}
		})
	}
}
