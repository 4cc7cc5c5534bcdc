package compose_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// These are faults that users of other fleet managers and functions have met.

const general = "classes: [{matchLabels: {tier: general}}]\n"

// wantUnchanged wants every allocation desired as it is, and none about to go.
func wantUnchanged(s *snapshot, rsp *fnv1.RunFunctionResponse) {
	s.Helper()
	got := desired(rsp, unbounded.KindAllocation)
	if diff := cmp.Diff(specs(s.list(unbounded.KindAllocation)), specs(got)); diff != "" {
		s.Errorf("allocations: -existing, +desired:\n%s", diff)
	}
	for _, a := range got {
		for _, annotation := range []string{v1beta1.AnnotationPlanned, v1beta1.AnnotationLeaving} {
			if v := tree.Text(a, "metadata", "annotations", annotation); v != "" {
				s.Errorf("%s is annotated %s=%s", nameOf(a), annotation, v)
			}
		}
	}
}

func TestClassVanishes(t *testing.T) {
	for _, v1 := range []bool{false, true} {
		s := running(t, 5)
		s.v1 = v1
		var entries, classes []string
		for _, c := range s.list(unbounded.KindClass) {
			entries, classes = append(entries, "{name: "+nameOf(c)+"}"), append(classes, nameOf(c))
		}
		s.edit(fmt.Sprintf("spec: {classes: [%s, %s, %s, %s]}", entries[0], entries[1], entries[2], entries[3]))

		s.unanswered = unbounded.KindClass
		rsp := s.reconcile()
		wantUnchanged(s, rsp)
		wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "AwaitingResources", classes...)

		s.unanswered = ""
		s.remove(s.list(unbounded.KindClass)...)
		rsp = s.reconcile()
		wantUnchanged(s, rsp)
		wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "NoClass", classes...)
		wantCondition(t, rsp, v1beta1.ConditionMachinesUpToDate, "UpToDate")
	}
}

func TestBadOffering(t *testing.T) {
	s := fresh(t, general+"replicas: 3")
	good := s.reconcile()
	cheapest := tree.Text(desired(good, unbounded.KindAllocation)[0], "spec", "classRef", "name")

	i := slices.IndexFunc(s.objects, func(o *structpb.Struct) bool { return nameOf(o) == cheapest })
	offering := tree.Items(s.objects[i], "status", "offerings")[0].GetStructValue()
	spoilt := tree.With(offering, structpb.NewStringValue("call us"), "price", "perHour")
	s.objects[i] = tree.With(s.objects[i], tree.List(structpb.NewStructValue(spoilt)), "status", "offerings")

	rsp := s.reconcile()
	if diff := cmp.Diff(good.GetRequirements(), rsp.GetRequirements(), protocmp.Transform()); diff != "" {
		t.Errorf("the requirements differ:\n%s", diff)
	}
	wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "Available", tree.Text(offering, "name"))
	launched := desired(rsp, unbounded.KindAllocation)
	if len(launched) != 3 || slices.ContainsFunc(launched, func(a *structpb.Struct) bool { return tree.Text(a, "spec", "classRef", "name") == cheapest }) {
		t.Errorf("want three machines, none of %s: %v", cheapest, specs(launched))
	}
}

func TestManyRequirements(t *testing.T) {
	s := running(t, 5)
	// Two launches make the response depend on every list.
	s.edit("spec: {replicas: 7}")
	req, want := s.lastCall()
	if n := len(desired(want, unbounded.KindAllocation)); n != 7 {
		t.Fatalf("%d allocations are desired, want 7", n)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		for _, answer := range req.GetRequiredResources() {
			items := answer.GetItems()
			random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		}
		if got := compose.Run(req, s.now); !proto.Equal(want, got) {
			t.Fatal(cmp.Diff(want, got, protocmp.Transform()))
		}
	}
}

func TestEcho(t *testing.T) {
	s := running(t, 1)
	a := s.patch(s.list(unbounded.KindAllocation)[0], `
metadata:
  labels: {example.org/cost-centre: "7"}
  annotations: {example.org/note: hello, machines.fn.crossplane.io/do-not-disrupt: "true"}
spec: {lifecycle: Released}`)
	if len(tree.Items(a, "metadata", "managedFields")) == 0 {
		t.Fatal("the allocation has no managedFields to echo")
	}

	// An unanswered call takes another path to the same allocation.
	for _, s.unanswered = range []string{"", unbounded.KindClass} {
		got := s.reconcile().GetDesired().GetResources()[nameOf(a)].GetResource()
		want := object(t, fmt.Sprintf(`
apiVersion: unbounded-cloud.io/v1alpha3
kind: MachineAllocation
metadata:
  name: %s
  labels: {machines.fn.crossplane.io/pool: %s, machines.fn.crossplane.io/pool-name: batch, machines.fn.crossplane.io/machine: "0", machines.fn.crossplane.io/deletion-policy: Protect}`,
			nameOf(a), tree.Text(a, "metadata", "labels", v1beta1.LabelPool)))
		want = tree.With(want, tree.Get(a, "spec"), "spec")
		for _, ours := range []string{v1beta1.AnnotationOffering, v1beta1.AnnotationPrice, v1beta1.AnnotationRecord, v1beta1.AnnotationLeaving} {
			got = tree.With(got, nil, "metadata", "annotations", ours)
		}
		want = tree.With(want, tree.Texts(), "metadata", "annotations")
		if diff := cmp.Diff(want.AsMap(), got.AsMap()); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	}
}

