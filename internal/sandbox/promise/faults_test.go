package promise_test

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/tree"
)

type (
	request  = fnv1.RunFunctionRequest
	response = fnv1.RunFunctionResponse
)

var sound = compose.Function{}.RunFunction

// misreading is the function with a fault in what it takes from a request.
func misreading(change func(*request)) crossplane.Function {
	return func(ctx context.Context, req *request) (*response, error) {
		req = proto.CloneOf(req)
		change(req)
		return sound(ctx, req)
	}
}

// miswriting is the function with a fault in what it answers.
func miswriting(change func(*request, *response)) crossplane.Function {
	return func(ctx context.Context, req *request) (*response, error) {
		rsp, err := sound(ctx, req)
		rsp = proto.CloneOf(rsp)
		change(req, rsp)
		return rsp, err
	}
}

// assuming is the function acting as if the pool's spec had this merge patch.
func assuming(t *testing.T, patch string) crossplane.Function {
	t.Helper()
	fields := &structpb.Struct{}
	if err := yaml.Unmarshal([]byte("spec: {"+patch+"}"), fields); err != nil {
		t.Fatal(err)
	}
	return misreading(func(req *request) {
		req.Observed.Composite.Resource = tree.Patch(req.GetObserved().GetComposite().GetResource(), fields)
	})
}

// editingAllocations changes a field of each desired allocation that passes the test.
func editingAllocations(test func(observed bool) bool, value *structpb.Value, path ...string) crossplane.Function {
	return miswriting(func(req *request, rsp *response) {
		for name, r := range rsp.GetDesired().GetResources() {
			if tree.Text(r.GetResource(), "kind") == "MachineAllocation" && test(req.GetObserved().GetResources()[name] != nil) {
				r.Resource = tree.With(r.GetResource(), value, path...)
			}
		}
	})
}

func always(bool) bool { return true }

func onceMade(observed bool) bool { return observed }

func forgetsWhenUnanswered(req *request, rsp *response) {
	if len(req.GetRequiredResources()) < len(rsp.GetRequirements().GetResources()) {
		rsp.Desired.Resources = nil
	}
}

func takingNoSizeFor(replicas float64) func(*request) {
	return func(req *request) {
		if xr := req.GetObserved().GetComposite(); tree.Get(xr.GetResource(), "spec", "replicas") == nil {
			xr.Resource = tree.With(xr.GetResource(), structpb.NewNumberValue(replicas), "spec", "replicas")
		}
	}
}

// editingObjects changes each object of a request, observed or required.
func editingObjects(edit func(*structpb.Struct) *structpb.Struct) func(*request) {
	return func(req *request) {
		for _, r := range req.GetObserved().GetResources() {
			r.Resource = edit(r.GetResource())
		}
		for _, answer := range req.GetRequiredResources() {
			for _, r := range answer.GetItems() {
				r.Resource = edit(r.GetResource())
			}
		}
	}
}

func overlooking(annotation string) func(*request) {
	return editingObjects(func(o *structpb.Struct) *structpb.Struct {
		return tree.With(o, nil, "metadata", "annotations", v1beta1.Group+"/"+annotation)
	})
}

// annotating sees an annotation on one machine, which nobody set.
func annotating(annotation string, machine int) func(*request) {
	return editingObjects(func(o *structpb.Struct) *structpb.Struct {
		if tree.Text(o, "kind") != "MachineAllocation" || tree.Text(o, "metadata", "labels", v1beta1.LabelMachine) != strconv.Itoa(machine) {
			return o
		}
		return tree.With(o, structpb.NewStringValue("true"), "metadata", "annotations", v1beta1.Group+"/"+annotation)
	})
}

func seeingNodes(value bool, path ...string) func(*request) {
	return editingObjects(func(o *structpb.Struct) *structpb.Struct {
		if tree.Text(o, "kind") != "Node" {
			return o
		}
		return tree.With(o, structpb.NewBoolValue(value), path...)
	})
}

// ownsEveryNode sees each Node with the providerID that its name first had.
func ownsEveryNode() crossplane.Function {
	first := map[string]*structpb.Value{}
	return misreading(editingObjects(func(o *structpb.Struct) *structpb.Struct {
		if tree.Text(o, "kind") != "Node" {
			return o
		}
		name := tree.Text(o, "metadata", "name")
		first[name] = cmp.Or(first[name], tree.Get(o, "spec", "providerID"))
		return tree.With(o, first[name], "spec", "providerID")
	}))
}

