package promise

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

// checkLaunches holds each new allocation against the size, the caps and the
// platform's limit, and asks why it was needed.
func (c *Checker) checkLaunches(v *view) {
	launched := v.where(func(m *machine) bool {
		// Crossplane makes again what someone deleted while the pass still saw it.
		remade := c.foreign[m.Name] && v.pass.Seen[crossplane.Key{Kind: kindAllocation, Name: m.Name}] != nil
		return m.was == nil && m.Spec.Lifecycle == api.LifecycleActive && !remade
	})
	if len(launched) == 0 {
		return
	}
	if v.size == nil {
		c.failf(NoOvershoot, "unreadable", "%s launched for a request that has no size", names(launched))
		return
	}

	billed := v.where(func(m *machine) bool { return m.Billed() && !c.abandoned[m.UID] })
	counted := slices.DeleteFunc(slices.Clone(billed), func(m *machine) bool { return m.Hold() != "" || (m.seen != nil && m.seen.Hold() != "") || c.kept(v, m) })
	var excused []*machine
	for _, m := range slices.Clone(counted) {
		if v.drainsLong(m) && !v.covers(excused, nil) {
			excused, counted = append(excused, m), without(counted, m)
		}
	}
	// Machines are indivisible: the last one may cross the line, if it was needed
	// to reach it.
	if !slices.ContainsFunc(launched, func(last *machine) bool { return !v.covers(without(counted, last), v.surge) }) {
		c.failf(NoOvershoot, "size", "launching %s takes the pool to %d machines, past its size plus maxSurge", names(launched), len(counted))
	}
	if limit := v.limits.MaxReplicas; limit != nil && len(billed) > int(*limit) {
		c.failf(NoOvershoot, "limit", "launching %s takes the pool to %d machines, past limits.maxReplicas of %d", names(launched), len(billed), *limit)
	}
	for _, limit := range v.caps {
		c.checkSpend(v, limit, launched, billed)
	}

	// A launch that an earlier pass asked for has started, and may finish.
	fresh := slices.DeleteFunc(launched, func(m *machine) bool { return c.asked[m.Name] })
	serving := v.where(func(m *machine) bool {
		return m.was != nil && m.Staying() && !v.dismissed(m) && !lost(m.seen) && !v.due(m) && !c.ailing(m) && !c.kept(v, m)
	})
	c.checkHome(v, fresh)
	switch {
	case len(fresh) == 0:
	case !v.covers(serving, nil):
		c.checkSpread(v, fresh, serving)
		c.checkTypes(v, fresh, serving)
	case !v.trades() || !v.open(v.now):
		c.failf(Quiet, "needless", "%s launched, although the pool has its size and no machine is due for replacement", names(fresh))
	default:
		c.checkTrade(v, fresh, serving)
	}
}

// longDrain is how long a scale-down's drain counts toward the size plus maxSurge.
const longDrain = 5 * time.Minute

// drainsLong reports whether a scale-down had been draining the machine for
// longDrain when the pass last saw it unreleased.
func (v *view) drainsLong(m *machine) bool {
	until := v.pass.At
	if m.was != nil && !m.was.Releasing.IsZero() && (m.seen == nil || m.seen.Spec.Lifecycle == api.LifecycleReleased) {
		until = m.Releasing
	}
	// The function is told whole seconds.
	return m.Cause == causeScaleDown && until.Sub(m.Leaving)+time.Second >= longDrain
}

// capped reports whether a cap refuses some candidate, on top of the machines.
func (v *view) capped(billed []*machine) bool {
	return slices.ContainsFunc(v.caps, func(limit v1beta1.Money) bool {
		most, _ := decimal.NewFromString(limit.Amount)
		left := most.Sub(v.spend(billed, limit.Currency))
		return left.IsNegative() || slices.ContainsFunc(v.candidates(), func(c candidate) bool {
			price, currency := listPrice(&c.Offering)
			return currency != limit.Currency || price.GreaterThan(left)
		})
	})
}

// dismissed reports whether the pass set out to remove the machine. If it was
// stopped first, the removal is judged when a later pass makes it.
func (v *view) dismissed(m *machine) bool {
	desired := v.pass.Desired[crossplane.Key{Kind: kindAllocation, Name: m.Name}]
	return tree.Text(desired, "metadata", "annotations", v1beta1.AnnotationLeaving) != ""
}

func without(ms []*machine, out *machine) []*machine {
	return slices.DeleteFunc(slices.Clone(ms), func(m *machine) bool { return m == out })
}

