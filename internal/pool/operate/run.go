package operate

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// maxFailure bounds the message that memory holds.
const maxFailure = 200

// catchUp forgets machines that have left, and follows a resumption that
// memory has missed.
func (o *operator) catchUp(e *Entry) {
	for _, seq := range slices.Concat(e.Asked, e.Recovering) {
		// The operation may have killed it, and would go on to kill the next.
		if m := o.fleet.Find(seq); m != nil && m.Verdict.Leaving.Unplanned() && e.live() {
			o.fail(e, m, e.Request.Attempt, "the machine was lost ("+string(m.Verdict.Leaving)+") before it was ready again")
		}
	}
	gone := func(seq int) bool {
		m := o.fleet.Find(seq)
		return m == nil || !m.Staying() || m.Record.Kept
	}
	for _, set := range []*stored.SeqSet{&e.Pending, &e.Asked, &e.Recovering, &e.Skipped} {
		*set = slices.DeleteFunc(*set, gone)
	}
	// Stale view: a pass that saw the entry a little later gave it younger machines too.
	// To disown one that it has begun with would uncordon a Node under its operation,
	// and to withdraw its plan would have the two trade that plan for as long as the lag lasts.
	for _, m := range o.fleet {
		if e.Younger != nil && m.Seq >= *e.Younger && m.Staying() && (e.Holds(m) || e.run(m).Object != nil || m.Verdict.Planned == stored.PlanOperation(e.ID)) {
			for _, older := range o.fleet {
				if older.Seq >= *e.Younger && older.Seq <= m.Seq && older.Staying() {
					e.Pending.Add(older.Seq)
				}
			}
			e.Younger = new(m.Seq + 1)
		}
	}
	// Stale view: a MachineOperation of a later round shows that the entry resumed.
	for _, seen := range o.Operations {
		if meta := &seen.Object.Meta; stored.EntryOf(meta) == e.ID && stored.TryOf(meta) > e.Round {
			e.resume(stored.TryOf(meta), stored.AttemptOf(meta), o.Now)
		}
	}
}

// watch follows the entry's runs, and returns the pending machines that have none.
func (o *operator) watch(e *Entry) (unstarted machine.Fleet) {
	for _, m := range o.fleet {
		reopen(e, m)
		if e.Pending.Has(m.Seq) && !o.watchRun(e, m) {
			unstarted = append(unstarted, m)
		}
		if e.Recovering.Has(m.Seq) {
			o.watchRecovery(e, m)
		}
	}
	return unstarted
}

// reopen takes back the completion of a run that has failed since, as an AgentUpgrade
// does when the agent rolls back.
func reopen(e *Entry, m *machine.Machine) {
	op := e.run(m).Object
	if op == nil || op.Status.Phase != unbounded.PhaseFailed || !e.live() || !m.Staying() || m.Record.Kept || e.Pending.Has(m.Seq) || e.Skipped.Has(m.Seq) {
		return
	}
	if !e.Recovering.Has(m.Seq) {
		e.Completed = max(e.Completed-1, 0)
	}
	e.Recovering.Remove(m.Seq)
	e.Pending.Add(m.Seq)
}

// run returns the MachineOperation that counts for the entry. One that failed
// before the entry was resumed does not.
func (e *Entry) run(m *machine.Machine) (latest view.Seen[unbounded.Operation]) {
	for _, seen := range m.Operations {
		op := seen.Object
		switch round := stored.TryOf(&op.Meta); {
		case stored.EntryOf(&op.Meta) != e.ID:
		case op.Status.Phase == unbounded.PhaseComplete:
			return seen
		case op.Status.Phase == unbounded.PhaseFailed && round < e.Round:
		case latest.Object == nil || round > stored.TryOf(&latest.Object.Meta):
			latest = seen
		}
	}
	return latest
}

