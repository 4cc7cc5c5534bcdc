package placement

import "slices"

// A pool that replaces machines under a cap plans the fleet that it will end
// with, as if the old machines were gone. To plan with what the cap leaves today
// would buy only the cheapest zone, and then replace those machines again.

// finalPurse returns what the cap leaves once the machines that are going have gone.
func (p *Problem) finalPurse() purse {
	left := p.purse()
	if !left.capped {
		return left
	}
	return left.less(Spend(p.Going, p.Catalog.policy.cap().Currency).Neg())
}

// affordable splits a plan into what the cap has room for now, and the rest.
func (p *Problem) affordable(plan []*Offer) (now, later []*Offer) {
	left := p.purse()
	if !left.capped || len(p.Going) == 0 || !Spend(plan, p.Catalog.policy.cap().Currency).GreaterThan(left.left) {
		return plan, nil
	}
	// The old machines still count for the spread, so a gap that one has left comes first.
	all := takeCensus(slices.Concat(p.Have, p.Going))
	pool := p.Catalog.layout(all).tally(all)
	have := takeCensus(p.Have)
	staying := p.Catalog.layout(have).tally(have)
	waits := slices.ContainsFunc(pool.axes, func(a axis) bool { return a.Wait })
	for later = slices.Clone(plan); len(now) < max(p.Room, 1); {
		best, bestCrowd := -1, 0
		for i, o := range later {
			// A plan for capacity keeps its waiting spreads in the order that it has.
			if waits && !p.replicas() && i > 0 {
				break
			}
			if !left.affords(o) || (p.replicas() && staying.blockedOn(staying.place(o)) >= 0) {
				continue
			}
			if crowd := pool.crowd(pool.place(o)); best < 0 || crowd < bestCrowd {
				best, bestCrowd = i, crowd
			}
		}
		if best < 0 {
			break
		}
		o := later[best]
		now, later, left = append(now, o), slices.Delete(later, best, best+1), left.less(o.Price.Amount)
		pool.add(pool.place(o))
		staying.add(staying.place(o))
	}
	return now, later
}

// crowd is how many machines share the place's domains.
func (t *tally) crowd(at place) (n int) {
	for i := range t.axes {
		if d := at.domains[i]; d >= 0 {
			n += t.scales[i].counts[d]
		}
	}
	return n
}
