package disrupt

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// pastGrant proposes the machines by which a tenant's pool of capacity is past its grant, the smallest first.
func pastGrant(v *view.View, fleet machine.Fleet, want size.Size) (past []proposal) {
	if want.Kept == nil {
		return nil
	}
	fleet = fleet.Where(func(m *machine.Machine) bool { return m.Kept() && !m.Verdict.Preserved })
	if len(fleet) <= want.Keeps {
		return nil
	}
	// Beside machines that are being replaced, some of the others are surge.
	fleet = fleet.ByEmptiness()
	current := fleet.Count((*machine.Machine).Current)
	over := max(current, len(fleet)-current, len(fleet)-v.Spec.Grant.Surge) - want.Keeps
	members := membersOf(fleet, func(m *machine.Machine) bool { return fixed(m) || m.Current() != (current > want.Keeps) })
	order := placement.Order(v.Catalog, want.Target, members)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(members[a].Tier, members[b].Tier), cmp.Compare(share(fleet[a], want), share(fleet[b], want)))
	})
	var spare machine.Fleet
	for _, i := range order {
		spare = append(spare, fleet[i])
	}
	if over <= 0 {
		return outgrown(fleet, spare, want)
	}
	for _, m := range spare[:min(over, len(spare))] {
		past = append(past, leave(m, reason.ScaleDown, reason.Because(reason.PastGrant), ungranted))
	}
	return past
}

// outgrown goes on with a rollout that the grant keeps short of its size. An old machine goes
// once the whole grant is available without it, unless a new one is smaller.
func outgrown(fleet, old machine.Fleet, want size.Size) (replaced []proposal) {
	available := fleet.Where((*machine.Machine).Available)
	for _, m := range old {
		smaller := func(other *machine.Machine) bool { return other.Current() && share(other, want) < share(m, want) }
		if want.Met(available, func(other *machine.Machine) bool { return other != m }) {
			return nil
		}
		if len(available)-len(replaced) > want.Keeps && m.Verdict.Due && !m.Verdict.Reserve && !available.Any(smaller) {
			replaced = append(replaced, leave(m, m.Outdated().Cause, m.Outdated().Detail, ungranted))
		}
	}
	return replaced
}

// share is the machine's part of the size, summed over its resources.
func share(m *machine.Machine, want size.Size) (sum int64) {
	for name, amount := range want.Target {
		sum += int64(1e6 * float64(m.Offer.Allocatable[name]) / float64(max(amount, 1)))
	}
	return sum
}
