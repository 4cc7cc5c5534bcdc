package pool

import (
	"fmt"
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
		members[i] = placement.Member{Offer: m.offer, Tier: m.tier(), Fixed: !m.superseded() || m.operating}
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
// ready. The new machine comes first wherever there is room for it, until one
// has shown that the new kind works.
func (p *planner) mayDip(kept []*machine) bool {
	if p.Spec.MaxUnavailable.Value == 0 || !slices.ContainsFunc(kept, p.due) || p.halted() != "" {
		return false
	}
	var current []*machine
	proven, pending := false, false
	for _, m := range kept {
		if !p.due(m) {
			current = append(current, m)
		}
		if m.outdated == "" {
			proven, pending = proven || m.available(), pending || !m.record.Joined
		}
	}

	// With nothing to buy, a machine given up now would not come back.
	problem := p.problem(current, 1)
	billed := problem.Billed
	problem.Billed = problem.Have
	if c := placement.Choose(problem); (c.Shortage != nil && len(c.Launch) == 0) || p.pastCeiling(current, c) {
		return false
	}
	if proven {
		return true
	}
	if pending || len(p.memory.Launches) > 0 {
		return false
	}
	problem.Billed = billed
	return p.room() == 0 || p.full() || len(placement.Choose(problem).Launch) == 0
}

// halted says why a rollout has stopped, if its replacements do not become
// ready. One that does, launched since, lets it go on.
func (p *planner) halted() string {
	for _, c := range p.memory.Cooldowns {
		if c.Strikes == 0 || c.Reason != string(CauseReadyTimeout) {
			continue
		}
		recovered := func(m *machine) bool { return m.seq >= c.From && m.record.Joined && m.outdated == "" }
		if slices.ContainsFunc(p.machines, recovered) {
			continue
		}
		revision := "unknown"
		if class := p.classes[c.Class]; class != nil {
			revision = class.Status.ResolvedRevision
		}
		return fmt.Sprintf("machines of class %s at revision %s do not become ready within repair.readyTimeout; "+
			"the old machines stay until the class or template is corrected or reverted", c.Class, revision)
	}
	return ""
}
