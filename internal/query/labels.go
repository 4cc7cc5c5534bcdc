// Package query implements COSI's queries on labels and IDs, and the text
// syntax that Omni gives label queries.
package query

import (
	"fmt"
	"slices"
)

// An Op compares a label, which is the left operand, with a term's values.
type Op uint8

// The operators. COSI's deprecated NOT_EXISTS is Exists, inverted.
const (
	Exists Op = iota
	Equal
	In
	// Less and LessOrEqual compare bytewise. They have no text syntax.
	Less
	LessOrEqual
	// LessNumeric and LessOrEqualNumeric compare as ParseNumber reads.
	LessNumeric
	LessOrEqualNumeric
)

// A Term is a condition on one label.
type Term struct {
	Key string
	Op  Op

	// Values is a set for In. The other operators read only the first value,
	// and Exists reads none.
	Values []string

	// Invert negates the term, unless its comparison has no answer: an
	// ordering of a missing label, or of something that is not a number, fails
	// either way.
	Invert bool
}

// Matches reports whether the labels meet the term.
func (t Term) Matches(labels map[string]string) bool {
	holds, answered := t.compare(labels)
	return answered && holds != t.Invert
}

func (t Term) compare(labels map[string]string) (holds, answered bool) {
	label, found := labels[t.Key]
	switch {
	case t.Op == Exists:
		return found, true
	case t.Op == In:
		return found && slices.Contains(t.Values, label), true
	case !found:
		return false, t.Op == Equal
	case len(t.Values) == 0:
		return false, true
	case t.Op == Equal:
		return label == t.Values[0], true
	case t.Op == Less:
		return label < t.Values[0], true
	case t.Op == LessOrEqual:
		return label <= t.Values[0], true
	case t.numeric():
		left, leftOK := ParseNumber(label)
		right, rightOK := ParseNumber(t.Values[0])
		return left < right || (left == right && t.Op == LessOrEqualNumeric), leftOK && rightOK
	}
	return false, false
}

func (t Term) numeric() bool {
	return t.Op == LessNumeric || t.Op == LessOrEqualNumeric
}

// Labels is a label query. All of its terms must hold, so an empty one matches
// everything.
type Labels []Term

// Matches reports whether the labels meet every term.
func (l Labels) Matches(labels map[string]string) bool {
	for i := range l {
		if !l[i].Matches(labels) {
			return false
		}
	}
	return true
}

// Check reports the first term that orders by something other than a number.
// COSI allows such a term, but it matches nothing, which nobody who writes
// "memory >= 1.5G" means.
func (l Labels) Check() error {
	for _, t := range l {
		if !t.numeric() || len(t.Values) == 0 {
			continue
		}
		if _, ok := ParseNumber(t.Values[0]); !ok {
			return fmt.Errorf("the comparison of %q never matches: %q is not a whole number with an optional suffix, such as 5, 1500M or 64Gi", t.Key, t.Values[0])
		}
	}
	return nil
}
