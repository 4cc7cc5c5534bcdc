package placement

import (
	"maps"
	"slices"
)

// maxSpreads is the most spreads that a policy can have.
const maxSpreads = 4

// A layout is the spread and spot rules, resolved against what is on offer.
type layout struct {
	axes []axis
	// spot is nil when there is no share to keep.
	spot *Spot
}

// An axis is one spread and its domains.
type axis struct {
	Spread
	domains []string
	index   map[string]int32
}

func newAxis(s Spread, domains map[string]int32) axis {
	a := axis{Spread: s, domains: slices.Sorted(maps.Keys(domains)), index: domains}
	for i, domain := range a.domains {
		a.index[domain] = int32(i)
	}
	return a
}

// A place is all that a layout sees of a machine.
type place struct {
	// domains has, for each axis, an index into its domains or one of the
	// values below.
	domains [maxSpreads]int32
	spot    bool
}

const (
	// stray is for a machine that lacks the axis's label.
	stray = -1
	// ignored is for one whose domain is not balanced against the others.
	ignored = -2
)

func (l *layout) place(o *Offer) place {
	at := place{spot: o.Spot && l.spot != nil}
	for i := range l.axes {
		name := o.Domain(l.axes[i].Key)
		domain, ok := l.axes[i].index[name]
		switch {
		case name == "":
			domain = stray
		case !ok:
			domain = ignored
		}
		at.domains[i] = domain
	}
	return at
}

// findDomains gives each spread the values of its key among the offerings that
// fit, whether or not they can be bought at the moment.
func (c *Catalog) findDomains() {
	for _, s := range c.policy.Spread[:min(len(c.policy.Spread), maxSpreads)] {
		s.MaxSkew = max(s.MaxSkew, 1)
		domains := map[string]int32{}
		for _, cl := range c.classes {
			for _, o := range cl.offers {
				if domain := o.Domain(s.Key); domain != "" && o.listing.obstacle > unlabelled {
					domains[domain] = 0
				}
			}
		}
		c.axes = append(c.axes, newAxis(s, domains))
	}
}

// layout returns the rules for a pool that has these machines. A domain that
// only they show still counts, since its class may be back in a moment, unless
// the policy has plainly moved on from them.
func (c *Catalog) layout(have census) *layout {
	l := &layout{axes: slices.Clone(c.axes), spot: c.policy.Spot}
	for i, a := range c.axes {
		var domains map[string]int32
		for _, kind := range have {
			domain := kind.offer.Domain(a.Key)
			if _, listed := a.index[domain]; listed || domain == "" || !c.policy.mayWant(kind.offer) {
				continue
			}
			if domains == nil {
				domains = maps.Clone(a.index)
			}
			domains[domain] = 0
		}
		if domains != nil {
			l.axes[i] = newAxis(a.Spread, domains)
		}
	}
	return l
}

func (p *Policy) mayWant(o *Offer) bool {
	return p.admits(o) && slices.ContainsFunc(p.Classes, func(s Selector) bool { return s.Name == "" || s.Name == o.Class })
}

// A census groups machines by their offer, in order of first appearance. A
// thousand machines usually have a handful of offers between them.
type census []kind

type kind struct {
	offer *Offer
	count int
}

func takeCensus(offers []*Offer) census {
	var c census
	index := map[*Offer]int{}
	for _, o := range offers {
		i, seen := index[o]
		if !seen {
			i, index[o] = len(c), len(c)
			c = append(c, kind{offer: o})
		}
		c[i].count++
	}
	return c
}

// sum adds up one resource.
func (c census) sum(name string) (total int64) {
	for _, k := range c {
		total += k.offer.Allocatable[name] * int64(k.count)
	}
	return total
}
