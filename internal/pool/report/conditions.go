package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Condition says how one aspect of the pool stands. Its message stays the
// same while the situation does.
type Condition struct {
	Type, Status, Reason, Message string
}

// Undecided returns every condition as Unknown.
func Undecided(why, message string) []Condition {
	return conditions(slices.Repeat([]Condition{{Status: unbounded.Unknown, Reason: why, Message: message}}, len(v1beta1.ConditionTypes()))...)
}

// conditions takes one of each type, in the API's order.
func conditions(all ...Condition) []Condition {
	for i, t := range v1beta1.ConditionTypes() {
		all[i].Type, all[i].Message = t, text.Clip(all[i].Message, maxMessage)
	}
	return all
}

func yes(why, message string) Condition {
	return Condition{Status: unbounded.True, Reason: why, Message: message}
}

func no(why, message string) Condition {
	return Condition{Status: unbounded.False, Reason: why, Message: message}
}

func (r reader) machinesHealthy() Condition {
	unwell := r.Fleet.Where(func(m *machine.Machine) bool {
		return m.Staying() && m.Record.Joined && (m.Sick() || (!m.Ready && !m.Operation.Exposed))
	})
	inRepair := r.Fleet.Where(func(m *machine.Machine) bool {
		v := &m.Verdict
		return (m.Staying() && v.Reboot.Open) || (m.Counted() && (v.Leaving == reason.Repair || v.Leaving == reason.Evicted))
	})
	var places []string
	for _, o := range r.Repairs.Outages {
		place := "the whole pool"
		if o.Name != "" {
			place = "zone " + o.Name + " of site " + o.Site
		}
		places = append(places, place+" (until "+o.Until.Format(time.RFC3339)+")")
	}
	switch {
	case len(places) > 0:
		return no(ReasonZoneSilent, "every on-demand machine went silent together, so the network is suspected and repair leaves them alone, in "+list(places))
	case r.Repairs.Brake != nil:
		return no(ReasonRepairSlowed, "more than repair.maxUnhealthy became unhealthy, so they are repaired one at a time: "+list(unwell.Names()))
	case len(inRepair) > 0:
		return no(ReasonRepairing, "being rebooted or replaced: "+list(inRepair.Names()))
	case len(unwell) > 0:
		return no(ReasonUnhealthy, "not ready or unhealthy: "+list(unwell.Names()))
	}
	return yes(ReasonHealthy, "")
}

// settled says whether the pool is all that its request asks for.
func (r reader) settled(s *v1beta1.MachinePoolStatus, ready bool, operations Condition) Condition {
	switch {
	case !ready || !r.Size.Met(r.Fleet, (*machine.Machine).Available) || s.ReadyReplicas < s.Replicas:
		return no(ReasonUnsettled, "machines are missing or not ready")
	case s.UpdatedReplicas < s.Replicas:
		return no(ReasonUnsettled, "machines are yet to be replaced")
	case s.TerminatingReplicas > 0 || r.Fleet.Any(func(m *machine.Machine) bool { return m.Verdict.Taken || m.Verdict.Refusal != reason.Granted }):
		return no(ReasonUnsettled, "machines are yet to leave")
	case operations.Status != unbounded.True:
		return no(ReasonUnsettled, "operations are outstanding")
	}
	return yes(ReasonSettled, "")
}

const stopWaiting = "to stop waiting for a machine that is leaving, annotate its allocation " + v1beta1.AnnotationForceRelease +
	"=true or set disruption.drain.forceAfter, and for an operation remove its entry or set drain to false"