func TestDoubles(t *testing.T) {
	s := fresh(t, general+"replicas: 3.0\ntemplate: {resources: {cpu: 4}}")
	launched := desired(s.reconcile(), unbounded.KindAllocation)
	if len(launched) != 3 || tree.Text(launched[0], "spec", "resources", "cpu") != "4" {
		t.Errorf("want three machines of 4 CPUs: %v", specs(launched))
	}
	s.edit("spec: {replicas: 2.5}")
	wantRefusal(t, s.reconcile(), "spec.replicas", "2.5")
}

func TestTypo(t *testing.T) {
	for patch, says := range map[string]string{"{replicas: null, replcias: 3}": `"replcias"`, "{replicas: null}": "Required"} {
		s := running(t, 3)
		s.edit("apiVersion: example.org/v1\nkind: Workers\nspec: " + patch)
		rsp := s.reconcile()
		// Crossplane writes nothing after a Fatal result.
		wantRefusal(t, rsp, "spec.replicas", says)
		wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "InvalidRequest", "spec.replicas")
	}
}

func TestLaggingCache(t *testing.T) {
	pool := fixture.New(fixture.Options{Function: compose.Function{}, Machines: 3, Classes: 4})
	before := pool.Composite()
	if err := pool.Pass(); err != nil {
		t.Fatal(err)
	}
	after := snapshotOf(t, pool)
	created := after.list(unbounded.KindAllocation)
	if len(created) != 3 {
		t.Fatalf("%d allocations were created, want 3", len(created))
	}

	for name, composite := range map[string]*structpb.Struct{"OldComposite": before, "NewComposite": after.composite} {
		for visible := range created {
			t.Run(fmt.Sprint(name, "Shows", visible), func(t *testing.T) {
				s := snapshotOf(t, pool)
				s.now, s.composite = s.now.Add(30*time.Second), composite
				s.remove(slices.Delete(slices.Clone(created), visible, visible+1)...)
				if diff := cmp.Diff(specs(created), specs(desired(s.reconcile(), unbounded.KindAllocation))); diff != "" {
					t.Errorf("-created, +desired:\n%s", diff)
				}
			})
		}
	}

	t.Run("ShowsOneThatIsDeleted", func(t *testing.T) {
		settle(t, pool)
		pool.Edit(fixture.Object{"replicas": 2})
		var stale *snapshot
		err := pool.Until(func() bool {
			if len(pool.List(unbounded.KindAllocation)) == 2 {
				return true
			}
			stale = snapshotOf(t, pool)
			return false
		})
		if err != nil {
			t.Fatal(err)
		}
		want := specs(snapshotOf(t, pool).list(unbounded.KindAllocation))
		for _, composite := range []*structpb.Struct{stale.composite, pool.Composite()} {
			stale.composite, stale.now = composite, pool.Last.At.Add(30*time.Second)
			if diff := cmp.Diff(want, specs(desired(stale.reconcile(), unbounded.KindAllocation))); diff != "" {
				t.Errorf("the deleted allocation would be made again: -want, +got:\n%s", diff)
			}
		}
	})
}

func TestPreview(t *testing.T) {
	t.Run("MinimalPool", func(t *testing.T) {
		s := fresh(t, general+"replicas: 12")
		s.edit("metadata: {uid: null}")
		rsp := s.reconcile()
		launched := desired(rsp, unbounded.KindAllocation)
		if len(launched) != 10 || len(rsp.GetDesired().GetResources()) != 10 {
			t.Fatalf("got %d resources, want the first ten allocations", len(rsp.GetDesired().GetResources()))
		}
		cheapest := slices.MinFunc(s.list(unbounded.KindClass), func(a, b *structpb.Struct) int {
			price := func(c *structpb.Struct) []byte {
				return []byte(tree.Text(tree.Items(c, "status", "offerings")[0].GetStructValue(), "price", "perHour"))
			}
			return slices.Compare(price(a), price(b))
		})
		for _, a := range launched {
			got := []string{
				tree.Text(a, "spec", "classRef", "name"), tree.Text(a, "spec", "classRef", "uid"),
				tree.Text(a, "spec", "lifecycle"), tree.Text(a, "metadata", "labels", v1beta1.LabelDeletionPolicy),
			}
			if diff := cmp.Diff([]string{nameOf(cheapest), tree.Text(cheapest, "metadata", "uid"), "Active", "Protect"}, got); diff != "" {
				t.Errorf("%s: -want, +got:\n%s", nameOf(a), diff)
			}
		}
		wantCondition(t, rsp, v1beta1.ConditionCapacityAvailable, "Launching", "2 more")
	})

	t.Run("SettledExport", func(t *testing.T) {
		s := running(t, 5)
		rsp := s.reconcile()
		wantUnchanged(s, rsp)
		status := tree.Sub(tree.With(s.composite, nil, "status", "conditions"), "status")
		if diff := cmp.Diff(status.AsMap(), tree.Sub(rsp.GetDesired().GetComposite().GetResource(), "status").AsMap()); diff != "" || len(rsp.GetResults()) > 0 {
			t.Errorf("results %v; status: -stored, +desired:\n%s", rsp.GetResults(), diff)
		}
	})
}
