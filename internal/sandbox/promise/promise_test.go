package promise_test

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/tree"
)

// The pool buys from class one. Zone a is the cheaper.
const setting = `
crossplane: {ownXRD: true, maxIdle: 5m}
classes:
- {name: one, offerings: [{zone: a, price: "0.30"}, {zone: b, price: "0.40"}]}
- {name: unpriced, offerings: [{zone: a}]}
`

const (
	newImage = `{class: {name: one, revision: v2}}`
	reboot   = `{edit: {operations: [{id: kernel, kind: HostSoftReboot}]}}`
	spread   = `placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}`
)

// TestChecksCanFail plays each story twice: the function must pass it, and the
// function with one deliberate fault must be caught by the rule for that fault.
func TestChecksCanFail(t *testing.T) {
	cases := map[string]struct {
		// pool holds further fields of a pool of three, and steps come once it has settled.
		pool, input, steps string
		faulty             crossplane.Function
		promise            promise.Promise
		rule               string
	}{
		"DropsMachinesWhenUnanswered": {
			steps:  `{unanswered: [MachineClass]}`,
			faulty: miswriting(forgetsWhenUnanswered), promise: promise.NoLeak, rule: "undesired",
		},
		"SkipsTheDrain": {
			steps:  `{scale: 2}`,
			faulty: assuming(t, `disruption: {drain: {mode: None}}`), promise: promise.NoSurpriseLoss, rule: "undrained",
		},
		"ForcesABlockedDrain": {
			steps:  `{break: {fault: DrainBlocked}, for: 30m}, {scale: 2}`,
			faulty: assuming(t, `disruption: {drain: {forceAfter: 10m}}`), promise: promise.NoSurpriseLoss, rule: "undrained",
		},
		"TakesNoSizeForZero": {
			steps:  `{edit: {replicas: null}}`,
			faulty: misreading(takingNoSizeFor(0)), promise: promise.NoSurpriseLoss, rule: "blind",
		},
		"ChangesASpec": {
			faulty: editingAllocations(onceMade, structpb.NewStringValue("other"), "spec", "classRef", "name"), promise: promise.NoRejectedWrite, rule: "refused",
		},
		"ChangesASpecThatIsNotImmutable": {
			steps:  reboot,
			faulty: miswriting(editsOperations), promise: promise.NoRejectedWrite, rule: "changed",
		},
		"EchoesAForeignLabel": {
			faulty: editingAllocations(always, structpb.NewStringValue("red"), "metadata", "labels", "team"), promise: promise.NoRejectedWrite, rule: "echo",
		},
		"SurgesTooFar": {
			steps:  newImage,
			faulty: assuming(t, `disruption: {maxSurge: 2}`), promise: promise.NoOvershoot, rule: "size",
		},
		"MakesUpASize": {
			steps:  `{edit: {replicas: null}}`,
			faulty: misreading(takingNoSizeFor(4)), promise: promise.NoOvershoot, rule: "unreadable",
		},
		"IgnoresThePlatformLimit": {
			input:  `limits: {maxReplicas: 2}`,
			faulty: misreading(func(req *request) { req.Input = nil }), promise: promise.NoOvershoot, rule: "limit",
		},
		"SpendsACentTooMuch": {
			pool:   `placement: {maxHourlyCost: {amount: "0.89", currency: USD}}`,
			faulty: assuming(t, `placement: {maxHourlyCost: {amount: "0.90"}}`), promise: promise.NoOvershoot, rule: "spend",
		},
		"BuysUnpricedUnderACap": {
			pool:   `placement: {maxHourlyCost: {amount: "5", currency: USD}}`,
			steps:  `{edit: {classes: [{name: unpriced}]}}`,
			faulty: assuming(t, `placement: null`), promise: promise.NoOvershoot, rule: "unpriced",
		},
		"ForgetsThePin": {
			pool:   spread,
			faulty: editingAllocations(always, nil, "spec", "requirements"), promise: promise.NoOvershoot, rule: "unpinned",
		},
		"RollsPastTheBudget": {
			pool: `disruption: {maxSurge: 0, maxUnavailable: 1}`, steps: newImage,
			faulty: assuming(t, `disruption: {maxUnavailable: 2}`), promise: promise.NoOutage, rule: "budget",
		},
		"RollsOutsideTheWindow": {
			pool: `disruption: {maxSurge: 0, maxUnavailable: 1, windows: [{schedule: "0 1 * * SUN", duration: 1h}]}`, steps: newImage,
			faulty: assuming(t, `disruption: {windows: null}`), promise: promise.NoOutage, rule: "unprovoked",
		},
		"RemovesAProtectedMachine": {
			steps:  `{annotate: {machines: [2], with: do-not-disrupt}}, {scale: 1}`,
			faulty: misreading(overlooking("do-not-disrupt")), promise: promise.NoOutage, rule: "protected",
		},
		"ReplacesBeforeTheTolerance": {
			steps:  `{break: {fault: Hung, first: 1}}`,
			faulty: assuming(t, `repair: {rebootFirst: false, conditions: [{type: Ready, status: Unknown, for: 3m}]}`), promise: promise.NoOutage, rule: "impatient",
		},
		"RebootsBeforeTheTolerance": {
			steps:  `{break: {fault: Hung, first: 1}}`,
			faulty: assuming(t, `repair: {conditions: [{type: Ready, status: Unknown, for: 3m}]}`), promise: promise.NoOutage, rule: "reboot",
		},
		"RepairsWithoutABrake": {
			steps:  `{break: {fault: Hung, first: 2}}`,
			faulty: assuming(t, `repair: {maxUnhealthy: 100%}`), promise: promise.NoOutage, rule: "brake",
		},
		"OperatesUnasked": {
			steps:  `{scale: 4}`,
			faulty: operatingAtFour(t, `{id: kernel, kind: HostSoftReboot}`), promise: promise.NoOutage, rule: "unrequested",
		},
		"OperatesWhilePaused": {
			pool: `disruption: {paused: true}`, steps: reboot,
			faulty: assuming(t, `disruption: null`), promise: promise.NoOutage, rule: "gate",
		},
		"OperatesOnTooMany": {
			steps:  `{scale: 4}, ` + reboot,
			faulty: operatingAtFour(t, `{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}`), promise: promise.NoOutage, rule: "concurrent",
		},
		"RunsAnOperationTwice": {
			steps:  reboot,
			faulty: miswriting(asksTwice), promise: promise.AtMostOnce, rule: "operation",
		},
		"RebootsForRepairTwice": {
			steps:  `{break: {fault: Dead, first: 1}}`,
			faulty: unguarded(remakesOperations()), promise: promise.AtMostOnce, rule: "reboot",
		},
		"DropsAGuardedOperation": {
			steps:  `{break: {fault: Dead, first: 1}}`,
			faulty: remakesOperations(), promise: promise.NoRejectedWrite, rule: "guard",
		},
		"ReleasesWithADiskAttached": {
			steps:   `{break: {fault: DiskAttached}}, {scale: 2}`,
			faulty:  misreading(editingObjects(func(o *structpb.Struct) *structpb.Struct { return tree.With(o, nil, "status", "volumesAttached") })),
			promise: promise.NoSurpriseLoss, rule: "attached",
		},
		"ReleasesUnderTwoCredentials": {
			steps: `{credentials: {count: 2}}, {scale: 2}`,
			faulty: misreading(editingObjects(func(o *structpb.Struct) *structpb.Struct {
				return tree.With(o, nil, "status", "snapshot", "credential")
			})),
			promise: promise.NoLeak, rule: "credential",
		},
		"WritesTheTimeIntoTheStatus": {
			faulty: miswriting(reportsTheTime), promise: promise.Quiet, rule: "restless",
		},
		"EmitsAnEventOnEveryCall": {
			steps:  `{after: 20m}`,
			faulty: miswriting(chatters), promise: promise.Quiet, rule: "chatter",
		},
		"DependsOnTheOrderOfAList": {
			faulty: miswriting(dependsOnOrder), promise: promise.Quiet, rule: "nondeterministic",
		},
		"ReplacesWhatIsUpToDate": {
			faulty: assuming(t, `disruption: {maxAge: 1h}`), promise: promise.Quiet, rule: "needless",
		},
		"NeverRollsOut": {
			steps:  newImage,
			faulty: assuming(t, `disruption: {paused: true}`), promise: promise.Progress, rule: "stuck",
		},
		"NeverRepairs": {
			steps:  `{break: {fault: Dead, first: 1}}, {after: 1m}`,
			faulty: assuming(t, `repair: {conditions: []}`), promise: promise.Progress, rule: "unrepaired",
		},
		"StopsFarBelowACap": {
			pool:   `placement: {maxHourlyCost: {amount: "5", currency: USD}}`,
			faulty: assuming(t, `placement: {maxHourlyCost: {amount: "0.60"}}`), promise: promise.Enough, rule: "slow",
		},
		"GivesNoReason": {
			steps:  `{offerings: {set: {unavailable: true}}}, {scale: 4}`,
			faulty: miswriting(func(_ *request, rsp *response) { rsp.Conditions = nil }), promise: promise.Progress, rule: "silent",
		},
		"LaunchesIntoOneZone": {
			pool:   spread,
			faulty: assuming(t, `placement: null`), promise: promise.Spread, rule: "launch",
		},
		"ShrinksOneZone": {
			pool: spread, steps: `{scale: 4}, {settle: 1h}, {scale: 2}`,
			faulty: misreading(dropsSpreadAtTwo), promise: promise.Spread, rule: "removal",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps := "{settle: 1h}, {after: 1h}"
			if tc.steps != "" {
				steps = "{settle: 1h}, " + tc.steps
			}
			s, err := scenario.Parse(name, []byte(setting+"input: {"+tc.input+"}\npool: {replicas: 3, classes: [{name: one}], "+tc.pool+"}\nsteps: ["+steps+", {settle: 3h}]"))
			if err != nil {
				t.Fatal(err)
			}
			play := func(function crossplane.Function) *world.Result {
				result, err := world.Play(t.Context(), s, world.Options{Function: function, RepeatEvery: 1})
				if err != nil {
					t.Fatal(err)
				}
				return result
			}
			if got := play(sound); !got.Passed {
				t.Errorf("without the fault: %+v %+v", got.Violations, got.Failures)
			}
			got := play(tc.faulty)
			if got.Passed || !slices.ContainsFunc(got.Violations, func(v world.Violation) bool { return v.Promise == tc.promise && v.Rule == tc.rule }) {
				t.Errorf("with the fault: want %q broken by rule %q, got %+v", tc.promise, tc.rule, got.Violations)
			}
		})
	}
}

func TestLedgerShowsALeak(t *testing.T) {
	c := promise.NewChecker()
	c.Observe(scenario.DefaultStart, &fleet.Fleet{}, &fleet.Fleet{}, &cloud.Ledger{Hosts: []*cloud.Host{
		{Name: "released", Allocation: "pool-0", AllocationUID: "0", Ended: scenario.DefaultStart},
		{Name: "running", Allocation: "pool-1", AllocationUID: "1"},
	}})
	want := []promise.Violation{{Promise: promise.NoLeak, Rule: "host", Message: "host running runs on, but its allocation pool-1 is gone"}}
	if got := c.Drain(); !slices.Equal(want, got) {
		t.Errorf("want %+v, got %+v", want, got)
	}
}
