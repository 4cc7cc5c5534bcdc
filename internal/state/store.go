package state

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/function-machines/function-machines/internal/query"
)

// Options configure a store. The zero value gives COSI's defaults.
type Options struct {
	// Now stamps resources. The default is time.Now.
	Now func() time.Time

	// History is how many events of each kind are kept for watches. The
	// default, which is also the least, is 100.
	History int
}

// A Store holds resources. It is safe for concurrent use, runs no goroutine
// and needs no closing.
type Store struct {
	now     func() time.Time
	history int

	mu    sync.RWMutex
	kinds map[Kind]*collection
}

// New returns a store that holds only the meta namespace.
func New(o Options) *Store {
	s := &Store{now: o.Now, history: max(o.History, defaultHistory), kinds: map[Kind]*collection{}}
	if s.now == nil {
		s.now = time.Now
	}
	s.describeSelf()
	return s
}

// Get returns a resource, and whether it exists.
func (s *Store) Get(key Key) (*Resource, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	r := s.kinds[key.Kind()].get(key.ID)
	return r, r != nil
}

// List returns the kind's selected resources, sorted bytewise by ID. The slice
// is the caller's own.
func (s *Store) List(kind Kind, selector query.Selector) []*Resource {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.kinds[kind].list(selector)
}

// Revision counts the writes to a kind, so that a reader can tell cheaply
// whether anything has changed.
func (s *Store) Revision(kind Kind) int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if c := s.kinds[kind]; c != nil {
		return c.written
	}
	return 0
}

// Create stores a new resource at version 1 for the given owner, and returns it.
func (s *Store) Create(r Resource, owner string) (*Resource, error) {
	if r.Owner != "" && r.Owner != owner {
		return nil, fmt.Errorf("cannot create %s: %w: its metadata names the owner %q, the options %q", r.Key, ErrInvalid, r.Owner, owner)
	}
	r.Owner = owner
	r.Finalizers = unique(r.Finalizers)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kinds[r.Key.Kind()].get(r.Key.ID) != nil {
		return nil, fmt.Errorf("cannot create %s: %w", r.Key, ErrExists)
	}
	s.insert(&r)
	return &r, nil
}

// UpdateOptions are what a writer expects of the stored resource.
type UpdateOptions struct {
	Owner string

	// ExpectedPhase, if nil, accepts either phase.
	ExpectedPhase *Phase
}

// Update replaces a resource, which must carry the stored version, and returns
// it with the next version. Only Created is kept: the owner, the phase and the
// finalizers are replaced like the rest.
func (s *Store) Update(r Resource, o UpdateOptions) (*Resource, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.kinds[r.Key.Kind()]
	old := c.get(r.Key.ID)
	if err := CheckUpdate(old, &r, o); err != nil {
		return nil, err
	}

	r.Version++
	r.Created = old.Created
	r.Updated = s.now()
	r.Finalizers = unique(r.Finalizers)
	c.replace(&r)
	return &r, nil
}

// CheckUpdate returns the error that Update would, given what is stored, if anything.
func CheckUpdate(old, r *Resource, o UpdateOptions) error {
	if err := checkOwner(old, o.Owner); err != nil {
		return fmt.Errorf("cannot update %s: %w", r.Key, err)
	}
	if r.Version != old.Version {
		return fmt.Errorf("cannot update %s: %w: it is at version %d, not %d", r.Key, ErrVersion, old.Version, r.Version)
	}
	if o.ExpectedPhase != nil && *o.ExpectedPhase != old.Phase {
		return fmt.Errorf("cannot update %s: %w: it is %s, not %s", r.Key, ErrPhase, old.Phase, *o.ExpectedPhase)
	}
	return nil
}

// Destroy removes a resource that has no finalizers. It need not be tearing down.
func (s *Store) Destroy(key Key, owner string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.kinds[key.Kind()]
	if err := CheckDestroy(c.get(key.ID), key, owner); err != nil {
		return err
	}
	c.remove(key.ID)
	return nil
}

// CheckDestroy returns the error that Destroy would, given what is stored, if anything.
func CheckDestroy(old *Resource, key Key, owner string) error {
	if err := checkOwner(old, owner); err != nil {
		return fmt.Errorf("cannot destroy %s: %w", key, err)
	}
	if len(old.Finalizers) > 0 {
		return fmt.Errorf("cannot destroy %s: %w: %q", key, ErrFinalizers, old.Finalizers)
	}
	return nil
}

func (s *Store) insert(r *Resource) {
	r.Version = 1
	r.Created = s.now()
	s.collection(r.Key.Kind()).insert(r)
}

// collection returns the kind's collection, and makes it if need be.
func (s *Store) collection(kind Kind) *collection {
	c := s.kinds[kind]
	if c == nil {
		c = newCollection(s.history)
		s.kinds[kind] = c
	}
	return c
}

func checkOwner(stored *Resource, owner string) error {
	if stored == nil {
		return ErrNotFound
	}
	if stored.Owner != owner {
		return fmt.Errorf("%w: it belongs to %q, not %q", ErrOwner, stored.Owner, owner)
	}
	return nil
}

// unique drops repeats and keeps the order.
func unique(names []string) []string {
	if len(names) < 2 {
		return names
	}
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}
