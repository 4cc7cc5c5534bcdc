package disrupt

import (
	"cmp"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// narrow leaves Due the outdated machines that have been replaced, and as many more as the
// step lacks new ones, of the domain that has its turn.
func (p *pacer) narrow() {
	want := p.budget.size
	for _, m := range p.fleet {
		if p.Gated && p.New(m) && m.Drift.Cause == reason.Expired {
			// Its successor would start the soak again.
			m.Verdict.Due = false
		}
	}
	supply := want.Sum(p.fleet, func(m *machine.Machine) bool {
		return (m.Serves() || (m.Staying() && outdated(m))) && !want.Scaling.Spare.Has(m.Seq)
	})
	lacking := view.MaxAllocations
	switch {
	case !p.Gated:
	case want.Counts():
		// What the pool is short of is bought new in any case.
		lacking = p.Allowed - p.fleet.Count(p.canary) - int(max(want.Target[placement.Machines]-supply[placement.Machines], 0))
	case supply.Covers(want.Target):
		lacking = p.Allowed - p.fleet.Count(p.canary)
	default:
		lacking = 0
	}
	replaced, rest := p.replaced(supply)
	keep := min(p.reserve, p.budget.surgeMachines())
	p.Domain = p.turn(replaced, rest, keep)
	due := slices.Clone(replaced)
	for _, m := range rest {
		if m.Verdict.Due = m.Verdict.Due && len(due)-len(replaced) < lacking && p.domain(m) == p.Domain; m.Verdict.Due {
			due = append(due, m)
		}
	}
	keep = min(keep, p.Allowed, p.fleet.Count(p.canary)+len(due)-len(replaced))
	for _, m := range due[max(len(due)-keep, 0):] {
		// Were it not Due, another would pass for spare.
		m.Verdict.Due, m.Verdict.Reserve = true, true
	}
}

// replaced splits the queue into the machines that the size can do without, and the rest. New
// machines past those that the step allows replace none: growth or repair added them.
func (p *pacer) replaced(supply placement.Resources) (replaced, rest machine.Fleet) {
	lean, owed := maps.Clone(supply), 0
	less := func(total placement.Resources, m *machine.Machine) {
		for name := range total {
			total[name] -= m.Offer.Allocatable[name]
		}
	}
	if p.Gated {
		for _, m := range p.extras(p.fleet.Where((*machine.Machine).Serves)) {
			less(lean, m)
		}
		// The pool may have grown since the step's machines were launched.
		owed = p.Allowed - p.Memory.Size + p.fleet.Count(func(m *machine.Machine) bool { return m.Staying() && !p.New(m) })
	}
	for _, m := range p.queue() {
		spare := p.budget.spares(lean, m, view.Budget{}) || (len(replaced) < owed && p.budget.spares(supply, m, view.Budget{}))
		if m.Superseded() && spare && (len(rest) == 0 || p.domain(rest[0]) == p.domain(m) || !rest[0].Superseded()) {
			replaced = append(replaced, m)
			less(supply, m)
			less(lean, m)
		} else {
			rest = append(rest, m)
		}
	}
	return replaced, rest
}

// extras returns the new machines past those that the step allows, as far as they can be given back.
func (p Pace) extras(fleet machine.Fleet) machine.Fleet {
	all := fleet.Where(p.New)
	return all[min(p.Allowed, len(all)):].Where(func(m *machine.Machine) bool { return !fixed(m) && !m.Protected() })
}

func (p *pacer) domain(m *machine.Machine) string {
	if p.Spec.Rollout.By == "" {
		return ""
	}
	return m.Offer.Domain(p.Spec.Rollout.By)
}

// queue returns the outdated machines that stay, in the order in which they are to go.
func (p *pacer) queue() (queue machine.Fleet) {
	staying := p.fleet.Where((*machine.Machine).Staying)
	members := make([]placement.Member, len(staying))
	for i, m := range staying {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: !outdated(m)}
		switch {
		case m.Occupied() || fixed(m) || m.Verdict.Suspect:
			members[i].Tier += tierUnreleasable
		case m.Verdict.Planned.Leaves():
			// To change its mind would cost a lag.
			members[i].Tier = -1
		}
	}
	for _, i := range placement.Order(p.Catalog, p.budget.size.Target, members) {
		queue = append(queue, staying[i])
	}
	slices.SortStableFunc(queue, func(a, b *machine.Machine) int { return cmp.Compare(p.domain(a), p.domain(b)) })
	return queue
}

// turn returns the first domain that is not finished. One whose old machines are only
// kept in reserve is, once the new ones are ready.
func (p *pacer) turn(replaced, rest machine.Fleet, keep int) string {
	open := slices.Concat(rest, p.fleet.Where(func(m *machine.Machine) bool { return outdated(m) && m.Counted() && !m.Staying() }))
	if len(open) == 0 || len(replaced) > keep || p.fleet.Any(func(m *machine.Machine) bool { return p.canary(m) && !m.Ready }) {
		open = append(open, replaced...)
	}
	if len(open) == 0 {
		return ""
	}
	return p.domain(slices.MinFunc(open, func(a, b *machine.Machine) int { return cmp.Compare(p.domain(a), p.domain(b)) }))
}

// makeRoom gives up one machine of the reserve, if nothing else lets the step have its next.
func (p Pace) makeRoom(v *view.View, fleet machine.Fleet, budget Budget, supply Supply, atQuota bool) {
	reserve := fleet.Where(func(m *machine.Machine) bool { return m.Verdict.Reserve })
	if len(reserve) == 0 || fleet.Count(p.canary) >= p.Allowed || supply.Unseen || fleet.Any((*machine.Machine).Moving) {
		return
	}
	problem := budget.size.Problem(v.Catalog, fleet, fleet.Where((*machine.Machine).Serves), supply.Limits)
	problem.Room = 1
	c := placement.Choose(problem)
	capped := len(c.Launch) == 0 && c.Shortage != nil && c.Shortage.Reason == placement.ReasonCostCapReached
	if atQuota || capped || budget.Full() || budget.size.Room(fleet) == 0 {
		// One that has been planned to go is the same in every pass.
		i := max(slices.IndexFunc(reserve, func(m *machine.Machine) bool { return m.Verdict.Planned.Leaves() }), 0)
		reserve[i].Verdict.Reserve = false
	}
}

// takeBack proposes the new machines past those that the step allows, as far as the size does
// not call for them. Growth or repair added them, and to give up outdated ones for them
// would pass the gate.
func (p Pace) takeBack(c *placement.Catalog, fleet machine.Fleet, budget Budget) (grown []proposal) {
	if !p.Gated || fleet.Count(p.canary) <= p.Allowed {
		return nil
	}
	fleet = fleet.Where(func(m *machine.Machine) bool { return m.Kept() && (m.Serves() || outdated(m)) && !m.Verdict.Reserve })
	extras := p.extras(fleet)
	for _, m := range shed(c, budget.size.Target, fleet, func(m *machine.Machine) bool { return !slices.Contains(extras, m) }) {
		grown = append(grown, leave(m, reason.ScaleDown, reason.Detail{}, pastSize))
	}
	return grown
}

// Room is how many machines may be launched for outdated ones. In a pool of capacity, one
// that is Due may take several.
func (p Pace) Room(fleet machine.Fleet) int {
	if !p.Gated {
		return view.MaxAllocations
	}
	return max(p.Allowed-fleet.Count(p.canary), 0)
}
