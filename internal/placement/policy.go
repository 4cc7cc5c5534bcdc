// Package placement decides which offerings a pool buys and which machines it
// gives up, and says why.
//
// Everything here is pure: no clock, no change to an argument, and no result
// that depends on the order of classes, offerings or credentials.
package placement

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Policy is the part of a pool's request that bears on placement.
type Policy struct {
	// Classes are in order of preference.
	Classes []Selector
	// Allowed, if set, leaves out the classes that match none of it.
	Allowed []Selector `json:",omitempty"`
	// Resources is what each machine must have after overhead.
	Resources    Resources
	Requirements []unbounded.Requirement
	// NodeLabels are the template's. An offering's label of the same key would
	// win on the Node, so an offering that contradicts one is not used.
	NodeLabels map[string]string
	// Prioritized puts class order before price.
	Prioritized bool
	Spread      []Spread
	// Spot is nil for on-demand only, unless a requirement names the capacity
	// type.
	Spot *Spot
	// Caps all apply: the pool's own and the platform's.
	Caps []Money
	// MinSavingsPercent is zero when consolidation is off.
	MinSavingsPercent int
	// Colocate has the keys of which all machines share one value.
	Colocate []string `json:",omitempty"`
	// Prices are the platform's. To change one is no edit of the request.
	Prices []Price `json:"-"`
}

// A Selector picks the classes that meet all of its parts.
type Selector struct {
	Name        string
	MatchLabels map[string]string
	Query       query.Labels
}

// A Spread balances machines over the values of one topology key.
type Spread struct {
	Key     string
	MaxSkew int
	// Wait leaves the pool short where Relax would let it lean.
	Wait bool
}

// Spot is the share of a pool that is bought as spot capacity.
type Spot struct {
	Percent, OnDemandBase int
	Fallback              bool
	// PercentPerType is the most of the share that one instance type may be, or zero.
	PercentPerType int `json:",omitempty"`
}

// share returns how many of n machines should be spot.
func (s *Spot) share(n int) int { return max(n-s.OnDemandBase, 0) * s.Percent / 100 }

// amount returns how much of a resource that is asked for may be spot.
func (s *Spot) amount(of int64) int64 { return of * int64(s.Percent) / 100 }

// Matches reports whether the selector picks the class.
func (s Selector) Matches(c *unbounded.Class) bool {
	if s.Name != "" && s.Name != c.Meta.Name {
		return false
	}
	return includes(c.Meta.Labels, s.MatchLabels) && s.Query.Matches(c.Meta.Labels)
}

// AllowsClass reports whether the pool's limits let it select the class.
func (p *Policy) AllowsClass(c *unbounded.Class) bool {
	return p.Allowed == nil || slices.ContainsFunc(p.Allowed, func(s Selector) bool { return s.Matches(c) })
}

// String describes what the selector looks for.
func (s Selector) String() string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		terms = append(terms, key+"="+s.MatchLabels[key])
	}
	if len(s.Query) > 0 {
		terms = append(terms, s.Query.String())
	}
	what := "classes"
	if s.Name != "" {
		what = "class " + strconv.Quote(s.Name)
	}
	if len(terms) == 0 {
		return what
	}
	return what + " with " + strings.Join(terms, ", ")
}

// Admits reports whether a running machine of this offer still satisfies the
// template and the capacity type. Price, stock and caps play no part.
func (p *Policy) Admits(o *Offer) (ok bool, because string) {
	if p.admits(o) {
		return true, ""
	}
	return false, strings.Join(p.misfits(o), "; ")
}

// Allows reports whether the offer meets the template's requirements.
func (p *Policy) Allows(o *Offer) bool {
	return !slices.ContainsFunc(p.Requirements, func(r unbounded.Requirement) bool { return !meets(&r, o.Labels) })
}

// admits is Admits without the cost of words.
func (p *Policy) admits(o *Offer) bool {
	for name, want := range p.Resources {
		if has, listed := o.Allocatable[name]; !listed || has < want {
			return false
		}
	}
	for i := range p.Requirements {
		if !meets(&p.Requirements[i], o.Labels) {
			return false
		}
	}
	for key, want := range p.NodeLabels {
		if has, ok := o.Labels[key]; ok && has != want {
			return false
		}
	}
	return !o.Spot || p.allowsSpot()
}

// misfits lists every way in which the offer fails the template.
func (p *Policy) misfits(o *Offer) []string {
	var out []string
	for _, name := range slices.Sorted(maps.Keys(p.Resources)) {
		want := p.Resources[name]
		switch has, listed := o.Allocatable[name]; {
		case !listed:
			out = append(out, fmt.Sprintf("%s: needs %s, has none", name, Format(name, want)))
		case has < want:
			out = append(out, fmt.Sprintf("%s: needs %s, has %s after overhead", name, Format(name, want), approximate(name, has)))
		}
	}
	for i := range p.Requirements {
		if r := &p.Requirements[i]; !meets(r, o.Labels) {
			has, ok := o.Labels[r.Key]
			if !ok {
				has = "no such label"
			}
			out = append(out, fmt.Sprintf("%s: needs %s, has %s", r.Key, describeRequirement(r), has))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.NodeLabels)) {
		if has, ok := o.Labels[key]; ok && has != p.NodeLabels[key] {
			out = append(out, fmt.Sprintf("%s: template.node.labels says %s, but the offering would set %s", key, p.NodeLabels[key], has))
		}
	}
	if o.Spot && !p.allowsSpot() {
		out = append(out, "spot capacity, which needs placement.spot")
	}
	return out
}

func (p *Policy) allowsSpot() bool {
	return p.Spot != nil || slices.ContainsFunc(p.Requirements, func(r unbounded.Requirement) bool {
		return r.Key == unbounded.LabelCapacityType
	})
}

// The operators of a requirement.
const (
	opIn           = "In"
	opNotIn        = "NotIn"
	opExists       = "Exists"
	opDoesNotExist = "DoesNotExist"
	opGt           = "Gt"
	opLt           = "Lt"
)

func meets(r *unbounded.Requirement, labels map[string]string) bool {
	value, found := labels[r.Key]
	switch r.Operator {
	case opIn:
		return found && slices.Contains(r.Values, value)
	case opNotIn:
		return !found || !slices.Contains(r.Values, value)
	case opExists:
		return found
	case opDoesNotExist:
		return !found
	case opGt, opLt:
		if !found || len(r.Values) != 1 {
			return false
		}
		has, err1 := strconv.ParseInt(value, 10, 64)
		bound, err2 := strconv.ParseInt(r.Values[0], 10, 64)
		return err1 == nil && err2 == nil && has != bound && (has > bound) == (r.Operator == opGt)
	}
	return false
}

func describeRequirement(r *unbounded.Requirement) string {
	values := strings.Join(r.Values, " or ")
	switch r.Operator {
	case opIn:
		return values
	case opNotIn:
		return "anything but " + values
	case opExists:
		return "any value"
	case opDoesNotExist:
		return "no such label"
	case opGt:
		return "more than " + values
	case opLt:
		return "less than " + values
	}
	return r.Operator + " " + values
}
