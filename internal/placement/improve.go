package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shopspring/decimal"
)

// A Swap replaces Have[Index] with a better placed or cheaper machine.
type Swap struct {
	Index          int
	With           *Offer
	Cause, Message string
}

// The causes of a swap.
const (
	CauseRebalance     = "Rebalance"
	CauseConsolidation = "Consolidation"
)

// Trades say which swaps are looked for.
type Trades struct {
	// Movable has an entry for each of Problem.Have.
	Movable []bool
	// Returns adds swaps back to a preferred class, and off spot that has become
	// dearer than on demand.
	Returns bool
	// ReleaseFirst counts on the old machine's share of the cap.
	ReleaseFirst bool
}

// dearSpotPercent is how much less an on-demand machine must cost before spot is
// given up for it, in a pool that does not consolidate. Prices wobble by less.
const dearSpotPercent = 10

// Improve returns at most p.Room swaps of movable machines, which are within
// limits, and within caps with both machines running. Any first few of them are
// sound without the rest.
//
// A swap lowers the lean; or else the gap to the spot share; or else, with
// consolidation, the class's rank or the price. It never raises an earlier one of
// the three, and the first two depend on neither prices nor stock, so no swap
// invites another that undoes it. Spot that on demand undercuts is no part of the
// share.
func Improve(p Problem, trades Trades) []Swap {
	c, have := p.Catalog, takeCensus(p.Have)
	pool := c.layout(have).tally(have)
	mayBeDear := trades.Returns && c.policy.fallsBack() && pool.spots > 0
	if p.Room <= 0 || len(p.Target) == 0 || (pool.lean() == 0 && pool.gap() == 0 && c.policy.MinSavingsPercent == 0 && !mayBeDear) {
		return nil
	}

	s := &search{have: pool, names: slices.Sorted(maps.Keys(p.Target)), purse: p.purse()}
	t := &trader{catalog: c, target: p.Target, onDemand: Resources{}, Trades: trades}
	enough := make([]int64, len(s.names))
	for r, name := range s.names {
		t.spare = append(t.spare, have.sum(name)-p.Target[name])
		enough[r], t.onDemand[name] = p.Target[name], p.Target[name]
		for _, k := range have {
			t.onDemand[name] -= int64(count(k.offer.Spot)*k.count) * k.offer.Allocatable[name]
		}
	}
	s.lack = make([]int64, len(s.names))
	s.options, s.quotas = p.options()
	if !trades.ReleaseFirst {
		s.options = s.purse.filter(s.options)
	}
	s.options, _ = pool.shortlist(measure(s.options, s.names), enough, true)
	t.basket = s.basket()
	t.gather(p.Have)

	var swaps []Swap
	for len(swaps) < p.Room {
		best, ok := t.bestTrade()
		if !ok {
			break
		}
		swaps = append(swaps, t.make(best))
	}
	return swaps
}

// A trader looks for swaps, as if those before had been made.
type trader struct {
	*basket
	Trades
	catalog *Catalog
	target  Resources
	// onDemand is how much of the target spot could take over.
	onDemand Resources
	piles    []*pile
	// spare is what the pool has beyond its target.
	spare []int64
}

// A trade gives up one of a pile for an option.
type trade struct {
	from *pile
	to   int
	// lean and gap are the changes that it makes, and saving its share of the
	// old price, or more than any such share for a class that is preferred.
	lean, gap int
	saving    float64
}

func (t *trader) gather(have []*Offer) {
	piles := map[*Offer]*pile{}
	for i, o := range have {
		if !t.Movable[i] {
			continue
		}
		p := piles[o]
		if p == nil {
			p = &pile{option: option{Offer: o, at: t.pool.place(o)}}
			p.preference, p.currency = t.catalog.preference(o.Class), -1
			if o.Price != nil {
				p.price = o.Price.float()
				if turn, ok := t.catalog.currencies[o.Price.Currency]; ok {
					p.currency = turn
				}
			}
			for _, name := range t.names {
				p.gives = append(p.gives, o.Allocatable[name])
			}
			piles[o] = p
			// A scale-down would take the replacement of a spare machine.
			if !within(p.gives, t.spare) {
				t.piles = append(t.piles, p)
			}
		}
		p.members = append(p.members, i)
		p.supply++
	}
}

// preference returns the index of the first entry that selects a class. One
// that is not in view keeps its rank if an entry names it.
func (c *Catalog) preference(class string) int {
	if at, ok := c.preferences[class]; ok {
		return at
	}
	return max(slices.IndexFunc(c.policy.Classes, func(s Selector) bool { return s.Name == class }), 0)
}

func (t *trader) bestTrade() (best trade, found bool) {
	lean, gap := t.pool.lean(), t.pool.gap()
	for _, from := range t.piles {
		if from.supply == 0 {
			continue
		}
		var leans [maxSpreads]int
		for a := range t.pool.axes {
			leans[a] = t.pool.scales[a].lean
		}
		t.pool.remove(from.at)
		purse := t.purse
		if t.ReleaseFirst && purse.capped && from.Price != nil && from.Price.Currency == t.catalog.policy.cap().Currency {
			t.purse = purse.less(from.Price.Amount.Neg())
		}
		for i := range t.options {
			to := &t.options[i]
			tr := trade{from: from, to: i, saving: t.saving(from, to)}
			if (tr.saving == 0 && lean == 0 && gap == 0) || !t.allows(from, i, &leans, gap) {
				continue
			}
			tr.lean, tr.gap = t.pool.lean()+t.pool.leanAdding(to.at)-lean, t.pool.gapAfter(1, to.at.spot)-gap
			switch {
			case t.leavesDearSpot(from, to):
				tr.gap = min(tr.gap, 0)
			case tr.lean == 0 && t.dearer(from.Offer, to.Offer, t.onDemand):
				continue
			}
			if change := cmp.Or(tr.lean, tr.gap); (change < 0 || (change == 0 && tr.saving > 0)) && (!found || t.compare(tr, best) < 0) {
				best, found = tr, true
			}
		}
		t.purse = purse
		t.pool.add(from.at)
	}
	return best, found
}

