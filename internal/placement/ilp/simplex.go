package ilp

import "math"

// Products in this package are wrapped in float64(), which forbids the compiler
// to fuse them with an addition. It would on arm64 and not on amd64, and two
// replicas could then break a tie differently.

const (
	// feasible is how far a value may stray past a bound. Rows are scaled so
	// that their largest factor is one.
	feasible = 1e-7
	// tiny is the smallest entry that is safe to pivot on.
	tiny = 1e-8
	// noise is the reduced cost below which its sign means nothing.
	noise = 1e-12
	// overhead is charged for each pivot, so that steps track time on small
	// models too.
	overhead = 200
)

// A tableau runs the dual simplex method on a model without its integrality.
//
// Each row gets a variable for its sum, numbered after the model's own, and
// each basic variable is kept as a sum of the others. Every variable of the
// model is bounded, so any basis can be made optimal by putting those others at
// their cheaper ends. That needs no first phase, and lets one tableau serve
// every node of a search.
type tableau struct {
	// cells[i][j] is the factor of nonbasic[j] in basic[i].
	cells           [][]float64
	basic, nonbasic []int
	// reduced[j] is the factor of nonbasic[j] in the goal.
	reduced []float64

	// These are by variable. Costs are divided by scale.
	lo, hi, value, cost []float64
	scale               float64

	steps int
}

type outcome int

const (
	solved outcome = iota
	// hopeless means that no solution is at or below the cutoff.
	hopeless
	exhausted
)

func newTableau(m *Model, goal []Term) *tableau {
	rows, vars := len(m.rows), len(m.vars)
	t := &tableau{
		cells: make([][]float64, rows), basic: make([]int, rows), nonbasic: make([]int, vars), reduced: make([]float64, vars),
		lo: make([]float64, vars+rows), hi: make([]float64, vars+rows), value: make([]float64, vars+rows), cost: make([]float64, vars),
		steps: rows * vars,
	}
	t.scale = spread(t.cost, goal)
	copy(t.reduced, t.cost)
	for j, v := range m.vars {
		t.nonbasic[j], t.value[j] = j, v.lo
	}
	cells := make([]float64, rows*vars)
	for i, r := range m.rows {
		t.cells[i], t.basic[i] = cells[i*vars:(i+1)*vars], vars+i
		scale := spread(t.cells[i], r.terms)
		t.lo[vars+i], t.hi[vars+i] = r.lo/scale, r.hi/scale
	}
	return t
}

// spread writes terms into a dense row, scaled so that the largest is one, and
// returns the divisor.
func spread(dense []float64, terms []Term) float64 {
	for _, term := range terms {
		dense[term.Var] += term.Factor
	}
	scale := 0.0
	for _, term := range terms {
		scale = max(scale, math.Abs(dense[term.Var]))
	}
	if scale == 0 {
		return 1
	}
	for j := range dense {
		dense[j] /= scale
	}
	return scale
}

func (t *tableau) reset(m *Model) {
	for i, v := range m.vars {
		t.lo[i], t.hi[i] = v.lo, v.hi
	}
}

func (t *tableau) narrow(n *node) {
	t.lo[n.v], t.hi[n.v] = max(t.lo[n.v], n.lo), min(t.hi[n.v], n.hi)
}

// solve returns the least value of the goal within the current bounds.
func (t *tableau) solve(cutoff float64, budget int) (float64, outcome) {
	total := t.restart()
	for pivots := 0; ; pivots++ {
		value := float64(total * t.scale)
		switch {
		case value > cutoff:
			return value, hopeless
		case t.steps > budget:
			return value, exhausted
		}
		// Ties can make the quick choice cycle. Going by index cannot.
		byIndex := pivots > 4*len(t.basic)+50
		i, bound := t.leaving(byIndex)
		if i < 0 {
			return value, solved
		}
		shift := bound - t.value[t.basic[i]]
		j := t.entering(i, shift > 0, byIndex)
		if j < 0 {
			return value, hopeless
		}
		move := shift / t.cells[i][j]
		total += float64(t.reduced[j] * move)
		t.value[t.nonbasic[j]] += move
		for k, v := range t.basic {
			t.value[v] += float64(t.cells[k][j] * move)
		}
		t.value[t.basic[i]] = bound
		t.pivot(i, j)
	}
}

