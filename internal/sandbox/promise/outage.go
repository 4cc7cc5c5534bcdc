package promise

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// batchWait is how long a batch of disruptions may wait for the one before.
const batchWait = 150 * time.Second

// checkRemovals wants a cause, within its limit, for each machine that the pass
// began to remove.
func (c *Checker) checkRemovals(v *view) {
	removed := v.where(func(m *machine) bool {
		return m.was != nil && m.was.Staying() && !m.Staying() && !m.remade && !lost(m.seen) && !lost(m.was.MachineAllocation)
	})
	if len(removed) == 0 {
		return
	}
	if v.size == nil || v.pass.Unanswered {
		c.failf(NoSurpriseLoss, "blind", "%s began to leave in a pass that lacked part of its input", names(removed))
		return
	}

	removed = slices.DeleteFunc(removed, func(m *machine) bool {
		if m.Cause == causeGivenBack {
			c.checkGivenBack(v, m)
		}
		return m.Cause == causeGivenBack
	})
	if v = c.reached(v); len(removed) == 0 {
		return
	}
	// An operation that began in this pass is held against what removals leave.
	available, staying := v.where(func(m *machine) bool { return v.available(m) || v.justTaken(m) }), v.remaining()
	inService := slices.DeleteFunc(slices.Clone(available), (*machine).cordonedByOthers)
	c.checkBalance(v, removed, staying)
	for _, m := range removed {
		up := !m.was.Operated && v.looksReady(m) && !c.unproven(v, m)
		gate := v.open(v.now) && !m.protected()
		switch {
		case m.flagged(v1beta1.AnnotationDoNotRepair) && m.WasReady && c.ailing(m) && c.sickness[m.UID].last.Equal(v.now) && !c.askedLeave[m.UID] && !v.due(m) &&
			(m.Cause != causeScaleDown || !v.covers(staying, nil)):
			c.failf(NoOutage, "kept", "%s began to leave (%s), although it is broken and annotated do-not-repair", m.Name, m.Cause)
		case c.repairable(v, m), v.pastGrant():
		case !up:
			needed := !c.timedOut(v, m) && !v.covers(staying, nil) && !v.due(m) && !c.rebooted(m)
			if needed && v.covers(slices.Concat(staying, v.where(v.overwritten)), nil) {
				c.excuseOverwritten(m)
			} else if needed {
				c.failf(NoOutage, "impatient", "%s began to leave (%s), although the pool needs it and no timeout or tolerance has passed", m.Name, m.Cause)
			}
		case v.covers(available, nil):
			c.checkProtection(v, m, staying)
			c.checkPause(v, m, staying)
		case c.cordoned(v, m) && (v.covers(staying, nil) || v.due(m) || (gate && v.trades())):
			// It is down already, so to take it costs no budget.
		case gate && v.tradesUp(m, inService):
		case v.covers(slices.Concat(available, v.where(v.overwritten)), nil):
			c.excuseOverwritten(m)
		case !v.due(m) && (!gate || !v.trades()):
			c.failf(NoOutage, "unprovoked", "%s began to leave (%s) and takes the pool below its size, with %d machines available; it is not due for replacement now", m.Name, m.Cause, len(available))
		case !v.covers(inService, v.dip) && v.covers(slices.Concat(inService, v.where(v.overwritten)), v.dip):
			c.excuseOverwritten(m)
		case !v.covers(inService, v.dip):
			c.failf(NoOutage, "budget", "%s began to leave (%s) and takes the pool past maxUnavailable, with %d machines available", m.Name, m.Cause, len(inService))
		case !v.due(m) && c.couldSurge(v):
			c.failf(NoOutage, "release-first", "%s began to leave (%s) before its replacement was launched, although there is room for one", m.Name, m.Cause)
		}
	}
}

func (c *Checker) excuseOverwritten(m *machine) {
	c.waive(waiveOverwritten)
	c.upsets.overwritten[m.Name] = true
}

// cordoned reports whether the pass saw a cordon that was someone else's, even
// if it has just been lifted.
func (c *Checker) cordoned(v *view, m *machine) bool {
	return m.node != nil && m.node.Spec.Unschedulable && (m.cordonedByOthers() || v.recent(c.upsets.cordon[m.Name]))
}

// tradesUp reports whether the cap keeps the pool short, the machine's price buys
// more elsewhere, and maxUnavailable allows its loss, measured from what the pool holds.
func (v *view) tradesUp(m *machine, inService []*machine) bool {
	held := v.where(func(other *machine) bool {
		return other.was != nil && other.WasReady && !lost(other.seen) && other.was.Spec.Lifecycle == api.LifecycleActive &&
			(other.was.Staying() || other.Cause != causeScaleDown)
	})
	if len(v.caps) == 0 || v.covers(held, nil) || !v.covers(inService, func(name string) int64 { return min(v.sum(held, name)-v.size[name], 0) + v.dip(name) }) {
		return false
	}
	price, currency := v.price(m)
	return slices.ContainsFunc(v.candidates(), func(c candidate) bool {
		other, in := listPrice(&c.Offering)
		for name := range v.size {
			if in == currency && other.Mul(decimal.NewFromInt(v.amount(m, name))).LessThan(price.Mul(decimal.NewFromInt(worth(&c.Offering, name)))) {
				return true
			}
		}
		return false
	})
}

