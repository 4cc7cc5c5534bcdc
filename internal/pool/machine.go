package pool

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A machine is an allocation with all that belongs to it, and what this pass
// has found and decided about it.
type machine struct {
	Seen[unbounded.Allocation]
	name  string
	seq   int
	offer *placement.Offer
	// launching is set when the allocation is not in view, and Object is what
	// this pass asks for.
	launching bool
	// remade is set when the name now belongs to another host.
	remade     bool
	node       *kube.Node
	jobs       []Seen[kube.Job]
	operations []Seen[unbounded.Operation]
	record     record

	ready bool
	// down is set when a ready machine cannot be counted on: it is being
	// operated on or repaired, or this pass means to take it.
	down bool
	// operating is set while an operation must be left to finish, and exposed
	// while that operation may well have taken the Node down.
	operating, exposed bool
	// overdue names the Node condition that has outlasted its tolerance.
	overdue string
	hold    *unbounded.Condition
	// outdated is why the machine should be replaced, if it should.
	outdated       Cause
	outdatedDetail string

	// recalledPlan is the disruption that was read back; plan is the one to
	// write; wish is one that this pass wants but has not read back.
	recalledPlan, plan, wish string
	// taken is set once this pass wants the machine to leave.
	taken   bool
	leaving Cause

	drainRequested bool
	release        bool
	forgotten      bool
	desired        bool

	// reason and message explain the machine in the pool's status.
	reason, message string
}

// A record is what the function remembers of one machine, in an annotation of
// its allocation. A settled machine's record holds no time that a pass chose:
// two passes that had not seen each other's would keep overwriting it.
type record struct {
	// UID keeps an allocation that was made again from inheriting the record,
	// a plan or a decision to leave.
	UID    string `json:"uid,omitempty"`
	Joined bool   `json:"joined,omitempty"`
	// Ready is set once the machine has been fit since FitSince for minReady.
	Ready    bool  `json:"ready,omitempty"`
	FitSince stamp `json:"fitSince,omitempty"`
	Swap     *swap `json:"swap,omitempty"`

	// Missing is since when a registered Node has been out of view.
	Missing stamp `json:"missing,omitempty"`
	// Unhealthy is since when each type of Node condition has been unhealthy.
	Unhealthy map[string]stamp `json:"unhealthy,omitempty"`
	// Spells are those conditions as they were last seen.
	Spells map[string]spell `json:"spells,omitempty"`
	// Suspect is set while repair blames the zone's network.
	Suspect bool   `json:"suspect,omitempty"`
	Reboot  reboot `json:"reboot,omitzero"`
	Loan    loan   `json:"loan,omitzero"`

	// Doubt is since when the planned disruption has not been wanted.
	Doubt     stamp `json:"doubt,omitempty"`
	Leaving   stamp `json:"leaving,omitempty"`
	Draining  stamp `json:"draining,omitempty"`
	Releasing stamp `json:"releasing,omitempty"`
}

func shortUID(a *unbounded.Allocation) string { return a.Meta.UID[:min(len(a.Meta.UID), 8)] }

// recollect reads what earlier passes wrote on the allocation.
func (m *machine) recollect() {
	a := m.Object
	if text, ok := a.Meta.Annotations[v1beta1.AnnotationRecord]; ok && json.Unmarshal([]byte(text), &m.record) != nil {
		// Assume that it once worked: repair is gentler than readyTimeout.
		m.record = record{Joined: a.Status.Conditions.IsTrue(unbounded.ConditionRegistered)}
	}
	if m.record.UID != "" && m.record.UID != shortUID(a) {
		// A stale pass meant all of it for an earlier allocation of this name. Passes
		// that see this one as it was before that write know nothing of it.
		m.record = record{}
		return
	}
	if cause := Cause(a.Meta.Annotations[v1beta1.AnnotationLeaving]); cause.known() {
		m.leaving = cause
	}
	// Until it is listed, the cache may yet show it as it was before the plan.
	if m.Listed {
		m.recalledPlan = a.Meta.Annotations[v1beta1.AnnotationPlanned]
	}
}

// MissesNode reports whether an allocation's record says that the last pass
// could not find its Node by the pool's label. It may only have lost that label.
func MissesNode(record string) bool { return strings.Contains(record, `"missing"`) }

// flagged reports whether the allocation or its Node carries the annotation.
func (m *machine) flagged(annotation string) bool {
	return m.Object.Meta.Flag(annotation) || (m.node != nil && m.node.Meta.Flag(annotation))
}

func (m *machine) protected() bool { return m.flagged(v1beta1.AnnotationDoNotDisrupt) }

// staying reports whether the machine is launching or running.
func (m *machine) staying() bool { return m.leaving == "" }

// kept reports whether the machine stays and this pass does not want it gone.
func (m *machine) kept() bool { return m.staying() && !m.taken }

// available is the one view of availability that every budget shares.
func (m *machine) available() bool { return m.kept() && m.ready && !m.down }

// billed reports whether the machine may still cost money.
func (m *machine) billed() bool { return !m.Object.Released() && !m.forgotten }

// counted reports whether the machine counts toward the size plus maxSurge.
func (m *machine) counted() bool { return m.billed() && m.hold == nil }

func (m *machine) allocated() bool {
	return m.Object.Status.Conditions.IsTrue(unbounded.ConditionAllocated)
}

// nodeName is empty for a machine that never registered.
func (m *machine) nodeName() string {
	if m.node != nil {
		return m.node.Meta.Name
	}
	return m.registeredAs()
}

// registeredAs is the Node's name by the allocation's account. Its reference may
// go when the Node does, but a Node is named after its Machine.
func (m *machine) registeredAs() string {
	status := &m.Object.Status
	// Only what can be a Node's name may reach kubectl's arguments.
	valid := func(name string) bool { return name != "" && len(validation.IsDNS1123Subdomain(name)) == 0 }
	switch {
	case valid(status.NodeRef.Name):
		return status.NodeRef.Name
	case (m.record.Joined || status.NodeRef.Name != "") && valid(status.MachineRef.Name):
		return status.MachineRef.Name
	}
	return ""
}

// silent reports whether nothing is heard from a machine that had registered.
func (m *machine) silent() bool {
	return (m.node == nil && m.record.Missing != 0) || (m.node != nil && m.node.Silent())
}

// downSince is since when the Node has been missing or not Ready, or zero.
func (m *machine) downSince() stamp {
	if m.node == nil {
		return m.record.Missing
	}
	if c := m.node.Status.Conditions.Get(kube.ConditionReady); !m.node.Ready() && !c.LastTransitionTime.IsZero() {
		return stampOf(c.LastTransitionTime)
	}
	return 0
}

func (m *machine) explain(reason, message string) { m.reason, m.message = reason, message }

// where returns the machines that pass the test.
func (p *planner) where(test func(*machine) bool) []*machine {
	var ms []*machine
	for _, m := range p.machines {
		if test(m) {
			ms = append(ms, m)
		}
	}
	return ms
}

func offers(ms []*machine) []*placement.Offer {
	os := make([]*placement.Offer, len(ms))
	for i, m := range ms {
		os[i] = m.offer
	}
	return os
}

func names(ms []*machine) []string {
	ns := make([]string, len(ms))
	for i, m := range ms {
		ns[i] = m.name
	}
	return ns
}
