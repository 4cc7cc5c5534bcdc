package placement

import (
	"math"
	"slices"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// A mixer looks for the best machines to add to a pool of capacity.
//
// A greedy plan comes first, which keeps the rules that are never broken. Integer programs
// then find how much of the target can be had, which of the other rules can be kept with
// it, and the cheapest plan that keeps those. README.md has the reasons.
type mixer struct {
	shelf
	portions
	have *balance
	// headroom is Problem's.
	headroom int
	confined confinement
	// wasLevel is set if the pool kept its spreads until the fresh machines came.
	wasLevel bool

	// goals are weights by option. Each matters only among the plans that do best on
	// those before it.
	goals [][]float64

	// These make programs much larger and seldom bind, so each is set only once a plan has
	// shown the need. tight rules out a plan that could lose any one machine and still cover
	// the target. halved has the resources of which no domain is to hold over half.
	tight  bool
	halved []int

	// likely has the options in the order in which a good plan is likely to use them.
	likely []int
	best   []int
	// steps is the work that is left.
	steps int
}

// rules are what a plan must do, beside keeping the shelf's bounds.
type rules struct {
	// need is how much it must give that is of use.
	need []int64
	// skews are multiples of each axis's maxSkew, or zero for any skew.
	skews [maxSpreads]int
	// mend holds every domain to that, and not only those that the plan buys in.
	mend bool
	// base and floor make up the on-demand machines' number, and all of their share.
	base, floor bool
	halve       bool
	// share leaves to spot all that the spot share calls for.
	share bool
	most  int
	// rough takes the unit of skew for granted.
	rough bool
}

const (
	// mixSteps bounds one plan, at about a tenth of a second. A search is left
	// fewestSteps however much the others took.
	mixSteps    = 90_000_000
	fewestSteps = 1_500_000
	// handful is how many options at a time are tried beside those of the best plan.
	handful = 16
	// closeEnough is the share of its cost that a plan may leave on the table. Proving the
	// last of it takes most of the work.
	closeEnough = 0.001
	// widest is the greatest multiple of maxSkew that is tried where a spread must relax.
	widest = 64
)

// An effort is the most that one search takes, and whether it is an ilp.Goal's Sweep.
type effort struct {
	steps int
	sweep bool
}

var wide, narrow, thorough = effort{14_000_000, true}, effort{fewestSteps, true}, effort{4_000_000, false}

// planCapacity returns the machines to buy, in the order of their launch.
func (p *Problem) planCapacity(have census, stock shelf) []*Offer {
	m := &mixer{shelf: stock, headroom: p.Headroom, steps: mixSteps}
	if rule := p.Catalog.policy.Spot; rule != nil && rule.Percent == 0 {
		m.options = slices.DeleteFunc(m.options, func(o option) bool { return o.Spot })
	}
	m.have, m.confined = p.buying(have, m.options)
	m.portions = m.have.portions(&m.shelf)
	if p.Fresh > 0 {
		before := m.have.balance(p.Target, takeCensus(p.Have[:len(p.Have)-p.Fresh]))
		m.wasLevel = before.faults(before.ends().largest)[leaning] == 0
		m.resume(m.have, before)
	}
	m.priceBySize()
	m.options = m.have.narrow(m.purse.filter(m.options), m.lack, p.Catalog.policy.variety(p.Target, nil))
	if m.tiered() {
		// Otherwise the price sees to it.
		m.options = p.withoutDearSpot(m.options)
	}
	if len(m.options) == 0 || m.most == 0 {
		return nil
	}

	rest := m.keepCore()
	m.search()
	// What was left out of the core may still add to a plan that is short.
	m.options = append(m.options, rest...)
	var plan []*Offer
	for i, n := range m.greedy(m.best) {
		plan = append(plan, slices.Repeat([]*Offer{m.options[i].Offer}, n)...)
	}
	return m.have.sequence(p.polish(plan, m.options))
}

// A confinement has, for each spread that waits for a closed domain, the resource of which
// the others stay at half of the target, as they would if it were open; and otherwise -1.
type confinement [maxSpreads]int

// buying returns the balance by which a pool buys. A relaxed spread leaves out the domains in
// which little or nothing can be bought: to stay near them would take a few huge machines.
func (p *Problem) buying(have census, options []option) (b *balance, confined confinement) {
	l := p.Catalog.layout(have)
	var closed [maxSpreads]bool
	for i, a := range l.axes {
		open := map[string]int32{}
		for j := range options {
			if domain := options[j].Domain(a.Key); domain != "" && !options[j].limited() {
				open[domain] = 0
			}
		}
		if closed[i] = a.Wait && len(open) < len(a.domains); !a.Wait {
			l.axes[i] = newAxis(a.Spread, open)
		}
	}
	b = l.balance(p.Target, have)
	for i := range confined {
		if confined[i] = -1; closed[i] && p.Catalog.halves(b, i) {
			confined[i] = scarcest(b.target, options)
		}
	}
	return b, confined
}

// priceBySize gives each unpriced option its share of the target as a price, so
// that the plan which overshoots least is the cheapest.
func (m *mixer) priceBySize() {
	for i := range m.options {
		if o := &m.options[i]; o.Price == nil {
			o.price = m.have.size(o.gives)
		}
	}
}

func (m *mixer) tiered() bool {
	return slices.ContainsFunc(m.options, func(o option) bool { return o.tier != m.options[0].tier })
}

// costs returns each option's price as a multiple of the lowest in its currency. Of plans
// at one price, that with fewer machines, or more spot, comes out a hair cheaper.
func (m *mixer) costs() []float64 {
	const hair = 1e-5
	cheapest := map[int]float64{}
	for i := range m.options {
		if o := &m.options[i]; o.price > 0 && (cheapest[o.currency] == 0 || o.price < cheapest[o.currency]) {
			cheapest[o.currency] = o.price
		}
	}
	return m.weigh(func(o *option) float64 {
		cost := float64(hair * float64(2-count(o.at.spot)))
		if o.price > 0 {
			cost += o.price / cheapest[o.currency]
		}
		return cost
	})
}

// setGoals puts the fewest offers marked Last first, then the better tiers, then the price.
func (m *mixer) setGoals() {
	costs := m.costs()
	bestTier, _, currencies := m.ranks()
	add := func(factor func(*option) int) {
		weights := m.weigh(func(o *option) float64 { return float64(factor(o)) })
		for i := range weights {
			// To count machines would have the pool buy the largest.
			weights[i] *= costs[i]
		}
		m.goals = append(m.goals, weights)
	}
	m.goals = [][]float64{m.weigh(func(o *option) float64 { return float64(count(o.last)) })}
	add(func(o *option) int { return o.tier - bestTier })
	for _, currency := range currencies {
		add(func(o *option) int { return count(o.currency == currency) })
	}
}

// search leaves the best plan that it can find in best.
func (m *mixer) search() {
	m.setGoals()
	first := m.greedy(nil)
	if m.strict && !m.spotOnSale {
		m.creditOnDemand()
	}
	for {
		m.best = first
		m.cheapen(m.settle())
		switch r := m.heavy(m.best); {
		case !m.tight && m.loose(m.best):
			m.tight = true
		case m.credit == nil && (m.strict || m.tiered()) && m.fallsBack(m.best):
			m.creditOnDemand()
		case r >= 0 && !slices.Contains(m.halved, r):
			m.halved = append(m.halved, r)
		default:
			return
		}
	}
}

// settle returns the rules that can be kept together, and leaves a plan that keeps them in best.
func (m *mixer) settle() rules {
	kept := rules{need: m.lack, most: m.most}
	for a := range m.have.axes {
		kept.skews[a] = count(m.have.axes[a].Wait)
	}
	wishes, all := m.wishes(), kept
	all.mend = m.wasLevel
	for _, wish := range wishes {
		wish[0](&all)
	}
	if m.find(all) {
		return all
	}
	mended := kept
	mended.mend, mended.need = true, make([]int64, len(m.lack))
	if kept.mend = m.wasLevel && m.find(mended); !m.find(kept) {
		kept.need = m.reach(kept)
	}
	for _, wish := range wishes {
		for _, amend := range wish {
			tried := kept
			if amend(&tried); m.find(tried) {
				kept = tried
				break
			}
		}
	}
	return kept
}

// wishes lists the rules that a plan keeps if it can, in order. Each comes with what to
// settle for instead.
func (m *mixer) wishes() (wishes [][]func(*rules)) {
	add := func(amend ...func(*rules)) { wishes = append(wishes, amend) }
	add(func(r *rules) { r.base = true })
	add(func(r *rules) { r.floor = true })
	for a := range m.have.axes {
		var skews []func(*rules)
		for skew := 1; skew <= widest; skew *= 2 {
			skews = append(skews, func(r *rules) { r.skews[a] = skew })
		}
		add(skews...)
	}
	add(func(r *rules) { r.halve = true })
	add(func(r *rules) { r.most = m.most - m.headroom }, func(r *rules) { r.most = m.most - min(m.headroom, 1) })
	add(func(r *rules) { r.share = true })
	return wishes
}

// find reports whether some plan keeps the rules, and then leaves one in best.
func (m *mixer) find(r rules) bool {
	if m.keeps(m.best, r) {
		return true
	}
	p, keeps := m.program(r, 0, nil), func(counts []int) bool { return m.keeps(counts, r) }
	// The first will do.
	goal := ilp.Goal{Terms: p.weighed(m.blend()), Below: math.Inf(1), Margin: math.MaxFloat64}
	return m.solve(p, goal, wide, keeps) || m.solve(p, goal, thorough, keeps)
}

// reach leaves in best the plan that gives most of the target, and returns how much that is.
func (m *mixer) reach(r rules) []int64 {
	worth := func(counts []int) (total float64) {
		for i, amount := range m.useful(m.sums(counts)) {
			total += float64(amount) / float64(max(m.lack[i], 1))
		}
		return total
	}
	r.need = make([]int64, len(m.lack))
	p := m.program(r, 0, nil)
	for _, effort := range [...]effort{wide, thorough} {
		goal := ilp.Goal{Terms: p.worth(), Below: -worth(m.best), Ratio: closeEnough, Margin: sameScore}
		m.solve(p, goal, effort, func(counts []int) bool { return m.keeps(counts, r) && worth(counts) > worth(m.best) })
	}
	return m.useful(m.sums(m.best))
}

// cheapen pursues each goal in turn: with all options, then with a handful at a time, where
// a step goes much further, and last with all again and no corner cut.
func (m *mixer) cheapen(r rules) {
	for g, weights := range m.goals {
		pursue := func(few []int, effort effort) {
			if best := score(weights, m.best); best > 0 {
				p := m.program(r, g, few)
				m.solve(p, ilp.Goal{Terms: p.weighed(weights), Below: best, Ratio: closeEnough}, effort, func(counts []int) bool { return m.keeps(counts, r) })
			}
		}
		if len(m.options) > handful {
			pursue(nil, wide)
			for few := range slices.Chunk(m.likely[:min(len(m.likely), 2*coreSize)], handful) {
				if m.steps > 0 {
					pursue(few, narrow)
				}
			}
		}
		pursue(nil, thorough)
	}
}

// solve puts each better solution that passes the test in best, and reports whether there was one.
func (m *mixer) solve(p *recipe, goal ilp.Goal, effort effort, test func(counts []int) bool) (found bool) {
	const patience = 6
	goal.Steps, goal.Sweep, goal.Patience = max(min(m.steps, effort.steps), fewestSteps), effort.sweep, patience
	goal.Accept = func(solution []float64) bool {
		counts := p.counts(solution)
		if !test(counts) {
			return false
		}
		m.best, found = counts, true
		return true
	}
	steps, _ := p.Minimize(goal)
	m.steps -= steps
	return found
}
