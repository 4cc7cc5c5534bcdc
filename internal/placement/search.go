package placement

import (
	"math"
	"slices"

	"github.com/shopspring/decimal"
)

// A search looks for the best machines to add to those that a pool has.
//
// Caps, limits, spreads that wait and the spot ceiling are rules that no plan
// breaks. Everything else is a list of aims, each of which matters only among
// the plans that do best on those before it. A greedy plan comes first. Then,
// for each aim that it misses, an integer program looks for a better one.
type search struct {
	have    *tally
	options []option
	quotas  []int
	// reserves are the options that the shortlist dropped.
	reserves []option

	// names are the target's resources, and lack what is missing of each.
	names []string
	lack  []int64
	// size is the number of replicas, or zero for a target of capacity.
	size int
	// most bounds the machines in a plan.
	most  int
	purse purse
	// lenient turns the rules on spread and spot into aims.
	lenient bool
	// onDemandFirst holds the spot share in a pool that is short, too. Without
	// it, a cap would be spent on spot before the on-demand base.
	onDemandFirst bool
	// seekSpot makes the spot share an aim.
	seekSpot bool
	// tight rules out a plan that could lose any one machine and still cover
	// the target.
	tight bool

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
	// short is what it then still lacks.
	short []int64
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

// maxWide is the most options that widen takes on. A larger catalogue has small
// machines enough on its shortlist.
const maxWide = 64

// run improves on a first plan, which must keep the rules.
func (s *search) run(first []int) {
	s.setAims()
	s.best, s.steps = s.judge(first), searchSteps
	for i := range s.aims {
		if s.best.scores[i] > 0 {
			s.pursue(i)
		}
	}
	// Tightness makes programs several times as large, and seldom binds.
	if !s.tight && s.loose(s.best) {
		s.tight = true
		s.run(first)
		s.widen()
	}
}

// widen searches again with the reserves. A machine that is both larger and
// cheaper is no stand-in when it would make the plan loose.
func (s *search) widen() {
	if len(s.reserves) == 0 || len(s.options)+len(s.reserves) > maxWide {
		return
	}
	first := slices.Concat(s.best.counts, make([]int, len(s.reserves)))
	s.options, s.reserves = slices.Concat(s.options, s.reserves), nil
	s.run(first)
}

// setAims lists what a plan is judged by, in order.
func (s *search) setAims() {
	replicas := s.size > 0
	s.aims = []aim{{measure: byShortfall, whole: replicas}}
	s.addAim(true, func(o *option) float64 { return float64(count(o.last)) })
	lean, gap := aim{measure: byLean, whole: true}, aim{measure: byGap, whole: true}
	switch {
	case !s.seekSpot:
		s.aims = append(s.aims, lean)
	case s.ahead():
		s.aims = append(s.aims, gap, lean)
	default:
		s.aims = append(s.aims, lean, gap)
	}

	bestTier, bestClass := math.MaxInt, math.MaxInt
	cheapest := map[int]float64{}
	var currencies []int
	for i := range s.options {
		o := &s.options[i]
		bestTier, bestClass = min(bestTier, o.tier), min(bestClass, o.preference)
		currencies = append(currencies, o.currency)
		if least := cheapest[o.currency]; o.price > 0 && (least == 0 || o.price < least) {
			cheapest[o.currency] = o.price
		}
	}
	s.addAim(replicas, func(o *option) float64 {
		// Counting machines would make a pool of capacity buy the largest of a
		// lower tier. Prices are relative, since tiers may differ in currency.
		amount := 1.0
		if !replicas && o.price > 0 {
			amount = o.price / cheapest[o.currency]
		}
		return float64(float64(o.tier-bestTier) * amount)
	})
	slices.Sort(currencies)
	for _, currency := range slices.Compact(currencies) {
		s.addAim(false, func(o *option) float64 { return float64(count(o.currency == currency)) * o.price })
	}
	if replicas {
		s.addAim(true, func(o *option) float64 { return float64(o.preference - bestClass) })
	}
}

func (s *search) addAim(whole bool, weight func(*option) float64) {
	weights := make([]float64, len(s.options))
	for i := range s.options {
		weights[i] = weight(&s.options[i])
	}
	s.aims = append(s.aims, aim{measure: byWeight, weights: weights, whole: whole})
}

// judge scores a plan.
func (s *search) judge(counts []int) *plan {
	p := &plan{counts: counts, scores: make([]float64, len(s.aims)), after: s.have.clone(), short: slices.Clone(s.lack)}
	for i, n := range counts {
		if n == 0 {
			continue
		}
		p.after.addMany(s.options[i].at, n)
		for r, amount := range s.options[i].gives {
			p.short[r] = max(p.short[r]-amount*int64(n), 0)
		}
		for a := range s.aims {
			if weights := s.aims[a].weights; weights != nil {
				p.scores[a] += float64(weights[i] * float64(n))
			}
		}
	}
	for a := range s.aims {
		switch s.aims[a].measure {
		case byShortfall:
			for r, amount := range p.short {
				p.scores[a] += float64(float64(amount) * s.worth(r))
			}
		case byLean:
			p.scores[a] = float64(p.after.lean())
		case byGap:
			p.scores[a] = float64(s.gap(p.after))
		}
	}
	return p
}

// worth is what one missing unit of a resource adds to the shortfall.
func (s *search) worth(r int) float64 {
	if s.size > 0 {
		return 1
	}
	return 1 / float64(max(s.lack[r], 1))
}

// gap is the tally's, for the pools that mind it.
func (s *search) gap(t *tally) int {
	if s.size == 0 && t.excess() > 0 && !s.ahead() {
		return 0
	}
	return t.gap()
}

// ahead reports whether a pool of capacity has one spot machine too many, as it
// may partway through a plan. It then buys so as to end on its share. A greater
// excess is for swaps to mend: diluting it would take many small machines.
func (s *search) ahead() bool { return s.size == 0 && s.have.excess() == 1 }

// lawful reports whether a plan keeps the rules, in exact arithmetic.
func (s *search) lawful(p *plan) bool {
	quotas := slices.Clone(s.quotas)
	var cost decimal.Decimal
	for i, n := range p.counts {
		o := &s.options[i]
		if n == 0 {
			continue
		}
		if o.quota >= 0 {
			quotas[o.quota] -= n
		}
		if n > o.supply || (o.quota >= 0 && quotas[o.quota] < 0) || !s.typeFits(p.after.size, p.after.spots, o.at.spot) {
			return false
		}
		if s.purse.capped {
			cost = cost.Add(o.Price.Amount.Mul(decimal.NewFromInt(int64(n))))
		}
	}
	affordable := cost.IsZero() || !cost.GreaterThan(s.purse.left)
	return affordable && p.after.size-s.have.size <= s.most && s.keepsWaiting(p) && (!s.tight || !s.loose(p))
}

// keepsWaiting reports whether a plan buys nothing in a domain that ends past
// the maxSkew of a spread that waits.
func (s *search) keepsWaiting(p *plan) bool {
	for i, n := range p.counts {
		for a := range s.have.axes {
			if n > 0 && s.waits(a) && p.after.scales[a].over(s.options[i].at.domains[a]) {
				return false
			}
		}
	}
	return true
}

// spare returns what a plan gives beyond what is lacking, which may be negative.
func (s *search) spare(p *plan) []int64 {
	spare := make([]int64, len(s.lack))
	for r, lack := range s.lack {
		spare[r] = -lack
		for i, n := range p.counts {
			spare[r] += s.options[i].gives[r] * int64(n)
		}
	}
	return spare
}

// loose reports whether a plan could lose any one of its machines and still
// cover the target. A pool would stop launching before the end of such a plan.
func (s *search) loose(p *plan) bool {
	spare := s.spare(p)
	for i, n := range p.counts {
		if n > 0 && !within(s.options[i].gives, spare) {
			return false
		}
	}
	return slices.Min(spare) >= 0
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
