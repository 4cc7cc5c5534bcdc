package stored

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// laterRelease adds a field to every object of a stored value whose keys are fields.
func laterRelease(t reflect.Type, v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			laterRelease(t.Elem(), item)
		}
	case map[string]any:
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		for key, value := range v {
			laterRelease(fieldType(t, key), value)
		}
		if t.Kind() == reflect.Struct {
			v["later"] = map[string]any{"of": marshal(v)}
		}
	}
}

func parse(t *testing.T, written string) (v any) {
	t.Helper()
	if err := json.Unmarshal([]byte(written), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestUnknownFieldsAreKeptAtEveryDepth(t *testing.T) {
	cases := map[string]struct {
		stored reflect.Type
		again  func(string) string
	}{
		"memory": {reflect.TypeFor[Memory](), func(written string) string {
			r := parseMemory(written)
			return r.Write(r.Memory)
		}},
		"record": {reflect.TypeFor[Record](), func(written string) string {
			var r Record
			r.Foreign, _ = decode(written, &r)
			return encode(&r, r.Foreign)
		}},
	}
	for _, name := range []string{"memory-1", "memory-2", "record-1", "record-2"} {
		format, _, _ := strings.Cut(name, "-")
		tc := cases[format]
		data, err := os.ReadFile("testdata/" + name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		want := parse(t, string(data))
		laterRelease(tc.stored, want)
		if diff := cmp.Diff(want, parse(t, tc.again(marshal(want)))); diff != "" {
			t.Errorf("%s: -written by a later release, +written back:\n%s", name, diff)
		}
	}
}

func TestUnknownFieldsFollowTheirItem(t *testing.T) {
	r := parseMemory(`{"version":1,"next":3,"dipped":true,"later":1,"operations":[{"id":"a","later":2},{"id":"b","later":3}]}`)
	got := r.Write(Memory{Next: 4, Operations: []Progress{{ID: "c"}, {ID: "b", Completed: 1}}})
	want := `{"version":1,"next":4,"later":1,"operations":[{"id":"c"},{"id":"b","completed":1,"later":3}]}`
	if diff := cmp.Diff(parse(t, want), parse(t, got)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
