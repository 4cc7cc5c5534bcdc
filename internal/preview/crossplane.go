package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	annotationResourceName = "crossplane.io/composition-resource-name"

	// maxCalls is how often Crossplane calls a function in one reconcile.
	maxCalls = 6
)

// usersAnnotations are under the function's prefix, but not its to remove.
var usersAnnotations = []string{
	v1beta1.AnnotationDoNotDisrupt, v1beta1.AnnotationReplace, v1beta1.AnnotationRemoveFirst,
	v1beta1.AnnotationDrained, v1beta1.AnnotationAbandon,
}

// A cluster holds one pool and plays Crossplane's part for it. Its caches never
// lag and its writes never fail.
type cluster struct {
	objects   objects
	composite *structpb.Struct
	input     *structpb.Struct
	context   *structpb.Struct
	now       time.Time

	// composed holds what the composite refers to, by composition resource name.
	composed map[string]*object
	// owners is the ownerReferences of each of them.
	owners *structpb.Value
	// required is what the function last asked for.
	required *fnv1.Requirements

	// classes and served save decoding the same objects in every pass.
	classes map[string]*unbounded.Class
	served  map[string]*object
	// launched holds the allocations whose Nodes were made here.
	launched map[string]bool

	// writes counts changes to objects. sent counts the objects in requests.
	writes, sent int
}

func newCluster(p *Pool, pipelineContext *structpb.Struct, now time.Time) *cluster {
	c := &cluster{
		objects: p.objects.clone(), composite: p.composite, input: p.pipeline.input, context: pipelineContext, now: now,
		composed: map[string]*object{}, served: map[string]*object{}, launched: map[string]bool{},
	}
	owner := tree.Texts("apiVersion", tree.Text(p.composite, "apiVersion"), "kind", p.kind(), "name", p.name(), "uid", p.uid())
	c.owners = tree.List(structpb.NewStructValue(tree.With(owner.GetStructValue(), structpb.NewBoolValue(true), "controller")))
	for _, item := range machinery(p.composite, "resourceRefs").GetListValue().GetValues() {
		ref := item.GetStructValue()
		o := c.objects[tree.Text(ref, "kind")][tree.Text(ref, "namespace")+"/"+tree.Text(ref, "name")]
		if o != nil && o.annotation(annotationResourceName) != "" {
			c.composed[o.annotation(annotationResourceName)] = o
		}
	}
	return c
}

// write stores a new version of an object, if it is one.
func (c *cluster) write(old *object, body *structpb.Struct) *object {
	if old != nil && old.body == body {
		return old
	}
	o := newObject(body)
	c.objects.put(o)
	c.writes++
	return o
}

func (c *cluster) latest(o *object) *object { return c.objects[o.kind][o.key()] }

// A fatalError is the function's refusal of a request.
type fatalError struct {
	request *fnv1.RunFunctionRequest
	message string
}

func (e *fatalError) Error() string { return e.message }

// call runs the function until it has been given all that it asks for.
func (c *cluster) call(ctx context.Context, function fnv1.FunctionRunnerServiceClient) (*fnv1.RunFunctionRequest, *fnv1.RunFunctionResponse, error) {
	for range maxCalls {
		req := c.request()
		rsp, err := function.RunFunction(ctx, req)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot call the function: %w", err)
		}
		for _, r := range rsp.GetResults() {
			if r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
				return nil, nil, &fatalError{request: req, message: r.GetMessage()}
			}
		}
		if proto.Equal(rsp.GetRequirements(), c.required) {
			return req, rsp, nil
		}
		c.required = rsp.GetRequirements()
	}
	return nil, nil, errors.New("the function's requirements do not settle")
}

func (c *cluster) request() *fnv1.RunFunctionRequest {
	observed := make(map[string]*fnv1.Resource, len(c.composed))
	for name, o := range c.composed {
		observed[name] = c.send(c.latest(o))
	}
	return &fnv1.RunFunctionRequest{
		Meta: &fnv1.RequestMeta{Capabilities: []fnv1.Capability{
			fnv1.Capability_CAPABILITY_CAPABILITIES, fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES, fnv1.Capability_CAPABILITY_CONDITIONS,
		}},
		Observed:          &fnv1.State{Composite: &fnv1.Resource{Resource: c.composite}, Resources: observed},
		Desired:           &fnv1.State{},
		Input:             c.input,
		Context:           tree.With(c.context, text(c.timestamp()), v1beta1.ContextKeyNow),
		RequiredResources: c.answer(c.required.GetResources()),
		ExtraResources:    c.answer(c.required.GetExtraResources()), //nolint:staticcheck // Crossplane still answers it.
	}
}

