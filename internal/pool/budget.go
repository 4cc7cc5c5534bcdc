package pool

import (
	"maps"

	"github.com/function-machines/function-machines/internal/placement"
)

// Sizes and budgets are amounts of the resources that the target names. A pool
// of replicas names one, placement.Machines, of which every machine has 1; so
// the same arithmetic serves replicas and capacity.

// setTarget takes the size from the request, unless that is past the ceiling.
func (p *planner) setTarget() {
	p.target = p.Spec.Target
	replicas, ok := p.target[placement.Machines]
	if !ok {
		p.memory.Replicas = 0
		return
	}
	if replicas <= int64(p.ceiling) {
		p.memory.Replicas = replicas
		return
	}
	// The pool is kept up at the size it had, and may shrink to the new one.
	p.findings.tooLarge = true
	// To count both a machine and its replacement would raise the size with
	// every surge.
	had := p.where(func(m *machine) bool {
		return m.staying() && m.record.Swap == nil && (m.outdated == "" || p.memory.Replicas == 0)
	})
	p.memory.Replicas = min(replicas, max(p.memory.Replicas, int64(len(had))))
	p.target = placement.Resources{placement.Machines: p.memory.Replicas}
}

// sum adds up the machines that pass the test.
func (p *planner) sum(test func(*machine) bool) placement.Resources {
	total := make(placement.Resources, len(p.target))
	for name := range p.target {
		var amount int64
		for _, m := range p.machines {
			if test(m) {
				amount += m.offer.Allocatable[name]
			}
		}
		total[name] = amount
	}
	return total
}

// shift returns a + sign*b, in the resources that a names.
func shift(a, b placement.Resources, sign int64) placement.Resources {
	out := maps.Clone(a)
	for name := range out {
		out[name] += sign * b[name]
	}
	return out
}

// spares reports whether total still covers floor without the machine.
func spares(total placement.Resources, m *machine, floor placement.Resources) bool {
	for name, amount := range floor {
		if total[name]-m.offer.Allocatable[name] < amount {
			return false
		}
	}
	return true
}

// allowance turns a budget into resources. In a pool of capacity, one machine
// of budget is the pool's largest machine.
func (p *planner) allowance(b Budget, roundUp bool) placement.Resources {
	out := make(placement.Resources, len(p.target))
	for name, want := range p.target {
		largest := int64(1)
		for _, m := range p.machines {
			if m.counted() {
				largest = max(largest, m.offer.Allocatable[name])
			}
		}
		switch {
		case !b.Percent:
			out[name] = int64(min(b.Value, MaxMachines)) * largest
		case roundUp && b.Value > 0 && want > 0:
			out[name] = max(largest, (want*int64(b.Value)+99)/100)
		default:
			out[name] = want * int64(b.Value) / 100
		}
	}
	return out
}

// floor is what must stay available when the budget is spent.
func (p *planner) floor(b Budget) placement.Resources {
	return shift(p.target, p.allowance(b, false), -1)
}

// empty reports whether the pool is asked to hold nothing.
func (p *planner) empty() bool { return placement.Resources{}.Covers(p.target) }

// of returns the budget's share of n machines, rounded up.
func (b Budget) of(n int) int {
	if !b.Percent {
		return b.Value
	}
	return (n*b.Value + 99) / 100
}
