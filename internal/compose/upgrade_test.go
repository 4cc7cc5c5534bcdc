package compose_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Each folder in testdata/upgrade holds pools and tenants as a release left them, at moments
// when it had nothing to write. Never edit one. A release that stores something
// new adds its own:
//
//	go test ./internal/compose -run TestUpgrade -freeze format-2
//
// A subtest of -run, as in TestUpgrade/freeze/tenant, freezes only the moments whose names match.
var freezeAs = flag.String("freeze", "", "add a folder of this name to testdata/upgrade")

// frozenAt is the annotation of an export's composite that gives its time.
const frozenAt = "example.org/frozen-at"

// corrected has the reasons that differ from the first release's, which measured a spread
// and a spot share in machines.
var corrected = map[string]string{
	"format-1-capacity/capacity-spot.yaml CapacityAvailable":   "TooMuchSpot",
	"format-1-capacity/capacity-spread.yaml CapacityAvailable": "SpreadRelaxed",
}

// An edit lets an inherited pool make other swaps, but none for the new measure.
func TestAnEditSwapsNothingForTheNewMeasure(t *testing.T) {
	for _, name := range []string{"capacity-spot", "capacity-spread"} {
		s := thaw(t, "testdata/upgrade/format-1-capacity/"+name+".yaml")
		for _, surge := range []float64{1, 2, 3} {
			s.composite = tree.With(s.composite, structpb.NewNumberValue(surge), "spec", "disruption", "maxSurge")
			rsp := s.reconcile()
			if got, want := len(desired(rsp, unbounded.KindAllocation)), len(s.list(unbounded.KindAllocation)); got != want {
				t.Fatalf("%s: %d allocations are desired, want %d", name, got, want)
			}
			s.composite = tree.With(s.composite, tree.Get(rsp.GetDesired().GetComposite().GetResource(), "status", "memory"), "status", "memory")
		}
	}
}

func TestUpgrade(t *testing.T) {
	if *freezeAs != "" {
		freeze(t, filepath.Join("testdata", "upgrade", *freezeAs))
	}
	exports, _ := filepath.Glob("testdata/upgrade/*/*.yaml")
	if len(exports) == 0 {
		t.Fatal("there are no exports")
	}
	for _, path := range exports {
		t.Run(path, func(t *testing.T) {
			s := thaw(t, path)
			rsp := s.reconcile()
			if tree.Text(s.composite, "kind") == team.KindTenant {
				wantSameGrants(t, s, rsp)
				return
			}
			for _, kind := range []string{unbounded.KindAllocation, unbounded.KindOperation, kube.KindJob} {
				if diff := cmp.Diff(doings(s.list(kind)), doings(desired(rsp, kind))); diff != "" {
					t.Errorf("%s: -stored, +desired:\n%s", kind, diff)
				}
			}
			if len(rsp.GetResults()) > 0 || len(desired(rsp, kube.KindNode)) > 0 {
				t.Errorf("got the results %v, and the Nodes %v", rsp.GetResults(), desired(rsp, kube.KindNode))
			}
			for _, field := range []string{"selector", "replicas", "readyReplicas", "updatedReplicas", "terminatingReplicas", "operations"} {
				stored, got := tree.Get(s.composite, "status", field), tree.Get(rsp.GetDesired().GetComposite().GetResource(), "status", field)
				if diff := cmp.Diff(stored.AsInterface(), got.AsInterface()); diff != "" {
					t.Errorf("status.%s: -stored, +desired:\n%s", field, diff)
				}
			}
			for _, c := range tree.Items(s.composite, "status", "conditions") {
				if stored := c.GetStructValue(); !slices.Contains([]string{"Ready", "Synced"}, tree.Text(stored, "type")) {
					reason, ok := corrected[strings.TrimPrefix(filepath.ToSlash(path), "testdata/upgrade/")+" "+tree.Text(stored, "type")]
					if !ok {
						reason = tree.Text(stored, "reason")
					}
					wantCondition(t, rsp, tree.Text(stored, "type"), reason)
				}
			}
		})
	}
}

