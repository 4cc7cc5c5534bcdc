package state

import (
	"context"
	"fmt"

	"github.com/function-machines/function-machines/internal/query"
)

// WatchOptions say what a watch sees and where it starts. By default, a watch
// on a kind sees only future changes, and a watch on one resource starts with
// its current state. Bootstrap, Tail and From exclude each other.
type WatchOptions struct {
	// ID, if set, watches one resource. Such a watch refuses Bootstrap and
	// label queries, and ignores an ID query and BootstrapBookmark.
	ID *string

	// Selector filters events. An update into the selection is reported as
	// Created, and one out of it as Destroyed.
	Selector query.Selector

	// Bootstrap starts with Created for each resource, then Bootstrapped.
	Bootstrap bool

	// BootstrapBookmark sends Noop, with a bookmark of the starting place.
	BootstrapBookmark bool

	// Tail replays that many changes, as far as the history goes. For a kind
	// they are counted before the selector filters them.
	Tail int

	// From resumes after a bookmarked event.
	From Bookmark
}

func (o WatchOptions) validate() error {
	resuming := !o.From.IsZero()
	switch {
	case o.ID != nil && o.Bootstrap:
		return fmt.Errorf("%w: bootstrapping a watch on one resource", ErrUnsupported)
	case o.ID != nil && len(o.Selector.AnyOf) > 0:
		return fmt.Errorf("%w: a label query in a watch on one resource", ErrUnsupported)
	case o.Tail > 0 && resuming, o.Bootstrap && (o.Tail > 0 || resuming):
		return fmt.Errorf("%w: a watch can bootstrap, tail or resume from a bookmark, but only one of them", ErrInvalid)
	}
	return nil
}

// A Watch is a cursor in a kind's history. The store does not know of it, so
// it cannot hold a writer up and needs no closing. It serves one goroutine.
type Watch struct {
	store    *Store
	kind     *collection
	id       *string
	selector query.Selector

	initial []Event
	next    int64
}

// Watch starts a watch on a kind, or on one resource of it.
func (s *Store) Watch(kind Kind, o WatchOptions) (*Watch, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.collection(kind)
	w := &Watch{store: s, kind: c, id: o.ID, selector: o.Selector, next: c.written}

	switch {
	case !o.From.IsZero():
		if o.From.epoch != c.epoch || o.From.next < 0 || o.From.next <= c.oldestReplayable() || o.From.next > c.written {
			return nil, fmt.Errorf("%w: it is not in the recent history of %s", ErrBookmark, kind.Type)
		}
		w.next = o.From.next
	case o.Tail > 0:
		w.rewind(o.Tail)
	case o.ID != nil:
		current := Event{Type: Created, Resource: c.get(*o.ID)}
		if current.Resource == nil {
			current = Event{Type: Destroyed, Resource: &Resource{Key: kind.Key(*o.ID)}}
		}
		w.initial = []Event{current}
	case o.Bootstrap:
		for _, r := range c.list(o.Selector) {
			w.initial = append(w.initial, Event{Type: Created, Resource: r})
		}
		w.mark(Bootstrapped, kind)
	}
	if o.BootstrapBookmark && o.ID == nil {
		w.mark(Noop, kind)
	}
	return w, nil
}

func (w *Watch) rewind(changes int) {
	for oldest := max(0, w.kind.oldestReplayable()); changes > 0 && w.next > oldest; {
		w.next--
		if w.id == nil || w.kind.change(w.next).id() == *w.id {
			changes--
		}
	}
}

func (w *Watch) mark(t EventType, kind Kind) {
	w.initial = append(w.initial, Event{Type: t, Resource: &Resource{Key: kind.Key("")}, Bookmark: w.bookmark()})
}

func (w *Watch) bookmark() Bookmark {
	return Bookmark{epoch: w.kind.epoch, next: w.next}
}

// Poll returns the events that are ready, if any, without waiting. The initial
// state comes as one batch of its own. A watch that has fallen behind the
// history returns ErrOverrun from then on.
func (w *Watch) Poll() ([]Event, error) {
	w.store.mu.RLock()
	defer w.store.mu.RUnlock()
	return w.poll()
}

// Next is like Poll, but waits for at least one event.
func (w *Watch) Next(ctx context.Context) ([]Event, error) {
	for {
		w.store.mu.Lock()
		events, err := w.poll()
		if w.kind.changed == nil {
			w.kind.changed = make(chan struct{})
		}
		changed := w.kind.changed
		w.store.mu.Unlock()
		if err != nil || len(events) > 0 {
			return events, err
		}

		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (w *Watch) poll() ([]Event, error) {
	if initial := w.initial; initial != nil {
		w.initial = nil
		return initial, nil
	}
	if w.kind.written-w.next > w.kind.capacity {
		return nil, ErrOverrun
	}

	var events []Event
	for w.next < w.kind.written {
		c := w.kind.change(w.next)
		w.next++
		was, is := w.selects(c.before), w.selects(c.after)
		switch {
		case was && is:
			events = append(events, Event{Type: Updated, Resource: c.after, Old: c.before, Bookmark: w.bookmark()})
		case is:
			events = append(events, Event{Type: Created, Resource: c.after, Bookmark: w.bookmark()})
		case was && c.after != nil:
			events = append(events, Event{Type: Destroyed, Resource: c.after, Bookmark: w.bookmark()})
		case was:
			events = append(events, Event{Type: Destroyed, Resource: c.before, Bookmark: w.bookmark()})
		}
	}
	return events, nil
}

func (w *Watch) selects(r *Resource) bool {
	if r == nil {
		return false
	}
	if w.id != nil {
		return r.Key.ID == *w.id
	}
	return w.selector.Matches(r.Key.ID, r.Labels)
}
