package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Wait is one thing that keeps a pool from being as it was asked to be.
type Wait struct {
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
	// Machines is empty for a wait of the whole pool.
	Machines []string  `json:"machines,omitempty"`
	Pods     []Blocker `json:"pods,omitempty"`
	// Passing is set if it needs nobody to end.
	Passing bool `json:"passing,omitempty"`
	// Remedies are the ways to end it. Those for several machines name the first.
	Remedies []Remedy `json:"remedies,omitempty"`
}

// A Remedy is a command, and what it is for.
type Remedy struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// An adviser finds one pool's waits.
type adviser struct {
	Shell
	pool *Pool
	// name is what commands call the pool.
	name   string
	status *Status
	// blind is set if pods or budgets could not be seen.
	blind bool
}

// waits gives those that need someone first.
func (a adviser) waits(pods map[string][]Blocker) []Wait {
	waits := slices.Concat(a.poolWaits(), a.machineWaits(pods), a.operationWaits())
	for i := range waits {
		// Nothing passes while the function is not called.
		waits[i].Passing = waits[i].Passing && a.pool.Stalled() == nil
	}
	if a.pool.Mirror() {
		a.markPlatforms(waits)
	}
	slices.SortStableFunc(waits, func(x, y Wait) int { return rank(x.Passing) - rank(y.Passing) })
	return append([]Wait{}, waits...)
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

func (a adviser) poolWaits() (waits []Wait) {
	add := func(why, message string) {
		if !slices.ContainsFunc(waits, func(w Wait) bool { return w.Reason == why }) {
			w := Wait{Reason: why, Message: message}
			w.Passing, w.Remedies = a.forPool(why)
			waits = append(waits, w)
		}
	}
	if stalled := a.pool.Stalled(); stalled != nil {
		add(stalled.Reason, stalled.Message)
	}
	// What concerns machines is told with them.
	if c := a.pool.Conditions.Get(v1beta1.ConditionNeedsOperator); c.Status == unbounded.True &&
		!slices.ContainsFunc(a.status.Machines, func(m report.Machine) bool { return m.Need == c.Reason }) {
		add(c.Reason, c.Message)
	}
	if spec := a.status.Spec; spec != nil && drain.ConnectionFlag(spec) != "" {
		add(report.ReasonDrainMisconfigured, "no drain starts while the Input's drainJob.extraArgs has "+drain.ConnectionFlag(spec))
	}
	for _, conditionType := range []string{v1beta1.ConditionGranted, v1beta1.ConditionCapacityAvailable, v1beta1.ConditionMachinesUpToDate, v1beta1.ConditionMachinesHealthy, v1beta1.ConditionScalingActive} {
		switch c := a.pool.Conditions.Get(conditionType); c.Reason {
		case "", report.ReasonFollowing, report.ReasonFixedSize, team.ReasonGranted, team.ReasonNoPool, report.ReasonAvailable, report.ReasonUpToDate, report.ReasonHealthy, a.pool.Conditions.Get(v1beta1.ConditionNeedsOperator).Reason:
		default:
			add(c.Reason, c.Message)
		}
	}
	return waits
}

func (a adviser) operationWaits() (waits []Wait) {
	for _, o := range a.status.Operations {
		w := Wait{Message: o.ID + ": " + o.Message}
		switch o.Phase {
		case "Failed":
			w.Reason, w.Remedies = report.ReasonOperationFailed, []Remedy{
				{"see what failed", a.Kubectl("describe", "machineoperations", "--selector", a.pool.Reported.Selector)},
				{"go on with the machines that are left", a.Machines("retry", a.name, "--operation", o.ID)},
			}
		case "Refused":
			w.Reason, w.Remedies = report.ReasonOperationRefused, []Remedy{{"correct the entry", a.edit()}}
		case "Waiting":
			w.Reason = report.ReasonOperationWaiting
			w.Passing, w.Remedies = a.forOperation(a.status.Stalls[o.ID])
		default:
			continue
		}
		waits = append(waits, w)
	}
	return waits
}

// machineWaits gives each drain that pods hold up a wait of its own. Other machines that wait
// for the same thing share one.
func (a adviser) machineWaits(pods map[string][]Blocker) (waits []Wait) {
	shared := map[[2]string]int{}
	for i := range a.status.Machines {
		m := &a.status.Machines[i]
		if blockers := pods[m.Node]; m.Draining && len(blockers) > 0 {
			waits = append(waits, a.blocked(m, blockers))
			continue
		}
		why, message := cmp.Or(m.Need, m.Reason, m.Phase), m.Message
		switch {
		case m.Need == "" && m.Phase == "Ready":
			continue
		case m.Need == "" && !m.Staying && m.Reason != string(reason.LaunchFailed):
			why = m.Phase
		case m.Need != m.Reason && m.Need != "":
			message = ""
		}
		key := [2]string{why, message + fmt.Sprint(m.Staying)}
		if at, ok := shared[key]; ok {
			waits[at].Machines = append(waits[at].Machines, m.Name)
			continue
		}
		w := Wait{Reason: why, Message: cmp.Or(message, report.Meaning(why)), Machines: []string{m.Name}}
		w.Passing, w.Remedies = a.forMachine(why, m)
		shared[key], waits = len(waits), append(waits, w)
	}
	return waits
}

// maxDeletions is how many pods of one Node get a command each.
const maxDeletions = 5

func (a adviser) blocked(m *report.Machine, pods []Blocker) Wait {
	w := Wait{Reason: string(reason.DrainBlocked), Machines: []string{m.Name}, Pods: pods, Message: "Node " + m.Node + " has pods that cannot be evicted now"}
	if slices.ContainsFunc(pods, func(p Blocker) bool { return p.Unmanaged }) {
		w.Reason, w.Message = string(reason.UnmanagedPod), "Node "+m.Node+" has a pod with no controller, so kubectl evicts no pod at all"
	}
	if m.Need == string(reason.DrainCannotStart) || m.Need == string(reason.AwaitingExternalDrain) {
		// That comes first: nothing has tried to evict them.
		w.Reason, w.Message = m.Need, report.Meaning(m.Need)
		_, w.Remedies = a.forMachine(m.Need, m)
		return w
	}

	var deletions []Remedy
	for _, p := range pods {
		for _, b := range p.Budgets {
			r := Remedy{"give the app more healthy pods, or loosen its budget", a.Kubectl("edit", "poddisruptionbudget", b.Name, "--namespace", p.Namespace)}
			if !slices.Contains(w.Remedies, r) {
				w.Remedies = append(w.Remedies, r)
			}
		}
		purpose := "delete the pod in spite of its budget"
		if p.Unmanaged {
			purpose = "delete the pod, which nothing will make again"
		}
		deletions = append(deletions, Remedy{purpose, a.Kubectl("delete", "pod", p.Name, "--namespace", p.Namespace)})
	}
	w.Remedies = slices.Concat(w.Remedies, deletions[:min(len(deletions), maxDeletions)], a.giveUp(m))
	return w
}

// String says why the pod stays.
func (b Blocker) String() string {
	var causes []string
	if b.Unmanaged {
		causes = append(causes, "it has no controller")
	}
	switch len(b.Budgets) {
	case 0:
	case 1:
		causes = append(causes, fmt.Sprintf("PodDisruptionBudget %s allows no eviction, with %d healthy and %d needed",
			b.Budgets[0].Name, b.Budgets[0].CurrentHealthy, b.Budgets[0].DesiredHealthy))
	default:
		var names []string
		for _, budget := range b.Budgets {
			names = append(names, budget.Name)
		}
		causes = append(causes, "the PodDisruptionBudgets "+strings.Join(names, " and ")+" all cover it, and Kubernetes evicts no pod that has several")
	}
	return b.Namespace + "/" + b.Name + ": " + strings.Join(causes, "; ")
}
