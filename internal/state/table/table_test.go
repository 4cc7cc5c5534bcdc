package table

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/state"
)

func TestRow(t *testing.T) {
	table := New(state.Definition{PrintColumns: []state.PrintColumn{
		{Name: "Size", JSONPath: "{.size}"},
		{Name: "Ready", JSONPath: `{.conditions[?(@.type=="Ready")].status}`},
		{Name: "Broken", JSONPath: "{.a["},
	}})
	if diff := cmp.Diff([]string{"NAME", "SIZE", "READY", "BROKEN"}, table.Heading()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}

	cases := map[string]struct {
		reason, yaml string
		phase        state.Phase
		want         []string
	}{
		"Values":      {"Paths may filter, as kubectl's do.", `{size: 3, conditions: [{type: A, status: x}, {type: Ready, status: "True"}]}`, state.Running, []string{"a", "3", "True", "?"}},
		"Missing":     {"An empty cell would shift the columns for awk.", "{}", state.Running, []string{"a", "-", "-", "?"}},
		"NoSpec":      {"A typed client need not send YAML.", "", state.Running, []string{"a", "-", "-", "?"}},
		"WrongShape":  {"One bad cell does not spoil the row.", "{size: 3, conditions: 4}", state.Running, []string{"a", "3", "?", "?"}},
		"NotYAML":     {"The store takes any text.", "a: [", state.Running, []string{"a", "-", "-", "?"}},
		"TearingDown": {"What a finalizer holds back says so.", "{}", state.TearingDown, []string{"a (tearing down)", "-", "-", "?"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := table.Row(&state.Resource{Key: state.Key{ID: "a"}, Phase: tc.phase, Spec: state.Encoded{YAML: tc.yaml}})
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
