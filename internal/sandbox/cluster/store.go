package cluster

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/state"
)

// A Store is a Cluster on a COSI store. Each object is the spec of one
// resource, whose labels, annotations and finalizers are the object's, and
// which is tearing down while the object is being deleted.
//
// A Store serves one goroutine, and equal seeds give equal UIDs. Others may
// read its resources meanwhile, but must write them through the Store.
type Store struct {
	state   *state.Store
	now     func() time.Time
	uids    *rand.PCG
	version uint64
	tables  [api.NumKinds]table
	feeds   []*Feed
}

// A table indexes the resources of one kind as the Store last wrote them.
type table struct {
	rows map[string]*state.Resource
	// sorted is nil when it has to be built again.
	sorted []api.Object
}

// NewStore returns a Cluster that keeps its objects in s.
func NewStore(s *state.Store, now func() time.Time, seed uint64) *Store {
	store := &Store{state: s, now: now, uids: rand.NewPCG(seed, 1)}
	for k := range store.tables {
		store.tables[k].rows = map[string]*state.Resource{}
	}
	return store
}

// State returns the COSI store underneath.
func (s *Store) State() *state.Store { return s.state }

// NewUID returns a UID that no object of this store has.
func (s *Store) NewUID() types.UID {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:8], s.uids.Uint64())
	binary.BigEndian.PutUint64(raw[8:], s.uids.Uint64())
	h := hex.EncodeToString(raw[:])
	return types.UID(h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:])
}

func objectOf(r *state.Resource) api.Object {
	if r == nil {
		return nil
	}
	o, _ := r.Spec.(api.Object)
	return o
}

// Get implements Cluster.
func (s *Store) Get(kind api.Kind, key string) api.Object { return objectOf(s.tables[kind].rows[key]) }

// List implements Cluster.
func (s *Store) List(kind api.Kind) []api.Object {
	t := &s.tables[kind]
	if t.sorted == nil {
		t.sorted = make([]api.Object, 0, len(t.rows))
		for _, key := range slices.Sorted(maps.Keys(t.rows)) {
			t.sorted = append(t.sorted, objectOf(t.rows[key]))
		}
	}
	return t.sorted
}

// Watch implements Cluster.
func (s *Store) Watch() *Feed {
	f := &Feed{}
	for kind := range api.NumKinds {
		for _, o := range s.List(kind) {
			f.Push(Change{New: o})
		}
	}
	s.feeds = append(s.feeds, f)
	return f
}

// Create implements Cluster.
func (s *Store) Create(o api.Object) (api.Object, error) {
	o = api.Clone(o)
	setDefaults(o)
	if err := validate(nil, o); err != nil {
		return nil, err
	}
	if s.Get(o.KindOf(), api.Key(o)) != nil {
		return nil, kerrors.NewAlreadyExists(o.KindOf().Resource().GroupResource(), o.Meta().Name)
	}
	m := o.Meta()
	m.UID, m.Generation, m.CreationTimestamp, m.DeletionTimestamp = s.NewUID(), 1, *api.Time(s.now()), nil
	if _, status := api.Parts(o); status != nil && o.KindOf() != api.KindNode {
		reflect.ValueOf(status).Elem().SetZero()
	}
	return s.put(nil, o)
}

// Update implements Cluster.
func (s *Store) Update(o api.Object) (api.Object, error) {
	old, err := s.current(o)
	if err != nil {
		return nil, err
	}
	o = api.Clone(o)
	setDefaults(o)
	copyStatus(o, old)
	m, was := o.Meta(), old.Meta()
	m.UID, m.Generation, m.CreationTimestamp, m.DeletionTimestamp = was.UID, was.Generation, was.CreationTimestamp, was.DeletionTimestamp

	spec, _ := api.Parts(o)
	oldSpec, _ := api.Parts(old)
	if !same(spec, oldSpec) {
		m.Generation++
	} else if maps.Equal(m.Labels, was.Labels) && maps.Equal(m.Annotations, was.Annotations) &&
		slices.Equal(m.Finalizers, was.Finalizers) && same(m.OwnerReferences, was.OwnerReferences) {
		return old, nil
	}
	if err := validate(old, o); err != nil {
		return nil, err
	}
	if o, err = s.put(old, o); err != nil || m.DeletionTimestamp == nil || len(m.Finalizers) > 0 {
		return o, err
	}
	return o, s.destroy(o)
}

