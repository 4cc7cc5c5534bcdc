package placement

import (
	"cmp"
	"fmt"
	"slices"
)

// Compromises says how a pool that has its size departs from its policy.
func Compromises(p Problem) []Shortage {
	if len(p.Have) == 0 || p.settle() {
		return nil
	}
	c, have := p.Catalog, takeCensus(p.Have)
	var out []Shortage
	if len(p.Target) == 0 || p.replicas() {
		out = p.byCount(have)
	} else {
		out = p.byCapacity(have)
	}
	types := c.policy.variety(p.Target, have)
	if o := types.most(have); o != nil {
		out = append(out, shortage(ReasonTooMuchSpot, "%d spot machines are %s, and spot.maxPercentPerType of %d allows %d; they are traded when others can be bought",
			types.counts[o.instanceType], o.instanceType, types.rule.PercentPerType, types.limit(o)))
	}
	if len(c.policy.Caps) > 0 {
		var skipped []*Offer
		for _, cl := range c.classes {
			for _, o := range cl.offers {
				if o.listing.obstacle == uncountable {
					skipped = append(skipped, o)
				}
			}
		}
		if len(skipped) > 0 {
			out = append(out, shortage(ReasonUnpricedSkipped, "offerings of %s are not used, since maxHourlyCost cannot count them (%s)",
				classNames(skipped), c.describeObstacle(skipped[0])))
		}
	}
	return out
}

// tradedBack says when on-demand machines that stand in for spot will go.
func (p *Problem) tradedBack() string {
	if p.Catalog.policy.Spot.PercentPerType > 0 {
		return "they are traded back when spot can be bought for no more, of a type within spot.maxPercentPerType"
	}
	return "they are traded back when spot can be bought for no more"
}

func (p *Problem) byCount(have census) (out []Shortage) {
	t := p.Catalog.layout(have).tally(have)
	if s := t.spot; s != nil && s.Fallback && t.spots < s.share(t.size) {
		out = append(out, shortage(ReasonSpotFallback, "%d of the %d machines that should be spot are on-demand; %s", s.share(t.size)-t.spots, s.share(t.size), p.tradedBack()))
	}
	for i := range t.axes {
		counts := t.scales[i].counts
		if message := t.describeLean(i); message != "" {
			empty := func(d int32) bool { return d >= 0 && counts[d] == slices.Min(counts) }
			full := func(d int32) bool { return d < 0 || counts[d] > slices.Min(counts)+1 }
			out = append(out, Shortage{Reason: ReasonSpreadRelaxed, Message: message + "; " + p.whyLeaning(t.layout, i, empty, full)})
		}
	}
	return out
}

func (p *Problem) byCapacity(have census) (out []Shortage) {
	b := p.Catalog.layout(have).balance(p.Target, have)
	const earlier = "machines that an earlier release bought are not swapped for this, so the pool mends it as it grows, shrinks or replaces them"
	if message := b.describeExposure(); message != "" && within(b.target, b.total) {
		advice := "spot is traded for on demand when that can be bought"
		if p.Earlier > 0 {
			advice = earlier
		} else if !slices.ContainsFunc(have, func(k kind) bool { return k.offer.Spot }) {
			advice = "the size does not take that many of the offerings that fit"
		}
		out = append(out, Shortage{Reason: ReasonTooMuchSpot, Message: message + "; " + advice})
	}
	needless := func(k kind) bool { return !k.offer.Spot && !b.needsOnDemand(k.offer.Allocatable.of(b.names)) }
	if b.spot != nil && b.spot.Fallback && slices.ContainsFunc(have, needless) && !within(b.target, b.floor) {
		out = append(out, shortage(ReasonSpotFallback, "%s, which is more machines than the spot share calls for; %s", b.describeOnDemand(0), p.tradedBack()))
	}
	for i := range b.axes {
		message, advice := cmp.Or(p.Catalog.describeLean(b, i), b.describeStrays(have, i)), earlier
		if message == "" {
			continue
		}
		if emptiest := int32(b.emptiest(i)); p.Earlier == 0 {
			advice = p.whyLeaning(b.layout, i, func(d int32) bool { return d == emptiest }, func(d int32) bool { return d != emptiest })
		}
		out = append(out, Shortage{Reason: ReasonSpreadRelaxed, Message: message + "; " + advice})
	}
	return out
}

func (b *balance) describeOnDemand(r int) string {
	name := b.names[r]
	return fmt.Sprintf("on-demand machines give %s of the %s %s, for a share of %s", approximate(name, b.onDemand[r]), approximate(name, b.target[r]), name, approximate(name, b.floor[r]))
}

func (b *balance) describeExposure() string {
	for r, floor := range b.floor {
		if b.onDemand[r] < floor {
			return b.describeOnDemand(r)
		}
	}
	if b.onDemands < b.base {
		return fmt.Sprintf("%d machines are on-demand, and spot.onDemandBase is %d", b.onDemands, b.base)
	}
	return ""
}

// describeLean says how a pool of capacity breaks an axis's spread, if it does.
func (c *Catalog) describeLean(b *balance, axis int) string {
	a, e := &b.axes[axis], b.ends()
	for r, held := range b.held[axis] {
		if name, most, least := b.names[r], e.most[axis][r], e.least[axis][r]; b.past(axis, r, most-least, e.largest[r]) > 0 {
			return fmt.Sprintf("%s %s has %s %s and %s has %s, which is past maxSkew %d times the largest machine's %s", a.Key, a.domains[slices.Index(held, most)],
				approximate(name, most), name, a.domains[slices.Index(held, least)], approximate(name, least), a.MaxSkew, approximate(name, e.largest[r]))
		}
	}
	for d, domain := range a.domains {
		if r := b.heavy(axis, d); r >= 0 && c.halves(b, axis) {
			name := b.names[r]
			return fmt.Sprintf("%s %s has %s %s, which is over half of the %s asked for", a.Key, domain, approximate(name, b.held[axis][r][d]), name, approximate(name, b.target[r]))
		}
	}
	return ""
}

// whyLeaning names the cap, if that is what keeps a machine out of the empty domains of
// a spread: one of them has stock, and the cap cannot pay for it.
func (p *Problem) whyLeaning(l *layout, axis int, empty, full func(domain int32) bool) string {
	const later = "the pool rebalances when it can"
	if l.axes[axis].Key == p.Unswapped {
		return "pods may be tied to where they are, so the pool evens this out only as it grows or shrinks"
	}
	left := p.finalPurse()
	if !left.capped || len(l.axes[axis].domains) == 0 {
		return later
	}
	var cheapest *Offer
	for _, o := range p.Catalog.Candidates {
		_, limit, limited := p.limit(o)
		if empty(l.place(o).domains[axis]) && (!limited || limit.Max > 0) && (cheapest == nil || o.Price.Amount.LessThan(cheapest.Price.Amount)) {
			cheapest = o
		}
	}
	if cheapest == nil || left.affords(cheapest) {
		return later
	}
	advice := "raise the cap"
	if slices.ContainsFunc(p.Have, func(o *Offer) bool {
		return full(l.place(o).domains[axis]) && o.Price != nil && left.less(o.Price.Amount.Neg()).affords(cheapest)
	}) {
		advice += ", or let an old machine go first with disruption.maxUnavailable"
	}
	return fmt.Sprintf("maxHourlyCost of %s leaves no room for a machine in %s, at %s: %s",
		p.Catalog.policy.cap(), cheapest.Domain(l.axes[axis].Key), cheapest.Price, advice)
}
