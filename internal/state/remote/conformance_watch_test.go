package remote

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
)

// read waits for n events, and returns all that came with them.
func (s subject) read(watch next, n int) []state.Event {
	s.Helper()
	var events []state.Event
	for len(events) < n {
		batch, err := watch()
		s.must(err)
		events = append(events, batch...)
	}
	return events
}

// summarise writes an update of a from version 1 to 2 as "Updated a@2<1", and
// marks an event that has no bookmark with "?".
func summarise(events []state.Event) []string {
	var lines []string
	for _, e := range events {
		line := fmt.Sprintf("%s %s@%d", e.Type, e.Resource.Key.ID, e.Resource.Version)
		if e.Old != nil {
			line += fmt.Sprintf("<%d", e.Old.Version)
		}
		if e.Bookmark.IsZero() {
			line += "?"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestWatch(t *testing.T) {
	cases := map[string]struct {
		reason  string
		options state.WatchOptions
		want    []string
	}{
		"Kind": {
			"By default only what comes later is reported. Destroyed carries the last state.",
			state.WatchOptions{}, []string{"Updated a@3<2", "Updated b@2<1", "Created c@1", "Destroyed a@3", "Destroyed b@2"},
		},
		"Bootstrap": {
			"The contents come in order of ID, then the markers.",
			state.WatchOptions{Bootstrap: true, BootstrapBookmark: true, Selector: query.Selector{ID: regexp.MustCompile("a|b")}},
			[]string{"Created a@2?", "Created b@1?", "Bootstrapped @0", "Noop @0", "Updated a@3<2", "Updated b@2<1", "Destroyed a@3", "Destroyed b@2"},
		},
		"Labels": {
			"Leaving the selection is Destroyed and entering it Created, both with the new state.",
			state.WatchOptions{Bootstrap: true, Selector: where(t, "on")},
			[]string{"Created a@2?", "Bootstrapped @0", "Destroyed a@3", "Created b@2", "Destroyed b@2"},
		},
		"Tail": {
			"The tail is counted before it is filtered.",
			state.WatchOptions{Tail: 2, Selector: query.Selector{ID: regexp.MustCompile("b")}}, []string{"Updated b@2<1", "Destroyed b@2"},
		},
		"LongTail": {
			"A tail ends where the history begins.",
			state.WatchOptions{Tail: 1000, Selector: query.Selector{ID: regexp.MustCompile("b")}}, []string{"Created b@1", "Updated b@2<1", "Destroyed b@2"},
		},
		"One": {
			"A watch on one resource starts with its state, and ignores options that are for kinds.",
			state.WatchOptions{ID: new("a"), BootstrapBookmark: true, Selector: query.Selector{ID: regexp.MustCompile("x")}},
			[]string{"Created a@2?", "Updated a@3<2", "Destroyed a@3"},
		},
		"OneMissing": {
			"One that does not exist yet starts with a tombstone.",
			state.WatchOptions{ID: new("c")}, []string{"Destroyed c@0?", "Created c@1"},
		},
		"OneTail": {
			"Its tail counts its own changes, and takes the place of its state.",
			state.WatchOptions{ID: new("b"), Tail: 1}, []string{"Created b@1", "Updated b@2<1", "Destroyed b@2"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(s subject) {
				s.put(thing("b"))
				s.put(thing("a"))
				s.put(thing("a", "on", ""))
				watch, err := s.watch(things, tc.options)
				s.must(err)
				s.put(state.Resource{Key: state.Key{Namespace: "other", Type: things.Type, ID: "a"}})
				s.put(thing("a"))
				s.put(thing("b", "on", ""))
				s.put(thing("c"))
				s.must(errors.Join(s.destroy(things.Key("a"), ""), s.destroy(things.Key("b"), "")))

				if diff := cmp.Diff(tc.want, summarise(s.read(watch, len(tc.want)))); diff != "" {
					s.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
				}
			})
		})
	}
}

func (s subject) bookmark(kind state.Kind) state.Bookmark {
	s.Helper()
	watch, err := s.watch(kind, state.WatchOptions{BootstrapBookmark: true})
	s.must(err)
	return s.read(watch, 1)[0].Bookmark
}

func TestWatchResumes(t *testing.T) {
	onBoth(t, func(s subject) {
		from := s.bookmark(things)
		for _, id := range []string{"a", "b", "c"} {
			s.put(thing(id))
		}
		for want := []string{"Created a@1", "Created b@1", "Created c@1"}; len(want) > 0; want = want[1:] {
			watch, err := s.watch(things, state.WatchOptions{From: from})
			s.must(err)
			events := s.read(watch, len(want))
			if diff := cmp.Diff(want, summarise(events)); diff != "" {
				s.Fatalf("A watch resumes after its bookmark, that of an empty kind included: -want, +got:\n%s", diff)
			}
			from = events[0].Bookmark
		}
	})
}

func TestBookmarkLastsForNinetyFiveEvents(t *testing.T) {
	onBoth(t, func(s subject) {
		s.put(thing("a"))
		from := s.bookmark(things)
		for range 94 {
			s.put(thing("a"))
		}
		_, err := s.watch(things, state.WatchOptions{From: from})
		s.must(err)
		s.put(thing("a"))
		if _, err := s.watch(things, state.WatchOptions{From: from}); !errors.Is(err, state.ErrBookmark) {
			s.Errorf("want %v, got %v", state.ErrBookmark, err)
		}
	})
}

func TestRefusedWatches(t *testing.T) {
	onBoth(t, func(s subject) {
		valid := s.bookmark(things)
		wire := valid.Bytes()
		wire[len(wire)-1]++
		future, err := state.ParseBookmark(wire)
		s.must(err)
		earlier, err := newStore().Watch(things, state.WatchOptions{BootstrapBookmark: true})
		s.must(err)

		cases := map[string]struct {
			options state.WatchOptions
			want    error
		}{
			"BootstrapOne":       {state.WatchOptions{ID: new("a"), Bootstrap: true}, state.ErrUnsupported},
			"LabelsOnOne":        {state.WatchOptions{ID: new("a"), Selector: where(t, "on")}, state.ErrUnsupported},
			"BootstrapAndTail":   {state.WatchOptions{Bootstrap: true, Tail: 1}, state.ErrInvalid},
			"BootstrapAndResume": {state.WatchOptions{Bootstrap: true, From: valid}, state.ErrInvalid},
			"TailAndResume":      {state.WatchOptions{Tail: 1, From: valid}, state.ErrInvalid},
			"FutureBookmark":     {state.WatchOptions{From: future}, state.ErrBookmark},
			"OtherKindsBookmark": {state.WatchOptions{From: s.bookmark(state.Namespaces)}, state.ErrBookmark},
			"BeforeARestart":     {state.WatchOptions{From: s.read(earlier.Poll, 1)[0].Bookmark}, state.ErrBookmark},
		}
		for name, tc := range cases {
			if _, err := s.watch(things, tc.options); !errors.Is(err, tc.want) {
				s.Errorf("%s: want %v, got %v", name, tc.want, err)
			}
		}
	})
}

// The writes here are several times what the history and gRPC's buffers hold
// together. They would never finish if a watcher could hold them up.
func TestSlowWatcherBlocksNobody(t *testing.T) {
	const writes = 500
	onBoth(t, func(s subject) {
		slow, err := s.watch(things, state.WatchOptions{})
		s.must(err)
		quick, err := s.watch(things, state.WatchOptions{})
		s.must(err)

		r := thing("a")
		r.Spec = state.Encoded{Proto: make([]byte, 8<<10)}
		for version := uint64(1); version <= writes; version++ {
			s.put(r)
			if got := s.read(quick, 1)[0].Resource.Version; got != version {
				s.Fatalf("the quick watcher saw version %d, want %d", got, version)
			}
		}

		for seen := uint64(0); ; {
			events, err := slow()
			if errors.Is(err, state.ErrOverrun) {
				return
			}
			s.must(err)
			for _, e := range events {
				if seen++; e.Resource.Version != seen || seen == writes {
					s.Fatalf("the slow watcher's event %d is version %d; want no gap, and then an overrun", seen, e.Resource.Version)
				}
			}
		}
	})
}
