package placement

import "math"

// A search looks for the best machines to add to a pool of replicas.
//
// Caps, limits, spreads that wait and the spot ceiling are rules that no plan
// breaks. Everything else is a list of aims, each of which matters only among
// the plans that do best on those before it. A greedy plan comes first. Then,
// for each aim that it misses, an integer program looks for a better one.
type search struct {
	shelf
	have *tally
	// size is the number of replicas.
	size int
	// lenient turns the rules on spread and spot into aims.
	lenient bool
	// onDemandFirst holds the spot share in a pool that is short, too. Without
	// it, a cap would be spent on spot before the on-demand base.
	onDemandFirst bool

	aims []aim
	best *plan
	// steps is the work that is left.
	steps int
}

// A plan says how many to take of each option.
type plan struct {
	counts []int
	// scores has a value for each aim. Lower is better.
	scores []float64
	// after is the pool with the plan carried out.
	after *tally
}

// An aim is something to minimize.
type aim struct {
	measure measurement
	// weights are by option, for the measurement byWeight.
	weights []float64
	// whole is set when scores are integers.
	whole bool
}

type measurement int

const (
	byShortfall measurement = iota
	byLean
	byGap
	byWeight
)

// searchSteps bounds one search, at some tens of milliseconds.
const searchSteps = 24_000_000

// planReplicas returns the machines to buy, in the order of their launch.
func (p *Problem) planReplicas(have census, stock shelf) []*Offer {
	s, l := &search{shelf: stock, size: len(p.Have) + stock.most}, p.Catalog.layout(have)
	s.options = p.withoutDearSpot(s.options)
	s.onDemandFirst, s.have = s.onSale(false), l.tally(have)
	s.options = l.shortlist(s.purse.filter(s.options), s.lack, s.purse.capped, p.Catalog.policy.variety(p.Target, nil))
	if len(s.options) == 0 {
		return nil
	}
	s.run(s.greedy())
	var offers []*Offer
	for _, i := range s.undercut(s.sequence(), p.Catalog.policy) {
		offers = append(offers, s.options[i].Offer)
	}
	return offers
}

// run improves on a first plan, which must keep the rules.
func (s *search) run(first []int) {
	s.setAims()
	s.best, s.steps = s.judge(first), searchSteps
	for i := range s.aims {
		if s.best.scores[i] > 0 {
			s.pursue(i)
		}
	}
}

// setAims lists what a plan is judged by, in order.
func (s *search) setAims() {
	add := func(whole bool, weight func(*option) float64) {
		s.aims = append(s.aims, aim{measure: byWeight, weights: s.weigh(weight), whole: whole})
	}
	s.aims = []aim{{measure: byShortfall, whole: true}}
	add(true, func(o *option) float64 { return float64(count(o.last)) })
	s.aims = append(s.aims, aim{measure: byLean, whole: true}, aim{measure: byGap, whole: true})

	bestTier, bestClass, currencies := s.ranks()
	add(true, func(o *option) float64 { return float64(o.tier - bestTier) })
	for _, currency := range currencies {
		add(false, func(o *option) float64 { return float64(count(o.currency == currency)) * o.price })
	}
	add(true, func(o *option) float64 { return float64(o.preference - bestClass) })
}

// judge scores a plan.
func (s *search) judge(counts []int) *plan {
	p := &plan{counts: counts, scores: make([]float64, len(s.aims)), after: s.have.clone()}
	for i, n := range counts {
		p.after.addMany(s.options[i].at, n)
	}
	for a, aim := range s.aims {
		switch aim.measure {
		case byShortfall:
			p.scores[a] = float64(s.lack[0] - int64(p.after.size-s.have.size))
		case byLean:
			p.scores[a] = float64(p.after.lean())
		case byGap:
			p.scores[a] = float64(p.after.gap())
		case byWeight:
			p.scores[a] = score(aim.weights, counts)
		}
	}
	return p
}

func score(weights []float64, counts []int) (total float64) {
	for i, n := range counts {
		total += float64(weights[i] * float64(n))
	}
	return total
}

// lawful reports whether a plan keeps the rules, in exact arithmetic. It buys nothing in
// a domain that ends past the maxSkew of a spread that waits.
func (s *search) lawful(p *plan) bool {
	for i, n := range p.counts {
		at := s.options[i].at
		if n > 0 && !s.typeFits(p.after.size, p.after.spots, at.spot) {
			return false
		}
		for a := range s.have.axes {
			if n > 0 && s.waits(a) && p.after.scales[a].over(at.domains[a]) {
				return false
			}
		}
	}
	return s.allows(p.counts)
}

func (s *search) waits(axis int) bool { return s.have.axes[axis].Wait && !s.lenient }

// typeFits reports whether a pool may come to have this size and this many spot
// machines by buying one of the given type.
func (s *search) typeFits(size, spots int, spot bool) bool {
	rule, final := s.have.spot, max(size, s.size)
	switch {
	case rule == nil || s.lenient:
		return true
	case spot && s.onDemandFirst:
		return spots <= rule.share(size)
	case spot:
		return spots <= rule.share(final)
	}
	return rule.Fallback || size-spots <= final-rule.share(final)
}

// sameScore is the relative difference below which two sums of prices are one
// sum, rounded differently.
const sameScore = 1e-11

// beats reports whether a plan is better than the best so far, going by the
// aims up to the given one.
func (s *search) beats(p *plan, upTo int) bool {
	for a, score := range p.scores[:upTo+1] {
		if best := s.best.scores[a]; math.Abs(score-best) > float64(sameScore*best) {
			return score < best
		}
	}
	return false
}
