package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Condition says how one aspect of the pool stands. Its message stays the
// same while the situation does.
type Condition struct {
	Type, Status, Reason, Message string
}

// Undecided returns every condition as Unknown.
func Undecided(reason, message string) []Condition {
	var cs []Condition
	for _, t := range v1beta1.ConditionTypes() {
		cs = append(cs, Condition{Type: t, Status: unbounded.Unknown, Reason: reason, Message: text.Clip(message, maxMessage)})
	}
	return cs
}

// findings are what the stages leave for the report.
type findings struct {
	problem  placement.Problem
	choice   placement.Choice
	spending []placement.Money
	tooLarge bool
	// later is how many launches are left for later passes.
	later int
	// shrinking is set while a scale-down has machines yet to take.
	shrinking bool
	// gaveBack is set if an operation let go of a machine, too late for this pass's budgets.
	gaveBack    bool
	silentZones []string
	// needs are the machines that wait for an operator, by reason.
	needs map[string][]string
}

func (f *findings) need(reason, machine string) {
	if f.needs == nil {
		f.needs = map[string][]string{}
	}
	f.needs[reason] = append(f.needs[reason], machine)
}

func yes(reason, message string) Condition {
	return Condition{Status: unbounded.True, Reason: reason, Message: message}
}

func no(reason, message string) Condition {
	return Condition{Status: unbounded.False, Reason: reason, Message: message}
}

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "; ")
}

func (p *planner) conditions() []Condition {
	cs := []Condition{p.capacityAvailable(), p.machinesUpToDate(), p.machinesHealthy(), p.operationsComplete(), p.needsOperator()}
	for i, t := range v1beta1.ConditionTypes() {
		cs[i].Type, cs[i].Message = t, text.Clip(cs[i].Message, maxMessage)
	}
	return cs
}

func (p *planner) capacityAvailable() Condition {
	c := p.supply()
	// What was passed over is worth knowing even when the rest suffices.
	notes := slices.Clone(p.catalog.Skipped)
	for _, missing := range p.catalog.Missing {
		if !strings.Contains(c.Message, missing) {
			notes = append(notes, "not found: "+missing)
		}
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(c.Message, note) })
	c.Message = sentences(c.Message, list(notes))
	return c
}

func (p *planner) supply() Condition {
	if p.findings.tooLarge {
		most := fmt.Sprintf("a pool holds at most %d machines", MaxMachines)
		if fit := min(p.ceiling, p.fitting); fit < MaxMachines {
			most = fmt.Sprintf("with a template and offerings of this many labels and taints, a pool holds at most %d machines", fit)
		}
		return no(ReasonPoolTooLarge, most+", and does not grow until the request fits; split it into several pools")
	}
	for _, limit := range p.Spec.Policy.Caps {
		for _, sum := range p.findings.spending {
			if sum.Currency == limit.Currency && sum.Amount.GreaterThan(limit.Amount) {
				return no(ReasonCostCapExceeded, fmt.Sprintf("the pool costs %s an hour, more than maxHourlyCost of %s; nothing is launched, and nothing is released for it", sum, limit))
			}
		}
	}

	choice, limit := &p.findings.choice, p.Spec.MaxReplicas
	short := !p.sum((*machine).staying).Covers(p.target)
	switch {
	case short && choice.Shortage != nil:
		return no(choice.Shortage.Reason, choice.Shortage.Message)
	case short && limit != nil && (p.room() == 0 || int64(*limit) < p.target[placement.Machines]):
		return no(ReasonLimitReached, fmt.Sprintf("the platform's limits.maxReplicas is %d, and counts leaving and held machines", *limit))
	case short && (p.full() || p.room() == 0):
		return no(ReasonAwaitingRoom, "leaving machines count toward the size plus disruption.maxSurge until their release is confirmed")
	case short:
		return yes(ReasonLaunching, fmt.Sprintf("launches grow as they succeed; %d more to follow", p.findings.later))
	case p.empty():
		return yes(ReasonAvailable, "")
	case len(p.catalog.Candidates) == 0:
		probe := placement.Problem{Catalog: p.catalog, Target: placement.Resources{placement.Machines: 1}}
		if s := placement.Choose(probe).Shortage; s != nil {
			return no(s.Reason, sentences(s.Message, "the pool keeps its machines, but could not replace one"))
		}
	}
	// During a rollout, the new fleet is what must be balanced.
	compromises := placement.Compromises(p.catalog, offers(p.where(func(m *machine) bool { return m.kept() && p.serves(m) })))
	if len(compromises) == 0 {
		return yes(ReasonAvailable, "")
	}
	c := yes(compromises[0].Reason, "")
	for _, s := range compromises {
		c.Message = sentences(c.Message, s.Message)
	}
	return c
}

func (p *planner) machinesUpToDate() Condition {
	old := p.where(func(m *machine) bool { return m.staying() && m.outdated != "" })
	going := func(m *machine) bool { return m.counted() && m.leaving.replacement() }
	if len(old) == 0 {
		if slices.ContainsFunc(p.machines, going) {
			return no(ReasonRollingOut, "the last replaced machines are leaving")
		}
		return yes(ReasonUpToDate, "")
	}

	summary := fmt.Sprintf("%s to replace (%s: %s)", count(len(old)), old[0].name, old[0].outdatedDetail)
	moving := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.moving() || (m.staying() && m.down) })
	due := slices.ContainsFunc(old, p.due)
	finishing := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.record.Swap != nil || (m.staying() && m.taken) || going(m) })
	if c := p.halt(); c != nil && due {
		return no(ReasonRolloutHalted, sentences(p.whyHalted(c), summary))
	}
	switch {
	case due && !moving && p.blockage() != "":
		return no(ReasonRolloutBlocked, sentences(p.blockage(), summary))
	case due || finishing:
		return no(ReasonRollingOut, summary)
	case !p.gate.open():
		return no(p.gate.reason, sentences(p.gate.message, summary))
	}
	return no(ReasonDoNotDisrupt, sentences("annotated "+v1beta1.AnnotationDoNotDisrupt+": "+list(names(old)), summary))
}

