package world

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

const poolOfTwo = `classes: [{name: one, offerings: [{zone: a, price: "0.60"}, {zone: b, price: "0.90"}]}]
pool: {replicas: 2, classes: [{name: one}]}
steps:
`

func parse(tb testing.TB, text string) *scenario.Scenario {
	tb.Helper()
	s, err := scenario.Parse("s.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func play(tb testing.TB, s *scenario.Scenario) *Result {
	tb.Helper()
	result, err := Play(tb.Context(), s, Options{Function: compose.Function{}.RunFunction})
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func TestSummary(t *testing.T) {
	got := play(t, parse(t, poolOfTwo+"- {at: 30m, scale: 1}\n- {at: 1h, expect: {hosts: 1}}")).Summary
	// Both hosts are billed from the first pass: one for the hour, and one until
	// its drain of 30 s and its release of 1m have ended.
	want := Summary{
		Duration: Elapsed(time.Hour), TimeToReady: new(Elapsed(152 * time.Second)), LowestReady: 1, PeakMachines: 2, Launched: 2,
		Spent: map[string]string{"USD": "0.92"}, Expectations: 1, Passes: got.Passes,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// Every field must hold for the truth, and fail for something else.
func TestExpectations(t *testing.T) {
	const story = poolOfTwo + `- settle: 1h
- mark: true
- annotate: {machines: [0], with: replace}
- settle: 1h
- break: {fault: Hung, machines: [1]}
- settle: 1h
`
	cases := map[string][2]string{
		"ready": {"2", "1"}, "hosts": {"2", "3"}, "allocations": {"2", "3"}, "nodes": {"2", "3"}, "cordoned": {"0", "1"},
		"jobs": {"0", "1"}, "operations": {"0", "1"}, "leaked": {"0", "1"}, "namesakes": {"0", "1"}, "hourlyCost": {"1.2", "1.8"},
		"pendingPods": {"0", "1"}, "memoryBytes": {"1..999", "0"}, "ttl": {"60", "5"}, "passes": {`">10"`, "0"}, "writes": {`">10"`, "0"},
		"launched": {"1", "3"}, "released": {"1", "0"}, "failedLaunches": {"0", "1"}, "drains": {"1", "0"}, "mostRuns": {"1", "0"},
		"lowestReady": {"1", "2"}, "peakHosts": {"3", "2"}, "peakMachines": {"3", "2"}, "peakDisrupted": {"1", "2"}, "peakHourlyCost": {"1.8", "1.2"},
		"machines":       {"[{machines: [1, 2], zone: a, count: 2}]", "[{machines: [0], count: 1}]"},
		"launches":       {"[{machines: [2], count: 1}]", "[{machines: [1], count: 1}]"},
		"capacity":       {"{cpu: 16, memory: 64Gi}", "{cpu: 8}"},
		"lowestCapacity": {"{cpu: 8}", "{cpu: 16}"},
		"skew":           {"{topology.kubernetes.io/zone: 2}", "{topology.kubernetes.io/zone: 0}"},
		"conditions":     {"{Ready: {status: True, reason: Available}}", "{Ready: {status: True, message: absent}}"},
		"status":         {"{readyReplicas: 2}", "{readyReplicas: 1}"},
		"ran":            {"{HostHardReboot: 1, NodeReboot: 0}", "{HostHardReboot: 0}"},
		"events":         {"[{reason: MachineRebooting, warning: true, count: 1}]", "[{reason: MachineRebooting, warning: false}]"},
	}
	text, wantFailed := story, []string{}
	for field := range reflect.TypeFor[scenario.Expectation]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		values, ok := cases[name]
		if name == "requests" {
			// It needs a tenant, and so has the next test.
			continue
		} else if !ok {
			t.Fatalf("there is no case for %s", name)
		}
		text += "- expect: {" + name + ": " + values[0] + "}\n- expect: {" + name + ": " + values[1] + "}\n"
		wantFailed = append(wantFailed, "expect: {"+name+": "+values[1]+"}")
	}
	s := parse(t, text)
	result := play(t, s)
	var failed []string
	for _, f := range result.Failures {
		for _, step := range s.Steps {
			if step.Position.String() == f.Step {
				failed = append(failed, strings.Split(text, "\n")[step.Position.Line-1][2:])
			}
		}
	}
	if diff := cmp.Diff(wantFailed, failed); diff != "" || result.Passed {
		t.Errorf("the steps that failed (-want +got):\n%s\n%+v", diff, result.Failures)
	}
}

func TestExpectationsOfRequests(t *testing.T) {
	const story = `classes: [{name: one, offerings: [{zone: a}]}]
tenant: {classes: [{name: one}]}
requests: {web: {replicas: 1}}
steps:
- {after: 10m, expect: {requests: `
	for expected, holds := range map[string]bool{
		"{web: {status: {readyReplicas: 1}, conditions: {Granted: {reason: Granted}}}}": true,
		"{web: {status: {readyReplicas: 2}}}":                                           false,
		"{web: {conditions: {Granted: {reason: QuotaExceeded}}}}":                       false,
		"{absent: {status: {readyReplicas: 1}}}":                                        false,
	} {
		if got := play(t, parse(t, story+expected+"}}")); got.Passed != holds {
			t.Errorf("%s: got the failures %v", expected, got.Failures)
		}
	}
}

func TestStepsThatFail(t *testing.T) {
	got := play(t, parse(t, poolOfTwo+"- {until: {ready: 3}, within: 10m}\n- break: {fault: Hung, zone: b}\n- break: {fault: Hung, zone: b, any: 0}"))
	want := []Failure{
		{At: Elapsed(10 * time.Minute), Step: "s.yaml:4", Message: "still after 10m, ready: want 3, got 2"},
		{At: Elapsed(10 * time.Minute), Step: "s.yaml:5", Message: "this step finds no machine to act on"},
	}
	if diff := cmp.Diff(want, got.Failures); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheSeedDecidesTheHistory(t *testing.T) {
	s := parse(t, poolOfTwo+"- lag: {all: 20s}\n- priceNoise: {percent: 30, every: 1m}\n- {after: 5m, class: {name: one, revision: v2}}\n- after: 15m")
	first := play(t, s)
	if diff := cmp.Diff(first, play(t, s)); diff != "" {
		t.Errorf("one seed gave two histories:\n%s", diff)
	}
	if s.Seed++; cmp.Equal(first.Timeline, play(t, s).Timeline) {
		t.Error("two seeds gave one history")
	}
}

func TestARequestThatTheFunctionRefuses(t *testing.T) {
	const story = poolOfTwo + "- settle: 1h\n- edit: {classes: [{}], replicas: 1}\n- settle: 1h\n- expect: {hosts: 2, conditions: {Synced: {status: False}}}\n"
	for text, at := range map[string]string{story: "s.yaml:5: ", strings.Replace(story, "[{name: one}]", "[{}]", 1): "s.yaml:2: "} {
		_, err := Play(t.Context(), parse(t, text), Options{Function: compose.Function{}.RunFunction})
		if err == nil || !strings.HasPrefix(err.Error(), at) || !strings.Contains(err.Error(), "spec.classes[0]") {
			t.Errorf("want an error at %q that names the field, got %v", at, err)
		}
	}
	if got := play(t, parse(t, story+"crossplane: {ownXRD: true}")); !got.Passed {
		t.Errorf("with ownXRD: %+v %+v", got.Violations, got.Failures)
	}
}

func TestALastEditIsChecked(t *testing.T) {
	_, err := Play(t.Context(), parse(t, poolOfTwo+"- settle: 1h\n- edit: {disruption: {maxSurge: -1}}"), Options{Function: compose.Function{}.RunFunction})
	if err == nil || !strings.Contains(err.Error(), "spec.disruption.maxSurge") {
		t.Errorf("want an error that names the field, got %v", err)
	}
}

func TestAWedgedPoolIsReported(t *testing.T) {
	got := play(t, parse(t, poolOfTwo+`- settle: 1h
- edit: {replicas: 1, disruption: {drain: {mode: None}}}
- until: {machines: [{phase: Releasing, count: 1}]}
- {after: 50s, stop: {afterWrites: 1}}
- after: 10m
- expect: {hosts: 1, conditions: {Synced: {status: False, message: Node ub-}}}`))
	if !got.Passed || !got.Summary.Wedged {
		t.Errorf("want a wedged pool that says why, got %+v %+v", got.Summary, got.Failures)
	}
}

func TestAFunctionThatFailsEndsTheRun(t *testing.T) {
	want := errors.New("broken")
	_, err := Play(t.Context(), parse(t, poolOfTwo+"- settle: 1h"), Options{
		Function: func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) { return nil, want },
	})
	if !errors.Is(err, want) {
		t.Errorf("want %v, got %v", want, err)
	}
}

// BenchmarkDay plays a busy day of a pool of 20, with every check on and every
// reconcile that the TTL asks for.
func BenchmarkDay(b *testing.B) {
	s := parse(b, `
classes:
- {name: general, offerings: [{zone: a, price: "0.38"}, {zone: b, price: "0.38"}, {zone: c, price: "0.40"}]}
pool:
  replicas: 20
  classes: [{name: general}]
  placement: {spread: [{topologyKey: topology.kubernetes.io/zone}]}
  disruption: {maxSurge: 2}
steps:
- {at: 2h, class: {name: general, revision: v2}}
- {at: 8h, break: {fault: Dead, first: 1}}
- {at: 14h, edit: {operations: [{id: kernel, kind: HostSoftReboot, maxConcurrent: 2}]}}
- {at: 1d, expect: {ready: 20, launched: 41, ran: {HostSoftReboot: 20}}}
`)
	for b.Loop() {
		result := play(b, s)
		if !result.Passed {
			b.Fatalf("%+v %+v", result.Violations, result.Failures)
		}
		b.ReportMetric(float64(result.Summary.Passes), "reconciles")
	}
}