func (c *Checker) checkSpend(v *view, limit v1beta1.Money, launched, billed []*machine) {
	for _, m := range launched {
		if _, currency := v.price(m); currency != limit.Currency {
			c.failf(NoOvershoot, "unpriced", "%s launched under a cap in %s, in which it has no price", m.Name, limit.Currency)
		}
	}
	total := v.spend(billed, limit.Currency)
	if most, err := decimal.NewFromString(limit.Amount); err == nil && total.GreaterThan(most) {
		c.failf(NoOvershoot, "spend", "launching %s takes the pool to %s %s an hour, past its cap of %s", names(launched), total, limit.Currency, limit.Amount)
	}
}

// checkSpread wants no launch into a domain that is already too far ahead of one
// in which the pool could buy.
func (c *Checker) checkSpread(v *view, launched, serving []*machine) {
	// Whether a machine that is about to go still counts is the planner's choice.
	unclear := slices.ContainsFunc(v.all, func(m *machine) bool {
		return !m.Erased.IsZero() || m.was != nil && m.Staying() && (m.seen == nil || !slices.Contains(serving, m) || v.outdated(m))
	})
	if unclear || !v.counts() {
		return
	}
	for _, s := range v.placement.Spread {
		if c.scaling.tied && s.TopologyKey == api.LabelZone {
			c.waive(waiveTied)
			continue
		}
		free := !c.cooling.wary(v.now) && v.now.Sub(c.upsets.failing) > longestCooldown && len(v.placement.Spread) == 1 && len(v.caps) == 0 && v.placement.Spot == nil
		if s.WhenUnsatisfiable != v1beta1.UnsatisfiableWait && !free {
			continue
		}
		// The pass may have been stopped before it made all that it wanted.
		if v.pass.Err != nil {
			return
		}
		counts := v.domains(s.TopologyKey, v.where(func(m *machine) bool { return m.was == nil || slices.Contains(serving, m) }))
		for _, m := range launched {
			if d := v.domain(m, s.TopologyKey); counts.machines[d]-counts.least > int(or(s.MaxSkew, 1)) {
				c.failf(Spread, "launch", "%s launched in %s, which now has %d machines where another has %d", m.Name, d, counts.machines[d], counts.least)
				return
			}
		}
	}
}

// checkBalance wants a scale-down among equals to leave the pool no less
// balanced than its spread allows, or than it was.
func (c *Checker) checkBalance(v *view, removed, staying []*machine) {
	before := slices.Concat(removed, staying)
	special := slices.ContainsFunc(before, func(m *machine) bool {
		return !v.looksReady(m) || !c.proven[m.UID] || m.was.Operated || len(m.was.Jobs)+len(m.was.Operations) > 0 || c.sickness[m.UID] != nil || c.cordoned(v, m) ||
			v.outdated(m) || v.aged(m, 9) || m.protected() || m.flagged(v1beta1.AnnotationReplace) || m.flagged(v1beta1.AnnotationRemoveFirst)
	})
	// A trade was chosen earlier, and a scale-down that is half done may be uneven.
	traded := slices.ContainsFunc(removed, func(m *machine) bool { return m.Cause != causeScaleDown })
	if special || traded || len(v.placement.Spread) != 1 || v.placement.Spot != nil || int64(len(staying)) != v.size[machines] {
		return
	}
	s := v.placement.Spread[0]
	was, is := v.domains(s.TopologyKey, before), v.domains(s.TopologyKey, staying)
	if skew := is.most - is.least; skew > int(or(s.MaxSkew, 1)) && skew > was.most-was.least {
		c.failf(Spread, "removal", "removing %s leaves one value of %s with %d machines, and another with %d", names(removed), s.TopologyKey, is.most, is.least)
	}
}

// A tally counts machines by domain. Least is over the domains in which the pool
// could buy.
type tally struct {
	machines    map[string]int
	most, least int
}

func (v *view) domains(key string, ms []*machine) tally {
	t := tally{machines: map[string]int{}, least: len(ms)}
	for _, m := range ms {
		if d := v.domain(m, key); d != "" {
			t.machines[d]++
			t.most = max(t.most, t.machines[d])
		}
	}
	for _, o := range v.candidates() {
		capped := slices.ContainsFunc(v.caps, func(limit v1beta1.Money) bool { return o.Price == nil || o.Price.Currency != limit.Currency })
		// A domain that has only spot may be out of reach of the spot share.
		if d := o.domain(key); d != "" && !capped && (v.placement.Spot == nil || o.CapacityType != api.Spot) {
			t.least = min(t.least, t.machines[d])
		}
	}
	return t
}

func (v *view) domain(m *machine, key string) string {
	if m.Offering() != nil {
		return m.Domain(key)
	}
	if o := v.listed(m); o != nil {
		return (&candidate{Offering: *o, class: v.classes[m.Spec.ClassRef.Name]}).domain(key)
	}
	return ""
}
