// Package size says how much a pool should hold now.
//
// A size is amounts of resources. A pool of replicas names one,
// placement.Machines, of which every machine has 1; so the same arithmetic serves
// replicas and capacity.
package size

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Size is how much the pool should hold, and the most that it can.
type Size struct {
	Target placement.Resources
	// Replicas is the target of a pool of replicas, for memory.
	Replicas int64
	// TooLarge is set when the request is past the Ceiling, the largest size.
	// Fitting is the most allocations of all, and Limit the platform's, or nil.
	TooLarge         bool
	Ceiling, Fitting int
	Limit            *int
	// Kept is the most machines that a tenant lets a pool of capacity make up its size with, or nil.
	// Keeps is how many it need not give up, which may be more.
	Kept  *int
	Keeps int
	// Surge is the room that a mix of machines should leave under that limit.
	Surge   view.Budget
	Life    Life
	Growth  Growth
	Scaling Scaling
	// Earlier is memory's.
	Earlier int
	Notes   reason.Notes
}

// Of takes the size from the request or its autoscaling, unless that is past the ceiling or its growth is
// withheld. The view must be the one that Asked returns.
func Of(v *view.View, memory *stored.Recalled, fleet machine.Fleet) Size {
	log := reason.NewLog(v.Now)
	s := Size{Target: v.Spec.Target, Limit: v.Spec.MaxReplicas, Life: lifeOf(v, memory, log), Earlier: earlier(memory, fleet)}
	if v.Spec.Autoscaling != nil {
		s.Scaling = scalingOf(v, memory, fleet, log)
		s.Target = placement.Resources{placement.Machines: int64(s.Scaling.Size)}
	}
	if s = s.under(v.Spec.Grant, fleet); s.Limit != nil && s.Kept == nil {
		s.Surge = v.Spec.MaxSurge
	}
	s.Ceiling, s.Fitting = weigh(v, fleet)
	switch s.Replicas = s.Target[placement.Machines]; {
	case s.Replicas > int64(s.Ceiling):
		// The pool is kept up at the size it had, and may shrink to the new one. To
		// count both a machine and its replacement would raise that with every surge.
		had := fleet.Count(func(m *machine.Machine) bool {
			return m.Staying() && m.Verdict.Swap == nil && (m.Current() || memory.Replicas == 0)
		})
		s.TooLarge, s.Replicas = true, min(s.Replicas, max(memory.Replicas, int64(had)))
		s.Target = placement.Resources{placement.Machines: s.Replicas}
	case v.Spec.Within > 0:
		if s.Growth = growthOf(v, memory, fleet, s, log); s.Growth.Withheld {
			s = s.Reached()
		}
	}
	s.Notes = log.Notes
	return s
}

// earlier returns the Earlier to store. Without memory, any machine may be that old.
func earlier(memory *stored.Recalled, fleet machine.Fleet) int {
	first := memory.Earlier
	if !memory.New() && memory.Inherited == "" {
		first = max(memory.Next, after(fleet))
	}
	unseen := len(memory.Launches) > 0 && memory.Launches[0].Seq < first
	if unseen || fleet.Any(func(m *machine.Machine) bool { return m.Staying() && m.Seq < first }) {
		return first
	}
	return 0
}

// after returns one more than the number of the last machine.
func after(fleet machine.Fleet) int {
	if len(fleet) == 0 {
		return 0
	}
	return fleet[len(fleet)-1].Seq + 1
}

// Empty reports whether the pool is asked to hold nothing.
func (s Size) Empty() bool { return placement.Resources{}.Covers(s.Target) }

// Counts reports whether the size is a number of machines.
func (s Size) Counts() bool {
	_, ok := s.Target[placement.Machines]
	return ok
}

// Sum adds up the machines that pass the test, in the resources of the target.
func (s Size) Sum(fleet machine.Fleet, test func(*machine.Machine) bool) placement.Resources {
	total := make(placement.Resources, len(s.Target))
	for name := range s.Target {
		var amount int64
		for _, m := range fleet {
			if test(m) {
				amount += m.Offer.Allocatable[name]
			}
		}
		total[name] = amount
	}
	return total
}

// Met reports whether the machines that pass the test make up the target.
func (s Size) Met(fleet machine.Fleet, test func(*machine.Machine) bool) bool {
	return s.Sum(fleet, test).Covers(s.Target)
}

// Room is how many more machines the platform's limit and the ceiling allow.
func (s Size) Room(fleet machine.Fleet) int {
	room := s.Fitting - len(fleet)
	if s.Limit != nil {
		room = min(room, *s.Limit-fleet.Count((*machine.Machine).Billed))
	}
	return max(room, 0)
}

// OverLimit reports whether the platform's limit would not let a machine that
// left be replaced.
func (s Size) OverLimit(fleet machine.Fleet) bool {
	return s.Limit != nil && fleet.Count((*machine.Machine).Billed) > *s.Limit
}

// Most is how many machines the platform's limit leaves to make up the size. It reports
// false if there is no limit below the ceiling.
func (s Size) Most(fleet machine.Fleet) (int, bool) {
	if s.Limit == nil || *s.Limit > s.Ceiling {
		return s.Ceiling, false
	}
	most := *s.Limit - fleet.Count(func(m *machine.Machine) bool { return m.Billed() && m.Phase() == machine.Held })
	return max(min(most, *cmp.Or(s.Kept, &most)), 0), true
}

// Problem asks placement what a pool must buy beside the machines that it has.
func (s Size) Problem(c *placement.Catalog, fleet, have machine.Fleet, limits placement.Limits) placement.Problem {
	going := func(m *machine.Machine) bool {
		return m.Counted() && (m.Phase() == machine.Releasing || m.MakingWay() || m.Verdict.Leaving == reason.GivenBack || (m.Staying() && m.Verdict.Due))
	}
	p := placement.Problem{
		Catalog: c, Target: s.Target, Have: have.Offers(), Billed: fleet.Where((*machine.Machine).Billed).Offers(), Going: fleet.Where(going).Offers(),
		Limits: limits, Earlier: have.Count(func(m *machine.Machine) bool { return m.Seq < s.Earlier }),
	}
	if p.MaxMachines, p.Limited = s.Most(fleet); p.Limited {
		if p.Headroom = min(s.Surge.Value, p.MaxMachines); s.Surge.Percent {
			p.Headroom = (p.MaxMachines*s.Surge.Value + 99 + s.Surge.Value) / (100 + s.Surge.Value)
		}
	}
	return p
}

// PastCeiling reports whether the choice would need more machines than a pool
// may have. A choice for a target of capacity stops at the ceiling, and is short.
func (s Size) PastCeiling(have int, c placement.Choice) bool {
	planned := have + len(c.Launch) + c.Later
	return planned > s.Ceiling || (planned == s.Ceiling && c.Shortage != nil)
}
