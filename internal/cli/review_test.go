package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/preview"
)

const (
	poolHead  = "apiVersion: machines.fn.crossplane.io/v1alpha1\nkind: MachinePool\nmetadata: {name: pool}\n"
	classHead = "apiVersion: unbounded-cloud.io/v1alpha3\nkind: MachineClass\nmetadata: {name: general}\n"
)

// figures gives each pool's summary in a line.
func figures(t *testing.T, r result) string {
	t.Helper()
	var out struct{ Summary []preview.Summary }
	if err := json.Unmarshal([]byte(r.Out), &out); err != nil {
		t.Fatalf("%v: %+v", err, r)
	}
	var lines []string
	for _, s := range out.Summary {
		lines = append(lines, fmt.Sprintf("%s: +%d -%d ~%d, %v to %v", s.Pool, s.Launched, s.Released, s.Replaced, s.Before.HourlyCost, s.After.HourlyCost))
	}
	return strings.Join(lines, "; ")
}

func TestPlanLive(t *testing.T) {
	const (
		same     = "MachinePool pool: +0 -0 ~0, [{1.14 USD}] to [{1.14 USD}]"
		replaced = "MachinePool pool: +3 -3 ~3, [{1.14 USD}] to [{1.14 USD}]"
		idle     = "; MachinePool idle: +0 -0 ~0, [] to []"
		general  = "classes: [{name: general}]"
	)
	lastApplied := func(spec string) string {
		return `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":` + spec + `}'}}`
	}
	for name, tc := range map[string]struct {
		reason, live, file, flags, want string
	}{
		"Unchanged":  {"Other pools are left out.", "", poolHead + "spec: {replicas: 3, " + general + "}", "", same},
		"Shrunk":     {"A scale-down replaces nothing.", "", poolHead + "spec: {replicas: 1, " + general + "}", "", "MachinePool pool: +0 -2 ~0, [{1.14 USD}] to [{0.38 USD}]"},
		"Relabelled": {"The size stays an autoscaler's.", "", poolHead + "spec: {template: {node: {labels: {a: b}}}, " + general + "}", "", replaced},
		"PausedByHand": {
			"kubectl apply would leave the pause.", "{spec: {disruption: {paused: true}}, " + lastApplied(`{}`) + "}",
			poolHead + "spec: {template: {node: {labels: {a: b}}}}", "", same,
		},
		"PauseRemoved": {
			"It would remove one that it had set.", "{spec: {disruption: {paused: true}}, " + lastApplied(`{"disruption":{"paused":true}}`) + "}",
			poolHead + "spec: {template: {node: {labels: {a: b}}}}", "", replaced,
		},
		"OldExport":   {"The cluster knows better what runs.", "", frozen(t, "shortage"), "--pool=pool", "MachinePool pool: +0 -2 ~0, [{1.14 USD}] to [{0.38 USD}]"},
		"NewRevision": {"Any pool may use a class.", "", classHead + "spec: {configurationRef: {name: workers, version: 2}}", "", replaced + idle},
		"SameClass":   {"To apply it again changes nothing.", "", classHead + "spec: {provider: Simulated}", "--pool=pool", same},
		"ShortForm":   {"A revision is all that it needs.", "", "{name: general, revision: v2}", "--pool=pool", replaced},
		"SameShort":   {"The sandbox made it so.", "", "{name: general, revision: v1}", "--pool=pool", same},
		"NewClass": {
			"It is bought from.", "", "{name: cheap, offerings: [{zone: a, price: 0.10}]}\n---\n" + poolHead + "spec: {replicas: 3, classes: [{name: cheap}]}",
			"--pool=pool", "MachinePool pool: +3 -3 ~3, [{1.14 USD}] to [{0.30 USD}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serveAPI(t, frozen(t, "operation-failed"), strings.Replace(poolHead, "{name: pool}", "{name: idle, uid: idle}", 1)+"spec: {replicas: 0, "+general+"}")
			s.edit("MachinePool", "pool", "spec: {operations: null}")
			if tc.live != "" {
				s.edit("MachinePool", "pool", tc.live)
			}
			got := s.machines(tc.file, strings.Fields("plan --live - --summary -o json --detailed-exitcode --now=2030-01-07T00:36:00Z "+tc.flags)...)
			code := exitChanges
			if tc.want == same {
				code = exitOK
			}
			if diff := cmp.Diff([]any{tc.want, code, 0}, []any{figures(t, got), got.Code, len(s.writes)}); diff != "" {
				t.Errorf("%s\n%s-want, +got:\n%s", tc.reason, got.Err, diff)
			}
		})
	}
}

func TestPlanTakesTheShortForm(t *testing.T) {
	const class, spec = `{name: general, offerings: [{zone: a, price: "0.40"}]}`, "{replicas: 2, classes: [{name: general}]}"
	for name, text := range map[string]string{
		"Alone":    class + "\n---\n" + poolHead + "spec: " + spec,
		"Listed":   "- " + class + "\n---\n" + poolHead + "spec: " + spec,
		"Keyed":    "classes: [" + class + "]\n---\n" + poolHead + "spec: " + spec,
		"Scenario": "classes: [" + class + "]\npool: {replicas: 5}\ninput: {limits: {maxReplicas: 2}, defaults: {classes: [{name: general}]}}\nsteps: [{settle: 1h}]",
	} {
		if got, want := figures(t, machines(t, text, "plan", "-", "-o", "json")), "MachinePool pool: +2 -0 ~0, [] to [{0.80 USD}]"; got != want {
			t.Errorf("%s: want %s, got %s", name, want, got)
		}
	}
}

