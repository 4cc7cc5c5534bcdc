package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// vanishedTolerance applies to a missing Node when no rule names Ready.
const vanishedTolerance = 10 * time.Minute

// checkHealth notes since when each Node condition has been unhealthy. The
// Node's own times are not used: after an outage of ours or of the control
// plane, they would make every machine overdue at once.
func (j *judge) checkHealth(m *Machine) {
	r := &m.Record
	seen, last := r.Unhealthy, r.Conditions
	r.Unhealthy, r.Conditions = nil, nil
	if !r.Joined || len(j.Spec.Unhealthy) == 0 {
		return
	}
	note := func(conditionType string, trouble reason.Detail, tolerance time.Duration, began stored.Stamp) {
		if r.Unhealthy == nil {
			r.Unhealthy = map[string]stored.Stamp{}
		}
		since := cmp.Or(seen[conditionType], stored.StampOf(j.Now))
		r.Unhealthy[conditionType] = since
		// A Node that goes from one bad status to another gets the tolerance of the
		// second afresh, but never more in all than the longest.
		overdue := j.log.Passed(max(since, began).Plus(tolerance)) || j.log.Passed(since.Plus(j.longestTolerance(conditionType, tolerance)))
		if overdue && m.Trouble.Kind == reason.NoDetail {
			m.Trouble = trouble
		}
	}
	if m.Node == nil {
		if r.Missing != 0 {
			note(kube.ConditionReady, reason.Because(reason.NodeGone), j.silenceTolerance(), r.Missing)
		}
		return
	}
	for _, rule := range j.Spec.Unhealthy {
		c := m.Node.Status.Conditions.Get(rule.Type)
		if c.Status != rule.Status {
			continue
		}
		present := stored.NodeCondition{Status: c.Status, Since: stored.StampOf(c.LastTransitionTime)}
		if was := last[rule.Type]; was.Status == present.Status && was.Since != present.Since {
			// It recovered and failed again while nobody was looking.
			delete(seen, rule.Type)
		}
		if r.Conditions == nil {
			r.Conditions = map[string]stored.NodeCondition{}
		}
		r.Conditions[rule.Type] = present
		note(rule.Type, reason.Detail{Kind: reason.NodeCondition, Subject: rule.Type, Value: rule.Status}, rule.For, present.Since)
	}
}

func (j *judge) longestTolerance(conditionType string, least time.Duration) time.Duration {
	for _, rule := range j.Spec.Unhealthy {
		if rule.Type == conditionType {
			least = max(least, rule.For)
		}
	}
	return least
}

func (j *judge) silenceTolerance() time.Duration {
	for _, status := range []string{unbounded.Unknown, unbounded.False} {
		i := slices.IndexFunc(j.Spec.Unhealthy, func(u view.Unhealthy) bool { return u.Type == kube.ConditionReady && u.Status == status })
		if i >= 0 {
			return j.Spec.Unhealthy[i].For
		}
	}
	return vanishedTolerance
}

// Sick reports whether a Node condition is unhealthy, and no operation of the
// user's accounts for it.
func (m *Machine) Sick() bool { return len(m.Record.Unhealthy) > 0 && !m.Operation.Exposed }

// Overdue reports whether a Node condition has outlasted its tolerance.
func (m *Machine) Overdue() bool { return m.Trouble.Kind != reason.NoDetail && m.Verdict.Pardoned == 0 }

// Evicted reports whether the machine looks like a spot host that was taken.
func (f *Facts) Evicted() bool { return f.Offer.Spot && f.Silent() }
