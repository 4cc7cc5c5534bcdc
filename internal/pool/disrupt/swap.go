package disrupt

import (
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Swap is a launch that is to take the place of a machine.
type Swap struct {
	Of   stored.Swap
	With *placement.Offer
	// Detail is placement's account of the gain.
	Detail reason.Detail
}

// swaps proposes to trade machines of a pool that is otherwise at rest for better
// placed or cheaper ones. The old machine goes once the new one is available, so
// an offering that fails costs the pool nothing.
func swaps(v *view.View, fleet machine.Fleet, want size.Size, supply Supply) []Swap {
	policy := &v.Spec.Policy
	restless := func(m *machine.Machine) bool {
		return m.Counted() && (!m.Available() || m.Superseded() || m.Verdict.Plan != "")
	}
	if (len(policy.Spread) == 0 && policy.Spot == nil && policy.MinSavingsPercent == 0) || fleet.Any(restless) || !want.Met(fleet, (*machine.Machine).Serves) {
		return nil
	}
	have := fleet.Where((*machine.Machine).Serves)
	movable := make([]bool, len(have))
	for i, m := range have {
		movable[i] = !m.Protected()
	}
	problem := want.Problem(v.Catalog, fleet, have, supply.Limits)
	problem.Room = supply.Batch
	var out []Swap
	for _, s := range placement.Improve(problem, movable) {
		out = append(out, Swap{Of: stored.Swap{Seq: have[s.Index].Seq, Cause: reason.Cause(s.Cause)}, With: s.With, Detail: reason.Quote(s.Message)})
	}
	return out
}

// followSwaps marks the machines whose place a newer one is to take.
func followSwaps(fleet machine.Fleet, budget Budget) {
	staying := budget.size.Sum(fleet, (*machine.Machine).Staying)
	for _, m := range fleet {
		swap := m.Verdict.Swap
		if swap == nil {
			continue
		}
		switch old := fleet.Find(swap.Seq); {
		case old == nil || !old.Staying() || !budget.spares(staying, old, view.Budget{}):
			// The swap is over, or the pool has come to need both.
			m.Verdict.Swap = nil
		case m.Staying() && old.Current():
			cause := swap.Cause
			if cause != reason.Consolidation {
				// A later release may have more kinds of swap. Each ends the same way.
				cause = reason.Rebalance
			}
			old.Verdict.Replaced = machine.Drift{Cause: cause, Detail: reason.Detail{Kind: reason.ReplacedBy, Subject: m.Name}}
		}
	}
}