// advice says what each need means and how to go on.
var advice = map[reason.Need]string{
	reason.DrainCannotStart: "the pod of their Job does not run; give it a Node outside the leaving ones (see the Input's drainJob), " +
		"or set disruption.drain.mode None; " + stopWaiting,
	reason.DrainBlocked: "kubectl failed and is being retried; machines status names the pods of any PodDisruptionBudget " +
		"that allows no eviction, and the Job's log has any other cause; " + stopWaiting,
	reason.UnmanagedPod: "the Node has a pod with no controller, so kubectl evicts no pod at all; the Job's log names it; " +
		"delete that pod, or put --force in the Input's drainJob.extraArgs",
	reason.AwaitingExternalDrain: "drain the Node and annotate the allocation " + v1beta1.AnnotationDrained + "=true; " +
		"after an operation, uncordon it and remove that annotation",
	reason.ReleaseSlow: "Unbounded has not confirmed their release within an hour; look at the allocation and its HostRelease operation",
}

const holdAdvice = "the host may still be billed; deal with it at the provider, then annotate the allocation " + v1beta1.AnnotationAbandon + "=true"

const byHand = "drain each Node, delete its host at the provider, then annotate its allocation " + v1beta1.AnnotationAbandon + "=true"

// unreleasable gives a message for each cause that keeps hosts from being released.
func (r reader) unreleasable() (messages []string) {
	machines := map[reason.Detail][]string{}
	for _, m := range r.Fleet {
		if !m.Releasable() && m.Billed() {
			machines[m.Unreleasable] = append(machines[m.Unreleasable], m.Name)
		}
	}
	for why, names := range machines {
		message := fmt.Sprintf("%s on %s: %s; until then they are neither drained nor released", reason.CannotRelease, list(names), words(why))
		if !why.Mendable() {
			message = fmt.Sprintf("%s on %s: %s, so they stay at work; to be rid of them, %s", reason.CannotRelease, list(names), words(why), byHand)
		}
		messages = append(messages, message)
	}
	slices.Sort(messages)
	return messages
}

func (r reader) needsOperator() Condition {
	c := no(ReasonNothingToDo, "")
	add := func(why, message string) {
		if c.Status == unbounded.False {
			c = yes(why, "")
		}
		c.Message = sentences(c.Message, message)
	}
	if r.state == stored.Pruned {
		add(ReasonMemoryPruned, "the composite does not keep the status field memory; declare it in the XRD, as a string. "+
			"Until then failed offerings are retried at once, and operations do not run")
	}
	held, needs := map[string][]string{}, map[reason.Need][]string{}
	for _, m := range r.Fleet {
		if m.Hold != nil && !m.Abandoned {
			held[m.Hold.Reason] = append(held[m.Hold.Reason], m.Name)
		}
	}
	for _, q := range r.Notes.Requests {
		needs[q.Need] = append(needs[q.Need], q.Machine)
	}
	for _, why := range slices.Sorted(maps.Keys(held)) {
		add(why, fmt.Sprintf("%s on %s: %s", why, list(held[why]), holdAdvice))
	}
	for _, message := range r.unreleasable() {
		add(string(reason.CannotRelease), message)
	}
	if kept := r.Fleet.Where(func(m *machine.Machine) bool { return m.Verdict.Preserved }); len(kept) > 0 {
		add(ReasonKeptForInspection, fmt.Sprintf("%s on %s: broken, and left untouched at %s; remove the annotation %s to have them repaired or released",
			ReasonKeptForInspection, list(kept.Names()), bill(kept), v1beta1.AnnotationDoNotRepair))
	}
	if flag := drain.ConnectionFlag(r.Spec); flag != "" {
		add(ReasonDrainMisconfigured, fmt.Sprintf("no drain starts: with %s, kubectl would not find its cluster; remove that flag from the Input's drainJob.extraArgs", flag))
	}
	for _, need := range slices.Sorted(maps.Keys(needs)) {
		add(string(need), fmt.Sprintf("%s on %s: %s", need, list(needs[need]), advice[need]))
	}
	if r.Size.Scaling.Err != nil {
		add(ReasonInvalidSchedule, r.badSchedule())
	}
	if gate := r.Repairs.Gate; gate.Err != nil {
		add(shut(gate))
	}
	return c
}
