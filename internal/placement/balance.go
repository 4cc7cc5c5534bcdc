package placement

import (
	"cmp"
	"math"
	"slices"
)

// A balance is the tally of a pool of capacity. It adds up what the machines give of
// each resource that is asked for, and measures how far that is from the layout's rules.
type balance struct {
	*layout
	names  []string
	target []int64
	// floor is how much of the target must be on demand, on at least base machines.
	floor []int64
	base  int

	total, onDemand []int64
	onDemands       int
	// held is by axis, resource and domain. strays are in no domain of some axis.
	held   [maxSpreads][][]int64
	strays int
	// sizes counts, for each resource, the machines that give each amount.
	sizes []map[int64]int

	// extremes are nil once a machine has come or gone.
	extremes *extremes
	sorted   []int64
}

// extremes are by resource.
type extremes struct {
	// largest is the most that one machine gives, which is the unit of skew. So many machines
	// give that, and runnerUp is the most that any other does.
	largest, runnerUp []int64
	many              []int
	least, most       [maxSpreads][]int64
}

func (l *layout) balance(target Resources, have census) *balance {
	names := target.names()
	b := &balance{
		layout: l, names: names, target: target.of(names),
		floor: make([]int64, len(names)), total: make([]int64, len(names)), onDemand: make([]int64, len(names)),
	}
	for r, want := range b.target {
		if l.spot != nil {
			b.floor[r], b.base = want-l.spot.amount(want), l.spot.OnDemandBase
		}
		b.sizes = append(b.sizes, map[int64]int{})
		for a := range l.axes {
			b.held[a] = append(b.held[a], make([]int64, len(l.axes[a].domains)))
		}
	}
	for _, k := range have {
		b.add(l.place(k.offer), k.offer.Allocatable.of(names), k.count)
	}
	return b
}

// add counts n machines in. n may be negative.
func (b *balance) add(at place, gives []int64, n int) {
	b.shift(at, gives, n)
	for r, amount := range gives {
		if b.sizes[r][amount] += n; b.sizes[r][amount] == 0 {
			delete(b.sizes[r], amount)
		}
	}
	b.extremes = nil
}

// shift is add for a trial, which must be undone before the extremes are asked for.
func (b *balance) shift(at place, gives []int64, n int) {
	b.onDemands += n * count(!at.spot)
	for r, amount := range gives {
		b.total[r] += amount * int64(n)
		b.onDemand[r] += amount * int64(n*count(!at.spot))
	}
	for a := range b.axes {
		d := at.domains[a]
		if d < 0 {
			b.strays += n * count(b.astray(at, a))
			continue
		}
		for r, amount := range gives {
			b.held[a][r][d] += amount * int64(n)
		}
	}
}

func (l *layout) astray(at place, axis int) bool {
	return at.domains[axis] == stray && len(l.axes[axis].domains) > 0
}

func (b *balance) ends() *extremes {
	if b.extremes != nil {
		return b.extremes
	}
	e := &extremes{largest: make([]int64, len(b.names)), runnerUp: make([]int64, len(b.names))}
	for r, sizes := range b.sizes {
		for amount := range sizes {
			e.runnerUp[r] = max(e.runnerUp[r], min(amount, e.largest[r]))
			e.largest[r] = max(e.largest[r], amount)
		}
		e.many = append(e.many, sizes[e.largest[r]])
		for a := range b.axes {
			least, most := int64(0), int64(0)
			if held := b.held[a][r]; len(held) > 0 {
				least, most = slices.Min(held), slices.Max(held)
			}
			e.least[a], e.most[a] = append(e.least[a], least), append(e.most[a], most)
		}
	}
	b.extremes = e
	return e
}

// unitWithout is the unit of skew once n machines of one kind have gone.
func (b *balance) unitWithout(gives []int64, n int) []int64 {
	e := b.ends()
	unit := slices.Clone(e.largest)
	for r, amount := range gives {
		if amount == unit[r] && n >= e.many[r] {
			unit[r] = e.runnerUp[r]
		}
	}
	return unit
}

// past is how far a difference between two domains passes maxSkew, as a share of the target.
func (b *balance) past(axis, r int, difference, unit int64) float64 {
	return b.share(r, max(float64(difference)-float64(float64(b.axes[axis].MaxSkew)*float64(unit)), 0))
}

func (b *balance) share(r int, amount float64) float64 { return amount / float64(max(b.target[r], 1)) }

// size is the share of the target that a machine gives, added up over the resources.
func (b *balance) size(gives []int64) (size float64) {
	for r, amount := range gives {
		size += b.share(r, float64(amount))
	}
	return size
}

// over is how far the place's domain would be past maxSkew with one more machine, or as
// it is if gives is nil. A stray is further than any machine in a domain.
func (b *balance) over(axis int, at place, gives []int64) (total float64) {
	d, e := at.domains[axis], b.ends()
	if d < 0 {
		return float64(count(b.astray(at, axis)) * len(b.names) * 2)
	}
	for r, held := range b.held[axis] {
		var more int64
		if gives != nil {
			more = gives[r]
		}
		total += b.past(axis, r, held[d]+more-e.least[axis][r], max(e.largest[r], more))
	}
	return total
}

// crowd is how much of the target the place's domains hold.
func (b *balance) crowd(at place) (total float64) {
	for a := range b.axes {
		for r, held := range b.held[a] {
			if d := at.domains[a]; d >= 0 {
				total += b.share(r, float64(held[d]))
			}
		}
	}
	return total
}

// emptiest returns the domain of an axis that holds least.
func (b *balance) emptiest(axis int) (domain int) {
	least := math.Inf(1)
	for d := range b.axes[axis].domains {
		at := place{domains: [maxSpreads]int32{ignored, ignored, ignored, ignored}}
		if at.domains[axis] = int32(d); b.crowd(at) < least {
			domain, least = d, b.crowd(at)
		}
	}
	return domain
}

