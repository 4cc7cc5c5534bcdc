package placement

import (
	"maps"
	"slices"
)

// An outcome is a pool as it will be with a plan carried out.
type outcome struct {
	// Problem has the plan among what it has and is billed for, and out of its limits.
	Problem
	names []string
	// spare is what the pool has beyond its target, which may be less than nothing.
	spare []int64
}

func (p Problem) after(planned []*Offer) *outcome {
	p.Have, p.Billed, p.Limits = slices.Concat(p.Have, planned), slices.Concat(p.Billed, planned), spendLimits(p.Limits, planned)
	e, have := &outcome{Problem: p, names: p.Target.names()}, takeCensus(p.Have)
	for _, name := range e.names {
		e.spare = append(e.spare, have.sum(name)-p.Target[name])
	}
	return e
}

// spendLimits returns the limits as they stand after some launches.
func spendLimits(limits map[Key]Limit, launches []*Offer) map[Key]Limit {
	limits = maps.Clone(limits)
	for _, k := range takeCensus(launches) {
		for _, key := range [...]Key{k.offer.Key, {Class: k.offer.Class}} {
			if limit, ok := limits[key]; ok {
				limit.Max -= k.count
				limits[key] = limit
			}
		}
	}
	return limits
}

// spares reports whether the pool would have its size without the machine.
func (e *outcome) spares(o *Offer) bool { return within(o.Allocatable.of(e.names), e.spare) }

func (e *outcome) useful(o *Offer) bool {
	for r, name := range e.names {
		if e.spare[r] < 0 && o.Allocatable[name] > 0 {
			return true
		}
	}
	return false
}

// bars say which rule keeps a pool that is short from one more machine.
type bars struct {
	axes []axis
	// blockedOn returns a waiting axis that has no room for it, or -1.
	blockedOn func(*Offer) int
	// emptiest returns the domain that an axis waits for.
	emptiest func(axis int) int
	// typeFits reports whether the spot share has room for it.
	typeFits func(*Offer) bool
	types    *variety
}

func (e *outcome) bars(options []option) bars {
	have, stock := takeCensus(e.Have), shelf{options: measure(slices.Clone(options), e.names)}
	b := bars{types: e.Catalog.policy.variety(e.Target, have)}
	if e.replicas() {
		pool := e.Catalog.layout(have).tally(have)
		s := &search{have: pool, size: int(min(e.Target[Machines], unlimited)), onDemandFirst: stock.onSale(false)}
		b.axes = pool.axes
		b.blockedOn = func(o *Offer) int { return pool.blockedOn(pool.place(o)) }
		b.emptiest = func(axis int) int {
			return slices.Index(pool.scales[axis].counts, slices.Min(pool.scales[axis].counts))
		}
		b.typeFits = func(o *Offer) bool { return s.typeFits(pool.size+1, pool.spots+count(o.Spot), o.Spot) }
		return b
	}
	for _, spare := range e.spare {
		stock.lack = append(stock.lack, max(-spare, 0))
	}
	pool, confined := e.buying(have, stock.options)
	parts := pool.portions(&stock)
	due := parts.baseLack > 0 || slices.Max(parts.floorLack) > 0
	b.axes, b.emptiest = pool.axes, pool.emptiest
	b.blockedOn = func(o *Offer) int { return pool.blockedOn(pool.place(o), o.Allocatable.of(e.names), confined) }
	b.typeFits = func(o *Offer) bool {
		if r := parts.scarcest; o.Spot && pool.spot != nil {
			return !due || (!parts.onDemandOnSale && o.Allocatable[e.names[r]] <= stock.lack[r]-parts.floorLack[r])
		}
		return due || !parts.strict
	}
	return b
}

