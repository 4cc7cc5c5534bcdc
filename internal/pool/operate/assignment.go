package operate

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// occupy keeps the machine for the entry in this pass.
func occupy(e *Entry, m *machine.Machine, step machine.Step) {
	op := &m.Operation
	op.Assignment.Entry = cmp.Or(op.Assignment.Entry, e.ID)
	op.Step, op.Entry, op.Down, op.Drain.Requested = step, e.ID, true, op.Assignment.External
}

// recoverAssignment reads the assignment from the drain Job.
//
// Stale view: another pass may have written over the record.
func (o *operator) recoverAssignment(m *machine.Machine) {
	a := &m.Operation.Assignment
	for _, j := range m.Tasks(stored.TaskDrain) {
		// A pass may also have made the Job again, after its uncordon.
		undone := func(u *kube.Job) bool {
			return stored.TryOf(&u.Meta) > stored.TryOf(&j.Meta) && u.Complete() && !u.FinishedAt().Before(j.Meta.CreationTimestamp)
		}
		if !o.Memory.Spent(&j.Meta) && !slices.ContainsFunc(m.Tasks(stored.TaskUncordon), undone) {
			if id := stored.EntryOf(&j.Meta); a.Entry == "" || (a.Ending != 0 && a.Entry != id) {
				*a = stored.Assignment{Entry: id}
			}
			a.Drain = stored.TaskDrain
		}
	}
	m.Operation.Down = a.Entry != ""
	if id, ok := m.Verdict.Planned.Entry(); ok {
		ran := func(op view.Seen[unbounded.Operation]) bool {
			return stored.EntryOf(&op.Object.Meta) == id && op.Object.Status.Phase != unbounded.PhaseFailed
		}
		m.Operation.PlanDone = a.Entry == id || slices.ContainsFunc(m.Operations, ran)
	}
}

// drained reports whether the machine's Node has been drained, and otherwise
// works toward that.
func (o *operator) drained(m *machine.Machine) bool {
	a := &m.Operation.Assignment
	switch o.Spec.DrainMode {
	case v1beta1.DrainModeExternal:
		a.External = true
		return o.Ask(m.Facts, &m.Operation.Drain, o.Now)
	case v1beta1.DrainModeJob:
		switch {
		case !m.Cordoned() && (a.Drain == "" || m.Node != nil):
			// Whoever had cordoned it may have thought better of that, and the next cordon is ours.
			a.Drain = stored.TaskDrain
		case a.Drain == "":
			a.Drain = stored.TaskEmpty
		}
		return o.Run(m.Facts, a.Drain, a.Entry)
	case v1beta1.DrainModeNone:
	}
	return true
}

// blocked reports whether a drain that has not finished has had its turn.
func (o *operator) blocked(m *machine.Machine) bool {
	a := &m.Operation.Assignment
	if a.External {
		return o.Log.Passed(m.Operation.Drain.Since.Plus(drain.Turn))
	}
	return slices.ContainsFunc(m.Tasks(a.Drain), func(j *kube.Job) bool {
		return j.Failed() || (!j.Finished() && o.Log.Passed(j.Meta.CreationTimestamp.Add(drain.Turn)))
	})
}

// giveBack ends an assignment that its entry has no use for, and reports whether
// it has.
func (o *operator) giveBack(m *machine.Machine) bool {
	op, a := &m.Operation, &m.Operation.Assignment
	// A Node that is about to leave is not opened to pods first.
	if m.Occupied() || (m.Verdict.Taken && a.Drain == stored.TaskDrain && len(m.Tasks(stored.TaskUncordon)) == 0) {
		o.keepDrain(m)
		return false
	}
	op.Drain.Since = 0
	if kept := len(o.Keep); o.restored(m) {
		o.Keep = o.Keep[:kept]
		o.Log.Event(reason.OperationFinished, m.Name, reason.Quote(a.Entry))
		if a.External {
			op.Returned = stored.StampOf(o.Now)
		}
		*a = stored.Assignment{}
		o.Log.Soon()
		return true
	}
	if m.Ready && m.Kept() {
		op.Step, op.Entry = machine.StepUncordoning, a.Entry
	}
	return false
}

// keepDrain keeps the last drain Job.
//
// Stale view: by that Job, any pass can tell that we cordoned the Node.
func (o *operator) keepDrain(m *machine.Machine) {
	o.KeepLatest(m.Facts, stored.TaskDrain, m.Operation.Assignment.Entry)
}

// restored reports whether the Node is as the operation found it, and otherwise
// works toward that.
func (o *operator) restored(m *machine.Machine) bool {
	a := &m.Operation.Assignment
	a.Ending = cmp.Or(a.Ending, stored.StampOf(o.Now))
	seenByAll := func() bool { return o.Log.Passed(a.Ending.Plus(view.CacheLag)) }

	// The Node stays drained while an operation may still strike it.
	ran, running := false, false
	for _, seen := range m.Operations {
		op, id := seen.Object, stored.EntryOf(&seen.Object.Meta)
		ran = ran || (id == a.Entry && op.Status.Phase == unbounded.PhaseComplete)
		running = running || (id != "" && !op.Finished() && !op.Meta.Deleting())
	}
	// Stale view: that includes one that the last pass asked for, and no cache shows yet.
	e := o.entry(a.Entry)
	known := ran || (e != nil && e.Work != "" && (e.Asked.Has(m.Seq) || !e.Pending.Has(m.Seq)))
	if running || (!known && !seenByAll()) {
		m.Operation.Drain.Requested = a.External
		o.keepDrain(m)
		return false
	}

	// Stale view: another pass may have had it uncordoned, and cleared the Jobs away.
	uncordoned := slices.ContainsFunc(m.Tasks(stored.TaskUncordon), func(j *kube.Job) bool { return stored.EntryOf(&j.Meta) == a.Entry && j.Complete() })
	undone := m.Node != nil && !m.Node.Spec.Unschedulable && len(m.Tasks(stored.TaskDrain)) == 0 && (ran || uncordoned || seenByAll())
	if a.Drain == stored.TaskDrain && m.Node != nil && !undone && !o.Run(m.Facts, stored.TaskUncordon, a.Entry) {
		if o.Latest(m.Facts, stored.TaskUncordon, "") == nil {
			o.keepDrain(m)
		}
		return false
	}
	// A signal that is left standing would pass for the next drain's.
	if a.External && m.Object.Meta.Flag(v1beta1.AnnotationDrained) {
		if o.Log.Passed(a.Ending.Plus(drain.ExternalPatience)) {
			o.Log.Need(reason.AwaitingExternalDrain, m.Name)
		}
		return false
	}
	return true
}
