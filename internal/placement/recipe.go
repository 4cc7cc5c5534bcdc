package placement

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// A recipe is a mixer's rules as linear constraints.
type recipe struct {
	model
	*mixer
	rules
	// scale has the most that an option gives of each resource. All amounts are in
	// that unit, or bytes would drown the other factors of a row.
	scale []float64
	// got is how much of each resource the plan gives that is of use.
	got []ilp.Var
}

// maxSizes is the most sizes of a largest machine that a recipe tells apart.
const maxSizes = 10

// program returns the constraints for pursuing a goal, with those before it held where they
// are. If a few options are given, it has only those and the best plan's.
func (m *mixer) program(r rules, goal int, few []int) *recipe {
	scores := make([]float64, goal)
	for g := range scores {
		scores[g] = score(m.goals[g], m.best)
	}
	p := m.outline(r, func(i int) bool {
		for g, weights := range m.goals[:goal] {
			if scores[g] == 0 && weights[i] > 0 {
				return false
			}
		}
		for a := range m.have.axes {
			if r.skews[a] > 0 && m.have.astray(m.options[i].at, a) {
				return false
			}
		}
		return few == nil || m.best[i] > 0 || slices.Contains(few, i)
	})
	p.keepQuotas(nil)
	p.keepPortions()
	p.keepSpreads()
	if m.tight {
		p.keepTight()
	}
	for g, score := range scores {
		if score > 0 {
			p.AtMost(score, p.weighed(m.goals[g])...)
		}
	}
	return p
}

// outline returns a recipe with only the rules that decide what each resource is worth.
func (m *mixer) outline(r rules, test func(option int) bool) *recipe {
	p := &recipe{model: m.model(test), mixer: m, rules: r}
	p.AtMost(float64(r.most), p.where(either)...)
	p.keepCap()
	for i, lack := range m.lack {
		most := int64(1)
		for j := range m.options {
			most = max(most, m.options[j].gives[i])
		}
		p.scale = append(p.scale, float64(most))
		p.got = append(p.got, p.Add(ilp.Real, p.units(i, r.need[i]), p.units(i, lack)))
		p.keepUseful(i, either, 0)
		if m.floorLack[i] > 0 {
			p.keepUseful(i, onDemand, lack-m.floorLack[i])
		}
	}
	return p
}

func either(*option) bool     { return true }
func isSpot(o *option) bool   { return o.at.spot }
func onDemand(o *option) bool { return !o.at.spot }

func (p *recipe) has(option int) bool {
	_, found := slices.BinarySearchFunc(p.takes, option, func(t take, i int) int { return t.option - i })
	return found
}

func (p *recipe) units(r int, amount int64) float64 { return float64(amount) / p.scale[r] }

func (p *recipe) weighed(weights []float64) []ilp.Term {
	return p.sum(func(i int) float64 { return weights[i] })
}

// given returns how much of a resource the options that pass the test give. More than is
// needed from one machine is of no use, and saying so tightens the bounds.
func (p *recipe) given(r int, needed int64, test func(*option) bool) []ilp.Term {
	return p.sum(func(i int) float64 {
		o := &p.options[i]
		return p.units(r, min(o.gives[r], needed)*int64(count(test(o))))
	})
}

// keepUseful counts no more of a resource than some options give, and the others' part.
func (p *recipe) keepUseful(r int, test func(*option) bool, others int64) {
	if needed := p.lack[r] - others; needed > 0 {
		p.AtLeast(-p.units(r, others), with(p.given(r, needed, test), term(-1, p.got[r]))...)
	}
}

// worth returns terms that are least when the plan gives most of what is lacking.
func (p *recipe) worth() (terms []ilp.Term) {
	for r, lack := range p.lack {
		if lack > 0 {
			terms = append(terms, ilp.Term{Var: p.got[r], Factor: -1 / p.units(r, lack)})
		}
	}
	return terms
}

// keepPortions is the mixer's useful, spotFits and keepsPortions as constraints.
func (p *recipe) keepPortions() {
	short := !within(p.lack, p.need)
	for r, lack := range p.lack {
		if p.credit != nil && (p.strict || p.share) {
			p.keepUseful(r, isSpot, p.credit[r])
		}
		if whole := p.wholeFloor[r]; p.floor && whole > 0 && (short || whole != p.floorLack[r]) {
			p.AtLeast(p.units(r, whole), p.given(r, whole, onDemand)...)
		}
		if factor, slack, binds := p.pace(r); binds && short {
			p.AtLeast(-slack/p.scale[r]/factor, with(p.given(r, lack, onDemand), ilp.Term{Var: p.got[r], Factor: -1 / factor})...)
		}
		if floor := p.floorLack[r]; short && p.bounds(r) {
			met := p.Add(ilp.Decisive, 0, 1)
			p.AtLeast(0, with(p.given(r, floor, onDemand), ilp.Term{Var: met, Factor: -p.units(r, floor)})...)
			p.AtMost(p.units(r, lack-floor), with(p.given(r, maxAmount, isSpot), term(-p.most, met))...)
		}
	}
	switch base := min(p.baseLack, maxPlan+1); {
	case base == 0:
	case p.base:
		p.AtLeast(float64(base), p.where(onDemand)...)
	case p.onDemandOnSale:
		buysSpot := p.Add(ilp.Decisive, 0, 1)
		p.AtMost(0, with(p.where(isSpot), term(-p.most, buysSpot))...)
		p.AtLeast(0, with(p.where(onDemand), term(-base, buysSpot))...)
	}
}

