package promise_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

const (
	twoZones = `{name: one, offerings: [{zone: a, price: "0.30"}, {zone: b, price: "0.40"}]}`
	withSpot = `{name: one, offerings: [{name: od, zone: a, price: "0.40"}, {name: spot, zone: a, spot: true, price: "0.10"}]}`
	fallback = `spot: {percent: 100, fallback: true}`
	settle   = `{settle: 1h}, `
)

// A story is a pool of class one. Its zero value has three machines in two zones.
type story struct{ classes, pool, input, team, steps string }

func (s story) play(t *testing.T, function crossplane.Function) *world.Result {
	t.Helper()
	if s.classes == "" {
		s.classes = twoZones
	}
	subject := cmp.Or(s.team, "input: {"+s.input+"}\npool: {replicas: 3, classes: [{name: one}], "+s.pool+"}")
	parsed, err := scenario.Parse("story", []byte("classes: ["+s.classes+"]\n"+subject+"\nsteps: ["+s.steps+"]"))
	if err != nil {
		t.Fatal(err)
	}
	result, err := world.Play(t.Context(), parsed, world.Options{Function: function})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// TestOutcomeChecksCanFail gives the function one fault, and wants the rule for
// that fault to catch it. The scenarios in example/ hold the function without it.
func TestOutcomeChecksCanFail(t *testing.T) {
	hangs := `{after: 90m, break: {fault: Hung, machines: [0]}}, `
	flap := `{after: 1m, break: {fault: StuckCondition, condition: Ready=False, machines: [0]}, for: 8m}, {after: 8m}, `
	cases := map[string]struct {
		story
		faulty  crossplane.Function
		promise promise.Promise
		rule    string
	}{
		"NeverFallsBack": {
			story:  story{classes: withSpot, pool: `placement: {` + fallback + `}`, steps: settle + `{offerings: {spot: true, set: {stock: 3}}}, {scale: 5}, {after: 1h}`},
			faulty: assuming(t, `placement: {spot: {fallback: false}}`), promise: promise.Enough, rule: "slow",
		},
		"StaysShortOutsideAWindow": {
			story:  story{pool: `disruption: {windows: [{schedule: "0 1 * * SUN", duration: 1h}]}`, steps: `{settle: 15m}`},
			faulty: assuming(t, `replicas: 2`), promise: promise.Progress, rule: "stuck",
		},
		"StaysShortBesideAStockout": {
			story:  story{steps: `{offerings: {zone: b, set: {stock: 0}}}, {settle: 15m}`},
			faulty: assuming(t, `replicas: 2`), promise: promise.Progress, rule: "stuck",
		},
		"RollsNothingForOneProtectedMachine": {
			story:  story{steps: settle + `{annotate: {machines: [0], with: do-not-disrupt}}, ` + newImage + `, {settle: 1h}`},
			faulty: assuming(t, `disruption: {paused: true}`), promise: promise.Progress, rule: "stuck",
		},
		"NeverRollsUnderAFullCap": {
			story:  story{pool: `disruption: {maxUnavailable: 1}, placement: {maxHourlyCost: {amount: "0.90", currency: USD}}`, steps: settle + newImage + `, {settle: 1h}`},
			faulty: assuming(t, `disruption: null`), promise: promise.Progress, rule: "stuck",
		},
		"LeavesAReplaceBehindAnOperation": {
			story:  story{steps: settle + `{break: {fault: DrainBlocked}}, ` + reboot + `, {after: 5m, annotate: {phase: Operating, with: replace}}, {settle: 30m}`},
			faulty: misreading(overlooking("replace")), promise: promise.Progress, rule: "stuck",
		},
		"BlamesAPauseForAStockout": {
			story:  story{steps: settle + `{offerings: {set: {unavailable: true}}}, {scale: 4}, {settle: 1h}`},
			faulty: miswriting(blaming("Paused")), promise: promise.Progress, rule: "untrue",
		},
		"NeverConsolidates": {
			story:  story{pool: `placement: {consolidation: {minSavingsPercent: 20}}`, steps: settle + `{offerings: {zone: b, set: {price: "0.10"}}}, {after: 1h}`},
			faulty: assuming(t, `placement: null`), promise: promise.Enough, rule: "dear",
		},
		"NeverTradesFallbackBack": {
			story:  story{classes: withSpot, pool: `placement: {` + fallback + `}`, steps: `{settle: 20m}`},
			faulty: assuming(t, `placement: null`), promise: promise.Enough, rule: "dear",
		},
		"StaysOutOfThePreferredClass": {
			story: story{
				classes: twoZones + `, {name: two, offerings: [{zone: a, price: "0.30"}]}`,
				steps:   `{edit: {classes: [{name: one}, {name: two}], placement: {strategy: Prioritized, consolidation: {minSavingsPercent: 20}}}}, {settle: 20m}`,
			},
			faulty: assuming(t, `classes: [{name: two}]`), promise: promise.Enough, rule: "dear",
		},
		"BuysSpotThatCostsMore": {
			story:  story{classes: withSpot, pool: `placement: {` + fallback + `}`, steps: `{offerings: {spot: true, set: {price: "0.50"}}}, {settle: 1h}`},
			faulty: assuming(t, `placement: {spot: {fallback: false}}`), promise: promise.Enough, rule: "spot-dearer",
		},
		"ClimbsThePriceList": {
			story:  story{classes: `{name: one, defect: NeverJoins, offerings: [{zone: a, price: "0.30"}, {zone: a, cpu: 32, price: "1.20"}]}`, steps: `{after: 2h}`},
			faulty: after(20, assuming(t, `template: {resources: {cpu: "16"}}`)), promise: promise.Enough, rule: "climb",
		},
		"ReplacesAReplacement": {
			story:  story{pool: `placement: {consolidation: {minSavingsPercent: 50}}`, steps: settle + newImage + `, {after: 1h}`},
			faulty: after(40, misreading(annotating("replace", 3))), promise: promise.Enough, rule: "twice",
		},
		"DrainsWhatIsNeededAgain": {
			story:  story{steps: settle + `{scale: 2}, {after: 4m, scale: 3}, {after: 1h}`},
			faulty: before(20, miswriting(marksWithoutDraining)), promise: promise.Enough, rule: "rebought",
		},
		"TrustsAnAnswerToNoRequest": {
			story:  story{pool: `disruption: {drain: {mode: External}}`, steps: settle + `{annotate: {with: drained}}, {after: 1m, scale: 2}, {after: 20m}`},
			faulty: assuming(t, `disruption: {drain: {mode: None}}`), promise: promise.NoSurpriseLoss, rule: "undrained",
		},
		"WithdrawsADrainOnRelease": {
			story:  story{pool: `disruption: {drain: {mode: External}}`, steps: `{drainer: true}, ` + settle + `{scale: 2}, {after: 20m}`},
			faulty: miswriting(withdrawsOnRelease), promise: promise.NoSurpriseLoss, rule: "uncordoned",
		},
		"TakesBackADecisionToLeave": {
			story:  story{pool: `disruption: {drain: {mode: External}}`, steps: settle + `{at: 19m, scale: 2}, {at: 20m, scale: 3}, {after: 10m}`},
			faulty: after(20, misreading(overlooking("leaving"))), promise: promise.NoOutage, rule: "revived",
		},
		"OverlooksAnUncordon": {
			story:  story{steps: settle + `{scale: 0}, {until: {cordoned: 3}}, {break: {fault: UncordonedByHand}}, {after: 20m}`},
			faulty: misreading(seeingNodes(true, "spec", "unschedulable")), promise: promise.NoSurpriseLoss, rule: "undrained",
		},
		"DrainsANamesake": {
			story:  story{steps: settle + `{break: {fault: Namesake, machines: [0]}}, {scale: 0}, {after: 20m}`},
			faulty: ownsEveryNode(), promise: promise.NoSurpriseLoss, rule: "stranger",
		},
		"GrowsPastAFreshDrain": {
			story:  story{steps: settle + `{break: {fault: DrainBlocked}}, {scale: 1}, {after: 1m, scale: 3}, {after: 3m}`},
			faulty: assuming(t, `disruption: {maxSurge: 9}`), promise: promise.NoOvershoot, rule: "size",
		},
		"GrowsPastMoreDrainsThanItsSize": {
			story:  story{steps: `{scale: 6}, ` + settle + `{break: {fault: DrainBlocked}}, {scale: 0}, {after: 10m, scale: 2}, {after: 10m}`},
			faulty: assuming(t, `disruption: {maxSurge: 9}`), promise: promise.NoOvershoot, rule: "size",
		},
		"OperatesBesideACordon": {
			story:  story{steps: settle + `{break: {fault: DrainedByHand, machines: [2]}}, {after: 1m}, ` + reboot + `, {after: 30m}`},
			faulty: misreading(seeingNodes(false, "spec", "unschedulable")), promise: promise.NoOutage, rule: "concurrent",
		},
		"RollsBesideACordon": {
			story: story{
				pool:  `disruption: {maxSurge: 0, maxUnavailable: 1}`,
				steps: settle + `{break: {fault: DrainedByHand, machines: [2]}}, {after: 1m, annotate: {machines: [0], with: replace}}, {after: 30m}`,
			},
			faulty: assuming(t, `disruption: {maxUnavailable: 2}`), promise: promise.NoOutage, rule: "budget",
		},
		"SwapsByReleasingFirstWithRoom": {
			story:  story{pool: `disruption: {maxUnavailable: 1}, placement: {consolidation: {minSavingsPercent: 20}}`, steps: settle + `{after: 1h}`},
			faulty: after(20, assuming(t, `replicas: 2`)), promise: promise.NoOutage, rule: "release-first",
		},
		"TradesPastTheBudgetUnderACap": {
			story: story{
				pool:  `disruption: {maxUnavailable: 1}, placement: {maxHourlyCost: {amount: "0.90", currency: USD}, consolidation: {minSavingsPercent: 90}}`,
				steps: settle + `{scale: 6}, {offerings: {zone: b, set: {price: "0.10"}}}, {after: 1h}`,
			},
			faulty: atSize(6, assuming(t, `replicas: 1`)), promise: promise.NoOutage, rule: "budget",
		},
		"AdvancesAPausedRollout": {
			story:  story{pool: `disruption: {paused: true}`, steps: settle + newImage + `, {scale: 5}, {settle: 1h}, {scale: 3}, {after: 20m}`},
			faulty: misreading(annotating("remove-first", 0)), promise: promise.NoOutage, rule: "paused",
		},
		"RebootsAKeptMachine": {
			story:  story{steps: settle + `{annotate: {machines: [0], with: do-not-repair}}, {break: {fault: Dead, machines: [0]}}, {after: 30m}`},
			faulty: misreading(overlooking("do-not-repair")), promise: promise.NoOutage, rule: "kept",
		},
		"ReplacesAKeptMachine": {
			story: story{
				pool:  `repair: {rebootFirst: false}`,
				steps: settle + `{annotate: {machines: [0], with: do-not-repair, object: Node}}, {break: {fault: Dead, machines: [0]}}, {after: 30m}`,
			},
			faulty: misreading(overlooking("do-not-repair")), promise: promise.NoOutage, rule: "kept",
		},
		"RebootsAllDay": {
			story:  story{steps: settle + hangs + hangs + hangs + hangs + `{after: 20m}`},
			faulty: rebootsWhenSilent(), promise: promise.NoOutage, rule: "reboots",
		},
		"RepairsASilentPool": {
			story:  story{steps: settle + `{break: {fault: Dead}}, {after: 30m}`},
			faulty: rebootsWhenSilent(), promise: promise.NoOutage, rule: "silence",
		},
		"OverlooksFlapping": {
			story:  story{steps: settle + flap + flap + flap + flap + flap + `{after: 1m}`},
			faulty: assuming(t, `repair: {conditions: []}`), promise: promise.Progress, rule: "unrepaired",
		},
		"OverlooksLostGPUs": {
			story: story{
				classes: `{name: one, offerings: [{zone: a, gpu: 8}]}`, pool: `template: {resources: {nvidia.com/gpu: "8"}}`,
				steps: settle + `{break: {fault: LostGPUs, machines: [0]}}, {after: 40m}`,
			},
			faulty: assuming(t, `repair: {conditions: []}`), promise: promise.Progress, rule: "unrepaired",
		},
		"NeverGivesUpALostZone": {
			story:  story{pool: spread, steps: `{scale: 4}, ` + settle + `{break: {fault: ZoneOutage, zone: a}}, {after: 150m}`},
			faulty: assuming(t, `repair: {conditions: []}`), promise: promise.Enough, rule: "slow",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := tc.play(t, tc.faulty)
			if !slices.ContainsFunc(got.Violations, func(v world.Violation) bool { return v.Promise == tc.promise && v.Rule == tc.rule }) {
				t.Errorf("want %q broken by rule %q, got %+v %+v", tc.promise, tc.rule, got.Violations, got.Failures)
			}
		})
	}
}

