package disrupt

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Stale view: all of this file. It keeps two passes that cannot see each other's
// work from spending one budget twice.
//
// A disruption is first written as a plan, and starts only when a later pass has
// read that back and wants it too. Whichever pass comes after the one that acts
// sees at least the plan. If it wants something else, it does not know whether
// the plan was acted on, and so starts nothing until it would.
//
// Under a steady lag that is not enough. Passes then fall into runs, each of which
// reads only what its own earlier passes wrote. So a plan also waits until every
// such run has had its turn to want the same.

const (
	// atOnce is a time in which no other pass fits between a write and its reading.
	atOnce = 1
	// turns is how many times a plan waits for as long as it took to be read back.
	turns = 3
	// MaxWait is the longest that it waits.
	MaxWait = stored.Stamp(2 * view.CacheLag / time.Second)
)

// ReadBack returns a plan's wait, given that this pass has read the plan. The lag is
// no longer than that took, so a cluster whose caches keep up waits for nothing.
func ReadBack(w stored.Wait, now time.Time) stored.Wait {
	if took := stored.StampOf(now) - w.Since; w.Until == 0 {
		if w.Until = w.Since; took > atOnce {
			w.Until += min(turns*took, MaxWait)
		}
	}
	return w
}

// standing reports whether the plan that was read back has not been withdrawn.
func standing(v *machine.Verdict) bool {
	return v.Planned != "" && (v.Withdrawn == 0 || v.Wait.Since != 0)
}

// same takes all causes to leave for one plan.
func same(a, b stored.Plan) bool { return a == b || (a.Leaves() && b.Leaves()) }

// confirmed reports whether a proposal was planned earlier, and has had its wait.
func (a *arbiter) confirmed(p proposal) bool {
	v := &p.machine.Verdict
	if !standing(v) || !same(v.Planned, p.plan) {
		return false
	}
	if v.Wait.Since == 0 || p.machine.NodeName() == "" {
		// An earlier release wrote it, or it takes nothing down.
		return true
	}
	v.Wait = ReadBack(v.Wait, a.Now)
	return a.log.Passed(v.Wait.Until.Time())
}

func (a *arbiter) recentlyWithdrawn(m *machine.Machine) bool {
	return m.Verdict.Withdrawn != 0 && m.Verdict.Leaving == "" && !a.log.Passed(m.Verdict.Withdrawn.Plus(view.CacheLag))
}

// start acts on a proposal. The decision to leave is final.
func (a *arbiter) start(p proposal) {
	m, v := p.machine, &p.machine.Verdict
	if p.plan.Leaves() {
		v.Leaving = reason.Cause(p.plan)
		a.log.Leaving(m.Name, v.Leaving, p.detail)
	}
	fulfil(m)
	v.Proposed, v.Refusal = "", reason.Granted
}

// fulfil forgets the machine's plan, now that its record says the same.
func fulfil(m *machine.Machine) {
	v := &m.Verdict
	v.Planned, v.Plan, v.Wait, v.Withdrawn = "", "", stored.Wait{}, 0
}

// commit writes every machine's plan, and starts the disruptions that may start.
func (a *arbiter) commit(room drain.Room) (starts []Start) {
	// Of two proposals for one machine, the later stands.
	accepted := slices.DeleteFunc(a.accepted, func(p proposal) bool { return p.machine.Verdict.Proposed != p.plan })
	// Each was accepted on the footing that those before it go first.
	waits := false
	accepted = slices.DeleteFunc(accepted, func(p proposal) bool {
		confirmed, hasNode := a.confirmed(p), p.machine.NodeName() != ""
		waits = waits || (hasNode && !confirmed)
		return !confirmed || (hasNode && waits)
	})
	for _, m := range a.fleet {
		a.writePlan(m)
	}
	if len(accepted) == 0 || a.fleet.Any(a.recentlyWithdrawn) {
		return nil
	}

	// A machine leaves only when its drain can start, so that a request which is taken
	// back keeps the rest.
	places, busy := room.Places(a.View, a.fleet, a.log), false
	for _, p := range accepted {
		m := p.machine
		if p.plan.Leaves() && room.Holds(m) {
			a.start(p)
			continue
		}
		if (p.plan.Leaves() || (a.Spec.MaxDrains > 0 && a.drains(p))) && room.Limits(a.View, m) {
			busy, places = busy || places <= 0, places-1
		}
		if busy && m.NodeName() != "" {
			m.Verdict.Refusal = reason.DrainsBusy
			continue
		}
		a.start(p)
		if id, ok := p.plan.Entry(); ok {
			starts = append(starts, Start{Entry: id, Seq: m.Seq})
		}
	}
	return starts
}

// drains reports whether the proposal is for an entry of operations that drains.
func (a *arbiter) drains(p proposal) bool {
	id, _ := p.plan.Entry()
	return slices.ContainsFunc(a.Spec.Operations, func(o view.Operation) bool { return o.ID == id && o.Drain })
}

// writePlan says what the machine's annotation planned is to be. A plan that is no
// longer wanted stays there for one lag, as withdrawn.
func (a *arbiter) writePlan(m *machine.Machine) {
	v, now := &m.Verdict, stored.StampOf(a.Now)
	stood := standing(v)
	if v.Withdrawn != 0 && !a.recentlyWithdrawn(m) {
		v.Withdrawn = 0
	}
	switch {
	case v.Leaving != "":
		fulfil(m)
	case stood && same(v.Planned, v.Proposed):
		v.Plan = v.Proposed
	case v.Proposed != "":
		if stood {
			v.Withdrawn = now
		}
		// Until a cache lists the machine, its plan cannot be read back.
		if v.Plan = v.Proposed; m.Listed || v.Wait.Since == 0 {
			v.Wait = stored.Wait{Since: now}
		}
		a.log.Soon()
	case stood:
		v.Plan, v.Wait, v.Withdrawn = v.Planned, stored.Wait{}, now
	case v.Withdrawn != 0:
		v.Plan, v.Wait = v.Planned, stored.Wait{}
	default:
		v.Wait = stored.Wait{}
	}
}