func (c *cluster) timestamp() string { return c.now.UTC().Format(time.RFC3339) }

func (c *cluster) answer(selectors map[string]*fnv1.ResourceSelector) map[string]*fnv1.Resources {
	answers := make(map[string]*fnv1.Resources, len(selectors))
	for key, selector := range selectors {
		found := &fnv1.Resources{}
		for _, o := range c.objects.list(selector.GetKind()) {
			if o.matches(selector) {
				found.Items = append(found.Items, c.send(o))
			}
		}
		answers[key] = found
	}
	return answers
}

func (c *cluster) send(o *object) *fnv1.Resource {
	c.sent++
	return &fnv1.Resource{Resource: o.body}
}

// apply deletes what is no longer desired, and writes what is.
func (c *cluster) apply(rsp *fnv1.RunFunctionResponse) {
	desired := rsp.GetDesired().GetResources()
	for name, o := range c.composed {
		if desired[name] == nil {
			delete(c.objects[o.kind], o.key())
			delete(c.composed, name)
			c.writes++
		}
	}

	ready := rsp.GetDesired().GetComposite().GetReady() != fnv1.Ready_READY_FALSE
	for name, r := range desired {
		c.composed[name] = c.applyOne(name, r.GetResource())
		ready = ready && r.GetReady() == fnv1.Ready_READY_TRUE
	}

	conditions := []*structpb.Value{tree.Texts("type", "Ready", "status", map[bool]string{true: "True", false: "False"}[ready])}
	for _, condition := range conditionsOf(rsp) {
		conditions = append(conditions, tree.Texts("type", condition.Type, "status", condition.Status, "reason", condition.Reason))
	}
	status := tree.With(tree.Sub(rsp.GetDesired().GetComposite().GetResource(), "status"), tree.List(conditions...), "conditions")
	c.composite = tree.With(c.composite, structpb.NewStructValue(status), "status")
}

func (c *cluster) applyOne(name string, desired *structpb.Struct) *object {
	desired = tree.With(desired, text(name), "metadata", "annotations", annotationResourceName)
	desired = tree.With(desired, c.owners, "metadata", "ownerReferences")
	old := c.latest(newObject(desired))
	if old == nil {
		desired = tree.With(desired, text(uidFor(name)), "metadata", "uid")
		return c.write(nil, tree.With(desired, text(c.timestamp()), "metadata", "creationTimestamp"))
	}

	// Of a spec that exists, only the lifecycle can change. A Job's would lose
	// its defaults if it were written again.
	body := tree.Patch(old.body, tree.With(nil, tree.Get(desired, "metadata"), "metadata"))
	if lifecycle := tree.Get(desired, "spec", "lifecycle"); lifecycle != nil {
		body = tree.With(body, lifecycle, "spec", "lifecycle")
	}
	// Server-side apply removes what the function wrote and no longer does.
	for key := range maps.Keys(tree.Sub(body, "metadata", "annotations").GetFields()) {
		if strings.HasPrefix(key, v1beta1.Group+"/") && !slices.Contains(usersAnnotations, key) {
			body = tree.With(body, tree.Get(desired, "metadata", "annotations", key), "metadata", "annotations", key)
		}
	}
	return c.write(old, body)
}

// A Condition is one of the pool's conditions.
type Condition struct {
	Type, Status, Reason, Message string
}

func conditionsOf(rsp *fnv1.RunFunctionResponse) []Condition {
	statuses := map[fnv1.Status]string{fnv1.Status_STATUS_CONDITION_TRUE: "True", fnv1.Status_STATUS_CONDITION_FALSE: "False"}
	var conditions []Condition
	for _, c := range rsp.GetConditions() {
		status, known := statuses[c.GetStatus()]
		if !known {
			status = "Unknown"
		}
		conditions = append(conditions, Condition{Type: c.GetType(), Status: status, Reason: c.GetReason(), Message: c.GetMessage()})
	}
	return conditions
}
