package pool

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestWhatIsRepeated(t *testing.T) {
	type desired struct{ Allocations, Jobs, Operations, Nodes []string }
	released := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Spec.Lifecycle, a.Status.Conditions = unbounded.LifecycleReleased, pooltest.Holding(unbounded.ConditionReleased)
	}
	successor := func(_ *unbounded.Allocation, n *kube.Node) {
		n.Meta.Name, n.Meta.CreationTimestamp, n.Spec.ProviderID = "ub-next", pooltest.Now, "unbounded:///machineallocations/next"
	}
	// Its machine is released, and all that it had is still in view.
	spent := func() pooltest.Pool {
		return pooltest.Of(0, released).WithJobs(pooltest.Job(0, stored.TaskLeave, 1, time.Hour)).WithOperations(pooltest.Operation(0, "kernel", 0, time.Hour, unbounded.PhaseComplete)).
			With(func(v *view.View) { v.Nodes[0].Referenced = true })
	}
	awaiting := func(v *view.View) { v.Awaited = []string{"classes"} }
	unreferenced := func(v *view.View) {
		v.Allocations[0].Referenced, v.Jobs[0].Referenced, v.Operations[0].Referenced, v.Nodes[0].Referenced = false, false, false, false
	}
	discarded := func(v *view.View) {
		discards := map[string]stored.Discard{}
		for _, m := range []*unbounded.Meta{&v.Allocations[0].Object.Meta, &v.Jobs[0].Object.Meta, &v.Operations[0].Object.Meta, &v.Nodes[0].Object.Meta} {
			discards[stored.DiscardKey(m)] = stored.Discard{}
		}
		v.Status.Memory = pooltest.JSON(stored.Memory{Version: 1, Next: 1, Discards: discards})
	}
	unnoted := func(v *view.View) {
		v.Status.Memory = pooltest.JSON(stored.Memory{Version: 1, Next: 1, Operations: []stored.Progress{{ID: "kernel", Pending: stored.SeqSet{0}}}})
	}
	all := desired{[]string{"Released"}, []string{"leave-1"}, []string{"kernel-0"}, []string{"host-0 of 0"}}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   desired
	}{
		"OnceMore":    {"What is of no more use is desired once more.", spent(), all},
		"Remade":      {"The release of an old host must not reach the new one of its name.", pooltest.Of(0, pooltest.All(released, successor)), desired{Allocations: []string{"Active"}}},
		"StandsStill": {"A pass that cannot judge deletes nothing.", spent().With(awaiting).With(unnoted), all},
		"Lapsed": {
			"Except an operation that it knows to be long complete, which another pass may have dropped.",
			spent().With(awaiting), desired{Allocations: all.Allocations, Jobs: all.Jobs, Nodes: all.Nodes},
		},
		"Unreferenced": {"Nor does it make again what may be deleted.", spent().With(awaiting).With(unreferenced), desired{}},
		"Discarded":    {"Nor what an earlier pass has dropped.", spent().With(awaiting).With(discarded), desired{}},
		"NoLeak": {
			"A host that runs stays desired, even with no reference.",
			pooltest.Of(0, pooltest.Plain).With(awaiting).With(func(v *view.View) { v.Allocations[0].Referenced = false }), desired{Allocations: []string{"Active"}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Unchanged(t, tc.pool)
			var got desired
			r := Plan(tc.pool.View)
			for _, a := range r.Allocations {
				got.Allocations = append(got.Allocations, a.Spec.Lifecycle)
			}
			for _, j := range r.Jobs {
				got.Jobs = append(got.Jobs, j.Meta.Name)
			}
			for _, o := range r.Operations {
				got.Operations = append(got.Operations, o.Meta.Name)
			}
			for _, n := range r.Nodes {
				got.Nodes = append(got.Nodes, n.Meta.Name+" of "+n.Meta.Labels[v1beta1.LabelMachine])
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestExplain(t *testing.T) {
	cases := map[string]struct {
		reason  string
		awaited []string
		want    int
	}{
		"Planned":    {"Each offering gets a verdict.", nil, 2},
		"StoodStill": {"A pass that cannot judge gives none.", []string{"classes"}, 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := Explain(pooltest.Of(1).With(func(v *view.View) { v.Awaited = tc.awaited }).View); len(got) != tc.want {
				t.Errorf("%s\nwant %d verdicts, got %v", tc.reason, tc.want, got)
			}
		})
	}
}
