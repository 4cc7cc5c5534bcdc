package preview

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

const (
	twoSmall = "replicas: 2, classes: [{name: small}]"
	twoLarge = "replicas: 2, classes: [{name: large}]"
)

func TestPlanOfAnEdit(t *testing.T) {
	unchanged := func(remarks ...string) outcome {
		return outcome{Before: "2 for 0.20 USD", After: "2 for 0.20 USD", Remarks: remarks}
	}
	replaced := outcome{
		Launched: []string{"2 large", "3 large"}, Released: []string{"1 small Outdated", "0 small Outdated"},
		Before: "2 for 0.20 USD", After: "2 for 0.80 USD",
	}
	cases := map[string]struct {
		reason string
		edit   string
		want   outcome
	}{
		"None": {"A settled pool shows no change.", twoSmall, unchanged()},
		"Grow": {"Only what is lacking is launched.", "replicas: 3, classes: [{name: small}]", outcome{
			Launched: []string{"2 small"}, Before: "2 for 0.20 USD", After: "3 for 0.30 USD",
		}},
		"Shrink": {"A release is planned in one reconcile and begun in a later one.", "replicas: 1, classes: [{name: small}]", outcome{
			Released: []string{"1 small ScaleDown"}, Before: "2 for 0.20 USD", After: "1 for 0.10 USD",
		}},
		"Rollout":        {"The whole rollout is shown, though it takes one machine at a time.", twoLarge, replaced},
		"LongMinReady":   {"Timers are waited for, and offerings do not expire meanwhile.", twoLarge + ", disruption: {minReady: 2h}", replaced},
		"ExternalDrain":  {"Whatever drains is assumed to do so.", twoLarge + ", disruption: {drain: {mode: External}}", replaced},
		"StartupTaints":  {"Whatever removes them is assumed to do so.", twoLarge + ", template: {node: {startupTaints: [{key: k, effect: NoSchedule}]}}", replaced},
		"Paused":         {"What would never happen is not shown; the condition says why.", twoLarge + ", disruption: {paused: true}", unchanged("Paused")},
		"NoRoom":         {"Nor is a rollout that its budgets forbid.", twoLarge + ", disruption: {maxSurge: 0}", unchanged("RolloutBlocked")},
		"NothingToAwait": {"A closed window alone is no change.", twoSmall + `, disruption: {windows: [{schedule: "0 1 * * SUN", duration: 4h}]}`, unchanged()},
		"LongSoak":       {"A soak is skipped over.", twoLarge + ", disruption: {rollout: {steps: [{machines: 1, soak: 72h}]}}", replaced},
		"Approval": {"Nobody is assumed to approve.", twoLarge + ", disruption: {rollout: {steps: [{machines: 1, approval: true}]}}", outcome{
			Launched: []string{"2 large"}, Released: []string{"1 small Outdated"}, Before: "2 for 0.20 USD", After: "2 for 0.50 USD", Remarks: []string{"AwaitingApproval"},
		}},
		"StepsDoNotRise": {"They stop the rollout.", twoLarge + ", disruption: {rollout: {steps: [{machines: 50%}, {machines: 10%}]}}", unchanged("InvalidRollout", "InvalidRollout")},
		"Window": {"What waits for a window says which.", twoLarge + `, disruption: {windows: [{schedule: "0 1 * * SUN", duration: 4h}]}`, outcome{
			Launched: []string{"2 large Sun 01:00", "3 large Sun 01:00"}, Released: []string{"1 small Outdated Sun 01:00", "0 small Outdated Sun 01:00"},
			Before: "2 for 0.20 USD", After: "2 for 0.80 USD",
		}},
		"OtherCurrency": {"Currencies are never added up.", "replicas: 3, classes: [{name: euro}, {name: small}], placement: {strategy: Prioritized}", outcome{
			Launched: []string{"2 euro"}, Before: "2 for 0.20 USD", After: "3 for 0.25 EUR + 0.20 USD",
		}},
		"Unpriced": {"A machine without a price is not free.", "replicas: 3, classes: [{name: unpriced}, {name: small}], placement: {strategy: Prioritized}", outcome{
			Launched: []string{"2 unpriced"}, Before: "2 for 0.20 USD", After: "3 for 0.20 USD + 1 unpriced",
		}},
		"Cap": {"A shortage is shown, and is no error.", "replicas: 5, classes: [{name: small}], placement: {maxHourlyCost: {amount: 0.30, currency: USD}}", outcome{
			Launched: []string{"2 small"}, Before: "2 for 0.20 USD", After: "3 for 0.30 USD", Remarks: []string{"CostCapReached"},
		}},
	}
	live := export(t, nil, pool(twoSmall))
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			for _, files := range [][]string{{live, pool(tc.edit), classes}, {pool(tc.edit), live, classes}} {
				if diff := cmp.Diff(tc.want, outcomeOf(plan(t, Options{}, files...))); diff != "" {
					t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
				}
			}
		})
	}
}

