// Package drain drains and uncordons Nodes, for the stages operate and teardown.
package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	jobRetry = 30 * time.Second
	// jobStart is how long a Job's pod may take to run before we say so.
	jobStart = 2 * time.Minute
	// ExternalPatience is how long the user's own controller may take before an
	// operator is asked to look.
	ExternalPatience = 10 * time.Minute
	// Turn is how long a drain runs before it makes way for others.
	Turn = 3 * time.Minute
)

// Work is the Jobs that one stage has a use for.
type Work struct {
	// Keep are those in view, and Queue those that it would like to start.
	Keep  []*unbounded.Meta
	Queue []Request
}

// A Request is a Job that waits for one of the places.
type Request struct {
	Machine *machine.Facts
	Task    stored.Task
	Entry   string
	Try     int
	Retry   bool
}

// A Runner gathers one stage's Work.
type Runner struct {
	Memory *stored.Recalled
	Log    *reason.Log
	Work
}

// Targets reports whether the Job is for the machine's Node, and not for that of
// an earlier allocation of its name.
func Targets(j *kube.Job, m *machine.Facts) bool {
	return slices.ContainsFunc(j.Spec.Template.Spec.Containers, func(c kube.Container) bool { return slices.Contains(c.Args, m.NodeName()) })
}

// outlives reports whether the machine has another Node than the one on which a
// finished Job worked.
func outlives(m *machine.Facts, j *kube.Job) bool {
	return !Targets(j, m) || (m.Node != nil && j.FinishedAt().Before(m.Node.Meta.CreationTimestamp))
}

// A history is what a machine's Jobs say about one task.
type history struct {
	// jobs are those that have done the task since it was last undone, oldest
	// first.
	jobs []*kube.Job
	// opposed is set while a Job that would undo the task may still run.
	opposed bool
	lastTry int
}