// couldSurge reports whether a pool at exactly its size had room for any machine.
func (c *Checker) couldSurge(v *view) bool {
	surge, _ := v.maxSurge()
	before := v.where(func(m *machine) bool { return m.was != nil })
	atRest := int64(len(before)) == v.size[machines] && !slices.ContainsFunc(before, func(m *machine) bool { return !m.was.IsReady() })
	return v.counts() && atRest && surge > 0 && !c.cooling.quotaMet && !v.capped(before) && len(before) < int(or(v.limits.MaxReplicas, maxReplicas))
}

// checkPause wants a paused pool that shrinks to give back what its growth added
// before any outdated machine.
func (c *Checker) checkPause(v *view, m *machine, staying []*machine) {
	plain := v.counts() && len(v.placement.Spread) == 0 && v.placement.Spot == nil
	if !plain || !or(v.disruption.Paused, false) || !v.outdated(m) || m.flagged(v1beta1.AnnotationReplace) || m.flagged(v1beta1.AnnotationRemoveFirst) || c.cordoned(v, m) {
		return
	}
	older := slices.DeleteFunc(slices.Clone(staying), func(other *machine) bool { return c.pause.grown[other.UID] })
	if !v.covers(older, nil) && slices.ContainsFunc(staying, func(other *machine) bool {
		return c.pause.grown[other.UID] && other.seen != nil && !lost(other.seen) && !v.outdated(other) && !other.protected()
	}) {
		c.failf(NoOutage, "paused", "%s began to leave (%s) before the machines that growth added, which advances a paused rollout", m.Name, m.Cause)
	}
}

// A pause is the time since disruption was paused.
type pause struct {
	// size is the pool's when it began, and grown holds the machines added past it.
	size  int64
	grown map[types.UID]bool
}

func (c *Checker) notePause(v *view) {
	switch {
	case !or(v.disruption.Paused, false) || !v.counts():
		c.pause = pause{}
	case c.pause.grown == nil:
		c.pause = pause{size: v.size[machines], grown: map[types.UID]bool{}}
	case slices.ContainsFunc(v.all, func(m *machine) bool {
		return m.was != nil && m.was.Staying() && (c.ailing(m) || lost(m.seen) || c.failed[m.UID] || m.flagged(v1beta1.AnnotationReplace))
	}):
		// What was added may now stand in for a machine that was lost.
		clear(c.pause.grown)
	case v.size[machines] > c.pause.size && int64(len(v.remaining())) >= c.pause.size:
		for _, m := range v.all {
			c.pause.grown[m.UID] = c.pause.grown[m.UID] || (m.was == nil && !c.asked[m.Name] && slices.ContainsFunc(v.all, v.outdated))
		}
	}
}

// overwritten reports whether the decision to take the machine has left no trace that
// the pass could see: it was only an annotation, and nothing has acted on it.
func (v *view) overwritten(m *machine) bool {
	taken := !m.Staying() || (m.Operated && len(m.Operations) == 0)
	return taken && len(m.Jobs) == 0 && m.Spec.Lifecycle == api.LifecycleActive && m.seen != nil && !lost(m.seen) &&
		m.seen.Annotations[v1beta1.AnnotationLeaving] == "" && m.seen.Annotations[v1beta1.AnnotationDrainRequested] == "" &&
		!v.dismissed(m) && !v.justTaken(m) && m.node != nil && !m.node.Spec.Unschedulable
}

// remaining returns the machines that stay, less those that the pass launched:
// a replacement is no reason to remove what it replaces.
func (v *view) remaining() []*machine {
	return v.where(func(m *machine) bool { return m.was != nil && m.Staying() })
}

// unproven reports whether the machine may still be waiting out minReady. A Node
// does not say when its startup taints went, so only the function knows.
func (c *Checker) unproven(v *view, m *machine) bool {
	since, ok := c.firstReady[m.UID]
	return !ok || v.now.Sub(since) < duration(v.disruption.MinReady, 0)
}

// timedOut reports whether the machine has not become ready within readyTimeout.
func (c *Checker) timedOut(v *view, m *machine) bool {
	return !c.proven[m.UID] && v.now.Sub(m.CreationTimestamp.Time) >= v.readyTimeout()
}

// checkProtection wants a protected machine to be the last that a pool of
// replicas gives up.
func (c *Checker) checkProtection(v *view, m *machine, staying []*machine) {
	if !v.counts() || !m.protected() || m.flagged(v1beta1.AnnotationReplace) || m.flagged(v1beta1.AnnotationRemoveFirst) {
		return
	}
	if slices.ContainsFunc(staying, func(other *machine) bool {
		return v.available(other) && !other.protected() && !v.dismissed(other) && !c.kept(v, other)
	}) {
		c.failf(NoOutage, "protected", "%s is protected, but began to leave (%s) before machines that are not", m.Name, m.Cause)
	}
}

// checkRevival wants a decision to leave to be final, unless there may be passes that
// do not know of it: some lagged, or the plan was slow to be read back.
func (c *Checker) checkRevival(m *fleet.Machine) {
	if !c.upsets.waited[m.Name] && c.upsets.blind.Before(m.Erased.Add(-time.Second)) {
		c.failf(NoOutage, "revived", "%s was leaving (%s), and a pass that could see that took it back", m.Name, m.Cause)
		return
	}
	c.waive(waiveOverwritten)
}
