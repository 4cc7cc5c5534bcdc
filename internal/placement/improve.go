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

// Improve returns at most p.Room swaps of movable machines, which are within
// limits, and within caps with both machines running. Any first few of them are
// sound without the rest.
//
// A swap lowers the lean; or else the gap to the spot share; or else the price,
// by MinSavingsPercent. It never raises an earlier one of the three, and the
// first two depend on neither prices nor stock, so no swap invites another that
// undoes it.
func Improve(p Problem, movable []bool) []Swap {
	c, have := p.Catalog, takeCensus(p.Have)
	pool := c.layout(have).tally(have)
	if p.Room <= 0 || len(p.Target) == 0 || (pool.lean() == 0 && pool.gap() == 0 && c.policy.MinSavingsPercent == 0) {
		return nil
	}

	s := &search{have: pool, names: slices.Sorted(maps.Keys(p.Target)), purse: p.purse()}
	t := &trader{catalog: c}
	enough := make([]int64, len(s.names))
	for r, name := range s.names {
		t.spare = append(t.spare, have.sum(name)-p.Target[name])
		enough[r] = p.Target[name]
	}
	s.lack = make([]int64, len(s.names))
	s.options, s.quotas = p.options()
	s.options, _ = pool.shortlist(measure(s.purse.filter(s.options), s.names), enough, true)
	t.basket = s.basket()
	t.gather(p.Have, movable)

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
	catalog *Catalog
	piles   []*pile
	// spare is what the pool has beyond its target.
	spare []int64
}

// A trade gives up one of a pile for an option.
type trade struct {
	from *pile
	to   int
	// lean and gap are the changes that it makes, and saving its share of the
	// old price.
	lean, gap int
	saving    float64
}

func (t *trader) gather(have []*Offer, movable []bool) {
	piles := map[*Offer]*pile{}
	for i, o := range have {
		if !movable[i] {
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
		for i := range t.options {
			to := &t.options[i]
			saves := t.saves(from, to)
			if (!saves && lean == 0 && gap == 0) || !t.allows(from, i, &leans, gap) {
				continue
			}
			adding := t.pool.leanAdding(to.at)
			tr := trade{from: from, to: i, lean: t.pool.lean() + adding - lean, gap: t.pool.gapAfter(1, to.at.spot) - gap}
			if saves {
				tr.saving = 1 - to.price/from.price
			}
			if change := cmp.Or(tr.lean, tr.gap); (change < 0 || (change == 0 && saves)) && (!found || t.compare(tr, best) < 0) {
				best, found = tr, true
			}
		}
		t.pool.add(from.at)
	}
	return best, found
}

// saves reports whether an option is cheaper by MinSavingsPercent, and no less
// preferred.
func (t *trader) saves(from *pile, to *option) bool {
	policy := t.catalog.policy
	if policy.MinSavingsPercent == 0 || to.currency != from.currency || (policy.Prioritized && to.preference > from.preference) {
		return false
	}
	// Most options are far off, and need no decimals.
	kept := int64(100 - policy.MinSavingsPercent)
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
	default:
		swap.Cause = CauseConsolidation
		swap.Message = fmt.Sprintf("%s costs %s an hour, against %s", to.Key, to.Price, from.Price)
	}
	return swap
}
