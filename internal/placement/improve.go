package placement

import (
	"cmp"
	"fmt"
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
	// Movable has an entry for each of Problem.Have. So may Young, for the machines that are
	// not traded for price, and Earlier, for those that Problem.Earlier counts.
	Movable, Young, Earlier []bool
	// Returns adds swaps back to a preferred class, and off spot that has become
	// dearer than on demand.
	Returns bool
	// ReleaseFirst counts on the old machine's share of the cap.
	ReleaseFirst bool
	// Within, if set, is a label whose value no swap may change.
	Within string
}

// dearSpotPercent is how much less an on-demand machine must cost before spot is
// given up for it, in a pool that does not consolidate. Prices wobble by less.
const dearSpotPercent = 10

// Improve returns at most p.Room swaps of movable machines, which are within
// limits, and within caps with both machines running. Any first few of them are
// sound without the rest.
//
// A swap mends the spread; or else the spot share; or else, with consolidation, the
// class's rank or the price. It never harms an earlier one of the three, and the first two
// depend on neither prices nor stock, so no swap invites another that undoes it. Spot
// that on demand undercuts is no part of the share.
func Improve(p Problem, trades Trades) []Swap {
	if p.Room <= 0 || len(p.Target) == 0 || p.settle() {
		return nil
	}
	t := p.trader(trades)
	if t.content() {
		return nil
	}
	stock := shelf{names: t.names, purse: p.purse()}
	stock.options, stock.quotas = p.allowed()
	if !trades.ReleaseFirst {
		stock.options = stock.purse.filter(stock.options)
	}
	enough := p.Target.of(t.names)
	if stock.options = measure(stock.options, t.names); p.replicas() {
		stock.options = t.pool.shortlist(p.withoutDearSpot(stock.options), enough, true, t.types)
	} else {
		stock.options = p.withoutDearSpot(t.pool.narrow(stock.options, enough, t.types))
	}
	return t.swaps(stock, p.Have, p.Room)
}

// polish makes, on a plan for capacity, the swaps and releases that the pool would make as
// soon as it had bought that plan.
func (p *Problem) polish(plan []*Offer, options []option) []*Offer {
	const rounds, swapsInRound = 8, 16
	if slices.Min(p.after(plan).spare) < 0 {
		return plan
	}
	options = slices.DeleteFunc(slices.Clone(options), func(o option) bool { return o.limited() || o.last })
	for i := range options {
		// The trader keeps each type's limit by itself.
		options[i].quotas = nil
	}
	options = p.withoutDearSpot(options)
	for range rounds {
		members := make([]Member, len(p.Have), len(p.Have)+len(plan))
		for i, o := range p.Have {
			members[i] = Member{Offer: o, Fixed: true}
		}
		for _, o := range plan {
			members = append(members, Member{Offer: o})
		}
		for _, i := range Shed(p.Catalog, p.Target, members) {
			plan[i-len(p.Have)] = nil
		}
		plan = slices.DeleteFunc(plan, func(o *Offer) bool { return o == nil })

		after := p.after(plan)
		movable := slices.Concat(make([]bool, len(p.Have)), slices.Repeat([]bool{true}, len(plan)))
		t := after.trader(Trades{Movable: movable, Returns: true, ReleaseFirst: true})
		if t.content() {
			break
		}
		swaps := t.swaps(shelf{options: t.pool.placed(options), names: t.names, purse: after.finalPurse()}, after.Have, swapsInRound)
		if len(swaps) == 0 {
			break
		}
		for _, s := range swaps {
			plan[s.Index-len(p.Have)] = s.With
		}
	}
	return plan
}

// A trader looks for swaps, as if those before had been made.
type trader struct {
	cart
	Trades
	catalog *Catalog
	target  Resources
	names   []string
	// pool counts the machines. scales is nil for a pool of replicas.
	pool   *tally
	scales *balance
	types  *variety
	// onDemand is how much of the target spot could take over.
	onDemand Resources
	piles    []*pile
	// spare is what the pool has beyond its target.
	spare []int64
	// steps is the work that is left.
	steps int
}

// tradeSteps bounds the domains that one trader weighs, at some tens of milliseconds.
const tradeSteps = 2_000_000

// A trade gives up one of a pile for an option.
type trade struct {
	from *pile
	to   int
	// change is what it does to the faults. saving is its share of the old price, or
	// more than any such share for a class that is preferred.
	change faults
	saving float64
	// extra is what it adds to the bill of a pool of capacity.
	extra float64
}

