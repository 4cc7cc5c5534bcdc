// Package teardown takes a leaving machine through its drain and release, deletes
// its Node, and drops every object that is of no more use.
package teardown

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// deadDrain is how long a dead Node is drained before it is given up.
	deadDrain = 5 * time.Minute
	// DetachPatience is how long a drained Node's volumes may take to detach. Those of
	// a DaemonSet never do.
	DetachPatience = 5 * time.Minute
	// releasePatience is how long a release may take before an operator is asked to look.
	releasePatience = time.Hour
)

// Steps are what teardown does in one pass.
type Steps struct {
	Exits machine.Changes[machine.Exit]
	// Queue holds the drains that it would like to start.
	Queue []drain.Request
	// Jobs and Operations are those in view that stay. Nodes are those to adopt,
	// so that Crossplane deletes them later.
	Jobs       []*kube.Job
	Operations []*unbounded.Operation
	Nodes      []*kube.Node
	// Needed holds the operations that the guard is to keep.
	Needed map[*unbounded.Operation]bool
	// Discards are stated afresh in each pass, which forgets what is gone.
	Discards map[string]stored.Discard
	Notes    reason.Notes
}

// A remover works on a copy of the fleet.
type remover struct {
	*view.View
	drain.Runner
	room     drain.Room
	fleet    machine.Fleet
	discards map[string]stored.Discard
}

// Advance takes each leaving machine one step. Keep holds the Jobs and operations
// that other stages have a use for.
func Advance(v *view.View, memory *stored.Recalled, fleet machine.Fleet, keep ...[]*unbounded.Meta) Steps {
	r := remover{View: v, Runner: drain.Runner{Memory: memory, Log: reason.NewLog(v.Now)}, fleet: fleet.Copy(), discards: map[string]stored.Discard{}}
	r.room = drain.RoomOf(v, memory, fleet)
	for _, m := range r.fleet {
		if m.Verdict.Leaving != "" {
			r.advance(m)
		}
	}
	s := Steps{Nodes: r.cleanNodes()}
	for _, m := range r.fleet {
		m.Exit.Dropped = r.finished(m) && !r.dismiss(m)
	}
	s.Jobs, s.Operations, s.Needed = r.sweep(slices.Concat(append(keep, r.Keep)...))
	s.Exits, s.Queue, s.Discards, s.Notes = machine.Changed[machine.Exit](fleet, r.fleet), r.Queue, r.discards, r.Log.Notes
	return s
}

func (r *remover) advance(m *machine.Machine) {
	now, exit := stored.StampOf(r.Now), &m.Exit
	exit.Since, exit.Drain.Since = cmp.Or(m.Record.Leaving, now), m.Operation.Drain.Since
	// To withdraw the request would have the Node of a running host uncordoned.
	exit.Drain.Requested = exit.Release && m.DrainAsked && !m.Released
	if r.Spec.DrainMode == v1beta1.DrainModeExternal && !exit.Release {
		exit.Stand = r.waited(m)
	}
	switch {
	case !m.Billed(), m.Phase() == machine.Held && exit.Release:
	case m.Phase() == machine.Releasing:
		if exit.Releasing = cmp.Or(m.Record.Releasing, now); r.Log.Passed(exit.Releasing.Plus(releasePatience)) {
			r.Log.Need(reason.ReleaseSlow, m.Name)
		}
		if m.Verdict.Leaving == reason.Released && m.Node != nil {
			// It is too late to wait, but pods may still get away.
			r.drained(m)
		}
	case m.Stays():
	case r.drained(m) && m.Releasable() && m.Listed && r.Memory.Acknowledged(m.Seq):
		// Stale view: an allocation that is not listed shows no status, and so no Node.
		exit.Release, exit.Releasing = true, now
		r.Log.Soon()
	}
}

// drained reports whether the machine's Node no longer stands in the way of its
// release, and otherwise works toward that.
func (r *remover) drained(m *machine.Machine) bool {
	if m.NodeName() == "" || r.Spec.DrainMode == v1beta1.DrainModeNone || m.Object.Meta.Flag(v1beta1.AnnotationForceRelease) {
		return true
	}
	queued, work := len(r.Queue), r.ask
	if drain.NeedsJob(r.View, m) {
		work = r.runJob
	}
	// Stale view: a pass that does not know that the machine is leaving may still have
	// its Node uncordoned after an operation. That takes one lag to end, and another to show.
	operated, done := r.operated(m), work(m)
	since := m.Exit.Drain.Since
	if !drain.NeedsJob(r.View, m) {
		// The request may be the operation's, and older than the decision to leave.
		since = max(since, m.Exit.Since)
	}
	if (done && r.detached(m) && (!operated || r.Log.Passed(since.Plus(2*view.CacheLag)))) || r.givenUp(m, since) {
		r.Queue = r.Queue[:queued]
		return true
	}
	return false
}

// detached reports whether a drained Node's volumes have gone, or have had their time.
// To delete a host with a disk attached can keep that disk from its pod's next Node.
func (r *remover) detached(m *machine.Machine) bool {
	if m.Node == nil || len(m.Node.Status.VolumesAttached) == 0 || m.Silent() {
		return true
	}
	m.Exit.Detaching = cmp.Or(m.Record.Detaching, stored.StampOf(r.Now))
	if j := r.Latest(m.Facts, stored.TaskLeave, ""); j != nil && j.Complete() {
		// Stale view: the Job's own time is the same for every pass.
		m.Exit.Detaching = stored.StampOf(j.FinishedAt())
	}
	return r.Log.Passed(m.Exit.Detaching.Plus(DetachPatience))
}

