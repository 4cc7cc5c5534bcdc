package promise

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// maxReplicas is the ceiling that the XRD declares.
const maxReplicas = 1000

// A basket is a pool to which the oracle adds machines, one at a time. It makes
// no claim to buy well: whatever it can buy is proof that the pool could have.
type basket struct {
	*oracle
	// supply is the machines' share of the size, and room their share of the size
	// plus maxSurge.
	supply, room map[string]int64
	billed       int
	spot, others int
	spent        map[string]decimal.Decimal
	// taken counts the hosts added, by offering and by class.
	taken map[offeringKey]int
	// skews hold the machines by domain, for each spread that binds. Whether an
	// outdated machine counts is the pool's choice, so each spread has two.
	skews []skew
	// releaseFirst is set when a working machine has gone to make room.
	releaseFirst bool
}

type skew struct {
	key      string
	most     int
	machines map[string]int
}

// basket starts from the machines that supply the size, among those that are paid for.
func (o *oracle) basket(supply, billed []*machine, spreads []v1beta1.Spread) *basket {
	b := &basket{
		oracle: o, supply: map[string]int64{}, room: map[string]int64{}, billed: len(billed),
		spent: map[string]decimal.Decimal{}, taken: map[offeringKey]int{},
	}
	counted := slices.DeleteFunc(slices.Clone(billed), func(m *machine) bool { return m.Hold() != "" || o.history.kept(o.view, m) })
	var excused []*machine
	for _, m := range slices.Clone(counted) {
		stalled := m.Cause == causeScaleDown && m.Phase == fleet.Draining && o.now.Sub(m.Leaving) > longDrain+2*crossplane.MaxLag
		if more := append(slices.Clone(excused), m); stalled && !o.exceeds(more) {
			excused, counted = more, without(counted, m)
		}
	}
	for name := range o.size {
		b.supply[name], b.room[name] = o.sum(supply, name), o.sum(counted, name)
	}
	for _, limit := range o.caps {
		b.spent[limit.Currency] = o.spend(billed, limit.Currency)
	}
	for _, m := range o.all {
		if h := m.Host; h != nil && !h.Debris && h.Evicted.IsZero() && h.Ended.IsZero() && m.Billed() && !slices.Contains(billed, m) {
			b.taken[offeringKey{h.Class, h.Offering}]--
			b.taken[offeringKey{class: h.Class}]--
		}
	}
	for _, m := range supply {
		if or(o.offering(m), api.Offering{}).CapacityType == api.Spot {
			b.spot++
		}
	}
	b.others = len(supply) - b.spot
	for _, s := range spreads {
		b.skews = append(b.skews, o.skew(s, supply), o.skew(s, slices.DeleteFunc(slices.Clone(supply), o.outdated)))
	}
	return b
}

// exceeds reports whether the machines hold more of some resource than the size.
func (v *view) exceeds(ms []*machine) bool {
	for name, want := range v.size {
		if v.sum(ms, name) > want {
			return true
		}
	}
	return false
}

// skew counts machines in each domain that fits the template, in stock or not.
func (o *oracle) skew(s v1beta1.Spread, ms []*machine) skew {
	k := skew{key: s.TopologyKey, most: int(or(s.MaxSkew, 1)), machines: map[string]int{}}
	for _, class := range o.classes {
		if !o.selects(class) {
			continue
		}
		timeless := slices.Clone(class.Status.Offerings)
		for i := range timeless {
			timeless[i].Availability, timeless[i].ValidUntil = api.Available, api.Time(o.now.Add(time.Hour))
		}
		for _, fit := range o.fitting(timeless) {
			k.machines[(&candidate{Offering: fit, class: class}).domain(k.key)] = 0
		}
	}
	for _, m := range ms {
		k.machines[o.domain(m, k.key)]++
	}
	delete(k.machines, "")
	return k
}

func (r *request) waitingSpreads() []v1beta1.Spread {
	return slices.DeleteFunc(slices.Clone(r.placement.Spread), func(s v1beta1.Spread) bool { return s.WhenUnsatisfiable != v1beta1.UnsatisfiableWait })
}

// spotShare is how many of n machines are to be spot.
func (r *request) spotShare(n int) int {
	share := or(r.placement.Spot, v1beta1.Spot{})
	return max(n-int(or(share.OnDemandBase, 0)), 0) * int(or(share.Percent, 0)) / 100
}

func (r *request) fallback() bool {
	return r.placement.Spot != nil && or(r.placement.Spot.Fallback, false)
}

func worth(o *api.Offering, name string) int64 {
	if name == machines {
		return 1
	}
	return fleet.Allocatable(o, name)
}

func (b *basket) full() bool {
	for name, want := range b.size {
		if b.supply[name] < want {
			return false
		}
	}
	return true
}

// refusals are in the order in which refuses tries them.
var refusals = []Waiver{waiveNotSold, waiveLimit, waiveRoom, waiveShare, waiveSpread, waiveCap, waiveStock, waiveCooling}

