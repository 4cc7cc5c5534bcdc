package machine

import (
	"cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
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