// diagnose says what keeps the pool from taking one more machine.
func (e *outcome) diagnose() Shortage {
	// The search saw neither what the cap rules out nor what had a stand-in.
	options, _ := e.allowed()
	bars := e.bars(options)
	if e.replicas() {
		options = e.withoutDearSpot(options)
	}
	options = slices.DeleteFunc(options, func(o option) bool { return !e.useful(o.Offer) })
	switch most := e.maxMachines(); {
	case len(options) == 0:
		return e.whyNone(e.useful, e.describeLack())
	case e.replicas() || len(e.Have) < most:
	case e.Limited:
		return shortage(ReasonLimitReached, "limits.maxReplicas leaves the pool %d machines, and they do not add up to the size: "+
			"add a class with larger ones, replace small ones, or ask for less", most)
	default:
		return shortage(ReasonNothingFits, "the size takes more than %d machines of the offerings that fit: add a class with larger ones, or ask for less", most)
	}

	rightType := func(o *Offer) bool { return e.useful(o) && bars.typeFits(o) && bars.types.room(o) > 0 }
	var cheapest *option
	blocked := -1
	for i := range options {
		o := &options[i]
		if !rightType(o.Offer) {
			continue
		}
		if axis := bars.blockedOn(o.Offer); axis >= 0 {
			blocked = max(blocked, axis)
		} else if cheapest == nil || o.price < cheapest.price {
			cheapest = o
		}
	}
	switch {
	case cheapest != nil && !e.finalPurse().affords(cheapest.Offer):
		return e.pastCap(cheapest.Offer)
	case cheapest != nil:
		return shortage(ReasonNothingFits, "the offerings that fit do not add up to the size")
	case blocked >= 0:
		return e.whyLopsided(&bars.axes[blocked], bars.emptiest(blocked), options, rightType)
	}
	return e.whyNotOfType(bars, options)
}

// whyNotOfType explains a pool that could buy only what its spot share has no room for.
func (e *outcome) whyNotOfType(bars bars, options []option) Shortage {
	rule := e.Catalog.policy.Spot
	full := slices.IndexFunc(options, func(o option) bool { return bars.typeFits(o.Offer) })
	if (full < 0 && options[0].Spot) || (full >= 0 && rule.Fallback) {
		why := e.whyNone(func(o *Offer) bool { return e.useful(o) && !o.Spot }, "on-demand offering")
		why.Message = "the rest of the pool must be on-demand, and " + why.Message
		return why
	}
	const must = "the rest of the pool must be spot, since spot.fallback is false, and "
	if full >= 0 {
		return shortage(ReasonSpotUnavailable, must+"every type of spot on sale, such as %s, has all that spot.maxPercentPerType of %d allows: add types, or raise that",
			options[full].instanceType, rule.PercentPerType)
	}
	return shortage(ReasonSpotUnavailable, must+"%s", e.whyNone(func(o *Offer) bool { return e.useful(o) && o.Spot }, "spot offering").Message)
}

func (p *Problem) pastCap(next *Offer) Shortage {
	return shortage(ReasonCostCapReached, "one more machine (%s, at %s) would take the pool past maxHourlyCost of %s: raise the cap, or ask for less",
		next.Key, next.Price, p.Catalog.policy.cap())
}

func (e *outcome) describeLack() string {
	if e.replicas() {
		return "offering"
	}
	return "offering with " + e.names[slices.IndexFunc(e.spare, func(amount int64) bool { return amount < 0 })]
}

// whyLopsided explains why the emptiest domain of an axis cannot be filled.
func (e *outcome) whyLopsided(a *axis, emptiest int, options []option, wanted func(*Offer) bool) Shortage {
	domain := a.domains[emptiest]
	there := func(o *Offer) bool { return wanted(o) && o.Domain(a.Key) == domain }

	why := "whatever can be bought there would break another spread"
	if !slices.ContainsFunc(options, func(o option) bool { return there(o.Offer) }) {
		why = e.whyNone(there, "offering there of the kind that is needed").Message
	}
	return shortage(ReasonSpreadUnsatisfiable, "the spread over %s waits for a machine in %s, and %s; whenUnsatisfiable: Relax would buy elsewhere",
		a.Key, domain, why)
}
