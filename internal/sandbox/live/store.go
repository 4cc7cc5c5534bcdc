package live

import (
	"fmt"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
)

// Get returns a resource, and whether it exists.
func (s *Sandbox) Get(key state.Key) (*state.Resource, bool) { return s.store.Get(key) }

// List returns a kind's selected resources.
func (s *Sandbox) List(kind state.Kind, selector query.Selector) []*state.Resource {
	return s.store.List(kind, selector)
}

// Watch starts a watch.
func (s *Sandbox) Watch(kind state.Kind, o state.WatchOptions) (*state.Watch, error) {
	return s.store.Watch(kind, o)
}

// Create stores a new resource. One of the world's kinds is admitted as an API
// server would admit it, and any other is stored as it is.
func (s *Sandbox) Create(r state.Resource, owner string) (*state.Resource, error) {
	t, simulated := typeOf(r.Key.Kind())
	if !simulated {
		return s.store.Create(r, owner)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, exists := s.store.Get(r.Key); exists {
		return nil, fmt.Errorf("cannot create %s: %w", r.Key, state.ErrExists)
	}
	if owner != "" {
		return nil, refuse("create", r.Key, errOwned)
	}
	if r.Phase != state.Running {
		return nil, refuse("create", r.Key, fmt.Errorf("a new %s must be running", t.kind))
	}
	delete(s.tornDown, r.Key)
	return s.write("create", &r, func() error { return s.apply(t, &r) })
}

// Update replaces a resource. Tearing one of the world's down deletes its
// object, as kubectl would: it goes as soon as it has no finalizers.
func (s *Sandbox) Update(r state.Resource, o state.UpdateOptions) (*state.Resource, error) {
	t, simulated := typeOf(r.Key.Kind())
	if !simulated {
		return s.store.Update(r, o)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old, _ := s.store.Get(r.Key)
	if err := state.CheckUpdate(old, &r, o); err != nil {
		return nil, err
	}
	if r.Phase == old.Phase {
		return s.write("update", &r, func() error { return s.apply(t, &r) })
	}
	if r.Phase == state.Running {
		return nil, refuse("update", r.Key, fmt.Errorf("a %s that is being deleted cannot be brought back", t.kind))
	}
	written, err := s.write("tear down", &r, func() error { return s.world.Delete(t.kind, r.Key.ID) })
	if err != nil {
		return nil, err
	}
	s.tornDown[r.Key] = true
	torn := *written
	torn.Phase = state.TearingDown
	return &torn, nil
}

// Destroy removes a resource that has no finalizers.
func (s *Sandbox) Destroy(key state.Key, owner string) error {
	t, simulated := typeOf(key.Kind())
	if !simulated {
		return s.store.Destroy(key, owner)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old, exists := s.store.Get(key)
	// Clients follow a teardown with Destroy, and expect it to succeed.
	if !exists && s.tornDown[key] {
		delete(s.tornDown, key)
		return nil
	}
	if err := state.CheckDestroy(old, key, owner); err != nil {
		return err
	}
	if err := s.world.Delete(t.kind, key.ID); err != nil {
		return refuse("destroy", key, err)
	}
	return nil
}

func (s *Sandbox) apply(t objectType, r *state.Resource) error {
	body, err := t.object(r)
	if err != nil {
		return err
	}
	return s.world.Apply(body)
}

// write returns the resource as the change left it, before any controller
// answered. A client that took a later version for its own could overwrite that
// answer without a conflict.
func (s *Sandbox) write(verb string, r *state.Resource, change func() error) (*state.Resource, error) {
	watch, err := s.store.Watch(r.Key.Kind(), state.WatchOptions{ID: &r.Key.ID})
	if err != nil {
		return nil, err
	}
	before, err := watch.Poll()
	if err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, refuse(verb, r.Key, err)
	}
	after, err := watch.Poll()
	if err != nil {
		return nil, err
	}
	return append(after, before...)[0].Resource, nil
}

func refuse(verb string, key state.Key, cause error) error {
	return fmt.Errorf("cannot %s %s: %w: %w", verb, key, state.ErrInvalid, cause)
}
