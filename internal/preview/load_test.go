package preview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/tree"
)

const inputType = "apiVersion: machines.fn.crossplane.io/v1beta1, kind: Input"

// composition has the function's step on line 7, and its input's fields on line 9.
func composition(kind, name, input string) string {
	apiVersion := "example.org/v1"
	if kind == kindPool {
		apiVersion = apiVersions[kindPool]
	}
	return fmt.Sprintf(`apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: %[1]s, labels: {name: %[1]s}}
spec:
  compositeTypeRef: {apiVersion: %[2]s, kind: %[3]s}
  pipeline:
  - step: machines
    input: {%[4]s,
      %[5]s}
`, name, apiVersion, kind, inputType, input)
}

const farmXRD = `apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
spec:
  group: example.org
  names: {kind: XFarm}
  claimNames: {kind: Farm}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            type: object
            properties:
              extras: {type: object, x-kubernetes-preserve-unknown-fields: true}
              workers:
                type: object
                default: {}
                properties:
                  replicas: {type: integer, default: 3}
                  classes: {type: array, items: {type: object, properties: {name: {type: string}}}}
`

var farmComposition = composition("XFarm", "farms", "specPath: spec.workers, statusPath: status.workers, defaults: {classes: [{name: small}]}")

// farm has its spec on line 4.
func farm(kind, fields string) string {
	return "apiVersion: example.org/v1\nkind: " + kind + "\nmetadata: {name: f}\nspec: {" + fields + "}\n"
}

