package compose_test

import (
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

//nolint:staticcheck // Crossplane 1.x knows only the deprecated fields.
func TestBothFormsOfRequirement(t *testing.T) {
	s := fresh(t, general+"replicas: 3")
	v2 := s.reconcile()
	s.v1 = true
	v1 := s.reconcile()
	if len(desired(v1, unbounded.KindAllocation)) != 3 || len(v2.GetRequirements().GetExtraResources()) > 0 {
		t.Fatalf("want three machines, and one form of requirement: %v", v2.GetRequirements())
	}
	v1.Requirements.Resources, v1.Requirements.ExtraResources = v1.GetRequirements().GetExtraResources(), v1.GetRequirements().GetResources()
	if diff := cmp.Diff(v2, v1, protocmp.Transform()); diff != "" {
		t.Errorf("-v2, +v1:\n%s", diff)
	}
}

func TestNoUnansweredRequirementChangesAnything(t *testing.T) {
	s := running(t, 3)
	for _, replicas := range []string{"0", "9"} {
		s.edit("spec: {replicas: " + replicas + "}")
		for _, s.unanswered = range kinds {
			rsp := s.reconcile()
			wantUnchanged(s, rsp)
			wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "AwaitingResources", s.unanswered)
		}
	}
}

func TestAllocationsAreFoundEitherWay(t *testing.T) {
	t.Run("WithoutReferences", func(t *testing.T) {
		s := running(t, 3)
		s.edit("spec: {crossplane: null}")
		wantUnchanged(s, s.reconcile())
	})
	t.Run("WithoutLabels", func(t *testing.T) {
		s := running(t, 3)
		for _, a := range s.list(unbounded.KindAllocation) {
			s.patch(a, "metadata: {labels: null}")
		}
		wantUnchanged(s, s.reconcile())
	})
	for name, lost := range map[string]string{"RestoredWithoutStatus": "status: null", "RestoredWithoutReferences": "spec: {crossplane: null}"} {
		t.Run(name, func(t *testing.T) {
			s := running(t, 3)
			s.edit("metadata: {uid: 5d0c3a52-0000-4000-a000-000000000001}\n" + lost)
			for _, a := range s.list(unbounded.KindAllocation) {
				s.patch(a, "metadata: {ownerReferences: null}")
			}
			wantUnchanged(s, s.reconcile())
		})
	}
}

func TestWhatEarlierStepsMadeIsPassedOn(t *testing.T) {
	s := running(t, 1)
	bucket := &fnv1.Resource{Resource: object(t, "{apiVersion: example.org/v1, kind: Bucket, metadata: {managedFields: [a]}}")}
	s.request.Context = object(t, "example.org/key: {a: [1]}")
	s.request.Desired = &fnv1.State{
		Composite: &fnv1.Resource{Resource: object(t, "status: {bucket: b}"), ConnectionDetails: map[string][]byte{"url": []byte("u")}},
		Resources: map[string]*fnv1.Resource{"bucket": bucket},
	}
	rsp := s.reconcile()
	xr := rsp.GetDesired().GetComposite()
	want := []any{s.request.GetContext(), bucket, "b", "u", 1.0, fnv1.Ready_READY_UNSPECIFIED}
	got := []any{
		rsp.GetContext(), rsp.GetDesired().GetResources()["bucket"], tree.Text(xr.GetResource(), "status", "bucket"), string(xr.GetConnectionDetails()["url"]),
		tree.Get(xr.GetResource(), "status", "readyReplicas").GetNumberValue(), xr.GetReady(),
	}
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}

	s.patch(s.list(kube.KindNode)[0], "status: {conditions: [{type: Ready, status: Unknown}]}")
	if ready := s.reconcile().GetDesired().GetComposite().GetReady(); ready != fnv1.Ready_READY_FALSE {
		t.Errorf("with its Node silent, the composite is %v", ready)
	}
}

