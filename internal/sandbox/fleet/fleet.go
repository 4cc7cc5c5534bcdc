// Package fleet says what state each machine of a pool is really in, from the
// cluster and the cloud's ledger rather than from the function's status.
package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// A Phase is a stage of a machine's life.
type Phase string

// The phases.
const (
	Launching Phase = "Launching"
	Joining   Phase = "Joining"
	Ready     Phase = "Ready"
	Unready   Phase = "Unready"
	Operating Phase = "Operating"
	Draining  Phase = "Draining"
	Releasing Phase = "Releasing"
	Cleaning  Phase = "Cleaning"
	Held      Phase = "Held"
)

// Phases lists the phases in the order of a machine's life.
func Phases() []Phase {
	return []Phase{Launching, Joining, Ready, Unready, Operating, Draining, Releasing, Cleaning, Held}
}

// A Machine is an allocation with all that belongs to it.
type Machine struct {
	*api.MachineAllocation
	// Number is the sequence number in its name.
	Number int
	Phase  Phase
	// Node and Host may be nil.
	Node       *api.Node
	Host       *cloud.Host
	Jobs       []*api.Job
	Operations []*api.MachineOperation

	// WasReady stays set once the Node has been fit for work.
	WasReady bool
	// Leaving is when the pool first acted on removing the machine, and Cause
	// what it said. They stay, whatever a stale pass writes back, unless that has left
	// no trace of them for good.
	Leaving time.Time
	Cause   string
	// Erased is since when there has been no such trace.
	Erased time.Time
	// Operated is set from the first act of an operation or reboot until the Node
	// is back at work.
	Operated bool
	// Releasing is when its lifecycle became Released.
	Releasing time.Time
	// Stranger is a Node that has the name of the machine's host, and is another's.
	Stranger *api.Node
	Cordon
}

// A Fleet is a pool at one moment. It never changes.
type Fleet struct {
	// Machines are in the order of their numbers.
	Machines []*Machine
	// Nodes, Jobs and Operations are those with a pool's label.
	Nodes      []*api.Node
	Jobs       []*api.Job
	Operations []*api.MachineOperation

	byName map[string]*Machine
}

// Machine returns the machine of the allocation with that name, or nil.
func (f *Fleet) Machine(name string) *Machine { return f.byName[name] }

// Same returns this fleet's account of the same allocation, or nil.
func (f *Fleet) Same(m *Machine) *Machine {
	if found := f.byName[m.Name]; found != nil && found.UID == m.UID {
		return found
	}
	return nil
}

// Count returns how many machines pass the test.
func (f *Fleet) Count(test func(*Machine) bool) int {
	n := 0
	for _, m := range f.Machines {
		if test(m) {
			n++
		}
	}
	return n
}

// Next returns the fleet as it is now. The zero Fleet is where one starts.
func (f *Fleet) Next(c cluster.Cluster, ledger *cloud.Ledger, now time.Time) *Fleet {
	allocations := labelled[*api.MachineAllocation](c, func(a *api.MachineAllocation) bool { return a.Spec.ConsumerRef.APIGroup == v1beta1.Group })
	next := &Fleet{
		Nodes: labelled[*api.Node](c, nil), Jobs: labelled[*api.Job](c, nil), Operations: labelled[*api.MachineOperation](c, nil),
		Machines: make([]*Machine, len(allocations)), byName: make(map[string]*Machine, len(allocations)),
	}
	machines := make([]Machine, len(allocations))
	for i, a := range allocations {
		m := &machines[i]
		if old := f.byName[a.Name]; old != nil && old.UID == a.UID {
			*m = *old
		} else {
			m.Number, _ = strconv.Atoi(a.Name[strings.LastIndexByte(a.Name, '-')+1:])
		}
		m.MachineAllocation, m.Jobs, m.Operations = a, nil, nil
		if m.Host == nil {
			m.Host = ledger.Host(a.HostName())
		}
		if m.Host != nil {
			if m.Node, m.Stranger = cluster.Get[*api.Node](c, m.Host.Name), nil; !Owns(a, m.Node) {
				m.Node, m.Stranger = nil, m.Node
			}
		}
		next.Machines[i], next.byName[a.Name] = m, m
	}
	slices.SortStableFunc(next.Machines, func(a, b *Machine) int { return cmp.Compare(a.Number, b.Number) })

	for _, j := range next.Jobs {
		if m := next.byName[MachineOf(j)]; m != nil {
			m.Jobs = append(m.Jobs, j)
		}
	}
	for _, o := range next.Operations {
		if m := next.byName[MachineOf(o)]; m != nil {
			m.Operations = append(m.Operations, o)
		}
	}
	for _, m := range next.Machines {
		m.noteCordon(f.Same(m), now)
		m.update(now)
	}
	return next
}

func labelled[T api.Object](c cluster.Cluster, or func(T) bool) []T {
	return slices.DeleteFunc(cluster.List[T](c), func(o T) bool {
		return o.Meta().Labels[v1beta1.LabelPool] == "" && (or == nil || !or(o))
	})
}

// MachineOf returns the name of the allocation that a Job or operation serves.
func MachineOf(o api.Object) string {
	return o.Meta().Labels[v1beta1.LabelPool] + "-" + o.Meta().Labels[v1beta1.LabelMachine]
}

// Drains reports whether the Job runs kubectl drain.
func Drains(j *api.Job) bool {
	for i := range j.Spec.Template.Spec.Containers {
		if slices.Contains(j.Spec.Template.Spec.Containers[i].Args, "drain") {
			return true
		}
	}
	return false
}

