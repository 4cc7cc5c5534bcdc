// Package ilp solves small integer linear programs by branch and bound.
//
// A search is bounded by a count of steps, never by the clock, and gives the
// same answer on every architecture. It works in floating point, so callers
// check each solution in their own exact terms.
package ilp

import (
	"container/heap"
	"math"
)

// A Var is a variable of a Model, and its index in a solution.
type Var int

// A Term is a multiple of a variable.
type Term struct {
	Var    Var
	Factor float64
}

// A Kind says what values a variable takes.
type Kind int

// The kinds of variable.
const (
	Real Kind = iota
	Integer
	// Decisive is an integer on which much else depends. The search settles
	// these first, and those of any greater Kind before them.
	Decisive
)

// A Model is a set of bounded variables and linear constraints. The zero value
// is empty.
type Model struct {
	vars []variable
	rows []row
}

type variable struct {
	kind   Kind
	lo, hi float64
}

type row struct {
	lo, hi float64
	terms  []Term
}

// Add returns a new variable that runs from lo to hi, which must be finite.
func (m *Model) Add(kind Kind, lo, hi float64) Var {
	m.vars = append(m.vars, variable{kind: kind, lo: lo, hi: hi})
	return Var(len(m.vars) - 1)
}

// Between keeps the sum of the terms from lo to hi.
func (m *Model) Between(lo, hi float64, terms ...Term) {
	m.rows = append(m.rows, row{lo: lo, hi: hi, terms: terms})
}

// AtLeast keeps the sum of the terms at or above lo.
func (m *Model) AtLeast(lo float64, terms ...Term) { m.Between(lo, math.Inf(1), terms...) }

// AtMost keeps the sum of the terms at or below hi.
func (m *Model) AtMost(hi float64, terms ...Term) { m.Between(math.Inf(-1), hi, terms...) }

// A Goal is a sum to minimize.
type Goal struct {
	Terms []Term
	// Below is the value to beat, such as that of a known solution.
	Below float64
	// Margin and Ratio say how much better than the best so far a solution must
	// be to be worth looking for: an amount, plus a share of that best.
	Margin, Ratio float64
	// Steps bounds the work. A step is about one multiplication.
	Steps int
	// Sweep searches only where every integer that costs more than the one to be rounded stays
	// as it is, and that one goes to a next whole number. It finds good solutions in few steps,
	// and proves nothing.
	Sweep bool
	// Patience is how many times a dive may back up and try its last turn the other way, before
	// the search goes on from the best node of all.
	Patience int
	// Accept is shown each better solution, and may refuse it. It must not keep
	// the slice.
	Accept func(solution []float64) bool
}

// maxCells bounds a search's memory, at eight bytes each.
const maxCells = 1 << 20

// integral is how near a whole number a value must be to count as one.
const integral = 1e-6

// Minimize searches for solutions that beat the goal. It returns the steps it
// took, and whether it left no better solution unexplored.
func (m *Model) Minimize(g Goal) (steps int, complete bool) {
	if len(m.rows)*len(m.vars) > maxCells {
		return 0, false
	}
	s := &search{Goal: g, model: m, tableau: newTableau(m, g.Terms)}
	s.beat(g.Below)
	s.open = append(s.open, &node{bound: math.Inf(-1)})
	for len(s.open) > 0 && s.open[0].bound <= s.cutoff {
		s.turns = append(s.turns[:0], heap.Pop(&s.open).(*node))
		for left := g.Patience; left >= 0 && len(s.turns) > 0; {
			n := s.turns[len(s.turns)-1]
			if s.turns = s.turns[:len(s.turns)-1]; n.bound > s.cutoff {
				continue
			}
			if left--; !s.dive(n) {
				return s.tableau.steps, false
			}
		}
		for _, n := range s.turns {
			heap.Push(&s.open, n)
		}
	}
	return s.tableau.steps, true
}

