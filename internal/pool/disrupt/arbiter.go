package disrupt

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A limit says what a disruption is held against.
type limit uint8

const (
	// unlimited is for a machine that is down already.
	unlimited limit = iota
	// braked is the same, while repair takes one machine at a time.
	braked
	// spareOnly takes a machine that the size can do without, or else leaves it be.
	spareOnly
	// pastSize takes a machine of a scale-down, once the size is ready without it.
	pastSize
	// ungranted takes one whether the size is ready or not, since a tenant's grant has no room for it.
	ungranted
	// replaced takes a machine whose replacement is ready, and dipping one whose
	// replacement is not, within maxUnavailable.
	replaced
	dipping
	// trading takes a machine of a pool that is short, within maxUnavailable of what it holds.
	trading
	// concurrent is an entry's maxConcurrent.
	concurrent
)

// A proposal is a cause's case for one disruption.
type proposal struct {
	machine *machine.Machine
	plan    stored.Plan
	detail  reason.Detail
	limit   limit
	// maxConcurrent goes with the limit concurrent.
	maxConcurrent int
	// harmless is set when no Node goes down and every pass decides the same, so
	// that there is nothing to read back first.
	harmless bool
}

func leave(m *machine.Machine, cause reason.Cause, detail reason.Detail, l limit) proposal {
	return proposal{machine: m, plan: stored.Plan(cause), detail: detail, limit: l}
}

// An arbiter rules on proposals, one at a time. Each that it grants, or would
// grant once that is read back, counts against the later ones.
type arbiter struct {
	*view.View
	log    *reason.Log
	gate   Gate
	budget Budget
	// fleet is a copy, whose verdicts it writes.
	fleet machine.Fleet
	tally tally

	// accepted are the proposals that were within their limits, and have not started.
	accepted []proposal
	dipped   bool
	// shrinking is set while a scale-down has machines yet to take.
	shrinking bool
}

func newArbiter(v *view.View, fleet machine.Fleet, want size.Size, gate Gate, log *reason.Log) *arbiter {
	return &arbiter{View: v, log: log, gate: gate, budget: NewBudget(v.Spec, want, fleet), fleet: fleet.Copy()}
}

// open says which machines may be replaced now, and forgets the plans that are
// known to have been carried out.
func (a *arbiter) open() {
	for _, m := range a.fleet {
		cause := m.Outdated().Cause
		m.Verdict.Due = m.Releasable() && (cause == reason.Replace || (cause.Rollout() && a.gate.Open() && !m.Protected()))
		if m.Operation.PlanDone {
			fulfil(m)
		}
	}
}

// blameScaleDown gives to a scale-down the machines that were leaving for replacements
// which the size no longer calls for.
//
// Stale view: a pass that decided a moment later gave them that cause from the start.
// Passes that kept different causes would go on to want different things.
func (a *arbiter) blameScaleDown() {
	if leaving := a.fleet.Where((*machine.Machine).MakingWay); len(leaving) > 0 {
		for _, m := range leaving.Where(a.budget.excess(a.fleet)) {
			m.Verdict.Leaving = reason.ScaleDown
		}
	}
}

// askAll returns how many of the proposals were within their limits.
func (a *arbiter) askAll(proposals []proposal) (accepted int) {
	for _, p := range proposals {
		if a.ask(p) {
			accepted++
		}
	}
	return accepted
}

// ask reports whether a proposal is within its limit. The machine then counts as
// down for the rest of this pass, whether or not commit lets the disruption start.
func (a *arbiter) ask(p proposal) bool {
	m, v := p.machine, &p.machine.Verdict
	refusal := a.refusal(p)
	a.shrinking = a.shrinking || ((p.limit == pastSize || p.limit == ungranted) && refusal != reason.Unreleasable)
	if refusal == reason.AwaitingReady || refusal == reason.Unreleasable {
		v.Refusal = refusal
	}
	if refusal != reason.Granted {
		return false
	}
	switch t := &a.tally; p.limit { //nolint:exhaustive // The others have no total of their own.
	case dipping:
		a.dipped = a.dipped || (m.Available() && !a.budget.spares(a.totals().available, m, view.Budget{}))
	case concurrent:
		t.runs, t.operating = t.runs+1, t.operating+1
	}
	a.tally.add(m, -1)
	v.Down, v.Taken = true, v.Taken || p.plan.Leaves()
	v.Proposed, v.Detail, v.Refusal = p.plan, p.detail, reason.Unconfirmed
	a.tally.add(m, 1)
	a.accepted = append(a.accepted, p)
	return true
}

