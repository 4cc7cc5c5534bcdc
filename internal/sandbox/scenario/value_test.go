package scenario

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0s": 0, "1m30s": 90 * time.Second, "7d": 7 * day, "1d12h": 36 * time.Hour, "366d": MaxDuration} {
		var d Duration
		if err := d.UnmarshalJSON([]byte(`"` + text + `"`)); err != nil || d.D() != want || d.String() != text {
			t.Errorf("%s: got %s and the error %v", text, d, err)
		}
	}
	for _, text := range []string{"", "5", "-1s", "367d", "1.5d", "d", "1d-1h", "1d5", "1w"} {
		if d := new(Duration); d.UnmarshalJSON([]byte(`"`+text+`"`)) == nil {
			t.Errorf("%q is read as %s", text, d)
		}
	}
}

func TestRange(t *testing.T) {
	for text, want := range map[string][]float64{
		"2": {2}, "<=2": {1, 2}, "<2": {1}, ">= 2": {2, 3, 1024}, ">2": {3, 1024}, "2..3": {2, 3}, "1Ki": {1024}, "1500m..2500m": {2},
	} {
		r, err := ParseRange(text)
		got := slices.DeleteFunc([]float64{1, 2, 3, 1024}, func(n float64) bool { return !r.Holds(n) })
		if err != nil || !slices.Equal(want, got) {
			t.Errorf("%s holds %v, not %v; the error is %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "few", "3..2", "..2", "=<2", "<"} {
		if _, err := ParseRange(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestMatch(t *testing.T) {
	parse := func(text string) *structpb.Value {
		v := &structpb.Value{}
		if err := yaml.Unmarshal([]byte(text), v); err != nil {
			t.Fatal(err)
		}
		return v
	}
	status := parse(`{replicas: 3, memory: 16Gi, operations: [{id: a, message: it timed out}, {id: b}]}`)
	for pattern, want := range map[string]bool{
		`{replicas: 3}`: true, `{replicas: 2}`: false, `{replicas: ">2"}`: true, `{replicas: ">3"}`: false,
		`{memory: 16384Mi}`: true, `{memory: 16G}`: false, `{absent: 0}`: true, `{absent: null}`: true, `{replicas: null}`: false,
		`{operations: [{id: b}, {message: ~timed}]}`: true, `{operations: [{id: b, message: ~timed}]}`: false,
		`{operations: []}`: false, `{absent: []}`: true, `{operations: [{message: timed}]}`: false,
	} {
		if misses := Match("status", parse(pattern), status); (len(misses) == 0) != want {
			t.Errorf("%s: want a match to be %t, got %v", pattern, want, misses)
		}
	}
}
