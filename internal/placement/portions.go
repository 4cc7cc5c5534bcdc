package placement

// portions say how much of what a pool of capacity lacks may be spot, and how much on
// demand. All amounts are beyond what it has.
type portions struct {
	// floorLack is what must be on demand. It is never more than the pool lacks: a pool with
	// too much spot buys none, and swaps mend the rest. wholeFloor is all that is missing of
	// the on-demand share, if only the fresh machines have made that more.
	floorLack, wholeFloor []int64
	baseLack              int
	// credit is the most that on-demand machines count for, where spot is to be the rest.
	// It is nil until a plan needs that bound.
	credit []int64
	// strict is set without fallback.
	strict                     bool
	onDemandOnSale, spotOnSale bool
	// scarcest is that of what is lacking.
	scarcest int
}

func (b *balance) portions(s *shelf) portions {
	p := portions{
		baseLack: max(b.base-b.onDemands, 0), strict: b.spot != nil && !b.spot.Fallback,
		onDemandOnSale: s.onSale(false), spotOnSale: s.onSale(true), scarcest: scarcest(s.lack, s.options),
	}
	if p.floorLack = b.floorLack(); !within(p.floorLack, s.lack) {
		p.floorLack = s.lack
	}
	p.wholeFloor = p.floorLack
	return p
}

func (b *balance) floorLack() (lack []int64) {
	for r, floor := range b.floor {
		lack = append(lack, max(floor-b.onDemand[r], 0))
	}
	return lack
}

// resume goes on to the whole on-demand share, if the plan before the fresh machines could.
func (p *portions) resume(b, before *balance) {
	for r, lack := range before.floorLack() {
		if lack > max(before.target[r]-before.total[r], 0) {
			return
		}
	}
	p.wholeFloor, p.floorLack = b.floorLack(), b.floorLack()
	for r, want := range b.target {
		p.floorLack[r] = min(p.floorLack[r], max(want-b.total[r], 0))
	}
}

// scarcest returns the resource of which the amount takes the most machines.
func scarcest(amounts []int64, options []option) (resource int) {
	most := 0.0
	for r, amount := range amounts {
		offered := 1.0
		for i := range options {
			offered += float64(options[i].gives[r])
		}
		if float64(amount)/offered > most {
			resource, most = r, float64(amount)/offered
		}
	}
	return resource
}

// sums are what a plan gives, by capacity type.
type sums struct {
	spot, onDemand  []int64
	size, onDemands int
}

func (m *mixer) sums(counts []int) sums {
	s := sums{spot: make([]int64, len(m.lack)), onDemand: make([]int64, len(m.lack))}
	for i, n := range counts {
		s.add(&m.options[i], n)
	}
	return s
}

func (s *sums) add(o *option, n int) {
	into := s.spot
	if s.size += n; !o.at.spot {
		into, s.onDemands = s.onDemand, s.onDemands+n
	}
	for r, amount := range o.gives {
		into[r] += amount * int64(n)
	}
}

// creditOnDemand counts on-demand machines for no more than a greedy plan for their share
// gives. Whole machines may give more than the share.
func (m *mixer) creditOnDemand() {
	strict := *m
	strict.strict = true
	m.credit = m.sums(strict.greedy(nil)).onDemand
	for r, amount := range m.credit {
		m.credit[r] = min(max(amount, m.floorLack[r]), m.lack[r])
	}
}

// fallsBack reports whether a plan has an on-demand machine that the share does not call for.
func (m *mixer) fallsBack(counts []int) bool {
	s, surplus := m.sums(counts), make([]int64, len(m.lack))
	for r := range surplus {
		surplus[r] = s.onDemand[r] - m.floorLack[r]
	}
	for i, n := range counts {
		if o := &m.options[i]; m.have.spot != nil && n > 0 && !o.at.spot && s.onDemands > m.baseLack && within(o.gives, surplus) {
			return true
		}
	}
	return false
}

// pace returns how much a pool that is short may hold for each unit that is on demand, and
// how much it may add before any more is. Without that, a cap would be spent on spot first.
func (m *mixer) pace(r int) (factor, slack float64, binds bool) {
	b := m.have
	if !m.onDemandOnSale || m.floorLack[r] == 0 || b.floor[r] == 0 {
		return 0, 0, false
	}
	factor = float64(b.target[r]) / float64(b.floor[r])
	return factor, max(float64(factor*float64(b.onDemand[r]))-float64(b.total[r]), 0), true
}

// useful returns how much of what is lacking a plan makes up. Neither capacity type stands
// in for the other, except by fallback.
func (m *mixer) useful(s sums) []int64 {
	useful := make([]int64, len(m.lack))
	for r, lack := range m.lack {
		useful[r] = min(lack, s.onDemand[r]+min(s.spot[r], lack-m.floorLack[r]))
		if m.strict && m.credit != nil {
			useful[r] = min(useful[r], s.spot[r]+m.credit[r])
		}
		if factor, slack, binds := m.pace(r); binds && s.onDemand[r] < m.floorLack[r] {
			useful[r] = min(useful[r], int64(float64(factor*float64(s.onDemand[r]))+slack))
		}
	}
	return useful
}

// spotFits reports whether a plan's spot is within the share, as far as the plan goes.
func (m *mixer) spotFits(s sums) bool {
	if s.size == s.onDemands {
		return true
	}
	for r, floor := range m.floorLack {
		if m.bounds(r) && s.onDemand[r] < floor && s.spot[r] > m.lack[r]-floor {
			return false
		}
	}
	return s.onDemands >= m.baseLack || !m.onDemandOnSale
}

// bounds reports whether spot is held to its share of a resource, while the rest is not on
// demand. With none on sale, one that comes in plenty would rule out nearly all spot.
func (p *portions) bounds(r int) bool {
	return p.floorLack[r] > 0 && (p.onDemandOnSale || r == p.scarcest)
}

func (m *mixer) keepsPortions(s sums, r rules) bool {
	for i := range m.credit {
		if r.share && s.spot[i]+m.credit[i] < r.need[i] {
			return false
		}
	}
	return within(r.need, m.useful(s)) && m.spotFits(s) && (!r.base || s.onDemands >= m.baseLack) && (!r.floor || within(m.wholeFloor, s.onDemand))
}