func (r *Runner) history(m *machine.Facts, t stored.Task, entry string) history {
	var h history
	undone, undoneAt := -1, time.Time{}
	for _, seen := range m.Jobs {
		j := seen.Object
		h.lastTry = max(h.lastTry, stored.TryOf(&j.Meta))
		if stored.TaskOf(j).Cordons() != t.Cordons() {
			undone, h.opposed = max(undone, stored.TryOf(&j.Meta)), h.opposed || !j.Finished()
			if t.Cordons() && j.FinishedAt().After(undoneAt) {
				undoneAt = j.FinishedAt()
			}
		}
	}
	for _, j := range m.Tasks(t) {
		// Stale view: another pass's uncordon may land in the midst of a drain.
		crossed := j.Complete() && j.Meta.CreationTimestamp.Before(undoneAt)
		if stored.TryOf(&j.Meta) > undone && !crossed && !r.Memory.Spent(&j.Meta) && (!t.Cordons() || stored.EntryOf(&j.Meta) == entry) {
			h.jobs = append(h.jobs, j)
		}
	}
	// Stale view: two passes may each have made a Job for one try. The best counts.
	rank := func(j *kube.Job) int {
		switch {
		case j.Complete():
			return 2
		case j.Failed():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(h.jobs, func(a, b *kube.Job) int {
		return cmp.Or(cmp.Compare(stored.TryOf(&a.Meta), stored.TryOf(&b.Meta)), cmp.Compare(rank(a), rank(b)))
	})
	return h
}

// Latest returns the last Job that has done the task since it was last undone, or nil.
func (r *Runner) Latest(m *machine.Facts, t stored.Task, entry string) *kube.Job {
	if jobs := r.history(m, t, entry).jobs; len(jobs) > 0 {
		return jobs[len(jobs)-1]
	}
	return nil
}

// KeepLatest keeps the Job that Latest returns.
func (r *Runner) KeepLatest(m *machine.Facts, t stored.Task, entry string) {
	if h := r.history(m, t, entry); len(h.jobs) > 0 {
		r.keepTry(h, h.jobs[len(h.jobs)-1])
	}
}

// keepTry keeps a Job, with any other of its try.
//
// Stale view: passes that each dropped one of two would each make the other again.
func (r *Runner) keepTry(h history, job *kube.Job) {
	for _, j := range h.jobs {
		if stored.TryOf(&j.Meta) == stored.TryOf(&job.Meta) && !slices.Contains(r.Keep, &j.Meta) {
			r.Keep = append(r.Keep, &j.Meta)
		}
	}
}

// Run reports whether a Job has done the task and the Node shows it, and
// otherwise works toward that.
func (r *Runner) Run(m *machine.Facts, t stored.Task, entry string) bool {
	if m.Usurped {
		// kubectl goes by name, and would drain the other host.
		return false
	}
	h := r.history(m, t, entry)
	var latest, finished *kube.Job
	for _, j := range h.jobs {
		if latest = j; j.Finished() {
			finished = j
		} else {
			r.Keep = append(r.Keep, &j.Meta)
		}
	}
	if finished != nil {
		r.keepTry(h, finished)
	}

	switch _, wasSilent := m.LastSilence(); {
	case latest == nil:
	case latest.Complete() && t.Cordons() && outlives(m, latest):
		// If this Node is cordoned, it is by a later Job, which may still run.
	case latest.Complete() && m.Node == nil && t == stored.TaskLeave && !wasSilent:
		// A live host rejoins, uncordoned. A Node that stays away counts as dead.
		return false
	case latest.Complete():
		if !h.opposed && (m.Node == nil || m.Node.Spec.Unschedulable == t.Cordons()) {
			return true
		}
		// Stale view: unless the Node's cache is just behind, someone has undone it.
		if h.opposed || !r.Log.Passed(latest.FinishedAt().Add(view.CacheLag)) {
			return false
		}
	default:
		r.NoteStuck(m, latest, finished)
		if !latest.Failed() || !r.Log.Passed(latest.FinishedAt().Add(jobRetry)) {
			return false
		}
	}
	// A drain waits for an uncordon that is under way, and for a look at whatever
	// Node now has the name of a missing one.
	if !t.Cordons() || (!h.opposed && (m.Node != nil || m.Sought)) {
		r.Queue = append(r.Queue, Request{Machine: m, Task: t, Entry: entry, Try: max(h.lastTry, m.Record.Failed) + 1, Retry: latest != nil || m.Record.Failed > 0})
	}
	return false
}

// NoteStuck asks for an operator if the latest Job, or the last that finished, calls
// for one. It returns the need, or "".
func (r *Runner) NoteStuck(m *machine.Facts, latest, finished *kube.Job) (need reason.Need) {
	var failure unbounded.Condition
	if finished != nil {
		// A Job that has only lost its pod says nothing about the Node.
		failure = finished.Status.Conditions.Get(kube.ConditionFailed)
	}
	// kubectl gives up before the Job's deadline, so only a pod that never ran
	// meets it.
	idle := !latest.Finished() && latest.Status.Ready == 0
	switch {
	case failure.Reason == kube.ReasonDeadline && latest.Status.Ready == 0,
		idle && r.Log.Passed(latest.Meta.CreationTimestamp.Add(jobStart)):
		need = reason.DrainCannotStart
	case failure.Status != unbounded.True || m.Silent():
	case failure.Reason == kube.ReasonPolicy:
		// A later pod that is ready has passed the check.
		if latest.Status.Ready == 0 {
			need = reason.UnmanagedPod
		}
	case !undiagnosed(finished):
		need = reason.DrainBlocked
	}
	if need != "" {
		r.Log.Need(need, m.Name)
	}
	return need
}

// undiagnosed reports whether a first drain failed too soon for a budget to be the
// cause. Its retry says what is.
func undiagnosed(j *kube.Job) bool {
	return stored.TaskOf(j).Cordons() && len(j.Spec.PodFailurePolicy.Rules) == 0 && j.FinishedAt().Sub(j.Meta.CreationTimestamp) < Turn
}

// Ask has the user's own controller drain the Node, and reports whether it has.
func (r *Runner) Ask(m *machine.Facts, d *machine.Drain, now time.Time) bool {
	d.Requested, d.Since = !m.Usurped, cmp.Or(d.Since, stored.StampOf(now))
	if m.Answer == machine.Drained {
		return true
	}
	if d.Requested && (m.Record.Redrain || r.Log.Passed(d.Since.Plus(ExternalPatience))) {
		r.Log.Need(reason.AwaitingExternalDrain, m.Name)
	}
	return false
}
