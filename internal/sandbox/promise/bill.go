package promise

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// swapPatience is how long a pool may leave a swap undone, beside the time that
// the purchase takes.
const swapPatience = 30 * time.Minute

// steadyDay is how long steady spot need not be given up for spot that was evicted
// again and again.
const steadyDay = 24*time.Hour + swapPatience

// checkBill wants some machine to leave while a swap is due and nothing forbids it.
func (c *Checker) checkBill(o *oracle) {
	w := o.overpaying()
	if w.text == "" || w.waiver != "" {
		c.watches.dear = stopwatch{}
		return
	}
	if s := &c.watches.dear; s.overdue(c.clock.elapsed, swapPatience+timeToCapacity(o.effort(1))) {
		c.failf(Enough, "dear", "for %s nothing has stood in the way, but %s", s.allowed, w.text)
	}
}

// overpaying returns a swap that the rules call for, if possible one that nothing
// forbids. It looks only at swaps that leave every spread as it is, and only
// while no rollout or operation has a better claim to the budgets.
func (o *oracle) overpaying() (found want) {
	supply := o.where(o.supplies)
	// In a pool of capacity, a swap may change what the share and the spreads ask for.
	if o.size == nil || (!o.counts() && (o.placement.Spot != nil || len(o.placement.Spread) > 0)) {
		return found
	}
	if slices.ContainsFunc(supply, func(m *machine) bool { return m.Operated || o.stale(m) }) {
		return found
	}
	spot := len(slices.DeleteFunc(slices.Clone(supply), func(m *machine) bool { return or(o.offering(m), api.Offering{}).CapacityType != api.Spot }))
	// Machines of one offering are alike, unless they are protected.
	tried := map[offeringKey]bool{}
	for _, m := range supply {
		key := offeringKey{m.Spec.ClassRef.Name, m.Annotations[v1beta1.AnnotationOffering]}
		if !m.IsReady() || tried[key] || o.classes[key.class] == nil {
			continue
		}
		tried[key] = !m.protected()
		better := slices.DeleteFunc(slices.Clone(o.market()), func(g *good) bool { return !o.standsIn(g, m) || !o.calledFor(g, m, spot) })
		if len(better) == 0 {
			continue
		}
		price, currency := o.price(m)
		best := better[max(slices.IndexFunc(better, func(g *good) bool { return !g.dry() }), 0)]
		found = want{
			text: fmt.Sprintf("%s stays on a machine of %s %s an hour, where the rules call for %s/%s at %s",
				m.Name, price, currency, best.key.class, best.Name, best.price),
			promise: Enough, rule: "dear", optional: true,
		}
		if o.truth.PricesMove && o.now.Sub(o.history.upsets.edited) < swapPatience {
			found.waiver = waivePrices
			break
		}
		if found.waiver = o.gate(m); found.waiver == "" && o.covers(supply, nil) {
			found.waiver = o.swapping(m, better, nil)
		} else if found.waiver == "" {
			found.waiver = o.tradingUp(m, better)
		}
		if found.waiver == "" {
			break
		}
	}
	return found
}

// swapping is replacing for a swap. A pool cannot know that to release a machine
// frees the quota of another class, capacity type or instance type.
func (o *oracle) swapping(m *machine, goods []*good, spreads []v1beta1.Spread) Waiver {
	had := or(o.offering(m), api.Offering{})
	open := slices.DeleteFunc(slices.Clone(goods), func(g *good) bool {
		return g.quota <= 0 && (g.key.class != m.Spec.ClassRef.Name || g.CapacityType != had.CapacityType || g.InstanceType != had.InstanceType)
	})
	if len(open) == 0 && len(goods) > 0 {
		return waiveStock
	}
	return o.replacing(m, open, spreads)
}

// tradingUp says what keeps a pool that is short under its cap from giving one
// machine up for two.
func (o *oracle) tradingUp(m *machine, goods []*good) Waiver {
	supply, billed := o.where(o.supplies), o.where((*machine).Billed)
	if !o.counts() || len(o.caps) == 0 || len(o.placement.Spread) > 0 || o.dip(machines) == 0 || len(o.where(o.inService)) < len(billed) {
		return waiveBudget
	}
	if why := o.basket(supply, billed, nil).buy(o.market()); why != waiveCap && why != "" {
		return why
	}
	b := o.basket(without(supply, m), without(billed, m), nil)
	if why := b.buy(goods); why != "" {
		return why
	}
	return b.buy(goods)
}

// standsIn reports whether the good has all that the machine gives the pool, in
// the same domains.
func (v *view) standsIn(g *good, m *machine) bool {
	for name := range v.size {
		if worth(&g.Offering, name) < v.amount(m, name) {
			return false
		}
	}
	_, currency := v.price(m)
	return currency != "" && g.currency == currency && v.homeOf(g.domain) == v.homeOfMachine(m) &&
		!slices.ContainsFunc(v.placement.Spread, func(s v1beta1.Spread) bool { return g.domain(s.TopologyKey) != v.domain(m, s.TopologyKey) })
}

// calledFor reports whether the rules prefer the good to the machine, in a pool
// with so many spot machines.
func (o *oracle) calledFor(g *good, m *machine, spot int) bool {
	price, _ := o.price(m)
	toSpot := g.CapacityType == api.Spot
	// Without consolidation, the provider's prices must bear a swap out too.
	if o.dearSpot(g) || (len(o.prices) > 0 && o.placement.Consolidation == nil) {
		return false
	}
	if toSpot && o.spotTypes(without(o.where(o.supplies), m))[g.InstanceType] >= o.perType(&g.Offering) {
		return false
	}
	if s := o.history.cooling.streaks[g.key]; s != nil && s.evictions > 1 && m.spot() && o.now.Sub(s.last) < steadyDay {
		return false
	}
	if o.placement.Spot != nil && toSpot && !m.spot() {
		return spot < o.spotShare(int(o.size[machines])) && g.price.LessThan(price)
	}
	consolidation := o.placement.Consolidation
	if consolidation == nil || (o.placement.Spot != nil && !toSpot && m.spot() && !o.fallback()) {
		return false
	}
	if class := o.classes[m.Spec.ClassRef.Name]; o.prioritized() && g.class != class {
		return o.rank(g.class) < o.rank(class) && toSpot == m.spot() && g.price.LessThanOrEqual(price)
	}
	return !o.young(m) && g.price.LessThan(price.Mul(decimal.New(100-int64(or(consolidation.MinSavingsPercent, 0)), -2)))
}
