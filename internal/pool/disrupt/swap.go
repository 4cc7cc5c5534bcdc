package disrupt

import (
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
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

// A swapper proposes to trade up-to-date machines for better placed or cheaper ones.
type swapper struct {
	*arbiter
	supply Supply
	// inherited is set for a pool that an earlier release left, until its request is
	// edited. It makes only the swaps which that release would have, so that an
	// upgrade replaces nothing.
	inherited bool
}

// swaps returns the replacements to launch first: the old machine goes once the new
// one is available, so an offering that fails costs the pool nothing. Where there
// is no room for that, it may propose that one machine goes first.
func (s swapper) swaps() ([]Swap, []proposal) {
	policy, want := &s.Spec.Policy, s.budget.size
	trades := len(policy.Spread) > 0 || policy.Spot != nil || policy.MinSavingsPercent > 0
	if (!trades && len(policy.Caps) == 0) || !s.gate.Open() || s.shrinking || s.supply.Unseen || s.fleet.Any(s.hinders) {
		return nil, nil
	}
	// A swap under way counts as made.
	have := s.fleet.Where(func(m *machine.Machine) bool { return m.Kept() && m.Verdict.Replaced.Cause == "" })
	movable, young, earlier := make([]bool, len(have)), make([]bool, len(have)), make([]bool, len(have))
	for i, m := range have {
		young[i], earlier[i] = s.Spec.MinAge > 0 && !s.log.Passed(m.Object.Meta.CreationTimestamp.Add(s.Spec.MinAge)), m.Seq < want.Earlier
		movable[i] = m.Available() && m.Current() && !m.Protected() && m.Releasable() && m.Verdict.Swap == nil
	}
	problem := want.Problem(s.Catalog, s.fleet, have, s.supply.Limits)
	problem.Going = nil
	if !want.Met(have, (*machine.Machine).Kept) {
		return nil, s.tradeUp(problem, have, movable)
	}
	if !trades {
		return nil, nil
	}
	looked := placement.Trades{Movable: movable, Young: young, Earlier: earlier, Returns: !s.inherited, Within: s.Spec.Unswapped()}
	if first, atQuota := s.releaseAtQuota(problem, have, looked); atQuota {
		return nil, first
	}
	if first := s.launchFirst(problem, have, looked); len(first) > 0 {
		return first, nil
	}
	return nil, s.releaseFirst(problem, have, looked)
}

// hinders reports whether no swap should start beside the machine. A rollout buys
// the best fleet by itself, and a silent zone's machines may never be back.
func (s swapper) hinders(m *machine.Machine) bool {
	if s.inherited {
		return m.Counted() && (!m.Available() || m.Superseded() || m.Verdict.Planned != "")
	}
	return m.Staying() && (m.Verdict.Due || m.Verdict.Suspect)
}

func (s swapper) launchFirst(problem placement.Problem, have machine.Fleet, trades placement.Trades) (swaps []Swap) {
	if problem.Room = s.supply.Batch; s.budget.Full() {
		return nil
	}
	for _, level := range s.supply.Risks.Levels() {
		if level > 0 {
			// What is likely to fail is probed on the side, one machine at a time.
			if !s.supply.MayProbe {
				return nil
			}
			problem.Room = min(problem.Room, 1)
		}
		if len(s.supply.Risks) > 0 {
			problem.Limits = s.supply.Risks.Within(level, s.supply.Limits)
		}
		for _, swap := range placement.Improve(problem, trades) {
			swaps = append(swaps, Swap{Of: stored.Swap{Seq: have[swap.Index].Seq, Cause: reason.Cause(swap.Cause)}, With: swap.With, Detail: reason.Quote(swap.Message)})
		}
		if len(swaps) > 0 {
			break
		}
	}
	return swaps
}

// mayReleaseFirst allows one such swap at a time, and fewer with every launch that fails.
func (s swapper) mayReleaseFirst() bool {
	return !s.inherited && s.Spec.MaxUnavailable.Value > 0 && s.supply.BackedOff && !s.budget.size.OverLimit(s.fleet) &&
		!s.fleet.Any(func(m *machine.Machine) bool { return m.Moving() && !m.Lingering })
}

// releaseFirst proposes a swap for which maxSurge, the cap or the limit has no room.
// Its replacement is bought as for any shortfall.
func (s swapper) releaseFirst(problem placement.Problem, have machine.Fleet, trades placement.Trades) []proposal {
	if !s.mayReleaseFirst() {
		return nil
	}
	problem.Room = 1
	if roomy := !s.budget.Full() && s.budget.size.Room(s.fleet) > 0; roomy && (len(s.Spec.Policy.Caps) == 0 || len(placement.Improve(problem, trades)) > 0) {
		return nil
	}
	return s.giveUp(problem, have, trades, func(*machine.Machine, *placement.Offer) bool { return true })
}

// releaseAtQuota proposes a swap whose old machine uses up the quota that the new one
// needs. It reports whether there is one, even if it must wait.
func (s swapper) releaseAtQuota(problem placement.Problem, have machine.Fleet, trades placement.Trades) ([]proposal, bool) {
	if len(s.supply.Quotas) == 0 || s.inherited || s.Spec.MaxUnavailable.Value == 0 {
		return nil, false
	}
	problem.Room, problem.Limits = 1, s.supply.freed()
	first := s.giveUp(problem, have, trades, func(old *machine.Machine, with *placement.Offer) bool {
		return s.supply.Quotas[with.Key] && oneQuota(old.Offer, with)
	})
	if len(first) == 0 || !s.mayReleaseFirst() {
		return nil, len(first) > 0
	}
	return first, true
}

// giveUp proposes the old machine of the best swap, if that passes the test.
func (s swapper) giveUp(problem placement.Problem, have machine.Fleet, trades placement.Trades, test func(*machine.Machine, *placement.Offer) bool) []proposal {
	trades.ReleaseFirst = true
	for _, swap := range placement.Improve(problem, trades) {
		// Were anything else bought, the next pass would make the same swap again.
		_, c := placement.ChooseLikely(problem.Without(swap.Index), placement.Odds{Risks: s.supply.Risks})
		if c.Shortage == nil && slices.Contains(c.Launch, swap.With) && test(have[swap.Index], swap.With) {
			return []proposal{leave(have[swap.Index], reason.Cause(swap.Cause), reason.Quote(swap.Message), dipping)}
		}
	}
	return nil
}

// tradeUp proposes to give up a dear machine of a pool that its cap keeps short.
func (s swapper) tradeUp(problem placement.Problem, have machine.Fleet, movable []bool) []proposal {
	if problem.Room = 1; len(s.Spec.Policy.Caps) == 0 || !s.mayReleaseFirst() {
		return nil
	}
	if c := placement.Choose(problem); len(c.Launch) > 0 || c.Shortage == nil || c.Shortage.Reason != placement.ReasonCostCapReached || s.budget.size.Room(s.fleet) == 0 {
		return nil
	}
	// An offering that is to be probed sells freely once the probe has worked.
	hoped := problem
	hoped.Limits = maps.Clone(problem.Limits)
	maps.DeleteFunc(hoped.Limits, func(_ placement.Key, l placement.Limit) bool { return l.Max > 0 })
	swap, ok := placement.TradeUp(hoped, movable)
	if !ok {
		return nil
	}
	if _, c := placement.ChooseLikely(problem.Without(swap.Index), placement.Odds{Risks: s.supply.Risks}); !slices.Contains(c.Launch, swap.With) {
		return nil
	}
	return []proposal{leave(have[swap.Index], reason.Cause(swap.Cause), reason.Quote(swap.Message), trading)}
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