// watchRun follows the machine's MachineOperation, and reports whether it has
// one.
func (o *operator) watchRun(e *Entry, m *machine.Machine) bool {
	seen := e.run(m)
	op := seen.Object
	if op == nil {
		if e.Asked.Has(m.Seq) && e.live() {
			o.fail(e, m, e.Request.Attempt, "its MachineOperation was deleted before it finished")
		}
		return e.Asked.Has(m.Seq)
	}
	round, attempt, keep := stored.TryOf(&op.Meta), stored.AttemptOf(&op.Meta), false
	// Stale view: one that no cache lists may go out of view again.
	if seen.Listed && round == e.Round {
		e.Asked.Add(m.Seq)
	}
	switch {
	case op.Status.Phase == unbounded.PhaseComplete:
		complete(&e.Progress, m.Seq)
	case op.Status.Phase == unbounded.PhaseFailed:
		o.fail(e, m, attempt, cmp.Or(op.Status.Message, "the operation failed"))
		// It stays for the user to read.
		keep = e.live()
	case !op.PickedUp() && (!e.live() || round < e.Round):
		// It has not started, and so can still be called off.
	case !o.overtime(e, stored.StampOf(op.Meta.CreationTimestamp)):
		occupy(e, m, machine.StepRunning)
		keep, m.Operation.Exposed = true, true
	case op.PickedUp():
		o.fail(e, m, attempt, "the operation did not finish within its timeout")
		// Should it finish after all, it must not be repeated.
		keep = e.live()
	default:
		o.fail(e, m, attempt, "nothing picked up the operation within its timeout")
	}
	if keep {
		o.Keep = append(o.Keep, &op.Meta)
	}
	return true
}

func complete(p *stored.Progress, seq int) {
	p.Pending.Remove(seq)
	p.Asked.Remove(seq)
	p.Recovering.Add(seq)
}

// Witness is for a pass that stands still. It returns the entries' progress with the
// runs that have completed, and those of them that memory did not know of.
//
// Stale view: every pass must drop such a run at the same moment, and so have noted it.
func Witness(v *view.View, memory *stored.Recalled) (progress []stored.Progress, news []*unbounded.Operation) {
	for _, p := range memory.Operations {
		p = p.Clone()
		for _, seen := range v.Operations {
			o := seen.Object
			if seq := stored.SeqOf(&o.Meta); o.Status.Phase == unbounded.PhaseComplete && stored.EntryOf(&o.Meta) == p.ID && p.Pending.Has(seq) {
				complete(&p, seq)
				news = append(news, o)
			}
		}
		progress = append(progress, p)
	}
	return progress, news
}

func (o *operator) overtime(e *Entry, started stored.Stamp) bool {
	return o.Log.Passed(max(started, e.Resumed).Plus(e.timeout()))
}

// watchRecovery waits for the machine to be ready after its operation.
func (o *operator) watchRecovery(e *Entry, m *machine.Machine) {
	// Stale view: old memory may find the assignment over. The timeout must not then
	// start afresh.
	op, started, attempt := e.run(m).Object, cmp.Or(m.Operation.Assignment.Started, m.DownSince(), stored.StampOf(o.Now)), e.Attempt
	if op != nil {
		started = stored.StampOf(op.Meta.CreationTimestamp)
	}
	if e.live() {
		attempt = e.Request.Attempt
	}
	switch {
	case m.Ready && (op == nil || m.Shows(op, o.Log)):
		e.Completed++
		// Stale view: a pass whose memory is older may not see it given back, but sees this.
		e.finish(o.Now)
	case m.Ready || m.Proving || !o.overtime(e, started):
		occupy(e, m, machine.StepRecovering)
		m.Operation.Exposed, m.Operation.Assignment.Started = true, started
		return
	default:
		o.fail(e, m, attempt, "the Node was not ready again within the timeout")
	}
	e.Recovering.Remove(m.Seq)
}

func (o *operator) fail(e *Entry, m *machine.Machine, attempt int, message string) {
	if e.Failure == nil {
		e.Failure = &stored.Failure{Attempt: max(attempt, e.Attempt), Machine: m.Name, Message: text.Clip(message, maxFailure)}
		o.Log.Event(reason.OperationFailed, m.Name, reason.Detail{Kind: reason.Quoted, Subject: e.ID, Value: e.Failure.Message})
	}
}

// prepare drains the machine if the entry asks for that, and then asks for its
// MachineOperation.
func (o *operator) prepare(e *Entry, m *machine.Machine) {
	occupy(e, m, machine.StepDraining)
	if e.Request.Drain && !o.drained(m) {
		m.Operation.Blocked = o.blocked(m)
		return
	}
	occupy(e, m, machine.StepRunning)
	o.runs = append(o.runs, unbounded.Operation{
		Meta: stored.OperationMeta(o.ID, m.Seq, e.ID, e.Round, e.Request.Attempt),
		Spec: unbounded.OperationSpec{MachineRef: m.Object.Status.MachineRef.Name, OperationKind: e.Request.Kind, Parameters: e.Request.Parameters},
	})
	o.Log.Soon()
}
