package machine

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// NodeName is empty for a machine that never registered.
func (f *Facts) NodeName() string {
	if f.Node != nil {
		return f.Node.Meta.Name
	}
	return f.registeredAs()
}

// registeredAs is the Node's name by the allocation's account. Its reference may
// go when the Node does, but a Node is named after its Machine.
func (f *Facts) registeredAs() string {
	status := &f.Object.Status
	// Only what can be a Node's name may reach kubectl's arguments.
	valid := func(name string) bool { return name != "" && len(validation.IsDNS1123Subdomain(name)) == 0 }
	switch {
	case valid(status.NodeRef.Name):
		return status.NodeRef.Name
	case (f.Record.Joined || status.NodeRef.Name != "") && valid(status.MachineRef.Name):
		return status.MachineRef.Name
	}
	return ""
}

// checkNode notes since when a Node has not been found by the pool's label.
// While that is noted, the Node is asked for by name too.
func (j *judge) checkNode(m *Machine) {
	if name := m.registeredAs(); m.Node == nil && name != "" {
		_, m.Usurped = slices.BinarySearchFunc(j.Nodes, name, func(n view.Seen[kube.Node], name string) int { return cmp.Compare(n.Object.Meta.Name, name) })
	}
	if m.Node != nil {
		// Cloud controllers delete the Node of a dead host, and its annotations with it.
		m.Record.NoRepair = m.Node.Meta.Flag(v1beta1.AnnotationDoNotRepair)
	}
	found := m.Node != nil && m.Node.Meta.Labels[v1beta1.LabelPool] == j.ID
	switch {
	case found || m.registeredAs() == "" || m.Released:
		m.Record.Missing = 0
	case m.Record.Missing == 0:
		m.Record.Missing = stored.StampOf(j.Now)
	}
}

// Stranger reports whether a Node is another host's than its name and labels say.
// A Node belongs to a machine by its provider ID, never by its name alone.
func Stranger(n *kube.Node) bool {
	return n.Spec.ProviderID != "" && unbounded.NodeNameOf(n.Spec.ProviderID) != n.Meta.Name
}

// Silent reports whether nothing is heard from a machine that had registered.
func (f *Facts) Silent() bool {
	if f.Node == nil {
		return f.Record.Missing != 0
	}
	return f.Node.Silent()
}

// LastSilence reports whether the Node was silent when it was last seen. People
// and cloud controllers delete such Nodes at any moment.
func (f *Facts) LastSilence() (last stored.NodeCondition, silent bool) {
	last = f.Record.Conditions[kube.ConditionReady]
	if f.Node != nil {
		c := f.Node.Status.Conditions.Get(kube.ConditionReady)
		last = stored.NodeCondition{Status: c.Status, Since: stored.StampOf(c.LastTransitionTime)}
	}
	return last, last.Status == unbounded.Unknown
}

// DownSince is since when the Node has been missing or not Ready, or zero.
func (f *Facts) DownSince() stored.Stamp {
	if f.Node == nil {
		return f.Record.Missing
	}
	if c := f.Node.Status.Conditions.Get(kube.ConditionReady); !f.Node.Ready() && !c.LastTransitionTime.IsZero() {
		return stored.StampOf(c.LastTransitionTime)
	}
	return 0
}

// ReadySince is when a ready machine's Node last became Ready, and never later than now by our clock.
func (f *Facts) ReadySince(now time.Time) stored.Stamp {
	return min(stored.StampOf(f.Node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime), stored.StampOf(now))
}

// checkOperations counts a machine as down while any operation may take it
// down, whatever has become of the reason for that operation.
func (j *judge) checkOperations(m *Machine) {
	for _, seen := range m.Operations {
		o := seen.Object
		if !o.Meta.Deleting() && (!o.Finished() || (o.Status.Phase == unbounded.PhaseComplete && !m.Shows(o, j.log))) {
			m.Busy = true
		}
	}
}

// Shows reports whether the Node would by now show what a completed operation
// did to it.
//
// Stale view: until then, Ready may be left over from before.
func (f *Facts) Shows(o *unbounded.Operation, log *reason.Log) bool {
	if f.Node != nil && f.Node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime.After(o.Meta.CreationTimestamp) {
		return true
	}
	return log.Passed(o.FinishedAt().Add(view.CacheLag))
}
