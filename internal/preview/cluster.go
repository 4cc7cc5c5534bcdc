package preview

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/ideal"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// objects are what the files say of a cluster, by kind.
type objects map[string]map[crossplane.Key]*crossplane.Object

func (s objects) put(body *structpb.Struct) {
	// Nothing reads the managed fields, and they would be most of each request.
	o := crossplane.NewObject(tree.With(body, nil, "metadata", "managedFields"))
	if s[o.Kind] == nil {
		s[o.Kind] = map[crossplane.Key]*crossplane.Object{}
	}
	s[o.Kind][o.Key] = o
}

func (s objects) get(key crossplane.Key) *crossplane.Object { return s[key.Kind][key] }

// newCluster returns an ideal cluster that holds the pool and all around it.
func (p *Pool) newCluster(function crossplane.Function, pipelineContext *structpb.Struct, now time.Time) *ideal.Cluster {
	c := ideal.New(now, crossplane.Options{
		Kind: p.kind(), Function: function, Input: p.pipeline.input, PipelineContext: pipelineContext, Rand: rand.New(rand.NewPCG(1, 1)),
	})
	for _, ofKind := range p.objects {
		for key, o := range ofKind {
			c.Observe(now, key, o)
			c.Own(key, functionsAnnotations(o))
		}
	}

	if len(p.objects[kindDemand]) > 0 {
		crd := tree.With(tree.Texts("apiVersion", "apiextensions.k8s.io/v1", "kind", "CustomResourceDefinition").GetStructValue(), text("machinedemands."+v1beta1.Group), "metadata", "name")
		c.Put(tree.With(crd, tree.List(tree.Texts("type", "Established", "status", unbounded.True)), "status", "conditions"))
	}
	// An export may be of either version of Crossplane, and may catch an object
	// between its reference and its annotation, which would fail every pass.
	refs := slices.DeleteFunc(slices.Clone(machinery(p.composite, "resourceRefs").GetListValue().GetValues()), func(v *structpb.Value) bool {
		return p.objects.get(crossplane.Referent(v)).Annotation(crossplane.AnnotationResourceName) == ""
	})
	composite := tree.With(p.composite, nil, c.ReferencesPath()...)
	if len(refs) > 0 {
		composite = tree.With(composite, tree.List(refs...), c.ReferencesPath()...)
	}
	c.Put(composite)
	return c
}

// functionsAnnotations returns the part of an object that the function wrote and
// may take back. It goes by names, since kubectl leaves managed fields out.
func functionsAnnotations(o *crossplane.Object) *structpb.Struct {
	fields := maps.Clone(tree.Sub(o.Body, "metadata", "annotations").GetFields())
	maps.DeleteFunc(fields, func(key string, _ *structpb.Value) bool { return !stored.Ours(key) })
	return tree.With(nil, structpb.NewStructValue(&structpb.Struct{Fields: fields}), "metadata", "annotations")
}

// call is the pipeline's only step. It counts the objects that it sends.
func (pl *play) call(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	pl.sent += len(req.GetObserved().GetResources())
	for _, answer := range req.GetRequiredResources() {
		pl.sent += len(answer.GetItems())
	}
	return pl.function.RunFunction(ctx, req)
}

// succeed gives the pool whatever it waits for, and serves no other pool.
func (pl *play) succeed(pass *crossplane.Pass, status *v1beta1.MachinePoolStatus) {
	for _, m := range status.Machines {
		// Only the function can tell a Node that is not ready yet from one that
		// is not ready any more.
		key := crossplane.Key{Kind: unbounded.KindAllocation, Name: m.Name}
		if o := pl.cluster.Get(key); o != nil && m.Phase == "Joining" && pl.pool.objects.get(key) != nil && !pl.joined[key] {
			pl.joined[key] = true
			pl.cluster.Launch(o)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(pass.Desired), crossplane.Key.Compare) {
		pl.cluster.Serve(key)
	}
}

// renewOfferings keeps the offerings that are valid now from expiring while the
// play runs, as their class's controller would. It returns the last expiry, if
// there are offerings and all have expired.
func renewOfferings(c *ideal.Cluster) (expired time.Time) {
	renewed := text(c.Now.Add(horizon).Format(time.RFC3339))
	valid := false
	for _, o := range c.List(unbounded.KindClass) {
		offerings := slices.Clone(tree.Items(o.Body, "status", "offerings"))
		for i, v := range offerings {
			expires, err := time.Parse(time.RFC3339, tree.Text(v.GetStructValue(), "validUntil"))
			switch {
			case err != nil:
			case expires.After(c.Now):
				offerings[i], valid = structpb.NewStructValue(tree.With(v.GetStructValue(), renewed, "validUntil")), true
			case expires.After(expired):
				expired = expires
			}
		}
		if len(offerings) > 0 {
			c.Put(tree.With(o.Body, tree.List(offerings...), "status", "offerings"))
		}
	}
	if valid {
		return time.Time{}
	}
	return expired
}
