package placement

import "math"

// An outlook is a tally's answers about one more machine, tabled by domain and
// capacity type. A plan weighs every place at every step, and there are far
// fewer domains than places.
type outlook struct {
	// effects are by axis, and then by domain, counted from ignored.
	effects [][]effect
	// gaps are by count(spot).
	gaps [2]int
	// leastLean is a change in lean that no place does better than.
	leastLean int
}

// An effect is what one more machine would meet and do.
type effect struct {
	// lean is the change in lean, and waiting its part on spreads that wait.
	lean, waiting int32
	// crowd is how many machines share its domains.
	crowd int32
	// blocks counts the spreads that wait and have no room for it.
	blocks int32
}

// update fills the tables from the tally as it is now.
func (o *outlook) update(t *tally) {
	if o.effects == nil {
		o.effects = make([][]effect, len(t.axes))
	}
	o.leastLean = 0
	for i := range t.axes {
		s, effects, least := &t.scales[i], o.effects[i][:0], int32(0)
		for d := int32(ignored); int(d) < len(s.counts); d++ {
			e := effect{lean: int32(s.adding(d))}
			if d >= 0 {
				e.crowd = int32(s.counts[d])
			}
			if t.axes[i].Wait {
				e.waiting, e.blocks = e.lean, int32(count(s.full(d)))
			}
			effects, least = append(effects, e), min(least, e.lean)
		}
		o.effects[i], o.leastLean = effects, o.leastLean+int(least)
	}
	o.gaps = [2]int{t.gapAfter(1, false), t.gapAfter(1, true)}
}

// at adds up the effects of a machine at the place.
func (o *outlook) at(p *place) (sum effect) {
	for i, effects := range o.effects {
		e := &effects[p.domains[i]-ignored]
		sum = effect{sum.lean + e.lean, sum.waiting + e.waiting, sum.crowd + e.crowd, sum.blocks + e.blocks}
	}
	return sum
}

// A sortKey is compared from its first element on.
type sortKey [5]int

var worstKey = sortKey{math.MaxInt}

// lower takes on the given key if that comes before it, and reports whether so.
func (k *sortKey) lower(a, b, c, d, e int) bool {
	if a > k[0] || (a == k[0] && (b > k[1] || (b == k[1] && (c > k[2] || (c == k[2] && (d > k[3] || (d == k[3] && e >= k[4]))))))) {
		return false
	}
	*k = sortKey{a, b, c, d, e}
	return true
}
