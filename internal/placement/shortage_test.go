package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func short(reason, message string) placement.Shortage {
	return placement.Shortage{Reason: reason, Message: message}
}

func TestShortage(t *testing.T) {
	type policy = placement.Policy
	cases := map[string]struct {
		args situation
		want placement.Shortage
	}{
		"NoClass": {
			situation{policy: policy{Classes: []placement.Selector{{Name: "d8"}, {MatchLabels: map[string]string{"tier": "gpu"}}}}, classes: threeZones()},
			short("NoClass", `cannot find class "d8"; classes with tier=gpu: create the MachineClass, or correct classes`),
		},
		"NearestMiss": {
			situation{policy: policy{Resources: cores(16)}, classes: one(offering("a", "1", cpus(4)), offering("b", "2", cpus(16), reserved("cpu", "200m")))},
			short("NothingFits", "no offering fits the template; the nearest is c/b (cpu: needs 16, has 15.8 after overhead): ask for less, or add a class"),
		},
		"Requirement": {
			situation{
				policy:  policy{Requirements: []unbounded.Requirement{{Key: "arch", Operator: "In", Values: []string{"arm64"}}}},
				classes: one(offering("a", "1", label("arch", "amd64"))),
			},
			short("NothingFits", "no offering fits the template; the nearest is c/a (arch: needs arm64, has amd64): ask for less, or add a class"),
		},
		"NodeLabel": {
			situation{policy: policy{NodeLabels: map[string]string{"disk": "ssd"}}, classes: one(offering("a", "1", label("disk", "hdd")))},
			short("NothingFits", "no offering fits the template; the nearest is c/a (disk: template.node.labels says ssd, but the offering would set hdd): "+
				"ask for less, or add a class"),
		},
		"NoSuchResource": {
			situation{classes: threeZones(), target: placement.Resources{"cpu": 1000, gpu: 1}},
			short("NothingFits", "the selected classes list no offering with nvidia.com/gpu: add a class that does"),
		},
		"Expired": {
			situation{classes: one(offering("a", "1", expired))},
			short("OfferingsExpired", "the offerings of class c have expired: check that Unbounded's provider is running"),
		},
		"StockBeforeFit": {
			situation{policy: policy{Resources: cores(8)}, classes: one(offering("a", "1", cpus(4)), offering("b", "1", soldOut))},
			short("OfferingsUnavailable", "every offering that fits is out of stock in class c: wait, or add a class"),
		},
		"CoolingDown": {
			situation{classes: threeZones(), limits: limits{key(""): {Reason: "QuotaExceeded"}}},
			short("CoolingDown", "launches failed on c (QuotaExceeded): wait, or add a class"),
		},
		"Cap": {
			situation{policy: policy{Caps: capOf("0.70")}, classes: threeZones()},
			short("CostCapReached", "one more machine (c/a, at 0.30 USD) would take the pool past maxHourlyCost of 0.70 USD: raise the cap, or ask for less"),
		},
		"Unpriced": {
			situation{policy: policy{Caps: capOf("5")}, classes: one(offering("a", ""))},
			short("NoUsablePrice", "maxHourlyCost cannot count the offerings of class c (no price, and the cap is in USD): "+
				"add a class with such a price, or remove the cap"),
		},
		"SpreadWaits": {
			situation{policy: policy{Spread: wait(1)}, classes: threeZones(), limits: limits{key("c"): {Reason: "InsufficientCapacity"}}},
			short("SpreadUnsatisfiable", "the spread over topology.kubernetes.io/zone waits for a machine in c, and launches failed on "+
				"c/c (InsufficientCapacity): wait, or add a class; whenUnsatisfiable: Relax would buy elsewhere"),
		},
		"SpreadKeyUnknown": {
			situation{policy: policy{Spread: []placement.Spread{{Key: "rack", Wait: true}}}, classes: threeZones()},
			short("SpreadUnsatisfiable", "no offering that fits has the label rack: correct the spread's topologyKey, or let it Relax"),
		},
		"NoSpot": {
			situation{policy: policy{Spot: share(50, 0, false)}, classes: threeZones()},
			short("SpotUnavailable", "the rest of the pool must be spot, since spot.fallback is false, and "+
				"the selected classes list no spot offering: add a class that does"),
		},
		"NoOnDemand": {
			situation{policy: policy{Spot: share(100, 1, true)}, classes: one(offering("a", "0.40", soldOut), offering("a-spot", "0.10", spot))},
			short("OfferingsUnavailable", "the rest of the pool must be on-demand, and every on-demand offering that fits is out of stock in class c: "+
				"wait, or add a class"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if tc.args.target == nil {
				tc.args.target = replicas(4)
			}
			if diff := cmp.Diff(&tc.want, placement.Choose(tc.args.problem()).Shortage); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestCompromises(t *testing.T) {
	type policy = placement.Policy
	cases := map[string]struct {
		args situation
		want []placement.Shortage
	}{
		"None": {args: situation{policy: policy{Spread: relax(1), Spot: share(50, 0, true)}, classes: bothTypes(), have: "a a-spot"}},
		"Fallback": {
			situation{policy: policy{Spot: share(75, 0, true)}, classes: bothTypes(soldOut), have: "a a a a-spot"},
			[]placement.Shortage{short("SpotFallback", "2 of the 3 machines that should be spot are on-demand; they are traded back when spot can be bought for no more")},
		},
		"Relaxed": {
			situation{policy: policy{Spread: relax(1)}, classes: threeZones(soldOut), have: "a a b"},
			[]placement.Shortage{short("SpreadRelaxed",
				"topology.kubernetes.io/zone a has 2 machines and c has 0, which is past maxSkew 1; the pool rebalances when it can")},
		},
		"Capped": {
			situation{policy: policy{Spread: relax(1), Caps: capOf("1")}, classes: one(offering("a", "0.40"), offering("b", "0.90")), have: "a a"},
			[]placement.Shortage{short("SpreadRelaxed", "topology.kubernetes.io/zone a has 2 machines and b has 0, which is past maxSkew 1; "+
				"maxHourlyCost of 1.00 USD leaves no room for a machine in b, at 0.90 USD: raise the cap")},
		},
		"NoRoomToLaunchFirst": {
			situation{policy: policy{Spread: relax(1), Caps: capOf("1")}, classes: one(offering("a", "0.40"), offering("b", "0.50")), have: "a a"},
			[]placement.Shortage{short("SpreadRelaxed", "topology.kubernetes.io/zone a has 2 machines and b has 0, which is past maxSkew 1; "+
				"maxHourlyCost of 1.00 USD leaves no room for a machine in b, at 0.50 USD: raise the cap, or let an old machine go first with disruption.maxUnavailable")},
		},
		"SoldOutUnderACap": {
			situation{policy: policy{Spread: relax(1), Caps: capOf("1")}, classes: one(offering("a", "0.40"), offering("b", "0.90", soldOut)), have: "a a"},
			[]placement.Shortage{short("SpreadRelaxed",
				"topology.kubernetes.io/zone a has 2 machines and b has 0, which is past maxSkew 1; the pool rebalances when it can")},
		},
		"Unpriced": {
			situation{policy: policy{Caps: capOf("5")}, classes: one(offering("a", "0.40"), offering("b", "")), have: "a"},
			[]placement.Shortage{short("UnpricedSkipped", "offerings of class c are not used, since maxHourlyCost cannot count them (no price, and the cap is in USD)")},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := tc.args.problem()
			if diff := cmp.Diff(tc.want, placement.Compromises(p)); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}
