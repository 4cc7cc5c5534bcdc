package machine

import (
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Relic is an allocation of an earlier composite of the pool's name, whose host may
// still run. The pool can neither use it nor release it.
type Relic struct {
	Bar reason.Bar
	// Pool is the identity of the pool that made it. Node is empty if none is known.
	Name, Pool, Node string
	Allocation       *unbounded.Allocation
}

// Foreign returns the relics that no operator has abandoned. To launch beside them would
// buy the fleet a second time.
func Foreign(v *view.View) (relics []Relic) {
	note := func(bar reason.Bar, a *unbounded.Allocation) {
		if !a.Released() && !a.Meta.Flag(v1beta1.AnnotationAbandon) {
			relics = append(relics, Relic{Bar: bar, Name: a.Meta.Name, Pool: a.Meta.Labels[v1beta1.LabelPool], Node: a.Status.NodeRef.Name, Allocation: a})
		}
	}
	for _, a := range v.Allocations {
		if restored(v, a.Object) {
			note(reason.Restored, a.Object)
		}
	}
	for _, a := range v.Namesakes {
		switch c := a.Spec.ConsumerRef; {
		case c.APIGroup != v.Consumer.APIGroup || c.Kind != v.Consumer.Kind || c.Name != v.Consumer.Name || c.UID == v.Consumer.UID:
		case restored(v, a):
			note(reason.Restored, a)
		default:
			note(reason.PredecessorAlive, a)
		}
	}
	if len(relics) == 0 {
		return nil
	}
	// A Node keeps its labels when its allocation loses its status.
	nodes := map[string]string{}
	know := func(n *unbounded.Meta) {
		nodes[stored.MachineName(n.Labels[v1beta1.LabelPool], stored.SeqOf(n))] = n.Name
	}
	for _, n := range v.Nodes {
		know(&n.Object.Meta)
	}
	for _, n := range v.NamesakeNodes {
		know(&n.Meta)
	}
	for i, r := range relics {
		if r.Node == "" {
			relics[i].Node = nodes[r.Name]
		}
	}
	return relics
}

// restored reports whether the allocation is a copy from a backup. It then has another
// UID than the one by which Unbounded knows its host. A composite that alone was restored
// still has its machines.
func restored(v *view.View, a *unbounded.Allocation) bool {
	if consumer := a.Spec.ConsumerRef.UID; consumer == "" || consumer == v.Consumer.UID {
		return false
	}
	if host := a.Status.ProviderID; host != "" {
		return !strings.HasSuffix(host, a.Meta.UID)
	}
	_, held := a.Hold()
	return held || stored.Copied(a)
}