// blockage says what keeps a rollout from taking its next step, if a setting or
// a shortage does.
func (p *planner) blockage() string {
	var noRoom string
	switch s := p.findings.choice.Shortage; {
	case p.sum(p.serves).Covers(p.target):
		return ""
	case p.room() == 0 && p.Spec.MaxReplicas != nil:
		noRoom = fmt.Sprintf("limits.maxReplicas of %d leaves no room for a new machine", *p.Spec.MaxReplicas)
	case p.full():
		noRoom = "disruption.maxSurge leaves no room for a new machine"
	case s != nil && s.Reason == placement.ReasonCostCapReached:
		noRoom = s.Message
	case s != nil:
		return "no replacement can be launched: " + s.Message
	default:
		return ""
	}
	return noRoom + ", and disruption.maxUnavailable lets no old one go first; raise either"
}

func (p *planner) machinesHealthy() Condition {
	unwell := p.where(func(m *machine) bool {
		return m.staying() && m.record.Joined && (m.sick() || (!m.ready && !m.exposed))
	})
	inRepair := p.where(func(m *machine) bool {
		return (m.staying() && m.record.Reboot.Open) || (m.counted() && (m.leaving == CauseRepair || m.leaving == CauseEvicted))
	})
	switch {
	case len(p.findings.silentZones) > 0:
		return no(ReasonZoneSilent, "every machine went silent together, so the network is suspected and repair leaves them alone, in zone "+list(p.findings.silentZones))
	case p.memory.Brake != nil:
		return no(ReasonRepairSlowed, "more than repair.maxUnhealthy became unhealthy, so they are repaired one at a time: "+list(names(unwell)))
	case len(inRepair) > 0:
		return no(ReasonRepairing, "being rebooted or replaced: "+list(names(inRepair)))
	case len(unwell) > 0:
		return no(ReasonUnhealthy, "not ready or unhealthy: "+list(names(unwell)))
	}
	return yes(ReasonHealthy, "")
}

func (p *planner) operationsComplete() Condition {
	for _, worst := range []struct{ phase, reason string }{
		{phaseFailed, ReasonOperationFailed},
		{phaseRefused, ReasonOperationRefused},
		{phaseRunning, ReasonOperationRunning},
		{phaseWaiting, ReasonOperationWaiting},
	} {
		var messages []string
		for _, s := range p.plan.Status.Operations {
			if s.Phase == worst.phase {
				messages = append(messages, strings.TrimSuffix(s.ID+": "+s.Message, ": "))
			}
		}
		if len(messages) > 0 {
			return no(worst.reason, sentences(messages...))
		}
	}
	if lent := p.where(func(m *machine) bool { return m.record.Loan.Operation != "" }); len(lent) > 0 {
		return no(ReasonOperationRunning, "winding up a removed entry on "+list(names(lent)))
	}
	return yes(ReasonNoneOutstanding, "")
}

const stopWaiting = "to stop waiting, set disruption.drain.forceAfter for a machine that is leaving, and for an operation remove its entry or set drain to false"

// advice says what each need means and how to go on.
var advice = map[string]string{
	ReasonDrainCannotStart: "the pod of their Job does not run; give it a Node outside the leaving ones (see the Input's drainJob), " +
		"or set disruption.drain.mode None; " + stopWaiting,
	ReasonDrainBlocked: "kubectl failed and is being retried; read the Job's log, " +
		"and look for a PodDisruptionBudget or a pod with no controller; " + stopWaiting,
	ReasonAwaitingExternalDrain: "drain the Node and annotate the allocation " + v1beta1.AnnotationDrained + "=true; " +
		"after an operation, uncordon it and remove that annotation",
	ReasonReleaseSlow: "Unbounded has not confirmed their release within an hour; look at the allocation and its HostRelease operation",
}

const holdAdvice = "the host may still be billed; deal with it at the provider, then annotate the allocation " + v1beta1.AnnotationAbandon + "=true"

func (p *planner) needsOperator() Condition {
	c := no(ReasonNothingToDo, "")
	add := func(reason, message string) {
		if c.Status == unbounded.False {
			c = yes(reason, "")
		}
		c.Message = sentences(c.Message, message)
	}
	if p.memoryState == memoryPruned {
		add(ReasonMemoryPruned, "the composite does not keep the status field memory; declare it in the XRD, as a string. "+
			"Until then failed offerings are retried at once, and operations do not run")
	}
	held := map[string][]string{}
	for _, m := range p.machines {
		if m.hold != nil && !m.forgotten {
			held[m.hold.Reason] = append(held[m.hold.Reason], m.name)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(held)) {
		add(reason, fmt.Sprintf("%s on %s: %s", reason, list(held[reason]), holdAdvice))
	}
	for _, reason := range slices.Sorted(maps.Keys(p.findings.needs)) {
		add(reason, fmt.Sprintf("%s on %s: %s", reason, list(p.findings.needs[reason]), advice[reason]))
	}
	if p.gate.reason == ReasonInvalidWindow {
		add(ReasonInvalidWindow, p.gate.message)
	}
	return c
}
