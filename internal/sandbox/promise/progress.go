package promise

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// A Standing is how a pool compares with its request.
type Standing struct {
	// Wanting is empty when the pool is all that the request asks for.
	Wanting string
	// Obstacle is what rightly keeps it from getting there. It is empty unless
	// everything that is wanting has one.
	Obstacle Waiver
	// Moving is set while a machine is on its way somewhere, or while the pool only
	// waits for a soak, a pause or a cool-down that its stock has outlived.
	Moving bool
	// Reason is what the pool's conditions say is amiss.
	Reason string

	wants []want
	// first is the want that Wanting describes.
	first want
	// busy says why the pool may never be found at rest.
	busy Waiver
	// untrue is a condition whose reason the truth contradicts.
	untrue string
}

// Standing compares a pool with its request.
func (c *Checker) Standing(t Truth) Standing {
	o := c.oracle(t)
	s := Standing{wants: o.wants()}
	if len(s.wants) == 0 {
		return s
	}
	if t.Halt != "" {
		for i := range s.wants {
			s.wants[i].waiver = t.Halt
		}
	}
	s.first = s.wants[max(slices.IndexFunc(s.wants, func(w want) bool { return w.waiver == "" }), 0)]
	s.Wanting, s.Obstacle = s.first.text, s.first.waiver
	s.busy = o.busy()
	s.Moving = slices.ContainsFunc(waivers(s.wants), func(w Waiver) bool { return w == waiveCooling || w == waiveSetback || w == waiveSoak || w == waiveRest }) ||
		slices.ContainsFunc(o.all, func(m *machine) bool { return m.Phase != fleet.Ready && m.Phase != fleet.Held && !c.kept(o.view, m) })

	var reasons []string
	for _, condition := range crossplane.Conditions(t.Pool) {
		amiss := (condition.Status == api.True) == (condition.Type == v1beta1.ConditionNeedsOperator)
		if !amiss || condition.Type == "Ready" || condition.Type == v1beta1.ConditionSettled || condition.Message == "" {
			continue
		}
		reasons = append(reasons, condition.Type+" "+condition.Reason)
		if t.Halt == "" && t.Now.Sub(c.upsets.edited) > 2*crossplane.MaxLag && o.contradicts(condition.Reason) {
			s.untrue = condition.Type + " " + condition.Reason
		}
	}
	s.Reason = strings.Join(reasons, ", ")
	return s
}

// Rest judges a pool that has been given time to settle. Quiet says whether it
// has stopped changing, and fresh whether a pass has just seen it.
func (c *Checker) Rest(s Standing, quiet, fresh bool) {
	switch {
	case s.Wanting == "":
	case s.Obstacle == "" && s.busy != "":
		c.waive(s.busy)
	case s.Obstacle == "":
		c.failf(cmp.Or(s.first.promise, Progress), cmp.Or(s.first.rule, "stuck"), "nothing stands in the way, but %s", s.Wanting)
	case quiet && s.Reason == "" && slices.ContainsFunc(s.wants, func(w want) bool { return !w.optional }):
		c.failf(Progress, "silent", "%s, and no condition says why", s.Wanting)
	case quiet && fresh && s.untrue != "":
		c.failf(Progress, "untrue", "%s, and the pool says %s, which is not so", s.Wanting, s.untrue)
	default:
		for _, w := range waivers(s.wants) {
			c.waive(w)
		}
	}
}

// departures say when a working machine last began to leave: for any cause, for
// its age, and because its offering's hosts are short-lived.
type departures struct{ any, aged, evicted time.Time }

func (d *departures) note(v *view) {
	for _, m := range v.all {
		if m.was == nil || !m.was.Staying() || m.Staying() || !m.WasReady {
			continue
		}
		d.any = v.now
		if v.aged(m, 9) {
			d.aged = v.now
		}
		if !m.Host.EvictAt.IsZero() && !m.Host.Evicted.IsZero() {
			d.evicted = v.now
		}
	}
}