// misaddressed reports whether the pool's annotations were meant for an earlier
// allocation of this name. They are then no act on this machine, whose removal
// would still need a cause.
func (m *Machine) misaddressed() bool {
	var record struct {
		UID string `json:"uid"`
	}
	err := json.Unmarshal([]byte(m.Annotations[v1beta1.AnnotationRecord]), &record)
	return err == nil && !strings.HasPrefix(string(m.UID), record.UID)
}

func (m *Machine) update(now time.Time) {
	fit := Fit(m.MachineAllocation, m.Node)
	m.WasReady = m.WasReady || fit
	// A scale-down may take over a machine that was leaving for a replacement.
	if cause := m.Annotations[v1beta1.AnnotationLeaving]; cause != "" && (m.Cause == "" || cause == "ScaleDown") && !m.misaddressed() {
		m.Cause = cause
	}

	switch traced := m.Annotations[v1beta1.AnnotationLeaving] != "" || len(m.Jobs) > 0 || m.Spec.Lifecycle == api.LifecycleReleased; {
	case m.Staying() || traced:
		m.Erased = time.Time{}
	case m.Erased.IsZero():
		m.Erased = now
	case m.revives(now):
		m.Leaving, m.Cause, m.Erased = time.Time{}, "", time.Time{}
	}

	leaving := m.Cause != "" || m.Spec.Lifecycle == api.LifecycleReleased
	busy := m.Annotations[v1beta1.AnnotationDrainRequested] == "true" || slices.ContainsFunc(m.Operations, func(o *api.MachineOperation) bool { return !o.Finished() })
	for _, j := range m.Jobs {
		if Drains(j) {
			leaving = leaving || j.Annotations[v1beta1.AnnotationOperation] == ""
			busy = busy || Running(j)
		}
	}
	if leaving && m.Leaving.IsZero() {
		m.Leaving = now
	}
	if m.Spec.Lifecycle == api.LifecycleReleased && m.Releasing.IsZero() {
		m.Releasing = now
	}
	m.Operated = busy || (m.Operated && (!fit || m.Cordoned))

	switch {
	case m.Released():
		m.Phase = Cleaning
	case m.Hold() != "":
		m.Phase = Held
	case m.Spec.Lifecycle == api.LifecycleReleased:
		m.Phase = Releasing
	case !m.Leaving.IsZero():
		m.Phase = Draining
	case m.Operated:
		m.Phase = Operating
	case fit && !m.Node.Spec.Unschedulable:
		m.Phase = Ready
	case m.WasReady:
		m.Phase = Unready
	case m.Status.Conditions.IsTrue(api.ConditionAllocated):
		m.Phase = Joining
	default:
		m.Phase = Launching
	}
}

// forGood is longer than any cache can show what has been erased.
const forGood = 90 * time.Second

func (m *Machine) revives(now time.Time) bool {
	return !m.Erased.IsZero() && now.Sub(m.Erased) > forGood
}

// Outdated reports whether time alone has changed what Next would return.
func (f *Fleet) Outdated(now time.Time) bool {
	return slices.ContainsFunc(f.Machines, func(m *Machine) bool { return m.revives(now) })
}

// IsReady reports whether the machine is at work.
func (m *Machine) IsReady() bool { return m.Phase == Ready }

// Staying reports whether the pool has not begun to remove the machine.
func (m *Machine) Staying() bool { return m.Leaving.IsZero() }

// Abandoned reports whether an operator has told the pool to forget it.
func (m *Machine) Abandoned() bool { return m.Annotations[v1beta1.AnnotationAbandon] == "true" }

// Billed reports whether the machine may still cost money.
func (m *Machine) Billed() bool { return !m.Released() && !m.Abandoned() }

// Offering returns what Unbounded launched, or nil if it has not begun.
func (m *Machine) Offering() *api.Offering {
	if m.Status.Snapshot == nil {
		return nil
	}
	return &m.Status.Snapshot.Offering
}

// Domain returns the machine's value of a topology key, or "".
func (m *Machine) Domain(key string) string {
	s := m.Status.Snapshot
	if s == nil {
		return ""
	}
	return Domain(key, m.Spec.ClassRef.Name, s.SiteName, s.Provider, &s.Offering)
}

// Fit reports whether a host is allocated and its Node can take work: Ready,
// rid of its startup taints, and with the extended resources that were asked
// for. The Node may be nil.
func Fit(a *api.MachineAllocation, n *api.Node) bool {
	if n == nil || !n.Ready() || !a.Status.Conditions.IsTrue(api.ConditionAllocated) || !a.Status.Conditions.IsTrue(api.ConditionRegistered) {
		return false
	}
	if t := a.Spec.NodeTemplate; t != nil {
		for _, startup := range t.StartupTaints {
			if slices.ContainsFunc(n.Spec.Taints, func(has api.Taint) bool { return has.Key == startup.Key && has.Effect == startup.Effect }) {
				return false
			}
		}
	}
	for name, want := range a.Spec.Resources {
		if strings.Contains(name, "/") && Milli(n.Status.Allocatable, name) < milli(want) {
			return false
		}
	}
	return true
}

// Of returns the part of the fleet that belongs to one pool.
func (f *Fleet) Of(name, uid string) *Fleet {
	part, ids := &Fleet{byName: map[string]*Machine{}}, map[string]bool{}
	for _, m := range f.Machines {
		if c := m.Spec.ConsumerRef; c.Name == name && c.UID == uid {
			part.Machines, part.byName[m.Name], ids[m.Labels[v1beta1.LabelPool]] = append(part.Machines, m), m, true
		}
	}
	part.Nodes, part.Jobs, part.Operations = ofPools(f.Nodes, ids), ofPools(f.Jobs, ids), ofPools(f.Operations, ids)
	return part
}

func ofPools[T api.Object](all []T, ids map[string]bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(o T) bool { return !ids[o.Meta().Labels[v1beta1.LabelPool]] })
}
