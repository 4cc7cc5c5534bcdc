package placement

import "slices"

// sequence orders the best plan's machines so that the pool is as balanced as
// it can be after any number of them. It returns indexes of options.
func (s *search) sequence() []int {
	type lot struct {
		option, left int
		at           place
	}
	var open []lot
	for i, n := range s.best.counts {
		if n > 0 {
			open = append(open, lot{option: i, left: n, at: s.options[i].at})
		}
	}
	var order []int
	var outlook outlook
	for pool := s.have.clone(); len(open) > 0; {
		outlook.update(pool)
		// A pool of capacity has no final count to earn the share by.
		early := count(s.size == 0 && pool.spot != nil && pool.spots >= pool.spot.share(pool.size+1))
		best, bestKey := -1, worstKey
		for slot := range open {
			e, kind := outlook.at(&open[slot].at), count(open[slot].at.spot)
			if bestKey.lower(int(e.waiting), early*kind, int(e.lean), outlook.gaps[kind], int(e.crowd)) {
				best = slot
			}
		}
		l := &open[best]
		order = append(order, l.option)
		pool.add(l.at)
		if l.left--; l.left == 0 {
			open = slices.Delete(open, best, best+1)
		}
	}
	return s.endOnNeeded(order)
}

// endOnNeeded sees to it that only the last launch covers the target, since a
// pool stops launching then. A plan for capacity may hold machines that only the
// spread or the spot share calls for.
func (s *search) endOnNeeded(order []int) []int {
	spare := s.spare(s.best)
	for slot, i := range slices.Backward(order) {
		if !within(s.options[i].gives, spare) {
			return append(slices.Delete(order, slot, slot+1), i)
		}
	}
	return order
}
