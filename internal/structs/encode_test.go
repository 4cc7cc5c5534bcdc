package structs

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
)

func TestEncodeAgreesWithJSON(t *testing.T) {
	type labels map[string]string
	type always struct {
		Untagged int
		List     []int             `json:"list"`
		Empty    []int             `json:"empty"`
		Map      map[string]string `json:"map"`
		Named    labels            `json:"named"`
		Numbered map[int]bool      `json:"numbered"`
		Pointer  *bool             `json:"pointer"`
		Struct   Inline            `json:"struct,omitempty"`
		Zero     Inline            `json:"zero,omitzero"`
	}
	for name, v := range map[string]any{
		"EveryForm":    full(),
		"Pointer":      new(full()),
		"Omitted":      sample{Ignored: "x", Words: []string{}, Inline: Inline{Name: "hidden"}},
		"NeverOmitted": always{Empty: []int{}, Named: labels{"a": "b"}, Numbered: map[int]bool{1: true}},
		"Map":          map[string]any{"a": []any{1, "b", nil, full()}},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := json.Marshal(v)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parse(t, string(text)), Encode(v), protocmp.Transform()); diff != "" {
				t.Errorf("-json +Encode:\n%s", diff)
			}
		})
	}
}

func TestEncode(t *testing.T) {
	cases := map[string]struct {
		reason string
		value  any
		want   string
	}{
		"NotUTF8": {reason: "Protobuf refuses such text.", value: sample{Name: "a\xff", Labels: map[string]string{"\xff": ""}}, want: `{"name": "a\ufffd", "labels": {"\ufffd": ""}}`},
		"NotJSON": {reason: "Crossplane could not apply these.", value: map[string]any{"inf": math.Inf(1), "func": func() {}}, want: `{"inf": null, "func": null}`},
		"Zone":    {reason: "Replicas in different zones must answer alike.", value: sample{At: time.Date(2030, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))}, want: `{"at": "2030-01-01T00:00:00Z"}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(parse(t, tc.want), Encode(tc.value), protocmp.Transform()); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestEncodeWhatIsNoObject(t *testing.T) {
	for _, v := range []any{nil, "text", (*sample)(nil), []int{1}} {
		if got := Encode(v); got != nil {
			t.Errorf("Encode(%#v) = %v, want nil", v, got)
		}
	}
}

func TestEncodeEndsACycle(t *testing.T) {
	cycle := map[string]any{}
	cycle["again"] = cycle
	if data, err := proto.Marshal(Encode(cycle)); err != nil || len(data) == 0 {
		t.Errorf("got %d bytes and %v", len(data), err)
	}
}

func TestShapeOf(t *testing.T) {
	type tree struct {
		Items    []*Inline           `json:"items"`
		ByName   map[string]Optional `json:"byName"`
		At       time.Time           `json:"at"`
		Children []tree              `json:"children"`
	}
	type other struct {
		Items Optional `json:"items"`
		At    Optional `json:"at"`
	}
	want := Shape{"items": {"zone": nil, "name": nil, "rack": nil}, "byName": nil, "at": nil, "children": nil}
	if diff := cmp.Diff(want, ShapeOf(reflect.TypeFor[tree](), reflect.TypeFor[other]())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
