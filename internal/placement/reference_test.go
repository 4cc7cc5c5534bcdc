package placement_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A puzzle is a small new pool in plain integers. Its methods restate the rules
// of docs/placement.md, and share nothing with the package.
type puzzle struct {
	shapes []shape
	// replicas is zero when the target is need.
	replicas int
	need     [3]int
	most     int

	spreads []puzzleSpread
	spot    *placement.Spot
	// limit is the cap in thousandths, or zero.
	limit int
	// headroom is how many of most are to stay unused.
	headroom int
	// colocated keeps all machines in one domain of the last key.
	colocated bool
}

// A shape has CPUs, GiB and GPUs, and a price in thousandths.
type shape struct {
	size    [3]int
	price   int
	domains [3]int
	// kind is its instance type. Shapes of one kind are of one size.
	kind          int
	spot, soldOut bool
	// dear is set for spot that on demand undercuts, or that the share has no room for at all.
	dear bool
}

func (s shape) forSale() bool     { return !s.soldOut && !s.dear }
func (s shape) spotForSale() bool { return s.spot && s.forSale() }

type puzzleSpread struct {
	skew int
	wait bool
}

var spreadKeys = [3]string{zoneKey, "example.org/rack", "example.org/power"}

// newPuzzle draws up to nine offerings and a pool of up to ten machines.
func newPuzzle(r *rand.Rand, keys int, capacity bool) *puzzle {
	p := &puzzle{most: 10}
	if r.IntN(2) == 0 {
		p.spot = &placement.Spot{Percent: []int{0, 30, 50, 70, 100}[r.IntN(5)], OnDemandBase: r.IntN(3), Fallback: r.IntN(2) == 0}
	}
	widths := [3]int{2 + r.IntN(3), 2 + r.IntN(2), 2}
	for range 4 + r.IntN(6) {
		cpu := []int{2, 4, 8, 12, 16, 32}[r.IntN(6)]
		s := shape{size: [3]int{cpu, cpu * (2 << r.IntN(3)), r.IntN(3) * r.IntN(2)}, spot: p.spot != nil && r.IntN(2) == 0, soldOut: r.IntN(12) == 0}
		s.price = (s.size[0]*30 + s.size[1]*4 + s.size[2]*400) * (70 + r.IntN(60)) / 100
		if s.spot {
			s.price = s.price * (25 + r.IntN(50)) / 100
		}
		for k, width := range widths {
			s.domains[k] = r.IntN(width)
		}
		if s.kind = slices.IndexFunc(p.shapes, func(other shape) bool { return other.size == s.size }); s.kind < 0 {
			s.kind = len(p.shapes)
		}
		p.shapes = append(p.shapes, s)
	}
	for range keys {
		p.spreads = append(p.spreads, puzzleSpread{skew: 1 + r.IntN(2)*r.IntN(3), wait: r.IntN(2) == 0})
	}
	if capacity {
		p.need = [3]int{8 + r.IntN(72), r.IntN(2) * (16 + r.IntN(300)), r.IntN(2) * r.IntN(2) * r.IntN(5)}
	} else {
		p.replicas = 1 + r.IntN(p.most)
		p.most = p.replicas
	}
	if p.spot != nil && r.IntN(3) == 0 {
		p.spot.PercentPerType = []int{25, 34, 50}[r.IntN(3)]
	}
	if p.colocated = keys < len(spreadKeys) && r.IntN(8) == 0; capacity && r.IntN(4) == 0 {
		p.most, p.headroom = 2+r.IntN(6), 1
	}
	for i, s := range p.shapes {
		// Shapes of one kind and place would be twins, which no requirement tells apart.
		if slices.ContainsFunc(p.shapes[:i], func(other shape) bool {
			return other.kind == s.kind && other.domains == s.domains && other.spot == s.spot
		}) {
			p.shapes[i].kind = i
		}
		if capacity {
			p.shapes[i].dear = s.spot && p.spot.Percent == 0
			continue
		}
		p.shapes[i].dear = s.spot && p.spot.Fallback && slices.ContainsFunc(p.shapes, func(rival shape) bool { return p.undercuts(rival, s) })
	}
	// A cap is of interest near the least cost, on either side.
	if cost, ok := p.cheapest(p.ideal); ok && r.IntN(3) == 0 {
		p.limit = cost + r.IntN(2)*(r.IntN(cost/4+1)-cost/12)
	}
	return p
}

