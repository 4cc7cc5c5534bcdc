package teardown_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestNodes(t *testing.T) {
	type fate struct{ Desired, Discarded bool }
	own := func(a *unbounded.Allocation, n *kube.Node) {
		a.Status.ProviderID = "unbounded:///machineallocations/a"
		n.Meta.Name, n.Spec.ProviderID = "ub-a", a.Status.ProviderID
	}
	controlledBy := func(uid string) pooltest.Trait {
		return func(_ *unbounded.Allocation, n *kube.Node) {
			n.Meta.OwnerReferences = []unbounded.Owner{{UID: uid, Controller: true}}
		}
	}
	one := func(traits ...pooltest.Trait) pooltest.Pool {
		return pooltest.Of(1, pooltest.All(own, pooltest.All(traits...)))
	}
	orphan := func(traits ...pooltest.Trait) pooltest.Pool {
		return one(traits...).With(func(v *view.View) { v.Allocations = nil })
	}
	referenced := func(v *view.View) { v.Nodes[0].Referenced = true }
	stranger := func(_ *unbounded.Allocation, n *kube.Node) { n.Spec.ProviderID = "other" }
	host := func(id string) pooltest.Trait {
		return func(a *unbounded.Allocation, _ *kube.Node) { a.Status.ProviderID = id }
	}
	readBack := remembering(stored.Memory{Next: 1, Discards: map[string]stored.Discard{stored.DiscardKey(&unbounded.Meta{Name: "ub-a"}): {}}})
	abandoned := pooltest.All(held, pooltest.Flagged(v1beta1.AnnotationAbandon))
	deleted := func(registered time.Duration) pooltest.Trait {
		return func(a *unbounded.Allocation, n *kube.Node) {
			a.Meta.DeletionTimestamp, n.Meta.CreationTimestamp = pooltest.Ago(time.Hour), pooltest.Ago(registered)
		}
	}
	adopted := fate{Desired: true}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   fate
	}{
		"Running":         {"A running host's Node is not ours to compose.", one(pooltest.Silent), fate{}},
		"ReferredTo":      {"To drop it would delete it.", one().With(referenced), adopted},
		"HostGone":        {"Unbounded leaves the Node behind.", one(released), adopted},
		"Held":            {"Its host may run, and hold pods.", one(held), fate{}},
		"Abandoned":       {"Nothing else would ever delete it.", one(abandoned), adopted},
		"AbandonedLate":   {"A finalizer may keep the allocation.", one(abandoned, deleted(2*time.Hour)), adopted},
		"Rejoined":        {"A live host would only register again.", one(abandoned, deleted(time.Minute)), fate{}},
		"Adopted":         {"The drop is written first.", one(released, controlledBy("pool")).With(referenced), fate{true, true}},
		"Dropped":         {"Then Crossplane deletes it.", one(released, controlledBy("pool")).With(referenced).With(readBack), fate{Discarded: true}},
		"Anothers":        {"Crossplane cannot adopt what another controls.", one(released, controlledBy("other")), fate{}},
		"Stranger":        {"Another host's Node of the name is not deleted.", one(released, pooltest.Silent, stranger), fate{}},
		"RunningAdopted":  {"Nor is the Node of a machine that stays.", one(controlledBy("pool")).With(referenced).With(readBack), adopted},
		"StrangerAdopted": {"Not even if it was adopted by mistake.", one(released, stranger, controlledBy("pool")).With(referenced).With(readBack), adopted},
		"Orphan":          {"A deleted allocation vanishes before its Node.", orphan(pooltest.Silent), adopted},
		"ReadyOrphan":     {"A Node that reports has a host.", orphan(), fate{}},
		"YoungOrphan":     {"Its allocation may not be in the cache yet.", orphan(pooltest.Silent, func(_ *unbounded.Allocation, n *kube.Node) { n.Meta.CreationTimestamp = pooltest.Ago(time.Minute) }), fate{}},
		"EarlierHost":     {"The allocation was made again for another host.", one(pooltest.Silent, host("next")), adopted},
		"HostUnknown":     {"An allocation with no status may be this Node's.", one(pooltest.Silent, host("")), fate{}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := advance(t, tc.pool)
			_, discarded := s.Discards[stored.DiscardKey(&tc.pool.Nodes[0].Object.Meta)]
			pooltest.Check(t, tc.reason, tc.want, fate{len(s.Nodes) > 0, discarded})
		})
	}
}
