package promise

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// A sickness is a stretch in which passes saw a machine in need of repair.
type sickness struct {
	since, last time.Time
	// tolerance is the shortest that applies to what the last pass saw.
	tolerance time.Duration
}

func (c *Checker) noteSickness(v *view) {
	if v.pass.Unanswered {
		return
	}
	for _, m := range v.all {
		if _, ok := c.firstReady[m.UID]; !ok && v.pass.Err == nil && m.seen != nil && fleet.Fit(m.seen, m.node) {
			c.firstReady[m.UID] = v.now
		}
		// Stale passes may start minReady a lag late, and erase its end for another.
		if v.pass.Err == nil && v.looksReady(m) && !c.unproven(v, m) && v.now.Sub(c.firstReady[m.UID]) > duration(v.disruption.MinReady, 0)+2*crossplane.MaxLag {
			c.proven[m.UID] = true
		}
		tolerance, sick := v.diagnose(m)
		s := c.sickness[m.UID]
		switch {
		case sick && s == nil:
			c.sickness[m.UID] = &sickness{since: v.now, last: v.now, tolerance: tolerance}
		case sick:
			s.last, s.tolerance = v.now, tolerance
		case s != nil && v.pass.Err == nil && v.now.Sub(s.last) > 2*crossplane.MaxLag:
			// Until now, a stale pass could have written the old sighting back.
			delete(c.sickness, m.UID)
		}
	}
}

// diagnose returns how long what ails the machine is to be tolerated.
func (v *view) diagnose(m *machine) (tolerance time.Duration, sick bool) {
	if m.seen == nil || (m.seen.Status.NodeRef == nil && !m.WasReady) {
		return 0, false
	}
	for _, want := range v.repair.Conditions {
		if m.node == nil || m.node.Condition(want.Type) == want.Status {
			if d := duration(want.For, 0); !sick || d < tolerance {
				tolerance, sick = d, true
			}
		}
	}
	return tolerance, sick
}

func (m *machine) silent() bool {
	return m.node == nil || m.node.Condition(api.ConditionReady) == api.Unknown
}

func (m *machine) spot() bool { return m.Offering() != nil && m.Offering().CapacityType == api.Spot }

// repairable reports whether the pass saw the machine sick past its tolerance.
func (c *Checker) repairable(v *view, m *machine) bool {
	s := c.sickness[m.UID]
	return s != nil && s.last.Equal(v.now) && (v.now.Sub(s.since) >= s.tolerance || (m.spot() && m.silent()))
}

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

	// An operation that began in this pass is held against what removals leave.
	available, staying := v.where(func(m *machine) bool { return v.available(m) || v.justTaken(m) }), v.remaining()
	c.checkBalance(v, removed, staying)
	for _, m := range removed {
		up := !m.was.Operated && v.looksReady(m) && !c.unproven(v, m)
		trade := v.trades() && v.open(v.now) && !m.protected()
		switch {
		case c.repairable(v, m):
		case !up:
			if !c.timedOut(v, m) && !v.covers(staying, nil) && !v.due(m) && !c.rebooted[m.UID] {
				c.failf(NoOutage, "impatient", "%s began to leave (%s), although the pool needs it and no timeout or tolerance has passed", m.Name, m.Cause)
			}
		case v.covers(available, nil):
			c.checkProtection(v, m, staying)
		case !v.due(m) && !trade:
			c.failf(NoOutage, "unprovoked", "%s began to leave (%s) and takes the pool below its size, with %d machines available; it is not due for replacement now", m.Name, m.Cause, len(available))
		case !v.covers(available, v.dip):
			c.failf(NoOutage, "budget", "%s began to leave (%s) and takes the pool past maxUnavailable, with %d machines available", m.Name, m.Cause, len(available))
		}
	}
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
	return !c.proven[m.UID] && v.now.Sub(m.CreationTimestamp.Time) >= duration(v.repair.ReadyTimeout, 20*time.Minute)
}

// checkProtection wants a protected machine to be the last that a pool of
// replicas gives up.
func (c *Checker) checkProtection(v *view, m *machine, staying []*machine) {
	if !v.counts() || !m.protected() || m.flagged(v1beta1.AnnotationReplace) || m.flagged(v1beta1.AnnotationRemoveFirst) {
		return
	}
	if slices.ContainsFunc(staying, func(other *machine) bool { return v.available(other) && !other.protected() }) {
		c.failf(NoOutage, "protected", "%s is protected, but began to leave (%s) before machines that are not", m.Name, m.Cause)
	}
}

