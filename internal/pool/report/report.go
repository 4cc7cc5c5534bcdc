// Package report reads the status, conditions and events from what the stages
// decided. It puts their typed reasons into words, which steer nothing.
package report

import (
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/launch"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	shortestTTL = 5 * time.Second
	// busyTTL keeps a changing pool moving when its watch events are dropped.
	busyTTL    = 15 * time.Second
	demandTTL  = 10 * time.Second
	longestTTL = time.Minute
)

// Decisions are what the stages of one pass returned.
type Decisions struct {
	// Fleet has every stage's part, and this pass's launches.
	Fleet    machine.Fleet
	Size     size.Size
	Repairs  disrupt.Repairs
	Grants   disrupt.Grants
	Operated operate.Steps
	Order    launch.Order
	// Memory is what is to be stored, and Notes are those of all stages.
	Memory stored.Memory
	Notes  reason.Notes
}

// A Report says how the pool stands once a pass's decisions are applied.
type Report struct {
	Status     v1beta1.MachinePoolStatus
	Conditions []Condition
	Events     []Event
	Ready      bool
	// TTL is how soon the pool must be looked at again.
	TTL time.Duration
}

// A reader only reads.
type reader struct {
	*view.View
	*Decisions
	state  stored.State
	budget disrupt.Budget
}

// Of reports on a pass.
func Of(v *view.View, memory *stored.Recalled, d *Decisions) Report {
	r := reader{View: v, Decisions: d, state: memory.State, budget: disrupt.NewBudget(v.Spec, d.Size, d.Fleet)}
	sums, unpriced := spending(d.Fleet)
	status := r.status()
	ready, operations := r.budget.Ready(d.Fleet, d.Memory.Dipped) && !d.Order.TooLarge && !d.Size.Growth.Withheld, r.operationsComplete(status.Operations)
	settled := r.settled(&status, ready, operations)
	switch {
	case !v.GenerationKept:
	case v.Settled && settled.Status != unbounded.True:
		// Crossplane writes the status before the conditions, and in between kubectl wait
		// would take the old True for the answer to the edit.
		status.ObservedGeneration = v.Status.ObservedGeneration
	default:
		status.ObservedGeneration = v.Generation
	}
	status.HourlyCost, status.Memory = cost(sums, unpriced), memory.Write(d.Memory)
	all := conditions(r.capacityAvailable(sums), r.machinesUpToDate(), r.machinesHealthy(), operations, r.needsOperator(), settled)
	if v.Spec.Autoscaling != nil {
		status.DesiredReplicas = new(int32(d.Size.Scaling.Size))
	}
	// A condition that is no longer returned would stay as it was.
	if v.Spec.Autoscaling != nil || v.ScalingReported {
		c := r.scalingActive()
		c.Type, c.Message = v1beta1.ConditionScalingActive, text.Clip(c.Message, maxMessage)
		all = append(all, c)
	}
	return Report{Status: status, Conditions: all, Events: r.events(), Ready: ready, TTL: r.ttl()}
}

// Standstill reports on a pass that could not judge: all stays as it was.
func Standstill(v *view.View, state stored.State) Report {
	r := Report{Status: v.Status, Ready: v.Ready, TTL: busyTTL}
	r.Status.Selector = stored.Selector(v.ID)
	if state != stored.TooNew {
		r.Conditions = Undecided(ReasonAwaitingResources, "waiting for Crossplane to look up "+strings.Join(v.Awaited, ", "))
		return r
	}
	r.TTL = longestTTL
	r.Conditions = Halted(ReasonMemoryTooNew, "a later release of the function wrote status.memory; nothing changes until that release runs again")
	return r
}

// Halted returns the conditions of a pool that does nothing until an operator acts.
func Halted(why, message string) []Condition {
	all := Undecided(why, message)
	all[slices.Index(v1beta1.ConditionTypes(), v1beta1.ConditionNeedsOperator)].Status = unbounded.True
	return all
}

// ttl is at most half the time to the nearest deadline, since a response may be
// reused for as long again.
func (r reader) ttl() time.Duration {
	ttl := longestTTL
	if r.Fleet.Any(func(m *machine.Machine) bool { return astir(m) || (!m.Exit.Dropped && !m.Billed()) }) {
		ttl = busyTTL
	}
	if r.Spec.FollowsPods() {
		// With its watches off, only this brings it a pending pod.
		ttl = demandTTL
	}
	if wake := r.Notes.Wake; !wake.IsZero() {
		ttl = min(ttl, (wake.Sub(r.Now) / 2).Truncate(time.Second))
	}
	return max(ttl, shortestTTL)
}

// astir reports whether the machine is on its way in or out, or down for a while.
func astir(m *machine.Machine) bool { return m.Moving() || (m.Staying() && m.Down()) }