func (p *Problem) trader(trades Trades) *trader {
	c, have := p.Catalog, takeCensus(p.Have)
	t := &trader{
		catalog: c, target: p.Target, names: p.Target.names(), onDemand: Resources{}, Trades: trades,
		pool: c.layout(have).tally(have), types: c.policy.variety(p.Target, have), steps: tradeSteps,
	}
	if !p.replicas() {
		t.scales = t.pool.balance(p.Target, have)
	}
	for _, name := range t.names {
		t.spare = append(t.spare, have.sum(name)-p.Target[name])
		t.onDemand[name] = p.Target[name]
		for _, k := range have {
			t.onDemand[name] -= int64(count(k.offer.Spot)*k.count) * k.offer.Allocatable[name]
		}
	}
	return t
}

// content reports whether no swap could be worth making, whatever is on sale.
func (t *trader) content() bool {
	policy := t.catalog.policy
	switch {
	case policy.MinSavingsPercent > 0, t.Returns && policy.fallsBack() && t.pool.spots > 0, t.types != nil && t.types.excess > 0:
		return false
	case t.scales == nil:
		return t.pool.lean() == 0 && t.pool.gap() == 0
	}
	return (policy.Spot == nil || t.scales.onDemands <= t.scales.base) && !t.scales.faults(t.scales.ends().largest).anyWorse()
}

func (t *trader) swaps(stock shelf, have []*Offer, room int) (swaps []Swap) {
	stock.lack = make([]int64, len(t.names))
	t.cart = stock.cart()
	t.gather(have)
	for len(swaps) < room {
		best, ok := t.bestTrade()
		if !ok {
			break
		}
		swaps = append(swaps, t.make(best))
	}
	return swaps
}

