package promise

import (
	"maps"
	"slices"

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
	// onDemand is the others' share of the size, and types counts the spot by instance type.
	onDemand map[string]int64
	types    map[string]int
	// at is the home of a colocated pool, once it has one.
	at    string
	spent map[string]decimal.Decimal
	// taken counts the hosts added, by offering and by class.
	taken map[offeringKey]int
	// skews hold the machines by domain, for each spread that binds. Whether an
	// outdated machine counts is the pool's choice, so each spread has two.
	skews []skew
	// releaseFirst is set when a working machine has gone to make room.
	releaseFirst bool
}

type skew struct {
	key  string
	most int64
	// held is by resource of the size, and by domain.
	held map[string]map[string]int64
}

// basket starts from the machines that supply the size, among those that are paid for.
func (o *oracle) basket(supply, billed []*machine, spreads []v1beta1.Spread) *basket {
	b := &basket{
		oracle: o, supply: map[string]int64{}, room: map[string]int64{}, billed: len(billed),
		spent: map[string]decimal.Decimal{}, taken: map[offeringKey]int{},
		onDemand: map[string]int64{}, types: o.spotTypes(supply), at: o.home,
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
			continue
		}
		for name := range o.size {
			b.onDemand[name] += o.amount(m, name)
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

// skew adds up the machines in each domain that fits the template, in stock or not.
func (o *oracle) skew(s v1beta1.Spread, ms []*machine) skew {
	k, shapes := skew{key: s.TopologyKey, most: int64(or(s.MaxSkew, 1)), held: map[string]map[string]int64{}}, o.shapes()
	for name := range o.size {
		held := map[string]int64{}
		for i := range shapes {
			if o.atHome(&shapes[i]) {
				held[shapes[i].domain(k.key)] = 0
			}
		}
		for _, m := range ms {
			held[o.domain(m, k.key)] += o.amount(m, name)
		}
		delete(held, "")
		k.held[name] = held
	}
	return k
}

func (r *request) waitingSpreads() []v1beta1.Spread {
	return slices.DeleteFunc(slices.Clone(r.placement.Spread), func(s v1beta1.Spread) bool { return s.WhenUnsatisfiable != v1beta1.UnsatisfiableWait })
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
var refusals = []Waiver{waiveNotSold, waiveHome, waiveLimit, waiveRoom, waiveShare, waiveSpread, waiveCap, waiveStock, waiveCooling}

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
	case b.at != "" && b.homeOf(g.domain) != b.at:
		return waiveHome
	case b.billed >= int(or(b.limits.MaxReplicas, maxReplicas)) || b.size[machines] > maxReplicas || b.spot+b.others >= b.kept:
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
	if g.CapacityType == api.Spot && b.types[g.InstanceType] >= b.perType(&g.Offering) {
		return false
	}
	if !b.counts() {
		// The on-demand share comes first, and the rest is spot.
		due, helps := b.others < int(or(b.placement.Spot.OnDemandBase, 0)), false
		for name, want := range b.size {
			lacks := b.onDemand[name] < want-b.spotAmount(name)
			due, helps = due || lacks, helps || (lacks && b.supply[name] < want && worth(&g.Offering, name) > 0)
		}
		if g.CapacityType == api.Spot {
			return !due
		}
		return helps || b.fallback()
	}
	n := b.spot + b.others + 1
	// Where a cap may keep the pool short, spot is held to the share of what it has.
	if g.CapacityType != api.Spot || len(b.caps) == 0 {
		n = int(b.size[machines])
	}
	if g.CapacityType == api.Spot {
		return b.spot < b.spotShare(n)
	}
	return b.fallback() || b.others < n-b.spotShare(n)
}

func (b *basket) keepsSpread(g *good) bool {
	return !slices.ContainsFunc(b.skews, func(k skew) bool {
		for name, held := range k.held {
			has, known := held[g.domain(k.key)]
			gives := worth(&g.Offering, name)
			overHalf := name != machines && len(held) > 2 && has+gives > b.size[name]/2
			// The pool's largest machine is at least this one.
			if !known || overHalf || has+gives-slices.Min(slices.Collect(maps.Values(held))) > k.most*gives {
				return true
			}
		}
		return false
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
			if g.CapacityType != api.Spot {
				b.onDemand[name] += worth(&g.Offering, name)
			}
			for _, k := range b.skews {
				k.held[name][g.domain(k.key)] += worth(&g.Offering, name)
			}
		}
		if b.billed, b.at = b.billed+1, b.homeOf(g.domain); g.CapacityType == api.Spot {
			b.spot++
			b.types[g.InstanceType]++
		} else {
			b.others++
		}
		b.spent[g.currency] = b.spent[g.currency].Add(g.price)
		b.taken[g.key]++
		b.taken[offeringKey{class: g.key.class}]++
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
	case !o.open(o.now) || (o.badOrder() && len(o.market()) > 0) || !o.open(o.history.clock.last.Add(-batchWait-2*crossplane.MaxLag)):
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