func minute(req *request) int {
	now, _ := time.Parse(time.RFC3339, tree.Text(req.GetContext(), v1beta1.ContextKeyNow))
	return int(now.Sub(scenario.DefaultStart).Minutes())
}

// only is faulty for the requests that pass the test, and otherwise sound.
func only(test func(*request) bool, faulty crossplane.Function) crossplane.Function {
	return func(ctx context.Context, req *request) (*response, error) {
		if test(req) {
			return faulty(ctx, req)
		}
		return sound(ctx, req)
	}
}

func after(minutes int, faulty crossplane.Function) crossplane.Function {
	return only(func(req *request) bool { return minute(req) >= minutes }, faulty)
}

func before(minutes int, faulty crossplane.Function) crossplane.Function {
	return only(func(req *request) bool { return minute(req) < minutes }, faulty)
}

func atSize(replicas float64, faulty crossplane.Function) crossplane.Function {
	return only(func(req *request) bool {
		return tree.Get(req.GetObserved().GetComposite().GetResource(), "spec", "replicas").GetNumberValue() == replicas
	}, faulty)
}

func blaming(reason string) func(*request, *response) {
	return func(_ *request, rsp *response) {
		for _, c := range rsp.GetConditions() {
			if c.GetType() == v1beta1.ConditionCapacityAvailable && c.GetStatus() == fnv1.Status_STATUS_CONDITION_FALSE {
				c.Reason = reason
			}
		}
	}
}

func marksWithoutDraining(_ *request, rsp *response) {
	maps.DeleteFunc(rsp.GetDesired().GetResources(), func(_ string, r *fnv1.Resource) bool { return tree.Text(r.GetResource(), "kind") == "Job" })
}

func withdrawsOnRelease(_ *request, rsp *response) {
	for _, r := range rsp.GetDesired().GetResources() {
		if tree.Text(r.GetResource(), "spec", "lifecycle") == "Released" {
			r.Resource = tree.With(r.GetResource(), nil, "metadata", "annotations", v1beta1.AnnotationDrainRequested)
		}
	}
}

// rebootsWhenSilent leaves the function no repair of its own, and reboots each
// Node that has been silent for eleven minutes.
func rebootsWhenSilent() crossplane.Function {
	return func(ctx context.Context, req *request) (*response, error) {
		req = proto.CloneOf(req)
		xr := req.GetObserved().GetComposite()
		xr.Resource = tree.With(xr.GetResource(), structpb.NewListValue(&structpb.ListValue{}), "spec", "repair", "conditions")
		rsp, err := sound(ctx, req)
		rsp = proto.CloneOf(rsp)
		editingObjects(func(o *structpb.Struct) *structpb.Struct {
			for _, c := range tree.Items(o, "status", "conditions") {
				since, _ := time.Parse(time.RFC3339, tree.Text(c.GetStructValue(), "lastTransitionTime"))
				began := int(since.Sub(scenario.DefaultStart).Minutes())
				if tree.Text(o, "kind") == "Node" && tree.Text(c.GetStructValue(), "status") == "Unknown" && minute(req) > began+11 {
					name := tree.Text(o, "metadata", "name") + "-" + strconv.Itoa(began)
					rsp.Desired.Resources[name] = &fnv1.Resource{Resource: hardReboot(name, o)}
				}
			}
			return o
		})(req)
		return rsp, err
	}
}

func hardReboot(name string, node *structpb.Struct) *structpb.Struct {
	o := tree.Texts("apiVersion", api.KindOperation.APIVersion(), "kind", "MachineOperation").GetStructValue()
	o = tree.With(o, structpb.NewStringValue(name), "metadata", "name")
	for _, label := range []string{v1beta1.LabelPool, v1beta1.LabelMachine} {
		o = tree.With(o, tree.Get(node, "metadata", "labels", label), "metadata", "labels", label)
	}
	return tree.With(o, tree.Texts("machineRef", tree.Text(node, "metadata", "name"), "operationKind", "HostHardReboot"), "spec")
}

