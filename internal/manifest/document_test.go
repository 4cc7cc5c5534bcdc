package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func document(t *testing.T, text string) Document {
	t.Helper()
	documents, err := Parse("f", []byte(text))
	if err != nil || len(documents) != 1 {
		t.Fatalf("got %d documents, %v", len(documents), err)
	}
	return documents[0]
}

func TestLocate(t *testing.T) {
	d := document(t, `# A comment.
spec:
  classes:
  - name: a
  - matchLabels:
      a: x
      a.b: y
`)
	cases := map[string]struct {
		reason, path string
		line         int
		found        bool
	}{
		"Item":      {"Indexes count from 0.", "spec.classes[1]", 5, true},
		"MapKey":    {"A key in brackets may hold dots.", "spec.classes[1].matchLabels[a.b]", 7, true},
		"DottedKey": {"So may one without; the longest wins.", "spec.classes[1].matchLabels.a.b", 7, true},
		"Absent":    {"A missing field belongs to its parent's line.", "spec.replicas", 2, false},
		"PastEnd":   {"So does a missing item.", "spec.classes[2].name", 3, false},
		"Prefix":    {"A key must match whole.", "spec.classesX", 2, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if at, found := d.Locate(tc.path); at.Line != tc.line || found != tc.found {
				t.Errorf("%s\nLocate(%q) = %v, %v", tc.reason, tc.path, at, found)
			}
		})
	}
}

func TestDecodeListsFaultsByLine(t *testing.T) {
	var into struct {
		Replicas int  `json:"replicas"`
		Paused   bool `json:"paused"`
	}
	err := document(t, "replcas: 1\npaused: maybe\n").Decode(&into)
	want := `f:1: replcas: Forbidden: unknown field; did you mean "replicas"?
f:2: paused: Invalid value: "maybe": must be true or false`
	if err == nil {
		t.Fatal("no error")
	}
	if diff := cmp.Diff(want, err.Error()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
