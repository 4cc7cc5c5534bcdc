package placement

import (
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// A shelf is what a plan may be made of, and the bounds that every plan keeps.
type shelf struct {
	options []option
	// quotas are how many machines the options that share one may have between them.
	quotas []int
	// names are the target's resources, and lack what is missing of each.
	names []string
	lack  []int64
	// most bounds the machines in a plan.
	most  int
	purse purse
}

// A cart is a plan that is built one machine at a time.
type cart struct {
	*shelf
	counts []int
	size   int
	short  []int64
	shares []int
	purse  purse
}

func (s *shelf) cart() cart {
	return cart{shelf: s, counts: make([]int, len(s.options)), short: slices.Clone(s.lack), shares: slices.Clone(s.quotas), purse: s.purse}
}

func (c *cart) take(i int) {
	o := &c.options[i]
	c.counts[i]++
	c.size++
	for r, amount := range o.gives {
		c.short[r] = max(c.short[r]-amount, 0)
	}
	for _, q := range o.quotas {
		c.shares[q]--
	}
	if c.purse.capped {
		c.purse = c.purse.less(o.Price.Amount)
	}
}

func (c *cart) covered() bool { return slices.Max(c.short) == 0 }

// canTake reports whether the limits and the cap leave room for the option.
func (c *cart) canTake(i int) bool {
	o := &c.options[i]
	for _, q := range o.quotas {
		if c.shares[q] <= 0 {
			return false
		}
	}
	return c.counts[i] < o.supply && c.purse.affords(o.Offer)
}

// allows reports whether a plan keeps the shelf's bounds, in exact arithmetic.
func (s *shelf) allows(counts []int) bool {
	quotas, size := slices.Clone(s.quotas), 0
	var cost decimal.Decimal
	for i, n := range counts {
		o := &s.options[i]
		if size += n; n == 0 {
			continue
		}
		for _, q := range o.quotas {
			quotas[q] -= n
		}
		if n > o.supply || slices.ContainsFunc(o.quotas, func(q int) bool { return quotas[q] < 0 }) {
			return false
		}
		if s.purse.capped {
			cost = cost.Add(o.Price.Amount.Mul(decimal.NewFromInt(int64(n))))
		}
	}
	return size <= s.most && (cost.IsZero() || !cost.GreaterThan(s.purse.left))
}

func (s *shelf) onSale(spot bool) bool {
	return slices.ContainsFunc(s.options, func(o option) bool { return o.Spot == spot && !o.limited() })
}

// weigh returns a weight for each option.
func (s *shelf) weigh(weight func(*option) float64) []float64 {
	weights := make([]float64, len(s.options))
	for i := range s.options {
		weights[i] = weight(&s.options[i])
	}
	return weights
}

// ranks returns the lowest tier and preference, and the turns of the currencies.
func (s *shelf) ranks() (tier, preference int, currencies []int) {
	tier, preference = math.MaxInt, math.MaxInt
	for i := range s.options {
		o := &s.options[i]
		tier, preference, currencies = min(tier, o.tier), min(preference, o.preference), append(currencies, o.currency)
	}
	slices.Sort(currencies)
	return tier, preference, slices.Compact(currencies)
}

// A model is an integer program with a variable for the machines of each option.
type model struct {
	ilp.Model
	shelf *shelf
	takes []take
}

// A take is a variable that counts machines of an option.
type take struct {
	option int
	v      ilp.Var
}

func term(factor int, v ilp.Var) ilp.Term { return ilp.Term{Var: v, Factor: float64(factor)} }

// with returns a sum and further terms, leaving the sum as it is.
func with(sum []ilp.Term, more ...ilp.Term) []ilp.Term { return slices.Concat(sum, more) }

// model returns a program over the options that pass the test.
func (s *shelf) model(test func(option int) bool) model {
	m := model{shelf: s}
	for i := range s.options {
		if o := &s.options[i]; test(i) {
			most := min(o.supply, s.most)
			for _, q := range o.quotas {
				most = min(most, s.quotas[q])
			}
			m.takes = append(m.takes, take{i, m.Add(ilp.Integer, 0, float64(most))})
		}
	}
	return m
}

// sum returns the weighted sum of what the plan takes.
func (m *model) sum(weight func(option int) float64) []ilp.Term {
	var terms []ilp.Term
	for _, t := range m.takes {
		if w := weight(t.option); w != 0 {
			terms = append(terms, ilp.Term{Var: t.v, Factor: w})
		}
	}
	return terms
}

// where returns the count of the plan's machines that pass the test.
func (m *model) where(test func(*option) bool) []ilp.Term {
	return m.sum(func(i int) float64 { return float64(count(test(&m.shelf.options[i]))) })
}

// keepQuotas adds those that pass the test, or all, and returns how many.
func (m *model) keepQuotas(test func(terms []ilp.Term, quota float64) bool) (added int) {
	sums := make([][]ilp.Term, len(m.shelf.quotas))
	for _, t := range m.takes {
		for _, q := range m.shelf.options[t.option].quotas {
			sums[q] = append(sums[q], term(1, t.v))
		}
	}
	for q, terms := range sums {
		if quota := float64(m.shelf.quotas[q]); len(terms) > 1 && (test == nil || test(terms, quota)) {
			m.AtMost(quota, terms...)
			added++
		}
	}
	return added
}

func (m *model) keepCap() {
	if s := m.shelf; s.purse.capped {
		m.AtMost(max(s.purse.rough, 0), m.sum(func(i int) float64 { return s.options[i].price })...)
	}
}

// counts reads a solution.
func (m *model) counts(solution []float64) []int {
	counts := make([]int, len(m.shelf.options))
	for _, t := range m.takes {
		counts[t.option] = int(solution[t.v])
	}
	return counts
}
