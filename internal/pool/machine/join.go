package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// lingering is how long a scale-down's drain may hold up growth and repair.
const lingering = 5 * time.Minute

// Join returns the pool's machines in the order of their numbers, and says of
// each whether it is lost, ready, healthy and up to date.
func Join(v *view.View) (Fleet, reason.Notes) {
	fleet := gather(v)
	j := judge{View: v, log: reason.NewLog(v.Now), admitted: map[*placement.Offer]reason.Detail{}, selected: map[string]bool{}, authorities: map[authority]reason.Detail{}}
	for _, m := range fleet {
		j.checkAuthority(m)
		j.checkLoss(m)
	}
	j.reconsider(fleet)
	for _, m := range fleet {
		j.checkNode(m)
		j.checkAnswer(m)
		if m.Staying() {
			j.checkReady(m)
			j.checkHealth(m)
			j.checkOperations(m)
		}
	}
	j.checkPods(fleet)
	j.home = Home(v, fleet)
	for _, m := range fleet {
		m.Drift = j.drift(m)
		if since := m.Record.Draining; since != 0 && m.Verdict.Leaving == reason.ScaleDown && m.Phase() == Draining {
			// Stamps are rounded down.
			m.Lingering = j.log.Passed(max(since, m.Record.Leaving).Plus(lingering + time.Second))
		}
	}
	return fleet, j.log.Notes
}

// Requested returns the machine of an allocation that no cache shows yet.
func Requested(v *view.View, a *unbounded.Allocation, swap *stored.Swap) *Machine {
	return &Machine{
		Facts: &Facts{
			Seen: view.Seen[unbounded.Allocation]{Object: a}, Name: a.Meta.Name, Seq: stored.AllocationSeq(v.ID, a.Meta.Name),
			Offer: offerOf(v, a, nil), Unseen: true, Lack: reason.Requested,
		},
		Verdict: Verdict{Swap: swap},
	}
}

// A judge works out the facts that depend on the request and the time.
type judge struct {
	*view.View
	log  *reason.Log
	home string
	// These save judging one offering or class again for each of its machines.
	admitted    map[*placement.Offer]reason.Detail
	selected    map[string]bool
	authorities map[authority]reason.Detail
}

// gather joins each allocation to its offering, Node, Jobs and operations.
func gather(v *view.View) Fleet {
	nodes := make(map[string]*kube.Node, len(v.Nodes))
	for _, n := range v.Nodes {
		if id := n.Object.Spec.ProviderID; id != "" && nodes[id] == nil {
			nodes[id] = n.Object
		}
	}
	fleet, described := make(Fleet, 0, len(v.Allocations)), map[placement.Key]description{}
	for _, seen := range v.Allocations {
		a := seen.Object
		if a.Meta.Flag(v1beta1.AnnotationAbandon) && a.Meta.Deleting() {
			// Its finalizer may keep it for ever, but it is no longer ours.
			continue
		}
		fleet = append(fleet, recall(v.Now, &Facts{
			Seen: seen, Name: a.Meta.Name, Seq: stored.AllocationSeq(v.ID, a.Meta.Name),
			Offer: offerOf(v, a, described), Node: nodes[a.Status.ProviderID],
		}))
		if m := fleet[len(fleet)-1]; restored(v, a) && a.Meta.Flag(v1beta1.AnnotationAbandon) {
			m.Hold, m.Abandoned = &unbounded.Condition{Reason: string(reason.Restored)}, true
		}
	}
	slices.SortStableFunc(fleet, func(a, b *Machine) int { return cmp.Compare(a.Seq, b.Seq) })

	for _, j := range v.Jobs {
		if m := fleet.Find(stored.SeqOf(&j.Object.Meta)); m != nil {
			m.Jobs = append(m.Jobs, j)
		}
	}
	for _, o := range v.Operations {
		if m := fleet.Find(stored.SeqOf(&o.Object.Meta)); m != nil {
			m.Operations = append(m.Operations, o)
			// Stale view: only a machine that has joined gets one, whatever was written back.
			m.Record.Joined = m.Record.Joined || o.Object.Meta.CreationTimestamp.After(m.Object.Meta.CreationTimestamp)
		}
	}
	for _, n := range v.Nodes {
		if m := fleet.Find(stored.SeqOf(&n.Object.Meta)); m != nil && succeeds(n.Object, m.Object) {
			m.Remade = true
		}
	}
	return fleet
}

