package stored_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestALaunchIsRepeatedToTheLetter(t *testing.T) {
	template := view.Template{Resources: unbounded.Quantities{"cpu": intstr.FromString("6000m")}, Node: unbounded.NodeTemplate{Labels: map[string]string{"team": "ml"}}}
	choice := stored.Choice{Class: unbounded.Ref{Name: "general"}, Offering: "cheap", Price: "1.00 USD", Pin: []unbounded.Requirement{{Key: "a", Operator: "Exists"}}}
	before := &stored.Recalled{}
	pooltest.Unchanged(t, before, template)
	p := before.Clone()
	p.Launches = []stored.Launch{{Seq: 4, Choice: p.Remember(choice, template)}}
	p.Remember(stored.Choice{Offering: "unused"}, view.Template{})

	after := stored.Recall(&view.View{Status: v1beta1.MachinePoolStatus{Memory: before.Write(stored.Memory{Next: 5, Purchases: p})}})
	pooltest.Unchanged(t, after)
	consumer := unbounded.ConsumerRef{Name: "pool"}
	want := &unbounded.Allocation{
		Meta: unbounded.Meta{Name: pooltest.ID + "-4", Annotations: map[string]string{v1beta1.AnnotationOffering: "cheap", v1beta1.AnnotationPrice: "1.00 USD"}},
		Spec: unbounded.AllocationSpec{
			ConsumerRef: consumer, ClassRef: choice.Class, Resources: template.Resources, Requirements: choice.Pin, Lifecycle: unbounded.LifecycleActive,
			NodeTemplate: &unbounded.NodeTemplate{Labels: map[string]string{"team": "ml", v1beta1.LabelPool: pooltest.ID, v1beta1.LabelMachine: "4"}},
		},
	}
	check(t, "Memory alone gives the allocation.", want, after.Allocation(p.Launches[0], pooltest.ID, consumer))
	check(t, "What no launch refers to is not stored.", []int{1, 1}, []int{len(after.Choices), len(after.Templates)})
}

func TestWhatDigestsTellApart(t *testing.T) {
	inputs := func(change func(*unbounded.Class)) string {
		class := pooltest.Of(0).Classes[0]
		change(class)
		return stored.LaunchInputs(class, view.Template{})
	}
	usual := inputs(func(*unbounded.Class) {})
	quote := func(size int64, offerings ...string) string {
		var plan []*placement.Offer
		for _, name := range offerings {
			plan = append(plan, &placement.Offer{Key: placement.Key{Offering: name}})
		}
		return stored.QuoteOf(pooltest.Of(size).Spec, plan)
	}
	work := func(o view.Operation) string { return stored.WorkOf(&o) }
	cases := map[string]struct {
		reason string
		a, b   any
		same   bool
	}{
		"Revision":    {"A new revision ends a cool-down.", usual, inputs(func(c *unbounded.Class) { c.Status.ResolvedRevision = "r2" }), false},
		"Credential":  {"So does a new credential.", usual, inputs(func(c *unbounded.Class) { c.Status.Credential.UID = "new" }), false},
		"Catalogue":   {"A refreshed catalogue does not.", usual, inputs(func(c *unbounded.Class) { c.Status.Offerings = nil }), true},
		"NoClass":     {"A class out of view has no inputs.", "", stored.LaunchInputs(nil, view.Template{}), true},
		"Fingerprint": {"An offering is untried under new inputs.", stored.FingerprintOf(placement.Key{}, "a"), stored.FingerprintOf(placement.Key{}, "b"), false},
		"QuoteOrder":  {"A quote holds while a batch is worked off.", quote(3, "a", "b", "a"), quote(3, "b", "a"), true},
		"QuoteOther":  {"Another offering needs another quote.", quote(3, "a"), quote(3, "b"), false},
		"QuoteSize":   {"So does another size.", quote(3, "a"), quote(4, "a"), false},
		"Pace":        {"An entry's pace may change under one id.", work(view.Operation{}), work(view.Operation{MaxConcurrent: 2, Attempt: 1, Parameters: map[string]string{}}), true},
		"Parameters":  {"Its parameters may not.", work(view.Operation{}), work(view.Operation{Parameters: map[string]string{"a": "b"}}), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { check(t, tc.reason, tc.same, tc.a == tc.b) })
	}
}
