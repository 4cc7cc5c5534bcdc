package compose_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A snapshot is a cluster at one moment, which a test may alter at will before
// it asks the function.
type snapshot struct {
	*testing.T
	now       time.Time
	composite *structpb.Struct
	objects   []*structpb.Struct
	// request holds the input, context and desired state to send.
	request *fnv1.RunFunctionRequest
	// v1 answers as Crossplane 1.20 does.
	v1 bool
	// unanswered is a kind that is not looked up.
	unanswered string
}

var kinds = []string{
	unbounded.KindCredential, unbounded.KindClass, unbounded.KindAllocation, unbounded.KindOperation, kube.KindJob, kube.KindNode,
}

func snapshotOf(t *testing.T, pool *fixture.Pool) *snapshot {
	s := &snapshot{T: t, now: pool.Last.At, composite: pool.Composite(), request: &fnv1.RunFunctionRequest{}}
	for _, kind := range kinds {
		for _, o := range pool.List(kind) {
			s.objects = append(s.objects, o.Body)
		}
	}
	return s
}

// running returns a settled pool over four classes.
func running(t *testing.T, machines int) *snapshot {
	t.Helper()
	return snapshotOf(t, settledPool(t, fixture.Options{Machines: machines, Classes: 4}))
}

// fresh returns a pool with this spec that has never been reconciled.
func fresh(t *testing.T, spec string) *snapshot {
	t.Helper()
	s := running(t, 0)
	s.composite = tree.With(tree.With(s.composite, nil, "status"), structpb.NewStructValue(object(t, spec)), "spec")
	return s
}

func object(t testing.TB, yaml string) *structpb.Struct {
	t.Helper()
	docs, err := manifest.Parse("test", []byte(yaml))
	if err != nil || len(docs) != 1 {
		t.Fatalf("cannot read %s: %v", yaml, err)
	}
	return docs[0].Object
}

func (s *snapshot) list(kind string) []*structpb.Struct {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *structpb.Struct) bool { return tree.Text(o, "kind") != kind })
}

func (s *snapshot) edit(patch string) { s.composite = tree.Patch(s.composite, object(s, patch)) }

// patch merges a patch into an object, and returns the result.
func (s *snapshot) patch(o *structpb.Struct, patch string) *structpb.Struct {
	i := slices.Index(s.objects, o)
	s.objects[i] = tree.Patch(o, object(s, patch))
	return s.objects[i]
}

func (s *snapshot) remove(objects ...*structpb.Struct) {
	s.objects = slices.DeleteFunc(s.objects, func(o *structpb.Struct) bool { return slices.Contains(objects, o) })
}

// reconcile calls the function until its requirements repeat, and returns the
// last response.
func (s *snapshot) reconcile() *fnv1.RunFunctionResponse {
	s.Helper()
	_, rsp := s.lastCall()
	return rsp
}

func (s *snapshot) lastCall() (*fnv1.RunFunctionRequest, *fnv1.RunFunctionResponse) {
	s.Helper()
	c := crossplane.New(nil, crossplane.Options{
		V1: s.v1, Input: s.request.GetInput(),
		Function: func(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			req.Context, req.Desired = s.request.GetContext(), proto.CloneOf(s.request.GetDesired())
			return compose.Run(req, s.now), nil
		},
	})
	c.Unanswered = map[string]bool{s.unanswered: true}
	for _, o := range s.objects {
		c.Observe(s.now, crossplane.KeyOf(o), crossplane.NewObject(o))
	}
	p := c.Call(s.Context(), s.now, crossplane.NewObject(s.composite))
	if p.Err != nil && !isFatal(p.Response) {
		s.Fatal(p.Err)
	}
	return p.Request, p.Response
}

func nameOf(o *structpb.Struct) string { return tree.Text(o, "metadata", "name") }

// specs returns each object's spec, by its name.
func specs(objects []*structpb.Struct) map[string]any {
	out := map[string]any{}
	for _, o := range objects {
		out[nameOf(o)] = tree.Sub(o, "spec").AsMap()
	}
	return out
}

// desired returns the desired objects of a kind, by name.
func desired(rsp *fnv1.RunFunctionResponse, kind string) []*structpb.Struct {
	var objects []*structpb.Struct
	all := rsp.GetDesired().GetResources()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if o := all[name].GetResource(); tree.Text(o, "kind") == kind {
			objects = append(objects, o)
		}
	}
	return objects
}

func wantCondition(t *testing.T, rsp *fnv1.RunFunctionResponse, conditionType, reason string, says ...string) {
	t.Helper()
	i := slices.IndexFunc(rsp.GetConditions(), func(c *fnv1.Condition) bool { return c.GetType() == conditionType })
	if i < 0 {
		t.Fatalf("no condition %s in %v", conditionType, rsp.GetConditions())
	}
	c := rsp.GetConditions()[i]
	if c.GetReason() != reason || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(c.GetMessage(), text) }) {
		t.Errorf("got %v, want the reason %s and a message with %q", c, reason, says)
	}
}

// wantRefusal wants one Fatal result, and nothing else.
func wantRefusal(t *testing.T, rsp *fnv1.RunFunctionResponse, says ...string) {
	t.Helper()
	if len(rsp.GetResults()) != 1 || !isFatal(rsp) {
		t.Fatalf("got the results %v, want one that is Fatal", rsp.GetResults())
	}
	for _, text := range says {
		if got := rsp.GetResults()[0].GetMessage(); !strings.Contains(got, text) {
			t.Errorf("the refusal lacks %q: %s", text, got)
		}
	}
}
