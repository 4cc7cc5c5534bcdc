package world

import (
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/tree"
)

// The type of the pool.
const (
	PoolKind       = "MachinePool"
	PoolAPIVersion = v1beta1.Group + "/v1alpha1"
)

// PoolState is where the COSI store keeps the pool. Its spec is the whole object.
var PoolState = state.Kind{Namespace: cluster.StateNamespace, Type: "MachinePools." + v1beta1.Group}

// NewPool returns a MachinePool.
func NewPool(name string, spec *structpb.Struct) *structpb.Struct {
	pool := tree.Texts("apiVersion", PoolAPIVersion, "kind", PoolKind).GetStructValue()
	pool.Fields["metadata"] = tree.Texts("name", name)
	pool.Fields["spec"] = structpb.NewStructValue(spec)
	return pool
}

func (w *World) createPool(body *structpb.Struct) error {
	return w.putPool(w.created(body))
}

// created gives a new object what the API server does.
func (w *World) created(body *structpb.Struct) *structpb.Struct {
	stamp := tree.Texts("uid", string(w.store.NewUID()), "creationTimestamp", w.now.Format(time.RFC3339)).GetStructValue()
	return tree.With(body, structpb.NewStructValue(tree.Patch(tree.Sub(body, "metadata"), stamp)), "metadata")
}

// define installs the definition of one of the project's kinds.
func (w *World) define(apiVersion, kind, plural string) {
	body := tree.With(tree.Texts("apiVersion", apiVersion, "kind", kind).GetStructValue(), tree.Texts("name", plural+"."+v1beta1.Group, "uid", plural), "metadata")
	o := crossplane.NewObject(tree.With(body, tree.List(tree.Texts("type", "Established", "status", api.True)), "status", "conditions"))
	w.crossplane.Observe(w.now, o.Key, o)
}

// putPool stores a version of the pool.
func (w *World) putPool(body *structpb.Struct) error {
	old := w.Pool()
	if tree.Equal(old, body) {
		return nil
	}
	w.pool = w.stamp(old, body)
	meta := tree.Sub(w.pool.Body, "metadata")
	w.crossplane.Observe(w.now, w.pool.Key, w.pool)

	r := state.Resource{Key: PoolState.Key(w.pool.Name), Labels: texts(meta, "labels"), Annotations: texts(meta, "annotations"), Spec: w.pool.Body}
	var err error
	if stored, ok := w.State().Get(r.Key); ok {
		r.Version = stored.Version
		_, err = w.State().Update(r, state.UpdateOptions{})
	} else {
		_, err = w.State().Create(r, "")
	}
	return err
}

// stamp gives a composite its next version, and if its spec has changed its next generation.
func (w *World) stamp(old, body *structpb.Struct) *crossplane.Object {
	w.version++
	meta := tree.With(tree.Sub(body, "metadata"), structpb.NewStringValue(strconv.Itoa(w.version)), "resourceVersion")
	if !tree.Same(tree.Get(old, "spec"), tree.Get(body, "spec")) {
		w.changed = w.now
		meta = tree.With(meta, structpb.NewNumberValue(tree.Get(old, "metadata", "generation").GetNumberValue()+1), "generation")
	}
	return crossplane.NewObject(tree.With(body, structpb.NewStructValue(meta), "metadata"))
}

func texts(s *structpb.Struct, name string) map[string]string {
	fields := tree.Sub(s, name).GetFields()
	if len(fields) == 0 {
		return nil
	}
	out := make(map[string]string, len(fields))
	for k, v := range fields {
		out[k] = v.GetStringValue()
	}
	return out
}
