package disrupt

import (
	"maps"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/size"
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
	spec *view.Spec
	size size.Size
	// counted is what counts toward the surge. One machine of a budget is the
	// largest of those.
	counted, largest placement.Resources
}

// NewBudget returns the budget of a fleet.
func NewBudget(spec *view.Spec, want size.Size, fleet machine.Fleet) Budget {
	b := Budget{spec: spec, size: want, counted: placement.Resources{}, largest: placement.Resources{}}
	for name := range want.Target {
		counted, largest := int64(0), int64(1)
		for _, m := range fleet {
			if m.Counted() {
				amount := m.Offer.Allocatable[name]
				counted, largest = counted+amount, max(largest, amount)
			}
		}
		b.counted[name], b.largest[name] = counted, largest
	}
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
		if total[name] < want+b.allowance(b.spec.MaxSurge, name, true) {
			return false
		}
	}
	return true
}

// Fits returns how many of the launches the surge has room for.
//
// Stale view: a pass that this one cannot see may have given the same names to
// larger machines. So each counts as no smaller than the pool's largest.
func (b Budget) Fits(launches []*placement.Offer) int {
	total := maps.Clone(b.counted)
	for i, o := range launches {
		if b.fills(total) {
			return i
		}
		for name := range total {
			total[name] += max(o.Allocatable[name], b.largest[name])
		}
	}
	return len(launches)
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
	available placement.Resources
	// hoped adds the old machines that are down. Such a one costs no budget, but may
	// come back; so it goes only as if it were up.
	hoped placement.Resources
	// serving is what stays whatever the windows say.
	serving placement.Resources
	// down counts machines that had been ready, and runs MachineOperations.
	down, runs int
}

func newTally(v *view.View, fleet machine.Fleet, want size.Size) tally {
	t := tally{available: want.Sum(nil, nil), hoped: placement.Resources{}, serving: placement.Resources{}, runs: runs(v, fleet)}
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
	available := m.Available()
	if m.Record.Joined && !available {
		t.down += sign
	}
	for name := range t.available {
		amount := int64(sign) * m.Offer.Allocatable[name]
		if available {
			t.available[name] += amount
		}
		if available || (m.Superseded() && m.Worked()) {
			t.hoped[name] += amount
		}
		if m.Serves() {
			t.serving[name] += amount
		}
	}
}

// runs counts the MachineOperations that exist or are about to.
func runs(v *view.View, fleet machine.Fleet) int {
	return len(v.Operations) + fleet.Count(func(m *machine.Machine) bool {
		return m.Staying() && len(m.Operations) == 0 && (m.Occupied() || m.Verdict.Reboot.Open)
	})
}
