package report

import (
	"fmt"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
)

func (r reader) machinesUpToDate() Condition {
	old := r.Fleet.Where(func(m *machine.Machine) bool { return m.Staying() && !m.Current() })
	if len(old) == 0 {
		if r.Fleet.Any((*machine.Machine).MakingWay) {
			return no(ReasonRollingOut, "the last replaced machines are leaving")
		}
		return yes(ReasonUpToDate, "")
	}

	summary := fmt.Sprintf("%s to replace (%s: %s)", count(len(old)), old[0].Name, words(old[0].Outdated().Detail))
	due := old.Any(func(m *machine.Machine) bool { return m.Verdict.Due })
	finishing := func(m *machine.Machine) bool {
		return (m.Staying() && (m.Verdict.Swap != nil || m.Verdict.Taken)) || m.MakingWay()
	}
	switch {
	case due && r.Order.Halt != nil:
		return no(ReasonRolloutHalted, sentences(r.whyHalted(r.Order.Halt.Class), summary))
	case due && !r.Fleet.Any(astir) && r.blockage() != "":
		return no(ReasonRolloutBlocked, sentences(r.blockage(), summary))
	case due || r.Fleet.Any(finishing):
		return no(ReasonRollingOut, summary)
	case old.Any(func(m *machine.Machine) bool { return !m.Releasable() }):
		return no(ReasonRolloutBlocked, sentences("their hosts cannot be released; see NeedsOperator", summary))
	case !r.Repairs.Gate.Open():
		why, message := shut(r.Repairs.Gate)
		return no(why, sentences(message, summary))
	}
	return no(ReasonDoNotDisrupt, sentences("annotated "+v1beta1.AnnotationDoNotDisrupt+": "+list(old.Names()), summary))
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