// halvedFrom is the fewest domains of which none is to hold over half of the target.
const halvedFrom = 3

// heavy returns a resource of which the domain holds over half of the target, or -1. One
// that the machines bring in plenty, as memory may come with CPUs, cannot be kept to
// that. It counts only if all the others are over half too.
func (b *balance) heavy(axis, d int) int {
	if len(b.axes[axis].domains) < halvedFrom {
		return -1
	}
	scarcest, all := 0, true
	for r, want := range b.target {
		over := b.held[axis][r][d] > want/2
		if over && b.total[r] < want+want/2 {
			return r
		}
		if all = all && over; b.share(r, float64(b.total[r])) < b.share(scarcest, float64(b.total[scarcest])) {
			scarcest = r
		}
	}
	if all {
		return scarcest
	}
	return -1
}

// needsOnDemand reports whether the on-demand share needs a machine that gives so much.
func (b *balance) needsOnDemand(gives []int64) bool {
	for r, floor := range b.floor {
		if gives[r] > 0 && b.onDemand[r]-gives[r] < floor {
			return true
		}
	}
	return b.onDemands <= b.base
}

// faults say how far a pool is from each of its rules, most telling first.
type faults [6]float64

const (
	// leaning is the sum, over all pairs of domains, of how far their difference passes
	// maxSkew. So when one zone is out of stock, it still balances the others.
	leaning = iota
	// waiting is its part on the spreads that wait.
	waiting
	// lopsided is what domains hold beyond half of the target.
	lopsided
	// exposed is what is missing of the on-demand share.
	exposed
	// concentrated is a variety's excess, and offShare a tally's gap.
	concentrated
	offShare
)

// faults returns the first four, with skew measured in the given unit.
func (b *balance) faults(unit []int64) (f faults) {
	f[leaning], f[exposed] = float64(b.strays*len(b.names)*2), float64(max(b.base-b.onDemands, 0))
	for r, floor := range b.floor {
		f[exposed] += b.share(r, float64(max(floor-b.onDemand[r], 0)))
	}
	for a := range b.axes {
		for r, held := range b.held[a] {
			lean := b.share(r, b.lean(held, float64(float64(b.axes[a].MaxSkew)*float64(unit[r]))))
			if f[leaning] += lean; b.axes[a].Wait {
				f[waiting] += lean
			}
		}
		for d := range b.axes[a].domains {
			if r := b.heavy(a, d); r >= 0 {
				f[lopsided] += b.share(r, float64(b.held[a][r][d]-b.target[r]/2))
			}
		}
	}
	return f
}

func (b *balance) lean(held []int64, skew float64) (lean float64) {
	b.sorted = append(b.sorted[:0], held...)
	slices.Sort(b.sorted)
	below, sum := 0, 0.0
	for _, amount := range b.sorted {
		for ; float64(amount-b.sorted[below]) > skew; below++ {
			sum += float64(b.sorted[below])
		}
		lean += float64(float64(below)*(float64(amount)-skew)) - sum
	}
	return lean
}

// minus returns the change from other faults, with what is only rounding left out.
func (f faults) minus(before faults) faults {
	for k := range f {
		if f[k] -= before[k]; math.Abs(f[k]) <= float64(sameScore*before[k]) {
			f[k] = 0
		}
	}
	return f
}

func (f faults) anyWorse() bool { return slices.Max(f[:]) > 0 }

func (f faults) compare(other faults) int {
	return slices.CompareFunc(f[:], other[:], cmp.Compare[float64])
}

// losing says what it does to the rules to give up a machine: 1 if it harms one, or
// else -1 if it helps one.
func (b *balance) losing(at place, gives []int64) int {
	if !at.spot && b.needsOnDemand(gives) {
		return 1
	}
	e, helps := b.ends(), false
	if unit := b.unitWithout(gives, 1); len(b.axes) > 0 && !slices.Equal(unit, e.largest) {
		before := b.faults(e.largest)
		b.shift(at, gives, -1)
		change := b.faults(unit).minus(before)
		b.shift(at, gives, 1)
		if change.anyWorse() {
			return 1
		}
		return change.compare(faults{})
	}
	for a := range b.axes {
		d := at.domains[a]
		helps = helps || b.over(a, at, nil) > 0 || (d >= 0 && b.heavy(a, int(d)) >= 0)
		for r, held := range b.held[a] {
			if d >= 0 && gives[r] > 0 && held[d] < e.most[a][r] && b.past(a, r, e.most[a][r]-held[d]+gives[r], e.largest[r]) > 0 {
				return 1
			}
		}
	}
	return -count(helps)
}

// halves reports whether the shapes that the classes list, in stock or not, could make up
// the target with no domain of the axis holding over half of it. It errs toward no.
func (c *Catalog) halves(b *balance, axis int) bool {
	reach := make([]float64, len(b.axes[axis].domains))
	for _, cl := range c.classes {
		for _, o := range cl.offers {
			d := b.place(o).domains[axis]
			if d < 0 || o.listing.obstacle <= unlabelled {
				continue
			}
			gives, copies, part := o.Allocatable.of(b.names), int64(maxPlan), 1.0
			for r, amount := range gives {
				copies = min(copies, b.target[r]/2/max(amount, 1))
			}
			for r, amount := range gives {
				part = min(part, b.share(r, float64(amount*copies)))
			}
			reach[d] = max(reach[d], part)
		}
	}
	total := 0.0
	for _, part := range reach {
		total += part
	}
	return len(reach) >= halvedFrom && total >= 1
}
