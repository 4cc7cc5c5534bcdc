package report

import (
	"cmp"
	"strings"
	"time"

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
	s := v1beta1.OperationStatus{
		ID: text.Clip(e.ID, maxDetail), Completed: int32(e.Completed), Running: int32(r.Fleet.Count(e.Holds)), Pending: int32(len(r.pending(e))),
	}
	switch {
	case e.Objection != operate.NoObjection:
		s.Phase, s.Message = phaseRefused, cmp.Or(e.Request.Refusal, objections[e.Objection])
	case e.Failure != nil:
		s.Phase, s.Message = phaseFailed, e.Failure.Machine+": "+e.Failure.Message+"; raise attempt to resume"
	case s.Running > 0 || len(e.Recovering) > 0:
		s.Phase = phaseRunning
	case s.Pending > 0:
		s.Phase = phaseWaiting
		if s.Message, _ = r.whyWaiting(e); !e.Resumes.IsZero() {
			s.Until = e.Resumes.Format(time.RFC3339)
		}
	case e.Completed == 0 && len(e.Skipped) > 0:
		s.Phase, s.Message = phaseComplete, "no machine matched the query"
	default:
		s.Phase = phaseComplete
	}
	s.Message = text.Clip(s.Message, maxDetail)
	return s
}

func (r reader) pending(e *operate.Entry) machine.Fleet {
	return r.Fleet.Where(func(m *machine.Machine) bool { return e.Pending.Has(m.Seq) && !e.Holds(m) })
}

// A Stall is what would end the wait of an entry of operations.
type Stall struct {
	// Passing is set if time will.
	Passing bool
	// Gate is the reason of a shut gate. Protected is a machine, and Cordoned a Node, in the way.
	Gate, Protected, Cordoned string
}

func (r reader) whyWaiting(e *operate.Entry) (message string, _ Stall) {
	pending, cordoned := r.pending(e), r.Fleet.Where(func(m *machine.Machine) bool { return m.Available() && m.Cordoned() })
	passing := Stall{Passing: true}
	switch refusal := r.Grants.Waiting[e.ID]; {
	case !r.Repairs.Gate.Open():
		why, message := shut(r.Repairs.Gate)
		return message, Stall{Gate: why}
	case !e.Resumes.IsZero():
		return "its pause lasts until " + e.Resumes.Format(time.RFC3339), passing
	case pending.Any(func(m *machine.Machine) bool { return m.Verdict.Refusal == reason.DrainsBusy }):
		return "waiting for other drains to finish", passing
	case !e.Recalled || refusal == reason.Unconfirmed || r.Operated.Returned:
		return "about to start", passing
	case refusal == reason.Protected && len(pending) > 0:
		return whoProtects(pending), Stall{Protected: pending[0].Name}
	case refusal == reason.Unavailable:
		return "waiting for these to be ready: " + list(pending.Where(func(m *machine.Machine) bool { return !m.Protected() }).Names()), Stall{}
	case refusal == reason.Shrinking:
		return "waiting for a scale-down to finish", passing
	case refusal == reason.TooManyRuns:
		return "waiting for earlier MachineOperations to be cleared away", passing
	case len(cordoned) > 0:
		return "cordoned Nodes count against maxConcurrent; raise that, or uncordon " + list(cordoned.Names()), Stall{Cordoned: cordoned[0].NodeName()}
	case !r.Size.Met(r.Fleet, (*machine.Machine).Staying):
		return "the pool is short of its size, and missing machines count against maxConcurrent; raise that, or lower the size", Stall{}
	}
	return "taking a machine would leave more than maxConcurrent down", Stall{}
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
