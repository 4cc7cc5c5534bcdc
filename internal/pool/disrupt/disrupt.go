// Package disrupt decides which machines are taken down or away. Each cause has
// a file, and proposes. One arbiter grants, and holds the budgets, the pauses,
// windows and protection, and the rule that a disruption is written before it is
// acted on.
package disrupt

import (
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Repairs are the decisions about machines that are lost or failing.
type Repairs struct {
	Verdicts machine.Changes[machine.Verdict]
	Gate     Gate
	Brake    *stored.Brake
	Outages  []Outage
	// Reboots are the MachineOperations to make, and Keep those still of use.
	Reboots []unbounded.Operation
	Keep    []*unbounded.Meta
	Notes   reason.Notes
}

// Involuntary gives up on launches that take too long, and repairs machines that
// are past their tolerance. That costs no budget, since they are down already.
// It also says which machines are due for replacement.
func Involuntary(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size) Repairs {
	log := reason.NewLog(v.Now)
	a := newArbiter(v, fleet, want, checkGate(v, log), log)
	followSwaps(a.fleet, a.budget)
	a.open()

	r := repairer{arbiter: a}
	for _, p := range timeouts(v, a.fleet, log) {
		r.demand(p)
	}
	r.repair(memory.Brake)
	r.Verdicts, r.Gate, r.Notes = machine.Changed[machine.Verdict](fleet, a.fleet), a.gate, log.Notes
	return r.Repairs
}

// Supply is what can be launched, as far as a disruption depends on that.
type Supply struct {
	Limits placement.Limits
	// Halted is set when a rollout's new machines do not become ready.
	Halted bool
	// Unseen is set while a launch may exist that no cache shows.
	Unseen bool
	// Batch is how many launches may be opened now.
	Batch int
	// Quotas are the offerings that have met a quota.
	Quotas map[placement.Key]bool
	// Risks are by every failure that is remembered. MayProbe is set when a risky
	// offering may be tried, and BackedOff when a machine may go for one that is untried.
	Risks               placement.Risks
	MayProbe, BackedOff bool
}

// freed returns the limits as they will be once a release has made room in the quotas.
func (s Supply) freed() placement.Limits {
	limits := maps.Clone(s.Limits)
	maps.DeleteFunc(limits, func(k placement.Key, _ placement.Limit) bool { return s.Quotas[k] })
	return limits
}

// Grants are the decisions about machines that work.
type Grants struct {
	Verdicts machine.Changes[machine.Verdict]
	// Starts are the machines that entries of operations may take now. Waiting says
	// for each entry, by id, why it gets no more.
	Starts  []Start
	Waiting map[string]reason.Refusal
	Pace    Pace
	// Swaps are the replacements to launch for machines that are up to date.
	Swaps []Swap
	// AtQuota is set when old machines use up the quota that their replacements need,
	// and NoSurge while they go first for that.
	AtQuota, NoSurge bool

	// Dipped is set when this pass spends maxUnavailable. It, Paused and Inherited are
	// for memory.
	Dipped    bool
	Paused    placement.Resources
	Inherited string
	Notes     reason.Notes
}

// Voluntary shares out the budgets. All causes draw on one stock of available
// machines, so their order here is their priority.
func Voluntary(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size, gate Gate, pace Pace, supply Supply, entries []Entry) Grants {
	a := newArbiter(v, fleet, want, gate, reason.NewLog(v.Now))
	g := Grants{Pace: pace, Paused: pausedAt(v, gate, memory.Paused, a.fleet, want), Inherited: memory.Inheritance(v.Spec)}

	a.blameScaleDown()
	inherited := g.Inherited != stored.Edited
	var dip dip
	if named := slices.Concat(giveBack(v, a.fleet, want), relocate(v, a.fleet, want, supply), unneeded(a.fleet, want), pastGrant(v, a.fleet, want)); len(named)+len(want.Scaling.Spare) > 0 {
		// Until these have gone, others would pass for spare.
		a.askAll(named)
	} else {
		marked := a.askAll(removeFirst(a.fleet, want.Replicas < memory.Replicas))
		a.askAll(takeBack(v.Catalog, a.fleet, want, g.Paused))
		grown := pace.takeBack(v.Catalog, a.fleet, a.budget)
		a.askAll(grown)
		// Superseded machines go before surplus ones that are up to date, but only the
		// latter say how far the pool is past its size.
		extra := surplus(v.Catalog, a.fleet, want, inherited)
		dip = mayDip(v, a.fleet, a.budget, supply)
		if pace.Blind {
			// The reserve would pass for up to date, and its canaries for spare.
			excess := a.budget.excess(a.fleet)
			extra = slices.DeleteFunc(extra, func(p proposal) bool { return !excess(p.machine) })
		}
		pace.makeRoom(v, a.fleet, a.budget, supply, dip.atQuota)
		if !slices.ContainsFunc(grown, func(p proposal) bool { return !p.machine.Verdict.Taken }) {
			a.askAll(rollout(v.Catalog, a.fleet, a.budget, dip.allowed && marked == 0))
		}
		a.askAll(extra)
	}
	// A pool that is to be empty would give each machine back at once.
	operating := !want.Empty() && a.askAll(operations(a.fleet, entries)) > 0
	var swaps []Swap
	var first []proposal
	if !pace.Gated && pace.Domain == "" && len(want.Scaling.Spare) == 0 {
		swaps, first = swapper{arbiter: a, supply: supply, inherited: inherited}.swaps()
	}
	if operating {
		// To start beside it would take the operation past its maxConcurrent.
		first = nil
	}
	a.askAll(first)

	g.Waiting, g.Swaps, g.AtQuota = waiting(a, entries), swaps, dip.atQuota
	// To surge meanwhile would buy whatever else the class sells, wherever that is.
	g.NoSurge = dip.atQuota && v.Spec.MaxUnavailable.Value > 0 && (a.fleet.Any(astir) || !want.Met(a.fleet, (*machine.Machine).Staying))
	g.NoSurge = g.NoSurge || (len(first) > 0 && len(supply.Quotas) > 0)
	g.Starts = a.commit(drain.RoomOf(v, memory, fleet))
	g.Verdicts, g.Dipped, g.Notes = machine.Changed[machine.Verdict](fleet, a.fleet), a.dipped, a.log.Notes
	return g
}

// astir reports whether the machine is being replaced, or is on its way to replace one.
func astir(m *machine.Machine) bool { return m.MakingWay() || (m.Staying() && m.Moving()) }