// wantSameGrants wants a tenant to leave its pools, its answers and its memory as they are.
func wantSameGrants(t *testing.T, s *snapshot, rsp *fnv1.RunFunctionResponse) {
	t.Helper()
	grants := func(pools []*structpb.Struct) map[string][]any {
		out := map[string][]any{}
		for _, p := range pools {
			out[nameOf(p)] = []any{tree.With(tree.Sub(p, "spec"), nil, "crossplane").AsMap(), tree.Text(p, "metadata", "annotations", v1beta1.AnnotationGrant)}
		}
		return out
	}
	if stored := grants(s.list(team.KindPool)); len(stored) == 0 {
		t.Error("the export has no pool")
	} else if diff := cmp.Diff(stored, grants(desired(rsp, team.KindPool))); diff != "" {
		t.Errorf("pools: -stored, +desired:\n%s", diff)
	}
	for _, field := range []string{"used", "pools", "requests", "memory"} {
		stored, got := tree.Get(s.composite, "status", field), tree.Get(rsp.GetDesired().GetComposite().GetResource(), "status", field)
		if diff := cmp.Diff(stored.AsInterface(), got.AsInterface()); diff != "" {
			t.Errorf("status.%s: -stored, +desired:\n%s", field, diff)
		}
	}
}

// doings returns what each object asks for, and what is about to become of it.
func doings(objects []*structpb.Struct) map[string][]any {
	out := map[string][]any{}
	for _, o := range objects {
		annotations := tree.Sub(o, "metadata", "annotations")
		// The API server adds these to a Job.
		spec := tree.With(tree.Sub(o, "spec"), nil, "template", "metadata")
		for _, list := range []string{"containers", "initContainers"} {
			containers := slices.Clone(tree.Items(spec, "template", "spec", list))
			for i, c := range containers {
				if len(tree.Sub(c.GetStructValue(), "resources").GetFields()) == 0 {
					containers[i] = structpb.NewStructValue(tree.With(c.GetStructValue(), nil, "resources"))
					spec = tree.With(spec, tree.List(containers...), "template", "spec", list)
				}
			}
		}
		out[nameOf(o)] = []any{spec.AsMap(), tree.Text(annotations, v1beta1.AnnotationPlanned), tree.Text(annotations, v1beta1.AnnotationLeaving)}
	}
	return out
}

func thaw(t *testing.T, path string) *snapshot {
	t.Helper()
	docs, err := manifest.Read(nil, path)
	if err != nil {
		t.Fatal(err)
	}
	s := &snapshot{T: t, composite: docs[0].Object, request: &fnv1.RunFunctionRequest{}}
	if s.now, err = time.Parse(time.RFC3339, tree.Text(s.composite, "metadata", "annotations", frozenAt)); err != nil {
		t.Fatal(err)
	}
	for _, d := range docs[1:] {
		s.objects = append(s.objects, d.Object)
	}
	return s
}

func freeze(t *testing.T, folder string) {
	t.Helper()
	moments, err := scenario.Read(nil, "testdata/upgrade/moments.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// This fails on a folder that exists.
	if err := os.Mkdir(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Run("freeze", func(t *testing.T) {
		for _, moment := range moments {
			t.Run(moment.Name, func(t *testing.T) { export(t, moment, folder) })
		}
	})
}

// export writes what the last quiet pass of the moment's pool or tenant saw.
func export(t *testing.T, moment *scenario.Scenario, folder string) {
	t.Helper()
	var last *crossplane.Pass
	keepQuiet := func(p *crossplane.Pass) {
		if len(p.Writes) == 0 && (moment.Tenant == nil || p.Composite.Kind == team.KindTenant) {
			last = p
		}
	}
	result, err := world.Play(t.Context(), moment, world.Options{Function: compose.Function{}.RunFunction, OnPass: keepQuiet})
	if err != nil || !result.Passed {
		t.Fatalf("%s does not reach its moment: %v; try machines simulate on it", moment.Name, err)
	}
	objects := []*structpb.Struct{tree.With(last.Composite.Body, structpb.NewStringValue(last.At.Format(time.RFC3339)), "metadata", "annotations", frozenAt)}
	for _, key := range slices.SortedFunc(maps.Keys(last.Seen), crossplane.Key.Compare) {
		objects = append(objects, last.Seen[key].Body)
	}
	text := []byte("# " + moment.Description + "\n")
	for _, o := range objects {
		line, err := json.Marshal(o.AsMap())
		if err != nil {
			t.Fatal(err)
		}
		text = append(append(append(text, "--- "...), line...), '\n')
	}
	if err := os.WriteFile(filepath.Join(folder, moment.Name+".yaml"), text, 0o644); err != nil {
		t.Fatal(err)
	}
}
