package pool

import (
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/teardown"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// standStill is the result of a pass that cannot judge: all stays as it is.
func standStill(v *view.View, memory *stored.Recalled) Result {
	r := Result{Report: report.Standstill(v, memory.State)}
	if v.Demand != nil && v.DemandServed {
		r.Demand = &v.Demand.Spec
	}
	keep := func(m *unbounded.Meta, referenced bool) bool {
		return referenced && !m.Deleting() && !memory.Dropping(m, v.Now)
	}
	for _, seen := range v.Allocations {
		if a := seen.Object; (!a.Released() && !a.Meta.Flag(v1beta1.AnnotationAbandon)) || keep(&a.Meta, seen.Referenced) {
			same := unbounded.Allocation{Meta: stored.Repeat(&a.Meta), Spec: a.Spec}
			if machine.Remade(v, a) {
				same.Spec.Lifecycle = unbounded.LifecycleActive
			}
			r.Allocations = append(r.Allocations, same)
		}
	}
	kept := teardown.Steps{Needed: map[*unbounded.Operation]bool{}}
	progress, news := operate.Witness(v, memory)
	if len(news) > 0 {
		next := memory.Memory
		next.Operations, next.Discards = progress, teardown.OnSight(memory, news)
		r.Status.Memory = memory.Write(next)
	}
	for _, o := range v.Operations {
		lapsed := memory.State == stored.Sound && teardown.Lapsed(o.Object, v.Now) && !slices.Contains(news, o.Object) && !unrecorded(v, o.Object)
		if stays := keep(&o.Object.Meta, o.Referenced) && !lapsed; stays || teardown.Guarded(o) {
			kept.Operations, kept.Needed[o.Object] = append(kept.Operations, o.Object), stays && teardown.Guarded(o)
		}
	}
	for _, j := range v.Jobs {
		if keep(&j.Object.Meta, j.Referenced) {
			kept.Jobs = append(kept.Jobs, j.Object)
		}
	}
	for _, n := range v.Nodes {
		if keep(&n.Object.Meta, n.Referenced) {
			kept.Nodes = append(kept.Nodes, n.Object)
		}
	}
	r.repeat(v.ID, kept)
	return r
}

// standAside is the result of a pass that finds relics. It keeps the allocations as they
// are. A Job or operation from a backup has lost its status and would run again, so it is
// adopted, which lets Crossplane delete it, and then dropped.
func standAside(v *view.View, memory *stored.Recalled, relics []machine.Relic) Result {
	still := standStill(v, memory)
	r := Result{Report: report.Aside(v, relics), Allocations: still.Allocations, Nodes: still.Nodes, Demand: still.Demand}
	unadopted := func(m *unbounded.Meta, referenced bool) bool {
		return !m.Deleting() && (!referenced || m.Controller().UID == "")
	}
	var kept teardown.Steps
	for _, o := range v.Operations {
		if unadopted(&o.Object.Meta, o.Referenced) || teardown.Guarded(o) {
			kept.Operations = append(kept.Operations, o.Object)
		}
	}
	for _, j := range v.Jobs {
		if unadopted(&j.Object.Meta, j.Referenced) {
			kept.Jobs = append(kept.Jobs, j.Object)
		}
	}
	r.repeat(v.ID, kept)
	return r
}

// unrecorded reports whether the operation is a reboot whose end its machine's record lacks.
func unrecorded(v *view.View, o *unbounded.Operation) bool {
	return stored.EntryOf(&o.Meta) == "" && slices.ContainsFunc(v.Allocations, func(a view.Seen[unbounded.Allocation]) bool {
		if stored.AllocationSeq(v.ID, a.Object.Meta.Name) != stored.SeqOf(&o.Meta) {
			return false
		}
		marks, try := stored.ReadMarks(a.Object, v.Now), stored.TryOf(&o.Meta)
		reboot := marks.Record.Reboot
		return marks.Leaving == "" && (reboot.Try < try || (reboot.Try == try && reboot.Done == 0))
	})
}
