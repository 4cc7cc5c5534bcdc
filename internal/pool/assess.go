package pool

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// assess says of each machine whether it is lost, ready, healthy and current.
func (p *planner) assess() {
	p.gate = p.checkGate()
	for _, m := range p.machines {
		p.noteLoss(m)
		p.checkNode(m)
		if m.staying() {
			p.checkReady(m)
			p.checkHealth(m)
			p.checkOperations(m)
		}
	}
	p.markOutdated()
	p.weigh()
	p.setTarget()
	p.followSwaps()
}

// noteLoss starts a machine on its way out for a fact that cannot be undone.
// Every later pass sees that fact too, so there is nothing to read back first.
func (p *planner) noteLoss(m *machine) {
	a := m.Object
	if hold, ok := a.Hold(); ok {
		m.hold = &hold
	}
	released := a.Spec.Lifecycle == unbounded.LifecycleReleased
	m.release = released
	m.forgotten = a.Meta.Flag(v1beta1.AnnotationAbandon) && (m.hold != nil || released)

	switch {
	case m.leaving != "":
	case a.Status.FailureReason != "":
		p.depart(m, CauseLaunchFailed, a.Status.FailureReason)
	case m.hold != nil:
		p.depart(m, CauseHeld, m.hold.Reason)
	case (released || len(m.tasks(taskLeave)) > 0) && plansToLeave(m.recalledPlan):
		// Our own decision, whose annotation a stale pass wrote over.
		m.leaving = Cause(m.recalledPlan)
	case released || a.Released():
		p.depart(m, CauseReleased, "")
	case a.Meta.Deleting():
		p.depart(m, CauseDeleted, "")
	case a.Status.Conditions.IsTrue(unbounded.ConditionFenced):
		p.depart(m, CauseFenced, "")
	case len(m.tasks(taskLeave)) > 0:
		m.leaving = CauseScaleDown
	}
}

// checkNode notes since when a Node has not been found by the pool's label.
// While that is noted, the Node is asked for by name too.
func (p *planner) checkNode(m *machine) {
	found := m.node != nil && m.node.Meta.Labels[v1beta1.LabelPool] == p.ID
	switch {
	case found || m.registeredAs() == "" || m.Object.Released():
		m.record.Missing = 0
	case m.record.Missing == 0:
		m.record.Missing = stampOf(p.Now)
	}
}

func (p *planner) checkReady(m *machine) {
	if reason, message := p.unfit(m); reason != "" {
		m.record.Ready, m.record.FitSince = false, 0
		// One that had never been ready would be long gone, so its record was lost.
		// Repair is gentler than readyTimeout.
		if m.node != nil && m.node.Silent() && p.Now.Sub(m.Object.Meta.CreationTimestamp) > p.Spec.ReadyTimeout+12*time.Hour {
			m.record.Joined = true
		}
		m.explain(reason, message)
		return
	}
	if p.Spec.MinReady > 0 {
		since := m.node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime
		// A Node does not say when its taints went or its devices came.
		if !m.record.Ready && (len(startupTaints(m)) > 0 || len(p.devices(m)) > 0) {
			if m.record.FitSince == 0 {
				m.record.FitSince = stampOf(p.Now)
			}
			if fit := m.record.FitSince.time(); fit.After(since) {
				since = fit
			}
		}
		if !p.passed(since.Add(p.Spec.MinReady)) {
			m.explain(reasonMinReady, "")
			return
		}
	}
	if !m.record.Joined {
		p.events.add(eventReady, false, "", m.name)
	}
	m.ready = true
	m.record.Joined, m.record.Ready, m.record.FitSince = true, true, 0
}

// unfit says what a machine lacks to be ready, apart from time.
func (p *planner) unfit(m *machine) (reason, message string) {
	conditions := m.Object.Status.Conditions
	switch {
	case !m.allocated():
		if c := conditions.Get(unbounded.ConditionAllocated); c.Reason != "" {
			return c.Reason, ""
		}
		return reasonRequested, ""
	case m.node == nil && m.record.Missing != 0:
		return reasonNodeMissing, ""
	case m.node == nil || !conditions.IsTrue(unbounded.ConditionRegistered):
		return reasonNotRegistered, ""
	case !m.node.Ready():
		return reasonNodeNotReady, ""
	}
	for _, t := range startupTaints(m) {
		same := func(n unbounded.Taint) bool { return n.Key == t.Key && n.Effect == t.Effect }
		if slices.ContainsFunc(m.node.Spec.Taints, same) {
			return reasonStartupTaint, "the Node still has the taint " + t.Key
		}
	}
	if devices := p.devices(m); len(devices) > 0 {
		for _, name := range slices.Sorted(maps.Keys(devices)) {
			has, _ := placement.ParseResources(unbounded.Quantities{name: m.node.Status.Allocatable[name]})
			if has[name] < devices[name] {
				return reasonResourceMissing, fmt.Sprintf("the Node does not advertise %d of %s", devices[name], name)
			}
		}
	}
	return "", ""
}

func startupTaints(m *machine) []unbounded.Taint {
	if t := m.Object.Spec.NodeTemplate; t != nil {
		return t.StartupTaints
	}
	return nil
}

// devices returns the extended resources that the machine was bought for.
func (p *planner) devices(m *machine) placement.Resources {
	var devices placement.Resources
	need := func(name string, amount int64) {
		if devices == nil {
			devices = placement.Resources{}
		}
		devices[name] = max(devices[name], amount)
	}
	for name, q := range m.Object.Spec.Resources {
		if strings.Contains(name, "/") {
			amounts, _ := placement.ParseResources(unbounded.Quantities{name: q})
			need(name, amounts[name])
		}
	}
	for name := range p.Spec.Target {
		if amount := m.offer.Allocatable[name]; amount > 0 && strings.Contains(name, "/") {
			need(name, amount)
		}
	}
	return devices
}

// timeOut gives up on machines that have not become ready in time.
func (p *planner) timeOut() {
	for _, m := range p.machines {
		created := m.Object.Meta.CreationTimestamp
		if !m.staying() || m.record.Joined || m.reason == reasonMinReady || created.IsZero() {
			continue
		}
		switch {
		case !p.passed(created.Add(p.Spec.ReadyTimeout)):
		case m.nodeName() == "":
			// It takes no Node down, and every pass sees the same deadline.
			p.depart(m, CauseReadyTimeout, m.reason)
		default:
			p.retire(m, CauseReadyTimeout, m.reason)
		}
	}
}