// refuses says what keeps the pool from buying the good next, or "".
func (b *basket) refuses(g *good) Waiver {
	helps, crowded := false, false
	for name, want := range b.size {
		helps = helps || (b.supply[name] < want && worth(&g.Offering, name) > 0)
		crowded = crowded || (b.room[name] >= want+b.surge(name) && b.supply[name] < want)
	}
	stock := g.stock - b.taken[g.key]
	if b.releaseFirst {
		// No pool can know that its own host is the last in stock.
		stock = min(stock, g.stock)
	}
	switch {
	case !helps:
		return waiveNotSold
	case b.billed >= int(or(b.limits.MaxReplicas, maxReplicas)) || b.size[machines] > maxReplicas:
		return waiveLimit
	case crowded:
		return waiveRoom
	case !b.keepsShare(g):
		return waiveShare
	case !b.keepsSpread(g):
		return waiveSpread
	case !b.affords(g):
		return waiveCap
	case g.refused || g.barren || stock <= 0 || g.quota <= b.taken[offeringKey{class: g.key.class}]:
		return waiveStock
	case b.history.cooling.cooled(g, b.now) && (!b.releaseFirst || !b.history.cooling.onlyQuota(g)):
		return waiveCooling
	}
	return ""
}

func (b *basket) keepsShare(g *good) bool {
	if b.placement.Spot == nil {
		return true
	}
	n := b.spot + b.others + 1
	// Where a cap may keep the pool short, spot is held to the share of what it has.
	if b.counts() && (g.CapacityType != api.Spot || len(b.caps) == 0) {
		n = int(b.size[machines])
	}
	if g.CapacityType == api.Spot {
		return b.spot < b.spotShare(n)
	}
	return b.fallback() || b.others < n-b.spotShare(n)
}

func (b *basket) keepsSpread(g *good) bool {
	return !slices.ContainsFunc(b.skews, func(k skew) bool {
		n, known := k.machines[g.domain(k.key)]
		return !known || n+1-slices.Min(slices.Collect(maps.Values(k.machines))) > k.most
	})
}

func (b *basket) affords(g *good) bool {
	return !slices.ContainsFunc(b.caps, func(limit v1beta1.Money) bool {
		most, _ := decimal.NewFromString(limit.Amount)
		return g.currency != limit.Currency || b.spent[limit.Currency].Add(g.price).GreaterThan(most)
	})
}

// buy adds the first of the goods that nothing refuses. Failing that, it says
// what refused the one that got furthest.
func (b *basket) buy(goods []*good) Waiver {
	furthest := 0
	for _, g := range goods {
		if why := b.refuses(g); why != "" {
			furthest = max(furthest, slices.Index(refusals, why))
			continue
		}
		for name := range b.size {
			b.supply[name] += worth(&g.Offering, name)
			b.room[name] += worth(&g.Offering, name)
		}
		if b.billed++; g.CapacityType == api.Spot {
			b.spot++
		} else {
			b.others++
		}
		b.spent[g.currency] = b.spent[g.currency].Add(g.price)
		b.taken[g.key]++
		b.taken[offeringKey{class: g.key.class}]++
		for _, k := range b.skews {
			k.machines[g.domain(k.key)]++
		}
		return ""
	}
	return refusals[furthest]
}

// fill buys until the pool has its size. It returns how many machines it bought,
// and what stopped it short.
func (b *basket) fill(goods []*good) (bought int, why Waiver) {
	for ; !b.full(); bought++ {
		if why := b.buy(goods); why != "" {
			return bought, why
		}
	}
	return bought, ""
}

// gate says what forbids a rollout, a swap or an operation on the machine now.
func (o *oracle) gate(m *machine) Waiver {
	switch {
	case or(o.disruption.Paused, false):
		return waivePaused
	case !o.open(o.now) || !o.open(o.history.clock.last.Add(-batchWait-2*crossplane.MaxLag)):
		// A window that has only just opened has given the pool no chance yet.
		return waiveWindow
	case m != nil && m.protected():
		return waiveProtected
	}
	return ""
}

// replacing says what keeps the pool from replacing a machine with some of the
// goods, either by launching first or, within maxUnavailable, by releasing first.
func (o *oracle) replacing(m *machine, goods []*good, spreads []v1beta1.Spread) Waiver {
	rest, billed := without(o.where(o.supplies), m), o.where((*machine).Billed)
	b := o.basket(rest, billed, spreads)
	_, why := b.fill(goods)
	if why != "" && o.covers(without(o.where(o.inService), m), o.dip) {
		b = o.basket(rest, without(billed, m), spreads)
		b.releaseFirst = true
		_, why = b.fill(goods)
		return why
	}
	if why != "" || !o.available(m) {
		return why
	}
	// The machine goes once the size is ready without it, or within maxUnavailable.
	bought := func(name string) int64 { return b.supply[name] - o.sum(rest, name) }
	if o.covers(without(o.where(o.available), m), func(name string) int64 { return -bought(name) }) ||
		o.covers(without(o.where(o.inService), m), func(name string) int64 { return o.dip(name) - bought(name) }) {
		return ""
	}
	return waiveBudget
}
