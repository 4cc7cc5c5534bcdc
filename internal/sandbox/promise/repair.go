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

const (
	// patience is how long repair leaves alone what the network has cut off.
	patience = time.Hour
	// brakeTurn is how long one leaving machine may hold up the repair of the others.
	brakeTurn = 30 * time.Minute
	// rebootsADay is how often repair may reboot one host.
	rebootsADay = 3
	// repairDelay is how long repair may take to start, once it is due.
	repairDelay = 15 * time.Minute
)

// A sickness is the time for which passes saw a machine in need of repair. It adds
// up until the Node has been healthy for as long as the tolerance.
type sickness struct {
	// stretch is when the latest unbroken stretch began, and last its latest sighting.
	stretch, last time.Time
	// banked is the most that earlier stretches can have come to.
	banked time.Duration
	// healthy is the first sighting in good health since then, or zero.
	healthy time.Time
	// lapsed is set once no stale pass can write the last stretch back.
	lapsed bool
	// tolerance is the shortest that applies to what the last pass saw.
	tolerance time.Duration
	// neglected is the least that the stretches come to, on the checker's clock, since
	// anything last gave repair a reason to wait. Clock is that of the last sighting.
	neglected, clock time.Duration
}

func (s *sickness) overdue(now time.Time) bool { return s.banked+now.Sub(s.stretch) >= s.tolerance }

// ailing reports whether a pass may take the machine for unhealthy.
func (c *Checker) ailing(m *machine) bool {
	s := c.sickness[m.UID]
	return s != nil && !s.lapsed
}

// kept reports whether the machine is broken, and annotated to be left as it is.
func (c *Checker) kept(v *view, m *machine) bool {
	// One that was overdue is broken until it has been healthy for as long as the tolerance.
	s := c.sickness[m.UID]
	return m.flagged(v1beta1.AnnotationDoNotRepair) && m.Staying() && (c.ailing(m) || (s != nil && s.overdue(s.last)) || (c.timedOut(v, m) && !v.looksReady(m)))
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
		switch s := c.sickness[m.UID]; {
		case sick && s == nil:
			c.sickness[m.UID] = &sickness{stretch: v.now, last: v.now, tolerance: tolerance, clock: c.clock.elapsed}
		case sick:
			s.relapse(v.now, tolerance, c.clock.elapsed)
		case s != nil && v.pass.Err == nil:
			if s.healthy.IsZero() {
				s.healthy = v.now
			}
			s.lapsed = v.now.Sub(s.last) > 2*crossplane.MaxLag
			if v.now.Sub(s.healthy) > v.longestTolerance()+2*crossplane.MaxLag {
				delete(c.sickness, m.UID)
			}
		}
	}
}

func (s *sickness) relapse(now time.Time, tolerance, clock time.Duration) {
	switch {
	case s.healthy.IsZero():
		s.neglected += clock - s.clock
	case now.Sub(s.last) >= min(tolerance, s.tolerance):
		s.neglected = 0
	}
	// For two lags, a stale pass could have written the old sighting back.
	if ended := s.healthy.Add(2 * crossplane.MaxLag); !s.healthy.IsZero() && now.After(ended) {
		s.banked, s.stretch = s.banked+ended.Sub(s.stretch), now
	}
	s.last, s.healthy, s.lapsed, s.tolerance, s.clock = now, time.Time{}, false, tolerance, clock
}

func (r *request) longestTolerance() (longest time.Duration) {
	for _, want := range r.repair.Conditions {
		longest = max(longest, duration(want.For, 0))
	}
	return longest
}

// diagnose returns how long what ails the machine is to be tolerated.
func (v *view) diagnose(m *machine) (tolerance time.Duration, sick bool) {
	if m.seen == nil || (m.seen.Status.NodeRef == nil && !m.WasReady) {
		return 0, false
	}
	for _, want := range v.repair.Conditions {
		if m.node == nil || m.node.Condition(want.Type) == want.Status || (want.Type == api.ConditionReady && v.lacksDevices(m)) {
			if d := duration(want.For, 0); !sick || d < tolerance {
				tolerance, sick = d, true
			}
		}
	}
	return tolerance, sick
}

// lacksDevices reports whether a Node that has been at work has lost an extended
// resource that it was bought for.
func (v *view) lacksDevices(m *machine) bool {
	if !m.WasReady || m.Offering() == nil {
		return false
	}
	for name := range m.Offering().Capacity {
		if !device(name) {
			continue
		}
		_, asked := m.Spec.Resources[name]
		if (asked || v.size[name] > 0) && fleet.Milli(m.node.Status.Allocatable, name) < fleet.Allocatable(m.Offering(), name) {
			return true
		}
	}
	return false
}

func (m *machine) silent() bool {
	return m.node == nil || m.node.Condition(api.ConditionReady) == api.Unknown
}

// site tells apart zones of one name.
func (m *machine) site() string {
	if m.Status.Snapshot == nil {
		return ""
	}
	return m.Status.Snapshot.SiteName
}

func (m *machine) spot() bool { return m.Offering() != nil && m.Offering().CapacityType == api.Spot }

// repairable reports whether the pass saw the machine sick past its tolerance.
func (c *Checker) repairable(v *view, m *machine) bool {
	s := c.sickness[m.UID]
	return s != nil && s.last.Equal(v.now) && (s.overdue(v.now) || (m.spot() && m.silent()))
}

