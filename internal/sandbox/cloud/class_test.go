package cloud

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func classOf(t *testing.T, text string) Class {
	t.Helper()
	c := Class{Name: "general"}
	if err := yaml.UnmarshalStrict([]byte(text), &c); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAWrongClassNamesItsField(t *testing.T) {
	for text, want := range map[string]string{
		"name: ''":                             "name: is required",
		"defect: Slow":                         `defect: "Slow" is not one of NeverJoins`,
		"state: Gone":                          "state: ",
		"fail: Always":                         "fail: ",
		"quota: -1":                            "quota: ",
		"latency: {join: -1s}":                 "latency: ",
		"offerings: [{cpu: -1}]":               "offerings[0].cpu: ",
		"offerings: [{gpu: -1}]":               "offerings[0].gpu: ",
		"offerings: [{stock: -1}]":             "offerings[0].stock: ",
		"offerings: [{memory: 32GB}]":          "offerings[0].memory: ",
		"offerings: [{price: $1}]":             "offerings[0].price: ",
		"offerings: [{currency: usd}]":         "offerings[0].currency: ",
		"offerings: [{reserved: {cpu: some}}]": "offerings[0].reserved.cpu: ",
		"offerings: [{fail: Always}]":          "offerings[0].fail: ",
		"offerings: [{zone: a}, {name: c8-a}]": "offerings[1].name: an earlier offering",
	} {
		if err := classOf(t, text).Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that starts with %q", text, err, want)
		}
	}
}

func TestWhatANodeHasForPods(t *testing.T) {
	c := classOf(t, "offerings: [{zone: a, spot: true, cpu: 4, gpu: 2, reserved: {cpu: 200m, memory: 1Gi}}]")
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	listed := c.WithDefaults().Offerings[0].listing()
	got := map[string]string{"name": listed.Name}
	for name, amount := range allocatable(&listed) {
		got[name] = amount.String()
	}
	want := map[string]string{"name": "c4g2-a-spot", "cpu": "3800m", "memory": "15Gi", "pods": "110", GPU: "2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
