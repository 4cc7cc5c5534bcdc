package compose_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/fixture"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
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
	var asked *fnv1.Requirements
	for range 6 {
		req := s.answering(asked)
		rsp := compose.Run(req, s.now)
		if proto.Equal(asked, rsp.GetRequirements()) {
			return req, rsp
		}
		asked = rsp.GetRequirements()
	}
	s.Fatal("the requirements never settle")
	return nil, nil
}

//nolint:staticcheck // Crossplane 1.x knows only the deprecated fields.
func (s *snapshot) answering(asked *fnv1.Requirements) *fnv1.RunFunctionRequest {
	req := proto.CloneOf(s.request)
	req.Meta = &fnv1.RequestMeta{Tag: "tag"}
	req.Observed = &fnv1.State{Composite: &fnv1.Resource{Resource: s.composite}, Resources: map[string]*fnv1.Resource{}}
	for _, ref := range tree.Items(s.composite, "spec", "crossplane", "resourceRefs") {
		for _, o := range s.list(tree.Text(ref.GetStructValue(), "kind")) {
			if nameOf(o) == tree.Text(ref.GetStructValue(), "name") {
				req.Observed.Resources[tree.Text(o, "metadata", "annotations", crossplane.AnnotationResourceName)] = &fnv1.Resource{Resource: o}
			}
		}
	}
	if s.v1 {
		req.ExtraResources = s.lookUp(asked.GetExtraResources())
	} else {
		req.Meta.Capabilities = []fnv1.Capability{fnv1.Capability_CAPABILITY_CAPABILITIES, fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES}
		req.RequiredResources = s.lookUp(asked.GetResources())
	}
	return req
}

func (s *snapshot) lookUp(selectors map[string]*fnv1.ResourceSelector) map[string]*fnv1.Resources {
	answers := map[string]*fnv1.Resources{}
	for key, selector := range selectors {
		if selector.GetKind() == s.unanswered {
			continue
		}
		answers[key] = &fnv1.Resources{}
		for _, o := range s.list(selector.GetKind()) {
			has := labels.Set{}
			for name, v := range tree.Sub(o, "metadata", "labels").GetFields() {
				has[name] = v.GetStringValue()
			}
			if match := selector.GetMatchLabels(); nameOf(o) == selector.GetMatchName() || (match != nil && labels.SelectorFromSet(match.GetLabels()).Matches(has)) {
				answers[key].Items = append(answers[key].Items, &fnv1.Resource{Resource: o})
			}
		}
	}
	return answers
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
