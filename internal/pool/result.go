package pool

import (
	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/teardown"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Result is the objects that should exist, and the report on the pool.
type Result struct {
	Allocations []unbounded.Allocation
	Operations  []unbounded.Operation
	Jobs        []kube.Job
	Nodes       []kube.Node
	// Demand is nil where that kind is not installed.
	Demand *v1beta1.MachineDemandSpec
	report.Report

	// decided is nil for a pass that stood still.
	decided *report.Decisions
}

// desire adds the allocations, and the other objects in view that stay. Each
// repeats its spec as it was made, with our own metadata only.
func (r *Result) desire(v *view.View, fleet machine.Fleet, kept teardown.Steps) {
	r.Allocations = make([]unbounded.Allocation, 0, len(fleet))
	for _, m := range fleet {
		if m.Exit.Dropped {
			continue
		}
		marks := m.Marks()
		a := unbounded.Allocation{Meta: marks.Meta(v.ID, m.Seq, m.Object, v.Spec.DeletionPolicy), Spec: m.Object.Spec}
		switch {
		case m.Remade:
			// Stale view: the write reaches the new host, which has not been drained.
			a.Spec.Lifecycle = unbounded.LifecycleActive
		case m.Exit.Release || m.Released:
			a.Spec.Lifecycle = unbounded.LifecycleReleased
		}
		r.Allocations = append(r.Allocations, a)
	}
	for i := range r.Operations {
		r.Operations[i].Meta = stored.Needed(r.Operations[i].Meta, true)
	}
	r.repeat(v.ID, kept)
}

func (r *Result) repeat(id string, kept teardown.Steps) {
	for _, j := range kept.Jobs {
		r.Jobs = append(r.Jobs, kube.Job{Meta: stored.Repeat(&j.Meta), Spec: j.Spec})
	}
	for _, o := range kept.Operations {
		r.Operations = append(r.Operations, unbounded.Operation{Meta: stored.Needed(stored.Repeat(&o.Meta), kept.Needed[o]), Spec: o.Spec})
	}
	for _, n := range kept.Nodes {
		// It keeps the labels by which it is found, should it have lost them, or be
		// deleted just now and so made again.
		labels := map[string]string{v1beta1.LabelPool: id}
		if seq := stored.SeqOf(&n.Meta); seq >= 0 {
			labels = stored.Labels(id, seq)
		}
		r.Nodes = append(r.Nodes, kube.Node{Meta: unbounded.Meta{Name: n.Meta.Name, Labels: labels}})
	}
}
