package placement

import (
	"cmp"
	"maps"
	"slices"
)

// A Member is a machine that the pool might give up.
type Member struct {
	Offer *Offer
	// Tier puts lower ones first, whatever the cost or balance.
	Tier int
	// Fixed members count for balance, and are never picked.
	Fixed bool
}

// Shed returns the indexes of the members to give up, such that the rest still
// cover the target.
func Shed(c *Catalog, target Resources, ms []Member) []int {
	spare := maps.Clone(target)
	for name, want := range target {
		spare[name] = -want
		for _, m := range ms {
			spare[name] += m.Offer.Allocatable[name]
		}
	}
	spares := func(m Member) bool {
		for name, amount := range spare {
			if m.Offer.Allocatable[name] > amount {
				return false
			}
		}
		return !m.Fixed
	}
	if !slices.ContainsFunc(ms, spares) {
		return nil
	}
	var out []int
	for _, i := range Order(c, ms) {
		if spares(ms[i]) {
			out = append(out, i)
			for name := range spare {
				spare[name] -= ms[i].Offer.Allocatable[name]
			}
		}
	}
	return out
}

// Order returns every index that is not Fixed, in the order of giving up.
func Order(c *Catalog, ms []Member) []int {
	t := newTally(c, nil)
	places := make([]place, len(ms))
	prices := make([]float64, len(ms))
	var left, out []int
	for i, m := range ms {
		places[i] = c.place(m.Offer)
		t.add(places[i], 1)
		if m.Offer.Price != nil {
			prices[i] = m.Offer.Price.float()
		}
		if !m.Fixed {
			left = append(left, i)
		}
	}
	for len(left) > 0 {
		score := func(i int) (crowd, kind int) {
			for a := range c.axes {
				crowd += t.crowd(a, places[i])
			}
			if s := c.policy.Spot; s != nil && places[i].spot == (t.spot > s.share(t.size-1)) {
				kind = 1
			}
			return crowd, kind
		}
		i := slices.MaxFunc(left, func(a, b int) int {
			ac, ak := score(a)
			bc, bk := score(b)
			return cmp.Or(cmp.Compare(ms[b].Tier, ms[a].Tier), cmp.Compare(ac, bc), cmp.Compare(ak, bk), cmp.Compare(prices[a], prices[b]), cmp.Compare(a, b))
		})
		out, left = append(out, i), slices.DeleteFunc(left, func(j int) bool { return j == i })
		t.add(places[i], -1)
	}
	return out
}
