package world

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// narrateMachines tells of each change of phase.
func (w *World) narrateMachines(before *fleet.Fleet) {
	for _, m := range before.Machines {
		if w.fleet.Same(m) == nil {
			w.say(KindMachine, m.Name, "gone")
		}
	}
	for _, m := range w.fleet.Machines {
		if was := before.Same(m); was == nil || was.Phase != m.Phase {
			w.say(KindMachine, m.Name, strings.TrimSuffix(strings.ToLower(string(m.Phase))+": "+detail(m), ": "))
		}
	}
}

func detail(m *fleet.Machine) string {
	switch m.Phase {
	case fleet.Launching:
		return m.Spec.ClassRef.Name + "/" + m.Annotations[v1beta1.AnnotationOffering]
	case fleet.Draining:
		return m.Cause
	case fleet.Releasing:
		return m.Status.FailureReason
	case fleet.Held:
		return m.Hold()
	default:
		return ""
	}
}

// narratePass tells of a pass's events, of the conditions that it changed, and
// of how it failed.
func (w *World) narratePass(p *crossplane.Pass, was *crossplane.Object) {
	w.measures.passes, w.ttl = w.measures.passes+1, p.Response.GetMeta().GetTtl().AsDuration()
	if p.Changed() {
		w.measures.writes += len(p.Writes)
	}
	if errors.Is(p.Err, crossplane.ErrStopped) {
		w.say(KindCrossplane, "", fmt.Sprintf("stopped after %d of a pass's writes", len(p.Writes)))
	}
	if p.Composite.Kind == kindRequest {
		// Its events only repeat those of its pool.
		w.narrateRequest(p)
		return
	}
	// Crossplane emits events once it has composed, or for a fatal result.
	if fatal := new(crossplane.FatalError); p.Err == nil || errors.As(p.Err, &fatal) {
		for _, r := range p.Response.GetResults() {
			e := Entry{Kind: KindWarning, Subject: r.GetReason(), Text: r.GetMessage()}
			if r.GetSeverity() == fnv1.Severity_SEVERITY_NORMAL {
				e.Kind = KindEvent
			}
			w.measures.events[e]++
			// The condition Synced tells of a fatal result, and only once.
			if p.Err == nil {
				w.say(e.Kind, e.Subject, e.Text)
			}
		}
	}

	if was == nil || w.pool == was {
		return
	}
	old := crossplane.Conditions(was)
	for _, c := range crossplane.Conditions(w.pool) {
		if c.Type == v1beta1.ConditionSettled {
			// It only sums up the others.
			continue
		}
		if c.Type == "Ready" && c.Status == api.True && w.result.Summary.TimeToReady == nil {
			w.result.Summary.TimeToReady, w.result.Summary.LowestReady = new(w.elapsed()), w.fleet.Count((*fleet.Machine).IsReady)
		}
		i := slices.IndexFunc(old, func(o crossplane.Condition) bool { return o.Type == c.Type })
		well := (c.Status == api.True) != (c.Type == v1beta1.ConditionNeedsOperator)
		if (i < 0 && well && c.Type != "Ready") || (i >= 0 && old[i].Status == c.Status && old[i].Reason == c.Reason) {
			continue
		}
		text := c.Status + ", " + c.Reason
		if c.Message != "" && c.Type != "Ready" {
			text += ": " + c.Message
		}
		w.say(KindCondition, c.Type, text)
	}
}