// UpdateStatus implements Cluster.
func (s *Store) UpdateStatus(o api.Object) (api.Object, error) {
	old, err := s.current(o)
	if err != nil {
		return nil, err
	}
	_, status := api.Parts(o)
	if _, oldStatus := api.Parts(old); reflect.DeepEqual(status, oldStatus) {
		return old, nil
	}
	next := api.Clone(old)
	copyStatus(next, o)
	if err := validateStatus(old, next); err != nil {
		return nil, err
	}
	return s.put(old, next)
}

// Delete implements Cluster.
func (s *Store) Delete(kind api.Kind, key string) error {
	old := s.Get(kind, key)
	switch {
	case old == nil:
		return kerrors.NewNotFound(kind.Resource().GroupResource(), key)
	case len(old.Meta().Finalizers) == 0:
		return s.destroy(old)
	case old.Meta().DeletionTimestamp != nil:
		return nil
	}
	o := api.Clone(old)
	o.Meta().DeletionTimestamp = api.Time(s.now())
	o.Meta().Generation++
	_, err := s.put(old, o)
	return err
}

// current returns the stored object that a write of o would replace.
func (s *Store) current(o api.Object) (api.Object, error) {
	old, m := s.Get(o.KindOf(), api.Key(o)), o.Meta()
	if old == nil {
		return nil, kerrors.NewNotFound(o.KindOf().Resource().GroupResource(), m.Name)
	}
	if m.ResourceVersion != "" && m.ResourceVersion != old.Meta().ResourceVersion {
		return nil, conflict(o, errors.New("the object has been modified"))
	}
	return old, nil
}

// put stamps o, which must be the Store's own copy, and writes it over old.
func (s *Store) put(old, o api.Object) (api.Object, error) {
	kind, key, m := o.KindOf(), api.Key(o), o.Meta()
	s.version++
	m.ResourceVersion = strconv.FormatUint(s.version, 10)

	t := &s.tables[kind]
	r := state.Resource{Key: StateKind(kind).Key(key), Labels: m.Labels, Annotations: m.Annotations, Finalizers: m.Finalizers, Spec: o}
	if m.DeletionTimestamp != nil {
		r.Phase = state.TearingDown
	}
	var stored *state.Resource
	var err error
	if row := t.rows[key]; row == nil {
		r.Updated = s.now()
		stored, err = s.state.Create(r, "")
	} else {
		r.Version = row.Version
		stored, err = s.state.Update(r, state.UpdateOptions{})
	}
	if err != nil {
		return nil, conflict(o, err)
	}
	t.rows[key] = stored
	s.changed(t, Change{Old: old, New: o})
	return o, nil
}

func (s *Store) destroy(o api.Object) error {
	t, key := &s.tables[o.KindOf()], api.Key(o)
	if err := s.state.Destroy(StateKind(o.KindOf()).Key(key), ""); err != nil && !errors.Is(err, state.ErrNotFound) {
		return conflict(o, err)
	}
	delete(t.rows, key)
	s.changed(t, Change{Old: o})
	return nil
}

func (s *Store) changed(t *table, c Change) {
	t.sorted = nil
	for _, f := range s.feeds {
		f.Push(c)
	}
}

func conflict(o api.Object, err error) error {
	return kerrors.NewConflict(o.KindOf().Resource().GroupResource(), o.Meta().Name, err)
}

func copyStatus(to, from api.Object) {
	_, dst := api.Parts(to)
	if _, src := api.Parts(from); src != nil {
		reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(src).Elem())
	}
}

// same compares as JSON would, where empty and absent are alike. The strict
// comparison goes first because it skips shared maps and slices.
func same(a, b any) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
