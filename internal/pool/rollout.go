package pool

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
)

// rollOut takes superseded machines away as far as the budget allows. Their
// replacements are launched as for any other shortfall.
//
// In a pool of three with maxUnavailable 0, the floor is three: an old machine
// goes when a fourth is available. That much needs no window, since it is only
// a scale-down; so a replacement that has started always finishes.
//
// Unless dip is set, the pool stays at its size.
func (p *planner) rollOut(dip bool) {
	kept := p.where((*machine).kept)
	if !slices.ContainsFunc(kept, (*machine).superseded) {
		return
	}
	members := make([]placement.Member, len(kept))
	for i, m := range kept {
		// A machine that is only cut off still runs its pods, and cannot be drained.
		cutOff := m.record.Suspect && m.outdated != CauseReplace && !p.empty()
		members[i] = placement.Member{Offer: m.offer, Tier: m.tier(), Fixed: !m.superseded() || m.operating || cutOff}
		if m.outdated.rollout() && !p.due(m) {
			// A new machine is meant for another, if any other is to go.
			members[i].Tier += tierProtected + 1
		}
	}
	dipFloor := p.target
	if dip && p.mayDip(kept) {
		dipFloor = p.floor(p.Spec.MaxUnavailable)
	}

	serving := p.sum(func(m *machine) bool { return m.kept() && p.serves(m) })
	available := p.sum((*machine).available)
	// An old machine that is down costs no budget, but may come back; so it
	// goes only as if it were up.
	worked := func(m *machine) bool { return m.record.Joined || m.reason == reasonMinReady }
	hoped := p.sum(func(m *machine) bool { return m.available() || (m.kept() && m.superseded() && worked(m)) })
	for _, i := range placement.Order(p.catalog, members) {
		m, floor := kept[i], p.target
		if p.due(m) {
			floor = dipFloor
		}
		switch {
		case !p.due(m) && !spares(serving, m, p.target):
			// Taking it would call for a launch, which must wait for its window.
			continue
		case !worked(m):
		case m.available() && spares(available, m, floor):
			p.memory.Dipped = p.memory.Dipped || !spares(available, m, p.target)
			available = shift(available, m.offer.Allocatable, -1)
			hoped = shift(hoped, m.offer.Allocatable, -1)
		case m.available():
			continue
		case m.ready && available.Covers(floor), !m.ready && spares(hoped, m, floor):
			// One that is ready, and only lent, may already be back at work.
			hoped = shift(hoped, m.offer.Allocatable, -1)
		default:
			continue
		}
		if !p.due(m) {
			serving = shift(serving, m.offer.Allocatable, -1)
		}
		p.retire(m, m.outdated, m.outdatedDetail)
	}
}

// mayDip reports whether old machines may go before their replacements are
// ready. The new machine comes first wherever there is room for it, until each
// class that is to be launched has shown that its new kind works.
func (p *planner) mayDip(kept []*machine) bool {
	if p.Spec.MaxUnavailable.Value == 0 || !slices.ContainsFunc(kept, p.due) || p.halt() != nil {
		return false
	}
	var current, pending []*machine
	proven := map[string]bool{}
	for _, m := range kept {
		if !p.due(m) {
			current = append(current, m)
		}
		switch {
		case m.outdated != "":
		case m.available():
			proven[m.offer.Class] = true
		case !m.record.Joined:
			pending = append(pending, m)
		}
	}

	// With nothing to buy, a machine given up now would not come back.
	problem := p.problem(current, MaxMachines)
	billed := problem.Billed
	problem.Billed = problem.Have
	c := placement.Choose(problem)
	if (c.Shortage != nil && len(c.Launch) == 0) || p.pastCeiling(current, c) {
		return false
	}
	untried := func(o *placement.Offer) bool { return !proven[o.Class] }
	if len(proven) > 0 && !slices.ContainsFunc(slices.Concat(c.Launch, offers(pending)), untried) {
		return true
	}
	makingRoom := func(m *machine) bool { return m.counted() && m.leaving.replacement() }
	if len(pending) > 0 || len(p.memory.Launches) > 0 || slices.ContainsFunc(p.machines, makingRoom) {
		return false
	}
	problem.Billed = billed
	return p.room() == 0 || p.full() || len(placement.Choose(problem).Launch) == 0
}
