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

// ChooseLikely is Choose among the offerings that are likeliest to work. It
// returns the problem as it was then posed.
//
// One launch of a larger batch still goes to the best of the others. Should it
// work, the signs against its like are gone, and the next batch is cheap again.
func ChooseLikely(p Problem, risks Risks) (Problem, Choice) {
	plain := Choose(p)
	i := slices.IndexFunc(plain.Launch, func(o *Offer) bool { return risks[o.Key] > 0 })
	if i < 0 {
		return p, plain
	}
	for _, level := range risks.Levels() {
		likely := p
		likely.Limits = risks.Within(level, p.Limits)
		if probe := plain.Launch[i].Key; len(plain.Launch) >= probedBatch && risks[probe] > level {
			likely.Limits[probe] = Limit{Max: 1, Reason: "failures of offerings like it"}
		}
		c := Choose(likely)
		safe := slices.ContainsFunc(c.Launch, func(o *Offer) bool { return risks[o.Key] <= level })
		// To spend the cap on what is likely would leave the pool short for good.
		if safe && (c.Shortage == nil || c.Shortage.Reason != ReasonCostCapReached || plain.Shortage != nil) {
			c.Shortage = plain.Shortage
			return likely, c
		}
	}
	return p, plain
}

// probedBatch is the smallest batch that can spare a launch for a probe.
const probedBatch = 3
