package ilp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/function-machines/function-machines/internal/placement/ilp"
)

// A problem is a model whose variables each run from 0 to top, in plain numbers.
type problem struct {
	top    int
	rows   [][]float64
	lo, hi []float64
	goal   []float64
}

func newProblem(r *rand.Rand, vars, rows, top int) *problem {
	draw := func() []float64 {
		factors := make([]float64, vars)
		for i := range factors {
			factors[i] = float64(r.IntN(15) - 5)
		}
		return factors
	}
	p := &problem{top: top, goal: draw()}
	for range rows {
		lo := float64(r.IntN(vars * top))
		p.rows, p.lo, p.hi = append(p.rows, draw()), append(p.lo, lo), append(p.hi, lo+[]float64{0, 7, math.Inf(1)}[r.IntN(3)])
	}
	return p
}

func dot(factors, values []float64) (sum float64) {
	for i, f := range factors {
		sum += f * values[i]
	}
	return sum
}

// value is infinite for a point that breaks a row.
func (p *problem) value(point []float64) float64 {
	for i, row := range p.rows {
		if sum := dot(row, point); sum < p.lo[i] || sum > p.hi[i] {
			return math.Inf(1)
		}
	}
	return dot(p.goal, point)
}

func (p *problem) enumerate(point []float64) float64 {
	if len(point) == len(p.goal) {
		return p.value(point)
	}
	least := math.Inf(1)
	for x := range p.top + 1 {
		least = min(least, p.enumerate(append(point, float64(x))))
	}
	return least
}

func (p *problem) minimize(budget int) (least float64, steps int, complete bool) {
	var m ilp.Model
	for i := range p.goal {
		m.Add([]ilp.Kind{ilp.Integer, ilp.Decisive}[i%2], 0, float64(p.top))
	}
	terms := func(factors []float64) (out []ilp.Term) {
		for i, f := range factors {
			out = append(out, ilp.Term{Var: ilp.Var(i), Factor: f})
		}
		return out
	}
	for i, row := range p.rows {
		m.Between(p.lo[i], p.hi[i], terms(row)...)
	}
	least = math.Inf(1)
	steps, complete = m.Minimize(ilp.Goal{Terms: terms(p.goal), Below: least, Margin: 0.5, Steps: budget, Accept: func(point []float64) bool {
		least = p.value(point)
		return true
	}})
	return least, steps, complete
}

func TestAgainstEnumeration(t *testing.T) {
	solvable := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := newProblem(r, 1+r.IntN(5), r.IntN(4), 1+r.IntN(4))
		want := p.enumerate(nil)
		if got, _, complete := p.minimize(1 << 30); got != want || !complete {
			t.Errorf("seed %d: want %v, got %v (complete: %t) for %+v", seed, want, got, complete, p)
		}
		if !math.IsInf(want, 1) {
			solvable++
		}
	}
	if solvable < 500 || solvable > 1800 {
		t.Errorf("%d of 2000 problems have a solution, which is no fair mix", solvable)
	}
}

func TestStepsBoundTheSearch(t *testing.T) {
	// No even sum is odd, which branching alone takes an age to find out.
	p := &problem{top: 1, rows: [][]float64{make([]float64, 60)}, lo: []float64{61}, hi: []float64{61}, goal: make([]float64, 60)}
	for i := range p.goal {
		p.rows[0][i], p.goal[i] = 2, float64(i)
	}
	const budget = 100_000
	if _, steps, complete := p.minimize(budget); complete || steps < budget || steps > budget*11/10 {
		t.Errorf("want to stop at %d steps, took %d (complete: %t)", budget, steps, complete)
	}
}
