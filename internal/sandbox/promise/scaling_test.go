package promise_test

import (
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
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
	cases := map[string]lapse{
		"MissesASchedule": {story{steps: nightly}, only(autoscales, assuming(t, `autoscaling: {maxReplicas: 6, schedules: null}`)), "out-of-bounds"},
		"PassesTheMost":   {story{steps: follows + `{pods: {name: web, count: 9, cpu: 5}}, {after: 1h}`}, only(autoscales, assuming(t, `autoscaling: {maxReplicas: 9}`)), "out-of-bounds"},
		"StaysLarge":      {story{steps: nightly}, only(autoscales, assuming(t, `autoscaling: {minReplicas: 5}`)), "unscheduled"},
		"IgnoresPods":     {story{steps: follows + `{pods: {name: web, count: 9, cpu: 5}}, {after: 1h}`}, misreadingSummary("needed", nothing), "demand-ignored"},
		"GrowsUnasked": {
			story{steps: follows + `{after: 1h}`}, misreadingSummary("needed", func(req *request) *structpb.Value {
				if tree.Text(req.GetContext(), v1beta1.ContextKeyNow) < "2030-01-07T00:40" {
					return nil
				}
				return tree.List(structpb.NewStructValue(tree.With(nil, structpb.NewNumberValue(1), "machines")))
			}), "undemanded",
		},
		"IsHasty": {story{steps: ends + `{after: 1h}`}, only(autoscales, assuming(t, `autoscaling: {pods: {scaleDownAfter: 5m}}`)), "needed"},
		"TrustsAStaleSummary": {
			story{steps: ends + `{after: 2m, workloadController: false}, {after: 1h}`},
			misreadingSummary("observedAt", func(req *request) *structpb.Value { return tree.Get(req.GetContext(), v1beta1.ContextKeyNow) }), "stale-summary",
		},
		"Dips": {
			story{steps: settle + nightly}, only(autoscales, assuming(t, `autoscaling: {maxReplicas: 1}`)), "dip",
		},
		"DisruptsAProtectedPod": {
			story{steps: `{workloadController: true}, {pods: {name: job, count: 1, protected: true}}, ` + settle + newImage + `, {after: 2h}`},
			misreadingSummary("protected", nothing), "needless",
		},
	}
	expectCaught(t, cases)
}

func autoscales(req *request) bool {
	return tree.Get(req.GetObserved().GetComposite().GetResource(), "spec", "autoscaling") != nil
}