func TestThePoolMayLieElsewhere(t *testing.T) {
	const pool = "{replicas: 2, classes: [{matchLabels: {tier: general}}]}"
	for input, where := range map[string][2]string{
		"specPath: spec.workers":      {"{workers: " + pool + ", replicas: 7}", "unrelated: 1"},
		"specContextKey: example.org": {"{region: west}", "example.org: " + pool},
	} {
		s := fresh(t, where[0])
		s.edit("apiVersion: example.org/v1\nkind: Cluster")
		s.request.Input, s.request.Context = object(t, input+"\nstatusPath: status.workers"), object(t, where[1])
		rsp := s.reconcile()
		launched, status := desired(rsp, unbounded.KindAllocation), tree.Sub(rsp.GetDesired().GetComposite().GetResource(), "status")
		if len(launched) != 2 || tree.Text(launched[0], "spec", "consumerRef", "kind") != "Cluster" {
			t.Errorf("%s: want two machines for the Cluster: %v %v", input, specs(launched), rsp.GetResults())
		}
		if len(status.GetFields()) != 1 || tree.Get(status, "workers", "replicas").GetNumberValue() != 2 {
			t.Errorf("%s: got the status %v, want it under workers", input, status)
		}

		s.request.Context = nil
		s.edit("spec: {workers: null}")
		wantRefusal(t, s.reconcile(), "Required")
	}
}

func TestTheContextGivesTheTime(t *testing.T) {
	s := fresh(t, general+"replicas: 1")
	s.request.Context = object(t, v1beta1.ContextKeyNow+`: "2040-01-01T00:00:00Z"`)
	wantCondition(t, s.reconcile(), v1beta1.ConditionCapacityAvailable, "OfferingsExpired")
}

func TestOneRefusalListsEveryFault(t *testing.T) {
	s := fresh(t, "classes: [{}]\nreplicas: 1\ntemplate: {node: {taints: [{key: a}]}}")
	s.edit("metadata: {name: Bätch, namespace: team}")
	s.request.Input, s.request.Context = object(t, "limit: {}"), object(t, v1beta1.ContextKeyNow+": noon")
	wantRefusal(t, s.reconcile(), "input.limit", "metadata.name:", "metadata.namespace", "context[", "spec.classes[0]", "spec.template.node.taints[0].effect")
}

func TestASecondStepIsRefused(t *testing.T) {
	s := fresh(t, general+"replicas: 1")
	s.request.Input = object(t, "statusPath: status.first")
	s.request.Desired = s.reconcile().GetDesired()
	s.request.Input = object(t, "statusPath: status.second")
	wantRefusal(t, s.reconcile(), "one pool")
}

func TestShortagesAreConditions(t *testing.T) {
	classes := func(patch string) func(*snapshot) {
		return func(s *snapshot) {
			for _, c := range s.list(unbounded.KindClass) {
				s.patch(c, patch)
			}
		}
	}
	cases := map[string]func(*snapshot){
		"NoClass":           classes("metadata: {labels: null}"),
		"ClassNotReady":     classes("metadata: {generation: 2}"),
		"CredentialMissing": func(s *snapshot) { s.remove(s.list(unbounded.KindCredential)...) },
		"CredentialAmbiguous": func(s *snapshot) {
			s.objects = append(s.objects, tree.With(s.list(unbounded.KindCredential)[0], structpb.NewStringValue("second"), "metadata", "name"))
		},
		"NothingFits":      func(s *snapshot) { s.edit("spec: {template: {resources: {cpu: 8}}}") },
		"OfferingsExpired": func(s *snapshot) { s.now = s.now.AddDate(0, 0, 1) },
		"CostCapReached":   func(s *snapshot) { s.edit(`spec: {placement: {maxHourlyCost: {amount: "0.01", currency: USD}}}`) },
		"LimitReached":     func(s *snapshot) { s.request.Input = object(s, "limits: {maxReplicas: 0}") },
	}
	for reason, cause := range cases {
		t.Run(reason, func(t *testing.T) {
			s := fresh(t, general+"replicas: 1")
			cause(s)
			rsp := s.reconcile()
			wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, reason)
			if len(rsp.GetResults())+len(rsp.GetDesired().GetResources()) > 0 || rsp.GetDesired().GetComposite().GetReady() != fnv1.Ready_READY_FALSE {
				t.Errorf("want an unready pool with no result and no resource: %v", rsp)
			}
			for key, selector := range rsp.GetRequirements().GetResources() {
				if strings.Contains(selector.GetKind(), "Secret") {
					t.Errorf("the function requires %s", key)
				}
			}
		})
	}
}
