package pool

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Each file in testdata holds every field that a release could store, the
// short-lived ones too, which no export of a quiet pool has. Never edit one: a
// release that stores more adds another.
func TestStoredDataIsReadWhole(t *testing.T) {
	for prefix, stored := range map[string]reflect.Type{"memory": reflect.TypeFor[Memory](), "record": reflect.TypeFor[record]()} {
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
			if _, state := parseMemory(string(data)); prefix == "memory" && state != memorySound {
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
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				names = append(append(names, name), fieldNames(f.Type)...)
			}
		}
		return names
	}
	return nil
}
