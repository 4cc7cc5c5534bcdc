package disrupt

import (
	"maps"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	// maxRuns is how many MachineOperations may exist before entries of operations
	// wait. It bounds the response. Repair has a few more, so that they cannot hold
	// it up.
	maxRuns    = 150
	maxReboots = maxRuns + 50
)

// A Budget does all the arithmetic of maxSurge, maxUnavailable, maxConcurrent and
// maxUnhealthy, in the resources of the pool's size.
type Budget struct {
	spec  *view.Spec
	size  size.Size
	surge view.Budget
	// counted is what counts toward the surge. One machine of a budget is the
	// largest of those.
	counted, largest placement.Resources
}

// NewBudget returns the budget of a fleet.
func NewBudget(spec *view.Spec, want size.Size, fleet machine.Fleet) Budget {
	b := Budget{spec: spec, size: want, surge: spec.MaxSurge, counted: placement.Resources{}, largest: placement.Resources{}}
	// A scale-down's slow drain holds up neither growth nor repair. No more than the
	// size is excused, or an autoscaler and a blocked drain would ratchet the bill.
	excused := placement.Resources{}
	for _, m := range fleet {
		if !m.Counted() {
			continue
		}
		total := b.counted
		if m.Lingering && b.within(excused, m) {
			total = excused
		}
		for name := range want.Target {
			amount := m.Offer.Allocatable[name]
			total[name], b.largest[name] = total[name]+amount, max(b.largest[name], amount)
		}
	}
	for name := range want.Target {
		b.largest[name] = max(b.largest[name], 1)
	}
	return b
}

// within reports whether total, with the machine, is no more than the size.
func (b Budget) within(total placement.Resources, m *machine.Machine) bool {
	for name, want := range b.size.Target {
		if total[name]+m.Offer.Allocatable[name] > want {
			return false
		}
	}
	return true
}

// WithoutSurge returns the budget of a pool that must not grow past its size.
func (b Budget) WithoutSurge() Budget {
	b.surge = view.Budget{}
	return b
}

// allowance turns a number of machines or a percentage into an amount of one resource.
func (b Budget) allowance(of view.Budget, name string, roundUp bool) int64 {
	want := b.size.Target[name]
	switch {
	case !of.Percent:
		return int64(min(of.Value, view.MaxMachines)) * b.largest[name]
	case roundUp && of.Value > 0 && want > 0:
		return max(b.largest[name], (want*int64(of.Value)+99)/100)
	}
	return want * int64(of.Value) / 100
}

// surgeMachines is how many of the largest machines maxSurge has room for.
func (b Budget) surgeMachines() int {
	most := int64(view.MaxMachines)
	for name := range b.size.Target {
		most = min(most, b.allowance(b.surge, name, true)/b.largest[name])
	}
	return int(most)
}

// spares reports whether total, less the machine, still makes up the size less
// the dip. The machine may be nil.
func (b Budget) spares(total placement.Resources, m *machine.Machine, dip view.Budget) bool {
	for name, want := range b.size.Target {
		left := total[name]
		if m != nil {
			left -= m.Offer.Allocatable[name]
		}
		if left < want-b.allowance(dip, name, false) {
			return false
		}
	}
	return true
}

// Full reports whether the pool holds its size plus maxSurge.
func (b Budget) Full() bool { return b.fills(b.counted) }

func (b Budget) fills(total placement.Resources) bool {
	for name, want := range b.size.Target {
		if total[name] < want+b.allowance(b.surge, name, true) {
			return false
		}
	}
	return true
}

// excess returns a test of whether the pool is past its size plus maxSurge by a whole
// machine. No rollout takes it there, so that machine is a scale-down's. Each that
// passes the test counts as gone for the next.
func (b Budget) excess(fleet machine.Fleet) func(*machine.Machine) bool {
	total := b.size.Sum(fleet, func(m *machine.Machine) bool {
		return m.MakingWay() || (m.Staying() && m.Verdict.Proposed != stored.Plan(reason.ScaleDown))
	})
	return func(m *machine.Machine) bool {
		left := maps.Clone(total)
		for name := range left {
			left[name] -= m.Offer.Allocatable[name]
		}
		if !b.fills(left) {
			return false
		}
		total = left
		return true
	}
}

