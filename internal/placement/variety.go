package placement

import (
	"maps"
	"slices"
)

// A variety counts a pool's spot machines by instance type, and holds each type to
// spot.maxPercentPerType. A pool without that has a nil one.
type variety struct {
	rule   *Spot
	target Resources
	counts map[string]int
	// excess is how many machines are past their type's limit.
	excess int
}

func (p *Policy) variety(target Resources, have census) *variety {
	if p.Spot == nil || p.Spot.PercentPerType == 0 {
		return nil
	}
	v := &variety{rule: p.Spot, target: target, counts: map[string]int{}}
	for _, k := range have {
		for range k.count {
			v.add(k.offer, 1)
		}
	}
	return v
}

// limit is how many spot machines of the offer's type there may be.
func (v *variety) limit(o *Offer) int {
	most := int64(maxPlan)
	for name, want := range v.target {
		spot := v.rule.amount(want)
		if name == Machines {
			spot = int64(v.rule.share(int(want)))
		}
		if each := o.Allocatable[name]; each > 0 {
			most = min(most, spot*int64(v.rule.PercentPerType)/100/each)
		}
	}
	return max(int(most), 1)
}

// room is how many more machines of the offer there may be, which may be less than none.
func (v *variety) room(o *Offer) int {
	if v == nil || !o.Spot {
		return unlimited
	}
	return v.limit(o) - v.counts[o.instanceType]
}

// add counts a machine in, or with the sign -1 out.
func (v *variety) add(o *Offer, sign int) {
	if v != nil && o.Spot {
		v.excess += sign * count(v.room(o) < max(sign, 0))
		v.counts[o.instanceType] += sign
	}
}

// trading is the change in excess from giving up one machine for another.
func (v *variety) trading(from, to *Offer) int {
	if v == nil || (from.Spot == to.Spot && from.instanceType == to.instanceType) {
		return 0
	}
	return count(v.room(to) < 1) - count(v.room(from) < 0)
}

// depth is how many types it takes to stand in for the offer: one more than can be at
// their limit, which whole machines may put at half of the share.
func (v *variety) depth(o *Offer) int {
	if v == nil || !o.Spot {
		return 1
	}
	return 200/v.rule.PercentPerType + 1
}

// most returns a spot machine of the type that is furthest past its limit, or nil.
func (v *variety) most(have census) (worst *Offer) {
	if v == nil || v.excess == 0 {
		return nil
	}
	byType := map[string]*Offer{}
	for _, k := range have {
		if k.offer.Spot {
			byType[k.offer.instanceType] = k.offer
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		if worst == nil || v.room(byType[name]) < v.room(worst) {
			worst = byType[name]
		}
	}
	return worst
}

// limitTypes gives each type of spot a quota, and drops those that have no room.
func (s *shelf) limitTypes(v *variety) {
	if v == nil {
		return
	}
	quotaOf := map[string]int{}
	for i := range s.options {
		o := &s.options[i]
		if !o.Spot {
			continue
		}
		q, ok := quotaOf[o.instanceType]
		if !ok {
			q, quotaOf[o.instanceType], s.quotas = len(s.quotas), len(s.quotas), append(s.quotas, v.room(o.Offer))
		}
		o.quotas = append(o.quotas, q)
	}
	s.options = slices.DeleteFunc(s.options, func(o option) bool { return o.Spot && s.quotas[quotaOf[o.instanceType]] <= 0 })
}

// HasRoom returns a test of whether spot.maxPercentPerType allows a pool one more of an offer.
func (c *Catalog) HasRoom(target Resources, have []*Offer) func(*Offer) bool {
	types := c.policy.variety(target, takeCensus(have))
	return func(o *Offer) bool { return types.room(o) > 0 }
}
