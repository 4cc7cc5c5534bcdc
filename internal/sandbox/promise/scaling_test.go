package promise_test

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/tree"
)

// misreadingSummary is the function with a fault in how it reads one field of the summary.
func misreadingSummary(field string, value func(*request) *structpb.Value) crossplane.Function {
	return misreading(func(req *request) {
		for _, r := range req.GetObserved().GetResources() {
			if tree.Text(r.GetResource(), "kind") == "MachineDemand" {
				r.Resource = tree.With(r.GetResource(), value(req), "status", field)
			}
		}
	})
}

// TestScalingChecksCanFail is TestChecksCanFail for schedules and summaries.
func TestScalingChecksCanFail(t *testing.T) {
	const (
		nightly = `{edit: {replicas: null, autoscaling: {minReplicas: 1, maxReplicas: 6, schedules: [{schedule: "0 2 * * *", duration: 1h, minReplicas: 5}]}}}, {at: 4h}`
		follows = `{workloadController: true}, {pods: {name: web, count: 3, cpu: 5}}, {after: 20m, edit: {replicas: null, autoscaling: {maxReplicas: 6, pods: {}}}}, `
		ends    = follows + `{after: 10m, pods: {name: web, count: 0}}, `
	)
	nothing := func(*request) *structpb.Value { return nil }
	cases := map[string]struct {
		story
		faulty crossplane.Function
		rule   string
	}{
		"MissesASchedule": {story{steps: nightly}, assuming(t, `autoscaling: {maxReplicas: 6, schedules: null}`, whileAutoscaling), "out-of-bounds"},
		"PassesTheMost":   {story{steps: follows + `{pods: {name: web, count: 9, cpu: 5}}, {after: 1h}`}, assuming(t, `autoscaling: {maxReplicas: 9}`, whileAutoscaling), "out-of-bounds"},
		"StaysLarge":      {story{steps: nightly}, assuming(t, `autoscaling: {minReplicas: 5}`, whileAutoscaling), "unscheduled"},
		"IgnoresPods":     {story{steps: follows + `{pods: {name: web, count: 9, cpu: 5}}, {after: 1h}`}, misreadingSummary("needed", nothing), "demand-ignored"},
		"GrowsUnasked": {
			story{steps: follows + `{after: 1h}`}, misreadingSummary("needed", func(req *request) *structpb.Value {
				if tree.Text(req.GetContext(), v1beta1.ContextKeyNow) < "2030-01-07T00:40" {
					return nil
				}
				return tree.List(structpb.NewStructValue(tree.With(nil, structpb.NewNumberValue(1), "machines")))
			}), "undemanded",
		},
		"IsHasty": {story{steps: ends + `{after: 1h}`}, assuming(t, `autoscaling: {pods: {scaleDownAfter: 5m}}`, whileAutoscaling), "needed"},
		"TrustsAStaleSummary": {
			story{steps: ends + `{after: 2m, workloadController: false}, {after: 1h}`},
			misreadingSummary("observedAt", func(req *request) *structpb.Value { return tree.Get(req.GetContext(), v1beta1.ContextKeyNow) }), "stale-summary",
		},
		"Dips": {
			story{steps: settle + nightly}, misreading(func(req *request) {
				if xr := req.GetObserved().GetComposite().GetResource(); whileAutoscaling(xr) {
					req.Observed.Composite.Resource = tree.With(xr, structpb.NewNumberValue(1), "spec", "autoscaling", "maxReplicas")
				}
			}), "dip",
		},
		"DisruptsAProtectedPod": {
			story{steps: `{workloadController: true}, {pods: {name: job, count: 1, protected: true}}, ` + settle + newImage + `, {after: 2h}`},
			misreadingSummary("protected", nothing), "needless",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := tc.play(t, sound); !got.Passed {
				t.Errorf("without the fault: %+v %+v", got.Violations, got.Failures)
			}
			if got := tc.play(t, tc.faulty); !slices.ContainsFunc(got.Violations, func(v world.Violation) bool { return v.Rule == tc.rule }) {
				t.Errorf("want the rule %q broken, got %+v %+v", tc.rule, got.Violations, got.Failures)
			}
		})
	}
}

func whileAutoscaling(xr *structpb.Struct) bool { return tree.Get(xr, "spec", "autoscaling") != nil }