func (t *trader) gather(have []*Offer) {
	type kind struct {
		offer          *Offer
		young, earlier bool
	}
	piles := map[kind]*pile{}
	for i, o := range have {
		if !t.Movable[i] {
			continue
		}
		k := kind{o, t.Young != nil && t.Young[i], t.Earlier != nil && t.Earlier[i]}
		p := piles[k]
		if p == nil {
			p = &pile{option: option{Offer: o, at: t.pool.place(o), gives: o.Allocatable.of(t.names)}, young: k.young, earlier: k.earlier}
			p.preference, p.currency = t.catalog.preference(o.Class), -1
			if o.Price != nil {
				p.price = o.Price.float()
				if turn, ok := t.catalog.currencies[o.Price.Currency]; ok {
					p.currency = turn
				}
			}
			piles[k] = p
			// A scale-down would take the replacement of a spare machine.
			if !within(p.gives, t.spare) {
				t.piles = append(t.piles, p)
			}
		}
		p.members = append(p.members, i)
		p.supply++
	}
	if t.scales != nil {
		// Should the steps run out, the fullest domains have had their turn.
		slices.SortStableFunc(t.piles, func(a, b *pile) int { return cmp.Compare(t.scales.crowd(b.at), t.scales.crowd(a.at)) })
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
	counts, amounts := t.byCount(), t.byCapacity()
	for _, from := range t.piles {
		if from.supply == 0 {
			continue
		}
		t.pool.remove(from.at)
		purse := t.purse
		if t.ReleaseFirst && purse.capped && from.Price != nil && from.Price.Currency == t.catalog.policy.cap().Currency {
			t.purse = purse.less(from.Price.Amount.Neg())
		}
		for i := range t.options {
			if !t.covers(from, i) || (t.Within != "" && t.options[i].Domain(t.Within) != from.Domain(t.Within)) {
				continue
			}
			tr := trade{from: from, to: i, saving: t.saving(from, &t.options[i])}
			// What an earlier release bought goes only if that would have let it go, too.
			ok := (amounts != nil && !from.earlier) || counts(&tr)
			if ok && (amounts == nil || amounts(&tr)) && (!found || t.compare(tr, best) < 0) {
				best, found = tr, true
			}
		}
		t.purse = purse
		t.pool.add(from.at)
	}
	return best, found
}

// covers reports whether an option can be had, and leaves the pool its size.
func (t *trader) covers(from *pile, i int) bool {
	to := &t.options[i]
	for r, amount := range from.gives {
		if amount-to.gives[r] > max(t.spare[r], 0) {
			return false
		}
	}
	return t.canTake(i) && t.types.trading(from.Offer, to.Offer) <= 0
}

// saving is zero unless the option is worth a swap for its class or its price.
func (t *trader) saving(from *pile, to *option) float64 {
	policy := t.catalog.policy
	switch consolidates := policy.MinSavingsPercent > 0; {
	case policy.Prioritized && to.preference > from.preference:
	case policy.Prioritized && to.preference < from.preference && consolidates && t.Returns:
		return float64(1 + from.preference - to.preference)
	case from.young:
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

// byList reports whether the provider's prices must bear a swap out too. Without
// consolidation, the platform's are no reason to replace a machine.
func (t *trader) byList(from *pile, to *option) bool {
	return t.catalog.policy.MinSavingsPercent == 0 && (from.Repriced() || to.Repriced())
}

func (t *trader) leavesDearSpot(from *pile, to *option) bool {
	policy := t.catalog.policy
	return t.Returns && !from.young && from.Spot && !to.Spot && from.at.domains == to.at.domains && (!policy.Prioritized || to.preference <= from.preference) &&
		cheaper(from, to, min(cmp.Or(policy.MinSavingsPercent, dearSpotPercent), dearSpotPercent)) && t.dearer(to.Offer, from.Offer, t.target) &&
		(!t.byList(from, to) || (t.dearer(to.listed(), from.listed(), t.target) && to.listed().CostsWithin(100-dearSpotPercent, from.listed())))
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

// compare puts the better trade first: the one that mends most, then the one
// that saves most, then the best offer for the dearest machine.
func (t *trader) compare(a, b trade) int {
	if order := a.change.compare(b.change); order != 0 {
		return order
	}
	if a.change == (faults{}) && a.saving != b.saving {
		return cmp.Compare(b.saving, a.saving)
	}
	if t.scales != nil {
		if order := cmp.Or(t.options[a.to].tier-t.options[b.to].tier, cmp.Compare(a.extra, b.extra)); order != 0 {
			return order
		}
	}
	return cmp.Or(a.to-b.to, b.from.currency-a.from.currency, cmp.Compare(b.from.price, a.from.price),
		b.from.members[b.from.supply-1]-a.from.members[a.from.supply-1])
}

func (t *trader) make(tr trade) Swap {
	from, to := tr.from, &t.options[tr.to]
	swap := Swap{Index: from.members[from.supply-1], With: to.Offer, Cause: CauseRebalance}
	switch {
	case min(tr.change[leaning], tr.change[waiting], tr.change[lopsided]) < 0:
		key := t.pool.axes[t.evened(from, to)].Key
		swap.Message = fmt.Sprintf("a machine in %s %s evens out the spread", key, to.Domain(key))
	case tr.change[concentrated] < 0:
		swap.Message = fmt.Sprintf("more of the spot is %s than spot.maxPercentPerType allows", from.instanceType)
	case tr.change[offShare] < 0 && to.Spot:
		swap.Message = "a spot machine brings the pool nearer its spot share"
	case tr.change[offShare] < 0 || tr.change[exposed] < 0:
		swap.Message = "an on-demand machine brings the pool nearer its spot share"
	case tr.saving > 1:
		swap.Cause, swap.Message = CauseConsolidation, fmt.Sprintf("class %s is preferred to class %s", to.Class, from.Class)
	default:
		swap.Cause = CauseConsolidation
		swap.Message = fmt.Sprintf("%s costs %s an hour, against %s", to.Key, to.Price, from.Price)
	}

	from.supply--
	t.take(tr.to)
	t.pool.remove(from.at)
	t.pool.add(to.at)
	t.types.add(from.Offer, -1)
	t.types.add(to.Offer, 1)
	if t.scales != nil {
		t.scales.add(from.at, from.gives, -1)
		t.scales.add(to.at, to.gives, 1)
	}
	for r, amount := range from.gives {
		// A larger machine may yet fail to launch, so no other swap counts on it.
		t.spare[r] -= max(amount-to.gives[r], 0)
	}
	if t.scales != nil && !within(to.gives, from.gives) && to.at.spot && !from.at.spot {
		// It may make others of the pile spare, which a scale-down takes for nothing.
		t.steps = 0
	}
	return swap
}

// evened returns the axis whose spread a trade mends.
func (t *trader) evened(from *pile, to *option) (axis int) {
	for a := range slices.Backward(t.pool.axes) {
		after := t.pool.clone()
		after.remove(from.at)
		after.add(to.at)
		if from.at.domains[a] != to.at.domains[a] && (t.scales != nil || after.scales[a].lean < t.pool.scales[a].lean) {
			axis = a
		}
	}
	return axis
}