// silence returns the sightings of the on-demand machines that share the machine's
// value of a key, if they are two or more and all went silent together. With no
// key, it looks at the whole pool.
func (c *Checker) silence(v *view, m *machine, key string) []*sickness {
	var all []*sickness
	for _, other := range v.all {
		if other.was == nil || other.spot() || other.Released() || (key != "" && (m.Domain(key) == "" || v.domain(other, key) != m.Domain(key) || other.site() != m.site())) {
			continue
		}
		s := c.sickness[other.UID]
		if s == nil || s.banked > 0 || other.node == nil || !other.silent() || !c.proven[other.UID] || !other.was.Staying() || other.was.Operated || lost(other.seen) ||
			other.flagged(v1beta1.AnnotationDoNotRepair) || (len(all) > 0 && s.stretch.Sub(all[0].stretch).Abs() > crossplane.MaxLag) {
			return nil
		}
		all = append(all, s)
	}
	if len(all) < 2 {
		return nil
	}
	return all
}

// checkRepair judges the machines that repair took in this pass.
func (c *Checker) checkRepair(v *view, repaired []*machine) {
	for _, m := range repaired {
		for _, key := range []string{api.LabelZone, ""} {
			if all := c.silence(v, m, key); all != nil && m.node != nil && m.silent() && c.sickness[m.UID] != nil &&
				c.sickness[m.UID].stretch.Sub(all[0].stretch).Abs() <= crossplane.MaxLag && v.now.Sub(all[0].stretch) < patience-5*crossplane.MaxLag {
				c.failf(NoOutage, "silence", "repair took %s within the hour, although all the on-demand machines around it went silent together", m.Name)
				break
			}
		}
	}

	// Silent spot hosts have no brake, nor has a zone that stays lost.
	repaired = slices.DeleteFunc(repaired, func(m *machine) bool { return m.silent() && (m.spot() || c.alone(v, m)) })
	n, percent := budget(v.repair.MaxUnhealthy, intstr.FromString("20%"))
	if percent {
		n = (n*int64(len(v.all)) + 99) / 100
	}
	if len(repaired) > 1 && int64(len(repaired)) > n {
		c.failf(NoOutage, "brake", "repair took %s at once, although more than maxUnhealthy (%d) are unhealthy", names(repaired), n)
	}
}

// alone reports whether the machine's zone has been silent for its hour, while
// another answers.
func (c *Checker) alone(v *view, m *machine) bool {
	zone := m.Domain(api.LabelZone)
	overdue, answers := false, false
	for _, other := range v.all {
		s := c.sickness[other.UID]
		switch {
		case other.Domain(api.LabelZone) != zone:
			answers = answers || !other.silent()
		case !other.spot() && !other.silent() && other.CreationTimestamp.Time.Before(c.sickness[m.UID].stretch):
			return false
		case s != nil:
			overdue = overdue || s.banked+v.now.Sub(s.stretch) >= patience-5*crossplane.MaxLag
		}
	}
	return overdue && answers
}

// checkReboot wants a cause for a reboot that no operation asked for.
func (c *Checker) checkReboot(v *view, m *machine) {
	today := slices.DeleteFunc(c.reboots[m.UID], func(at time.Time) bool { return v.now.Sub(at) > 24*time.Hour-repairDelay })
	c.reboots[m.UID] = append(today, v.now)
	switch s := c.sickness[m.UID]; {
	case s == nil || !s.overdue(v.now) || !or(v.repair.RebootFirst, true):
		c.failf(NoOutage, "reboot", "%s was rebooted, although no operation or repair calls for that", m.Name)
	case m.flagged(v1beta1.AnnotationDoNotRepair) && !c.askedReboot[m.UID]:
		c.failf(NoOutage, "kept", "%s was rebooted, although it is annotated do-not-repair", m.Name)
	case len(today) >= rebootsADay:
		c.failf(NoOutage, "reboots", "%s was rebooted for repair %d times in a day, and not replaced", m.Name, len(today)+1)
	}
	delete(c.askedReboot, m.UID)
}

func (c *Checker) rebooted(m *machine) bool { return len(c.reboots[m.UID]) > 0 }

// checkNeglect wants the one unhealthy machine of a pool to get its first reboot.
func (c *Checker) checkNeglect(v *view) {
	ailing := v.where(func(m *machine) bool { return c.sickness[m.UID] != nil })
	for _, m := range ailing {
		s := c.sickness[m.UID]
		excused := len(ailing) > 1 || v.pass.Err != nil || v.pass.Unanswered || v.size == nil || v.recent(c.upsets.edited) || !or(v.repair.RebootFirst, true) ||
			!m.Staying() || m.Operated || m.node == nil || lost(m.seen) || !c.proven[m.UID] || c.rebooted(m) || m.spot() || m.flagged(v1beta1.AnnotationDoNotRepair) ||
			v.stale(m) || len(v.credentialsFor(m.Status.Snapshot.SiteName, m.Status.Snapshot.Provider)) != 1
		if excused {
			s.neglected = 0
		} else if s.neglected > v.longestTolerance()+repairDelay {
			c.failf(Progress, "unrepaired", "%s has been unhealthy for longer than its tolerance in all, and repair has not begun", m.Name)
		}
	}
}