// busy names a source of new work that has not dried up, provided that the pool
// has been keeping up with it.
func (o *oracle) busy() Waiver {
	left := o.history.departures
	switch {
	case o.disruption.MaxAge != "" && o.now.Sub(left.aged) < min(duration(o.disruption.MaxAge, 0), longestCooldown):
		return waiveAgeing
	case slices.ContainsFunc(o.market(), func(g *good) bool { return g.life > 0 && o.now.Sub(left.evicted) < g.life+time.Hour }):
		return waiveEvicted
	case o.truth.PricesMove && o.placement.Consolidation != nil && o.now.Sub(left.any) < time.Hour:
		return waivePrices
	case o.within() > 0 && o.now.Before(o.history.growth.resumes().Add(o.within()+givingBack)):
		return waiveGrowing
	case len(o.windows) > 0 && o.now.Sub(left.any) < time.Hour:
		return waiveOpenings
	}
	return ""
}

// contradicts reports whether the obstacle that a condition's reason names is
// absent. It knows the reasons that name one obstacle.
func (o *oracle) contradicts(reason string) bool {
	billed := o.where((*machine).Billed)
	// While launches fail, a cap or a limit may be the obstacle that comes next.
	failing := o.history.cooling.wary(o.now)
	// With allOrNothing, they are obstacles long before they are reached.
	if o.within() > 0 {
		_, why := o.basket(o.where(o.supplies), billed, o.waitingSpreads()).fill(o.market())
		failing = failing || why != ""
	}
	switch reason {
	case "Paused":
		return !or(o.disruption.Paused, false)
	case "OutsideWindow":
		return o.open(o.now)
	case "InvalidWindow":
		return !o.badWindow
	case "InvalidRollout":
		return !o.badSteps() && !o.badOrder()
	case "Soaking":
		return !slices.ContainsFunc(o.steps(), func(s v1beta1.RolloutStep) bool { return s.Soak != "" })
	case "AwaitingApproval":
		return !slices.ContainsFunc(o.steps(), func(s v1beta1.RolloutStep) bool { return s.Approval })
	case "DoNotDisrupt":
		return !slices.ContainsFunc(o.all, (*machine).protected)
	case "CostCapReached", "CostCapExceeded", "NoUsablePrice":
		return !o.capped(billed) && (len(o.caps) == 0 || !failing)
	case "LimitReached":
		return o.kept == unlimited && len(billed) < int(or(o.limits.MaxReplicas, maxReplicas)) && (o.limits.MaxReplicas == nil || !failing)
	case "GrowthGivenBack":
		return o.within() == 0
	case "AwaitingRoom":
		return !slices.ContainsFunc(billed, func(m *machine) bool { return !o.supplies(m) })
	case "SpreadUnsatisfiable":
		return len(o.waitingSpreads()) == 0
	case "SpotUnavailable":
		return o.fallback()
	case "CoolingDown":
		return o.now.After(o.history.cooling.until) && o.now.Sub(o.history.waste.troubled) > firstCooldown+repairDelay
	case "NoClass", "NothingFits", "OfferingsExpired", "OfferingsUnavailable":
		return o.counts() && len(o.caps) == 0 && len(o.placement.Spread) == 0 && o.placement.Spot == nil && len(o.market()) > 0
	case "CannotRelease":
		return !slices.ContainsFunc(billed, o.unreleasable)
	case "UnmanagedPod":
		return !slices.ContainsFunc(o.all, func(m *machine) bool { return m.Host != nil && m.Host.Has(cloud.UnmanagedPod) })
	case "DrainBlocked", "DrainCannotStart", "AwaitingExternalDrain":
		return !slices.ContainsFunc(o.all, func(m *machine) bool {
			return m.Phase == fleet.Draining || m.Phase == fleet.Operating || len(m.Jobs) > 0
		})
	}
	return false
}
