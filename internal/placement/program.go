package placement

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// maxPairs is the most pairs of domains that a program weighs one by one.
const maxPairs = 240

// pursue looks for the plan that does best on one aim, and no worse than the
// best so far on those before it.
func (s *search) pursue(a int) {
	if s.aims[a].measure == byLean {
		// Whether the lean can be zero is a far smaller question.
		level := s.program(a)
		level.keepLevel()
		s.solve(level, a, nil)
		if s.best.scores[a] == 0 || s.pairs() > maxPairs {
			return
		}
	}
	p := s.program(a)
	s.solve(p, a, p.measure(a))
}

func (s *search) solve(p *program, a int, terms []ilp.Term) {
	goal := ilp.Goal{Terms: terms, Below: s.best.scores[a], Ratio: sameScore, Steps: s.steps / 2}
	if s.aims[a].whole {
		goal.Margin = 0.99
	}
	goal.Accept = func(solution []float64) bool {
		found := s.judge(p.counts(solution))
		if !s.beats(found, a) || !s.lawful(found) {
			return false
		}
		s.best = found
		return true
	}
	steps, _ := p.Minimize(goal)
	s.steps -= steps
}

func (s *search) pairs() (n int) {
	for _, a := range s.have.axes {
		n += len(a.domains) * (len(a.domains) - 1)
	}
	return n
}

// A program is a search's rules, and its progress so far, as linear constraints.
type program struct {
	model
	*search
	// added is the number of machines in the plan, and addedSpot of spot ones.
	added, addedSpot ilp.Var
	// fixedSize is set when the plan's size is settled.
	fixedSize bool
}

// program returns the constraints for pursuing an aim.
func (s *search) program(a int) *program {
	p := &program{model: s.model(func(i int) bool { return !s.ruledOut(i, a) }), search: s, fixedSize: a > 0}
	least, most := 0, s.most
	if p.fixedSize {
		least = s.best.after.size - s.have.size
		most = least
	}
	p.added = p.total(least, most, func(*option) bool { return true })
	if s.have.spot != nil {
		p.addedSpot = p.total(0, most, func(o *option) bool { return o.at.spot })
		p.keepShare()
	}
	p.keepQuotas(nil)
	p.keepCap()

	level := false
	for earlier, aim := range s.aims[:a] {
		switch score := s.best.scores[earlier]; {
		case aim.measure == byShortfall:
			// The plan's size is fixed.
		case aim.measure == byLean && score == 0:
			level = true
			p.keepLevel()
		case aim.measure == byLean && s.pairs() > maxPairs:
			p.keepCounts()
		case aim.measure != byWeight || score > 0:
			p.AtMost(score, p.measure(earlier)...)
		}
	}
	for axis := range s.have.axes {
		if s.waits(axis) && !level {
			p.keepWaiting(axis)
		}
	}
	return p
}

// ruledOut reports whether taking an option would spoil a perfect score on an
// aim before the given one.
func (s *search) ruledOut(option, a int) bool {
	for earlier, aim := range s.aims[:a] {
		if aim.measure == byWeight && s.best.scores[earlier] == 0 && aim.weights[option] > 0 {
			return true
		}
	}
	return false
}

// total is where, as a variable.
func (p *program) total(least, most int, test func(*option) bool) ilp.Var {
	v := p.Add(ilp.Decisive, float64(least), float64(most))
	p.Between(0, 0, append(p.where(test), term(-1, v))...)
	return v
}

// byDomain returns the count of the plan's machines in each domain of an axis,
// and of its strays.
func (p *program) byDomain(axis int) (domains [][]ilp.Term, strays []ilp.Term) {
	domains = make([][]ilp.Term, len(p.have.axes[axis].domains))
	for _, t := range p.takes {
		switch d := p.options[t.option].at.domains[axis]; {
		case d >= 0:
			domains[d] = append(domains[d], term(1, t.v))
		case d == stray && len(domains) > 0:
			strays = append(strays, term(1, t.v))
		}
	}
	return domains, strays
}

// floor returns a variable for the count of an axis's emptiest domain.
func (p *program) floor(axis int) ilp.Var {
	counts := p.have.scales[axis].counts
	return p.Add(ilp.Decisive, float64(slices.Min(counts)), float64((p.have.size+p.most)/len(counts)))
}

// keepLevel allows no lean: every domain ends within maxSkew of a floor. Once
// the floor is chosen, one spread and the spot share make a flow problem, whose
// optimum is whole. So a pool of replicas with one spread needs next to no
// branching, whatever its size.
func (p *program) keepLevel() {
	for axis := range p.have.axes {
		scale := &p.have.scales[axis]
		domains, strays := p.byDomain(axis)
		if len(domains) == 0 {
			continue
		}
		if len(strays)+scale.strays > 0 {
			p.AtMost(float64(-scale.strays), strays...)
		}
		floor := p.floor(axis)
		for d, added := range domains {
			p.Between(float64(-scale.counts[d]), float64(scale.skew-scale.counts[d]), with(added, term(-1, floor))...)
		}
	}
}

