package disrupt

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
)

// giveBack proposes the machines of a growth that was not all ready in time. One that has
// taken the place of a lost or outdated machine stays.
func giveBack(v *view.View, fleet machine.Fleet, want size.Size) (late []proposal) {
	if !fleet.Any(want.Growth.GivesBack) {
		return nil
	}
	fleet = fleet.Where(func(m *machine.Machine) bool {
		return m.Kept() && ((m.Serves() && m.Verdict.Replaced.Cause == "") || want.Growth.GivesBack(m))
	})
	for _, m := range shed(v.Catalog, want.Target, fleet, func(m *machine.Machine) bool { return fixed(m) || !m.Releasable() || !want.Growth.GivesBack(m) }) {
		late = append(late, leave(m, reason.GivenBack, reason.Detail{Kind: reason.GrowthLate, Subject: text.Duration(v.Spec.Within)}, pastSize))
	}
	return late
}

// soldOut has the shortages that another home may not share.
var soldOut = []string{placement.ReasonCoolingDown, placement.ReasonOfferingsUnavailable, placement.ReasonSpotUnavailable, placement.ReasonSpreadUnsatisfiable}

// relocate proposes all the machines of a colocated pool that has found its home sold out
// before any of them has worked, if another home may have the whole size.
func relocate(v *view.View, fleet machine.Fleet, want size.Size, supply Supply) (all []proposal) {
	home, staying := v.Catalog.Home(), fleet.Where((*machine.Machine).Staying)
	settles := func(m *machine.Machine) bool { return m.Worked() || !m.Releasable() || m.Untouchable() }
	if home == "" || supply.Unseen || staying.Any(settles) || want.Met(staying, (*machine.Machine).Staying) {
		return nil
	}
	here := want.Problem(v.Catalog, fleet, staying, supply.Limits)
	if c := placement.Choose(here); c.Later > 0 || c.Shortage == nil || !slices.Contains(soldOut, c.Shortage.Reason) {
		return nil
	}
	held := fleet.Where(func(m *machine.Machine) bool { return m.Phase() == machine.Held })
	c := placement.Choose(want.Problem(v.Catalog.Within(""), held, nil, supply.Limits))
	if c.Shortage != nil || v.Spec.Policy.HomeOf(c.Plan()[0]) == home {
		return nil
	}
	for _, m := range staying {
		all = append(all, leave(m, reason.GivenBack, reason.Detail{Kind: reason.Moving, Subject: home, Value: v.Spec.Policy.HomeOf(c.Plan()[0])}, pastSize))
	}
	return all
}
