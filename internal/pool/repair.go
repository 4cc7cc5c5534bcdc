package pool

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// vanishedTolerance applies to a missing Node when no rule names Ready.
	vanishedTolerance = 10 * time.Minute
	rebootPickup      = 5 * time.Minute
	// rebootPatience is how long a reboot may run, and then take to help.
	rebootPatience = 10 * time.Minute
	// rebootSpan is the time within which a machine gets no second reboot.
	rebootSpan = time.Hour
)

// A reboot is the last one that repair asked of a machine.
type reboot struct {
	Try int `json:"try"`
	// At is when, by the operation's own clock once it has been seen.
	At stamp `json:"at"`
	// Done is when the operation finished, and Failed how. It goes soon after.
	Done   stamp `json:"done,omitempty"`
	Failed bool  `json:"failed,omitempty"`
	// Open is set until the machine has recovered.
	Open bool `json:"open,omitempty"`
}

// A spell is a Node condition's status, and since when the Node says it has held.
type spell struct {
	Status string `json:"status"`
	Since  stamp  `json:"since"`
}

// checkHealth notes since when each Node condition has been unhealthy. The
// Node's own times are not used: after an outage of ours or of the control
// plane, they would make every machine overdue at once.
func (p *planner) checkHealth(m *machine) {
	seen, spells := m.record.Unhealthy, m.record.Spells
	m.record.Unhealthy, m.record.Spells = nil, nil
	if !m.record.Joined || len(p.Spec.Unhealthy) == 0 {
		return
	}
	note := func(conditionType, description string, tolerance time.Duration, began stamp) {
		if m.record.Unhealthy == nil {
			m.record.Unhealthy = map[string]stamp{}
		}
		since := cmp.Or(seen[conditionType], stampOf(p.Now))
		m.record.Unhealthy[conditionType] = since
		// A Node that goes from one bad status to another gets the tolerance of the
		// second afresh, but never more in all than the longest.
		overdue := p.passed(max(since, began).plus(tolerance)) || p.passed(since.plus(p.longestTolerance(conditionType, tolerance)))
		if overdue && m.overdue == "" {
			m.overdue, m.down = description, true
		}
	}
	if m.node == nil {
		if m.record.Missing != 0 {
			note(kube.ConditionReady, "its Node is missing", p.silenceTolerance(), m.record.Missing)
		}
		return
	}
	for _, rule := range p.Spec.Unhealthy {
		c := m.node.Status.Conditions.Get(rule.Type)
		if c.Status != rule.Status {
			continue
		}
		present := spell{Status: c.Status, Since: stampOf(c.LastTransitionTime)}
		if last := spells[rule.Type]; last.Status == present.Status && last.Since != present.Since {
			// It recovered and failed again while nobody was looking.
			delete(seen, rule.Type)
		}
		if m.record.Spells == nil {
			m.record.Spells = map[string]spell{}
		}
		m.record.Spells[rule.Type] = present
		note(rule.Type, rule.Type+" is "+rule.Status, rule.For, present.Since)
	}
}

func (p *planner) longestTolerance(conditionType string, least time.Duration) time.Duration {
	for _, rule := range p.Spec.Unhealthy {
		if rule.Type == conditionType {
			least = max(least, rule.For)
		}
	}
	return least
}

func (p *planner) silenceTolerance() time.Duration {
	for _, status := range []string{unbounded.Unknown, unbounded.False} {
		i := slices.IndexFunc(p.Spec.Unhealthy, func(u Unhealthy) bool { return u.Type == kube.ConditionReady && u.Status == status })
		if i >= 0 {
			return p.Spec.Unhealthy[i].For
		}
	}
	return vanishedTolerance
}

// sick reports whether a Node condition is unhealthy, and no operation of the
// user's accounts for it.
func (m *machine) sick() bool { return len(m.record.Unhealthy) > 0 && !m.exposed }

// evicted reports whether the machine looks like a spot host that was taken.
func (m *machine) evicted() bool { return m.offer.Spot && m.silent() }

