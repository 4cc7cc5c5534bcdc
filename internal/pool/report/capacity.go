package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func (r reader) capacityAvailable(sums []placement.Money) Condition {
	c := r.supply(sums)
	// What was passed over is worth knowing even when the rest suffices.
	notes := slices.Clone(r.Catalog.Skipped)
	for _, missing := range r.Catalog.Missing {
		if !strings.Contains(c.Message, missing) {
			notes = append(notes, "not found: "+missing)
		}
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(c.Message, note) })
	c.Message = sentences(c.Message, list(notes))
	if i := slices.IndexFunc(r.Order.Cooldowns, func(c stored.Cooldown) bool { return c.Message != "" }); i >= 0 && r.Order.Choice.Shortage != nil {
		failed := &r.Order.Cooldowns[i]
		c.Message = sentences(c.Message, fmt.Sprintf("the provider said of %s: %s", join("/", failed.Class, failed.Offering), failed.Message))
	}
	return c
}

func (r reader) supply(sums []placement.Money) Condition {
	if r.Order.TooLarge {
		most := fmt.Sprintf("a pool holds at most %d machines", view.MaxMachines)
		if fit := min(r.Size.Ceiling, r.Size.Fitting); fit < view.MaxMachines {
			most = fmt.Sprintf("with a template and offerings of this many labels and taints, a pool holds at most %d machines", fit)
		}
		return no(ReasonPoolTooLarge, most+", and does not grow until the request fits; split it into several pools")
	}
	for _, limit := range r.Spec.Policy.Caps {
		for _, sum := range sums {
			if sum.Currency == limit.Currency && sum.Amount.GreaterThan(limit.Amount) {
				return no(ReasonCostCapExceeded, fmt.Sprintf("the pool costs %s an hour, more than maxHourlyCost of %s; nothing is launched, and nothing is released for it", sum, limit))
			}
		}
	}
	switch {
	case !r.Size.Met(r.Fleet, (*machine.Machine).Staying):
		return r.shortfall()
	case r.Size.Empty():
		return yes(ReasonAvailable, "")
	case len(r.Catalog.Candidates) == 0:
		probe := placement.Problem{Catalog: r.Catalog, Target: placement.Resources{placement.Machines: 1}}
		if s := placement.Choose(probe).Shortage; s != nil {
			return no(s.Reason, sentences(s.Message, "the pool keeps its machines, but could not replace one"))
		}
	}
	// During a rollout, the new fleet is what must be balanced.
	serving := r.Fleet.Where(func(m *machine.Machine) bool { return m.Kept() && m.Serves() })
	compromises := placement.Compromises(r.Size.Problem(r.Catalog, r.Fleet, serving, r.Order.Problem.Limits))
	if len(compromises) == 0 {
		return yes(ReasonAvailable, "")
	}
	c := yes(compromises[0].Reason, "")
	for _, s := range compromises {
		c.Message = sentences(c.Message, s.Message)
	}
	return c
}

// shortfall says why the pool has fewer machines than its size.
func (r reader) shortfall() Condition {
	switch s, limit, room := r.Order.Choice.Shortage, r.Size.Limit, r.Size.Room(r.Fleet); {
	case s != nil && (limit == nil || room > 0 || r.Order.Later == 0):
		// Otherwise the limit stops launches that would come before that obstacle.
		return no(s.Reason, s.Message)
	case limit != nil && (room == 0 || int64(*limit) < r.Size.Replicas):
		return no(ReasonLimitReached, fmt.Sprintf("the platform's limits.maxReplicas is %d, and counts leaving and held machines", *limit))
	case r.budget.Full() || room == 0:
		return no(ReasonAwaitingRoom, "leaving machines count toward the size plus disruption.maxSurge until their release is confirmed")
	}
	return yes(ReasonLaunching, fmt.Sprintf("launches grow as they succeed; %d more to follow", r.Order.Later))
}
