package pool

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// These tests are about single decisions. Behaviour over time is tested by the
// scenarios in example/scenarios, and by the explorer.

var (
	now       = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC)
	yesterday = now.AddDate(0, 0, -1)
)

const testID = "pool-abcdef"

func offering(name, price string) unbounded.Offering {
	return unbounded.Offering{
		Name: name, InstanceType: name, Zone: "a", CapacityType: unbounded.OnDemand,
		Capacity:     unbounded.Quantities{"cpu": intstr.FromString("8")},
		Availability: "Available", ValidUntil: now.AddDate(1, 0, 0), Price: &unbounded.Price{PerHour: price, Currency: "USD"},
	}
}

func holding(types ...string) unbounded.Conditions {
	var cs unbounded.Conditions
	for _, t := range types {
		cs = append(cs, unbounded.Condition{Type: t, Status: unbounded.True, LastTransitionTime: yesterday})
	}
	return cs
}

// A trait makes a machine other than ready and up to date.
type trait func(*unbounded.Allocation, *kube.Node)

var plain trait = func(*unbounded.Allocation, *kube.Node) {}

func all(traits ...trait) trait {
	return func(a *unbounded.Allocation, n *kube.Node) {
		for _, t := range traits {
			t(a, n)
		}
	}
}

func annotated(key, value string) trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Meta.Annotations[key] = value }
}

func flagged(key string) trait { return annotated(key, "true") }

func nodeFlagged(key string) trait {
	return func(_ *unbounded.Allocation, n *kube.Node) { n.Meta.Annotations = map[string]string{key: "true"} }
}

func recorded(r record) trait { return annotated(v1beta1.AnnotationRecord, marshal(r)) }

func planned(cause Cause) trait { return annotated(v1beta1.AnnotationPlanned, string(cause)) }

func leaving(cause Cause) trait { return annotated(v1beta1.AnnotationLeaving, string(cause)) }

func costly(a *unbounded.Allocation, _ *kube.Node) {
	a.Status.Snapshot.Offering = offering("dear", "2")
}

func old(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.ClassRevision = "r0" }

func silent(_ *unbounded.Allocation, n *kube.Node) { n.Status.Conditions[0].Status = unbounded.Unknown }

func joining(a *unbounded.Allocation, n *kube.Node) {
	delete(a.Meta.Annotations, v1beta1.AnnotationRecord)
	a.Meta.CreationTimestamp, n.Status.Conditions[0].Status = now.Add(-5*time.Minute), unbounded.False
}

// poolOf returns the view of a pool that asks for size, with one machine for
// each trait.
func poolOf(size int64, machines ...trait) *View {
	class := &unbounded.Class{
		Meta: unbounded.Meta{Name: "general", UID: "class"},
		Spec: unbounded.ClassSpec{SiteRef: unbounded.Ref{Name: "west"}, Provider: "Cloud"},
		Status: unbounded.ClassStatus{
			ResolvedRevision: "r1", Credential: unbounded.Ref{Name: "west", UID: "credential"}, Conditions: holding("Ready"),
			Offerings: []unbounded.Offering{offering("cheap", "1"), offering("dear", "2")},
		},
	}
	v := &View{
		Now: now, ID: testID, Consumer: unbounded.ConsumerRef{Name: "pool", UID: "pool"},
		Spec: &Spec{
			Target:   placement.Resources{placement.Machines: size},
			Policy:   placement.Policy{Classes: []placement.Selector{{Name: "general"}}},
			MaxSurge: Budget{Value: 1}, DrainMode: v1beta1.DrainModeJob, ReadyTimeout: 20 * time.Minute,
			DeletionPolicy: v1beta1.DeletionProtect,
		},
		Status:  v1beta1.MachinePoolStatus{Memory: marshal(Memory{Version: memoryVersion, Next: len(machines)})},
		Classes: []*unbounded.Class{class},
		Credentials: []*unbounded.Credential{{
			Meta: unbounded.Meta{Name: "west", UID: "credential"}, Spec: unbounded.CredentialSpec{SiteName: "west", Provider: "Cloud"},
		}},
	}
	for seq, apply := range machines {
		number := strconv.Itoa(seq)
		host, labels := "host-"+number, map[string]string{v1beta1.LabelPool: testID, v1beta1.LabelMachine: number}
		a := &unbounded.Allocation{
			Meta: unbounded.Meta{Name: testID + "-" + number, CreationTimestamp: yesterday, Annotations: map[string]string{}},
			Spec: unbounded.AllocationSpec{ClassRef: unbounded.Ref{Name: "general", UID: "class"}, Lifecycle: unbounded.LifecycleActive},
			Status: unbounded.AllocationStatus{
				Snapshot:   &unbounded.Snapshot{ClassRevision: "r1", Offering: offering("cheap", "1")},
				ProviderID: host, MachineRef: unbounded.Ref{Name: host}, NodeRef: unbounded.Ref{Name: host},
				Conditions: holding(unbounded.ConditionAllocated, unbounded.ConditionRegistered),
			},
		}
		n := &kube.Node{Meta: unbounded.Meta{Name: host, Labels: labels}}
		n.Spec.ProviderID, n.Status.Conditions = host, holding(kube.ConditionReady)
		all(recorded(record{Joined: true, Ready: true}), apply)(a, n)
		v.Allocations = append(v.Allocations, Seen[unbounded.Allocation]{Object: a, Referenced: true, Listed: true})
		v.Nodes = append(v.Nodes, Seen[kube.Node]{Object: n, Listed: true})
	}
	return v
}

// with returns the view after a change.
func (v *View) with(change func(*View)) *View {
	change(v)
	return v
}

// steps are what a plan does to each machine, by sequence number. A machine that
// simply stays is left out.
type steps map[int]string

// stepsOf plans a pass, and checks that planning left the view alone.
func stepsOf(t *testing.T, v *View) steps {
	t.Helper()
	before := marshal(v)
	plan := New(v)
	if marshal(v) != before {
		t.Error("planning altered the view")
	}

	got := steps{}
	for _, a := range v.Allocations {
		got[AllocationSeq(v.ID, a.Object.Meta.Name)] = "drop"
	}
	for _, a := range plan.Allocations {
		seq := AllocationSeq(v.ID, a.Meta.Name)
		plans, leaves := a.Meta.Annotations[v1beta1.AnnotationPlanned], a.Meta.Annotations[v1beta1.AnnotationLeaving]
		switch {
		case got[seq] == "":
			got[seq] = "launch " + a.Meta.Annotations[v1beta1.AnnotationOffering]
		case a.Spec.Lifecycle == unbounded.LifecycleReleased:
			got[seq] = "release"
		case slices.ContainsFunc(plan.Jobs, func(j kube.Job) bool { return seqOf(&j.Meta) == seq }):
			got[seq] = "drain"
		case leaves != "" || plans != "":
			got[seq] = map[bool]string{true: "leave ", false: "plan "}[leaves != ""] + cmp.Or(leaves, plans)
		default:
			delete(got, seq)
		}
	}
	return got
}