// TestAllowances has the function do, by a change to what it reads, what the
// promises allow at their edges.
func TestAllowances(t *testing.T) {
	cases := map[string]struct {
		story
		function crossplane.Function
	}{
		"GrowthPastLongDrains": {
			story:    story{steps: settle + `{break: {fault: DrainBlocked}}, {scale: 0}, {after: 6m, scale: 3}, {until: {ready: 3}}`},
			function: assuming(t, `disruption: {maxSurge: 9}`),
		},
		"TakingACordonedNodeWithNoBudget": {
			story:    story{steps: settle + `{break: {fault: DrainedByHand, machines: [2]}}, {after: 1m, annotate: {machines: [2], with: replace}}, {until: {released: 1}}`},
			function: assuming(t, `disruption: {maxSurge: 0, maxUnavailable: 1}`),
		},
		"ReplacementFirstBesideACordon": {
			story:    story{steps: settle + `{break: {fault: DrainedByHand, machines: [2]}}, {after: 1m, annotate: {machines: [0], with: replace}}, {until: {released: 1}}`},
			function: sound,
		},
		"SwapThatReleasesFirstWithNoSurge": {
			story:    story{pool: `disruption: {maxSurge: 0, maxUnavailable: 1}, placement: {consolidation: {minSavingsPercent: 20}}`, steps: settle + `{until: {released: 1}}`},
			function: after(20, assuming(t, `replicas: 2`)),
		},
		"TradeUnderACapThatKeepsThePoolShort": {
			story: story{
				pool:  `disruption: {maxUnavailable: 1}, placement: {maxHourlyCost: {amount: "0.90", currency: USD}}`,
				steps: settle + `{scale: 6}, {offerings: {zone: b, set: {price: "0.10"}}}, {until: {released: 1}}`,
			},
			function: atSize(6, assuming(t, `replicas: 2`)),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := tc.play(t, tc.function); !got.Passed {
				t.Errorf("%+v %+v", got.Violations, got.Failures)
			}
		})
	}
}

