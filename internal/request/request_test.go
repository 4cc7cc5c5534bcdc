package request

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// minimal is the least that a request must say.
const minimal = "replicas: 3\nclasses: [{name: general}]\n"

func parse(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	docs, err := manifest.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if len(docs) == 0 {
		return nil
	}
	return docs[0].Object
}

// read returns the spec of the shipped kind, and all the faults.
func read(t *testing.T, input, spec string) (*view.Spec, field.ErrorList) {
	t.Helper()
	in, errs := ReadInput(parse(t, input))
	s, more := in.ReadSpec(structpb.NewStructValue(parse(t, spec)), field.NewPath("spec"), true)
	return s, append(errs, more...)
}

func mustRead(t *testing.T, input, spec string) *view.Spec {
	t.Helper()
	s, errs := read(t, input, spec)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return s
}

func paths(errs field.ErrorList) []string {
	var out []string
	for _, e := range errs {
		out = append(out, e.Field)
	}
	return out
}

func TestDefaults(t *testing.T) {
	want := &view.Spec{
		Target:       placement.Resources{placement.Machines: 3},
		Policy:       placement.Policy{Classes: []placement.Selector{{Name: "general"}}},
		MaxSurge:     view.Budget{Value: 1},
		DrainMode:    v1beta1.DrainModeJob,
		DrainJob:     v1beta1.DrainJob{Image: defaultImage, Namespace: "function-machines", ServiceAccountName: "drain"},
		ReadyTimeout: 20 * time.Minute,
		Unhealthy: []view.Unhealthy{
			{Type: "Ready", Status: "False", For: 10 * time.Minute},
			{Type: "Ready", Status: "Unknown", For: 10 * time.Minute},
		},
		RebootFirst:    true,
		MaxUnhealthy:   view.Budget{Value: 20, Percent: true},
		Operations:     []view.Operation{{ID: "a", Kind: "NodeReboot", Drain: true, MaxConcurrent: 1, Timeout: 30 * time.Minute}},
		DeletionPolicy: v1beta1.DeletionProtect,
	}
	got := mustRead(t, "", minimal+"operations: [{id: a, kind: NodeReboot}]")
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestEqualMeanings(t *testing.T) {
	type written struct{ input, spec string }
	cases := map[string]struct {
		reason string
		a, b   written
	}{
		"Doubles": {
			reason: "Numbers arrive as doubles, and a quantity may be one.",
			a:      written{spec: "replicas: 3.0\nclasses: [{name: general}]\ntemplate: {resources: {cpu: 4, memory: 16384Mi}}"},
			b:      written{spec: minimal + `template: {resources: {cpu: 4000m, memory: 16Gi}}`},
		},
		"TaintOrder": {
			reason: "Reordering taints must launch the same machines.",
			a:      written{spec: minimal + "template: {node: {taints: [{key: a, effect: NoSchedule}, {key: b, effect: NoSchedule}]}}"},
			b:      written{spec: minimal + "template: {node: {taints: [{key: b, effect: NoSchedule}, {key: a, effect: NoSchedule}]}}"},
		},
		"ObjectsMerge": {
			reason: "The request wins over the platform's defaults, key by key.",
			a:      written{"defaults: {disruption: {maxSurge: 2, paused: true, minReady: 1m}}", minimal + "disruption: {paused: false, minReady: null}"},
			b:      written{spec: minimal + "disruption: {maxSurge: 2, minReady: 1m}"},
		},
		"ListsReplace": {
			reason: "A list replaces its default whole, even when empty.",
			a:      written{"defaults: {classes: [{name: a}, {name: b}], placement: {spread: [{topologyKey: zone}]}}", minimal + "placement: {spread: []}"},
			b:      written{spec: minimal},
		},
		"DefaultsMayBePartial": {
			reason: "The request may give what a default leaves out.",
			a:      written{"defaults: {classes: [{name: general}], placement: {spot: {fallback: true}}}", "replicas: 3\nplacement: {spot: {percent: 50}}"},
			b:      written{spec: minimal + "placement: {spot: {percent: 50, fallback: true}}"},
		},
		"ZeroEmptiesCapacity": {
			reason: "kubectl scale must be able to empty any pool.",
			a:      written{spec: "replicas: 0\ncapacity: {cpu: 64}\nclasses: [{name: general}]"},
			b:      written{spec: "replicas: 0\nclasses: [{name: general}]"},
		},
		"CrossplanesFields": {
			reason: "What Crossplane adds to a spec is no fault.",
			a:      written{spec: minimal + "crossplane: {resourceRefs: []}\nresourceRefs: []\nclaimRef: {name: a}"},
			b:      written{spec: minimal},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(mustRead(t, tc.b.input, tc.b.spec), mustRead(t, tc.a.input, tc.a.spec), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s\n%s", tc.reason, diff)
			}
		})
	}
}