// undercuts reports whether the rival is on demand, in stock, in the spot shape's domain of
// every spread, and costs less.
func (p *puzzle) undercuts(rival, spot shape) bool {
	keys := len(p.spreads)
	return !rival.spot && !rival.soldOut && slices.Equal(rival.domains[:keys], spot.domains[:keys]) && rival.price < spot.price &&
		(!p.colocated || rival.domains[2] == spot.domains[2])
}

func thousandths(n int) string { return fmt.Sprintf("%d.%03d", n/1000, n%1000) }

func (p *puzzle) problem() placement.Problem {
	policy := placement.Policy{Spot: p.spot}
	for k, s := range p.spreads {
		policy.Spread = append(policy.Spread, placement.Spread{Key: spreadKeys[k], MaxSkew: s.skew, Wait: s.wait})
	}
	if p.limit > 0 {
		policy.Caps = capOf(thousandths(p.limit))
	}
	if p.colocated {
		policy.Colocate = spreadKeys[2:]
	}
	var offerings []unbounded.Offering
	for i, s := range p.shapes {
		o := offering(fmt.Sprint(i), thousandths(s.price), cpus(s.size[0]), has("memory", fmt.Sprint(s.size[1], "Gi"), gpu, fmt.Sprint(s.size[2])),
			label(spreadKeys[1], fmt.Sprint(s.domains[1])), label(spreadKeys[2], fmt.Sprint(s.domains[2])))
		o.Zone, o.InstanceType = fmt.Sprint(s.domains[0]), fmt.Sprint("kind-", s.kind)
		if s.spot {
			spot(&o)
		}
		if s.soldOut {
			soldOut(&o)
		}
		offerings = append(offerings, o)
	}
	target := replicas(p.replicas)
	if p.replicas == 0 {
		target = placement.Resources{"cpu": int64(p.need[0]) * 1000, "memory": int64(p.need[1]) * gi, gpu: int64(p.need[2])}
		// No request can name a resource of which it wants none.
		maps.DeleteFunc(target, func(_ string, amount int64) bool { return amount == 0 })
	}
	return placement.Problem{Catalog: survey(policy, one(offerings...)), Target: target, MaxMachines: p.most, Limited: p.headroom > 0, Headroom: p.headroom}
}

// counts turns offers back into a count for each shape.
func (p *puzzle) counts(offers []*placement.Offer) []int {
	counts := make([]int, len(p.shapes))
	for _, o := range offers {
		counts[o.Offering[0]-'0']++
	}
	return counts
}

type totals struct {
	machines, spot, cost int
	size, onDemand       [3]int
}

func (t *totals) add(s *shape, n int) {
	t.machines, t.cost = t.machines+n, t.cost+n*s.price
	if s.spot {
		t.spot += n
	}
	for r := range s.size {
		if t.size[r] += n * s.size[r]; !s.spot {
			t.onDemand[r] += n * s.size[r]
		}
	}
}

func (p *puzzle) totals(counts []int) (t totals) {
	for i, n := range counts {
		t.add(&p.shapes[i], n)
	}
	return t
}

func (p *puzzle) covers(t totals, without [3]int) bool {
	return t.machines >= p.replicas && t.size[0]-without[0] >= p.need[0] && t.size[1]-without[1] >= p.need[1] && t.size[2]-without[2] >= p.need[2]
}

// hasSize reports whether the fleet covers the target, and not by so much that
// it could lose any one machine.
func (p *puzzle) hasSize(counts []int, t totals) bool {
	if p.replicas > 0 || !p.covers(t, [3]int{}) {
		return t.machines == p.replicas && p.replicas > 0
	}
	for i, n := range counts {
		if n > 0 && !p.covers(t, p.shapes[i].size) {
			return true
		}
	}
	return false
}

// home is the domain of a colocated fleet, or -1.
func (p *puzzle) home(counts []int) int {
	if i := slices.IndexFunc(counts, func(n int) bool { return n > 0 }); i >= 0 && p.colocated {
		return p.shapes[i].domains[2]
	}
	return -1
}

// held returns what each domain of a spread holds of a resource, or of machines in a pool of
// replicas, and the most that one machine gives. A pool of capacity that may relax looks
// only at domains where it can buy.
func (p *puzzle) held(counts []int, k, r int) (held []int, largest int) {
	var amounts [4]int
	var exists [4]bool
	for i, s := range p.shapes {
		each := s.size[r]
		if p.replicas > 0 {
			each = 1
		}
		amounts[s.domains[k]] += counts[i] * each
		largest = max(largest, min(counts[i], 1)*each)
		if home := p.home(counts); (p.replicas > 0 || p.spreads[k].wait || s.forSale()) && (home < 0 || s.domains[2] == home) {
			exists[s.domains[k]] = true
		}
	}
	for d, amount := range amounts {
		if exists[d] {
			held = append(held, amount)
		}
	}
	return held, largest
}