// Fits returns how many of the launches the surge has room for, if each counts as
// no smaller than atLeast, where that is given, nor then than the pool's largest machine.
//
// Stale view: a pass that this one cannot see may have given the same names to
// larger machines.
func (b Budget) Fits(launches []*placement.Offer, atLeast placement.Resources) int {
	total := maps.Clone(b.counted)
	for i, o := range launches {
		if b.fills(total) {
			return i
		}
		for name := range b.size.Target {
			amount := o.Allocatable[name]
			if atLeast != nil {
				amount = max(amount, b.largest[name], atLeast[name])
			}
			total[name] += amount
		}
	}
	return len(launches)
}

// sparesOfHeld is spares for a pool that is short: the dip is measured from what it holds.
func (b Budget) sparesOfHeld(held, total placement.Resources, m *machine.Machine, dip view.Budget) bool {
	for name := range b.size.Target {
		if held[name]-total[name]+m.Offer.Allocatable[name] > b.allowance(dip, name, false) {
			return false
		}
	}
	return true
}

// Ready reports whether the size is ready, less what a running rollout or
// operation is allowed to take.
func (b Budget) Ready(fleet machine.Fleet, dipped bool) bool {
	var dip view.Budget
	if dipped {
		dip = b.spec.MaxUnavailable
	}
	return b.spares(b.size.Sum(fleet, func(m *machine.Machine) bool { return m.Staying() && (m.Ready || m.Occupied()) }), nil, dip)
}

// tooSick reports whether more than maxUnhealthy of so many machines are sick.
func (b Budget) tooSick(sick, of int) bool {
	most := b.spec.MaxUnhealthy.Value
	if b.spec.MaxUnhealthy.Percent {
		most = (of*most + 99) / 100
	}
	return sick > most
}

// A tally is the running totals that limits are held against.
type tally struct {
	// inService is what is available, and not cordoned by someone else.
	available, inService placement.Resources
	// running adds the machines whose pods an operation's blocked drain has left at work.
	running placement.Resources
	// hoped adds the old machines that are down. Such a one costs no budget, but may
	// come back; so it goes only as if it were up.
	hoped placement.Resources
	// serving is what stays whatever the windows say, and held all that stays.
	serving, held placement.Resources
	// down counts machines that had been ready, operating those that operations have,
	// and runs MachineOperations.
	down, operating, runs int
}

func newTally(v *view.View, fleet machine.Fleet, want size.Size) tally {
	zero := func() placement.Resources { return want.Sum(nil, nil) }
	t := tally{
		available: zero(), inService: zero(), running: zero(), hoped: zero(), serving: zero(), held: want.Sum(fleet, (*machine.Machine).Staying),
		operating: fleet.Count(func(m *machine.Machine) bool { return m.Staying() && m.Operation.Down }), runs: runs(v, fleet),
	}
	for _, m := range fleet {
		t.add(m, 1)
	}
	return t
}

// add counts a machine in, or with the sign -1 out.
func (t *tally) add(m *machine.Machine, sign int) {
	if t.available == nil || !m.Kept() {
		return
	}
	count := func(total placement.Resources, counts bool) {
		if !counts {
			return
		}
		for name := range total {
			total[name] += int64(sign) * m.Offer.Allocatable[name]
		}
	}
	count(t.available, m.Available())
	count(t.inService, m.InService())
	count(t.running, m.Available() || stuck(m))
	count(t.hoped, m.Available() || (m.Superseded() && m.Worked()))
	count(t.serving, m.Serves())
	if m.Record.Joined && !m.InService() {
		t.down += sign
	}
}

// runs counts the MachineOperations that exist or are about to.
func runs(v *view.View, fleet machine.Fleet) int {
	return len(v.Operations) + fleet.Count(func(m *machine.Machine) bool {
		return m.Staying() && len(m.Operations) == 0 && (m.Occupied() || m.Verdict.Reboot.Open)
	})
}
