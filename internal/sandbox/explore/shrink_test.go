package explore

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/tree"
)

func text(t *testing.T, s *scenario.Scenario) string {
	t.Helper()
	data, err := s.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func generate(t *testing.T, seed uint32) *scenario.Scenario {
	t.Helper()
	s, err := Generate(seed)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return s
}

func TestAPlantedFaultIsFoundAndShrunk(t *testing.T) {
	neverDrains := func(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		req = proto.CloneOf(req)
		xr := req.GetObserved().GetComposite()
		xr.Resource = tree.With(xr.GetResource(), structpb.NewStringValue("None"), "spec", "disruption", "drain", "mode")
		return function(ctx, req)
	}
	fails := func(s *scenario.Scenario) bool {
		found, _ := Check(t.Context(), s, neverDrains)
		return found != nil && found.Rule == "no surprise loss/undrained"
	}
	seed := uint32(0)
	for ; !fails(generate(t, seed)); seed++ {
		if seed == 30 {
			t.Fatal("30 histories do not show that the function never drains")
		}
	}
	small, err := Shrink(generate(t, seed), fails)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := scenario.Parse("saved.yaml", []byte(text(t, small)))
	if err != nil {
		t.Fatal(err)
	}
	if !fails(saved) || len(saved.Steps) > 4 || len(saved.Classes) > 2 {
		t.Errorf("want a file of at most four steps and two classes that still fails, got:\n%s", text(t, saved))
	}
}

func TestASeedIsOneHistory(t *testing.T) {
	for seed := range uint32(5) {
		first, second := generate(t, seed), generate(t, seed)
		if diff := cmp.Diff(text(t, first), text(t, second)); diff != "" {
			t.Errorf("seed %d gives two scenarios:\n%s", seed, diff)
		}
		_, once := Check(t.Context(), first, function)
		_, again := Check(t.Context(), second, function)
		if diff := cmp.Diff(once, again); diff != "" {
			t.Errorf("seed %d plays in two ways:\n%s", seed, diff)
		}
	}
}

// fieldsOf lists the JSON names in a type, at any depth.
func fieldsOf(t reflect.Type, names map[string]bool) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || !strings.HasSuffix(t.PkgPath(), "v1beta1") {
		return
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names[name+": "] = true
		}
		fieldsOf(field.Type, names)
	}
}

// A new field of the API, fault or step fails this test until histories have it.
func TestHistoriesHaveEveryFieldAndFault(t *testing.T) {
	missing := map[string]bool{}
	fieldsOf(reflect.TypeFor[v1beta1.MachinePoolSpec](), missing)
	fieldsOf(reflect.TypeFor[v1beta1.Limits](), missing)
	for _, part := range []string{"evictAfter: ", "stock: ", "quota: ", "after: ", "for: ", "with: do-not-repair, object: Allocation}"} {
		missing[part] = true
	}
	for _, f := range cloud.Faults() {
		missing[fmt.Sprint("the fault ", f)] = true
	}
	for _, f := range cloud.LaunchFaults() {
		missing["fail: "+f] = true
	}
	for field := range reflect.TypeFor[scenario.Step]().Fields() {
		// A history has no story to tell.
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !slices.Contains([]string{"-", "at", "note", "until", "within", "expect", "mark", "after", "for"}, name) {
			missing["the step "+name] = true
		}
	}
	for seed := uint32(0); seed < 300 && len(missing) > 0; seed++ {
		s := generate(t, seed)
		for _, step := range s.Steps {
			for _, name := range step.Actions() {
				delete(missing, "the step "+name)
			}
			if step.Break != nil {
				delete(missing, fmt.Sprint("the fault ", step.Break.Fault))
			}
		}
		history := text(t, s)
		maps.DeleteFunc(missing, func(part string, _ bool) bool { return strings.Contains(history, part) })
	}
	if len(missing) > 0 {
		t.Errorf("the first 300 histories lack %q", slices.Sorted(maps.Keys(missing)))
	}
}
