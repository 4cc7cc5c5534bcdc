package placement

import (
	"math"
	"slices"
)

// A filler is a cart for a pool of capacity.
type filler struct {
	cart
	mixer *mixer
	sums  sums
	costs []float64
}

// greedy adds to a plan the machine that looks best next, for as long as one is of use. What
// it adds keeps the rules that are never broken.
func (m *mixer) greedy(from []int) []int {
	f := &filler{cart: m.cart(), mixer: m, sums: m.sums(nil), costs: m.costs()}
	take := func(i int) {
		f.take(i)
		f.sums.add(&m.options[i], 1)
		m.have.add(m.options[i].at, m.options[i].gives, 1)
	}
	for i, n := range from {
		for range n {
			take(i)
		}
	}
	for !f.covered() && f.size < m.most {
		best := f.next()
		if best < 0 {
			break
		}
		take(best)
	}
	for i, n := range f.counts {
		m.have.add(m.options[i].at, m.options[i].gives, -n)
	}
	return f.counts
}

// wanted returns what an on-demand machine is wanted for, and whether the share calls for one.
func (f *filler) wanted() (amounts []int64, due bool) {
	for r, floor := range f.mixer.floorLack {
		amounts = append(amounts, max(floor-f.sums.onDemand[r], 0))
	}
	if slices.Max(amounts) > 0 {
		return amounts, true
	}
	return f.short, f.sums.onDemands < f.mixer.baseLack
}

// next returns the option to take, or -1.
func (f *filler) next() int {
	m := f.mixer
	onDemand, due := f.wanted()
	slots := m.most - f.size
	if slots > m.headroom {
		slots -= m.headroom
	}
	best, bestKey := -1, [5]float64{math.Inf(1)}
	for i := range f.options {
		o, wanted := &f.options[i], onDemand
		if o.at.spot {
			wanted = f.short
		}
		if (o.at.spot && due && m.onDemandOnSale) || (!o.at.spot && !due && m.strict) {
			continue
		}
		worth, slow := 0.0, false
		for r, want := range wanted {
			if want > 0 {
				worth += float64(min(o.gives[r], want)) / float64(want)
			}
			slow = slow || o.gives[r]*int64(slots) < f.short[r]
		}
		// If the machines that may still be bought would not add up, size comes before price.
		key := [...]float64{float64(count(o.last)), 0, 0, float64(o.tier), f.costs[i] / worth}
		if slow {
			key[1] = 1 / worth
		}
		if worth == 0 || slices.Compare(key[:], bestKey[:]) >= 0 || !f.canTake(i) || m.have.blockedOn(o.at, o.gives, m.confined) >= 0 {
			continue
		}
		for a := range m.have.axes {
			key[2] += m.have.over(a, o.at, o.gives)
		}
		if slices.Compare(key[:], bestKey[:]) < 0 && f.fits(o) {
			best, bestKey = i, key
		}
	}
	return best
}

func (f *filler) fits(o *option) bool {
	f.sums.add(o, 1)
	defer f.sums.add(o, -1)
	return f.mixer.spotFits(f.sums)
}

// blockedOn returns a waiting axis that has no room for the machine, or -1.
func (b *balance) blockedOn(at place, gives []int64, confined confinement) int {
	for a := range b.axes {
		if !b.axes[a].Wait {
			continue
		}
		if r, d := confined[a], at.domains[a]; b.over(a, at, gives) > 0 || (r >= 0 && d >= 0 && b.held[a][r][d]+gives[r] > b.target[r]/2) {
			return a
		}
	}
	return -1
}

// sequence orders a plan so that the pool is as balanced as it can be after any number of its
// machines. On-demand and large ones come early, which leaves the later passes, each of which
// plans afresh, the small ones to adjust with. The balance is left with the machines in it.
func (b *balance) sequence(plan []*Offer) (order []*Offer) {
	type lot struct {
		option
		left int
	}
	var open []lot
	spare := make([]int64, len(b.names))
	for _, k := range takeCensus(plan) {
		open = append(open, lot{option{Offer: k.offer, at: b.place(k.offer), gives: k.offer.Allocatable.of(b.names)}, k.count})
	}
	for len(open) > 0 {
		best, bestKey := -1, [5]float64{math.Inf(1)}
		for i := range open {
			l := &open[i]
			key := [...]float64{0, 0, float64(count(l.at.spot)), b.crowd(l.at), -b.size(l.gives)}
			for a := range b.axes {
				key[count(!b.axes[a].Wait)] += b.over(a, l.at, l.gives)
			}
			if slices.Compare(key[:], bestKey[:]) < 0 {
				best, bestKey = i, key
			}
		}
		l := &open[best]
		order = append(order, l.Offer)
		b.add(l.at, l.gives, 1)
		if l.left--; l.left == 0 {
			open = slices.Delete(open, best, best+1)
		}
	}

	// Only the last launch may cover the target, since a pool stops launching then. A plan
	// may hold machines that only the spread or the spot share calls for.
	for r := range spare {
		spare[r] = b.total[r] - b.target[r]
	}
	for i, o := range slices.Backward(order) {
		if !within(o.Allocatable.of(b.names), spare) {
			return append(slices.Delete(order, i, i+1), o)
		}
	}
	return order
}
