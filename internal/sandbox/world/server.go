package world

import (
	"errors"
	"fmt"
	"reflect"

	"google.golang.org/protobuf/types/known/structpb"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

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
		return s.put(body)
	}
	return s.write(body, s.store.Create)
}

func (s server) Update(body *structpb.Struct) error {
	if tree.Text(body, "apiVersion") == PoolAPIVersion {
		return s.put(body)
	}
	// An update cannot change the status, which is the greater part of an object.
	return s.write(tree.With(body, nil, "status"), s.store.Update)
}

func (s server) UpdateStatus(body *structpb.Struct) error { return s.put(body) }

// put stores the whole of an object of one of the project's own kinds.
func (s server) put(body *structpb.Struct) error {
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