// Relax solves the model without its integrality. It returns each variable's value, and what it
// would add to the goal for every unit that it is raised; or nil if it finds no solution.
func (m *Model) Relax(goal []Term, steps int) (values, reduced []float64) {
	if len(m.rows)*len(m.vars) > maxCells {
		return nil, nil
	}
	t := newTableau(m, goal)
	t.reset(m)
	if _, outcome := t.solve(math.Inf(1), steps); outcome != solved {
		return nil, nil
	}
	reduced = make([]float64, len(m.vars))
	for j, v := range t.nonbasic {
		if v < len(reduced) {
			reduced[v] = float64(t.reduced[j] * t.scale)
		}
	}
	return t.value[:len(m.vars)], reduced
}

type search struct {
	Goal
	model   *Model
	tableau *tableau
	open    queue
	// turns are those that the present dive has not taken.
	turns []*node
	// cutoff is the highest value that is still of interest.
	cutoff float64
	nodes  int
}

// A node narrows one variable's range within its parent's.
type node struct {
	parent *node
	v      Var
	lo, hi float64
	// bound is a value that nothing under the node can beat.
	bound float64
	id    int
}

func (s *search) beat(value float64) {
	s.cutoff = value
	if !math.IsInf(value, 0) {
		s.cutoff -= s.Margin + float64(s.Ratio*math.Abs(value))
	}
}

// dive follows one path down from a node, and queues the turns that it does not
// take. Starting each dive from the best open node finds good solutions early
// without getting lost in one corner. It returns false when the steps run out.
func (s *search) dive(n *node) bool {
	t := s.tableau
	t.reset(s.model)
	for up := n; up.parent != nil; up = up.parent {
		t.narrow(up)
	}
	for {
		value, outcome := t.solve(s.cutoff, s.Steps)
		if outcome != solved {
			return outcome != exhausted
		}
		v, fractional := s.branchOn()
		if !fractional {
			s.offer(value)
			return true
		}
		x := t.value[v]
		s.nodes++
		near := &node{parent: n, v: v, lo: t.lo[v], hi: math.Floor(x), bound: value, id: s.nodes}
		far := &node{parent: n, v: v, lo: math.Ceil(x), hi: t.hi[v], bound: value, id: s.nodes}
		if s.Sweep && s.model.vars[v].kind == Integer {
			near.lo, far.hi = near.hi, far.lo
			near.parent = s.freeze(n, math.Abs(t.cost[v]))
			far.parent = near.parent
		}
		if x-math.Floor(x) >= 0.5 {
			near, far = far, near
		}
		s.turns = append(s.turns, far)
		n = near
		t.narrow(n)
	}
}

// freeze holds each integer that costs more than so much at its value, in nodes under the given one.
func (s *search) freeze(n *node, cost float64) *node {
	t := s.tableau
	for i, v := range s.model.vars {
		if x := math.Round(t.value[i]); v.kind == Integer && math.Abs(t.cost[i]) > cost && t.lo[i] < t.hi[i] {
			n = &node{parent: n, v: Var(i), lo: x, hi: x}
			t.narrow(n)
		}
	}
	return n
}

// branchOn picks a variable that should be whole and is not: a decisive one, or
// else the one whose rounding costs most.
func (s *search) branchOn() (best Var, found bool) {
	t := s.tableau
	var bestKind Kind
	var bestWeight float64
	for _, i := range t.basic {
		if i >= len(s.model.vars) || s.model.vars[i].kind == Real {
			continue
		}
		off := math.Abs(t.value[i] - math.Round(t.value[i]))
		if off <= integral {
			continue
		}
		kind, weight := s.model.vars[i].kind, math.Abs(t.cost[i])+float64(off*integral)
		if !found || kind > bestKind || (kind == bestKind && weight > bestWeight) {
			best, bestKind, bestWeight, found = Var(i), kind, weight, true
		}
	}
	return best, found
}

func (s *search) offer(value float64) {
	solution := make([]float64, len(s.model.vars))
	for i, v := range s.model.vars {
		solution[i] = s.tableau.value[i]
		if v.kind != Real {
			solution[i] = math.Round(solution[i])
		}
	}
	if s.Accept(solution) {
		s.beat(value)
	}
}

// A queue is a heap of nodes: the lowest bound first, and then the newest.
type queue []*node

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)   { *q = append(*q, n.(*node)) }

func (q queue) Less(i, j int) bool {
	return q[i].bound < q[j].bound || (q[i].bound == q[j].bound && q[i].id > q[j].id)
}

func (q *queue) Pop() any {
	n := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return n
}
