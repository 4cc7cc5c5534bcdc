package placement

import (
	"fmt"
	"slices"
)

// A tally counts machines by place, and measures how far they are from the
// layout's rules.
type tally struct {
	*layout
	size, spots int
	scales      [maxSpreads]scale
}

// A scale weighs the domains of one axis against each other.
//
// Its lean is the sum, over all pairs of domains, of how far their difference
// passes maxSkew. With maxSkew 1, (2,2,1) leans 0, (3,3,0) leans 4 and (5,1,0)
// leans 7: when one zone is out of stock, the lean still balances the others.
// A stray counts for more than a machine in any domain can.
type scale struct {
	skew   int
	counts []int
	// atMost[n] is how many domains have n machines or fewer. Past its end, all.
	atMost []int
	strays int
	lean   int
}

func (l *layout) tally(have census) *tally {
	t := &tally{layout: l}
	for i, a := range l.axes {
		t.scales[i] = scale{skew: a.MaxSkew, counts: make([]int, len(a.domains))}
	}
	for _, k := range have {
		t.addMany(l.place(k.offer), k.count)
	}
	return t
}

func (t *tally) clone() *tally {
	c := *t
	for i := range t.axes {
		c.scales[i].counts, c.scales[i].atMost = slices.Clone(t.scales[i].counts), slices.Clone(t.scales[i].atMost)
	}
	return &c
}

func (t *tally) addMany(at place, n int) {
	for range n {
		t.add(at)
	}
}

func (t *tally) add(at place) {
	t.size++
	t.spots += count(at.spot)
	for i := range t.axes {
		s, d := &t.scales[i], at.domains[i]
		s.lean += s.adding(d)
		s.strays += count(d == stray)
		if d >= 0 {
			if s.counts[d] == len(s.atMost) {
				s.atMost = append(s.atMost, len(s.counts))
			}
			s.atMost[s.counts[d]]--
			s.counts[d]++
		}
	}
}

func (t *tally) remove(at place) {
	t.size--
	t.spots -= count(at.spot)
	for i := range t.axes {
		s, d := &t.scales[i], at.domains[i]
		s.lean += s.removing(d)
		s.strays -= count(d == stray)
		if d >= 0 {
			s.counts[d]--
			s.atMost[s.counts[d]]++
		}
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// upTo is how many domains have at most n machines.
func (s *scale) upTo(n int) int {
	switch {
	case n < 0:
		return 0
	case n >= len(s.atMost):
		return len(s.counts)
	}
	return s.atMost[n]
}

// above is how many domains have more than n machines.
func (s *scale) above(n int) int { return len(s.counts) - s.upTo(n) }

// adding is the change in lean from one more machine in the domain.
func (s *scale) adding(d int32) int {
	if d < 0 {
		return count(d == stray) * len(s.counts)
	}
	return s.upTo(s.counts[d]-s.skew) - s.above(s.counts[d]+s.skew)
}

// removing is the change in lean from one machine fewer in the domain.
func (s *scale) removing(d int32) int {
	if d < 0 {
		return -count(d == stray) * len(s.counts)
	}
	return s.above(s.counts[d]-1+s.skew) - s.upTo(s.counts[d]-1-s.skew)
}

// full reports whether one more machine would put the domain past maxSkew.
func (s *scale) full(d int32) bool { return d >= 0 && s.upTo(s.counts[d]-s.skew) > 0 }

// over reports whether the domain is past maxSkew.
func (s *scale) over(d int32) bool { return d >= 0 && s.upTo(s.counts[d]-s.skew-1) > 0 }

// thin reports whether one machine fewer would put another domain past maxSkew.
func (s *scale) thin(d int32) bool { return d >= 0 && s.above(s.counts[d]-1+s.skew) > 0 }

// lean is the sum of the leans of all axes.
func (t *tally) lean() (total int) {
	for i := range t.axes {
		total += t.scales[i].lean
	}
	return total
}

// leanAdding is the change in lean from one more machine.
func (t *tally) leanAdding(at place) (all int) {
	for i := range t.axes {
		all += t.scales[i].adding(at.domains[i])
	}
	return all
}

func (t *tally) leanRemoving(at place) (all int) {
	for i := range t.axes {
		all += t.scales[i].removing(at.domains[i])
	}
	return all
}

// blockedOn returns a waiting axis that has no room at the place, or -1.
func (t *tally) blockedOn(at place) int {
	for i := range t.axes {
		if t.axes[i].Wait && t.scales[i].full(at.domains[i]) {
			return i
		}
	}
	return -1
}

// gap is how many machines are of the wrong capacity type.
func (t *tally) gap() int { return t.gapAfter(0, false) }

// gapAfter is the gap with n more machines of one type. n may be negative.
func (t *tally) gapAfter(n int, spot bool) int {
	if t.spot == nil {
		return 0
	}
	gap := t.spots + n*count(spot) - t.spot.share(t.size+n)
	return max(gap, -gap)
}

// describeLean says how the machines break an axis's spread, if they do.
func (t *tally) describeLean(i int) string {
	a, s := &t.axes[i], &t.scales[i]
	if len(s.counts) > 0 {
		if most, least := slices.Max(s.counts), slices.Min(s.counts); most-least > a.MaxSkew {
			return fmt.Sprintf("%s %s has %d machines and %s has %d, which is past maxSkew %d",
				a.Key, a.domains[slices.Index(s.counts, most)], most, a.domains[slices.Index(s.counts, least)], least, a.MaxSkew)
		}
	}
	if s.strays > 0 {
		return describeStrays(s.strays, t.size, a.Key)
	}
	return ""
}

func describeStrays(strays, size int, key string) string {
	return fmt.Sprintf("%d of %d machines have no label %s to spread over", strays, size, key)
}

// describeStrays says how many of the machines are in no domain of an axis, if any are.
func (l *layout) describeStrays(have census, axis int) string {
	if t := l.tally(have); t.scales[axis].strays > 0 {
		return describeStrays(t.scales[axis].strays, t.size, l.axes[axis].Key)
	}
	return ""
}