// refusal holds a proposal against its limit, and changes nothing.
func (a *arbiter) refusal(p proposal) reason.Refusal {
	m := p.machine
	if p.plan.Leaves() && !m.Releasable() && p.limit != unlimited && p.limit != braked {
		return reason.Unreleasable
	}
	switch p.limit {
	case spareOnly:
		if !a.leavesEnough(m, view.Budget{}) {
			return reason.BudgetSpent
		}
	case pastSize:
		if m.Ready && !m.Overdue() && !a.leavesEnough(m, view.Budget{}) {
			return reason.AwaitingReady
		}
	case replaced:
		return a.refuseReplacement(m, view.Budget{})
	case dipping:
		return a.refuseReplacement(m, a.Spec.MaxUnavailable)
	case trading:
		if t := a.totals(); !a.budget.sparesOfHeld(t.held, t.inService, m, a.Spec.MaxUnavailable) {
			return reason.BudgetSpent
		}
	case concurrent:
		return a.refuseOperation(m, p.maxConcurrent)
	case unlimited, braked, ungranted:
	}
	return reason.Granted
}

// refuseReplacement keeps the size, less the dip, available.
//
// In a pool of three with no dip, an old machine goes when a fourth is available.
// That much needs no window, since it is only a scale-down; so a replacement that
// has started always finishes.
func (a *arbiter) refuseReplacement(m *machine.Machine, dip view.Budget) reason.Refusal {
	switch {
	case dip.Value == 0 && !m.Verdict.Due && !a.budget.spares(a.totals().serving, m, view.Budget{}):
		// Taking it would call for a launch, which must wait for its window.
		return cmp.Or(a.gate.Refusal, reason.BudgetSpent)
	case !m.Worked():
	case m.Ready && !a.leavesEnough(m, dip), !m.Ready && !a.budget.spares(a.totals().hoped, m, dip):
		return reason.BudgetSpent
	}
	return reason.Granted
}

// leavesEnough reports whether the size, less the dip, is available without a
// ready machine.
//
// Stale view: one that an operation has taken may already be back at work, so
// taking it is not free.
func (a *arbiter) leavesEnough(m *machine.Machine, dip view.Budget) bool {
	t, free := a.totals(), !m.InService()
	if stuck(m) && a.budget.spares(t.running, m, view.Budget{}) {
		// Others that are stuck the same way must not keep it from leaving.
		return true
	}
	if !m.Available() {
		m = nil
	}
	if !a.budget.spares(t.available, m, dip) {
		return false
	}
	// A Node that someone else has cordoned counts as down, so taking it costs no more.
	// It holds up no replacement whose new machine is ready.
	return free || a.budget.spares(t.available, m, view.Budget{}) || a.budget.spares(t.inService, m, dip)
}

func (a *arbiter) refuseOperation(m *machine.Machine, maxConcurrent int) reason.Refusal {
	switch t := a.totals(); {
	case !a.gate.Open():
		return a.gate.Refusal
	case m.Protected():
		return reason.Protected
	case !m.Available():
		return reason.Unavailable
	case a.shrinking:
		return reason.Shrinking
	case t.runs >= maxRuns:
		return reason.TooManyRuns
	case m.Cordoned():
		// It is down already, but its pods may still run.
		if t.operating >= maxConcurrent {
			return reason.BudgetSpent
		}
	case t.down >= maxConcurrent || !a.budget.spares(t.inService, m, view.Budget{Value: maxConcurrent}):
		return reason.BudgetSpent
	}
	return reason.Granted
}

// totals are added up when a limit first needs them, which in a settled pool is never.
func (a *arbiter) totals() *tally {
	if a.tally.available == nil {
		a.tally = newTally(a.View, a.fleet, a.budget.size)
	}
	return &a.tally
}