// level reports whether a spread's fullest and emptiest domains are within its skew.
func (p *puzzle) level(counts []int, k int) bool {
	for r, need := range p.need {
		if held, largest := p.held(counts, k, r); need+p.replicas > 0 && len(held) > 0 && slices.Max(held)-slices.Min(held) > p.spreads[k].skew*largest {
			return false
		}
	}
	return true
}

// halved reports whether no domain, of three or more, holds over half of any resource asked for.
func (p *puzzle) halved(counts []int) bool {
	for k := range p.spreads {
		for r, need := range p.need {
			if held, _ := p.held(counts, k, r); need > 0 && len(held) >= 3 && 2*slices.Max(held) > need {
				return false
			}
		}
	}
	return true
}

// nearlyHalved is halved, but for resources of which the fleet has half as much again as it needs.
func (p *puzzle) nearlyHalved(counts []int, t totals) bool {
	for k := range p.spreads {
		for d := range 4 {
			all := true
			for r, need := range p.need {
				held, _ := p.held(counts, k, r)
				over := len(held) >= 3 && d < len(held) && 2*held[d] > need
				if need > 0 && over && 2*t.size[r] < 3*need {
					return false
				}
				all = all && (over || need == 0)
			}
			if all && p.replicas == 0 {
				return false
			}
		}
	}
	return true
}

func (p *puzzle) spotShare(machines int) int {
	return int(math.Floor(float64(max(machines-p.spot.OnDemandBase, 0)*p.spot.Percent) / 100))
}

// varied reports whether no type of spot has over one machine and over its part of the share.
func (p *puzzle) varied(counts []int) bool {
	if p.spot == nil || p.spot.PercentPerType == 0 {
		return true
	}
	var machines [9]int
	for i, s := range p.shapes {
		if !s.spot {
			continue
		}
		machines[s.kind] += counts[i]
		over := p.replicas > 0 && 100*machines[s.kind] > p.spotShare(p.replicas)*p.spot.PercentPerType
		for r, need := range p.need {
			over = over || (need > 0 && 100*100*machines[s.kind]*s.size[r] > need*p.spot.Percent*p.spot.PercentPerType)
		}
		if over && machines[s.kind] > 1 {
			return false
		}
	}
	return true
}

// keepsRules is what holds even of a pool that is short.
func (p *puzzle) keepsRules(counts []int, t totals) bool {
	for i, n := range counts {
		if home := p.home(counts); n > 0 && (!p.shapes[i].forSale() || (home >= 0 && p.shapes[i].domains[2] != home)) {
			return false
		}
	}
	for k, s := range p.spreads {
		if s.wait && !p.level(counts, k) {
			return false
		}
	}
	return t.machines <= p.most && (p.limit == 0 || t.cost <= p.limit) && p.varied(counts)
}

// safe reports whether a pool of capacity has its share on demand.
func (p *puzzle) safe(t totals) bool {
	for r, need := range p.need {
		if 100*t.onDemand[r] < need*(100-p.spot.Percent) {
			return false
		}
	}
	return true
}

// fits allows the compromises that the policy allows. A pool of capacity may be short of its
// base, if it has no spot or no machine is sold on demand.
func (p *puzzle) fits(counts []int, t totals) bool {
	switch {
	case !p.hasSize(counts, t) || !p.keepsRules(counts, t):
		return false
	case p.spot == nil:
		return true
	case p.replicas == 0:
		home := p.home(counts)
		onSale := slices.ContainsFunc(p.shapes, func(s shape) bool { return !s.spot && s.forSale() && (home < 0 || s.domains[2] == home) })
		return p.safe(t) && (t.machines-t.spot >= p.spot.OnDemandBase || t.spot == 0 || !onSale)
	}
	return t.spot == p.spotShare(t.machines) || (p.spot.Fallback && t.spot < p.spotShare(t.machines))
}

