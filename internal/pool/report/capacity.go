package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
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
	if i := slices.IndexFunc(r.Order.Cooldowns, func(c stored.Cooldown) bool { return c.Message != "" }); i >= 0 && (r.Order.Choice.Shortage != nil || r.Size.Growth.Withheld) {
		failed := &r.Order.Cooldowns[i]
		c.Message = sentences(c.Message, fmt.Sprintf("the provider said of %s: %s", join("/", failed.Class, failed.Offering), failed.Message))
	}
	return c
}

func (r reader) supply(sums []placement.Money) Condition {
	if life := r.Size.Life; life.Ended {
		// The deletion guard reads this reason.
		return yes(ReasonLifetimeEnded, "lifetime: "+words(reason.Detail{Kind: reason.HasExpired, Subject: life.Expires.Format(time.RFC3339)}))
	}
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
	case r.Size.Growth.Withheld:
		return no(ReasonGrowthGivenBack, r.whyWithheld())
	case !r.Size.Met(r.Fleet, (*machine.Machine).Staying):
		c := r.shortfall()
		c.Message = sentences(c.Message, r.wholeOrNot())
		return c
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
	problem := r.Size.Problem(r.Catalog, r.Fleet, serving, r.Order.Problem.Limits)
	problem.Unswapped = r.Spec.Unswapped()
	compromises := placement.Compromises(problem)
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
	case s == nil && r.Order.Later == 0 && r.Size.Scaling.Withheld > 0:
		return yes(ReasonLaunching, "no pod calls for the rest any more, so the size is about to be lowered")
	case s != nil && (limit == nil || room > 0 || r.Order.Later == 0):
		// Otherwise the limit stops launches that would come before that obstacle.
		return no(s.Reason, s.Message)
	case limit != nil && (room == 0 || int64(*limit) < r.Size.Replicas || r.Order.Hopeless):
		return no(placement.ReasonLimitReached, fmt.Sprintf("limits.maxReplicas is %d, and counts leaving and held machines", *limit))
	case r.budget.Full() || room == 0 || r.Order.AwaitsRoom:
		return no(ReasonAwaitingRoom, "leaving machines count toward the size plus disruption.maxSurge until their release is confirmed")
	}
	return yes(ReasonLaunching, fmt.Sprintf("launches grow as they succeed; %d more to follow", r.Order.Later))
}

// wholeOrNot says what allOrNothing makes of a shortfall.
func (r reader) wholeOrNot() string {
	switch deadline := r.Size.Growth.Deadline; {
	case !deadline.IsZero():
		return "the growth is given back unless all of it is ready by " + deadline.Format(time.RFC3339)
	case r.Order.Hopeless:
		return "with placement.allOrNothing, none of the growth is bought until all of it can be"
	}
	return ""
}

func (r reader) whyWithheld() string {
	return sentences(fmt.Sprintf("growth was not all ready within the %s of placement.allOrNothing, and is given back", text.Duration(r.Spec.Within)),
		r.nextAttempt(), "to get it sooner, add a class, ask for less, or allow more time")
}

func (r reader) nextAttempt() string {
	switch resumes := r.Size.Growth.Resumes; {
	case r.Catalog.Home() != "" && r.Size.Empty():
		return "another domain, if there is one, is tried once these machines are leaving"
	case !resumes.IsZero():
		return "the next attempt is at " + resumes.Format(time.RFC3339)
	}
	return "the next attempt follows once these machines are leaving"
}
