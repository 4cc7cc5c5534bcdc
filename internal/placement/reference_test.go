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
}

// A shape has CPUs, GiB and GPUs, and a price in thousandths.
type shape struct {
	size          [3]int
	price         int
	domains       [3]int
	spot, soldOut bool
	// dear is set for spot that on demand undercuts.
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
	for i, s := range p.shapes {
		p.shapes[i].dear = s.spot && p.spot.Fallback && slices.ContainsFunc(p.shapes, func(rival shape) bool { return p.undercuts(rival, s) })
	}
	// A cap is of interest near the least cost, on either side.
	if cost, ok := p.cheapest(p.meetsPolicy); ok && r.IntN(3) == 0 {
		p.limit = cost + r.IntN(2)*(r.IntN(cost/4+1)-cost/12)
	}
	return p
}

// undercuts reports whether the rival is on demand, in stock and in the spot shape's
// domain of every spread, and some number of it costs less and gives as much of the target.
func (p *puzzle) undercuts(rival, spot shape) bool {
	keys := len(p.spreads)
	if rival.spot || rival.soldOut || !slices.Equal(rival.domains[:keys], spot.domains[:keys]) {
		return false
	}
	for n := 1; n*rival.price < spot.price; n++ {
		enough := true
		for r, amount := range spot.size {
			enough = enough && (p.need[r] == 0 || n*rival.size[r] >= min(amount, p.need[r]))
		}
		if enough {
			return true
		}
	}
	return false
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
	var offerings []unbounded.Offering
	for i, s := range p.shapes {
		o := offering(fmt.Sprint(i), thousandths(s.price), cpus(s.size[0]), has("memory", fmt.Sprint(s.size[1], "Gi"), gpu, fmt.Sprint(s.size[2])),
			label(spreadKeys[1], fmt.Sprint(s.domains[1])), label(spreadKeys[2], fmt.Sprint(s.domains[2])))
		o.Zone = fmt.Sprint(s.domains[0])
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
	return placement.Problem{Catalog: survey(policy, one(offerings...)), Target: target, MaxMachines: p.most}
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
	size                 [3]int
}

func (p *puzzle) totals(counts []int) (t totals) {
	for i, n := range counts {
		s := &p.shapes[i]
		t.machines, t.cost = t.machines+n, t.cost+n*s.price
		if s.spot {
			t.spot += n
		}
		for r := range s.size {
			t.size[r] += n * s.size[r]
		}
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

// skew is the difference between a spread's fullest and emptiest domain. A pool
// of capacity that may relax looks only at domains where it can buy.
func (p *puzzle) skew(counts []int, k int) int {
	var machines [4]int
	var exists [4]bool
	for i, s := range p.shapes {
		machines[s.domains[k]] += counts[i]
		if p.replicas > 0 || p.spreads[k].wait || !s.soldOut {
			exists[s.domains[k]] = true
		}
	}
	most, least := 0, math.MaxInt
	for d, n := range machines {
		if exists[d] {
			most, least = max(most, n), min(least, n)
		}
	}
	return most - least
}

func (p *puzzle) spotShare(machines int) int {
	return int(math.Floor(float64(max(machines-p.spot.OnDemandBase, 0)*p.spot.Percent) / 100))
}

// keepsRules is what holds even of a pool that is short.
func (p *puzzle) keepsRules(counts []int, t totals) bool {
	for i, n := range counts {
		if n > 0 && !p.shapes[i].forSale() {
			return false
		}
	}
	for k, s := range p.spreads {
		if s.wait && p.skew(counts, k) > s.skew {
			return false
		}
	}
	return t.machines <= p.most && (p.limit == 0 || t.cost <= p.limit)
}

// fits allows the compromises that the policy allows.
func (p *puzzle) fits(counts []int, t totals) bool {
	if !p.hasSize(counts, t) || !p.keepsRules(counts, t) {
		return false
	}
	return p.spot == nil || t.spot == p.spotShare(t.machines) || (p.spot.Fallback && t.spot < p.spotShare(t.machines))
}

// meetsPolicy allows no compromise, except fallback when no spot is for sale.
func (p *puzzle) meetsPolicy(counts []int, t totals) bool {
	return p.fits(counts, t) && p.even(counts) && (p.spot == nil || t.spot == p.spotShare(t.machines) || !slices.ContainsFunc(p.shapes, shape.spotForSale))
}

func (p *puzzle) even(counts []int) bool {
	for k, s := range p.spreads {
		if p.skew(counts, k) > s.skew {
			return false
		}
	}
	return true
}

// undercutsShare reports whether the fleet's one compromise is to fall back, and that
// costs less than any fleet with the full share.
func (p *puzzle) undercutsShare(counts []int, t totals, least int) bool {
	return p.fits(counts, t) && p.even(counts) && t.cost < least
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
			if more.cost += s.price; !s.forSale() || more.cost >= cost {
				continue
			}
			more.machines++
			if s.spot {
				more.spot++
			}
			for r := range s.size {
				more.size[r] += s.size[r]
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
	return t.cost, p.meetsPolicy(counts, t)
}

func (p *puzzle) mayPassThrough(counts []int) bool {
	t := p.totals(counts)
	for k, s := range p.spreads {
		if p.skew(counts, k) > s.skew {
			return false
		}
	}
	if p.spot != nil && slices.ContainsFunc(p.shapes, shape.spotForSale) {
		final := max(t.machines, p.replicas)
		if t.spot > p.spotShare(final) || t.machines-t.spot > final-p.spotShare(final) {
			return false
		}
	}
	return p.keepsRules(counts, t)
}