type edits = map[string]func(*structpb.Struct) *structpb.Struct

// onFirst sets a field of the object that belongs to machine 0.
func onFirst(v *structpb.Value, path ...string) func(*structpb.Struct) *structpb.Struct {
	return func(s *structpb.Struct) *structpb.Struct {
		if tree.Text(s, "metadata", "labels", v1beta1.LabelMachine) != "0" {
			return s
		}
		return tree.With(s, v, path...)
	}
}

func TestPlanOfAnUnsettledExport(t *testing.T) {
	condition := func(conditionType, status, reason string) *structpb.Value {
		return tree.List(tree.Texts("type", conditionType, "status", status, "reason", reason, "lastTransitionTime", thursday.Format(time.RFC3339)))
	}
	notReady := onFirst(condition("Ready", "False", ""), "status", "conditions")
	cases := map[string]struct {
		reason     string
		edits      edits
		want       outcome
		operations int
	}{
		"ReplaceAnnotation": {
			reason: "A user's annotation on a Node is honoured.",
			edits:  edits{"Node": onFirst(text("true"), "metadata", "annotations", v1beta1.AnnotationReplace)},
			want:   outcome{Launched: []string{"2 small"}, Released: []string{"0 small Replace"}, Before: "2 for 0.20 USD", After: "2 for 0.20 USD"},
		},
		"BrokenNode": {
			reason: "Repair is played too, and its reboot assumed to help.",
			edits:  edits{"Node": notReady},
			want:   outcome{Before: "2 for 0.20 USD", After: "2 for 0.20 USD"}, operations: 1,
		},
		"StillJoining": {
			reason: "A Node that has never been ready is assumed to become so.",
			edits:  edits{"Node": notReady, "MachineAllocation": onFirst(nil, "metadata", "annotations", v1beta1.AnnotationRecord)},
			want:   outcome{Before: "2 for 0.20 USD", After: "2 for 0.20 USD"},
		},
		"Unnamed": {
			reason: "An export may catch an object that is referred to, and not yet annotated.",
			edits:  edits{"MachineAllocation": onFirst(nil, "metadata", "annotations", crossplane.AnnotationResourceName)},
			want:   outcome{Before: "2 for 0.20 USD", After: "2 for 0.20 USD"},
		},
		"Held": {
			reason: "Only an operator ends a hold, so its machine goes on costing money.",
			edits:  edits{"MachineAllocation": onFirst(condition("Released", "False", "OwnershipUnknown"), "status", "conditions")},
			want:   outcome{Launched: []string{"2 small"}, Before: "2 for 0.20 USD", After: "3 for 0.30 USD", Remarks: []string{"OwnershipUnknown"}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			report := plan(t, Options{}, export(t, tc.edits, pool(twoSmall)))
			if diff := cmp.Diff(tc.want, outcomeOf(report)); diff != "" || report.OperationsRun != tc.operations {
				t.Errorf("%s\n%d operations; -want, +got:\n%s", tc.reason, report.OperationsRun, diff)
			}
		})
	}
}

func TestMachinesCostTodaysPrice(t *testing.T) {
	got := outcomeOf(plan(t, Options{}, export(t, nil, pool(twoSmall)), class("small", 2, "0.15 USD")))
	if diff := cmp.Diff(outcome{Before: "2 for 0.30 USD", After: "2 for 0.30 USD"}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestOperationsArePlayed(t *testing.T) {
	live := export(t, nil, pool(twoSmall))
	for _, mode := range []string{"Job", "External", "None"} {
		report := plan(t, Options{}, live, pool(twoSmall+", disruption: {drain: {mode: "+mode+"}}, operations: [{id: kernel, kind: HostSoftReboot}]"))
		want := []v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: 2}}
		if diff := cmp.Diff(want, report.Operations); diff != "" || report.OperationsRun != 2 {
			t.Errorf("%s: %d operations; -want, +got:\n%s", mode, report.OperationsRun, diff)
		}
	}
}

func TestLargePoolIsPlayedToTheEnd(t *testing.T) {
	const size = 120
	sized := func(class string) string {
		return pool(fmt.Sprintf("replicas: %d, classes: [{name: %s}]", size, class))
	}
	report := plan(t, Options{}, export(t, nil, sized("small")), sized("large"), classes)
	got := []any{len(report.Launched), len(report.Released), report.Before.cost(), report.After.cost(), len(outcomeOf(report).Remarks), len(report.Notes)}
	if diff := cmp.Diff([]any{size, size, "12.00 USD", "48.00 USD", 0, 1}, got); diff != "" {
		t.Errorf("Neither the first batch of ten nor the pace of a rollout cuts a plan short: -want, +got:\n%s", diff)
	}
	if remarks := report.Remarks(); !strings.Contains(remarks, "the rest with maxSurge: 100%") {
		t.Errorf("The only note is on the pace: got %q", remarks)
	}
}