func TestEmptyConditionsTurnRepairOff(t *testing.T) {
	for _, tc := range [][2]string{{"", minimal + "repair: {conditions: []}"}, {"defaults: {repair: {conditions: []}}", minimal}} {
		if got := mustRead(t, tc[0], tc[1]).Unhealthy; len(got) != 0 {
			t.Errorf("%q: got the rules %v, want none", tc, got)
		}
	}
}

func TestBothCapsApply(t *testing.T) {
	spec := mustRead(t, `limits: {maxReplicas: 0, maxHourlyCost: {amount: "9", currency: USD}}`,
		minimal+`placement: {maxHourlyCost: {amount: "20.50", currency: USD}}`)
	var caps []string
	for _, c := range spec.Policy.Caps {
		caps = append(caps, c.Amount.String())
	}
	if diff := cmp.Diff([]string{"20.5", "9"}, caps); diff != "" || spec.MaxReplicas == nil || *spec.MaxReplicas != 0 {
		t.Errorf("maxReplicas %v, want 0; caps -want, +got:\n%s", spec.MaxReplicas, diff)
	}
}

func TestFaultsOfTheRequest(t *testing.T) {
	const classes = "classes: [{name: general}]\n"
	cases := map[string]struct{ spec, path, says string }{
		"NoSize":            {classes, "spec.replicas", "unless capacity is given"},
		"NullSize":          {classes + "replicas: null", "spec.replicas", "Required"},
		"Fraction":          {classes + "replicas: 2.5", "spec.replicas", "an integer"},
		"Negative":          {classes + "replicas: -1", "spec.replicas", "at least 0"},
		"QuotedSize":        {classes + `replicas: "3"`, "spec.replicas", "an integer"},
		"BothSizes":         {minimal + "capacity: {cpu: 8}", "spec.replicas", "may only be 0"},
		"ZeroCapacity":      {classes + "capacity: {cpu: 0}", "spec.capacity[cpu]", "set replicas to 0"},
		"BadCapacity":       {classes + "capacity: {cpu: lots}", "spec.capacity[cpu]", "quantity"},
		"NoClasses":         {"replicas: 1", "spec.classes", "at least one"},
		"SelectsByNothing":  {"replicas: 1\nclasses: [{matchLabels: {}, query: ' '}]", "spec.classes[0]", "name, matchLabels or query"},
		"BadQuery":          {"replicas: 1\nclasses: [{query: 'a in ('}]", "spec.classes[0].query", "a in ("},
		"LongQuery":         {"replicas: 1\nclasses: [{query: " + strings.Repeat("a", maxText+1) + "}]", "spec.classes[0].query", "1024"},
		"TooManyClasses":    {"replicas: 1\nclasses: [" + strings.Repeat("{name: a},", maxItems+1) + "]", "spec.classes", "at most 64"},
		"UnknownField":      {minimal + "disruption: {maxSurg: 1}", "spec.disruption.maxSurg", "maxSurge"},
		"NegativeResource":  {minimal + "template: {resources: {cpu: -1}}", "spec.template.resources[cpu]", "negative"},
		"InWithoutValues":   {minimal + "template: {requirements: [{key: a, operator: In}]}", "spec.template.requirements[0].values", "at least one"},
		"ExistsWithValues":  {minimal + "template: {requirements: [{key: a, operator: Exists, values: [b]}]}", "spec.template.requirements[0].values", "no values"},
		"GtWithText":        {minimal + "template: {requirements: [{key: a, operator: Gt, values: [b]}]}", "spec.template.requirements[0].values", "one integer"},
		"RoleLabel":         {minimal + "template: {node: {labels: {node-role.kubernetes.io/a: ''}}}", "spec.template.node.labels[node-role.kubernetes.io/a]", "kubelet may not"},
		"OurLabel":          {minimal + "template: {node: {labels: {machines.fn.crossplane.io/pool: a}}}", "spec.template.node.labels[machines.fn.crossplane.io/pool]", "function's own"},
		"LabelValue":        {minimal + "template: {node: {labels: {a: 'b c'}}}", "spec.template.node.labels[a]", "alphanumeric"},
		"TaintEffect":       {minimal + "template: {node: {taints: [{key: a, effect: Never}]}}", "spec.template.node.taints[0].effect", "NoSchedule"},
		"TaintTwice":        {minimal + "template: {node: {taints: [&t {key: a, effect: NoSchedule}], startupTaints: [*t]}}", "spec.template.node.startupTaints[0]", "once"},
		"Strategy":          {minimal + "placement: {strategy: Cheapest}", "spec.placement.strategy", "LowestPrice"},
		"SpreadTwice":       {minimal + "placement: {spread: [{topologyKey: a}, {topologyKey: a}]}", "spec.placement.spread[1].topologyKey", "once"},
		"NoFallback":        {minimal + "placement: {spot: {percent: 50}}", "spec.placement.spot.fallback", "on demand"},
		"SpotPercent":       {minimal + "placement: {spot: {percent: 101, fallback: true}}", "spec.placement.spot.percent", "0 to 100"},
		"PercentPerType":    {minimal + "placement: {spot: {percent: 50, fallback: true, maxPercentPerType: 0}}", "spec.placement.spot.maxPercentPerType", "1 to 100"},
		"ColocateAndSpread": {minimal + "placement: {spread: [{topologyKey: a}], colocate: [a]}", "spec.placement.colocate[0]", "also has a spread"},
		"ColocateTwice":     {minimal + "placement: {colocate: [a, a]}", "spec.placement.colocate[1]", "once"},
		"WholeWithoutTime":  {minimal + "placement: {allOrNothing: {}}", "spec.placement.allOrNothing.within", "how long"},
		"WholeNeverInTime":  {minimal + "placement: {allOrNothing: {within: 5m}}\ndisruption: {minReady: 5m}", "spec.placement.allOrNothing.within", "minReady"},
		"NoLifetime":        {minimal + "lifetime: 0s", "spec.lifetime", "at least 1m"},
		"Amount":            {minimal + "placement: {maxHourlyCost: {amount: $5, currency: USD}}", "spec.placement.maxHourlyCost.amount", "decimal"},
		"Currency":          {minimal + `placement: {maxHourlyCost: {amount: "5", currency: usd}}`, "spec.placement.maxHourlyCost.currency", "capital"},
		"QuotedBudget":      {minimal + `disruption: {maxSurge: "2"}`, "spec.disruption.maxSurge", "without quotes"},
		"BudgetPastAll":     {minimal + "disruption: {maxUnavailable: 101%}", "spec.disruption.maxUnavailable", "100%"},
		"Days":              {minimal + "disruption: {maxAge: 7d}", "spec.disruption.maxAge", "720h"},
		"YoungAge":          {minimal + "disruption: {maxAge: 5m}", "spec.disruption.maxAge", "at least 1h"},
		"WindowWithoutEnd":  {minimal + "disruption: {windows: [{schedule: '0 1 * * *'}]}", "spec.disruption.windows[0].duration", "how long"},
		"DrainMode":         {minimal + "disruption: {drain: {mode: none}}", "spec.disruption.drain.mode", "External"},
		"ReadyIsUnhealthy":  {minimal + `repair: {conditions: [{type: Ready, status: "True", for: 1m}]}`, "spec.repair.conditions[0].status", "every healthy machine"},
		"RuleWithoutTime":   {minimal + `repair: {conditions: [{type: Ready, status: "False"}]}`, "spec.repair.conditions[0].for", "tolerated"},
		"DeletionPolicy":    {minimal + "deletionPolicy: Delete", "spec.deletionPolicy", "Protect"},
		"TooManyOperations": {minimal + "operations: [" + strings.Repeat("{id: a},", maxOperations+1) + "]", "spec.operations", "at most 10"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, errs := read(t, "", tc.spec)
			if len(errs) != 1 || errs[0].Field != tc.path || !strings.Contains(errs[0].ErrorBody(), tc.says) {
				t.Errorf("got %v, want one fault of %s that says %q", errs, tc.path, tc.says)
			}
		})
	}
}

