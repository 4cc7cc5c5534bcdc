// Package pooltest builds views for the tests of the planner and its stages.
package pooltest

import (
	"encoding/json"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Now is the time of every view, and Yesterday when its machines were made.
var (
	Now       = time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC)
	Yesterday = Now.AddDate(0, 0, -1)
)

// ID is the pool's.
const ID = "pool-abcdef"

// Offering is on demand, with 8 CPUs, in zone a.
func Offering(name, price string) unbounded.Offering {
	return unbounded.Offering{
		Name: name, InstanceType: name, Zone: "a", CapacityType: unbounded.OnDemand,
		Capacity:     unbounded.Quantities{"cpu": intstr.FromString("8")},
		Availability: "Available", ValidUntil: Now.AddDate(1, 0, 0), Price: &unbounded.Price{PerHour: price, Currency: "USD"},
	}
}

// Holding returns conditions that have been true since Yesterday.
func Holding(types ...string) unbounded.Conditions {
	var cs unbounded.Conditions
	for _, t := range types {
		cs = append(cs, unbounded.Condition{Type: t, Status: unbounded.True, LastTransitionTime: Yesterday})
	}
	return cs
}

// A Trait makes a machine other than ready and up to date.
type Trait func(*unbounded.Allocation, *kube.Node)

// Plain changes nothing.
var Plain Trait = func(*unbounded.Allocation, *kube.Node) {}

// All gives a machine several traits.
func All(traits ...Trait) Trait {
	return func(a *unbounded.Allocation, n *kube.Node) {
		for _, t := range traits {
			t(a, n)
		}
	}
}

// Annotated sets an annotation of the allocation.
func Annotated(key, value string) Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) { a.Meta.Annotations[key] = value }
}

// Flagged sets one to "true".
func Flagged(key string) Trait { return Annotated(key, "true") }

// NodeFlagged sets one of the Node's to "true".
func NodeFlagged(key string) Trait {
	return func(_ *unbounded.Allocation, n *kube.Node) { n.Meta.Annotations = map[string]string{key: "true"} }
}

// Recorded replaces the machine's record.
func Recorded(r stored.Record) Trait { return Annotated(v1beta1.AnnotationRecord, JSON(r)) }

// Planned has written that the machine is to leave.
func Planned(cause reason.Cause) Trait { return Annotated(v1beta1.AnnotationPlanned, string(cause)) }

// Leaving has decided that it leaves.
func Leaving(cause reason.Cause) Trait { return Annotated(v1beta1.AnnotationLeaving, string(cause)) }

// Costly is of the dearer offering.
func Costly(a *unbounded.Allocation, _ *kube.Node) {
	a.Status.Snapshot.Offering = Offering("dear", "2")
}

// Old is of the class's previous revision.
func Old(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.ClassRevision = "r0" }

// Silent has not reported since Yesterday.
func Silent(_ *unbounded.Allocation, n *kube.Node) { n.Status.Conditions[0].Status = unbounded.Unknown }

// Cordoned takes no new pods.
func Cordoned(_ *unbounded.Allocation, n *kube.Node) { n.Spec.Unschedulable = true }

// Joining is five minutes old, and has not been ready yet.
func Joining(a *unbounded.Allocation, n *kube.Node) {
	delete(a.Meta.Annotations, v1beta1.AnnotationRecord)
	a.Meta.CreationTimestamp, n.Status.Conditions[0].Status = Now.Add(-5*time.Minute), unbounded.False
}

// Of returns the view of a pool that asks for size, with one machine for
// each trait.
func Of(size int64, machines ...Trait) Pool {
	class := &unbounded.Class{
		Meta: unbounded.Meta{Name: "general", UID: "class"},
		Spec: unbounded.ClassSpec{SiteRef: unbounded.Ref{Name: "west"}, Provider: "Cloud"},
		Status: unbounded.ClassStatus{
			ResolvedRevision: "r1", Credential: unbounded.Ref{Name: "west", UID: "credential"}, Conditions: Holding("Ready"),
			Offerings: []unbounded.Offering{Offering("cheap", "1"), Offering("dear", "2")},
		},
	}
	v := &view.View{
		Now: Now, ID: ID, Consumer: unbounded.ConsumerRef{Name: "pool", UID: "pool"},
		Spec: &view.Spec{
			Target:   placement.Resources{placement.Machines: size},
			Policy:   placement.Policy{Classes: []placement.Selector{{Name: "general"}}},
			MaxSurge: view.Budget{Value: 1}, DrainMode: v1beta1.DrainModeJob, ReadyTimeout: 20 * time.Minute,
			DeletionPolicy: v1beta1.DeletionProtect,
		},
		Status:  v1beta1.MachinePoolStatus{Memory: JSON(stored.Memory{Version: 1, Next: len(machines)})},
		Classes: []*unbounded.Class{class},
		Credentials: []*unbounded.Credential{{
			Meta: unbounded.Meta{Name: "west", UID: "credential"}, Spec: unbounded.CredentialSpec{SiteName: "west", Provider: "Cloud"},
		}},
	}
	for seq, apply := range machines {
		number := strconv.Itoa(seq)
		host, labels := "host-"+number, map[string]string{v1beta1.LabelPool: ID, v1beta1.LabelMachine: number}
		a := &unbounded.Allocation{
			Meta: unbounded.Meta{Name: ID + "-" + number, CreationTimestamp: Yesterday, Annotations: map[string]string{}},
			Spec: unbounded.AllocationSpec{ClassRef: unbounded.Ref{Name: "general", UID: "class"}, Lifecycle: unbounded.LifecycleActive},
			Status: unbounded.AllocationStatus{
				Snapshot:   &unbounded.Snapshot{ClassRevision: "r1", Offering: Offering("cheap", "1")},
				ProviderID: host, MachineRef: unbounded.Ref{Name: host}, NodeRef: unbounded.Ref{Name: host},
				Conditions: Holding(unbounded.ConditionAllocated, unbounded.ConditionRegistered),
			},
		}
		n := &kube.Node{Meta: unbounded.Meta{Name: host, Labels: labels}}
		n.Spec.ProviderID, n.Status.Conditions = host, Holding(kube.ConditionReady)
		All(Recorded(stored.Record{Joined: true, Ready: true}), apply)(a, n)
		v.Allocations = append(v.Allocations, view.Seen[unbounded.Allocation]{Object: a, Referenced: true, Listed: true})
		v.Nodes = append(v.Nodes, view.Seen[kube.Node]{Object: n, Listed: true})
	}
	return Pool{v}
}

// A Pool is a view in the making.
type Pool struct{ *view.View }

// With returns the pool after a change.
func (p Pool) With(change func(*view.View)) Pool {
	change(p.View)
	return p
}

// JSON encodes a value, or returns "" if it cannot.
func JSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