// saving is zero unless the option is worth a swap for its class or its price.
func (t *trader) saving(from *pile, to *option) float64 {
	policy := t.catalog.policy
	switch consolidates := policy.MinSavingsPercent > 0; {
	case policy.Prioritized && to.preference > from.preference:
	case policy.Prioritized && to.preference < from.preference && consolidates && t.Returns:
		return float64(1 + from.preference - to.preference)
	case (consolidates && cheaper(from, to, policy.MinSavingsPercent)) || t.leavesDearSpot(from, to):
		return 1 - to.price/from.price
	}
	return 0
}

// dearer reports whether a pool that may fall back would pay more for the spot
// offer than for the on-demand one, to cover so much.
func (t *trader) dearer(onDemand, spot *Offer, cover Resources) bool {
	return t.catalog.policy.fallsBack() && spot.Spot && !onDemand.Spot && undercuts(onDemand, spot, cover)
}

func (t *trader) leavesDearSpot(from *pile, to *option) bool {
	policy := t.catalog.policy
	return t.Returns && from.Spot && !to.Spot && from.at.domains == to.at.domains && (!policy.Prioritized || to.preference <= from.preference) &&
		cheaper(from, to, min(cmp.Or(policy.MinSavingsPercent, dearSpotPercent), dearSpotPercent)) && t.dearer(to.Offer, from.Offer, t.target)
}

// cheaper reports whether an option costs less by at least the percentage.
func cheaper(from *pile, to *option, percent int) bool {
	if to.currency != from.currency {
		return false
	}
	// Most options are far off, and need no decimals.
	kept := int64(100 - percent)
	if to.price >= from.price || float64(to.price*100) > float64(from.price*float64(kept+1)) {
		return false
	}
	return !to.Price.Amount.Shift(2).GreaterThan(from.Price.Amount.Mul(decimal.NewFromInt(kept)))
}

// allows reports whether a trade keeps the rules. The pool is without the old
// machine; leans and gap are from before that.
func (t *trader) allows(from *pile, i int, leans *[maxSpreads]int, gap int) bool {
	to := &t.options[i]
	for r, amount := range from.gives {
		if amount-to.gives[r] > max(t.spare[r], 0) {
			return false
		}
	}
	for a := range t.pool.axes {
		s, d := &t.pool.scales[a], to.at.domains[a]
		if t.pool.axes[a].Wait && d != from.at.domains[a] && (s.full(d) || s.lean+s.adding(d) > leans[a]) {
			return false
		}
	}
	if t.pool.gapAfter(1, to.at.spot) > gap && (to.at.spot || !t.pool.spot.Fallback) {
		return false
	}
	return t.canTake(i)
}

// compare puts the better trade first: the one that mends most, then the one
// that saves most, then the best offer for the dearest machine.
func (t *trader) compare(a, b trade) int {
	if order := cmp.Or(a.lean-b.lean, a.gap-b.gap); order != 0 {
		return order
	}
	if a.lean == 0 && a.gap == 0 && a.saving != b.saving {
		return cmp.Compare(b.saving, a.saving)
	}
	return cmp.Or(a.to-b.to, b.from.currency-a.from.currency, cmp.Compare(b.from.price, a.from.price),
		b.from.members[b.from.supply-1]-a.from.members[a.from.supply-1])
}

func (t *trader) make(tr trade) Swap {
	from, to := tr.from, &t.options[tr.to]
	before := t.pool.clone()
	from.supply--
	t.pool.remove(from.at)
	t.take(tr.to)
	for r, amount := range from.gives {
		// A larger machine may yet fail to launch, so no other swap counts on it.
		t.spare[r] -= max(amount-to.gives[r], 0)
	}

	swap := Swap{Index: from.members[from.supply], With: to.Offer, Cause: CauseRebalance}
	switch {
	case tr.lean < 0:
		for a, axis := range t.pool.axes {
			if t.pool.scales[a].lean < before.scales[a].lean {
				swap.Message = fmt.Sprintf("a machine in %s %s evens out the spread", axis.Key, to.Domain(axis.Key))
				break
			}
		}
	case tr.gap < 0 && to.Spot:
		swap.Message = "a spot machine brings the pool nearer its spot share"
	case tr.gap < 0:
		swap.Message = "an on-demand machine brings the pool nearer its spot share"
	case tr.saving > 1:
		swap.Cause, swap.Message = CauseConsolidation, fmt.Sprintf("class %s is preferred to class %s", to.Class, from.Class)
	default:
		swap.Cause = CauseConsolidation
		swap.Message = fmt.Sprintf("%s costs %s an hour, against %s", to.Key, to.Price, from.Price)
	}
	return swap
}