func TestFaultsOfTheInput(t *testing.T) {
	cases := map[string]struct{ input, path, says string }{
		"UnknownField":     {"limit: {maxReplicas: 1}", "input.limit", "limits"},
		"Kind":             {"kind: Resources", "input.kind", "Input"},
		"TwoSources":       {"{specPath: spec.a, specContextKey: b}", "input.specPath", "not both"},
		"IndexedPath":      {"specPath: 'spec.pools[0]'", "input.specPath", "joined by dots"},
		"StatusElsewhere":  {"statusPath: spec.a", "input.statusPath", "must be status"},
		"OverConditions":   {"statusPath: status.conditions", "input.statusPath", "must be status"},
		"DefaultSize":      {"defaults: {replicas: 3}", "input.defaults.replicas", "field"},
		"BadDefaultOnce":   {"defaults: {disruption: {minReady: soon}}", "input.defaults.disruption.minReady", "duration"},
		"NegativeLimit":    {"limits: {maxReplicas: -1}", "input.limits.maxReplicas", "at least 0"},
		"NoPrice":          {"prices: [{class: a}]", "input.prices[0].price", "an hour"},
		"PriceOfWhat":      {`prices: [{capacityType: spot, price: {amount: "1", currency: USD}}]`, "input.prices[0].capacityType", "OnDemand"},
		"Image":            {"drainJob: {image: 'a b'}", "input.drainJob.image", "image reference"},
		"ArgumentIsANode":  {"drainJob: {extraArgs: [control-plane-1]}", "input.drainJob.extraArgs[0]", "one flag"},
		"DryRun":           {"drainJob: {extraArgs: [--dry-run=client]}", "input.drainJob.extraArgs[0]", "drain nothing"},
		"ExistsWithAValue": {"drainJob: {tolerations: [{operator: Exists, value: a}]}", "input.drainJob.tolerations[0].value", "empty"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, errs := read(t, tc.input, minimal)
			if len(errs) != 1 || errs[0].Field != tc.path || !strings.Contains(errs[0].ErrorBody(), tc.says) {
				t.Errorf("got %v, want one fault of %s that says %q", errs, tc.path, tc.says)
			}
		})
	}
}