func TestOnce(t *testing.T) {
	first := plan(t, Options{Once: true}, pool("replicas: 25, classes: [{name: small}]"), classes)
	if len(first.Launched) != 10 || len(first.Resources) != 10 {
		t.Errorf("The first reconcile launches ten: got %d machines and %d resources", len(first.Launched), len(first.Resources))
	}
	shrunk := plan(t, Options{Once: true}, export(t, nil, pool(twoSmall)), pool("replicas: 1, classes: [{name: small}]"))
	if diff := cmp.Diff([]string{"1 small ScaleDown"}, outcomeOf(shrunk).Released); diff != "" {
		t.Errorf("A release that is only planned is shown: -want, +got:\n%s", diff)
	}
}

func TestResources(t *testing.T) {
	report := plan(t, Options{}, export(t, nil, pool("replicas: 1, classes: [{name: small}]")), pool("replicas: 1, classes: [{name: large}]"), classes)
	var got []string
	for _, r := range report.Resources {
		got = append(got, tree.Text(r, "kind")+prefixed(" ", tree.Text(r, "spec", "classRef", "name"))+prefixed(" ", tree.Text(r, "spec", "lifecycle")))
		if tree.Get(r, "status") != nil || tree.Get(r, "metadata", "uid") != nil {
			t.Errorf("what the play made up is in the resources: %v", r)
		}
	}
	if diff := cmp.Diff([]string{"Job", "MachineAllocation small Released", "MachineAllocation large Active", "Node"}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestExplain(t *testing.T) {
	const both = "classes: [{name: small}, {name: large}], replicas: 2"
	cases := map[string]struct {
		reason string
		files  []string
		want   map[string]int
	}{
		"NewPool": {"Every offering has a verdict.", []string{pool(both), classes}, map[string]int{"small": 2, "large": 0}},
		"LateLaunch": {
			"The verdicts are those that lead to a launch, though the first reconcile makes none.",
			[]string{export(t, nil, pool(twoSmall)), pool(both + `, template: {resources: {cpu: 4}}, disruption: {windows: [{schedule: "0 1 * * *", duration: 4h}]}`), classes},
			map[string]int{"small": 0, "large": 2},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := map[string]int{}
			for _, v := range plan(t, Options{Explain: true}, tc.files...).Verdicts {
				got[v.Class] = v.Chosen
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestNotes(t *testing.T) {
	cases := map[string]struct {
		reason string
		now    time.Time
		files  []string
		want   string
	}{
		"NoClasses":  {"A pool alone cannot be planned.", thursday, []string{pool(twoSmall)}, "No MachineClass"},
		"OldExport":  {"Offerings last minutes, and files longer.", thursday.Add(time.Hour), []string{pool(twoSmall), classes}, "expired by 2026-12-17T10:15:00Z"},
		"OtherSteps": {"They might have changed the request.", thursday, []string{pool(twoSmall), classes, composition("MachinePool", "c", "") + "  - {step: other}\n"}, "not run: other"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if notes := plan(t, Options{Now: tc.now}, tc.files...).Notes; len(notes) != 1 || !strings.Contains(notes[0], tc.want) {
				t.Errorf("%s\nwant one note with %q, got %q", tc.reason, tc.want, notes)
			}
		})
	}
}

func TestOtherFunctions(t *testing.T) {
	calls := 0
	cases := map[string]struct {
		reason   string
		function function
		want     string
		inFile   bool
	}{
		"OwnReasons": {
			reason: "A refusal that this version would not make is passed on as it is.",
			function: func(*fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
				return &fnv1.RunFunctionResponse{Results: []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_FATAL, Message: "no"}}}
			},
			want: "a.yaml:1: the function refused MachinePool p: no", inFile: true,
		},
		"Restless": {
			reason: "Crossplane gives up on requirements that keep changing.",
			function: func(*fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
				calls++
				return &fnv1.RunFunctionResponse{Requirements: &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{strconv.Itoa(calls): {}}}}
			},
			want: "the function's requirements do not settle",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := onlyPool(t, pool(twoSmall)).Plan(t.Context(), Options{Function: tc.function, Now: thursday})
			if _, inFile := errors.AsType[*manifest.Error](err); err == nil || err.Error() != tc.want || inFile != tc.inFile {
				t.Errorf("%s\nwant %q, got %v", tc.reason, tc.want, err)
			}
		})
	}
}

func TestOlderFunctionIsAnsweredInItsOwnWay(t *testing.T) {
	older := function(func(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
		req.Meta.Capabilities = nil
		return builtIn(req)
	})
	report, err := onlyPool(t, pool(twoSmall), classes).Plan(t.Context(), Options{Function: older, Now: thursday})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"0 small", "1 small"}, outcomeOf(report).Launched); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
