package preview

import (
	"strings"
	"testing"

	"github.com/function-machines/function-machines/internal/manifest"
)

func TestPlanExplainsEachChoice(t *testing.T) {
	const story = `
classes:
- name: gpu
  offerings:
  - {name: c5-a, instanceType: c5, zone: a, spot: true, price: "1.00"}
  - {name: m5-a, instanceType: m5, zone: a, spot: true}
  - {name: c5-b, instanceType: c5, zone: b, spot: true, price: "3.00"}
input: {prices: [{instanceType: m5, price: {amount: "2.00", currency: USD}}]}
pool:
  replicas: 4
  classes: [{name: gpu}]
  lifetime: 8h
  placement:
    colocate: [topology.kubernetes.io/zone]
    allOrNothing: {within: 10m}
    spot: {percent: 100, fallback: false, maxPercentPerType: 50}
    consolidation: {minSavingsPercent: 10, minAge: 1h}
`
	got := plan(t, Options{Explain: true}, story).String()
	for _, want := range []string{
		"launch 4 machines\n", "6.00 USD", "2.00 USD (Input)", "the next best spot, since c5 has all that spot.maxPercentPerType allows", "the pool is colocated in a",
		"colocate: the pool is in a", "allOrNothing: growth is given back unless all of it is ready within 10m", "lifetime: the pool empties at 2026-12-17T18:00:00Z",
		"which is 2 of c5, 2 of m5", "too young to trade for price: 4 machines", "the Input gives the price of 2 machines",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	if got := plan(t, Options{}, strings.Replace(story, ", maxPercentPerType: 50", "", 1)); !strings.Contains(got.String(), "Warning: All 4 spot machines are of one type") || len(got.Summary().Warnings) != 1 {
		t.Errorf("want a warning in:\n%s", got)
	}
}

func TestPlanStopsBeforeALifetimeEnds(t *testing.T) {
	got := plan(t, Options{}, classes, pool("replicas: 2, classes: [{name: small}], lifetime: 1m"))
	if len(got.Launched) != 2 || len(got.Released) != 0 || !strings.Contains(got.String(), "lifetime ends at 2026-12-17T10:01:00Z") {
		t.Errorf("want two launches and a note, got:\n%s", got)
	}
}

func TestPlanShowsTheSteps(t *testing.T) {
	got := plan(t, Options{}, export(t, nil, pool(twoSmall)), classes, pool(twoLarge+", disruption: {rollout: {steps: [{machines: 1, soak: 1h, approval: true}]}}")).String()
	for _, want := range []string{"Rollout: step 1 soaks until 2026-12-17T11:00:", "Rollout: step 1 waits for approval of ", "take the real one from status.rollout.gate"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestPlanOfRequests(t *testing.T) {
	const head = "--- {apiVersion: machines.fn.crossplane.io/v1alpha1, kind: "
	tenant := head + "MachineTenant, metadata: {name: ml}, spec: {classes: [{name: small}], quota: {machines: 2}}}\n"
	request := func(spec string) string {
		return head + "MachineRequest, metadata: {name: web, namespace: ml}, spec: {" + spec + "}}\n"
	}
	got := plan(t, Options{}, classes, tenant, request("replicas: 3")).String()
	for _, want := range []string{"MachinePool ml.web: launch 2 machines", "The request ml/web would say QuotaExceeded: quota.machines is 2"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
	for want, files := range map[string]string{
		"no MachineTenant is named ml": request("replicas: 1"),
		"spec.classes[0]: Forbidden":   tenant + request("replicas: 1, classes: [{name: large}]"),
	} {
		documents, err := manifest.Read(strings.NewReader(classes+"\n"+files), "-")
		if err == nil {
			_, err = Scope{}.Load(documents)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
