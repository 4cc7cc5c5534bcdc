package disrupt

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// rollout proposes the superseded machines, in the order of giving up. Their
// replacements are launched as for any other shortfall. Unless dip is set, the
// pool stays at its size.
func rollout(c *placement.Catalog, fleet machine.Fleet, want size.Size, dip bool) []proposal {
	if !fleet.Any(keptOutdated) {
		return nil
	}
	kept := fleet.Where((*machine.Machine).Kept)
	members := make([]placement.Member, len(kept))
	for i, m := range kept {
		cause := m.Outdated().Cause
		// A machine that is only cut off still runs its pods, and cannot be drained.
		cutOff := m.Verdict.Suspect && cause != reason.Replace && !want.Empty()
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: !m.Superseded() || m.Occupied() || cutOff}
		if cause.Rollout() && !m.Verdict.Due {
			// A new machine is meant for another, if any other is to go.
			members[i].Tier += tierProtected + 1
		}
	}
	var old []proposal
	for _, i := range placement.Order(c, members) {
		m, l := kept[i], replaced
		if dip && m.Verdict.Due {
			l = dipping
		}
		old = append(old, leave(m, m.Outdated().Cause, m.Outdated().Detail, l))
	}
	return old
}

// mayDip reports whether old machines may go before their replacements are
// ready. The new machine comes first wherever there is room for it, until each
// class that is to be launched has shown that its new kind works.
func mayDip(v *view.View, fleet machine.Fleet, budget Budget, supply Supply) bool {
	due := func(m *machine.Machine) bool { return m.Kept() && m.Verdict.Due }
	if v.Spec.MaxUnavailable.Value == 0 || supply.Halted || !fleet.Any(due) {
		return false
	}
	current := fleet.Where(func(m *machine.Machine) bool { return m.Kept() && !m.Verdict.Due })
	pending := current.Where(func(m *machine.Machine) bool { return m.Current() && m.Arriving() })
	proven := map[string]bool{}
	for _, m := range current {
		if m.Current() && m.Available() {
			proven[m.Offer.Class] = true
		}
	}

	// With nothing to buy, a machine given up now would not come back.
	problem := budget.size.Problem(v.Catalog, fleet, current, supply.Limits)
	problem.Room = view.MaxMachines
	afterwards := problem
	afterwards.Billed = problem.Have
	c := placement.Choose(afterwards)
	if (c.Shortage != nil && len(c.Launch) == 0) || budget.size.PastCeiling(current, c) {
		return false
	}
	untried := func(o *placement.Offer) bool { return !proven[o.Class] }
	if len(proven) > 0 && !slices.ContainsFunc(slices.Concat(c.Launch, pending.Offers()), untried) {
		return true
	}
	if len(pending) > 0 || supply.Unseen || fleet.Any((*machine.Machine).MakingWay) {
		return false
	}
	return budget.size.Room(fleet) == 0 || budget.Full() || len(placement.Choose(problem).Launch) == 0
}

// StillDipped reports whether a pool that spent maxUnavailable is yet to make up
// for that, and on its way to. It takes the fleet with this pass's launches.
func StillDipped(fleet machine.Fleet, want size.Size, soldOut, halted bool) bool {
	replacing := func(m *machine.Machine) bool { return (m.Staying() && m.Moving()) || m.MakingWay() || m.Verdict.Due }
	starved := soldOut && !fleet.Any((*machine.Machine).Moving)
	return !want.Met(fleet, (*machine.Machine).Available) && fleet.Any(replacing) && !starved && !halted
}
