package placement

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// coreSize is about how many options an integer program is given.
const coreSize = 96

// blend returns one weight for each option that stands for all the goals.
func (m *mixer) blend() []float64 {
	const worse = 100
	weights := m.costs()
	bestTier, _, _ := m.ranks()
	for i := range weights {
		o := &m.options[i]
		weights[i] *= float64(1 + worse*(o.tier-bestTier+worse*count(o.last)))
	}
	return weights
}

// keepCore leaves the options that a good plan is likely to use, and returns the rest.
//
// If parts of machines could be bought, each resource would have a price. What a machine
// costs beyond its resources at those prices is lost by any plan that takes it. So each
// place keeps those that lose least, and its cheapest and largest in case nothing else fits.
func (m *mixer) keepCore() (rest []option) {
	if len(m.options) <= maxSizes {
		for i := range m.options {
			m.likely = append(m.likely, i)
		}
		return nil
	}
	losses, costs, places := m.losses(), m.blend(), map[place][]int{}
	for i := range m.options {
		places[m.options[i].at] = append(places[m.options[i].at], i)
	}
	kept := make([]bool, len(m.options))
	for _, members := range places {
		kept[members[0]] = true
		for r := range m.lack {
			kept[slices.MaxFunc(members, func(i, j int) int { return cmp.Compare(m.options[i].gives[r], m.options[j].gives[r]) })] = true
		}
		// A small machine loses little even at a poor price, so they are ranked both ways.
		for _, loss := range [...]func(int) float64{func(i int) float64 { return losses[i] }, func(i int) float64 { return losses[i] / costs[i] }} {
			slices.SortStableFunc(members, func(i, j int) int { return cmp.Compare(loss(i), loss(j)) })
			// Those with a limit count only if they are enough to make up the plan between them.
			left, reach := max(coreSize/2/len(places), 1), 0.0
			for _, i := range members {
				if left <= 0 && reach >= 1 {
					break
				}
				kept[i], left, reach = true, left-count(!kept[i]), reach+m.part(&m.options[i])
			}
		}
	}
	var core []option
	var coreLosses []float64
	for i, o := range m.options {
		if kept[i] || len(m.options) <= coreSize {
			m.likely, core, coreLosses = append(m.likely, len(core)), append(core, o), append(coreLosses, losses[i])
		} else {
			rest = append(rest, o)
		}
	}
	slices.SortStableFunc(m.likely, func(i, j int) int { return cmp.Compare(coreLosses[i], coreLosses[j]) })
	m.options = core
	return rest
}

// part is how much of what the pool lacks of its scarcest resource an option can give.
func (m *mixer) part(o *option) float64 {
	most := o.supply
	for _, q := range o.quotas {
		most = min(most, m.quotas[q])
	}
	return float64(most) * float64(max(o.gives[m.scarcest], 1)) / float64(m.lack[m.scarcest])
}

// losses returns what each option costs beyond what its resources are worth.
func (m *mixer) losses() []float64 {
	// dear is what it costs to fall short, against buying all of the dearest option.
	const dear, rounds = 100, 6
	weights := m.blend()
	r := rules{need: make([]int64, len(m.lack)), most: max(m.most-m.headroom, 1), rough: true}
	for a := range m.have.axes {
		r.skews[a] = 1
	}
	p := m.outline(r, func(int) bool { return true })
	p.keepSpreads()
	goal := p.weighed(weights)
	for _, got := range p.got {
		goal = append(goal, ilp.Term{Var: got, Factor: -dear * slices.Max(weights)})
	}
	// There may be a quota for each of a thousand types, of which a few bind.
	var losses []float64
	for range rounds {
		values, reduced := p.Relax(goal, mixSteps/10)
		if values == nil {
			break
		}
		losses = reduced[:len(weights)]
		if p.keepQuotas(func(terms []ilp.Term, quota float64) bool {
			for _, t := range terms {
				quota -= values[t.Var]
			}
			return quota < -closeEnough
		}) == 0 {
			break
		}
	}
	if losses != nil {
		return losses
	}
	for i := range weights {
		weights[i] /= m.have.size(m.options[i].gives)
	}
	return weights
}
