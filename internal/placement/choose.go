package placement

import (
	"maps"
	"slices"
)

// A Limit holds launches back from an offering, or a class, that has failed.
type Limit struct {
	// Max is how many launches it may take: 0 while it cools, 1 for a probe.
	Max int
	// Last puts it after everything that has not been tried.
	Last bool
	// Reason is for messages.
	Reason string
}

// A Problem is a pool that may need machines.
type Problem struct {
	Catalog *Catalog
	Target  Resources
	// Have counts toward Target, spread and the spot share.
	Have []*Offer
	// Billed is every machine that costs money, Have included.
	Billed []*Offer
	// Room is the most launches for now. The whole deficit is planned whatever
	// it is.
	Room   int
	Limits map[Key]Limit
}

// A Choice is what to buy.
type Choice struct {
	// Launch holds at most Room offers.
	Launch []*Offer
	// Later counts the machines that are planned beyond Room.
	Later int
	// Shortage is nil when the plan covers the target.
	Shortage *Shortage
}

const maxPlan = 1100

// deficit returns what Have lacks of Target.
func (p *Problem) deficit() Resources {
	lack := Resources{}
	for name, want := range p.Target {
		for _, o := range p.Have {
			want -= o.Allocatable[name]
		}
		if want > 0 {
			lack[name] = want
		}
	}
	return lack
}

// Choose plans the machines that the pool lacks.
func Choose(p Problem) Choice {
	lack := p.deficit()
	if len(lack) == 0 {
		return Choice{}
	}
	c := p.Catalog
	t := newTally(c, p.Have)
	limits := maps.Clone(p.Limits)
	billed := slices.Clone(p.Billed)
	var plan []*Offer
	var choice Choice
	for len(lack) > 0 && len(plan) < maxPlan {
		var best *Offer
		var bestScore [4]int
		why := Shortage{}
		limit := c.policy.cap()
		var left Money
		if limit != nil {
			left.Amount = limit.Amount.Sub(spend(billed, limit.Currency))
		}
		n := max(int(p.Target[Machines]), t.size+1)
		var least [maxSpreads]int
		for i := range c.axes {
			if len(t.counts[i]) > 0 {
				least[i] = slices.Min(t.counts[i])
			}
		}
	next:
		for _, o := range c.Candidates {
			var score [4]int
			for _, k := range []Key{o.Key, {Class: o.Class}} {
				if l, ok := limits[k]; ok && l.Max <= 0 {
					continue next
				} else if l.Last {
					score[2] = 1
				}
			}
			useful := false
			for name := range lack {
				useful = useful || o.Allocatable[name] > 0
			}
			if !useful {
				continue
			}
			if limit != nil && o.Price.Amount.GreaterThan(left.Amount) {
				why = shortage(ReasonCostCapReached, "another machine would pass maxHourlyCost of %s: raise it, or ask for less", limit)
				continue
			}
			at := c.place(o)
			for i, a := range c.axes {
				if over := t.crowd(i, at) + 1 - least[i] - a.MaxSkew; over > 0 && a.Wait {
					why = shortage(ReasonSpreadUnsatisfiable, "another machine would pass maxSkew over %s", a.Key)
					continue next
				} else if over > 0 {
					score[0] += over
				}
			}
			if s := c.policy.Spot; s != nil {
				if o.Spot && t.spot >= s.share(n) {
					continue
				}
				if !o.Spot && t.size-t.spot >= n-s.share(n) {
					if !s.Fallback {
						why = shortage(ReasonSpotUnavailable, "no spot capacity can be bought, and spot.fallback is false")
						continue
					}
					score[1] = 1
				}
			}
			if best == nil || slices.Compare(score[:], bestScore[:]) < 0 {
				best, bestScore = o, score
			}
		}
		if best == nil {
			if why.Reason == "" {
				why = p.whyNone(func(*Offer) bool { return true })
			}
			choice.Shortage = &why
			break
		}
		plan, billed = append(plan, best), append(billed, best)
		t.add(c.place(best), 1)
		for _, k := range []Key{best.Key, {Class: best.Class}} {
			if l, ok := limits[k]; ok {
				l.Max--
				limits[k] = l
			}
		}
		for name := range lack {
			if lack[name] -= best.Allocatable[name]; lack[name] <= 0 {
				delete(lack, name)
			}
		}
	}
	now := min(len(plan), max(p.Room, 0))
	choice.Launch, choice.Later = plan[:now], len(plan)-now
	return choice
}
