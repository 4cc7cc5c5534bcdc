package machine

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
)

// A Fleet is a pool's machines. A stage must not change one that it is given: it
// works on a Copy, and returns its own part of the machines that differ.
type Fleet []*Machine

// Where returns the machines that pass the test.
func (f Fleet) Where(test func(*Machine) bool) Fleet {
	var out Fleet
	for _, m := range f {
		if test(m) {
			out = append(out, m)
		}
	}
	return out
}

// Any reports whether some machine passes the test.
func (f Fleet) Any(test func(*Machine) bool) bool { return slices.ContainsFunc(f, test) }

// Count returns how many machines pass the test.
func (f Fleet) Count(test func(*Machine) bool) int {
	n := 0
	for _, m := range f {
		if test(m) {
			n++
		}
	}
	return n
}

// Find returns the machine with that sequence number, or nil. The fleet must be
// in their order, as Join's is.
func (f Fleet) Find(seq int) *Machine {
	if i, ok := slices.BinarySearchFunc(f, seq, func(m *Machine, seq int) int { return cmp.Compare(m.Seq, seq) }); ok {
		return f[i]
	}
	return nil
}

// Offers returns what each machine was bought as.
func (f Fleet) Offers() []*placement.Offer {
	offers := make([]*placement.Offer, len(f))
	for i, m := range f {
		offers[i] = m.Offer
	}
	return offers
}

// Names returns the machines' names.
func (f Fleet) Names() []string {
	names := make([]string, len(f))
	for i, m := range f {
		names[i] = m.Name
	}
	return names
}

// Copy returns machines whose decided parts can be changed.
func (f Fleet) Copy() Fleet {
	out, copies := make(Fleet, len(f)), make([]Machine, len(f))
	for i, m := range f {
		copies[i] = *m
		out[i] = &copies[i]
	}
	return out
}

// A Part is one stage's part of a machine.
type Part interface{ Verdict | Operation | Exit }

// Changes are one stage's decisions, by sequence number.
type Changes[P Part] map[int]P

func partOf[P Part](m *Machine) (part *P) {
	switch p := any(&part).(type) {
	case **Verdict:
		*p = &m.Verdict
	case **Operation:
		*p = &m.Operation
	case **Exit:
		*p = &m.Exit
	}
	return part
}

// Changed returns the parts in which a Copy has come to differ from its fleet.
func Changed[P Part](fleet, copied Fleet) Changes[P] {
	changes := Changes[P]{}
	for i, m := range copied {
		if part := partOf[P](m); *part != *partOf[P](fleet[i]) {
			changes[m.Seq] = *part
		}
	}
	return changes
}

// On returns the fleet with the changes made.
func (c Changes[P]) On(fleet Fleet) Fleet {
	if len(c) == 0 {
		return fleet
	}
	out := slices.Clone(fleet)
	for i, m := range out {
		if part, ok := c[m.Seq]; ok {
			out[i] = new(*m)
			*partOf[P](out[i]) = part
		}
	}
	return out
}
