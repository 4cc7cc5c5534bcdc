package placement

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

const (
	// closeEnough is the share of its cost that a plan for capacity may leave on
	// the table. Proving the last of it takes most of the work.
	closeEnough = 0.002
	// maxPairs is the most pairs of domains that a program weighs one by one.
	maxPairs = 240
)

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
	switch {
	case s.aims[a].whole:
		goal.Margin = 0.99
	case s.size == 0 && s.aims[a].measure == byWeight:
		goal.Ratio = closeEnough
	}
	goal.Accept = func(solution []float64) bool {
		counts := make([]int, len(s.options))
		for _, t := range p.takes {
			counts[t.option] += int(solution[t.v])
		}
		found := s.judge(counts)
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
	ilp.Model
	*search
	takes []take
	// added is the number of machines in the plan, and addedSpot of spot ones.
	added, addedSpot ilp.Var
	// fixedSize is set when the plan's size is settled.
	fixedSize bool
}

// A take is a variable that counts machines of an option.
type take struct {
	option int
	v      ilp.Var
}

func term(factor int, v ilp.Var) ilp.Term { return ilp.Term{Var: v, Factor: float64(factor)} }

// program returns the constraints for pursuing an aim.
func (s *search) program(a int) *program {
	p := &program{search: s, fixedSize: s.size > 0 && a > 0}
	for i := range s.options {
		if !s.ruledOut(i, a) {
			p.takes = append(p.takes, take{i, p.Add(ilp.Integer, 0, float64(min(s.options[i].supply, s.most)))})
		}
	}
	if s.tight {
		p.keepTight()
	}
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
	for q, quota := range s.quotas {
		if terms := p.where(func(o *option) bool { return o.quota == q }); len(terms) > 1 {
			p.AtMost(float64(quota), terms...)
		}
	}
	if s.purse.capped {
		p.AtMost(max(s.purse.rough, 0), p.sum(func(i int) float64 { return s.options[i].price })...)
	}

	level := false
	for earlier, aim := range s.aims[:a] {
		switch score := s.best.scores[earlier]; {
		case aim.measure == byShortfall:
			p.keepCover()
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

// sum returns the weighted sum of what the plan takes.
func (p *program) sum(weight func(option int) float64) []ilp.Term {
	var terms []ilp.Term
	for _, t := range p.takes {
		if w := weight(t.option); w != 0 {
			terms = append(terms, ilp.Term{Var: t.v, Factor: w})
		}
	}
	return terms
}

// where returns the count of the plan's machines that pass the test.
func (p *program) where(test func(*option) bool) []ilp.Term {
	return p.sum(func(i int) float64 { return float64(count(test(&p.options[i]))) })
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

// with returns a sum and further terms, leaving the sum as it is.
func with(sum []ilp.Term, more ...ilp.Term) []ilp.Term { return slices.Concat(sum, more) }

// given returns how much of a resource the plan gives. More than is needed from
// one machine is of no use, and saying so tightens the bounds.
func (p *program) given(r int, needed int64) []ilp.Term {
	return p.sum(func(i int) float64 { return float64(min(p.options[i].gives[r], needed)) })
}

// keepCover holds on to as much of the target as the best plan covers.
func (p *program) keepCover() {
	for r, lack := range p.lack {
		if covered := lack - p.best.short[r]; covered > 0 && !p.fixedSize {
			p.AtLeast(float64(covered), p.given(r, covered)...)
		}
	}
}

// keepTight sets one machine of the plan apart, and has the rest fall short of
// some resource. It adds to takes, so it comes before other constraints.
func (p *program) keepTight() {
	rest := p.takes
	var choices []ilp.Term
	var apart []take
	for _, t := range rest {
		one := take{t.option, p.Add(ilp.Integer, 0, 1)}
		apart, choices = append(apart, one), append(choices, term(1, one.v))
		if o := &p.options[t.option]; o.limited() {
			p.AtMost(float64(o.supply), term(1, t.v), term(1, one.v))
		}
	}
	p.Between(1, 1, choices...)

	choices = nil
	for r, lack := range p.lack {
		if lack == 0 {
			continue
		}
		// The margin is wider than the solver's tolerance on a row this large.
		short, most := p.Add(ilp.Decisive, 0, 1), float64(float64(lack)*float64(p.most))
		p.AtMost(float64(lack-1-lack/5000)+most, with(p.given(r, lack), ilp.Term{Var: short, Factor: most})...)
		choices = append(choices, term(1, short))
	}
	p.AtLeast(1, choices...)
	p.takes = slices.Concat(rest, apart)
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
// when 100s <= percent(n-base), and has reached it when 100s+99 is no less.
func (p *program) keepShare() {
	rule, has := p.have.spot, p.have
	if p.lenient {
		return
	}
	if p.size > 0 {
		share := rule.share(p.size)
		if p.fixedSize && p.onDemandFirst {
			p.AtMost(float64(max(rule.share(p.best.after.size)-has.spots, 0)), term(1, p.addedSpot))
		} else {
			p.AtMost(float64(max(share-has.spots, 0)), term(1, p.addedSpot))
		}
		if !rule.Fallback {
			p.AtMost(float64(max(p.size-share-(has.size-has.spots), 0)), term(1, p.added), term(-1, p.addedSpot))
		}
	}

	// Each of these binds only if the plan buys that type at all.
	surplus, constant := p.spotSurplus()
	if p.onDemandFirst && !p.fixedSize {
		buys, slack := p.Add(ilp.Decisive, 0, 1), max(constant, 0)
		p.AtMost(0, term(1, p.addedSpot), term(-p.most, buys))
		p.AtMost(float64(slack-constant), with(surplus, term(slack, buys))...)
	}
	if !rule.Fallback && p.size == 0 {
		buys, slack := p.Add(ilp.Decisive, 0, 1), max(-99-constant, 0)
		p.AtMost(0, term(1, p.added), term(-1, p.addedSpot), term(-p.most, buys))
		p.AtLeast(float64(-99-constant-slack), with(surplus, term(-slack, buys))...)
	}
}

// spotSurplus returns 100s - percent(n-base), as terms and a constant.
func (p *program) spotSurplus() ([]ilp.Term, int) {
	rule := p.have.spot
	// A base that no pool reaches is as good as any larger one.
	base := min(rule.OnDemandBase, p.have.size+p.most)
	return []ilp.Term{term(100, p.addedSpot), term(-rule.Percent, p.added)}, 100*p.have.spots - rule.Percent*(p.have.size-base)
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
	var terms []ilp.Term
	for r, lack := range p.lack {
		if lack > 0 {
			share := p.Add(ilp.Real, 0, 1)
			p.AtLeast(float64(lack), with(p.given(r, lack), ilp.Term{Var: share, Factor: float64(lack)})...)
			terms = append(terms, ilp.Term{Var: share, Factor: float64(float64(lack) * p.worth(r))})
		}
	}
	return terms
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
	if p.fixedSize {
		wanted := float64(p.have.spot.share(p.best.after.size) - p.have.spots)
		p.AtLeast(wanted, term(1, p.addedSpot), term(1, gap))
		p.AtMost(wanted, term(1, p.addedSpot), term(-1, gap))
	} else {
		surplus, constant := p.spotSurplus()
		p.AtLeast(float64(-99-constant), with(surplus, term(100, gap))...)
		if p.ahead() {
			p.AtMost(float64(-constant), with(surplus, term(-100, gap))...)
		}
	}
	return []ilp.Term{term(1, gap)}
}
