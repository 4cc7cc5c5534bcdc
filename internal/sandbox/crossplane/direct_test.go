package crossplane

import (
	"testing"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/tree"
)

func TestReconcileNeedsNoPassToBeDue(t *testing.T) {
	r := newRig(t, Options{})
	r.rest()
	r.things = map[string]string{"a": "{size: 1}"}
	r.expect("the error", nil, r.Reconcile(t.Context(), r.clock, composite1).Err)
	r.expectAt("{size: 1}", thing("a"), "spec")
}

func TestCallWritesNothing(t *testing.T) {
	r := newRig(t, Options{PipelineContext: tree.Texts("earlier", "step").GetStructValue()})
	r.things = map[string]string{"a": "{}"}
	p := r.Call(t.Context(), r.clock, r.Get(composite1))
	r.expect("desired and stored", []int{1, 0}, []int{len(p.Response.GetDesired().GetResources()), len(r.List("Thing"))})
	r.expect("the context", map[string]any{"earlier": "step", v1beta1.ContextKeyNow: "2030-01-01T00:00:00Z"}, p.Request.GetContext().AsMap())
}

func TestOwnedFieldsAreTakenBack(t *testing.T) {
	r := newRig(t, Options{})
	r.put(r.parse(`{apiVersion: v1, kind: Thing, metadata: {name: a}, spec: {ours: 1, theirs: 1}}`))
	r.Own(thing("a"), r.parse(`spec: {ours: 1}`))
	r.things = map[string]string{"a": "{size: 1}"}
	r.rest()
	r.expectAt("{size: 1, theirs: 1}", thing("a"), "spec")
}