func TestWaiversAreNamed(t *testing.T) {
	cases := map[string]story{
		"window-shut":    {pool: `disruption: {windows: [{schedule: "0 1 * * SUN", duration: 1h}]}`, steps: newImage},
		"paused":         {pool: `disruption: {paused: true}`, steps: newImage},
		"protected":      {steps: `{annotate: {machines: [0], with: do-not-disrupt}}, ` + newImage},
		"cap":            {pool: `placement: {maxHourlyCost: {amount: "1", currency: USD}}`, steps: `{scale: 4}`},
		"limit":          {input: `limits: {maxReplicas: 3}`, steps: `{scale: 4}`},
		"not-sold":       {steps: `{offerings: {set: {unavailable: true}}}, {scale: 4}`},
		"out-of-stock":   {steps: `{class: {name: one, quota: 3}}, {scale: 4}`},
		"drain-blocked":  {steps: `{break: {fault: DrainBlocked}}, {scale: 2}`},
		"no-drainer":     {pool: `disruption: {drain: {mode: External}}`, steps: `{scale: 2}`},
		"no-surge-room":  {pool: `disruption: {maxSurge: 0}`, steps: newImage},
		"spot-share":     {pool: `placement: {spot: {percent: 50, onDemandBase: 3, fallback: false}}`, steps: `{scale: 5}`},
		"spread-waits":   {pool: `placement: {spread: [{topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: Wait}]}`, steps: `{offerings: {zone: b, set: {unavailable: true}}}, {scale: 5}`},
		"rollout-halted": {steps: `{class: {name: one, revision: v2, defect: NeverJoins}}`},
	}
	for want, s := range cases {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s.steps = settle + s.steps + `, {settle: 1h}`
			if got := s.play(t, sound); !got.Passed || got.Summary.Waivers[want] != 1 {
				t.Errorf("want one use, got %v, with %+v", got.Summary.Waivers, got.Violations)
			}
		})
	}
}
