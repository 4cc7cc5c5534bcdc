package placement

import (
	"maps"
	"slices"
)

// Risks count, for each candidate that has not failed itself, the signs that it
// would: failures of others in its zone, of its type and so on.
type Risks map[Key]int

// Levels returns the risks that occur, lowest first, with zero among them.
func (r Risks) Levels() []int {
	levels := append(slices.Collect(maps.Values(r)), 0)
	slices.Sort(levels)
	return slices.Compact(levels)
}

// Within returns the limits with every offering shut out that is riskier than the
// level, or that waits for the untried ones.
func (r Risks) Within(level int, limits Limits) Limits {
	out := make(Limits, len(limits)+len(r))
	for key, limit := range limits {
		if limit.Last {
			limit.Max = 0
		}
		out[key] = limit
	}
	for key, risk := range r {
		if _, limited := out[key]; !limited && risk > level {
			out[key] = Limit{Reason: "failures of offerings like it"}
		}
	}
	return out
}

// Odds are what the failures so far say about the next launches.
type Odds struct {
	Risks Risks
	// Premium is the most that a surer plan may cost, as a multiple of the cheapest.
	// Zero is no bound.
	Premium float64
}

// ChooseLikely is Choose among the offerings that are likeliest to work. It
// returns the problem as it was then posed.
//
// One launch of a larger batch still goes to the best of the others. Should it
// work, the signs against its like are gone, and the next batch is cheap again.
func ChooseLikely(p Problem, odds Odds) (Problem, Choice) {
	plain, risks := Choose(p), odds.Risks
	i := slices.IndexFunc(plain.Launch, func(o *Offer) bool { return risks[o.Key] > 0 })
	if i < 0 {
		return p, plain
	}
	probe := plain.Launch[i].Key
	// A class that is held back as a whole may take a long time to fail.
	_, slow := p.Limits[Key{Class: probe.Class}]
	for _, level := range risks.Levels() {
		likely := p
		likely.Limits = risks.Within(level, p.Limits)
		if len(plain.Launch) >= probedBatch && risks[probe] > level && !slow {
			likely.Limits[probe] = Limit{Max: 1, Reason: "failures of offerings like it"}
		}
		c := Choose(likely)
		safe := slices.ContainsFunc(c.Launch, func(o *Offer) bool { return risks[o.Key] <= level })
		// To spend the cap on what is likely would leave the pool short for good.
		if safe && (c.Shortage == nil || c.Shortage.Reason != ReasonCostCapReached || plain.Shortage != nil) && (slow || !c.Exceeds(odds.Premium, plain)) {
			c.Shortage = plain.Shortage
			return likely, c
		}
	}
	return p, plain
}

// Exceeds reports whether the plan costs more than that multiple of another, and
// would go on doing so. One that only falls back from spot is traded back later.
func (c Choice) Exceeds(premium float64, other Choice) bool {
	plan, base := c.Plan(), other.Plan()
	spot := func(o *Offer) bool { return o.Spot }
	if premium == 0 || len(base) == 0 || base[0].Price == nil || (c.Shortage == nil) != (other.Shortage == nil) {
		return false
	}
	if slices.ContainsFunc(base, spot) && len(slices.DeleteFunc(c.Plan(), spot)) > len(slices.DeleteFunc(other.Plan(), spot)) {
		return false
	}
	currency := base[0].Price.Currency
	return Spend(plan, currency).InexactFloat64() > premium*Spend(base, currency).InexactFloat64()
}

// Only puts off the launches that fail the test.
func (c Choice) Only(test func(*Offer) bool) Choice {
	var now, later []*Offer
	for _, o := range c.Launch {
		if test(o) {
			now = append(now, o)
		} else {
			later = append(later, o)
		}
	}
	c.Launch, c.later, c.Later = now, append(later, c.later...), c.Later+len(later)
	return c
}

// probedBatch is the smallest batch that can spare a launch for a probe.
const probedBatch = 3
