package pool

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestMain(m *testing.M) {
	// The same cases in every run. -rapid.seed and -rapid.checks give others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

var oddValues = []any{
	nil, true, false, "", "0-2", "kernel", "Rebalance", "Outdated", "drain", map[string]any{}, []any{}, []any{nil}, []any{map[string]any{}},
	-1, 0, 1, 2, 3, 0.5, 1 << 62, -1 << 62, pooltest.Yesterday.Unix(), pooltest.Now.Unix(), pooltest.Now.Unix() + 1e8,
}

// spoil drops and changes parts of a stored value, at any depth.
func spoil(t *rapid.T, v any, rarity int) any {
	if rapid.IntRange(0, rarity).Draw(t, "spoilt") == rarity/2 {
		return rapid.SampledFrom(oddValues).Draw(t, "value")
	}
	switch v := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if key == "version" || key == "next" || rapid.IntRange(0, 3).Draw(t, "kept") > 0 {
				out[key] = spoil(t, v[key], rarity)
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i := range v {
			out[i] = spoil(t, v[i], rarity)
		}
		return out
	}
	return v
}

// storedValues draws text that a slip of the hand, or a bug, could leave of a
// stored format. The overrides make its file fit the test's pool.
func storedValues(t *testing.T, file string, overrides map[string]any) *rapid.Generator[string] {
	t.Helper()
	var full map[string]any
	if data, err := os.ReadFile("stored/testdata/" + file); err != nil || json.Unmarshal(data, &full) != nil {
		t.Fatalf("cannot read %s: %v", file, err)
	}
	maps.Copy(full, overrides)
	// Another UID rightly voids the record, and the decision to leave with it.
	delete(full, "uid")
	return rapid.Custom(func(t *rapid.T) string {
		written := pooltest.JSON(spoil(t, full, rapid.SampledFrom([]int{8, 30, 200}).Draw(t, "rarity")))
		if rapid.IntRange(0, 20).Draw(t, "cut") == 10 {
			return written[:rapid.IntRange(0, len(written)).Draw(t, "length")]
		}
		return written
	})
}

// readBack makes the view what the next pass sees of a result, if nothing else moves.
func readBack(v *view.View, r Result) {
	v.Status, v.Reported, v.Now = r.Status, true, v.Now.Add(2*view.CacheLag)
	for i, seen := range v.Allocations {
		seen.Object.Meta.Annotations, seen.Object.Spec = r.Allocations[i].Meta.Annotations, r.Allocations[i].Spec
	}
}

func TestNoStoredValueDoesHarm(t *testing.T) {
	kernel := view.Operation{ID: "kernel", Kind: unbounded.HostSoftReboot, MaxConcurrent: 3, Timeout: time.Hour}
	memories := storedValues(t, "memory-2.json", map[string]any{
		"operations": []any{map[string]any{"id": "kernel", "work": stored.WorkOf(&kernel), "completed": 3, "pending": "0-2", "round": 1}},
	})
	records := storedValues(t, "record-2.json", map[string]any{"swap": map[string]any{"seq": 1, "cause": "Rebalance"}})

	rapid.Check(t, func(t *rapid.T) {
		record := func() pooltest.Trait { return pooltest.Annotated(v1beta1.AnnotationRecord, records.Draw(t, "record")) }
		// Three machines work and have had their operation. The fourth began to drain
		// just now, and may be forced out in a week.
		v := pooltest.Of(rapid.Int64Range(3, 5).Draw(t, "size"), record(), record(), record(), pooltest.All(record(), pooltest.Leaving(reason.ScaleDown))).View
		v.Spec.Operations, v.Spec.ForceAfter, v.Spec.MaxUnavailable.Value = []view.Operation{kernel}, new(7*24*time.Hour), 1
		v.Spec.Unhealthy, v.Spec.RebootFirst = []view.Unhealthy{{Type: kube.ConditionReady, Status: unbounded.Unknown}}, true
		v.Status.Operations = []v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: 3}}
		v.Status.Memory, v.Reported = memories.Draw(t, "memory"), true

		for range 4 {
			r := Plan(v)
			if len(r.Operations) > 0 {
				t.Fatalf("%s is run", r.Operations[0].Meta.Name)
			}
			if len(r.Allocations) < 4 {
				t.Fatalf("only %d allocations are desired", len(r.Allocations))
			}
			for i, a := range r.Allocations {
				if a.Spec.Lifecycle != unbounded.LifecycleActive || (i != 3) != (a.Meta.Annotations[v1beta1.AnnotationLeaving] == "") {
					t.Fatalf("%s is %s, with the annotations %v", a.Meta.Name, a.Spec.Lifecycle, a.Meta.Annotations)
				}
			}
			readBack(v, r)
		}
	})
}
