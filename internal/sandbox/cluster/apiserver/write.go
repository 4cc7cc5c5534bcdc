package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

const fieldManager = "machines-sandbox"

// request calls the API server about the object with that key, and returns its
// answer as an object.
func (c *Cluster) request(kind api.Kind, key string, call func(context.Context, dynamic.ResourceInterface, string) (*unstructured.Unstructured, error)) (api.Object, error) {
	namespace, name, namespaced := strings.Cut(key, "/")
	if !namespaced {
		namespace, name = "", key
	}
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	u, err := call(ctx, c.client.Resource(kind.Resource()).Namespace(namespace), name)
	if err != nil {
		return nil, err
	}
	return decode(kind, u)
}

func (c *Cluster) fetch(kind api.Kind, key string) (api.Object, error) {
	return c.request(kind, key, func(ctx context.Context, r dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
		return r.Get(ctx, name, metav1.GetOptions{})
	})
}

// Create implements cluster.Cluster.
func (c *Cluster) Create(o api.Object) (api.Object, error) {
	o = api.Clone(o)
	o.Meta().ResourceVersion, o.Meta().UID = "", ""
	text, err := json.Marshal(o)
	u := &unstructured.Unstructured{}
	if err = errors.Join(err, u.UnmarshalJSON(text)); err != nil {
		return nil, err
	}
	created, err := c.request(o.KindOf(), api.Key(o), func(ctx context.Context, r dynamic.ResourceInterface, _ string) (*unstructured.Unstructured, error) {
		return r.Create(ctx, u, metav1.CreateOptions{FieldManager: fieldManager})
	})
	if err != nil {
		return nil, err
	}
	return c.store(created), nil
}

// Update implements cluster.Cluster.
func (c *Cluster) Update(o api.Object) (api.Object, error) {
	return c.patch(o, func(o api.Object) any {
		m, part := o.Meta(), "spec"
		if o.KindOf() == api.KindConfigMap || o.KindOf() == api.KindSecret {
			part = "data"
		}
		spec, _ := api.Parts(o)
		return map[string]any{
			"metadata": metav1.ObjectMeta{Labels: m.Labels, Annotations: m.Annotations, Finalizers: m.Finalizers, OwnerReferences: m.OwnerReferences},
			part:       spec,
		}
	})
}

// UpdateStatus implements cluster.Cluster.
func (c *Cluster) UpdateStatus(o api.Object) (api.Object, error) {
	return c.patch(o, func(o api.Object) any {
		_, status := api.Parts(o)
		return map[string]any{"metadata": struct{}{}, "status": status}
	}, "status")
}

// patch sends only what differs in one view of an object. The sandbox's types
// leave fields out, which a whole update would erase.
func (c *Cluster) patch(o api.Object, view func(api.Object) any, subresource ...string) (api.Object, error) {
	kind, key, expected := o.KindOf(), api.Key(o), o.Meta().ResourceVersion
	old := c.Get(kind, key)
	if old == nil || old.Meta().ResourceVersion != expected {
		var err error
		if old, err = c.fetch(kind, key); err != nil {
			return nil, err
		}
		old = c.store(old)
	}
	if expected != "" && expected != old.Meta().ResourceVersion {
		return nil, kerrors.NewConflict(kind.Resource().GroupResource(), o.Meta().Name, errors.New("the object has been modified"))
	}

	before, err1 := json.Marshal(view(old))
	after, err2 := json.Marshal(view(o))
	difference, err3 := jsonpatch.CreateMergePatch(before, after)
	if err := errors.Join(err1, err2, err3); err != nil || string(difference) == "{}" {
		return old, err
	}
	if expected != "" {
		var err error
		if difference, err = jsonpatch.MergeMergePatches(difference, []byte(`{"metadata":{"resourceVersion":"`+expected+`"}}`)); err != nil {
			return nil, err
		}
	}
	patched, err := c.request(kind, key, func(ctx context.Context, r dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
		return r.Patch(ctx, name, types.MergePatchType, difference, metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
	})
	if err != nil {
		return nil, err
	}
	if len(subresource) == 0 && patched.Meta().DeletionTimestamp != nil && len(o.Meta().Finalizers) == 0 {
		c.remove(patched, true)
		return patched, nil
	}
	return c.store(patched), nil
}

// Delete implements cluster.Cluster.
func (c *Cluster) Delete(kind api.Kind, key string) error {
	old, deleted := c.Get(kind, key), false
	left, err := c.request(kind, key, func(ctx context.Context, r dynamic.ResourceInterface, name string) (*unstructured.Unstructured, error) {
		if err := r.Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil {
			return nil, err
		}
		deleted = true
		return r.Get(ctx, name, metav1.GetOptions{})
	})
	switch {
	case err == nil:
		c.store(left)
	case kerrors.IsNotFound(err) && old != nil:
		c.remove(old, true)
	}
	if deleted && kerrors.IsNotFound(err) {
		return nil
	}
	return err
}

var _ cluster.Cluster = (*Cluster)(nil)