// restart puts each nonbasic variable at its cheaper end, works out the basic
// ones afresh, and returns the goal's scaled value.
func (t *tableau) restart() (total float64) {
	for _, v := range t.basic {
		t.value[v] = 0
	}
	for j, v := range t.nonbasic {
		// A row's sum stays at the bound where it left the basis.
		if v < len(t.cost) {
			if d := t.reduced[j]; d < -noise || (d <= noise && t.value[v] >= t.hi[v]) {
				t.value[v] = t.hi[v]
			} else {
				t.value[v] = t.lo[v]
			}
		}
		if x := t.value[v]; x != 0 {
			total += float64(t.reduced[j] * x)
			for i, b := range t.basic {
				t.value[b] += float64(t.cells[i][j] * x)
			}
			t.steps += len(t.basic)
		}
	}
	t.steps += 4*len(t.nonbasic) + overhead
	return total
}

// leaving returns the row whose variable is furthest out of bounds, and the
// bound that it should be at; or -1.
func (t *tableau) leaving(byIndex bool) (row int, bound float64) {
	row = -1
	worst := 0.0
	for i, v := range t.basic {
		x := t.value[v]
		if x >= t.lo[v]-feasible && x <= t.hi[v]+feasible {
			continue
		}
		nearest := t.hi[v]
		if x < t.lo[v] {
			nearest = t.lo[v]
		}
		off := math.Abs(x - nearest)
		if row < 0 || (byIndex && v < t.basic[row]) || (!byIndex && off > worst) {
			row, bound, worst = i, nearest, off
		}
	}
	return row, bound
}

// entering returns the column that moves a row's variable up, or down, at the
// least cost; or -1.
func (t *tableau) entering(row int, up, byIndex bool) int {
	best := -1
	var bestRatio, bestSize float64
	for j, a := range t.cells[row] {
		size := math.Abs(a)
		if size < tiny {
			continue
		}
		v := t.nonbasic[j]
		if rises := (a > 0) == up; (rises && t.value[v] >= t.hi[v]) || (!rises && t.value[v] <= t.lo[v]) {
			continue
		}
		ratio := math.Abs(t.reduced[j]) / size
		if best >= 0 && ratio > bestRatio-noise {
			tied := ratio < bestRatio+noise
			if !tied || (byIndex && v > t.nonbasic[best]) || (!byIndex && size <= bestSize) {
				continue
			}
		}
		best, bestRatio, bestSize = j, ratio, size
	}
	t.steps += 3 * len(t.nonbasic)
	return best
}

// pivot exchanges basic[i] and nonbasic[j].
func (t *tableau) pivot(i, j int) {
	source := t.cells[i]
	inverse := 1 / source[j]
	for k := range source {
		source[k] = float64(source[k] * -inverse)
	}
	source[j] = inverse
	for k, target := range t.cells {
		if k != i {
			t.substitute(target, source, j)
		}
	}
	t.substitute(t.reduced, source, j)
	t.basic[i], t.nonbasic[j] = t.nonbasic[j], t.basic[i]
	t.steps += len(source) + 4*len(t.basic) + overhead
}

// substitute replaces column j of target with the sum that source gives for it.
func (t *tableau) substitute(target, source []float64, j int) {
	factor := target[j]
	target[j] = 0
	if math.Abs(factor) < noise/100 {
		return
	}
	target = target[:len(source)]
	for k, a := range source {
		target[k] += float64(factor * a)
	}
	t.steps += len(source)
}
