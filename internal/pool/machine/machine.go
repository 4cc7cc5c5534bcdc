// Package machine joins an allocation, its Node, Jobs, operations and record
// into one value with one phase.
package machine

import (
	"maps"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Machine is what is known of one host, and what the stages so far have
// decided about it. Each part belongs to one stage, which returns that part and
// can change no other.
type Machine struct {
	*Facts
	Verdict   Verdict
	Operation Operation
	Exit      Exit
}

// Facts are what Join found.
type Facts struct {
	view.Seen[unbounded.Allocation]
	Name  string
	Seq   int
	Offer *placement.Offer
	// Unseen is set when the allocation is not in view, and Object is what this
	// pass asks for.
	Unseen bool
	// Remade is set when the name now belongs to another host.
	Remade bool
	// Usurped is set when a Node that is not this host's has the name of its Node.
	// Sought is set when a missing Node has been asked for by that name.
	Usurped, Sought bool
	Node            *kube.Node
	Jobs            []view.Seen[kube.Job]
	Operations      []view.Seen[unbounded.Operation]
	// Pinned is set if its Node holds a pod that must not be disrupted. Emptiness is zero unless
	// its pods fit on the other Nodes, and highest for the emptiest.
	Pinned    bool
	Emptiness int
	// Record is as it was read, with this stage's fields brought up to date.
	Record stored.Record

	// Allocated, Released and Hold are Unbounded's word. Abandoned is an operator's.
	Allocated, Released, Abandoned bool
	Hold                           *unbounded.Condition
	// Unreleasable is why Unbounded could not release the host now.
	Unreleasable reason.Detail

	// Ready is unset for a machine that was leaving already, and for want of Lack.
	// Proving is set when it lacks only time.
	Ready, Proving bool
	Lack           reason.Lack
	LackDetail     reason.Detail
	// Trouble is the Node condition that has outlasted its tolerance.
	Trouble reason.Detail
	// Busy is set while some MachineOperation may take the Node down.
	Busy  bool
	Drift Drift
	// Lingering is set once a scale-down has been draining it for five minutes.
	Lingering bool
	// DrainAsked is set if the allocation was seen with a request for an External drain.
	DrainAsked bool
	Answer     Answer
}

// A Drift is why a machine should be replaced. The zero Drift is none.
type Drift struct {
	Cause  reason.Cause
	Detail reason.Detail
}

// A Verdict is the part of package disrupt.
type Verdict struct {
	// Leaving is the decision to leave, which is final.
	Leaving reason.Cause
	// Due is set when a replacement for the machine may be launched now.
	Due bool
	// Reserve is set on an outdated machine that stays, though it is Due, until its canary has soaked.
	Reserve bool
	// Halt is its record's.
	Halt string
	// Taken is set once this pass wants the machine gone, and Down once it wants
	// it for anything, or repair has it.
	Taken, Down bool

	// Planned is the disruption that was read back, and Plan the one to write.
	// Proposed is one that this pass wants and has not acted on, for Detail.
	Planned, Plan, Proposed stored.Plan
	Detail                  reason.Detail
	Refusal                 reason.Refusal
	Wait                    stored.Wait
	Withdrawn               stored.Stamp

	// Swap is set on a new machine, and Replaced on the one whose place it takes.
	Swap     *stored.Swap
	Replaced Drift

	// Suspect is set while the network may be to blame for its silence, and Preserved while
	// it is broken and annotated do-not-repair.
	Suspect, Preserved bool
	Reboot             stored.Reboot
	// Pardoned is when the machine's silence began to count afresh, if that is now.
	Pardoned stored.Stamp
}

// A Step is how far an entry of operations has taken a machine.
type Step uint8

// The steps. An entry must be left to finish any from StepDraining on.
const (
	StepNone Step = iota
	StepUncordoning
	StepDraining
	StepRunning
	StepRecovering
)

// An Operation is the part of package operate.
type Operation struct {
	Assignment stored.Assignment
	// Step is that of the entry with the id Entry.
	Step  Step
	Entry string
	// Down is set for the whole of a pass in which the machine was assigned.
	Down bool
	// Exposed is set while the operation may well have taken the Node down.
	Exposed bool
	// PlanDone is set when the planned operation is known to have begun.
	PlanDone bool
	// Blocked is set when its drain has run for so long that others may have the machine.
	Blocked  bool
	Returned stored.Stamp
	Drain    Drain
}

// A Drain is since when a Node has been draining, and whether the user's own
// controller is asked to do that.
type Drain struct {
	Since     stored.Stamp
	Requested bool
}

// An Exit is the part of package teardown.
type Exit struct {
	Since, Releasing stored.Stamp
	Earliest         stored.Stamp
	// Detaching is since when the drained Node has only its volumes left.
	Detaching           stored.Stamp
	Drain               Drain
	Operated, Unmanaged bool
	Failed, Stand       int
	AsOf                int64
	Release             bool
	// Dropped is set when the allocation is no longer desired.
	Dropped bool
}

// Flagged reports whether the allocation or its Node carries the annotation.
func (f *Facts) Flagged(annotation string) bool {
	return f.Object.Meta.Flag(annotation) || (f.Node != nil && f.Node.Meta.Flag(annotation))
}

// Protected reports whether the machine is annotated do-not-disrupt, or one of its pods is.
func (f *Facts) Protected() bool { return f.Pinned || f.Flagged(v1beta1.AnnotationDoNotDisrupt) }

// Cordoned reports whether the Node takes no new pods.
func (f *Facts) Cordoned() bool { return f.Node != nil && f.Node.Spec.Unschedulable }

// Tasks returns the machine's Jobs of one task.
func (f *Facts) Tasks(t stored.Task) []*kube.Job {
	var jobs []*kube.Job
	for _, j := range f.Jobs {
		if stored.TaskOf(j.Object) == t {
			jobs = append(jobs, j.Object)
		}
	}
	return jobs
}

// Outdated says why the machine should be replaced, if it should.
func (m *Machine) Outdated() Drift {
	if m.Drift.Cause != "" {
		return m.Drift
	}
	return m.Verdict.Replaced
}

// Current reports whether nothing calls for the machine's replacement.
func (m *Machine) Current() bool { return m.Drift.Cause == "" && m.Verdict.Replaced.Cause == "" }

// Superseded reports whether the machine goes before any up-to-date one.
func (m *Machine) Superseded() bool {
	return (m.Releasable() || m.Unreleasable.Mendable()) && (m.Drift.Cause == reason.Replace || (!m.Current() && !m.Protected()))
}

// Marks returns what is to be stored on the allocation.
func (m *Machine) Marks() stored.Marks {
	v, r := &m.Verdict, m.Record
	switch phase := m.Phase(); {
	case v.Leaving == "":
		r.Wait, r.Kept, r.Halt, r.Returned = v.Wait, v.Preserved, v.Halt, m.Operation.Returned
		r.Swap, r.Suspect, r.Reboot, r.Withdrawn = v.Swap, v.Suspect, v.Reboot, v.Withdrawn
		r.Assignment, r.Draining = m.Operation.Assignment, m.Operation.Drain.Since
		if v.Pardoned != 0 {
			r.Unhealthy = maps.Clone(r.Unhealthy)
			r.Unhealthy[kube.ConditionReady] = v.Pardoned
		}
	case phase == Held && m.Billed() && m.Object.Spec.Lifecycle == unbounded.LifecycleReleased:
		// It may wait for weeks, and must be quiet meanwhile.
		r = stored.Record{Joined: r.Joined}
	default:
		r = stored.Record{Joined: r.Joined, Missing: r.Missing, Leaving: m.Exit.Since, Draining: m.Exit.Drain.Since, Releasing: m.Exit.Releasing}
		r.Operated, r.Failed, r.Unmanaged, r.Detaching = m.Exit.Operated, m.Exit.Failed, m.Exit.Unmanaged, m.Exit.Detaching
		r.Stand, r.Earliest, r.AsOf = m.Exit.Stand, m.Exit.Earliest, m.Exit.AsOf
		if last, silent := m.LastSilence(); silent && m.Object.Spec.Lifecycle != unbounded.LifecycleReleased {
			r.Conditions = map[string]stored.NodeCondition{kube.ConditionReady: last}
		}
	}
	r.Foreign, r.Uncordoned, r.Redrain, r.Cordoned = m.Record.Foreign, m.Record.Uncordoned, m.Record.Redrain, m.Record.Cordoned
	// Stale view: a drain is asked for only once the old answer is seen to be gone.
	// No later pass then sees that answer, and takes the new one away for it.
	asked := (m.Operation.Drain.Requested || m.Exit.Drain.Requested) && m.Answer != Outlived
	return stored.Marks{Planned: v.Plan, Leaving: v.Leaving, DrainRequested: asked, VoidAnswer: m.Answer == Outlived, Record: r}
}