// repair reboots and replaces the machines that are past their tolerance.
func (p *planner) repair() {
	joined := p.where(func(m *machine) bool { return m.staying() && m.record.Joined })
	for _, m := range joined {
		p.followReboot(m)
	}
	p.suspectZones(joined)

	var rest, waiting []*machine
	for _, m := range joined {
		overdue := m.sick() && m.overdue != ""
		switch {
		case m.evicted():
			if overdue {
				p.retire(m, CauseEvicted, m.overdue)
			}
			continue
		case m.record.Suspect:
			continue
		case overdue && m.record.Reboot.Open:
			if why := p.rebootFailure(m); why != "" {
				p.retire(m, CauseRepair, why)
			}
		case overdue:
			waiting = append(waiting, m)
		}
		rest = append(rest, m)
	}
	waiting = p.applyBrake(rest, waiting)
	if p.Spec.RebootFirst && len(waiting) > 0 {
		waiting = waiting[:min(len(waiting), max(maxReboots-p.runs(), 0))]
	}
	for _, m := range waiting {
		p.mend(m)
	}
}

func (p *planner) mend(m *machine) {
	last := m.record.Reboot
	switch {
	case !p.Spec.RebootFirst || m.Object.Status.MachineRef.Name == "":
		p.retire(m, CauseRepair, m.overdue)
	case last.Try > 0 && p.Now.Before(last.At.plus(rebootSpan)):
		p.retire(m, CauseRepair, m.overdue+" again after a reboot")
	case p.intend(m, planReboot):
		m.fulfil()
		m.record.Reboot = reboot{Try: last.Try + 1, At: stampOf(p.Now), Open: true}
		p.events.add(eventRebooting, true, m.overdue, m.name)
		p.followReboot(m)
	}
}

// rebootOperation returns the machine's latest repair operation, if in view.
func (m *machine) rebootOperation() *unbounded.Operation {
	var latest *unbounded.Operation
	for _, seen := range m.operations {
		o := seen.Object
		if entryOf(o) == "" && (latest == nil || roundOf(o) > roundOf(latest)) {
			latest = o
		}
	}
	return latest
}

// followReboot counts the machine as down until it has recovered.
func (p *planner) followReboot(m *machine) {
	r, o := &m.record.Reboot, m.rebootOperation()
	if o != nil && roundOf(o) > r.Try {
		// A stale pass wrote over the record.
		*r = reboot{Try: roundOf(o), At: stampOf(p.Now), Open: true}
		if m.recalledPlan == planReboot {
			m.fulfil()
		}
	}
	if o != nil && roundOf(o) < r.Try {
		o = nil
	}
	if o != nil && !o.Meta.CreationTimestamp.IsZero() {
		r.At = stampOf(o.Meta.CreationTimestamp)
	}
	switch {
	case o == nil:
	case o.Finished():
		// It stays until the record has been read back, or a pass could see neither.
		p.wanted[&o.Meta] = r.Done == 0
		r.Done, r.Failed = stampOf(completedAt(o)), o.Status.Phase == unbounded.PhaseFailed
	case o.PickedUp():
		// It is too late to call it off, even if the Node is back.
		p.wanted[&o.Meta] = !p.passed(r.At.plus(rebootPatience))
	}
	if !r.Open {
		return
	}
	unseen := o == nil && r.Done == 0 && !p.passed(r.At.plus(CacheLag))
	if len(m.record.Unhealthy) == 0 && !unseen {
		r.Open = false
		p.events.add(eventRecovered, false, "", m.name)
		return
	}

	m.down = true
	m.explain(reasonRebooting, m.overdue)
	switch {
	case o != nil:
		p.wanted[&o.Meta] = p.wanted[&o.Meta] || !o.Finished()
	case unseen && m.sick():
		try := strconv.Itoa(r.Try)
		p.plan.Operations = append(p.plan.Operations, unbounded.Operation{
			Meta: unbounded.Meta{
				Name:        m.name + "-repair-" + try,
				Labels:      p.labels(m.seq),
				Annotations: map[string]string{v1beta1.AnnotationTry: try},
			},
			Spec: unbounded.OperationSpec{MachineRef: m.Object.Status.MachineRef.Name, OperationKind: unbounded.HostHardReboot},
		})
	}
}

// rebootFailure says why the reboot is given up, once it is.
func (p *planner) rebootFailure(m *machine) string {
	r, o := m.record.Reboot, m.rebootOperation()
	switch {
	case r.Failed:
		return "its reboot failed"
	case r.Done != 0:
		if p.passed(r.Done.plus(rebootPatience)) {
			return "a reboot did not help"
		}
	case o == nil || roundOf(o) != r.Try || !o.PickedUp():
		if p.passed(r.At.plus(rebootPickup)) {
			return "nothing picked up its reboot"
		}
	case p.passed(r.At.plus(rebootPatience)):
		return "its reboot did not finish"
	}
	return ""
}
