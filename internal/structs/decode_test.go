package structs

import (
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type Inline struct {
	Zone string `json:"zone,omitempty"`
	// Name is hidden by the sample's own.
	Name string `json:"name,omitempty"`
}

type Optional struct {
	Rack string `json:"rack,omitempty"`
}

// A sample has a field of every form.
type sample struct {
	Inline
	*Optional
	Name     string                       `json:"name,omitempty"`
	Replicas *int32                       `json:"replicas,omitempty"`
	Port     uint16                       `json:"port,omitempty"`
	Weight   float32                      `json:"weight,omitempty"`
	Paused   bool                         `json:"paused,omitempty"`
	At       time.Time                    `json:"at,omitzero"`
	Created  metav1.Time                  `json:"created,omitzero"`
	Surge    *intstr.IntOrString          `json:"surge,omitempty"`
	Limits   map[string]resource.Quantity `json:"limits,omitempty"`
	Labels   map[string]string            `json:"labels,omitempty"`
	Words    []string                     `json:"words,omitempty"`
	Children []sample                     `json:"children,omitempty"`
	Address  netip.Addr                   `json:"address,omitzero"`
	Bytes    []byte                       `json:"bytes,omitempty"`
	Any      any                          `json:"any,omitempty"`
	Ignored  string                       `json:"-"`
}

var likeSamples = cmpopts.EquateComparable(netip.Addr{})

const fullText = `{"zone": "z", "rack": "r", "name": "n", "replicas": 0, "port": 443, "weight": 0.5, "paused": true,
	"at": "2030-01-02T03:04:05.5Z", "created": "2030-01-02T03:04:05Z", "surge": "10%", "limits": {"cpu": "500m"},
	"labels": {"a": "b"}, "words": ["x", ""], "children": [{"surge": 2}], "address": "127.0.0.1", "bytes": "/w==", "any": {"k": [1, null]}}`

func full() sample {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	return sample{
		Inline: Inline{Zone: "z"}, Optional: &Optional{Rack: "r"}, Name: "n", Replicas: new(int32(0)), Port: 443, Weight: 0.5, Paused: true,
		At: at.Add(time.Second / 2), Created: metav1.NewTime(at), Surge: new(intstr.FromString("10%")),
		Limits: map[string]resource.Quantity{"cpu": resource.MustParse("500m")}, Labels: map[string]string{"a": "b"},
		Words: []string{"x", ""}, Children: []sample{{Surge: new(intstr.FromInt32(2))}},
		Address: netip.MustParseAddr("127.0.0.1"), Bytes: []byte{0xff}, Any: map[string]any{"k": []any{1.0, nil}},
	}
}

func parse(t testing.TB, text string) *structpb.Struct {
	t.Helper()
	s := &structpb.Struct{}
	if err := protojson.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestDecode(t *testing.T) {
	cases := map[string]struct {
		reason string
		text   string
		want   sample
		fault  string
	}{
		"EveryForm": {reason: "Each form decodes as encoding/json would.", text: fullText, want: full()},
		"Doubles": {
			reason: "Numbers arrive as doubles, and YAML leaves quantities and label values unquoted.",
			text:   `{"replicas": 3.0, "limits": {"cpu": 4}, "labels": {"generation": 5}, "surge": 0.5}`,
			want: sample{
				Replicas: new(int32(3)), Limits: map[string]resource.Quantity{"cpu": resource.MustParse("4")},
				Labels: map[string]string{"generation": "5"}, Surge: new(intstr.FromString("0.5")),
			},
		},
		"Null":      {reason: "A null is absent, never zero.", text: `{"replicas": null, "labels": {"a": null}, "words": [null]}`, want: sample{Labels: map[string]string{}, Words: []string{""}}},
		"EmptyList": {reason: "An empty list differs from none: it turns a default off.", text: `{"words": []}`, want: sample{Words: []string{}}},
		"Unknown":   {reason: "Names match exactly, and others are ignored.", text: `{"Name": "n", "Ignored": "x", "-": "x"}`},
		"BadPointer": {
			reason: "A size that cannot be read must not become zero.",
			text:   `{"replicas": "3", "name": "n"}`, want: sample{Name: "n"}, fault: "replicas",
		},
		"BadEntry": {
			reason: "One bad entry spoils no other, and the first by path is named.",
			text:   `{"limits": {"cpu": "lots", "pods": "1"}, "children": [7, {"name": "n"}]}`,
			want:   sample{Limits: map[string]resource.Quantity{"pods": resource.MustParse("1")}, Children: []sample{{}, {Name: "n"}}},
			fault:  "children[0]",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got sample
			fault := ""
			if err := Decode(parse(t, tc.text), &got); err != nil {
				fault, _, _ = strings.Cut(err.Error(), ":")
			}
			if diff := cmp.Diff(tc.want, got, likeSamples); diff != "" || fault != tc.fault {
				t.Errorf("%s\nfault at %q, want %q; -want +got:\n%s", tc.reason, fault, tc.fault, diff)
			}
		})
	}
}

func TestDecodeStrict(t *testing.T) {
	cases := map[string]struct {
		reason string
		text   string
		want   []string
	}{
		"Good":     {reason: "Every form is accepted.", text: fullText},
		"Fraction": {reason: "Half a machine is refused by its path.", text: `{"replicas": 2.5}`, want: []string{`spec.replicas: Invalid value: 2.5: must be an integer`}},
		"Overflow": {
			reason: "A number never wraps around.",
			text:   `{"replicas": 3000000000, "port": -1, "surge": 1e10, "weight": 1e300}`,
			want: []string{
				`spec.port: Invalid value: -1: must be an integer from 0 to 65535`,
				`spec.replicas: Invalid value: 3000000000: must be an integer from -2147483648 to 2147483647`,
				`spec.surge: Invalid value: 10000000000: must be a string or an integer from -2147483648 to 2147483647`,
				`spec.weight: Invalid value: 1e+300: must be a number`,
			},
		},
		"Misspelt": {reason: "An unknown field gets a suggestion.", text: `{"children": [{"replcias": 1}]}`, want: []string{`spec.children[0].replcias: Forbidden: unknown field; did you mean "replicas"?`}},
		"WrongShapes": {
			reason: "Every fault is listed, in the order of paths.",
			text:   `{"words": "x", "labels": {"b": true, "a": []}, "paused": "yes", "at": "noon", "limits": 1, "surge": 0.5, "name": {}}`,
			want: []string{
				`spec.at: Invalid value: "noon": must be a time such as 2030-01-02T15:04:05Z`,
				`spec.labels[a]: Invalid value: is a list, but must be a string`,
				`spec.labels[b]: Invalid value: true: must be a string (in YAML, put it in quotes)`,
				`spec.limits: Invalid value: 1: must be an object`,
				`spec.name: Invalid value: is an object, but must be a string`,
				`spec.paused: Invalid value: "yes": must be true or false`,
				`spec.surge: Invalid value: 0.5: must be an integer or a string`,
				`spec.words: Invalid value: "x": must be a list`,
			},
		},
		"UsersText": {
			reason: "A message repeats little of a user's text, and no control character.",
			text:   `{"limits": {"\u001b[2J": "` + strings.Repeat("9", 500) + `"}}`,
			want:   []string{`spec.limits["\x1b[2J"]: Invalid value: "` + strings.Repeat("9", maxEcho) + `...": ` + errHugeQuantity.Error()},
		},
		"TooDeep": {
			reason: "The limit on nesting is stated.",
			text:   `{"any": ` + strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1) + `}`,
			want:   []string{`spec.any: Invalid value: is a list, but must not lie more than 100 levels deep`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, err := range DecodeStrict(parse(t, tc.text), &sample{}, field.NewPath("spec")) {
				got = append(got, err.Error())
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestDecodeRefuses(t *testing.T) {
	nan := &structpb.Struct{Fields: map[string]*structpb.Value{"replicas": structpb.NewNumberValue(math.NaN())}}
	deep := parse(t, strings.Repeat(`{"children": [`, MaxDepth)+strings.Repeat(`]}`, MaxDepth))
	for name, err := range map[string]error{
		"NaN":         Decode(nan, &sample{}),
		"TooDeep":     Decode(deep, &sample{}),
		"OwnParser":   Decode(parse(t, `{"address": "here"}`), &sample{}),
		"NotAPointer": Decode(parse(t, `{}`), sample{}),
	} {
		if err == nil {
			t.Errorf("%s: got no error", name)
		}
	}
}

func TestParseQuantity(t *testing.T) {
	for text, want := range map[string]error{
		"4": nil, "16Gi": nil, "1Ei": nil, "2E": nil, "1e30": nil,
		"": errQuantity, "4 cores": errQuantity,
		"1e31": errHugeQuantity, "1e-999999999": errHugeQuantity, "1E99999999999999999999": errHugeQuantity,
	} {
		if _, err := ParseQuantity(text); !cmp.Equal(want, err, cmpopts.EquateErrors()) {
			t.Errorf("ParseQuantity(%q): got %v, want %v", text, err, want)
		}
	}
}

// FuzzDecode checks that decoding alters nothing, and that what was decoded
// can be sent and read again unchanged.
func FuzzDecode(f *testing.F) {
	f.Add(fullText)
	f.Add(`{"replicas": 2.5, "limits": {"a": "1e3"}, "children": [null, {"words": 1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := &structpb.Struct{}
		if protojson.Unmarshal([]byte(text), s) != nil {
			return
		}
		before := proto.CloneOf(s)
		var first, second sample
		DecodeStrict(s, &sample{}, nil)
		_ = Decode(s, &first)
		if !proto.Equal(before, s) {
			t.Error("decoding altered its input")
		}
		sent := Encode(first)
		if _, err := proto.Marshal(sent); err != nil {
			t.Fatal(err)
		}
		if Decode(sent, &second) == nil && !proto.Equal(sent, Encode(second)) {
			t.Errorf("sent %v, and then %v", sent, Encode(second))
		}
	})
}
