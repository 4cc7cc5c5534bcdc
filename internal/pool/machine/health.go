package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// usualTolerance applies to a missing Node or device when no rule names Ready.
	usualTolerance = 10 * time.Minute
	// lostDevices stands among a Node's conditions for the extended resources it was
	// bought for. No condition's type has a space.
	lostDevices = "lost devices"
)

// A symptom is one thing that is wrong with a Node now.
type symptom struct {
	conditionType, status string
	trouble               reason.Detail
	tolerance             time.Duration
	// began is when the Node says that it took this status.
	began stored.Stamp
}

func (j *judge) symptoms(m *Machine) (all []symptom) {
	if m.Node == nil {
		if m.Record.Missing == 0 {
			return nil
		}
		return []symptom{{kube.ConditionReady, "", reason.Because(reason.NodeGone), j.readyTolerance(unbounded.Unknown, unbounded.False), m.Record.Missing}}
	}
	for _, rule := range j.Spec.Unhealthy {
		if c := m.Node.Status.Conditions.Get(rule.Type); c.Status == rule.Status {
			trouble := reason.Detail{Kind: reason.NodeCondition, Subject: rule.Type, Value: rule.Status}
			all = append(all, symptom{rule.Type, rule.Status, trouble, rule.For, stored.StampOf(c.LastTransitionTime)})
		}
	}
	if !m.Ready {
		if lacking := j.lacksDevice(m); lacking.Kind != reason.NoDetail {
			all = append(all, symptom{lostDevices, "", lacking, j.readyTolerance(unbounded.False, unbounded.Unknown), 0})
		}
	}
	return all
}

// checkHealth notes since when each Node condition has been unhealthy. That runs
// from our own first sighting: after an outage of ours or of the control plane,
// the Nodes' own times would make every machine overdue at once.
func (j *judge) checkHealth(m *Machine) {
	r := &m.Record
	was := *r
	r.Unhealthy, r.Conditions, r.Relapses = nil, nil, nil
	if !r.Joined || len(j.Spec.Unhealthy) == 0 {
		return
	}
	for _, s := range j.symptoms(m) {
		since := cmp.Or(was.Unhealthy[s.conditionType], stored.StampOf(j.Now))
		put(&r.Unhealthy, s.conditionType, since)
		if s.status != "" {
			// A controller may move the time while the status stays.
			if last := was.Conditions[s.conditionType]; last.Status == s.status {
				s.began = last.Since
			}
			put(&r.Conditions, s.conditionType, stored.NodeCondition{Status: s.status, Since: s.began})
		}

		// A Node that goes from one bad status to another gets the tolerance of the
		// second afresh, but never more in all than the longest.
		own, longest := s.tolerance, j.longestTolerance(s.conditionType, s.tolerance)
		if earlier, ok := was.Relapses[s.conditionType]; ok && (was.Unhealthy[s.conditionType] != 0 || j.Now.Before(earlier.Recovered.Plus(longest))) {
			put(&r.Relapses, s.conditionType, earlier)
			spent := time.Duration(min(earlier.Seconds, int64(longest/time.Second))) * time.Second
			if longest -= spent; earlier.Status == s.status {
				own -= spent
			}
		}
		if overdue := j.log.Passed(max(since, s.began).Plus(own)) || j.log.Passed(since.Plus(longest)); overdue && m.Trouble.Kind == reason.NoDetail {
			m.Trouble = s.trouble
		}
	}
	j.noteRecoveries(m, &was)
}

// noteRecoveries keeps the unhealthy time of a Node that has recovered, until it
// has been healthy for as long as the tolerance. A Node that flaps is not well.
func (j *judge) noteRecoveries(m *Machine, was *stored.Record) {
	r := &m.Record
	keep := func(conditionType string, l stored.Relapse) {
		tolerance := j.longestTolerance(conditionType, 0)
		if conditionType == lostDevices {
			tolerance = j.readyTolerance(unbounded.False, unbounded.Unknown)
		}
		if r.Unhealthy[conditionType] == 0 && !j.log.Passed(l.Recovered.Plus(tolerance)) {
			put(&r.Relapses, conditionType, l)
		}
	}
	// What the network, a reboot or an operation that has run accounts for is not held against it.
	excused := was.Suspect || was.Reboot.Open || was.Assignment.Started != 0 || slices.ContainsFunc(m.Operations, func(o view.Seen[unbounded.Operation]) bool {
		return !o.Object.Finished() || j.Now.Before(o.Object.FinishedAt().Add(usualTolerance))
	})
	for conditionType, l := range was.Relapses {
		if was.Unhealthy[conditionType] == 0 {
			keep(conditionType, l)
		}
	}
	for conditionType, since := range was.Unhealthy {
		if m.Node == nil || (excused && !was.Kept) {
			break
		}
		ended := stored.StampOf(j.Now)
		if changed := stored.StampOf(m.Node.Status.Conditions.Get(conditionType).LastTransitionTime); changed > 0 {
			ended = max(min(ended, changed), since)
		}
		keep(conditionType, stored.Relapse{
			Seconds: was.Relapses[conditionType].Seconds + int64(ended-since), Status: was.Conditions[conditionType].Status, Recovered: ended,
		})
	}
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (j *judge) longestTolerance(conditionType string, least time.Duration) time.Duration {
	for _, rule := range j.Spec.Unhealthy {
		if rule.Type == conditionType {
			least = max(least, rule.For)
		}
	}
	return least
}

// readyTolerance is that of the first status of Ready that has a rule.
func (j *judge) readyTolerance(statuses ...string) time.Duration {
	for _, status := range statuses {
		i := slices.IndexFunc(j.Spec.Unhealthy, func(u view.Unhealthy) bool { return u.Type == kube.ConditionReady && u.Status == status })
		if i >= 0 {
			return j.Spec.Unhealthy[i].For
		}
	}
	return usualTolerance
}

// Untouchable reports whether the machine is annotated do-not-repair, and not replace.
func (m *Machine) Untouchable() bool {
	return m.DoNotRepair() && m.Drift.Cause != reason.Replace
}

// DoNotRepair reports whether the allocation has that annotation, or its Node had when last seen.
func (f *Facts) DoNotRepair() bool {
	return f.Record.NoRepair || f.Flagged(v1beta1.AnnotationDoNotRepair)
}

// Sick reports whether a Node condition is unhealthy, and no operation of the
// user's accounts for it.
func (m *Machine) Sick() bool { return len(m.Record.Unhealthy) > 0 && !m.Operation.Exposed }

// Overdue reports whether a Node condition has outlasted its tolerance.
func (m *Machine) Overdue() bool { return m.Trouble.Kind != reason.NoDetail && m.Verdict.Pardoned == 0 }

// Evicted reports whether the machine looks like a spot host that was taken.
func (f *Facts) Evicted() bool { return f.Offer.Spot && f.Silent() }