func asksTwice(_ *request, rsp *response) {
	resources := rsp.GetDesired().GetResources()
	for name, r := range resources {
		if tree.Text(r.GetResource(), "kind") == "MachineOperation" && !strings.HasSuffix(name, "-again") {
			resources[name+"-again"] = &fnv1.Resource{Resource: tree.With(r.GetResource(), structpb.NewStringValue(name+"-again"), "metadata", "name")}
		}
	}
}

func reportsTheTime(req *request, rsp *response) {
	xr := rsp.GetDesired().GetComposite()
	xr.Resource = tree.With(xr.GetResource(), tree.Get(req.GetContext(), v1beta1.ContextKeyNow), "status", "nextWindow")
}

func chatters(_ *request, rsp *response) {
	rsp.Results = append(rsp.Results, &fnv1.Result{Severity: fnv1.Severity_SEVERITY_NORMAL, Message: "all is well"})
}

func dependsOnOrder(req *request, rsp *response) {
	for _, answer := range req.GetRequiredResources() {
		if items := answer.GetItems(); len(items) > 1 && tree.Text(items[0].GetResource(), "kind") == "MachineAllocation" {
			name := tree.Text(items[0].GetResource(), "metadata", "name")
			number, _ := strconv.Atoi(name[len(name)-1:])
			rsp.Meta.Ttl = durationpb.New(time.Duration(30+number) * time.Second)
		}
	}
}

func dropsSpreadAtTwo(req *request) {
	if xr := req.GetObserved().GetComposite(); tree.Get(xr.GetResource(), "spec", "replicas").GetNumberValue() == 2 {
		xr.Resource = tree.With(xr.GetResource(), nil, "spec", "placement")
	}
}

// operatingAtFour assumes an entry of operations once the pool has that size.
// An entry that is there from the start would find no machine to run on.
func operatingAtFour(t *testing.T, entry string) crossplane.Function {
	t.Helper()
	return atSize(4, assuming(t, "operations: ["+entry+"]"))
}

// remakesOperations drops an operation once it is complete, and then desires it
// again, as a pass might that saw it in a stale cache.
func remakesOperations() crossplane.Function {
	dropped := map[string]*fnv1.Resource{}
	return miswriting(func(req *request, rsp *response) {
		desired, observed := rsp.GetDesired().GetResources(), req.GetObserved().GetResources()
		for name, r := range dropped {
			desired[name] = r
		}
		for name, r := range desired {
			if tree.Text(observed[name].GetResource(), "status", "phase") == "Complete" {
				dropped[name] = r
				delete(desired, name)
			}
		}
	})
}

func editsOperations(req *request, rsp *response) {
	for name, r := range rsp.GetDesired().GetResources() {
		if tree.Text(req.GetObserved().GetResources()[name].GetResource(), "kind") == "MachineOperation" {
			r.Resource = tree.With(r.GetResource(), structpb.NewNumberValue(3600), "spec", "ttlSecondsAfterFinished")
		}
	}
}

// unguarded is a function that also leaves its operations to be deleted at any time.
func unguarded(function crossplane.Function) crossplane.Function {
	return func(ctx context.Context, req *request) (*response, error) {
		rsp, err := function(ctx, req)
		for _, r := range rsp.GetDesired().GetResources() {
			r.Resource = tree.With(r.GetResource(), nil, "metadata", "annotations", v1beta1.AnnotationNeeded)
		}
		return rsp, err
	}
}

// A lapse is a story, a faulty function, and the rule that must catch it.
type lapse struct {
	story
	faulty crossplane.Function
	rule   string
}

// expectCaught wants each story to pass with the sound function, and to break its rule with the faulty one.
func expectCaught(t *testing.T, cases map[string]lapse) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := tc.play(t, sound); !got.Passed {
				t.Errorf("without the fault: %+v %+v", got.Violations, got.Failures)
			}
			if got := tc.play(t, tc.faulty); !slices.ContainsFunc(got.Violations, func(v world.Violation) bool { return v.Rule == tc.rule }) {
				t.Errorf("want the rule %q broken, got %+v %+v", tc.rule, got.Violations, got.Failures)
			}
		})
	}
}