// recall starts each stage's part from what earlier passes stored.
func recall(now time.Time, f *Facts) *Machine {
	a := f.Object
	marks := stored.ReadMarks(a, now)
	r := marks.Record
	f.Record, f.Allocated, f.Released = r, a.Status.Conditions.IsTrue(unbounded.ConditionAllocated), a.Released()
	m := &Machine{
		Facts:     f,
		Verdict:   Verdict{Leaving: marks.Leaving, Wait: r.Wait, Withdrawn: r.Withdrawn, Swap: r.Swap, Suspect: r.Suspect, Reboot: r.Reboot},
		Operation: Operation{Assignment: r.Assignment, Returned: r.Returned, Drain: Drain{Since: r.Draining}},
		Exit:      Exit{Release: a.Spec.Lifecycle == unbounded.LifecycleReleased},
	}
	f.DrainAsked, f.Sought = marks.DrainRequested, r.Missing != 0
	if hold, ok := a.Hold(); ok {
		f.Hold = new(hold)
	}
	f.Abandoned = a.Meta.Flag(v1beta1.AnnotationAbandon) && (f.Hold != nil || m.Exit.Release)
	// Stale view: until it is listed, the cache may yet show it as it was before the plan.
	if f.Listed {
		m.Verdict.Planned = marks.Planned
	}
	return m
}

// Remade reports whether a later allocation has taken the name of a released one.
func Remade(v *view.View, a *unbounded.Allocation) bool {
	return a.Spec.Lifecycle == unbounded.LifecycleReleased && slices.ContainsFunc(v.Nodes, func(n view.Seen[kube.Node]) bool {
		return succeeds(n.Object, a) && stored.SeqOf(&n.Object.Meta) == stored.AllocationSeq(v.ID, a.Meta.Name)
	})
}

// succeeds reports whether the Node is that of a later allocation of the same name.
//
// Stale view: an allocation that someone deleted while it was desired is made
// again, and the cache may still show the released one.
func succeeds(n *kube.Node, a *unbounded.Allocation) bool {
	host, own := n.Spec.ProviderID, a.Status.ProviderID
	return a.Spec.Lifecycle == unbounded.LifecycleReleased && own != "" && host != own && !Stranger(n) && host != "" &&
		n.Meta.CreationTimestamp.After(a.Meta.CreationTimestamp)
}

// checkLoss starts a machine on its way out for a fact that cannot be undone.
// Every later pass sees that fact too, so there is nothing to read back first.
func (j *judge) checkLoss(m *Machine) {
	a, v := m.Object, &m.Verdict
	lose := func(cause reason.Cause, word string) {
		v.Leaving = cause
		j.log.Leaving(m.Name, cause, reason.Quote(word))
	}
	draining := len(m.Tasks(stored.TaskLeave)) > 0
	switch {
	case v.Leaving != "":
	case a.Status.FailureReason != "":
		v.Leaving = reason.LaunchFailed
		j.log.Leaving(m.Name, v.Leaving, reason.Detail{Kind: reason.Quoted, Subject: a.Status.FailureReason, Value: a.Status.FailureMessage})
	case m.Hold != nil:
		lose(reason.Held, m.Hold.Reason)
	case (m.Exit.Release || draining) && v.Planned.Leaves():
		// Stale view: our own decision, whose annotation was written over.
		v.Leaving = reason.Cause(v.Planned)
	case m.Exit.Release || m.Released:
		lose(reason.Released, "")
	case a.Meta.Deleting():
		lose(reason.Deleted, "")
	case a.Status.Conditions.IsTrue(unbounded.ConditionFenced):
		lose(reason.Fenced, "")
	case draining:
		// Stale view: the same, and its cause is lost too.
		v.Leaving = reason.ScaleDown
	}
}
