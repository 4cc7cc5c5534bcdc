package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// maxTradeUps bounds the kinds of machine that TradeUp plans without.
const maxTradeUps = 3

// TradeUp returns the machine to give up in a pool that its cap keeps short, if
// the money then buys more of the target than that machine gives.
func TradeUp(p Problem, movable []bool) (Swap, bool) {
	limit := p.Catalog.policy.cap()
	if limit == nil {
		return Swap{}, false
	}
	// worth is the share of the target that some machines give, as far as it is lacking without one.
	have := takeCensus(p.Have)
	worth := func(without *Offer, offers ...*Offer) (share float64) {
		given := takeCensus(offers)
		for _, name := range slices.Sorted(maps.Keys(p.Target)) {
			lack := p.Target[name] - have.sum(name) + without.Allocatable[name]
			share += float64(max(min(given.sum(name), lack), 0)) / float64(max(p.Target[name], 1))
		}
		return share
	}
	var kinds []int
	for i, o := range slices.Backward(p.Have) {
		same := func(j int) bool { return p.Have[j] == o }
		if movable[i] && o.Price != nil && o.Price.Currency == limit.Currency && !slices.ContainsFunc(kinds, same) {
			kinds = append(kinds, i)
		}
	}
	// The dearest for what it gives comes first.
	slices.SortStableFunc(kinds, func(i, j int) int {
		a, b := p.Have[i], p.Have[j]
		return cmp.Compare(worth(a, a)/a.Price.float(), worth(b, b)/b.Price.float())
	})

	for _, i := range kinds[:min(len(kinds), maxTradeUps)] {
		old := p.Have[i]
		c := Choose(p.Without(i))
		bought, loses := takeCensus(c.Launch), false
		for name, want := range p.Target {
			loses = loses || have.sum(name)-old.Allocatable[name]+bought.sum(name) < min(have.sum(name), want)
		}
		if !loses && worth(old, c.Launch...) > worth(old, old) {
			message := fmt.Sprintf("maxHourlyCost keeps the pool short, and its %s an hour buys more of %s", old.Price, c.Launch[0].Key)
			return Swap{Index: i, With: c.Launch[0], Cause: CauseConsolidation, Message: message}, true
		}
	}
	return Swap{}, false
}

// Without returns the problem as it will be once Have[i] has been released, with
// room for any number of launches.
func (p Problem) Without(i int) Problem {
	if billed := slices.Index(p.Billed, p.Have[i]); billed >= 0 {
		p.Billed = slices.Delete(slices.Clone(p.Billed), billed, billed+1)
	}
	p.Have, p.Room = slices.Delete(slices.Clone(p.Have), i, i+1), maxPlan
	return p
}
