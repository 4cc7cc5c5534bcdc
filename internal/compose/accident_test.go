package compose_test

import (
	"fmt"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	newUID  = "metadata: {uid: 5d0c3a52-0000-4000-a000-000000000001}\nstatus: null\n"
	abandon = "metadata: {annotations: {" + v1beta1.AnnotationAbandon + ": 'true'}}"
)

func namesOf(objects []*structpb.Struct) (names []string) {
	for _, o := range objects {
		names = append(names, nameOf(o))
	}
	return names
}

func wantDesired(t *testing.T, rsp *fnv1.RunFunctionResponse, allocations []*structpb.Struct) {
	t.Helper()
	if diff := cmp.Diff(specs(allocations), specs(desired(rsp, unbounded.KindAllocation))); diff != "" || len(rsp.GetDesired().GetResources()) != len(allocations) {
		t.Errorf("%d objects are desired; -want, +got:\n%s", len(rsp.GetDesired().GetResources()), diff)
	}
}

func TestARestoredPoolDoesNothing(t *testing.T) {
	for name, status := range map[string]string{"WithoutStatus": "status: null", "WithStatus": ""} {
		t.Run(name, func(t *testing.T) {
			s := running(t, 3)
			s.edit(newUID)
			for i, a := range s.list(unbounded.KindAllocation) {
				s.patch(a, fmt.Sprintf("metadata: {uid: copy-%d, ownerReferences: null}\n%s", i, status))
			}
			for _, a := range s.list(unbounded.KindAllocation) {
				rsp := s.reconcile()
				wantDesired(t, rsp, s.list(unbounded.KindAllocation))
				wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "Restored", nameOf(a), "(Node ub-")
				s.patch(a, abandon)
			}
			rsp := s.reconcile()
			wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "NothingToDo")
			wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "Available")
			if memory := tree.Text(rsp.GetDesired().GetComposite().GetResource(), "status", "memory"); strings.Contains(memory, "cooldowns") {
				t.Errorf("their offerings are cooled: %s", memory)
			}
			if jobs := desired(rsp, kube.KindJob); len(jobs) > 0 {
				t.Errorf("abandoned machines are drained: %v", namesOf(jobs))
			}
		})
	}
}

func TestARestoredPoolWaitsForItsAllocations(t *testing.T) {
	for _, restore := range []string{newUID, strings.TrimSuffix(newUID, "status: null\n")} {
		s := running(t, 2)
		s.edit(restore)
		allocations := s.list(unbounded.KindAllocation)
		s.remove(allocations...)
		wantRefusal(t, s.reconcile(), namesOf(allocations)...)

		s.edit("spec: {crossplane: null}")
		if got := len(desired(s.reconcile(), unbounded.KindAllocation)); got != 2 {
			t.Errorf("without its references, it launches %d machines", got)
		}
	}
}

func TestAPoolFromGitListsTheNodesOfRestoredAllocations(t *testing.T) {
	s := running(t, 2)
	s.edit(newUID + "spec: {crossplane: null}")
	for i, a := range s.list(unbounded.KindAllocation) {
		s.patch(a, fmt.Sprintf("metadata: {uid: copy-%d, ownerReferences: null}\nstatus: null", i))
	}
	rsp := s.reconcile()
	wantDesired(t, rsp, nil)
	wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "Restored", namesOf(s.list(kube.KindNode))...)
}

func TestAnEditedCredentialIsNoReasonToGiveHostsUp(t *testing.T) {
	s := running(t, 2)
	for _, c := range s.list(unbounded.KindCredential) {
		s.patch(c, "spec: {siteName: elsewhere}")
	}
	s.patch(s.list(unbounded.KindAllocation)[0], abandon)
	s.patch(s.list(unbounded.KindAllocation)[1], "status: {conditions: [{type: Allocated, status: 'False', reason: MachineMissing}]}")
	s.edit("spec: {disruption: {drain: {mode: None}}}")
	rsp := s.reconcile()
	wantDesired(t, rsp, s.list(unbounded.KindAllocation))
	wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "MachineMissing", "edit its site and provider back")
}

func TestASuccessorWaitsForItsPredecessor(t *testing.T) {
	for name, tc := range map[string]struct {
		patch    string
		launches int
	}{
		"ByOurLabel":         {"metadata: {labels: {crossplane.io/composite: null}}", 0},
		"OfAnEarlierRelease": {"metadata: {labels: {" + v1beta1.LabelPoolName + ": null}}", 0},
		"Released":           {"status: {conditions: [{type: Released, status: 'True'}]}", 2},
		"Abandoned":          {abandon, 2},
		"OfAnotherKind":      {"spec: {consumerRef: {kind: BuildFarm}}", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t, 2)
			s.edit(newUID + "spec: {crossplane: null}")
			for _, a := range s.list(unbounded.KindAllocation) {
				s.patch(a, tc.patch)
			}
			rsp := s.reconcile()
			if got := len(rsp.GetDesired().GetResources()); got != tc.launches {
				t.Errorf("%d objects are desired, want %d", got, tc.launches)
			}
			if tc.launches == 0 {
				wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "PredecessorAlive", namesOf(s.list(kube.KindNode))...)
			}
		})
	}
}

func TestALostSiteKeepsItsMachines(t *testing.T) {
	for says, patch := range map[string]string{
		"was made again": "status: {site: {uid: another}}",
		"SiteNotFound":   "status: {conditions: [{type: Ready, status: 'False', reason: SiteNotFound}]}",
	} {
		s := running(t, 2)
		s.edit("spec: {replicas: 0, disruption: {drain: {mode: None}}}")
		for _, class := range s.list(unbounded.KindClass) {
			s.patch(class, patch)
		}
		rsp := s.reconcile()
		wantUnchanged(s, rsp)
		wantCondition(t, rsp, v1beta1.ConditionNeedsOperator, "CannotRelease", says)
	}
}

func TestObservedGeneration(t *testing.T) {
	const stored = "metadata: {managedFields: [{manager: kubectl}]}\n"
	for name, tc := range map[string]struct {
		reason, patch string
		want          float64
	}{
		"Settled":    {"It is the composite's.", "spec: {replicas: 2}", 9},
		"JustEdited": {"It waits until Settled no longer says True.", "spec: {replicas: 3}", 4},
		"Unsettled":  {"And then follows.", "spec: {replicas: 3}\nstatus: {conditions: [{type: Settled, status: 'False'}]}", 9},
		"Undeclared": {"An XRD that lacks it refuses the whole status.", stored + "status: {observedGeneration: null}", 0},
		"Declared":   {"Its default shows that the XRD has it.", stored + "status: {observedGeneration: 0}", 9},
	} {
		t.Run(name, func(t *testing.T) {
			s := running(t, 2)
			s.edit("metadata: {generation: 9}\nstatus: {observedGeneration: 4}")
			s.edit(tc.patch)
			if got := tree.Get(s.reconcile().GetDesired().GetComposite().GetResource(), "status", "observedGeneration").GetNumberValue(); got != tc.want {
				t.Errorf("%s Got %v, want %v", tc.reason, got, tc.want)
			}
		})
	}
}
