package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
)

func (r reader) machinesUpToDate() Condition {
	old := r.Fleet.Where(func(m *machine.Machine) bool { return m.Staying() && !m.Current() })
	pace := r.Grants.Pace
	if pace.Halted() && r.Repairs.Gate.Err == nil {
		return no(ReasonRolloutHalted, r.whoDied())
	}
	if len(old) == 0 {
		if r.Fleet.Any((*machine.Machine).MakingWay) {
			return no(ReasonRollingOut, "the last replaced machines are leaving")
		}
		return yes(ReasonUpToDate, "")
	}

	summary := fmt.Sprintf("%s to replace (%s: %s)", count(len(old)), old[0].Name, words(old[0].Outdated().Detail))
	if pace.Domain != "" {
		summary = sentences(fmt.Sprintf("%s %s has its turn", r.Spec.Rollout.By, pace.Domain), summary)
	}
	if pace.Step > 0 {
		summary = sentences(fmt.Sprintf("step %d of %d is for %s", pace.Step, len(r.Spec.Rollout.Steps), count(pace.Allowed)), summary)
	}
	due := old.Any(func(m *machine.Machine) bool { return m.Verdict.Due && !m.Verdict.Reserve }) || (pace.Step > 0 && r.Repairs.Gate.Open() && r.lacksCanaries(old))
	finishing := func(m *machine.Machine) bool {
		return (m.Staying() && (m.Verdict.Swap != nil || m.Verdict.Taken)) || m.MakingWay()
	}
	switch {
	case r.Repairs.Gate.Refusal == reason.InvalidRollout && !due:
		why, message := shut(r.Repairs.Gate)
		return no(why, sentences(message, summary))
	case len(pace.Silent) > 0:
		return no(ReasonRollingOut, sentences("it holds still until these new machines answer again, and halts if they are given up: "+list(pace.Silent), summary))
	case pace.Gate() != "":
		return no(ReasonAwaitingApproval, sentences(words(reason.Detail{Kind: reason.AtGate, Subject: strconv.Itoa(pace.Step), Value: pace.Gate()}), summary))
	case !pace.Until.IsZero():
		return no(ReasonSoaking, sentences("the new machines must stay healthy until "+pace.Until.Format(time.RFC3339), summary))
	case due && r.Order.Halt != nil:
		return no(ReasonRolloutHalted, sentences(r.whyHalted(r.Order.Halt.Class), summary))
	case due && !r.Fleet.Any(astir) && r.blockage() != "":
		return no(ReasonRolloutBlocked, sentences(r.blockage(), summary))
	case due || r.Fleet.Any(finishing):
		return no(ReasonRollingOut, summary)
	case pace.Step > 0 && pace.Room(r.Fleet) == 0:
		return no(ReasonRollingOut, sentences("waiting for the new machines to be ready", summary))
	case old.Any(func(m *machine.Machine) bool { return !m.Releasable() }):
		return no(ReasonRolloutBlocked, sentences("their hosts cannot be released; see NeedsOperator", summary))
	case !r.Repairs.Gate.Open():
		why, message := shut(r.Repairs.Gate)
		return no(why, sentences(message, summary))
	}
	if protected := old.Where(func(m *machine.Machine) bool { return m.Protected() }); len(protected) > 0 {
		return no(ReasonDoNotDisrupt, sentences(whoProtects(protected), summary))
	}
	return no(ReasonRollingOut, summary)
}

// lacksCanaries reports whether a step has yet to launch a machine for one of its reserve.
func (r reader) lacksCanaries(old machine.Fleet) bool {
	return r.Grants.Pace.Room(r.Fleet) > 0 && old.Any(func(m *machine.Machine) bool { return m.Verdict.Reserve })
}

// rollout returns the status of one that is paced or halted.
func (r reader) rollout() *v1beta1.RolloutStatus {
	pace := r.Grants.Pace
	if pace.Memory == nil || (!r.Spec.Rollout.Paced() && !pace.Halted()) {
		return nil
	}
	s := &v1beta1.RolloutStatus{Step: int32(pace.Step), WaitingFor: v1beta1.WaitingForMachines, Domain: pace.Domain, Gate: pace.Gate()}
	if s.Gate != "" {
		s.WaitingFor = v1beta1.WaitingForApproval
	} else if !pace.Until.IsZero() {
		s.WaitingFor, s.Until = v1beta1.WaitingForSoak, pace.Until.Format(time.RFC3339)
	}
	return s
}

func (r reader) whoDied() string {
	pace := r.Grants.Pace
	names := cmp.Or(list(pace.Casualties(r.ID)), "their names were lost with status.memory")
	if pace.Memory.Halt == nil {
		return "new machines are unhealthy: " + names + "; the rollout goes on if they recover in time"
	}
	return words(reason.Detail{Kind: reason.Died, Subject: names, Value: pace.Gate()})
}

// whyHalted names the revision.
func (r reader) whyHalted(class string) string {
	revision := "unknown"
	if c := r.Class(class); c != nil {
		revision = c.Status.ResolvedRevision
	}
	return fmt.Sprintf("machines of class %s at revision %s do not become ready within repair.readyTimeout; "+
		"the old machines stay until one does, or the class or template is corrected or reverted", class, revision)
}

// blockage says what keeps a rollout from taking its next step, if a setting or
// a shortage does.
func (r reader) blockage() string {
	var noRoom string
	switch s := r.Order.Choice.Shortage; {
	case r.Size.Met(r.Fleet, (*machine.Machine).Serves):
		return ""
	case r.Size.Limit != nil && r.Size.Room(r.Fleet) == 0:
		noRoom = fmt.Sprintf("limits.maxReplicas of %d leaves no room for a new machine", *r.Size.Limit)
	case r.budget.Full():
		noRoom = "disruption.maxSurge leaves no room for a new machine"
	case s != nil && (s.Reason == placement.ReasonCostCapReached || r.Grants.AtQuota):
		noRoom = s.Message
	case s != nil:
		return "no replacement can be launched: " + s.Message
	default:
		return ""
	}
	if cordoned := r.Fleet.Where(func(m *machine.Machine) bool { return m.Available() && m.Cordoned() }); len(cordoned) > 0 && r.Spec.MaxUnavailable.Value > 0 {
		return noRoom + ", and cordoned Nodes use up disruption.maxUnavailable; raise either, or uncordon " + list(cordoned.Names())
	}
	return noRoom + ", and disruption.maxUnavailable lets no old one go first; raise either"
}

// Pace puts status.rollout into words. It is empty for nil.
func Pace(s *v1beta1.RolloutStatus) string {
	if s == nil {
		return ""
	}
	var parts []string
	if s.Step > 0 {
		parts = append(parts, fmt.Sprint("step ", s.Step))
	}
	if s.Domain != "" {
		parts = append(parts, "in "+s.Domain)
	}
	switch s.WaitingFor {
	case v1beta1.WaitingForSoak:
		parts = append(parts, "soaks until "+s.Until)
	case v1beta1.WaitingForApproval:
		parts = append(parts, "waits for approval of "+s.Gate)
	default:
		parts = append(parts, "waits for machines")
	}
	return strings.Join(parts, " ")
}
