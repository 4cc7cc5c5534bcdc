package request

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/input/v1beta1"
)

func TestBadRolloutIsRefusedByField(t *testing.T) {
	for text, want := range map[string]string{
		`steps: [{machines: 1, soak: 1h}, {machines: 25%}, {machines: 30}]`: "",
		`steps: [{machines: 2}, {machines: 50%}, {machines: 2}]`:            "rollout.steps[2].machines",
		`steps: [{machines: 100%}, {machines: 5}]`:                          "rollout.steps[1].machines",
		`steps: [{machines: 50%}, {machines: 1}]`:                           "rollout.steps[1].machines",
		`steps: [{machines: 0}]`:                                            "rollout.steps[0].machines",
		`steps: [{machines: 101%}]`:                                         "rollout.steps[0].machines",
		`steps: [{soak: 1h}]`:                                               "rollout.steps[0].machines",
		`steps: [{machines: 1, soak: -1h}]`:                                 "rollout.steps[0].soak",
		`by: "a zone"`:                                                      "rollout.by",
	} {
		var r v1beta1.Rollout
		if err := yaml.UnmarshalStrict([]byte(text), &r); err != nil {
			t.Fatal(err)
		}
		c := &checker{}
		if got := c.rollout(field.NewPath("rollout"), r).Refusal; !strings.HasPrefix(got, want) || (want == "") != (got == "") || len(c.all()) > 0 {
			t.Errorf("%s: want a refusal of %q and no fault of the request, got %q and %v", text, want, got, c.all())
		}
	}
}
