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
		best, bestKey := -1, worstKey
		for slot := range open {
			e, kind := outlook.at(&open[slot].at), count(open[slot].at.spot)
			if bestKey.lower(int(e.waiting), int(e.lean), outlook.gaps[kind], int(e.crowd), 0) {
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
	return order
}
