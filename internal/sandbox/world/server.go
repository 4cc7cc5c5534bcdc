package world

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/structs"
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

// forward tells Crossplane what has changed in the cluster, and reports whether
// any of it concerns a machine.
func (w *World) forward() (stirred bool) {
	changes := w.feed.Drain()
	for _, c := range changes {
		o := c.Object()
		switch kind := o.KindOf(); kind {
		case api.KindAllocation, api.KindNode, api.KindJob:
			stirred = true
		case api.KindOperation:
			// Only Unbounded sees those that launch and release a host.
			if op, _ := o.(*api.MachineOperation); op.Spec.OperationKind.ForAllocation() {
				w.stale = true
				continue
			}
			stirred = true
		case api.KindClass, api.KindCredential:
		default:
			continue
		}
		key := crossplane.Key{Kind: o.KindOf().String(), Namespace: o.Meta().Namespace, Name: o.Meta().Name}
		// Versions that lasted no time would reach a cache together.
		if c.New != w.store.Get(o.KindOf(), api.Key(o)) {
			continue
		}
		w.crossplane.Observe(w.now, key, encode(c.New, w.crossplane.Get(key)))
	}
	if stirred {
		w.stale, w.changed = true, w.now
	}
	return stirred
}

// encode returns an object as Crossplane sees it. It shares the spec of the
// previous version, which seldom changes and is slow to convert.
func encode(o api.Object, previous *crossplane.Object) *crossplane.Object {
	if o == nil {
		return nil
	}
	var body *structpb.Struct
	if old := source(previous); old != nil && old.Meta().UID == o.Meta().UID && old.Meta().Generation == o.Meta().Generation {
		body = tree.With(previous.Body, structpb.NewStructValue(structs.Encode(o.Meta())), "metadata")
		_, was := api.Parts(old)
		if _, status := api.Parts(o); !reflect.DeepEqual(was, status) {
			body = tree.With(body, structpb.NewStructValue(structs.Encode(status)), "status")
		}
	} else {
		body = structs.Encode(o)
	}
	out := crossplane.NewObject(body)
	out.Source = o
	return out
}

func source(o *crossplane.Object) api.Object {
	if o == nil {
		return nil
	}
	typed, _ := o.Source.(api.Object)
	return typed
}

func decode(body *structpb.Struct) (api.Object, error) {
	kind, ok := api.KindFor(tree.Text(body, "apiVersion"), tree.Text(body, "kind"))
	if !ok {
		return nil, fmt.Errorf("the sandbox has no kind %q in %q", tree.Text(body, "kind"), tree.Text(body, "apiVersion"))
	}
	o := kind.New()
	if errs := structs.DecodeStrict(body, o, nil); len(errs) > 0 {
		return nil, fmt.Errorf("%w: %w", crossplane.ErrInvalid, errs.ToAggregate())
	}
	return o, nil
}

// A server is the API server as Crossplane uses it.
type server struct{ *World }

func (s server) Create(body *structpb.Struct) error {
	if tree.Text(body, "apiVersion") == PoolAPIVersion {
		return s.UpdateStatus(body)
	}
	return s.write(body, s.store.Create)
}

func (s server) Update(body *structpb.Struct) error {
	if tree.Text(body, "apiVersion") == PoolAPIVersion {
		return s.UpdateStatus(body)
	}
	// An update cannot change the status, which is the greater part of an object.
	return s.write(tree.With(body, nil, "status"), s.store.Update)
}

func (s server) UpdateStatus(body *structpb.Struct) error {
	switch {
	case tree.Text(body, "kind") == kindDemand:
		s.writeDemand(body)
	case s.team == nil:
		return s.putPool(body)
	default:
		s.putComposite(body)
	}
	return nil
}

func (s server) Delete(key crossplane.Key) error {
	if key.Kind == PoolKind || key.Kind == kindDemand {
		s.crossplane.Observe(s.now, key, nil)
		return nil
	}
	defer s.forward()
	o := source(s.crossplane.Get(key))
	return s.store.Delete(o.KindOf(), api.Key(o))
}

func (s server) write(body *structpb.Struct, send func(api.Object) (api.Object, error)) error {
	defer s.forward()
	o, err := decode(body)
	if err != nil {
		return err
	}
	if _, err = send(o); kerrors.IsInvalid(err) {
		return fmt.Errorf("%w: %w", crossplane.ErrInvalid, err)
	}
	if kerrors.IsConflict(err) {
		return errors.Join(crossplane.ErrConflict, err)
	}
	return err
}
