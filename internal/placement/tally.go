package placement

import (
	"fmt"
	"slices"
)

// maxSpreads is the most spreads that a policy can have.
const maxSpreads = 4

// A place is all that spread and spot rules see of a machine.
type place struct {
	// domains has an index into each axis's domains, or outside.
	domains [maxSpreads]int32
	spot    bool
}

// outside is the domain of a machine that has none of an axis's domains.
const outside = -1

func (c *Catalog) place(o *Offer) place {
	at := place{spot: o.Spot && c.policy.Spot != nil}
	for i := range c.axes {
		domain, ok := c.axes[i].index[o.Domain(c.axes[i].Key)]
		if !ok {
			domain = outside
		}
		at.domains[i] = int32(domain)
	}
	return at
}

// A tally counts machines by place.
type tally struct {
	catalog    *Catalog
	size, spot int
	counts     [maxSpreads][]int
	strays     [maxSpreads]int
}

func newTally(c *Catalog, offers []*Offer) *tally {
	t := &tally{catalog: c}
	for i := range c.axes {
		t.counts[i] = make([]int, len(c.axes[i].domains))
	}
	for _, o := range offers {
		t.add(c.place(o), 1)
	}
	return t
}

func (t *tally) add(at place, n int) {
	t.size += n
	if at.spot {
		t.spot += n
	}
	for i := range t.catalog.axes {
		if d := at.domains[i]; d == outside {
			t.strays[i] += n
		} else {
			t.counts[i][d] += n
		}
	}
}

// crowd is how many machines share the place's domain on an axis. To be outside
// is worse than any crowd.
func (t *tally) crowd(axis int, at place) int {
	if at.domains[axis] == outside {
		return t.size + 1
	}
	return t.counts[axis][at.domains[axis]]
}

// describeLean says how the machines break an axis's spread, if they do.
func (t *tally) describeLean(i int) string {
	a, counts := &t.catalog.axes[i], t.counts[i]
	if len(counts) > 0 {
		if most, least := slices.Max(counts), slices.Min(counts); most-least > a.MaxSkew {
			return fmt.Sprintf("%s %s has %d machines and %s has %d, which is past maxSkew %d; the pool rebalances when it can",
				a.Key, a.domains[slices.Index(counts, most)], most, a.domains[slices.Index(counts, least)], least, a.MaxSkew)
		}
	}
	if t.strays[i] > 0 {
		return fmt.Sprintf("%d of %d machines have no %s that the pool's classes offer", t.strays[i], t.size, a.Key)
	}
	return ""
}
