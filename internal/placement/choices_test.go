package placement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func spotTypes() []*unbounded.Class {
	return one(offering("a-c5", "0.10", spot), offering("a-m5", "0.12", spot), offering("a", "0.40"))
}

func perType(percent int, fallback bool) *placement.Spot {
	return &placement.Spot{Percent: 100, Fallback: fallback, PercentPerType: percent}
}

func price(instanceType, amount string) placement.Price {
	return placement.Price{InstanceType: instanceType, Money: capOf(amount)[0]}
}

func TestChoices(t *testing.T) {
	type policy = placement.Policy
	together := policy{Colocate: []string{zoneKey}}
	extremes := one(offering("a-tiny", "0.004", cpus(2)), offering("a-large", "2.00", cpus(64)))
	cases := map[string]struct {
		reason         string
		args           situation
		most, headroom int
		want           fleet
		short          string
	}{
		"ShareOfCapacity": {
			reason: "Tiny on-demand machines do not make up the share by their number.",
			args:   situation{policy: policy{Spot: share(50, 0, true)}, classes: one(offering("a-2", "0.11", cpus(2)), offering("a-64", "3.20", cpus(64)), offering("a-spot", "0.96", cpus(64), spot)), target: cores(256)},
			want:   fleet{"a-64": 2, "a-spot": 2},
		},
		"NoZoneOverHalf": {
			reason: "Within the skew, the cheap zone could hold all of it.",
			args:   situation{policy: policy{Spread: relax(9)}, classes: threeZones(), target: cores(64)},
			want:   fleet{"a": 4, "b": 4},
		},
		"RoomForTheSurge": {
			reason: "One large machine and nine tiny ones would cost less, and fill the limit.",
			args:   situation{classes: extremes, target: cores(82)}, most: 10, headroom: 1,
			want: fleet{"a-large": 2},
		},
		"SizeBeforeRoom": {
			reason: "The room is given up before the size is.",
			args:   situation{classes: extremes, target: cores(640)}, most: 10, headroom: 1,
			want: fleet{"a-large": 10},
		},
		"PastTheLimit": {
			reason: "The pool buys the most that the limit lets it.",
			args:   situation{classes: extremes, target: cores(700)}, most: 10,
			want: fleet{"a-large": 10}, short: placement.ReasonLimitReached,
		},
		"PerType": {
			reason: "34% of nine is three, and the rest falls back.",
			args:   situation{policy: policy{Spot: perType(34, true)}, classes: spotTypes(), target: replicas(9)},
			want:   fleet{"a-c5": 3, "a-m5": 3, "a": 3},
		},
		"TooFewTypes": {
			reason: "One of a type is always allowed, and the rest is spot that cannot be bought.",
			args:   situation{policy: policy{Spot: perType(1, false)}, classes: spotTypes(), target: replicas(3)},
			want:   fleet{"a-c5": 1, "a-m5": 1}, short: placement.ReasonSpotUnavailable,
		},
		"HomeThatHasAll": {
			reason: "The cheapest zone could supply only a probe.",
			args:   situation{policy: together, classes: threeZones(), target: replicas(3), limits: limits{key("a"): {Max: 1}}},
			want:   fleet{"b": 3},
		},
		"StaysAtHome": {
			reason: "It is short rather than in two zones.",
			args:   situation{policy: together, classes: threeZones(soldOut), target: replicas(3), have: "c"},
			short:  placement.ReasonOfferingsUnavailable,
		},
		"FirstPrice": {
			reason: "The first entry that matches counts, and prices what had none.",
			args: situation{
				policy:  policy{Caps: capOf("1"), Prices: []placement.Price{price("b", "0.20"), price("", "0.90"), price("a", "0.01")}},
				classes: one(offering("a", "0.10"), offering("b", "")), target: replicas(2),
			},
			want: fleet{"b": 2},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			p.MaxMachines, p.Limited, p.Headroom = tc.most, tc.most > 0, tc.headroom
			choice := placement.Choose(p)
			if diff := cmp.Diff(tc.want, fleetOf(choice.Launch)); diff != "" || reasonOf(choice.Shortage) != tc.short {
				t.Errorf("%s\nwant shortage %q, got %v; -want, +got:\n%s", tc.reason, tc.short, choice.Shortage, diff)
			}
		})
	}
}

func TestWhatIsNotSwapped(t *testing.T) {
	both := []bool{true, true}
	bargain := situation{policy: placement.Policy{MinSavingsPercent: 15}, classes: threeZones(), target: replicas(2), have: "c c"}
	exposed := situation{
		policy: placement.Policy{Spot: share(50, 0, true)}, target: cores(66), have: "a-2 a-spot",
		classes: one(offering("a-2", "0.10", cpus(2)), offering("a-64", "3.20", cpus(64)), offering("a-spot", "0.96", cpus(64), spot)),
	}
	for why, tc := range map[string]struct {
		args   situation
		trades placement.Trades
	}{
		"A young machine is not traded for price.":                     {bargain, placement.Trades{Movable: both, Young: both}},
		"One that an earlier release bought is not for the new share.": {exposed, placement.Trades{Movable: both, Earlier: both}},
	} {
		if swaps := placement.Improve(tc.args.problem(), placement.Trades{Movable: both}); len(swaps) == 0 {
			t.Errorf("%s\nany other would not be either", why)
		}
		if swaps := placement.Improve(tc.args.problem(), tc.trades); len(swaps) > 0 {
			t.Errorf("%s\ngot %v", why, swaps)
		}
	}
}

func TestWarnings(t *testing.T) {
	const arch = "kubernetes.io/arch"
	mixed := one(offering("a", "0.30", label(arch, "arm64")), offering("b", "0.40", label(arch, "amd64")))
	tiny := one(offering("a", "0.01", cpus(2)))
	cases := map[string]struct {
		args situation
		want string
	}{
		"Mixed":       {situation{classes: mixed, have: "a a"}, "architectures amd64 and arm64"},
		"MixedOnAsk":  {situation{classes: mixed, have: "a b", policy: placement.Policy{Requirements: []unbounded.Requirement{{Key: arch, Operator: "Exists"}}}}, ""},
		"Tiny":        {situation{classes: tiny, have: strings.Repeat("a ", 20)}, "20 of the 20 machines are tiny"},
		"FewTiny":     {situation{classes: tiny, have: strings.Repeat("a ", 19)}, ""},
		"TinyOnAsk":   {situation{classes: tiny, have: strings.Repeat("a ", 20), policy: placement.Policy{Resources: cores(1)}}, ""},
		"OneSpotType": {situation{classes: spotTypes(), have: "a-c5 a-c5 a"}, "All 2 spot machines are of one type, a-c5"},
		"TwoTypes":    {situation{classes: spotTypes(), have: "a-c5 a-c5 a-m5"}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			got := placement.Warnings(p.Catalog, p.Have)
			if says := slices.ContainsFunc(got, func(w string) bool { return strings.Contains(w, tc.want) }); says != (tc.want != "") || len(got) > 1 {
				t.Errorf("want %q, got %q", tc.want, got)
			}
		})
	}
}
