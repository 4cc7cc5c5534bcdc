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
func rollout(c *placement.Catalog, fleet machine.Fleet, budget Budget, dip bool) []proposal {
	if !fleet.Any(keptOutdated) {
		return nil
	}
	kept, want := fleet.Where((*machine.Machine).Kept).ByEmptiness(), budget.size
	shrunk := want.Empty() || !kept.Any(func(m *machine.Machine) bool { return m.Current() })
	members := make([]placement.Member, len(kept))
	for i, m := range kept {
		cause := m.Outdated().Cause
		// A machine that is only cut off still runs its pods, and cannot be drained.
		cutOff := m.Verdict.Suspect && cause != reason.Replace && !want.Empty()
		// Only replace and a scale-down win over an operation whose drain is blocked.
		busy := fixed(m) || (m.Occupied() && cause != reason.Replace && !shrunk && !budget.excess(fleet)(m))
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: !m.Superseded() || busy || cutOff || m.Verdict.Reserve}
		if cause.Rollout() && !m.Verdict.Due {
			// A new machine is meant for another, if any other is to go.
			members[i].Tier += tierProtected + 1
		}
	}
	var old []proposal
	excess := budget.excess(fleet)
	var order machine.Fleet
	for _, i := range placement.Order(c, want.Target, members) {
		order = append(order, kept[i])
	}
	if due := func(m *machine.Machine) bool { return m.Verdict.Due }; want.Scaling.Memory != nil && want.Scaling.Memory.Pods {
		// Their replacements are bought zone by zone.
		order = slices.Concat(order.Where(due).ByZone(), slices.DeleteFunc(slices.Clone(order), due))
	}
	for _, m := range order {
		l, cause := replaced, m.Outdated().Cause
		if excess(m) {
			cause = reason.ScaleDown
		}
		if dip && m.Verdict.Due {
			l = dipping
		}
		old = append(old, leave(m, cause, m.Outdated().Detail, l))
	}
	return old
}

// A dip says whether old machines may go before their replacements are ready.
type dip struct {
	allowed bool
	// atQuota is set when the cloud's quota has room for a replacement only once an
	// old machine has gone.
	atQuota bool
}

// mayDip puts the new machine first wherever there is room for it, until each
// class that is to be launched has shown that its new kind works.
func mayDip(v *view.View, fleet machine.Fleet, budget Budget, supply Supply) (d dip) {
	due := fleet.Where(func(m *machine.Machine) bool { return m.Counted() && (m.MakingWay() || (m.Kept() && m.Verdict.Due)) })
	if supply.Halted || len(due) == 0 || (v.Spec.MaxUnavailable.Value == 0 && len(supply.Quotas) == 0) {
		return d
	}
	current := fleet.Where(func(m *machine.Machine) bool { return m.Kept() && !m.Verdict.Due })
	problem := budget.size.Problem(v.Catalog, fleet, current, supply.Limits)
	problem.Room = view.MaxMachines
	noRoom := func() bool {
		return budget.size.Room(fleet) == 0 || budget.Full() || len(placement.Choose(problem).Launch) == 0
	}

	// What would be bought with the old machines gone.
	afterwards := problem
	afterwards.Billed, afterwards.Going = problem.Have, nil
	var c placement.Choice
	if len(supply.Quotas) > 0 {
		freed := afterwards
		freed.Limits = supply.freed()
		c = placement.Choose(freed)
		d.atQuota = holdsQuota(v.Catalog, due, c.Launch, supply.Quotas, noRoom)
	}
	if !d.atQuota {
		c = placement.Choose(afterwards)
	}
	// With nothing to buy, a machine given up now would not come back.
	if v.Spec.MaxUnavailable.Value == 0 || (c.Shortage != nil && len(c.Launch) == 0) || budget.size.PastCeiling(len(current), c) {
		return d
	}

	pending := current.Where(func(m *machine.Machine) bool { return m.Current() && m.Arriving() })
	proven := map[string]bool{}
	for _, m := range current {
		if m.Current() && m.Available() {
			proven[m.Offer.Class] = true
		}
	}
	untried := func(o *placement.Offer) bool { return !proven[o.Class] }
	switch {
	case len(proven) > 0 && !slices.ContainsFunc(slices.Concat(c.Launch, pending.Offers()), untried):
		d.allowed = true
	case len(pending) == 0 && !supply.Unseen && !fleet.Any((*machine.Machine).MakingWay):
		d.allowed = d.atQuota || noRoom()
	}
	return d
}

// classQuota is how many offerings must meet a quota before it is taken for their
// class's, and not for one family's.
const classQuota = 3

// holdsQuota reports whether old machines use up a quota that their replacements need.
func holdsQuota(c *placement.Catalog, old machine.Fleet, replacements []*placement.Offer, quotas map[placement.Key]bool, nothingElse func() bool) bool {
	sameClass := false
	for _, o := range slices.Compact(slices.Clone(replacements)) {
		met := quotas[o.Key]
		for key := range quotas {
			if other := c.Lookup(key); other != nil && oneQuota(o, other) {
				met = true
			}
		}
		for _, m := range old {
			if met && oneQuota(m.Offer, o) {
				return true
			}
			sameClass = sameClass || (quotas[o.Key] && m.Offer.Class == o.Class && m.Offer.Spot == o.Spot)
		}
	}
	return sameClass && (len(quotas) >= classQuota || nothingElse())
}

// oneQuota reports whether two offers surely draw on the same quota, whatever their zones.
func oneQuota(a, b *placement.Offer) bool {
	return a.Class == b.Class && a.Spot == b.Spot && a.Family() == b.Family()
}

// StillDipped reports whether a pool that spent maxUnavailable is yet to make up
// for that, and on its way to. It takes the fleet with this pass's launches.
func StillDipped(fleet machine.Fleet, want size.Size, soldOut, halted bool) bool {
	replacing := func(m *machine.Machine) bool { return (m.Staying() && m.Moving()) || m.MakingWay() || m.Verdict.Due }
	starved := soldOut && !fleet.Any((*machine.Machine).Moving)
	return !want.Met(fleet, (*machine.Machine).Available) && fleet.Any(replacing) && !starved && !halted
}
