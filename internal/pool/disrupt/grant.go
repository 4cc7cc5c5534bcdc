package disrupt

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
)

// pastGrant proposes the machines by which a tenant's pool of capacity is past its grant, the smallest first.
func pastGrant(c *placement.Catalog, fleet machine.Fleet, want size.Size) (past []proposal) {
	if want.Kept == nil || want.Counts() || want.Disputed {
		return nil
	}
	fleet = fleet.Where(func(m *machine.Machine) bool { return m.Kept() && !m.Verdict.Preserved }).ByEmptiness()
	// Beside machines that are being replaced, some of the others are surge.
	current := fleet.Count((*machine.Machine).Current)
	over := max(current, len(fleet)-current) - *want.Kept
	if over <= 0 {
		return nil
	}
	members := make([]placement.Member, len(fleet))
	for i, m := range fleet {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: fixed(m) || m.Current() != (current > *want.Kept)}
	}
	order := placement.Order(c, want.Target, members)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(members[a].Tier, members[b].Tier), cmp.Compare(share(fleet[a], want), share(fleet[b], want)))
	})
	for _, i := range order[:min(over, len(order))] {
		past = append(past, leave(fleet[i], reason.ScaleDown, reason.Because(reason.PastGrant), ungranted))
	}
	return past
}

// share is the machine's part of the size, summed over its resources.
func share(m *machine.Machine, want size.Size) (sum int64) {
	for name, amount := range want.Target {
		sum += int64(1e6 * float64(m.Offer.Allocatable[name]) / float64(max(amount, 1)))
	}
	return sum
}