// surelyFits is fits, with no fleet that the manual leaves the pool free to refuse: one that
// covers spot's part on demand without fallback, or does without a domain that a spread waits for.
func (p *puzzle) surelyFits(counts []int, t totals) bool {
	if p.replicas > 0 || !p.fits(counts, t) {
		return p.fits(counts, t)
	}
	for k, s := range p.spreads {
		if held, _ := p.held(counts, k, 0); s.wait && len(held) > 0 && slices.Min(held) == 0 && !p.halved(counts) {
			return false
		}
	}
	if p.spot == nil || p.spot.Fallback {
		return true
	}
	for r, need := range p.need {
		if 100*(t.size[r]-t.onDemand[r]) < need*p.spot.Percent {
			return false
		}
	}
	return true
}

// meetsPolicy allows no compromise, except fallback when no spot is for sale. In a pool of
// capacity the price decides how far it falls back.
func (p *puzzle) meetsPolicy(counts []int, t totals) bool {
	switch {
	case !p.fits(counts, t) || !p.even(counts) || !p.nearlyHalved(counts, t) || t.machines > p.most-p.headroom:
		return false
	case p.spot == nil:
		return true
	case p.replicas == 0:
		return t.machines-t.spot >= p.spot.OnDemandBase
	}
	return t.spot == p.spotShare(t.machines) || !slices.ContainsFunc(p.shapes, shape.spotForSale)
}

// ideal is what a pool must match: it meets the policy by the strictest reading.
func (p *puzzle) ideal(counts []int, t totals) bool {
	// A colocated pool prefers a home in which no domain of a spread is closed.
	closed := func(s shape) bool {
		return !s.forSale() && s.domains[2] == p.home(counts) && len(p.spreads) > 0 && p.replicas == 0
	}
	return p.meetsPolicy(counts, t) && p.surelyFits(counts, t) && p.halved(counts) && !slices.ContainsFunc(p.shapes, closed)
}

func (p *puzzle) even(counts []int) bool {
	for k := range p.spreads {
		if !p.level(counts, k) {
			return false
		}
	}
	return true
}

// undercutsShare reports whether the fleet's one compromise is to fall back, and that
// costs less than any fleet with the full share.
func (p *puzzle) undercutsShare(counts []int, t totals, least int) bool {
	return p.replicas > 0 && p.fits(counts, t) && p.even(counts) && t.cost < least
}

// cheapest tries every fleet, and returns the least cost of those that pass.
func (p *puzzle) cheapest(passes func([]int, totals) bool) (cost int, found bool) {
	cost = math.MaxInt
	counts := make([]int, len(p.shapes))
	var try func(from int, t totals)
	try = func(from int, t totals) {
		if passes(counts, t) {
			cost, found = t.cost, true
		}
		for i := from; i < len(p.shapes) && t.machines < p.most; i++ {
			s, more := &p.shapes[i], t
			if more.add(s, 1); !s.forSale() || more.cost >= cost {
				continue
			}
			counts[i]++
			try(i, more)
			counts[i]--
		}
	}
	try(0, totals{})
	return cost, found
}

// cheapestFirst is the baseline: one machine at a time, the cheapest that keeps
// every spread and the spot share. For capacity, that is the cheapest for what
// it gives of what is missing.
func (p *puzzle) cheapestFirst() (cost int, found bool) {
	counts := make([]int, len(p.shapes))
	for t := p.totals(counts); !p.covers(t, [3]int{}); t = p.totals(counts) {
		best, bestPrice := -1, math.Inf(1)
		for i, s := range p.shapes {
			useful := float64(min(p.replicas, 1))
			for r, need := range p.need {
				if missing := need - t.size[r]; missing > 0 {
					useful += float64(min(s.size[r], missing)) / float64(need)
				}
			}
			counts[i]++
			if price := float64(s.price) / useful; s.forSale() && price < bestPrice && p.mayPassThrough(counts) {
				best, bestPrice = i, price
			}
			counts[i]--
		}
		if best < 0 {
			return 0, false
		}
		counts[best]++
	}
	t := p.totals(counts)
	return t.cost, p.ideal(counts, t)
}

func (p *puzzle) mayPassThrough(counts []int) bool {
	t := p.totals(counts)
	if !p.even(counts) || (p.replicas == 0 && t.spot > 0 && (!p.safe(t) || t.machines-t.spot < p.spot.OnDemandBase)) {
		return false
	}
	if p.replicas > 0 && p.spot != nil && slices.ContainsFunc(p.shapes, shape.spotForSale) {
		final := max(t.machines, p.replicas)
		if t.spot > p.spotShare(final) || t.machines-t.spot > final-p.spotShare(final) {
			return false
		}
	}
	return p.keepsRules(counts, t)
}
