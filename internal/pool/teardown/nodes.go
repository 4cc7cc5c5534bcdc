package teardown

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// maxCleaning bounds the Nodes that one response adopts.
const maxCleaning = 300

// cleanNodes deletes the Nodes of hosts that are gone or abandoned, which Unbounded
// leaves behind. Crossplane deletes a Node that is desired by name and then dropped.
func (r *remover) cleanNodes() (desired []*kube.Node) {
	owners := make(map[*kube.Node]*machine.Machine, len(r.fleet))
	for _, m := range r.fleet {
		owners[m.Node] = m
	}
	for _, seen := range r.Nodes {
		n, wanted := seen.Object, false
		switch controller, m := n.Meta.Controller().UID, owners[n]; {
		case (m == nil && machine.Stranger(n)) || (m != nil && m.Staying() && n.Ready() && controller != ""):
			// Stale view: it may have been adopted in place of the Node whose name it took.
			// To drop it then would delete it.
			wanted = seen.Referenced && controller == r.Consumer.UID && controller != ""
		case controller == r.Consumer.UID && controller != "":
			wanted = r.dispose(&n.Meta, seen.Referenced, seen.Listed, 0)
		case controller != "" || n.Meta.Deleting():
		case m != nil && m.Billed():
			// Dropping a Node that is referred to would delete it.
			wanted = seen.Referenced
		case seen.Referenced || len(desired) < maxCleaning:
			if wanted = m != nil || r.orphaned(n) || r.disowned(n); wanted {
				r.Log.Soon()
			}
		}
		if wanted {
			desired = append(desired, n)
		}
	}
	return desired
}

// orphaned reports whether the Node has outlived its allocation. One that was
// deleted vanishes as soon as it is released.
func (r *remover) orphaned(n *kube.Node) bool {
	seq := stored.SeqOf(&n.Meta)
	if seq < 0 || n.Ready() || n.Meta.Labels[v1beta1.LabelPool] != r.ID || !r.Memory.Acknowledged(seq) {
		return false
	}
	// An allocation that was deleted while desired is made again, for another host.
	if m := r.fleet.Find(seq); m != nil && !m.Released {
		if host := m.Object.Status.ProviderID; host == "" || n.Spec.ProviderID == "" || host == n.Spec.ProviderID {
			return false
		}
	}
	// Stale view: a young Node's allocation may not be in the cache yet.
	return r.Log.Passed(n.Meta.CreationTimestamp.Add(view.CacheLag))
}

// disowned reports whether the Node is that of an abandoned allocation which only its
// finalizer keeps. One that has registered since shows a live host, and would do so again.
func (r *remover) disowned(n *kube.Node) bool {
	at, found := slices.BinarySearchFunc(r.Allocations, stored.MachineName(r.ID, stored.SeqOf(&n.Meta)),
		func(a view.Seen[unbounded.Allocation], name string) int { return cmp.Compare(a.Object.Meta.Name, name) })
	if !found {
		return false
	}
	a := r.Allocations[at].Object
	return a.Meta.Flag(v1beta1.AnnotationAbandon) && n.Spec.ProviderID == a.Status.ProviderID && n.Meta.CreationTimestamp.Before(a.Meta.DeletionTimestamp)
}

// cleaned reports whether a released or abandoned machine has left no Node for us to delete.
func (r *remover) cleaned(m *machine.Machine) bool {
	if m.Node != nil {
		// One that we have adopted goes whatever becomes of its allocation.
		return m.Node.Meta.Deleting() || m.Node.Meta.Controller().UID != ""
	}
	// Stale view: a Node that we never saw may be just about to come into view.
	registered := m.Object.Status.Conditions.Get(unbounded.ConditionRegistered).LastTransitionTime
	return m.Record.Joined || m.NodeName() == "" || r.Log.Passed(registered.Add(view.CacheLag))
}
