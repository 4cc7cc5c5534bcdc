package placement_test

import (
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type object = map[string]any

// newPool returns the request for a pool with no machines, with everything that
// the function requires answered.
func newPool(t testing.TB, spec object, classes []*unbounded.Class) *fnv1.RunFunctionRequest {
	t.Helper()
	req := &fnv1.RunFunctionRequest{
		Meta: &fnv1.RequestMeta{Capabilities: []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES}},
		Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: structs.Encode(object{
			"apiVersion": v1beta1.Group + "/v1alpha1", "kind": "MachinePool", "metadata": object{"name": "pool"}, "spec": spec,
		})}},
		RequiredResources: map[string]*fnv1.Resources{},
	}
	if errs := compose.Check(req); len(errs) > 0 {
		t.Fatal(errs)
	}
	found := map[string][]*fnv1.Resource{}
	add := func(kind string, v any) {
		s := structs.Encode(v)
		s.Fields["apiVersion"], s.Fields["kind"] = structpb.NewStringValue(unbounded.APIVersion), structpb.NewStringValue(kind)
		found[kind] = append(found[kind], &fnv1.Resource{Resource: s})
	}
	add(unbounded.KindCredential, credential("key"))
	for _, c := range classes {
		add(unbounded.KindClass, c)
	}
	for key, selector := range compose.Run(req, now).GetRequirements().GetResources() {
		req.RequiredResources[key] = &fnv1.Resources{Items: found[selector.GetKind()]}
	}
	return req
}
