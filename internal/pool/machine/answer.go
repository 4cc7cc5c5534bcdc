package machine

import (
	"cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// An Answer is what the annotation drained is worth. It counts only for the
// request that it answers.
type Answer uint8

// The answers.
const (
	Unanswered Answer = iota
	// Drained is an answer to the present request.
	Drained
	// Outlived is one that the Node belies. The pool takes it away, so that the
	// user's controller finds the next request unanswered.
	Outlived
)

func (j *judge) checkAnswer(m *Machine) {
	r := &m.Record
	since := r.Uncordoned
	r.Uncordoned = 0
	external := j.Spec.DrainMode == v1beta1.DrainModeExternal || r.Assignment.External
	answered := m.Object.Meta.Flag(v1beta1.AnnotationDrained)
	// While no pass was looking, a cordon may have come and gone.
	r.Cordoned = external && m.DrainAsked && !m.Exit.Release && (r.Cordoned || m.Cordoned() || (answered && j.Interrupted))
	if !external || m.Exit.Release || !answered {
		r.Redrain = r.Redrain && external && (m.DrainAsked || !m.Staying())
		return
	}
	switch {
	case m.Cordoned():
		// It may come before the request: had the Node been open to pods since, the
		// answer would have been taken away.
		m.Answer, r.Redrain = Drained, false
	case !m.DrainAsked:
		m.Answer = Outlived
	case m.Node == nil:
		// A live host rejoins, uncordoned. A Node that stays away counts as dead.
		if _, silent := m.LastSilence(); silent {
			m.Answer = Drained
		}
	case !r.Cordoned:
		// The request was made with no answer standing, so this is the user's word on it.
		// Not every way to drain cordons.
		m.Answer, r.Redrain = Drained, false
	default:
		// Stale view: the Node's cache may not show a second cordon yet.
		if r.Uncordoned = cmp.Or(since, stored.StampOf(j.Now)); j.log.Passed(r.Uncordoned.Plus(view.CacheLag)) {
			m.Answer, r.Uncordoned, r.Redrain, r.Cordoned = Outlived, 0, true, false
		}
	}
}

// reconsider turns an External scale-down that was decided under a lag back into a
// plan, if the pool is short without its machines.
//
// Stale view: such a decision is only an annotation. Were it final, one run of passes
// could hold to it for good while another, which never made it, keeps withdrawing it.
func (j *judge) reconsider(fleet Fleet) {
	open := fleet.Where(func(m *Machine) bool {
		lost := m.Object.Meta.Deleting() || m.Object.Status.Conditions.IsTrue(unbounded.ConditionFenced)
		return m.Record.Stand > 0 && m.Verdict.Leaving == reason.ScaleDown && m.Phase() == Draining && len(m.Jobs) == 0 && !lost
	})
	if len(open) == 0 || j.Spec.DrainMode != v1beta1.DrainModeExternal {
		return
	}
	held := placement.Resources{}
	for _, m := range fleet.Where((*Machine).Staying) {
		for name := range j.Spec.Target {
			held[name] += m.Offer.Allocatable[name]
		}
	}
	if chosen := j.Status.DesiredReplicas; held.Covers(j.Spec.Target) || (j.Spec.Autoscaling != nil && chosen != nil && held[placement.Machines] >= int64(*chosen)) {
		return
	}
	for _, m := range open {
		m.Verdict.Leaving, m.Verdict.Planned, m.Operation.Drain.Since = "", stored.Plan(reason.ScaleDown), 0
		// Its request is withdrawn as an operation's is.
		m.Operation.Returned = stored.StampOf(j.Now)
		m.Record.Leaving, m.Record.Stand, m.Record.Earliest, m.Record.Operated = 0, 0, 0, false
	}
}
