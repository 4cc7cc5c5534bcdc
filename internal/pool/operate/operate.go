// Package operate takes a machine that the arbiter has granted through its drain,
// its MachineOperation and its uncordon, and keeps each entry's progress.
package operate

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Steps are what operations do in one pass.
type Steps struct {
	Machines machine.Changes[machine.Operation]
	// Entries are the request's, and then those that were taken out, latest first.
	Entries []Entry
	// Runs are the MachineOperations to make. Keep also holds those still of use.
	Runs []unbounded.Operation
	drain.Work
	// Returned is set if a machine was given back, too late for this pass's budgets.
	Returned bool
	Notes    reason.Notes
}

// An operator works on a copy of the fleet.
type operator struct {
	*view.View
	drain.Runner
	fleet   machine.Fleet
	entries []Entry
	runs    []unbounded.Operation
}

func newOperator(v *view.View, memory *stored.Recalled, fleet machine.Fleet) *operator {
	return &operator{View: v, Runner: drain.Runner{Memory: memory, Log: reason.NewLog(v.Now)}, fleet: fleet.Copy()}
}

func (o *operator) steps(fleet machine.Fleet) Steps {
	return Steps{Machines: machine.Changed[machine.Operation](fleet, o.fleet), Entries: o.entries, Runs: o.runs, Work: o.Work, Notes: o.Log.Notes}
}

// Follow moves each machine that an entry has taken as far as its Jobs and
// MachineOperations show that it has come.
//
// Stale view: reading progress from them, and not only from memory, is what lets
// a pass catch up.
func Follow(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size) Steps {
	o := newOperator(v, memory, fleet)
	o.openEntries()
	for _, m := range o.fleet {
		if m.Staying() {
			o.recoverAssignment(m)
		}
		if returned := m.Operation.Returned; returned != 0 && m.Staying() && o.Log.Passed(returned.Plus(2*view.CacheLag)) {
			m.Operation.Returned = 0
		}
	}
	for i := range o.entries {
		e := &o.entries[i]
		o.catchUp(e)
		// Outcomes first: a failure must stop the machines still being drained.
		for _, m := range o.watch(e) {
			switch assigned := m.Operation.Assignment; {
			case assigned.Entry != e.ID:
				if e.live() && m.Node != nil && m.Record.Joined && !e.Request.Query.Matches(m.Node.Meta.Labels) {
					e.Pending.Remove(m.Seq)
					e.Skipped.Add(m.Seq)
				}
			case e.Active() && assigned.Ending == 0 && !want.Empty() && !m.Overdue():
				o.prepare(e, m)
			}
		}
		e.rest(o.Now, o.Log)
	}
	return o.steps(fleet)
}

// Wanted returns what the entries ask of the arbiter.
func Wanted(entries []Entry, fleet machine.Fleet) []disrupt.Entry {
	var wanted []disrupt.Entry
	for i := range entries {
		e := &entries[i]
		if !e.Active() || len(e.Pending) == 0 || !e.Resumes.IsZero() {
			continue
		}
		w := disrupt.Entry{ID: e.ID, MaxConcurrent: e.Request.MaxConcurrent, Pending: e.Pending}
		for _, seq := range e.Pending {
			if e.run(fleet.Find(seq)).Object != nil {
				w.Tried.Add(seq)
			}
		}
		wanted = append(wanted, w)
	}
	return wanted
}

// Advance starts on the machines that the arbiter has granted, and gives back
// those that no entry has a use for.
func Advance(v *view.View, memory *stored.Recalled, fleet machine.Fleet, entries []Entry, starts []disrupt.Start) Steps {
	o := newOperator(v, memory, fleet)
	o.entries = slices.Clone(entries)
	for _, s := range starts {
		m := o.fleet.Find(s.Seq)
		m.Operation.Assignment = stored.Assignment{Entry: s.Entry}
		o.Log.Event(reason.OperationStarted, m.Name, reason.Quote(s.Entry))
		o.prepare(o.entry(s.Entry), m)
	}
	for i := range o.entries {
		o.entries[i].trim(o.fleet)
	}
	returned := false
	for _, m := range o.fleet {
		if id := m.Operation.Assignment.Entry; m.Staying() && id != "" && o.giveBack(m) {
			returned = true
			if e := o.entry(id); e != nil && !e.Pending.Has(m.Seq) {
				e.finish(o.Now)
				e.rest(o.Now, o.Log)
			}
		}
	}
	s := o.steps(fleet)
	s.Returned = returned
	return s
}
