package disrupt

import (
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// surplus proposes the up-to-date machines that the size does not call for.
func surplus(c *placement.Catalog, fleet machine.Fleet, want size.Size, inherited bool) []proposal {
	current := func(m *machine.Machine) bool { return m.Kept() && !m.Superseded() }
	if !want.Met(fleet, current) {
		return nil
	}
	fleet = fleet.Where(current).ByEmptiness()
	members := make([]placement.Member, len(fleet))
	for i, m := range fleet {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: fixed(m), Inherited: inherited && m.Seq < want.Earlier}
	}
	var extra []proposal
	for _, i := range placement.Shed(c, want.Target, members) {
		extra = append(extra, leave(fleet[i], reason.ScaleDown, reason.Detail{}, pastSize))
	}
	return extra
}

// unneeded proposes the machines by which autoscaling has lowered the size.
func unneeded(fleet machine.Fleet, want size.Size) (spare []proposal) {
	for _, m := range fleet.Where(func(m *machine.Machine) bool { return want.Scaling.Spare.Has(m.Seq) && m.Kept() && !fixed(m) }) {
		spare = append(spare, leave(m, reason.ScaleDown, reason.Because(reason.Unneeded), pastSize))
	}
	return spare
}

// removeFirst proposes the machines with that annotation in a pool with outdated
// ones, which would otherwise make up the whole of a scale-down.
func removeFirst(fleet machine.Fleet, shrunk bool) []proposal {
	if !fleet.Any(keptOutdated) {
		return nil
	}
	// A rollout's surge is no scale-down.
	rolling := fleet.Any(func(m *machine.Machine) bool { return m.Kept() && (m.Verdict.Due || m.Verdict.Swap != nil) })
	var marked []proposal
	for _, m := range fleet {
		asked := !rolling || shrunk || m.Verdict.Planned == stored.Plan(reason.ScaleDown)
		if asked && (m.Available() || stuck(m)) && tierOf(m) == tierRemoveFirst {
			marked = append(marked, leave(m, reason.ScaleDown, reason.Detail{}, spareOnly))
		}
	}
	return marked
}
