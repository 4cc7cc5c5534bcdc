package act

import (
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Machines are those that a command is aimed at: one, or all of a pool.
type Machines struct {
	status *inspect.Status
	shell  inspect.Shell
	all    []report.Machine
	// named is set if the user named the one machine.
	named bool
	meta  map[[2]string]unbounded.Meta
}

// Aim picks the machine of that name, or with none the whole pool.
func Aim(s *inspect.Status, machine string, shell inspect.Shell) (*Machines, error) {
	t := &Machines{status: s, shell: shell, all: s.Machines, named: machine != "", meta: map[[2]string]unbounded.Meta{}}
	for _, d := range s.Objects {
		t.meta[[2]string{d.Kind(), d.Name()}] = kubeapi.Meta(d)
	}
	if t.named {
		t.all = t.where(func(m report.Machine) bool { return m.Name == machine })
		if len(t.all) == 0 {
			return nil, fmt.Errorf("the pool %s has given up the machine %s; %s says what is left of it", s.Name, machine, shell.Machines("doctor"))
		}
	}
	return t, nil
}

func (t *Machines) where(test func(report.Machine) bool) []report.Machine {
	return slices.DeleteFunc(slices.Clone(t.all), func(m report.Machine) bool { return !test(m) })
}

// flag returns the write that sets or removes an annotation, unless there is no need.
func (t *Machines) flag(r kubeapi.Resource, name, key string, on bool) []Write {
	meta, exists := t.meta[[2]string{r.Kind, name}]
	o := object{resource: r, name: name, uid: meta.UID}
	switch _, has := meta.Annotations[key]; {
	case exists && on && !meta.Flag(key):
		return []Write{o.annotate(key, "true")}
	case exists && !on && has:
		return []Write{o.annotate(key, "")}
	}
	return nil
}

func (t *Machines) flagAll(machines []report.Machine, key string) (plan Plan) {
	for i := range machines {
		plan.Writes = append(plan.Writes, t.flag(kubeapi.Allocations, machines[i].Name, key, true)...)
	}
	if len(plan.Writes) == 0 {
		plan.Notes = []string{"The annotation " + key + " is set already."}
	}
	return plan
}

// none says why there is no machine to act on.
func (t *Machines) none(ofPool, ofMachine string) error {
	if t.named {
		return fmt.Errorf("%s is %s%s", t.all[0].Name, t.all[0].Phase, ofMachine)
	}
	return fmt.Errorf("the pool %s has no machine %s", t.status.Name, ofPool)
}

func names(machines []report.Machine) string {
	all := make([]string, len(machines))
	for i := range machines {
		if all[i] = machines[i].Name; machines[i].Node != "" {
			all[i] += " (Node " + machines[i].Node + ")"
		}
	}
	return text.List(all, 10, ", ")
}

// Replace has machines replaced within the pool's budgets.
func (t *Machines) Replace() (Plan, error) {
	chosen := t.where(func(m report.Machine) bool {
		return m.Staying || (t.named && m.Need == report.ReasonKeptForInspection)
	})
	if len(chosen) == 0 {
		return Plan{}, t.none("that is launching or running", ", and so on its way out already")
	}
	plan := t.flagAll(chosen, v1beta1.AnnotationReplace)
	var risks []string
	if !t.named {
		risks = append(risks, fmt.Sprintf("This replaces all %d machines of %s, whatever its windows or a pause say.", len(chosen), t.status.Name))
	}
	if kept := slices.DeleteFunc(slices.Clone(chosen), func(m report.Machine) bool { return !m.Protected && m.Staying }); len(kept) > 0 {
		risks = append(risks, "Someone has asked to keep "+names(kept)+".")
	}
	switch spec := t.status.Spec; {
	case spec == nil:
		risks = append(risks, "It is not known here whether Nodes are drained first.")
	case spec.DrainMode == v1beta1.DrainModeNone:
		risks = append(risks, "The pool drains no Node, so pods are lost with their host.")
	case spec.ForceAfter != nil:
		risks = append(risks, fmt.Sprintf("Pods that a drain has not moved after %s are lost with their host.", *spec.ForceAfter))
	}
	for i := range chosen {
		if meta := t.meta[[2]string{unbounded.KindAllocation, chosen[i].Name}]; meta.Flag(v1beta1.AnnotationForceRelease) {
			risks = append(risks, chosen[i].Name+" is annotated force-release, so its pods are lost with its host.")
		}
		if chosen[i].Need == string(reason.CannotRelease) {
			plan.Notes = append(plan.Notes, chosen[i].Name+" stays for as long as its host cannot be released.")
		}
	}
	plan.Risk = strings.Join(risks, " ")
	return plan, nil
}

// Protect exempts machines from rollouts and operations.
func (t *Machines) Protect() (Plan, error) {
	chosen := t.where(func(m report.Machine) bool { return m.Staying })
	if len(chosen) == 0 {
		return Plan{}, t.none("that is launching or running", ", and a decision to leave is final")
	}
	plan := t.flagAll(chosen, v1beta1.AnnotationDoNotDisrupt)
	if !t.named {
		plan.Notes = append(plan.Notes, "Machines that are launched later are not protected. To stop all rollouts and operations, use pause.")
	}
	return plan, nil
}

// Unprotect takes the protection off machines and off their Nodes.
func (t *Machines) Unprotect() (Plan, error) {
	var plan Plan
	for i := range t.all {
		m := &t.all[i]
		writes := slices.Concat(t.flag(kubeapi.Allocations, m.Name, v1beta1.AnnotationDoNotDisrupt, false), t.flag(kubeapi.Nodes, m.Node, v1beta1.AnnotationDoNotDisrupt, false))
		if plan.Writes = append(plan.Writes, writes...); m.Protected && len(writes) == 0 {
			plan.Notes = append(plan.Notes, m.Name+" holds a pod that asks not to be disrupted. Remove that annotation from the pod.")
		}
	}
	if len(plan.Writes)+len(plan.Notes) == 0 {
		plan.Notes = []string{"Nothing there is protected."}
	}
	return plan, nil
}

// ForceRelease stops the wait for the drains of leaving machines.
func (t *Machines) ForceRelease() (Plan, error) {
	unreleasable := func(m report.Machine) bool { return m.Reason == string(reason.CannotRelease) }
	chosen := t.where(func(m report.Machine) bool {
		forced := t.flag(kubeapi.Allocations, m.Name, v1beta1.AnnotationForceRelease, true) == nil
		return (m.Phase == "Draining" || (forced && !m.Staying)) && !unreleasable(m)
	})
	switch {
	case len(chosen) > 0:
	case t.named && unreleasable(t.all[0]):
		return Plan{}, fmt.Errorf("it is not its drain that keeps %s: %s", t.all[0].Name, t.all[0].Message)
	case t.named && t.all[0].Staying:
		return Plan{}, t.none("", ", and not leaving; to have it leave, run: "+t.shell.Machines("replace", t.all[0].Name))
	default:
		return Plan{}, t.none("that waits for its drain in order to leave", ", and waits for no drain")
	}
	plan := t.flagAll(chosen, v1beta1.AnnotationForceRelease)
	plan.Risk = "This deletes the host of " + names(chosen) + " at once. Pods that are still there die with it, whatever their budgets say."
	return plan, nil
}

// Abandon has the pool forget hosts that it cannot release.
func (t *Machines) Abandon() (Plan, error) {
	// A release that is merely under way is given up only by name.
	chosen := t.where(func(m report.Machine) bool { return m.Abandonable && (t.named || m.Need != "") })
	if len(chosen) == 0 {
		return Plan{}, t.none("that it cannot release", ", and the pool can still release its host; only one that it cannot release is abandoned")
	}
	plan := t.flagAll(chosen, v1beta1.AnnotationAbandon)
	plan.Risk = "The pool will forget " + names(chosen) + ", and delete the Node without a drain. " +
		"A host that you have not deleted at the provider runs on, and is billed for ever."
	for i := range chosen {
		m := &chosen[i]
		if meta := t.meta[[2]string{unbounded.KindAllocation, m.Name}]; m.Node != "" && meta.Labels[v1beta1.LabelPool] != t.status.ID {
			plan.Notes = append(plan.Notes, "Its Node belongs to an earlier pool, so delete that yourself: "+t.shell.Kubectl("delete", "node", m.Node))
		}
	}
	return plan, nil
}
