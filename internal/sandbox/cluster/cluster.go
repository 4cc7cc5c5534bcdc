// Package cluster is what the sandbox's controllers need of an API server, and
// an implementation of it on a COSI store. Package apiserver has the other
// implementation, and package clustertest the suite that both pass.
package cluster

import (
	"sync"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// A Cluster holds objects with the semantics of a Kubernetes API server.
//
// Objects are immutable, so an unchanged object is the same pointer each time.
// A write keeps the maps and slices of its argument. Reads see the caller's own
// writes. Errors are those of k8s.io/apimachinery/pkg/api/errors.
type Cluster interface {
	// Get returns the object with that api.Key, or nil.
	Get(kind api.Kind, key string) api.Object
	// List returns the objects of a kind, sorted by key. The slice is shared.
	List(kind api.Kind) []api.Object
	// Create stores a new object. Only a Node is created with its status.
	Create(o api.Object) (api.Object, error)
	// Update replaces all but the status. A resource version, if o has one, must
	// be current. A write that changes nothing returns the stored object.
	// Removing the last finalizer of an object that is being deleted removes it.
	Update(o api.Object) (api.Object, error)
	// UpdateStatus is Update for the status alone.
	UpdateStatus(o api.Object) (api.Object, error)
	// Delete removes an object, or marks it as being deleted if it has finalizers.
	Delete(kind api.Kind, key string) error
	// Watch returns a feed of the objects that exist, as creations, and of every
	// later change.
	Watch() *Feed
}

// Get returns the object of type T with that key, or nil.
func Get[T api.Object](c Cluster, key string) T {
	var o T
	o, _ = c.Get(o.KindOf(), key).(T)
	return o
}

// List returns the objects of type T, sorted by key, in a slice of its own.
func List[T api.Object](c Cluster) []T {
	var zero T
	all := c.List(zero.KindOf())
	out := make([]T, len(all))
	for i, o := range all {
		out[i], _ = o.(T)
	}
	return out
}

// Create is Cluster.Create for a known type.
func Create[T api.Object](c Cluster, o T) (T, error) { return typed[T](c.Create(o)) }

// Update is Cluster.Update for a known type.
func Update[T api.Object](c Cluster, o T) (T, error) { return typed[T](c.Update(o)) }

// UpdateStatus is Cluster.UpdateStatus for a known type.
func UpdateStatus[T api.Object](c Cluster, o T) (T, error) { return typed[T](c.UpdateStatus(o)) }

func typed[T api.Object](o api.Object, err error) (T, error) {
	t, _ := o.(T)
	return t, err
}

// A Change is one write. Old is nil for a creation, and New for a removal.
type Change struct{ Old, New api.Object }

// Object returns the last known state of what changed.
func (c Change) Object() api.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// A Feed collects changes, in order, until its one reader drains them.
type Feed struct {
	mu             sync.Mutex
	pending, spare []Change
}

// Push adds a change. It is for implementations of Cluster.
func (f *Feed) Push(c Change) {
	f.mu.Lock()
	f.pending = append(f.pending, c)
	f.mu.Unlock()
}

// Drain returns the changes since the last call. The slice is valid until the
// next.
func (f *Feed) Drain() []Change {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.pending) == 0 {
		return nil
	}
	f.pending, f.spare = f.spare[:0], f.pending
	return f.spare
}
