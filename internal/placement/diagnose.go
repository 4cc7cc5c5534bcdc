package placement

import (
	"maps"
	"slices"
)

// diagnose says what keeps a plan from taking one more machine.
func (p *Problem) diagnose(b *basket, planned []*Offer) Shortage {
	useful := func(o *Offer) bool {
		for r, name := range b.names {
			if b.short[r] > 0 && o.Allocatable[name] > 0 {
				return true
			}
		}
		return false
	}
	// The search saw neither what the cap rules out nor what had a stand-in.
	rest := *p
	rest.Limits = spendLimits(p.Limits, planned)
	options, _ := rest.options()
	options = slices.DeleteFunc(options, func(o option) bool { return !useful(o.Offer) })
	if len(options) == 0 {
		return rest.whyNone(useful, p.describeLack(b))
	}
	if len(planned) >= b.most {
		return shortage(ReasonNothingFits, "the size takes more than %d machines of the offerings that fit: add a class with larger ones, or ask for less",
			b.have.size+b.most)
	}

	rightType := func(o *Offer) bool { return useful(o) && b.typeFits(b.pool.place(o)) }
	var cheapest *option
	blocked := -1
	for i := range options {
		o := &options[i]
		if !rightType(o.Offer) {
			continue
		}
		if axis := b.pool.blockedOn(b.pool.place(o.Offer)); axis >= 0 {
			blocked = max(blocked, axis)
		} else if cheapest == nil || o.price < cheapest.price {
			cheapest = o
		}
	}
	switch {
	case cheapest != nil && !b.purse.affords(cheapest.Offer):
		return p.pastCap(cheapest.Offer)
	case cheapest == nil && blocked >= 0:
		return rest.whyLopsided(b.pool, blocked, rightType)
	case options[0].Spot:
		why := rest.whyNone(func(o *Offer) bool { return useful(o) && !o.Spot }, "on-demand offering")
		why.Message = "the rest of the pool must be on-demand, and " + why.Message
		return why
	}
	why := rest.whyNone(func(o *Offer) bool { return useful(o) && o.Spot }, "spot offering")
	return shortage(ReasonSpotUnavailable, "the rest of the pool must be spot, since spot.fallback is false, and %s", why.Message)
}

func (p *Problem) pastCap(next *Offer) Shortage {
	return shortage(ReasonCostCapReached, "one more machine (%s, at %s) would take the pool past maxHourlyCost of %s: raise the cap, or ask for less",
		next.Key, next.Price, p.Catalog.policy.cap())
}

func (p *Problem) describeLack(b *basket) string {
	if p.replicas() {
		return "offering"
	}
	return "offering with " + b.names[slices.IndexFunc(b.short, func(amount int64) bool { return amount > 0 })]
}

// spendLimits returns the limits as they stand after some launches.
func spendLimits(limits map[Key]Limit, launches []*Offer) map[Key]Limit {
	limits = maps.Clone(limits)
	for _, o := range launches {
		for _, key := range [...]Key{o.Key, {Class: o.Class}} {
			if limit, ok := limits[key]; ok {
				limit.Max--
				limits[key] = limit
			}
		}
	}
	return limits
}

// whyLopsided explains why the emptiest domain of an axis cannot be filled.
func (p *Problem) whyLopsided(pool *tally, axis int, wanted func(*Offer) bool) Shortage {
	a, counts := &pool.axes[axis], pool.scales[axis].counts
	domain := a.domains[slices.Index(counts, slices.Min(counts))]
	there := func(o *Offer) bool { return wanted(o) && o.Domain(a.Key) == domain }

	why := "whatever can be bought there would break another spread"
	if options, _ := p.options(); !slices.ContainsFunc(options, func(o option) bool { return there(o.Offer) }) {
		why = p.whyNone(there, "offering there of the kind that is needed").Message
	}
	return shortage(ReasonSpreadUnsatisfiable, "the spread over %s waits for a machine in %s, and %s; whenUnsatisfiable: Relax would buy elsewhere",
		a.Key, domain, why)
}