// checkOperations judges each machine that the pass took for an operation or a
// reboot, and the pace of repair.
func (c *Checker) checkOperations(v *view) {
	var repaired []*machine
	for _, m := range v.all {
		if m.was == nil {
			continue
		}
		if !m.Staying() {
			if m.was.Staying() && !lost(m.seen) && !c.rebooted[m.UID] && c.repairable(v, m) && !c.timedOut(v, m) && !v.due(m) && !v.covers(v.remaining(), nil) {
				repaired = append(repaired, m)
			}
			continue
		}
		switch id, reboot := m.task(); {
		case reboot:
			repaired, c.rebooted[m.UID] = append(repaired, m), true
			if s := c.sickness[m.UID]; s == nil || v.now.Sub(s.since) < s.tolerance || !or(v.repair.RebootFirst, true) {
				c.failf(NoOutage, "reboot", "%s was rebooted, although no operation or repair calls for that", m.Name)
			}
		case m.Operated && !m.was.Operated:
			c.checkStart(v, m, id)
		}
	}
	c.checkBrake(v, repaired)
}

// task returns the entry for which the pass made a Job or operation, or whether
// it made an operation for none.
func (m *machine) task() (id string, reboot bool) {
	for _, o := range m.Operations {
		if !slices.ContainsFunc(m.was.Operations, func(old *api.MachineOperation) bool { return old.UID == o.UID }) {
			id = o.Annotations[v1beta1.AnnotationOperation]
			return id, id == ""
		}
	}
	for _, j := range m.Jobs {
		if !slices.Contains(m.was.Jobs, j) {
			id = j.Annotations[v1beta1.AnnotationOperation]
		}
	}
	return id, false
}

// justTaken reports whether the machine was available until this pass took it
// for an operation.
func (v *view) justTaken(m *machine) bool {
	return m.was != nil && m.Staying() && m.Operated && !m.was.Operated && v.looksReady(m)
}

// maxConcurrent is zero for an entry that is not listed. A request for an
// External drain names no entry, so any entry may excuse it.
func (v *view) maxConcurrent(id string) (allowed int64) {
	for _, op := range v.Operations {
		if id == "" || op.ID == id {
			allowed = max(allowed, int64(or(op.MaxConcurrent, 1)))
		}
	}
	return allowed
}

// checkStart holds the start of an operation against the gate and maxConcurrent.
func (c *Checker) checkStart(v *view, m *machine, id string) {
	allowed := v.maxConcurrent(id)
	// A drain that is tried again, or the operation that follows it, is no start.
	if c.operated[run{machine: m.UID, entry: id}] {
		return
	}
	c.operated[run{machine: m.UID, entry: id}] = true

	// Of entries that start together, the one with the smaller limit came first.
	available := v.where(func(other *machine) bool {
		if !v.justTaken(other) {
			return v.available(other)
		}
		entry, _ := other.task()
		return v.maxConcurrent(entry) > allowed
	})
	switch {
	case allowed == 0:
		c.failf(NoOutage, "unrequested", "%s was taken for an operation that the request does not list", m.Name)
	case !v.open(v.now) || m.protected():
		c.failf(NoOutage, "gate", "%s was taken for an operation while protected, paused or outside every window", m.Name)
	case v.looksReady(m) && !v.covers(available, func(name string) int64 { return -allowed * v.largest(name) }):
		c.failf(NoOutage, "concurrent", "%s was taken for an operation, which leaves %d machines available: more than maxConcurrent (%d) are down", m.Name, len(available), allowed)
	}
}

// checkBrake wants repair to take one machine at a time when many are unhealthy.
// Silent spot hosts have no brake, and a silent zone does not count toward it.
func (c *Checker) checkBrake(v *view, repaired []*machine) {
	evicted := func(m *machine) bool { return m.spot() && m.silent() }
	if repaired = slices.DeleteFunc(repaired, evicted); len(repaired) < 2 {
		return
	}
	n, percent := budget(v.repair.MaxUnhealthy, intstr.FromString("20%"))
	if percent {
		n = (n*int64(len(v.all)) + 99) / 100
	}
	if int64(len(repaired)) > n {
		c.failf(NoOutage, "brake", "repair took %s at once, although more than maxUnhealthy (%d) are unhealthy", names(repaired), n)
	}
}
