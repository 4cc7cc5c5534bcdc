package pool

import (
	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// maxCleaning bounds the Nodes that one response adopts.
const maxCleaning = 100

// cleanNodes deletes the Nodes of hosts that are gone, which Unbounded leaves
// behind. Crossplane deletes a Node that is desired by name and then dropped.
func (p *planner) cleanNodes() {
	live := map[*kube.Node]bool{}
	released := map[*kube.Node]bool{}
	for _, m := range p.machines {
		live[m.node], released[m.node] = !m.Object.Released(), m.Object.Released()
	}
	for _, seen := range p.Nodes {
		n := seen.Object
		var desired bool
		switch owner := n.Meta.Controller().UID; {
		case owner == p.Consumer.UID && owner != "":
			desired = p.dispose(&n.Meta, seen.Referenced, seen.Listed, 0)
		case owner != "" || n.Meta.Deleting():
		case live[n]:
			// Dropping a Node that is referred to would delete it.
			desired = seen.Referenced
		case seen.Referenced || len(p.plan.Nodes) < maxCleaning:
			if desired = released[n] || p.orphaned(n); desired {
				p.soon()
			}
		}
		if desired {
			p.plan.Nodes = append(p.plan.Nodes, p.adopted(n))
		}
	}
}

// adopted keeps the labels by which the Node is found, should it have lost
// them, or be deleted just now and so made again.
func (p *planner) adopted(n *kube.Node) kube.Node {
	labels := map[string]string{v1beta1.LabelPool: p.ID}
	if seq := seqOf(&n.Meta); seq >= 0 {
		labels = p.labels(seq)
	}
	return kube.Node{Meta: unbounded.Meta{Name: n.Meta.Name, Labels: labels}}
}

// orphaned reports whether the Node has outlived its allocation. One that was
// deleted vanishes as soon as it is released.
func (p *planner) orphaned(n *kube.Node) bool {
	seq := seqOf(&n.Meta)
	if seq < 0 || n.Ready() || n.Meta.Labels[v1beta1.LabelPool] != p.ID || !p.acknowledged(seq) {
		return false
	}
	// An allocation that was deleted while desired is made again, for another host.
	if m := p.bySeq[seq]; m != nil && !m.Object.Released() {
		if host := m.Object.Status.ProviderID; host == "" || n.Spec.ProviderID == "" || host == n.Spec.ProviderID {
			return false
		}
	}
	return p.passed(n.Meta.CreationTimestamp.Add(CacheLag))
}

// cleaned reports whether a released machine has left no Node for us to delete.
func (p *planner) cleaned(m *machine) bool {
	if m.node != nil {
		owner := m.node.Meta.Controller().UID
		return m.node.Meta.Deleting() || (owner != "" && owner != p.Consumer.UID)
	}
	// A Node that we never saw may be just about to come into view.
	registered := m.Object.Status.Conditions.Get(unbounded.ConditionRegistered).LastTransitionTime
	return m.record.Joined || m.nodeName() == "" || p.passed(registered.Add(CacheLag))
}
