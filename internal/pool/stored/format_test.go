package stored

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
)

// Each file in testdata holds every field that a release could store, the
// short-lived ones too, which no export of a quiet pool has. Never edit one: a
// release that stores more adds another.
func TestStoredDataIsReadWhole(t *testing.T) {
	for prefix, stored := range map[string]reflect.Type{"memory": reflect.TypeFor[Memory](), "record": reflect.TypeFor[Record]()} {
		files, _ := filepath.Glob("testdata/" + prefix + "-*.json")
		var filled []string
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			value := reflect.New(stored)
			var want, got any
			if json.Unmarshal(data, value.Interface()) != nil || json.Unmarshal(data, &want) != nil || json.Unmarshal([]byte(marshal(value.Interface())), &got) != nil {
				t.Fatalf("%s cannot be read", file)
			}
			if !reflect.DeepEqual(want, got) {
				t.Errorf("%s is written back as %s", file, marshal(got))
			}
			if prefix == "memory" && parseMemory(string(data)).State != Sound {
				t.Errorf("%s is not taken for sound memory", file)
			}
			filled = append(filled, marshal(want))
		}
		for _, name := range fieldNames(stored) {
			if !slices.ContainsFunc(filled, func(text string) bool { return strings.Contains(text, `"`+name+`":`) }) {
				t.Errorf("no testdata/%s-*.json holds the field %s", prefix, name)
			}
		}
	}
}

func fieldNames(t reflect.Type) []string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return fieldNames(t.Elem())
	case reflect.Struct:
		var names []string
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				names = append(append(names, name), fieldNames(f.Type)...)
			} else if f.Anonymous {
				names = append(names, fieldNames(f.Type)...)
			}
		}
		return names
	}
	return nil
}

// These words stand in annotations and labels, some only for seconds, so that no
// export holds them all. A later release must know each as it is spelt here.
func TestStoredWordsStay(t *testing.T) {
	for _, cause := range strings.Fields(`ScaleDown GivenBack Outdated Expired Replace Rebalance Consolidation Repair Evicted
		LaunchFailed ReadyTimeout Deleted Fenced Released Held`) {
		if !reason.Cause(cause).Known() {
			t.Errorf("%s is no longer a cause", cause)
		}
	}
	const group = "machines.fn.crossplane.io/"
	for stored, now := range map[string]string{
		"Reboot": string(PlanReboot), "Operation/": planOperation,
		"leave": string(TaskLeave), "drain": string(TaskDrain), "empty": string(TaskEmpty), "uncordon": string(TaskUncordon),

		group + "offering": v1beta1.AnnotationOffering, group + "price": v1beta1.AnnotationPrice,
		group + "planned": v1beta1.AnnotationPlanned, group + "leaving": v1beta1.AnnotationLeaving,
		group + "drain-requested": v1beta1.AnnotationDrainRequested, group + "record": v1beta1.AnnotationRecord,
		group + "operation": v1beta1.AnnotationOperation, group + "attempt": v1beta1.AnnotationAttempt,
		group + "task": v1beta1.AnnotationTask, group + "try": v1beta1.AnnotationTry,
		group + "pool": v1beta1.LabelPool, group + "machine": v1beta1.LabelMachine, group + "deletion-policy": v1beta1.LabelDeletionPolicy,
	} {
		if now != stored {
			t.Errorf("%s is now spelt %s", stored, now)
		}
	}
}
