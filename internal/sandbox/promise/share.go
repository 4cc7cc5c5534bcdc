package promise

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// spotShare is how many of n machines are to be spot.
func (r *request) spotShare(n int) int {
	share := or(r.placement.Spot, v1beta1.Spot{})
	return max(n-int(or(share.OnDemandBase, 0)), 0) * int(or(share.Percent, 0)) / 100
}

// spotAmount is how much of one resource of the size is to be spot.
func (r *request) spotAmount(name string) int64 {
	if name == machines {
		return int64(r.spotShare(int(r.size[name])))
	}
	percent, want := int64(or(r.placement.Spot.Percent, 0)), r.size[name]
	return want/100*percent + want%100*percent/100
}

func (r *request) fallback() bool {
	return r.placement.Spot != nil && or(r.placement.Spot.Fallback, false)
}

// perType is how many spot machines of the offering's instance type there may be.
func (r *request) perType(o *api.Offering) int {
	most := int64(math.MaxInt32)
	if r.placement.Spot == nil || r.placement.Spot.MaxPercentPerType == nil {
		return int(most)
	}
	for name := range r.size {
		if each := worth(o, name); each > 0 {
			most = min(most, int64(float64(r.spotAmount(name))*float64(*r.placement.Spot.MaxPercentPerType)/100/float64(each)))
		}
	}
	return int(max(most, 1))
}

// spotTypes counts spot machines by instance type.
func (v *view) spotTypes(ms []*machine) map[string]int {
	types := map[string]int{}
	for _, m := range ms {
		if o := v.offering(m); o != nil && o.CapacityType == api.Spot {
			types[o.InstanceType]++
		}
	}
	return types
}

// checkTypes wants no spot bought, for a shortfall, of a type that has its part.
func (c *Checker) checkTypes(v *view, launched, serving []*machine) {
	types := v.spotTypes(slices.Concat(launched, slices.DeleteFunc(slices.Clone(serving), func(m *machine) bool { return m.seen == nil || !m.Erased.IsZero() })))
	for _, m := range launched {
		if o := v.offering(m); o != nil && o.CapacityType == api.Spot && types[o.InstanceType] > v.perType(o) {
			c.failf(Spread, "one-type", "%s makes %d spot machines of %s, and maxPercentPerType allows %d", m.Name, types[o.InstanceType], o.InstanceType, v.perType(o))
			return
		}
	}
}

// overSpot says how a pool with no spread holds more spot than its share, or more of one type.
func (o *oracle) overSpot() want {
	spot := o.where((*machine).spot)
	onDemand := func(g *good) bool { return g.CapacityType != api.Spot }
	if !o.counts() {
		return o.exposed(spot)
	}
	if share := o.spotShare(len(o.all)); len(spot) > share {
		return o.moving(fmt.Sprintf("%d machines are spot, not %d", len(spot), share), (*machine).spot, onDemand)
	}
	types := o.spotTypes(spot)
	for _, m := range spot {
		if of := m.Offering(); types[of.InstanceType] > o.perType(of) {
			return o.moving(fmt.Sprintf("%d spot machines are %s, not %d", types[of.InstanceType], of.InstanceType, o.perType(of)),
				func(other *machine) bool { return other.spot() && other.Offering().InstanceType == of.InstanceType },
				func(g *good) bool {
					return !onDemand(g) && types[g.InstanceType] < o.perType(&g.Offering) && !o.dearSpot(g)
				})
		}
	}
	return want{}
}

// exposed says how the on-demand machines of a pool of capacity fall short of their share.
func (o *oracle) exposed(spot []*machine) want {
	for _, name := range slices.Sorted(maps.Keys(o.size)) {
		has, floor := o.sum(o.all, name)-o.sum(spot, name), o.size[name]-o.spotAmount(name)
		// Amounts are rounded to whole units in the pool's favour.
		if i := slices.IndexFunc(spot, func(m *machine) bool { return o.amount(m, name) > 0 }); i >= 0 && floor-has > 1000 {
			return o.moving(fmt.Sprintf("the on-demand machines give %d%% of the %s", has/max(o.size[name]/100, 1), name),
				func(m *machine) bool { return m == spot[i] }, func(g *good) bool { return g.CapacityType != api.Spot && o.standsIn(g, spot[i]) })
		}
	}
	return want{}
}

// dearSpot reports whether a pool that may fall back can have a machine on demand for no more.
func (o *oracle) dearSpot(g *good) bool {
	return g.CapacityType == api.Spot && o.fallback() && slices.ContainsFunc(o.market(), func(other *good) bool {
		return other.CapacityType != api.Spot && other.currency == g.currency && other.price.LessThanOrEqual(g.price)
	})
}
