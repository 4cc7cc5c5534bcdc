package machine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// recordLost is how long past readyTimeout a silent machine is taken to have
// lost its record: one that had never been ready would be long gone.
const recordLost = 12 * time.Hour

func (j *judge) checkReady(m *Machine) {
	r := &m.Record
	if m.Lack, m.LackDetail = j.lack(m); m.Lack != "" {
		r.Ready, r.FitSince = false, 0
		// Repair is gentler than readyTimeout.
		if m.Node != nil && m.Node.Silent() && j.Now.Sub(m.Object.Meta.CreationTimestamp) > j.Spec.ReadyTimeout+recordLost {
			r.Joined = true
		}
		return
	}
	if j.Spec.MinReady > 0 {
		since := m.Node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime
		// A Node does not say when its taints went or its devices came.
		if !r.Ready && (len(startupTaints(m)) > 0 || len(j.devices(m)) > 0) {
			r.FitSince = cmp.Or(r.FitSince, stored.StampOf(j.Now))
			if fit := r.FitSince.Time(); fit.After(since) {
				since = fit
			}
		}
		if !j.log.Passed(since.Add(j.Spec.MinReady)) {
			m.Lack, m.Proving = reason.MinReady, true
			return
		}
	}
	if !r.Joined {
		j.log.Event(reason.MachineReady, m.Name, reason.Detail{})
	}
	m.Ready, r.Joined, r.Ready, r.FitSince = true, true, true, 0
}

// lack says what a machine lacks to be ready, apart from time.
func (j *judge) lack(m *Machine) (_ reason.Lack, none reason.Detail) {
	conditions := m.Object.Status.Conditions
	switch {
	case !m.Allocated:
		return cmp.Or(reason.Lack(conditions.Get(unbounded.ConditionAllocated).Reason), reason.Requested), none
	case m.Node == nil && m.Record.Missing != 0:
		return reason.NodeMissing, none
	case m.Node == nil || !conditions.IsTrue(unbounded.ConditionRegistered):
		return reason.NotRegistered, none
	case !m.Node.Ready():
		return reason.NodeNotReady, none
	}
	for _, t := range startupTaints(m) {
		same := func(n unbounded.Taint) bool { return n.Key == t.Key && n.Effect == t.Effect }
		if slices.ContainsFunc(m.Node.Spec.Taints, same) {
			return reason.StartupTaint, reason.Detail{Kind: reason.TaintLeft, Subject: t.Key}
		}
	}
	if lacking := j.lacksDevice(m); lacking.Kind != reason.NoDetail {
		return reason.ResourceMissing, lacking
	}
	return "", none
}

// lacksDevice names an extended resource of which the Node has less than it was bought for.
func (j *judge) lacksDevice(m *Machine) (none reason.Detail) {
	devices := j.devices(m)
	if len(devices) == 0 {
		return none
	}
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		has, _ := placement.ParseResources(unbounded.Quantities{name: m.Node.Status.Allocatable[name]})
		if has[name] < devices[name] {
			return reason.Detail{Kind: reason.DeviceLacking, Subject: name, Value: strconv.FormatInt(devices[name], 10)}
		}
	}
	return none
}

func startupTaints(m *Machine) []unbounded.Taint {
	if t := m.Object.Spec.NodeTemplate; t != nil {
		return t.StartupTaints
	}
	return nil
}

// devices returns the extended resources that the machine was bought for.
func (j *judge) devices(m *Machine) placement.Resources {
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
	for name := range j.Spec.Target {
		if amount := m.Offer.Allocatable[name]; amount > 0 && strings.Contains(name, "/") {
			need(name, amount)
		}
	}
	return devices
}

// Worked reports whether the machine has been fit for work, however briefly.
func (f *Facts) Worked() bool { return f.Record.Joined || f.Proving }