// largest returns a variable that is at most what the plan's largest machine gives of a
// resource, or else the given amount. It adds up a step for each size that the plan reaches.
func (p *recipe) largest(r int, atLeast int64) ilp.Var {
	if p.rough {
		return p.Add(ilp.Real, 0, p.units(r, max(atLeast, p.lack[r]/20)))
	}
	var sizes []int64
	for _, i := range p.likely {
		if size := p.options[i].gives[r]; p.has(i) && size > atLeast && len(sizes) < maxSizes && !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	slices.Sort(sizes)
	unit := p.Add(ilp.Real, p.units(r, atLeast), max(p.units(r, atLeast), 1))
	steps, below := []ilp.Term{term(1, unit)}, atLeast
	for _, size := range sizes {
		reached := p.Add(ilp.Real, 0, 1)
		p.AtLeast(0, with(p.where(func(o *option) bool { return o.gives[r] >= size }), term(-1, reached))...)
		steps, below = append(steps, ilp.Term{Var: reached, Factor: -p.units(r, size-below)}), size
	}
	p.AtMost(p.units(r, atLeast), steps...)
	return unit
}

// keepSpreads is the mixer's level as constraints.
func (p *recipe) keepSpreads() {
	b, units := p.have, map[int]ilp.Var{}
	for a, axis := range b.axes {
		// A domain that is past maxSkew already may stay so, if it gets nothing.
		used := map[int]ilp.Var{}
		for r, held := range b.held[a] {
			added := make([][]ilp.Term, len(held))
			for _, t := range p.takes {
				if o := &p.options[t.option]; o.at.domains[a] >= 0 {
					added[o.at.domains[a]] = append(added[o.at.domains[a]], ilp.Term{Var: t.v, Factor: p.units(r, o.gives[r])})
				}
			}
			for d, has := range held {
				if p.halves(a, r, p.rules) && len(added[d]) > 0 {
					p.AtMost(p.units(r, max(b.target[r]/2-has, 0)), added[d]...)
				}
			}
			if p.skews[a] == 0 || len(held) < 2 {
				continue
			}
			if _, ok := units[r]; !ok {
				units[r] = p.largest(r, b.ends().largest[r])
			}
			least, skew := p.units(r, b.ends().least[a][r]), min(p.skews[a]*axis.MaxSkew, maxPlan)
			floor := term(-1, p.Add(ilp.Real, least, least+float64(p.mixer.most)))
			for d, has := range held {
				p.AtLeast(-p.units(r, has), with(added[d], floor)...)
				if len(added[d]) == 0 && !p.mend {
					continue
				}
				top := with(added[d], floor, term(-skew, units[r]))
				excess := max(p.units(r, has)-least-float64(float64(skew)*p.units(r, b.ends().largest[r])), 0)
				if p.mend {
					excess = 0
				} else if excess > 0 {
					top = append(top, ilp.Term{Var: p.used(used, a, d), Factor: excess})
				}
				p.AtMost(excess-p.units(r, has), top...)
			}
		}
	}
}

// used returns a variable that is 1 if the plan buys in a domain.
func (p *recipe) used(known map[int]ilp.Var, axis, d int) ilp.Var {
	if _, ok := known[d]; !ok {
		known[d] = p.Add(ilp.Decisive, 0, 1)
		p.AtMost(0, with(p.where(func(o *option) bool { return int(o.at.domains[axis]) == d }), term(-p.mixer.most, known[d]))...)
	}
	return known[d]
}

// keepTight has the plan fall short of some resource without its largest machine.
func (p *recipe) keepTight() {
	// margin is wider than the solver's tolerance.
	const margin = 1e-3
	var choices []ilp.Term
	for r, lack := range p.lack {
		if lack > 0 {
			short := p.Add(ilp.Decisive, 0, 1)
			p.AtMost(p.units(r, lack)-margin+float64(p.mixer.most), with(p.given(r, maxAmount, either), term(-1, p.largest(r, 0)), term(p.mixer.most, short))...)
			choices = append(choices, term(1, short))
		}
	}
	p.AtLeast(1, choices...)
}