// keepWaiting allows no launch into a domain that ends past maxSkew.
func (p *program) keepWaiting(axis int) {
	scale := &p.have.scales[axis]
	domains, _ := p.byDomain(axis)
	if len(domains) == 0 {
		return
	}
	floor, least := p.floor(axis), slices.Min(scale.counts)
	for d, added := range domains {
		has, overFloor := scale.counts[d], with(added, term(-1, floor))
		excess := has - least - scale.skew
		if excess <= 0 {
			p.Between(float64(-has), float64(scale.skew-has), overFloor...)
			continue
		}
		// A domain that is past it already may stay so, if it gets nothing.
		used := p.Add(ilp.Decisive, 0, 1)
		p.AtLeast(float64(-has), overFloor...)
		p.AtMost(0, with(added, term(-p.most, used))...)
		p.AtMost(float64(scale.skew-has+excess), with(overFloor, term(excess, used))...)
	}
}

// keepCounts holds every domain at the best plan's count.
func (p *program) keepCounts() {
	for axis := range p.have.axes {
		before, after := &p.have.scales[axis], &p.best.after.scales[axis]
		domains, strays := p.byDomain(axis)
		p.AtMost(float64(after.strays-before.strays), strays...)
		for d, added := range domains {
			n := float64(after.counts[d] - before.counts[d])
			p.Between(n, n, added...)
		}
	}
}

// keepShare is typeFits as constraints. Of n machines, s is within the share
// when 100s <= percent(n-base).
func (p *program) keepShare() {
	rule, has := p.have.spot, p.have
	if p.lenient {
		return
	}
	share := rule.share(p.size)
	if p.fixedSize && p.onDemandFirst {
		p.AtMost(float64(max(rule.share(p.best.after.size)-has.spots, 0)), term(1, p.addedSpot))
	} else {
		p.AtMost(float64(max(share-has.spots, 0)), term(1, p.addedSpot))
	}
	if !rule.Fallback {
		p.AtMost(float64(max(p.size-share-(has.size-has.spots), 0)), term(1, p.added), term(-1, p.addedSpot))
	}
	if p.onDemandFirst && !p.fixedSize {
		// A base that no pool reaches is as good as any larger one.
		surplus := 100*has.spots - rule.Percent*(has.size-min(rule.OnDemandBase, has.size+p.most))
		// It binds only if the plan buys spot at all.
		buys, slack := p.Add(ilp.Decisive, 0, 1), max(surplus, 0)
		p.AtMost(0, term(1, p.addedSpot), term(-p.most, buys))
		p.AtMost(float64(slack-surplus), term(100, p.addedSpot), term(-rule.Percent, p.added), term(slack, buys))
	}
}

// measure returns terms whose least sum is the plan's score on an aim.
func (p *program) measure(a int) []ilp.Term {
	switch aim := &p.aims[a]; aim.measure {
	case byShortfall:
		return p.shortfall()
	case byLean:
		return p.lean()
	case byGap:
		return p.gap()
	default:
		return p.sum(func(i int) float64 { return aim.weights[i] })
	}
}

func (p *program) shortfall() []ilp.Term {
	missing := ilp.Term{Var: p.Add(ilp.Real, 0, 1), Factor: float64(p.lack[0])}
	p.AtLeast(missing.Factor, with(p.where(func(*option) bool { return true }), missing)...)
	return []ilp.Term{missing}
}

func (p *program) lean() []ilp.Term {
	var terms []ilp.Term
	for axis := range p.have.axes {
		scale := &p.have.scales[axis]
		domains, strays := p.byDomain(axis)
		for _, t := range strays {
			terms = append(terms, term(len(domains), t.Var))
		}
		if scale.strays > 0 {
			terms = append(terms, term(len(domains)*scale.strays, p.Add(ilp.Real, 1, 1)))
		}
		counts := make([]ilp.Var, len(domains))
		for d, added := range domains {
			has := float64(scale.counts[d])
			counts[d] = p.Add(ilp.Decisive, has, has+float64(p.most*min(len(added), 1)))
			p.Between(-has, -has, with(added, term(-1, counts[d]))...)
		}
		for d := range domains {
			for other := range domains {
				if d != other && (len(domains[d]) > 0 || scale.counts[d]-scale.counts[other] > scale.skew) {
					excess := p.Add(ilp.Real, 0, float64(p.have.size+p.most))
					p.AtMost(float64(scale.skew), term(1, counts[d]), term(-1, counts[other]), term(-1, excess))
					terms = append(terms, term(1, excess))
				}
			}
		}
	}
	return terms
}

func (p *program) gap() []ilp.Term {
	if p.have.spot == nil {
		return nil
	}
	gap := p.Add(ilp.Decisive, 0, float64(p.have.size+p.most))
	wanted := float64(p.have.spot.share(p.best.after.size) - p.have.spots)
	p.AtLeast(wanted, term(1, p.addedSpot), term(1, gap))
	p.AtMost(wanted, term(1, p.addedSpot), term(-1, gap))
	return []ilp.Term{term(1, gap)}
}
