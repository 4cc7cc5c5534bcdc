package placement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// The machines of a colocated pool share one value of each of its keys. Those values,
// as text, are the pool's home.

// HomeOf returns the offer's values for the colocated keys, or "" if it lacks one.
func (p *Policy) HomeOf(o *Offer) string {
	values := make([]string, len(p.Colocate))
	for i, key := range p.Colocate {
		if values[i] = o.Domain(key); values[i] == "" {
			return ""
		}
	}
	return strings.Join(values, "/")
}

// Home returns the one to which the catalog is confined, or "".
func (c *Catalog) Home() string { return c.home }

// Within returns a catalog that sells only in one home, or in all for "".
func (c *Catalog) Within(home string) *Catalog {
	if c = cmp.Or(c.whole, c); home == "" {
		return c
	}
	part := c.without(func(o *Offer) bool { return c.policy.HomeOf(o) != home })
	part.home, part.whole = home, c
	return part
}

// InZone returns a catalog that sells only there.
func (c *Catalog) InZone(zone string) *Catalog {
	return c.without(func(o *Offer) bool { return o.Domain(unbounded.LabelZone) != zone })
}

func (c *Catalog) without(away func(*Offer) bool) *Catalog {
	part := *c
	part.classes, part.axes = nil, nil
	part.Candidates = slices.DeleteFunc(slices.Clone(c.Candidates), away)
	for _, whole := range c.classes {
		cl := *whole
		cl.offers = slices.DeleteFunc(slices.Clone(cl.offers), away)
		part.classes = append(part.classes, &cl)
	}
	part.findDomains()
	return &part
}

// Lists reports whether an offering in the home fits the template, in stock or not; or might,
// since a class cannot be seen.
func (c *Catalog) Lists(home string) bool {
	c = cmp.Or(c.whole, c)
	return len(c.Missing) > 0 || slices.ContainsFunc(c.classes, func(cl *class) bool {
		return cl.unusable.Reason != "" || slices.ContainsFunc(cl.offers, func(o *Offer) bool {
			return o.listing.obstacle > unlabelled && c.policy.HomeOf(o) == home
		})
	})
}

// settle confines the problem of a colocated pool to where its machines are, and reports
// whether it has yet to find a home.
func (p *Problem) settle() (homeless bool) {
	c := p.Catalog
	if len(c.policy.Colocate) > 0 && c.home == "" && len(p.Have) > 0 {
		p.Catalog = c.Within(c.policy.HomeOf(p.Have[0]))
	}
	return len(c.policy.Colocate) > 0 && p.Catalog.home == "" && len(c.Candidates) > 0
}

// maxHomes bounds the homes that one choice weighs, best first, before it takes one that is short.
const maxHomes = 8

// chooseHome returns the best of the choices in each home.
func (p Problem) chooseHome() Choice {
	whole := p.Catalog
	var homes []string
	for _, open := range [...]bool{true, false} {
		for _, o := range whole.Candidates {
			_, _, limited := p.limit(o)
			if home := whole.policy.HomeOf(o); limited != open && !slices.Contains(homes, home) {
				homes = append(homes, home)
			}
		}
	}
	var best Choice
	var bestMerit []float64
	for i, home := range homes {
		if i >= maxHomes && (best.Shortage == nil || !p.replicas()) {
			break
		}
		p.Catalog = whole.Within(home)
		c := Choose(p)
		if merit := p.merit(c.Plan()); i == 0 || slices.Compare(merit, bestMerit) < 0 {
			best, bestMerit = c, merit
		}
	}
	return best
}

// merit orders the plans of different homes, as Choose does those of one.
func (p *Problem) merit(plan []*Offer) []float64 {
	const short, last, rules = 0, 1, 2
	merit, after := make([]float64, rules), p.after(plan)
	for r, name := range after.names {
		merit[short] += float64(max(-after.spare[r], 0)) / float64(max(p.Target[name], 1))
	}
	have := takeCensus(after.Have)
	if l := p.Catalog.layout(have); p.replicas() {
		merit = append(merit, float64(l.tally(have).lean()), float64(l.tally(have).gap()))
	} else {
		b := l.balance(p.Target, have)
		f := b.faults(b.ends().largest)
		merit = append(merit, f[exposed], f[leaning], f[lopsided], float64(count(len(after.Have) > p.maxMachines()-p.Headroom)))
	}
	tier, price := 0, 0.0
	for _, o := range plan {
		_, limit, _ := p.limit(o)
		merit[last] += float64(count(limit.Last))
		tier, price = max(tier, o.listing.tier), price+o.listing.price
	}
	return append(merit, float64(tier), price)
}
