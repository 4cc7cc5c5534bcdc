package size_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func sized(t *testing.T, p pooltest.Pool, remembered int64) (size.Size, machine.Fleet) {
	t.Helper()
	v, memory := p.Surveyed(), &stored.Recalled{Memory: stored.Memory{Version: 1, Inherited: stored.Edited, Replicas: remembered}}
	fleet, _ := machine.Join(v)
	pooltest.Unchanged(t, v, memory, fleet)
	return size.Of(v, memory, fleet), fleet
}

func check[T any](t *testing.T, why string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", why, diff)
	}
}

func cpus(n int64) func(*view.View) {
	return func(v *view.View) { v.Spec.Target = placement.Resources{"cpu": n * 1000} }
}

func releasing(status, why string) pooltest.Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Spec.Lifecycle = unbounded.LifecycleReleased
		a.Status.Conditions = append(a.Status.Conditions, unbounded.Condition{Type: unbounded.ConditionReleased, Status: status, Reason: why})
	}
}

func TestOf(t *testing.T) {
	replicas := func(n int64, tooLarge bool) size.Size {
		return size.Size{Target: placement.Resources{placement.Machines: n}, Replicas: n, TooLarge: tooLarge, Ceiling: 1000, Fitting: 1100}
	}
	swap := pooltest.Recorded(stored.Record{Swap: &stored.Swap{Cause: reason.Rebalance}})
	cases := map[string]struct {
		reason     string
		pool       pooltest.Pool
		remembered int64
		want       size.Size
	}{
		"AtTheCeiling":  {"The largest pool is allowed.", pooltest.Of(1000), 3, replicas(1000, false)},
		"Capacity":      {"A pool of capacity has no replicas to remember.", pooltest.Of(0).With(cpus(16)), 3, size.Size{Target: placement.Resources{"cpu": 16000}, Ceiling: 1000, Fitting: 1100}},
		"KeptUp":        {"Past the ceiling, lost machines are still replaced.", pooltest.Of(1001, pooltest.Plain), 3, replicas(3, true)},
		"NoMemory":      {"With no memory, the machines that stay give the size.", pooltest.Of(1001, pooltest.Old, pooltest.Plain, pooltest.Leaving(reason.Repair)), 0, replicas(2, true)},
		"SurgeIsNoSize": {"A replacement does not raise the size.", pooltest.Of(1001, pooltest.Old, pooltest.Plain), 1, replicas(1, true)},
		"SwapIsNoSize":  {"Nor does a swap.", pooltest.Of(1001, pooltest.Plain, swap), 1, replicas(1, true)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, _ := sized(t, tc.pool, tc.remembered)
			check(t, tc.reason, tc.want, got)
		})
	}
}

func TestLargeAllocationsLowerTheBounds(t *testing.T) {
	const bytes, response = 10 << 10, 4 << 20
	long := strings.Repeat("x", bytes)
	cases := map[string]struct {
		reason   string
		template view.Template
	}{
		"Labels":    {"Every allocation repeats the labels.", view.Template{Node: unbounded.NodeTemplate{Labels: map[string]string{"a": long}}}},
		"Taints":    {"And the taints.", view.Template{Node: unbounded.NodeTemplate{StartupTaints: []unbounded.Taint{{Key: long}}}}},
		"Resources": {"And the resources.", view.Template{Resources: unbounded.Quantities{long: intstr.FromInt32(1)}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, _ := sized(t, pooltest.Of(900).With(func(v *view.View) { v.Spec.Template = tc.template }), 1000)
			if s.Fitting*bytes > response || s.Ceiling >= s.Fitting || s.Ceiling < 100 || !s.TooLarge || s.Replicas != 900 {
				t.Errorf("%s\n%+v must fit a response, leave room to surge, and shrink to the request", tc.reason, s)
			}
		})
	}
	pinned := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Spec.Requirements = []unbounded.Requirement{{Key: "a", Values: []string{long}}}
	}
	if s, _ := sized(t, pooltest.Of(1, pinned), 0); s.Fitting*bytes > response {
		t.Errorf("%d allocations with a pin as large as the first's fit no response", s.Fitting)
	}
}

func TestMeasures(t *testing.T) {
	type measures struct {
		Empty, Counts, Met bool
		Room               int
	}
	limit := func(n int) func(*view.View) { return func(v *view.View) { v.Spec.MaxReplicas = &n } }
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   measures
	}{
		"Zero":          {"No machines make up an empty pool.", pooltest.Of(0), measures{true, true, true, 1100}},
		"CapacityMet":   {"Two machines of 8 CPUs make 16.", pooltest.Of(0, pooltest.Plain, pooltest.Plain).With(cpus(16)), measures{Met: true, Room: 1098}},
		"CapacityShort": {"A leaving machine takes room, and adds nothing.", pooltest.Of(0, pooltest.Plain, pooltest.Leaving(reason.Repair)).With(cpus(16)), measures{Room: 1098}},
		"Held":          {"A held machine counts toward the limit.", pooltest.Of(1, releasing(unbounded.False, "ReleaseFailed")).With(limit(2)), measures{Counts: true, Room: 1}},
		"Released":      {"A released one does not.", pooltest.Of(1, releasing(unbounded.True, "")).With(limit(2)), measures{Counts: true, Room: 2}},
		"PastTheLimit":  {"Room is never negative.", pooltest.Of(1, pooltest.Plain, pooltest.Plain).With(limit(1)), measures{Counts: true, Met: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s, fleet := sized(t, tc.pool, 0)
			check(t, tc.reason, tc.want, measures{s.Empty(), s.Counts(), s.Met(fleet, (*machine.Machine).Staying), s.Room(fleet)})
		})
	}
}

func TestProblem(t *testing.T) {
	s, fleet := sized(t, pooltest.Of(2, pooltest.Plain, pooltest.Old, pooltest.Leaving(reason.Outdated), releasing(unbounded.False, ""), pooltest.Leaving(reason.ScaleDown), releasing(unbounded.True, "")), 0)
	fleet = machine.Changes[machine.Verdict]{1: {Due: true}}.On(fleet)
	p := s.Problem(nil, fleet, fleet[:1], nil)
	check(t, "All but the released are billed; those due, making way or releasing will make room.", []int{1, 5, 3, 1000}, []int{len(p.Have), len(p.Billed), len(p.Going), p.MaxMachines})
}

func TestPastCeiling(t *testing.T) {
	cases := map[string]struct {
		reason string
		choice placement.Choice
		want   bool
	}{
		"Exactly":        {"A pool may fill the ceiling.", placement.Choice{Later: 2}, false},
		"Beyond":         {"Later launches count too.", placement.Choice{Launch: make([]*placement.Offer, 1), Later: 2}, true},
		"StoppedShort":   {"A choice that is short at the ceiling needs more.", placement.Choice{Later: 2, Shortage: &placement.Shortage{}}, true},
		"OtherwiseShort": {"A shortage below it has another cause.", placement.Choice{Shortage: &placement.Shortage{}}, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { check(t, tc.reason, tc.want, size.Size{Ceiling: 10}.PastCeiling(8, tc.choice)) })
	}
}