// operated reports whether an operation has drained the Node lately. It keeps the
// Jobs that show this, so that every pass comes to the same answer.
func (r *remover) operated(m *machine.Machine) bool {
	for _, j := range m.Tasks(stored.TaskDrain) {
		r.Keep = append(r.Keep, &j.Meta)
	}
	m.Exit.Operated = m.Record.Operated || m.Operation.Assignment.External || m.Operation.Returned != 0
	return m.Exit.Operated || len(m.Tasks(stored.TaskDrain))+len(m.Tasks(stored.TaskUncordon)) > 0
}

// ask is also for a Node that has lost its name, which is waited for as a dead one is.
func (r *remover) ask(m *machine.Machine) bool {
	if m.Operation.Drain.Since != 0 && !m.DrainAsked && m.Record.Leaving == 0 {
		// The operation's request was withdrawn, so this is a new one.
		m.Exit.Drain.Since = 0
	}
	return r.stands(m, r.Ask(m.Facts, &m.Exit.Drain, r.Now))
}

// waited returns the seconds that the machine's plan waited, or would have with a Node.
func (r *remover) waited(m *machine.Machine) int {
	seconds := m.Record.Stand
	if w := m.Record.Wait; w.Since != 0 {
		seconds = int(disrupt.ReadBack(w, r.Now).Until - w.Since)
	}
	return min(max(seconds, 0), int(disrupt.MaxWait))
}

// stands reports whether an answer has stood for as long as the plan had to wait.
//
// Stale view: a run of passes that has not decided the same withdraws the request,
// and the user's controller uncordons. That would show by then.
func (r *remover) stands(m *machine.Machine, answered bool) bool {
	exit := &m.Exit
	if !answered || exit.Stand == 0 {
		return answered
	}
	// An edit that came and went unseen may have had another pass withdraw it.
	if exit.Earliest, exit.AsOf = m.Record.Earliest, r.Generation; exit.Earliest == 0 || m.Record.AsOf != r.Generation {
		exit.Earliest = stored.StampOf(r.Now) + stored.Stamp(exit.Stand)
	}
	return r.Log.Passed(exit.Earliest.Time())
}

func (r *remover) runJob(m *machine.Machine) bool {
	exit := &m.Exit
	// The clock starts with a Job that exists, not with one that is queued.
	for _, j := range m.Tasks(stored.TaskLeave) {
		if created := stored.StampOf(j.Meta.CreationTimestamp); drain.Targets(j, m.Facts) && created > 0 && (exit.Drain.Since == 0 || created < exit.Drain.Since) {
			exit.Drain.Since = created
		}
	}
	if drain.ConnectionFlag(r.Spec) != "" {
		// No Job will come, and a dead Node or forceAfter must not wait for one.
		exit.Drain.Since = cmp.Or(exit.Drain.Since, stored.StampOf(r.Now))
	}
	exit.Failed, exit.Unmanaged = m.Record.Failed, m.Record.Unmanaged
	switch latest := r.Latest(m.Facts, stored.TaskLeave, ""); {
	case latest != nil && latest.Failed() && r.room.Crowded():
		exit.Failed = max(stored.TryOf(&latest.Meta), 1)
		exit.Unmanaged = r.NoteStuck(m.Facts, latest, latest) == reason.UnmanagedPod
		return false
	case exit.Failed == 0 || (latest != nil && latest.Finished()):
		exit.Failed, exit.Unmanaged = 0, false
	case exit.Unmanaged:
		r.Log.Need(reason.UnmanagedPod, m.Name)
	default:
		r.Log.Need(reason.DrainBlocked, m.Name)
	}
	return r.Run(m.Facts, stored.TaskLeave, "")
}

// givenUp reports whether a drain that has not finished has had its time.
func (r *remover) givenUp(m *machine.Machine, since stored.Stamp) bool {
	if since == 0 {
		return false
	}
	// Stamps are rounded down, and no drain may be cut short.
	since++
	if force := r.Spec.ForceAfter; force != nil && r.Log.Passed(since.Plus(*force)) {
		return true
	}
	// A Node that has only just gone silent may be back in a moment.
	return m.Silent() && r.Log.Passed(since.Plus(deadDrain)) && r.Log.Passed(m.DownSince().Plus(deadDrain))
}

// finished reports whether the allocation may go. This is the only way out of
// the desired state: released and cleaned up after, or abandoned.
func (r *remover) finished(m *machine.Machine) bool {
	if m.Billed() {
		return false
	}
	return m.Object.Meta.Deleting() || (r.Memory.Acknowledged(m.Seq) && r.cleaned(m))
}

// dismiss reports whether a finished allocation must be desired once more.
func (r *remover) dismiss(m *machine.Machine) bool {
	desired := r.dispose(&m.Object.Meta, m.Referenced, m.Listed, 0)
	if !desired && m.Referenced {
		how := reason.HostAbandoned
		if m.Released {
			how = reason.HostReleased
		}
		r.Log.Event(reason.MachineGone, m.Name, reason.Because(how))
	}
	return desired
}
