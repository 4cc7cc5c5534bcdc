package view_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
)

func TestSurveyed(t *testing.T) {
	v := pooltest.Of(1).View
	pooltest.Unchanged(t, v)
	surveyed := v.Surveyed()
	var got []string
	for _, o := range surveyed.Catalog.Candidates {
		got = append(got, o.String())
	}
	if diff := cmp.Diff([]string{"general/cheap", "general/dear"}, got); diff != "" {
		t.Errorf("The catalog holds what the classes sell.\n-want, +got:\n%s", diff)
	}
	if surveyed.Class("general") != v.Classes[0] || surveyed.Class("other") != nil {
		t.Error("A class is found by its own name only.")
	}
}

func TestSelects(t *testing.T) {
	gpu := placement.Selector{MatchLabels: map[string]string{"tier": "gpu"}}
	cases := map[string]struct {
		reason    string
		selectors []placement.Selector
		class     string
		want      bool
	}{
		"ByName":        {"A class that is named is selected.", []placement.Selector{{Name: "general"}}, "general", true},
		"AnySelector":   {"One selector is enough.", []placement.Selector{gpu, {Name: "general"}}, "general", true},
		"LabelsDiffer":  {"A class in view is judged by its labels.", []placement.Selector{gpu}, "general", false},
		"MissingNamed":  {"A named class stays selected while it is out of view.", []placement.Selector{{Name: "gone"}}, "gone", true},
		"MissingLabels": {"A class out of view might have the labels.", []placement.Selector{gpu}, "gone", true},
		"MissingOther":  {"No class could match another's name.", []placement.Selector{{Name: "general"}}, "gone", false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v := pooltest.Of(1)
			v.Spec.Policy.Classes = tc.selectors
			if got := v.Surveyed().Selects(tc.class); got != tc.want {
				t.Errorf("%s\nwant %t, got %t", tc.reason, tc.want, got)
			}
		})
	}
}
