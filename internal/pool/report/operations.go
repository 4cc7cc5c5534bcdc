package report

import (
	"cmp"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/text"
)

// The phases of an entry of operations.
const (
	phaseWaiting  = "Waiting"
	phaseRunning  = "Running"
	phaseComplete = "Complete"
	phaseFailed   = "Failed"
	phaseRefused  = stored.PhaseRefused
)

var objections = map[operate.Objection]string{
	operate.MemoryPruned: "operations need status.memory, which the XRD does not keep",
	operate.MemoryLost:   "status.memory was lost, so it is not known where this has run; give it a new id to run it on every machine",
	operate.WorkChanged:  "kind and parameters cannot change under one id; restore them, or give it a new id",
}

func (r reader) operationStatus(e *operate.Entry) v1beta1.OperationStatus {
	pending := r.Fleet.Where(func(m *machine.Machine) bool { return e.Pending.Has(m.Seq) && !e.Holds(m) })
	s := v1beta1.OperationStatus{
		ID: text.Clip(e.ID, maxDetail), Completed: int32(e.Completed), Running: int32(r.Fleet.Count(e.Holds)), Pending: int32(len(pending)),
	}
	switch {
	case e.Objection != operate.NoObjection:
		s.Phase, s.Message = phaseRefused, cmp.Or(e.Request.Refusal, objections[e.Objection])
	case e.Failure != nil:
		s.Phase, s.Message = phaseFailed, e.Failure.Machine+": "+e.Failure.Message+"; raise attempt to resume"
	case s.Running > 0 || len(e.Recovering) > 0:
		s.Phase = phaseRunning
	case s.Pending > 0:
		s.Phase, s.Message = phaseWaiting, r.whyWaiting(e, pending)
	case e.Completed == 0 && len(e.Skipped) > 0:
		s.Phase, s.Message = phaseComplete, "no machine matched the query"
	default:
		s.Phase = phaseComplete
	}
	s.Message = text.Clip(s.Message, maxDetail)
	return s
}

func (r reader) whyWaiting(e *operate.Entry, pending machine.Fleet) string {
	cordoned := r.Fleet.Where(func(m *machine.Machine) bool { return m.Available() && m.Cordoned() })
	switch refusal := r.Grants.Waiting[e.ID]; {
	case !r.Repairs.Gate.Open():
		_, message := shut(r.Repairs.Gate)
		return message
	case pending.Any(func(m *machine.Machine) bool { return m.Verdict.Refusal == reason.DrainsBusy }):
		return "waiting for other drains to finish"
	case !e.Recalled || refusal == reason.Unconfirmed || r.Operated.Returned:
		return "about to start"
	case refusal == reason.Protected:
		return "annotated " + v1beta1.AnnotationDoNotDisrupt + ": " + list(pending.Names())
	case refusal == reason.Unavailable:
		return "waiting for these to be ready: " + list(pending.Where(func(m *machine.Machine) bool { return !m.Protected() }).Names())
	case refusal == reason.Shrinking:
		return "waiting for a scale-down to finish"
	case refusal == reason.TooManyRuns:
		return "waiting for earlier MachineOperations to be cleared away"
	case len(cordoned) > 0:
		return "cordoned Nodes count against maxConcurrent; raise that, or uncordon " + list(cordoned.Names())
	case !r.Size.Met(r.Fleet, (*machine.Machine).Staying):
		return "the pool is short of its size, and missing machines count against maxConcurrent; raise that, or lower the size"
	}
	return "taking a machine would leave more than maxConcurrent down"
}

func (r reader) operationsComplete(entries []v1beta1.OperationStatus) Condition {
	for _, worst := range []struct{ phase, reason string }{
		{phaseFailed, ReasonOperationFailed},
		{phaseRefused, ReasonOperationRefused},
		{phaseRunning, ReasonOperationRunning},
		{phaseWaiting, ReasonOperationWaiting},
	} {
		var messages []string
		for _, s := range entries {
			if s.Phase == worst.phase {
				messages = append(messages, strings.TrimSuffix(s.ID+": "+s.Message, ": "))
			}
		}
		if len(messages) > 0 {
			return no(worst.reason, sentences(messages...))
		}
	}
	if assigned := r.Fleet.Where(func(m *machine.Machine) bool { return m.Staying() && m.Operation.Assignment.Entry != "" }); len(assigned) > 0 {
		return no(ReasonOperationRunning, "winding up a removed entry on "+list(assigned.Names()))
	}
	return yes(ReasonNoneOutstanding, "")
}
