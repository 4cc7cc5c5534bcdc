package teardown

import (
	"cmp"
	"maps"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Stale view: all of this file. A cache can show an object after it is deleted,
// and desiring it then makes it again; but Crossplane deletes only what the
// composite refers to. So an object that is no longer of use is desired once
// more, and entered in memory. A pass that reads the entry has the reference too.
// It drops the object, and no later pass desires it.
//
// That holds only if the passes in between decided the same. So what must never
// be made again, a completed MachineOperation, is discarded on sight, and stays
// until a time that follows from the object alone.

const (
	// maxDiscards bounds the composite's size. Other objects wait their turn,
	// except operations, which have a bound of their own.
	maxDiscards = 700
	// operationLinger is how long a MachineOperation stays after it has finished,
	// so that every pass has seen that it ran.
	operationLinger = 2 * view.CacheLag
	// runningLinger is how long one stays that is still running. Were it dropped just
	// as it finishes, a pass that sees it finished would make it again.
	runningLinger = 20 * time.Minute
	// rollbackLinger is how long a complete AgentUpgrade stays, since it fails after all
	// if the agent rolls back.
	rollbackLinger = 5 * time.Minute
	// strayTimeout is how long an object may outlive its reference before we
	// conclude that Crossplane lost that reference and deleted nothing.
	strayTimeout = 5 * time.Minute
)

// Lapsed reports whether an operation that is of no more use has been finished for so
// long that another pass may have dropped it. A failed entry's stays for the user to read.
func Lapsed(o *unbounded.Operation, now time.Time) bool {
	spent := o.Status.Phase == unbounded.PhaseComplete || (o.Finished() && stored.EntryOf(&o.Meta) == "")
	return spent && !now.Before(staysUntil(o).Time())
}

func staysUntil(o *unbounded.Operation) stored.Stamp {
	linger := operationLinger
	switch {
	case o.PickedUp() && !o.Finished():
		linger = runningLinger
	case o.Status.Phase == unbounded.PhaseComplete && o.Spec.OperationKind == unbounded.AgentUpgrade:
		linger = rollbackLinger
	}
	return stored.StampOf(o.FinishedAt().Add(linger))
}

// OnSight returns memory's discards with those of operations that a pass which stands still
// has found complete. A pass that read its memory without them would make them again.
func OnSight(memory *stored.Recalled, complete []*unbounded.Operation) map[string]stored.Discard {
	discards := map[string]stored.Discard{}
	for _, o := range complete {
		discards[stored.DiscardKey(&o.Meta)] = stored.Discard{After: staysUntil(o)}
	}
	maps.Copy(discards, memory.Discards)
	return discards
}

// Guarded reports whether the guard would refuse to have the operation dropped, which
// would fail the whole pass. It must first be desired as no longer needed.
func Guarded(o view.Seen[unbounded.Operation]) bool {
	return o.Referenced && !o.Object.Meta.Deleting() && o.Object.Meta.Flag(v1beta1.AnnotationNeeded)
}

// sweep returns the Jobs and operations in view that stay desired.
func (r *remover) sweep(keep []*unbounded.Meta) (jobs []*kube.Job, operations []*unbounded.Operation, needed map[*unbounded.Operation]bool) {
	needed = map[*unbounded.Operation]bool{}
	kept := make(map[*unbounded.Meta]bool, len(keep))
	for _, meta := range keep {
		kept[meta] = true
	}
	for _, seen := range r.Jobs {
		j, after := seen.Object, stored.Stamp(0)
		if stored.TaskOf(j) == stored.TaskUncordon && j.Complete() {
			// It tells a drain that follows to beware of its like.
			after = stored.StampOf(j.FinishedAt().Add(operationLinger))
		}
		if (kept[&j.Meta] && !r.Memory.Spent(&j.Meta)) || r.dispose(&j.Meta, seen.Referenced, seen.Listed, after) {
			jobs = append(jobs, j)
		}
	}
	for _, seen := range r.Operations {
		o := seen.Object
		wanted := kept[&o.Meta] && !r.Memory.Dropping(&o.Meta, r.Now) && !o.Meta.Deleting()
		if wanted || r.dispose(&o.Meta, seen.Referenced, seen.Listed, staysUntil(o)) || Guarded(seen) {
			operations, needed[o] = append(operations, o), wanted
		}
	}
	return jobs, operations, needed
}

// dispose moves an object that is of no more use toward deletion, and reports
// whether it must be desired in this pass. Only operations and uncordons give a time
// to stay until.
func (r *remover) dispose(m *unbounded.Meta, referenced, listed bool, after stored.Stamp) (desired bool) {
	if m.Deleting() {
		return false
	}
	if r.Memory.State == stored.Pruned {
		return referenced && !r.Log.Passed(after.Time())
	}
	key := stored.DiscardKey(m)
	d, decided := r.Memory.Discards[key]
	if !decided {
		r.Log.Soon()
		if listed && (after != 0 || len(r.discards) < maxDiscards) {
			r.discards[key] = stored.Discard{After: after}
		}
		return true
	}

	desired = !r.Log.Passed(d.After.Time())
	switch {
	case desired:
		// It may have begun or finished since.
		d.After = cmp.Or(after, d.After)
	case referenced:
		d.Stray = 0
		r.Log.Soon()
	case d.Stray == 0:
		d.Stray = stored.StampOf(r.Now)
	case r.Log.Passed(d.Stray.Plus(strayTimeout)):
		d.Stray, desired = 0, true
	}
	r.discards[key] = d
	return desired
}
