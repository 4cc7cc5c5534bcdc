package promise

import (
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// What failed may be left alone for a time that doubles with each failure.
const (
	firstCooldown   = 5 * time.Minute
	longestCooldown = 4 * time.Hour
)

// A streak is the failures that speak against an offering or a class, since a
// machine that was launched after them last became ready.
type streak struct {
	failures int
	last     time.Time
	// timeouts counts the hosts that never became ready, and quota the launches that
	// met a spent quota. Other is set by any other failure.
	timeouts, quota int
	other           bool
	// evictions counts lost spot hosts, which a new one being ready does not disprove.
	evictions int
}

// until allows two lags more, in which a stale pass may start the wait again.
func (s *streak) until() time.Time {
	if s.evictions > 1 {
		return s.last.Add(longestCooldown + 2*crossplane.MaxLag)
	}
	return s.last.Add(min(firstCooldown<<min(s.failures-1, 6), longestCooldown) + 2*crossplane.MaxLag)
}

// cooling is the checker's own account of what the pool has reason to avoid. A
// key with no name stands for a whole class.
type cooling struct {
	streaks map[offeringKey]*streak
	// until is when the last cool-down of all ends, even one that a success cut short.
	until time.Time
	// quotaMet is set once any launch has met a spent quota.
	quotaMet bool
}

func (c *cooling) cooled(g *good, now time.Time) bool {
	for _, key := range []offeringKey{g.key, {class: g.key.class}} {
		if s := c.streaks[key]; s != nil && now.Before(s.until()) {
			return true
		}
	}
	return false
}

// onlyQuota reports whether nothing but a spent quota speaks against the good,
// which a release makes room in.
func (c *cooling) onlyQuota(g *good) bool {
	s := c.streaks[g.key]
	return c.streaks[offeringKey{class: g.key.class}] == nil && s != nil && s.quota > 0 && s.timeouts == 0 && !s.other
}

// wary reports whether a failure may still steer the pool's choices. An offering
// that failed is tried last for a time after its cool-down.
func (c *cooling) wary(now time.Time) bool { return now.Before(c.until.Add(longestCooldown)) }

func (c *cooling) add(key offeringKey, why string, now time.Time) {
	s := c.streaks[key]
	if s == nil {
		s = &streak{}
		c.streaks[key] = s
	}
	// Launches that fail together count once.
	if !s.last.Equal(now) {
		s.failures, s.last = s.failures+1, now
	}
	switch why {
	case neverReady:
		s.timeouts++
	case api.QuotaExceeded:
		s.quota, c.quotaMet = s.quota+1, true
	case evicted:
		s.evictions, s.other = s.evictions+1, true
	default:
		s.other = true
	}
	if s.until().After(c.until) {
		c.until = s.until()
	}
}

// The ways in which a machine fails, beside Unbounded's failure reasons.
const (
	neverReady = "never ready"
	lostHost   = "lost"
	evicted    = "evicted"
)

// failure says how the pass saw the machine fail, or "".
func (c *Checker) failure(v *view, m *machine) string {
	switch {
	case m.seen == nil:
		return ""
	case m.seen.Status.FailureReason != "":
		return m.seen.Status.FailureReason
	case !c.proven[m.UID] && lost(m.seen) && (m.seen.Hold() != "" || c.foreign[m.Name] || m.seen.Status.Conditions.IsTrue(api.ConditionFenced)):
		return lostHost
	case m.Staying() && !c.kept(v, m):
		return ""
	case m.Cause == causeTimeout || (m.Staying() && !m.WasReady):
		return neverReady
	case m.spot() && m.WasReady && m.silent() && m.was != nil && m.was.Staying() && m.seen.Spec.Lifecycle == api.LifecycleActive:
		return evicted
	}
	return ""
}

// noteFailures cools what each failure is truly evidence about: its offering, its
// class where the fault is the class's, and whatever else was dry at that moment
// and has something in common with it.
func (c *Checker) noteFailures(v *view, truth Truth) {
	var o *oracle
	for _, m := range v.all {
		key := offeringKey{m.Spec.ClassRef.Name, m.Annotations[v1beta1.AnnotationOffering]}
		if c.firstReady[m.UID].Equal(v.now) {
			// The image works, so what failed may be the fault of its offering.
			if s := m.Status.Snapshot; s != nil && c.barren[key.class] == s.ClassRevision {
				delete(c.barren, key.class)
			}
			for _, key := range []offeringKey{key, {class: key.class}} {
				if s := c.cooling.streaks[key]; s != nil && m.CreationTimestamp.After(s.last) && (s.evictions == 0 || v.now.Sub(s.last) > 24*time.Hour) {
					delete(c.cooling.streaks, key)
				}
			}
		}
		if c.failed[m.UID] || v.pass.Err != nil || v.pass.Unanswered {
			continue
		}
		why := c.failure(v, m)
		if why == "" {
			continue
		}
		c.failed[m.UID] = true
		c.cooling.add(key, why, v.now)
		if why == neverReady && m.Host != nil && v.spoils(m.Host.Defect) {
			c.barren[key.class] = m.Status.Snapshot.ClassRevision
		}
		if why == neverReady || why == api.AuthFailed || why == api.InvalidRequest {
			c.cooling.add(offeringKey{class: key.class}, why, v.now)
			continue
		}
		if why == evicted {
			continue
		}
		if o == nil {
			o = c.oracle(truth)
		}
		failed := or(v.offering(m), api.Offering{})
		for _, g := range o.market() {
			related := g.key.class == key.class || g.Zone == failed.Zone || g.InstanceType == failed.InstanceType || g.CapacityType == failed.CapacityType
			if related && g.dry() && g.key != key {
				c.cooling.add(g.key, why, v.now)
			}
		}
	}
}