func TestOneFaultHidesNoOther(t *testing.T) {
	_, errs := read(t, "defaults: {replicas: 2}", "classes: [{}, 7]\ntemplate: {node: 1}\ndisruption: {minReady: x}\nrepair: {rebootFirst: 0}")
	want := []string{
		"input.defaults.replicas", "spec.classes[0]", "spec.classes[1]", "spec.disruption.minReady",
		"spec.repair.rebootFirst", "spec.replicas", "spec.template.node",
	}
	if diff := cmp.Diff(want, paths(errs)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestABadOperationIsRefusedAlone(t *testing.T) {
	const url = "downloadURL: 'https://example.org/agent'"
	cases := map[string]struct{ entry, says string }{
		"Upgrade":         {"{id: b, kind: AgentUpgrade, parameters: {" + url + ", sha256: " + strings.Repeat("ab", 32) + "}}", ""},
		"NoID":            {"{kind: NodeReboot}", "operations[1].id"},
		"SameID":          {"{id: a, kind: NodeReboot}", "an earlier entry"},
		"Reset":           {"{id: b, kind: AgentReset}", "would not return"},
		"Release":         {"{id: b, kind: HostRelease}", "allocation controller"},
		"UnknownKind":     {"{id: b, kind: Reboot}", "HostSoftReboot"},
		"NoURL":           {"{id: b, kind: AgentUpgrade}", "parameters[downloadURL]"},
		"BadURL":          {"{id: b, kind: AgentUpgrade, parameters: {downloadURL: 'file:///a?token=secret'}}", "http or https"},
		"BadSum":          {"{id: b, kind: AgentUpgrade, parameters: {" + url + ", sha256: abc}}", "64 hexadecimal"},
		"OtherParameter":  {"{id: b, kind: AgentUpgrade, parameters: {" + url + ", url: secret}}", "takes downloadURL and sha256"},
		"RebootParameter": {"{id: b, kind: NodeReboot, parameters: {a: secret}}", "only AgentUpgrade"},
		"WrongType":       {"{id: b, kind: NodeReboot, maxConcurrent: 50%}", "operations[1].maxConcurrent"},
		"UnknownField":    {"{id: b, kind: NodeReboot, qery: a}", "operations[1].qery"},
		"NoneAtATime":     {"{id: b, kind: NodeReboot, maxConcurrent: 0}", "at least 1"},
		"BadQuery":        {"{id: b, kind: NodeReboot, query: 'a in ('}", "operations[1].query"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			ops := mustRead(t, "", minimal+"operations: [{id: a, kind: NodeReboot}, "+tc.entry+"]").Operations
			if ops[0].Refusal != "" {
				t.Errorf("the good entry was refused: %s", ops[0].Refusal)
			}
			got := ops[1].Refusal
			if (got == "") != (tc.says == "") || !strings.Contains(got, tc.says) || strings.Contains(got, "secret") {
				t.Errorf("got the refusal %q, want one that says %q and repeats no parameter", got, tc.says)
			}
		})
	}
}