func TestWaysToGiveAPool(t *testing.T) {
	defaultClass := func(name string) string { return "defaults: {classes: [{name: " + name + "}]}" }
	two := []string{composition(kindPool, "cheap", defaultClass("small")), composition(kindPool, "big", defaultClass("large"))}
	liveFarm := export(t, nil, farm("Farm", "workers: {replicas: 2}"), farmXRD, farmComposition)
	cases := map[string]struct {
		reason string
		files  []string
		want   string
	}{
		"BareInput":   {"An Input needs no Composition around it.", []string{pool("replicas: 1"), "{" + inputType + ", " + defaultClass("large") + "}"}, "0 to 1 for 0.40 USD"},
		"ByName":      {"Crossplane goes by compositionRef.", append(two, pool("replicas: 1, crossplane: {compositionRef: {name: cheap}}")), "0 to 1 for 0.10 USD"},
		"ByLabels":    {"Or by compositionSelector, also where version 1 has it.", append(two, pool("replicas: 1, compositionSelector: {matchLabels: {name: big}}")), "0 to 1 for 0.40 USD"},
		"LaterWins":   {"A file can override one in a folder.", []string{pool(twoSmall), pool(twoLarge)}, "0 to 2 for 0.80 USD"},
		"Strangers":   {"Other objects are passed over.", []string{pool(twoSmall), "{apiVersion: other.io/v1, kind: Job}", "{apiVersion: v1, kind: Pod}"}, "0 to 2 for 0.20 USD"},
		"OwnKind":     {"A Composition makes a kind a pool.", []string{farm("XFarm", "workers: {replicas: 1}"), farmComposition}, "0 to 1 for 0.10 USD"},
		"XRDDefaults": {"The API server would fill them in.", []string{farm("XFarm", "extras: {any: thing}"), farmComposition, farmXRD}, "0 to 3 for 0.30 USD"},
		"Claim":       {"Crossplane would make a composite of it.", []string{farm("Farm", "workers: {replicas: 1}, compositeDeletePolicy: Foreground"), farmComposition, farmXRD}, "0 to 1 for 0.10 USD"},
		"EditedClaim": {"An edit of a claim reaches the composite that is bound to it.", []string{farm("Farm", "workers: {replicas: 1}"), liveFarm, farmComposition, farmXRD}, "2 to 1 for 0.10 USD"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := plan(t, Options{}, append([]string{classes}, tc.files...)...)
			if diff := cmp.Diff(tc.want, fmt.Sprintf("%d to %d for %s", r.Before.Machines, r.After.Machines, r.After.cost())); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestRequestFromTheContext(t *testing.T) {
	values, err := structpb.NewStruct(map[string]any{"size": map[string]any{"replicas": 2}})
	if err != nil {
		t.Fatal(err)
	}
	r := plan(t, Options{Context: values}, classes, farm("XFarm", ""), composition("XFarm", "c", "specContextKey: size, defaults: {classes: [{name: small}]}"))
	if diff := cmp.Diff([]string{"0 small", "1 small"}, outcomeOf(r).Launched); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestMistakes(t *testing.T) {
	edited := func(old, new string) []string { //nolint:predeclared // These are strings.Replace's names.
		return []string{strings.Replace(pool(twoSmall), old, new, 1)}
	}
	without := func(kinds ...string) string {
		drop := edits{}
		for _, kind := range kinds {
			drop[kind] = func(*structpb.Struct) *structpb.Struct { return &structpb.Struct{} }
		}
		return export(t, drop, pool(twoSmall))
	}
	bound := farm("Farm", "resourceRef: {name: f-x1}")
	cases := map[string]struct {
		reason string
		files  []string
		// want is a place, and words of the cause.
		want [2]string
	}{
		"NoPool":       {"There is nothing to plan.", []string{classes}, [2]string{"found no pool", "MachinePool"}},
		"NoType":       {"Not every YAML file is a manifest.", []string{"a: b"}, [2]string{"a.yaml:1", "needs an apiVersion and a kind"}},
		"NoName":       {"Names go into everything.", edited("name: p", ""), [2]string{"a.yaml:3", "metadata.name: Required"}},
		"BadName":      {"No cluster would take it.", edited("name: p", "name: My Pool"), [2]string{"a.yaml:3", "metadata.name: Invalid"}},
		"KindKey":      {"A misspelt key gets a suggestion.", edited("kind:", "Kind:"), [2]string{"a.yaml:2", `did you mean "kind"`}},
		"Kind":         {"So does a misspelt kind.", edited("MachinePool", "MachinPool"), [2]string{"a.yaml:2", `did you mean "MachinePool"`}},
		"Version":      {"The Input's version is not the pool's.", edited("v1alpha1", "v1beta1"), [2]string{"a.yaml:1", `"machines.fn.crossplane.io/v1alpha1"`}},
		"Group":        {"A misspelt group must not pass for someone else's.", edited("machines.fn", "machine.fn"), [2]string{"a.yaml:1", "apiVersion"}},
		"SpecKey":      {"The function would only find the spec missing.", edited("spec:", "sepc:"), [2]string{"a.yaml:4", `did you mean "spec"`}},
		"Field":        {"The function's complaints are put on their lines.", edited("replicas:", "\n  replcas:"), [2]string{"a.yaml:5", `did you mean "replicas"`}},
		"Value":        {"Those about values too.", edited("replicas: 2", "\n\n  replicas: 2.5"), [2]string{"a.yaml:6", "spec.replicas"}},
		"Input":        {"The Input's lines are in the Composition.", []string{pool(twoSmall), composition(kindPool, "c", "limts: {}")}, [2]string{"b.yaml:9", `did you mean "limits"`}},
		"Default":      {"A bad default is not the pool's fault.", []string{pool(twoSmall), composition(kindPool, "c", "defaults: {placement: {strategy: Best}}")}, [2]string{"b.yaml:9", "Best"}},
		"InputKey":     {"It would leave the pool without its limits.", []string{pool(twoSmall), strings.Replace(composition(kindPool, "c", ""), "input:", "inputs:", 1)}, [2]string{"b.yaml:8", `did you mean "input"`}},
		"Outdented":    {"It would leave the pool without its cap.", []string{pool(twoSmall) + "placement: {}\n"}, [2]string{"a.yaml:5", "placement: Forbidden: there is no such field at this level"}},
		"BesideInput":  {"Or without its limits.", []string{pool(twoSmall), composition(kindPool, "c", "") + "    limits: {maxReplicas: 1}\n"}, [2]string{"b.yaml:10", "spec.pipeline[0].limits: Forbidden"}},
		"TypeRef":      {"So would a Composition that applies to nothing.", []string{pool(twoSmall), strings.Replace(composition(kindPool, "c", ""), kindPool, "MachinePol", 1)}, [2]string{"b.yaml:5", `did you mean "MachinePool"`}},
		"Price":        {"It would pass for an unpriced offering.", []string{pool(twoSmall), strings.Replace(class("small", 2, "1 USD"), "price:", "prise:", 1)}, [2]string{"b.yaml:18", `did you mean "price"`}},
		"SecondStep":   {"The function refuses it.", []string{pool(twoSmall), composition(kindPool, "c", "") + "  - functionRef: {name: function-machines}\n"}, [2]string{"b.yaml:10", "second step"}},
		"Ambiguous":    {"Crossplane would pick one at random.", []string{pool(twoSmall), composition(kindPool, "x", ""), composition(kindPool, "y", "")}, [2]string{"a.yaml:1", "one of: x, y"}},
		"Unexplained":  {"Nothing says that it is a pool.", []string{farm("XFarm", "replicas: 1")}, [2]string{"a.yaml:1", "give its Composition"}},
		"NotInXRD":     {"The API server would not take it.", []string{farm("XFarm", "workers: {classes: [{nme: x}]}"), farmXRD, farmComposition}, [2]string{"a.yaml:4", `spec.workers.classes[0].nme: Forbidden: the XRD has no such field; did you mean "name"`}},
		"NoComposite":  {"The pool would look new.", []string{bound, farmXRD, farmComposition}, [2]string{"a.yaml:1", "bound to the XFarm f-x1"}},
		"NoLivePool":   {"It would seem to launch everything again.", []string{pool(twoSmall), without(kindPool)}, [2]string{"a.yaml:1", "the pool as it is in the cluster is not"}},
		"NoNodes":      {"Every machine would look broken.", []string{pool(twoSmall), without("Node")}, [2]string{"a.yaml:1", "none is among the files"}},
		"NoAllocation": {"Every machine would look lost.", []string{pool(twoSmall), without("MachineAllocation")}, [2]string{"a.yaml:1", "no MachineAllocation"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pools, err := load(t, tc.files...)
			if err == nil {
				_, err = pools[0].Plan(t.Context(), Options{Function: function(builtIn), Now: thursday})
			}
			for line := range strings.Lines(fmt.Sprint(err)) {
				if strings.HasPrefix(line, tc.want[0]) && strings.Contains(line, tc.want[1]) {
					return
				}
			}
			t.Errorf("%s\nwant %q, got: %v", tc.reason, tc.want, err)
		})
	}
}

func TestEditKeepsTheExportsReferences(t *testing.T) {
	p := onlyPool(t, export(t, nil, pool(twoSmall)), pool(twoLarge+", crossplane: {compositionRef: {name: other}}"))
	got := []any{len(tree.Items(p.composite, "spec", "crossplane", "resourceRefs")), machinery(p.composite, "compositionRef", "name").GetStringValue()}
	if diff := cmp.Diff([]any{2, "other"}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
