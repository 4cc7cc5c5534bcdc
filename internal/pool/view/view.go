// Package view is what the planner is given: a checked request, and what can be
// seen of the pool. No stage changes it.
package view

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// CacheLag is how long a write may stay invisible: the minute by which a cache
// may lag, and a margin for clocks.
const CacheLag = 70 * time.Second

// Seen is an object and how it came into view.
type Seen[T any] struct {
	Object *T
	// Referenced is set when the composite refers to the object. Crossplane
	// deletes such an object, and no other, when it is not desired.
	Referenced bool
	// Listed is set when the object came from a cache. It then stays in view
	// until it is deleted, which an object that is only Referenced may not.
	// An object that is not Listed has no status.
	Listed bool
}

// A View is everything that the planner knows.
type View struct {
	Now time.Time
	// ID labels the pool's objects and starts their names.
	ID       string
	Consumer unbounded.ConsumerRef
	// Created and Generation are the composite's. Each is zero in a render.
	Created    time.Time
	Generation int64
	Spec       *Spec
	// Retry is the value of the composite's annotation of that name.
	Retry string

	// Status and Ready are what the composite last reported. Reported is set
	// if the function has ever reported on it.
	Status   v1beta1.MachinePoolStatus
	Ready    bool
	Reported bool
	// Settled is set if its condition of that name is True.
	Settled bool
	// These are set if its status may have the fields observedGeneration, expiresAt and rollout.
	GenerationKept, ExpiryKept, RolloutKept bool
	// Interrupted is set if the last reconcile failed, so that changes may have gone unseen.
	Interrupted bool

	// Awaited describes the requirements that are still unanswered.
	Awaited []string

	Classes     []*unbounded.Class
	Credentials []*unbounded.Credential
	// Allocations, Operations, Jobs and Nodes are each sorted by name. The name of
	// every allocation ends in its sequence number.
	Allocations []Seen[unbounded.Allocation]
	Operations  []Seen[unbounded.Operation]
	Jobs        []Seen[kube.Job]
	Nodes       []Seen[kube.Node]
	// Demand is nil unless the pool has composed one. DemandServed is set if it can, and ScalingReported
	// if it has the condition ScalingActive.
	Demand                        *Demand
	DemandServed, ScalingReported bool
	// Namesakes are the other allocations that carry the pool's name. They are looked
	// for only while the pool has none.
	Namesakes     []*unbounded.Allocation
	NamesakeNodes []*kube.Node

	// Catalog is what the classes sell. Surveyed fills it in.
	Catalog *placement.Catalog
	classes map[string]*unbounded.Class
}

// Surveyed returns the view with its classes read.
func (v View) Surveyed() *View {
	v.Catalog = placement.Survey(&v.Spec.Policy, v.Classes, v.Credentials, v.Now)
	v.classes = make(map[string]*unbounded.Class, len(v.Classes))
	for _, c := range v.Classes {
		v.classes[c.Meta.Name] = c
	}
	return &v
}

// At returns the view with only what is sold in the home of a colocated pool.
func (v View) At(home string) *View {
	v.Catalog = v.Catalog.Within(home)
	return &v
}

// Class returns the class of that name, or nil if it is not in view.
func (v *View) Class(name string) *unbounded.Class { return v.classes[name] }

// Selects reports whether the request selects the class, or might if it were seen.
func (v *View) Selects(name string) bool {
	class := v.Class(name)
	return slices.ContainsFunc(v.Spec.Policy.Classes, func(s placement.Selector) bool {
		if class == nil {
			return s.Name == "" || s.Name == name
		}
		return s.Matches(class) && v.Spec.Policy.AllowsClass(class)
	})
}
