package placement

import (
	"fmt"
	"slices"
)

// Compromises says how a pool that has its size departs from its policy.
func Compromises(p Problem) []Shortage {
	c, have := p.Catalog, p.Have
	if len(have) == 0 {
		return nil
	}
	var out []Shortage
	census := takeCensus(have)
	t := c.layout(census).tally(census)
	if s := c.policy.Spot; s != nil && s.Fallback && t.spots < s.share(t.size) {
		out = append(out, shortage(ReasonSpotFallback, "%d of the %d machines that should be spot are on-demand; they are traded back when spot can be bought for no more",
			s.share(t.size)-t.spots, s.share(t.size)))
	}
	for i := range c.axes {
		if message := t.describeLean(i); message != "" {
			out = append(out, Shortage{Reason: ReasonSpreadRelaxed, Message: message + "; " + p.whyLeaning(t, i)})
		}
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

// whyLeaning names the cap, if that is what keeps a machine out of the emptiest
// domains of a spread: one of them has stock, and the cap cannot pay for it.
func (p *Problem) whyLeaning(t *tally, axis int) string {
	const later = "the pool rebalances when it can"
	left, counts := p.finalPurse(), t.scales[axis].counts
	if !left.capped || len(counts) == 0 {
		return later
	}
	var cheapest *Offer
	least := slices.Min(counts)
	for _, o := range p.Catalog.Candidates {
		_, limit, limited := p.limit(o)
		if d := t.place(o).domains[axis]; d >= 0 && counts[d] == least && (!limited || limit.Max > 0) &&
			(cheapest == nil || o.Price.Amount.LessThan(cheapest.Price.Amount)) {
			cheapest = o
		}
	}
	if cheapest == nil || left.affords(cheapest) {
		return later
	}
	advice := "raise the cap"
	if slices.ContainsFunc(p.Have, func(o *Offer) bool {
		d := t.place(o).domains[axis]
		return (d < 0 || counts[d] > least+1) && o.Price != nil && left.less(o.Price.Amount.Neg()).affords(cheapest)
	}) {
		advice += ", or let an old machine go first with disruption.maxUnavailable"
	}
	return fmt.Sprintf("maxHourlyCost of %s leaves no room for a machine in %s, at %s: %s",
		p.Catalog.policy.cap(), cheapest.Domain(t.axes[axis].Key), cheapest.Price, advice)
}
