package pool

import (
	"cmp"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// deadDrain is how long a dead Node is drained before it is given up.
	deadDrain = 5 * time.Minute
	// externalPatience and releasePatience are how long a step may take before
	// an operator is asked to look.
	externalPatience = 10 * time.Minute
	releasePatience  = time.Hour
)

// leave takes each leaving machine one step: drain, then release.
func (p *planner) leave() {
	now := stampOf(p.Now)
	for _, m := range p.machines {
		if m.staying() {
			continue
		}
		was, silence := m.record, m.lastSilence()
		m.record = record{Joined: was.Joined, Missing: was.Missing, Leaving: cmp.Or(was.Leaving, now), Draining: was.Draining}
		if !m.release {
			m.record.Spells = silence
		}
		switch {
		case !m.billed():
		case m.release && m.hold != nil:
			// It may wait for weeks, and must be quiet meanwhile.
			m.record = record{Joined: was.Joined}
		case m.release:
			m.record.Releasing = cmp.Or(was.Releasing, now)
			if p.passed(m.record.Releasing.plus(releasePatience)) {
				p.findings.need(ReasonReleaseSlow, m.name)
			}
			if m.leaving == CauseReleased && m.node != nil {
				// It is too late to wait, but pods may still get away.
				p.drain(m)
			}
		case p.drain(m) && m.Listed && p.acknowledged(m.seq):
			m.release, m.record.Releasing = true, now
			p.soon()
		}
	}
}

// lastSilence is the spell of a Node that was silent when it was last seen, and
// otherwise nil. People and cloud controllers delete such Nodes at any moment.
func (m *machine) lastSilence() map[string]spell {
	last := m.record.Spells[kube.ConditionReady]
	if m.node != nil {
		c := m.node.Status.Conditions.Get(kube.ConditionReady)
		last = spell{Status: c.Status, Since: stampOf(c.LastTransitionTime)}
	}
	if last.Status != unbounded.Unknown {
		return nil
	}
	return map[string]spell{kube.ConditionReady: last}
}

// drain reports whether the machine's Node no longer stands in the way of its
// release.
func (p *planner) drain(m *machine) bool {
	if m.nodeName() == "" {
		return true
	}
	switch p.Spec.DrainMode {
	case v1beta1.DrainModeNone:
		return true
	case v1beta1.DrainModeExternal:
		if p.drainExternally(m) {
			return true
		}
	case v1beta1.DrainModeJob:
		// The clock starts with a Job that exists, not with one that is queued.
		for _, j := range m.tasks(taskLeave) {
			if created := j.Meta.CreationTimestamp; m.targets(j) && !created.IsZero() && (m.record.Draining == 0 || stampOf(created) < m.record.Draining) {
				m.record.Draining = stampOf(created)
			}
		}
		queued := len(p.queue)
		if p.runJob(m, taskLeave, "") {
			return true
		}
		if p.givenUp(m) {
			p.queue = p.queue[:queued]
		}
	}
	return p.givenUp(m)
}

// drainExternally asks for a drain, and reports whether it has been done.
func (p *planner) drainExternally(m *machine) bool {
	m.drainRequested = true
	m.record.Draining = cmp.Or(m.record.Draining, stampOf(p.Now))
	if m.Object.Meta.Flag(v1beta1.AnnotationDrained) {
		return true
	}
	if p.passed(m.record.Draining.plus(externalPatience)) {
		p.findings.need(ReasonAwaitingExternalDrain, m.name)
	}
	return false
}

// givenUp reports whether a drain that has not finished has had its time.
func (p *planner) givenUp(m *machine) bool {
	since := m.record.Draining
	if since == 0 {
		return false
	}
	// Stamps are rounded down, and no drain may be cut short.
	since++
	if force := p.Spec.ForceAfter; force != nil && p.passed(since.plus(*force)) {
		return true
	}
	if !m.silent() {
		return false
	}
	// A Node that has only just gone silent may be back in a moment.
	died := m.record.Missing.time()
	if m.node != nil {
		died = m.node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime
	}
	return p.passed(since.plus(deadDrain)) && p.passed(died.Add(deadDrain))
}