func TestPlanPassesOverOtherCompositions(t *testing.T) {
	const others = `
--- {apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: Old}, spec: {compositeTypeRef: {kind: Bucket}, pipelines: 1, resources: []}}
--- {apiVersion: apiextensions.crossplane.io/v1beta1, kind: Composition, metadata: {name: older}}
--- {apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: theirs},
  spec: {compositeTypeRef: {apiVersion: machines.fn.crossplane.io/v1alpha1, kind: MachinePool},
  pipeline: [{functionRef: {name: function-machines-audit}, input: {apiVersion: audit.example.org/v1}, credential: 1}]}}
--- {apiVersion: machines.fn.crossplane.io/v1alpha1, kind: MachinePool, metadata: {name: other}, spec: {crossplane: {compositionRef: {name: theirs}}}}`
	if diff := cmp.Diff(result{Out: examplePlan}, machines(t, others, "plan", examples, "-")); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestPlanExplainsALongPriceListInBrief(t *testing.T) {
	var list strings.Builder
	list.WriteString("pool: {replicas: 1, classes: [{name: c}], template: {resources: {cpu: 50}}}\nclasses:\n- name: c\n  offerings:\n")
	for cpu := 1; cpu <= 100; cpu++ {
		fmt.Fprintf(&list, "  - {cpu: %d, zone: a, price: %[1]d}\n  - {cpu: %[1]d, zone: b, price: %[1]d}\n", cpu)
	}
	_, got, _ := strings.Cut(succeeds(t, list.String(), "plan", "-", "--explain"), "WHY\n")
	const want = `  c      c50-a     50.00 USD  1       the cheapest offering that fits
  c      c50-b     50.00 USD  0       c/c50-a costs the same, and comes first
  c      c51-a     51.00 USD  0       costs 1.00 USD more than c/c50-a
  c      c52-a     52.00 USD  0       costs 2.00 USD more than c/c50-a
  c      c53-a     53.00 USD  0       costs 3.00 USD more than c/c50-a
  c      c54-a     54.00 USD  0       costs 4.00 USD more than c/c50-a
  c      c48-a     48.00 USD  0       cpu: needs 50, has 48 after overhead
  c      c49-a     49.00 USD  0       cpu: needs 50, has 49 after overhead

  OTHERS  WHY NOT
  96      it costs more
  96      it does not meet the template's cpu
  --explain-all lists all 200 offerings.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	if n := strings.Count(succeeds(t, list.String(), "plan", "-", "--explain-all"), "\n  c  "); n != 200 {
		t.Errorf("--explain-all gave %d verdicts, want 200", n)
	}
}

func TestReviewRefusals(t *testing.T) {
	checkRefusals(t, map[string]refusal{
		"Pool":       {reason: "It gets a suggestion.", args: []string{"plan", examples, "--pool", "bach"}, code: exitFailed, want: `did you mean "batch"?`},
		"Usage":      {reason: "It must not pass for changes.", args: []string{"plan", "--detailed-exitcode"}, code: exitFailed, want: "<path>"},
		"NotLive":    {reason: "The context would be ignored.", args: []string{"plan", examples, "--context", "prod"}, code: exitUsage, want: "only with --live"},
		"ShortField": {reason: "It gets its line.", stdin: "name: c\noferings: []", args: []string{"plan", "-"}, code: exitFailed, want: `stdin:2: oferings: Forbidden: unknown field; did you mean "offerings"?`},
		"ShortPool":  {reason: "So does a scenario's pool.", stdin: "classes: []\npool:\n  replicas: -1", args: []string{"plan", "-"}, code: exitFailed, want: "stdin:3: spec.replicas"},
	})
}

func TestPlanLiveOfAClassAsKubectlWouldApplyIt(t *testing.T) {
	s := serveAPI(t, frozen(t, "operation-failed"), exampleText(t, "composition.yaml"))
	s.edit("MachinePool", "pool", "spec: {operations: null, classes: [{matchLabels: {tier: by-hand}}]}")
	s.edit("MachineClass", "general",
		`metadata: {labels: {tier: by-hand}, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"configurationRef":{"version":1}}}'}}`)
	plan := func(file string) result {
		return s.machines(file, "plan", "--live", "-", "-o", "json", "--now=2030-01-07T00:36:00Z")
	}
	// The label stays, and the version goes.
	if got := figures(t, plan(classHead+"spec: {configurationRef: {name: workers}}")); !strings.Contains(got, "+3 -3 ~3") {
		t.Errorf("want the pool replaced, got %s", got)
	}
	for file, want := range map[string]string{
		strings.Replace(classHead, "general", "next", 1): "stdin:1: the class next is new",
		"{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: " + s.objects[len(s.objects)-1].Name() + "}, spec: {pipeline: [{step: other}]}}": "takes the step of function-machines out",
	} {
		if got := plan(file); got.Code != exitFailed || !strings.Contains(got.Err, want) {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}
