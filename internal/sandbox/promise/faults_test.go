package promise_test

import (
	"context"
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
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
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

func overlooksProtection(req *request) {
	hide := func(r *fnv1.Resource) {
		r.Resource = tree.With(r.GetResource(), nil, "metadata", "annotations", v1beta1.AnnotationDoNotDisrupt)
	}
	for _, r := range req.GetObserved().GetResources() {
		hide(r)
	}
	for _, answer := range req.GetRequiredResources() {
		for _, r := range answer.GetItems() {
			hide(r)
		}
	}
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
	faulty := assuming(t, "operations: ["+entry+"]")
	return func(ctx context.Context, req *request) (*response, error) {
		if tree.Get(req.GetObserved().GetComposite().GetResource(), "spec", "replicas").GetNumberValue() == 4 {
			return faulty(ctx, req)
		}
		return sound(ctx, req)
	}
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
