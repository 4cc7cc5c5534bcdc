package placement

import (
	"math"
	"slices"
)

// with calls a function while the pool holds the plan's machines too.
func (m *mixer) with(counts []int, look func()) {
	apply := func(sign int) {
		for i, n := range counts {
			if n > 0 {
				m.have.add(m.options[i].at, m.options[i].gives, sign*n)
			}
		}
	}
	apply(1)
	look()
	apply(-1)
}

// keeps reports whether a plan keeps the rules, in exact arithmetic.
func (m *mixer) keeps(counts []int, r rules) bool {
	s := m.sums(counts)
	ok := s.size <= r.most && m.allows(counts) && m.keepsPortions(s, r) && (!m.tight || !m.loose(counts))
	m.with(counts, func() {
		for i, n := range counts {
			ok = ok && (n == 0 || m.level(m.options[i].at, r))
		}
		for a := range m.have.axes {
			for i, most := range m.have.ends().most[a] {
				ok = ok && (!r.mend || !m.past(a, i, most, r))
			}
		}
	})
	return ok
}

// level reports whether a place that a plan buys in ends within the rules on spread. One
// that it does not buy in may stay as it is.
func (m *mixer) level(at place, r rules) bool {
	b := m.have
	for a := range b.axes {
		d := at.domains[a]
		if d < 0 {
			if r.skews[a] > 0 && b.astray(at, a) {
				return false
			}
			continue
		}
		for i, held := range b.held[a] {
			if m.past(a, i, held[d], r) || (m.halves(a, i, r) && held[d] > b.target[i]/2) {
				return false
			}
		}
	}
	return true
}

// past reports whether a domain that holds so much of a resource is past the rules' skew.
func (m *mixer) past(axis, resource int, held int64, r rules) bool {
	e, skew := m.have.ends(), r.skews[axis]*m.have.axes[axis].MaxSkew
	return skew > 0 && float64(held-e.least[axis][resource]) > float64(float64(skew)*float64(e.largest[resource]))
}

// halves reports whether no domain of the axis may come to hold over half of the resource.
func (m *mixer) halves(axis, resource int, r rules) bool {
	return m.confined[axis] == resource || (r.halve && slices.Contains(m.halved, resource) && len(m.have.axes[axis].domains) >= halvedFrom)
}

// heavy returns a resource of which a domain that the plan buys in ends with over half, or -1.
func (m *mixer) heavy(counts []int) int {
	resource := -1
	m.with(counts, func() {
		for i, n := range counts {
			for a := range m.have.axes {
				if d := m.options[i].at.domains[a]; n > 0 && d >= 0 && resource < 0 {
					resource = m.have.heavy(a, int(d))
				}
			}
		}
	})
	return resource
}

// loose reports whether a plan could lose any one of its machines and still
// cover the target. A pool would stop launching before the end of such a plan.
func (m *mixer) loose(counts []int) bool {
	s, spare := m.sums(counts), make([]int64, len(m.lack))
	for r, lack := range m.lack {
		if spare[r] = s.spot[r] + s.onDemand[r] - lack; lack == 0 {
			spare[r] = math.MaxInt64
		}
	}
	for i, n := range counts {
		if n > 0 && !within(m.options[i].gives, spare) {
			return false
		}
	}
	return slices.Min(spare) >= 0
}
