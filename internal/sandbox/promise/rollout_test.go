package promise_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/tree"
)

// approvesItself writes the token that the pool waits for into the request that it reads.
func approvesItself(req *request) {
	xr := req.GetObserved().GetComposite().GetResource()
	if gate := tree.Get(xr, "status", "rollout", "gate"); gate != nil {
		req.Observed.Composite.Resource = tree.With(xr, gate, "spec", "disruption", "rollout", "approved")
	}
}

// takesAnyToken approves itself once the request holds some token.
func takesAnyToken(req *request) {
	if tree.Get(req.GetObserved().GetComposite().GetResource(), "spec", "disruption", "rollout", "approved") != nil {
		approvesItself(req)
	}
}

// hidesTheHalt also reports none.
func hidesTheHalt(_ *request, rsp *response) {
	rsp.Conditions = slices.DeleteFunc(rsp.GetConditions(), func(c *fnv1.Condition) bool { return c.GetReason() == "RolloutHalted" })
}

// dropsStepsWhileShrinking forgets the gate when it is asked for three machines again.
func dropsStepsWhileShrinking(req *request) {
	xr := req.GetObserved().GetComposite().GetResource()
	if tree.Get(xr, "spec", "replicas").GetNumberValue() == 3 && tree.Get(xr, "status", "replicas").GetNumberValue() > 4 {
		req.Observed.Composite.Resource = tree.With(xr, structpb.NewNullValue(), "spec", "disruption")
	}
}

// TestRolloutChecksCanFail is TestChecksCanFail for steps, halts, turns and pauses.
func TestRolloutChecksCanFail(t *testing.T) {
	const (
		soak   = `disruption: {rollout: {steps: [{machines: 1, soak: 1h}]}}`
		gates  = `disruption: {rollout: {steps: [{machines: 1, approval: true}, {machines: 2, approval: true}]}}`
		rolled = settle + newImage + `, {after: 2h}`
		dies   = settle + newImage + `, {after: 20m, break: {fault: Dead, machines: [3]}}, {after: 2h}`
	)
	cases := map[string]lapse{
		"CutsASoakShort":      {story{pool: soak, steps: rolled}, assuming(t, `disruption: {rollout: {steps: [{machines: 1, soak: 50m}]}}`), "early-launch"},
		"LaunchesTwoCanaries": {story{pool: `disruption: {maxSurge: 2, rollout: {steps: [{machines: 1, soak: 1h}]}}`, steps: rolled}, assuming(t, `disruption: {rollout: {steps: [{machines: 2, soak: 1h}]}}`), "early-launch"},
		"ApprovesItself":      {story{pool: gates, steps: rolled}, misreading(approvesItself), "early"},
		"TakesAnOldToken":     {story{pool: gates, steps: rolled + `, {approve: true}, {after: 2h}`}, misreading(takesAnyToken), "early"},
		"TakesAnotherRolloutsToken": {
			story{pool: `disruption: {rollout: {steps: [{machines: 1, approval: true}]}}`, steps: rolled + `, {approve: true}, {after: 1s, class: {name: one, revision: v3}}, {after: 2h}`},
			misreading(takesAnyToken), "early",
		},
		"ShrinksThroughAGate": {story{pool: gates, steps: rolled + `, {scale: 6}, {after: 20m}, {scale: 3}, {after: 1h}`}, misreading(dropsStepsWhileShrinking), "early"},
		"ReportsNoHalt":       {story{pool: soak, steps: dies}, miswriting(hidesTheHalt), "unhalted"},
		"LiftsAHalt":          {story{pool: soak, steps: dies}, misreading(approvesItself), "unhalted"},
		"OverlooksTwoDeaths": {
			story{steps: `{scale: 10}, ` + settle + newImage + `, {after: 8m, break: {fault: Dead, machines: [10]}}, {after: 5m, break: {fault: Dead, machines: [11]}}, {after: 1h}`},
			miswriting(hidesTheHalt), "unhalted",
		},
		"SoaksForEver": {story{pool: soak, steps: settle + newImage + `, {settle: 4h}`}, assuming(t, `disruption: {rollout: {steps: [{machines: 1, soak: 9h}]}}`), "stuck"},
		"MixesZones": {
			story{pool: spread + `, disruption: {rollout: {by: topology.kubernetes.io/zone}}`, steps: `{scale: 6}, ` + rolled}, assuming(t, `disruption: null`), "out-of-turn",
		},
		"TakesNoPause": {
			story{steps: settle + `{edit: {operations: [{id: kernel, kind: HostSoftReboot, pause: 20m}]}}, {after: 2h}`},
			misreading(func(req *request) {
				xr := req.GetObserved().GetComposite().GetResource()
				if entries := tree.Items(xr, "spec", "operations"); len(entries) > 0 {
					hasty := tree.List(structpb.NewStructValue(tree.With(entries[0].GetStructValue(), nil, "pause")))
					req.Observed.Composite.Resource = tree.With(xr, hasty, "spec", "operations")
				}
			}), "no-pause",
		},
	}
	expectCaught(t, cases)
}

func TestLostMemoryPassesNoGate(t *testing.T) {
	const stands = `{at: 2h, mark: true}, {after: 3h, expect: {launched: 0, released: 0, events: [{reason: MemoryRebuilt}], status: {rollout: {waitingFor: %s}}}}`
	for name, s := range map[string]story{
		"Soak":     {pool: `disruption: {rollout: {steps: [{machines: 1, soak: 4h}]}}`, steps: fmt.Sprintf(stands, "Soak")},
		"Approval": {pool: `disruption: {rollout: {steps: [{machines: 1}, {machines: 2, approval: true}]}}`, steps: fmt.Sprintf(stands, "Approval")},
		"Halt":     {pool: `disruption: {rollout: {steps: [{machines: 1, soak: 1h}]}}`, steps: `{after: 10m, break: {fault: Dead, machines: [3]}}, ` + fmt.Sprintf(stands, "Approval")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			calls := 0
			s.steps = settle + newImage + ", " + strings.Replace(s.steps, "mark: true}", "mark: true}, {edit: {repair: {readyTimeout: 21m}}}", 1)
			got := s.play(t, misreading(func(req *request) {
				xr := req.GetObserved().GetComposite()
				if tree.Get(xr.GetResource(), "spec", "repair") != nil && calls < 2 {
					xr.Resource, calls = tree.With(xr.GetResource(), structpb.NewStringValue("{"), "status", "memory"), calls+1
				}
			}))
			if !got.Passed {
				t.Errorf("%+v %+v", got.Violations, got.Failures)
			}
		})
	}
}
