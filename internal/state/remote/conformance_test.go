package remote

import (
	"errors"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
)

func TestLifeOfAResource(t *testing.T) {
	onBoth(t, func(s subject) {
		check := func(step string, want state.Resource, got *state.Resource, err error) {
			s.Helper()
			s.must(err)
			stored, err := s.get(want.Key)
			s.must(err)
			for _, r := range []*state.Resource{got, stored} {
				if diff := cmp.Diff(&want, r, cmpopts.EquateEmpty()); diff != "" {
					s.Errorf("%s: -want, +got:\n%s", step, diff)
				}
			}
		}
		earlier := noon.Add(-time.Hour)
		sent := state.Resource{
			Key: things.Key("a"), Version: 7, Created: earlier, Updated: earlier, Finalizers: []string{"x", "y", "x"},
			Labels: map[string]string{"l": "1"}, Annotations: map[string]string{"n": "2"},
			Spec: state.Encoded{Proto: []byte{0xff, 0}, YAML: "not: [yaml"},
		}
		want := sent
		want.Version, want.Created, want.Owner, want.Finalizers = 1, noon, "me", []string{"x", "y"}
		got, err := s.create(sent, "me")
		check("Create sets the version, the owner and created, and keeps the spec untouched", want, got, err)

		got, err = s.update(want, state.UpdateOptions{Owner: "me", ExpectedPhase: new(state.Running)})
		want.Version, want.Updated = 2, noon
		check("Update counts even when nothing differs", want, got, err)

		sent = state.Resource{Key: sent.Key, Version: 2, Owner: "you", Phase: state.TearingDown, Created: earlier, Spec: state.Encoded{}}
		got, err = s.update(sent, state.UpdateOptions{Owner: "me"})
		sent.Version, sent.Created, sent.Updated = 3, noon, noon
		check("Update replaces all but created", sent, got, err)

		s.must(s.destroy(sent.Key, "you"))
		if _, err := s.get(sent.Key); !errors.Is(err, state.ErrNotFound) {
			s.Errorf("Get after Destroy: %v", err)
		}
	})
}

func TestRefusedWrites(t *testing.T) {
	update := func(id, owner string, version uint64, phase state.Phase) func(subject) error {
		return func(s subject) error {
			r := thing(id)
			r.Version = version
			_, err := s.update(r, state.UpdateOptions{Owner: owner, ExpectedPhase: &phase})
			return err
		}
	}
	create := func(id, inMetadata string) func(subject) error {
		return func(s subject) error {
			r := thing(id)
			r.Owner = inMetadata
			_, err := s.create(r, "me")
			return err
		}
	}
	destroy := func(id, owner string) func(subject) error {
		return func(s subject) error { return s.destroy(things.Key(id), owner) }
	}
	cases := map[string]struct {
		reason string
		write  func(subject) error
		want   error
	}{
		"Duplicate":      {"An ID is used once.", create("a", ""), state.ErrExists},
		"TwoOwners":      {"Metadata and options must agree.", create("b", "you"), state.ErrInvalid},
		"UpdateMissing":  {"Existence is checked first.", update("b", "you", 9, state.TearingDown), state.ErrNotFound},
		"UpdateOwner":    {"Then the owner; the empty one is no wildcard.", update("a", "", 9, state.TearingDown), state.ErrOwner},
		"UpdateVersion":  {"Then the version.", update("a", "me", 9, state.TearingDown), state.ErrVersion},
		"UpdateNoNumber": {"An undefined version matches none.", update("a", "me", 0, state.Running), state.ErrVersion},
		"UpdatePhase":    {"Then the phase.", update("a", "me", 1, state.TearingDown), state.ErrPhase},
		"DestroyMissing": {"Existence is checked first.", destroy("b", "you"), state.ErrNotFound},
		"DestroyOwner":   {"Then the owner.", destroy("a", "you"), state.ErrOwner},
		"Finalizers":     {"A finalizer holds a resource back.", destroy("a", "me"), state.ErrFinalizers},
	}
	onBoth(t, func(s subject) {
		held := thing("a")
		held.Finalizers = []string{"x"}
		stored, err := s.create(held, "me")
		s.must(err)
		for name, tc := range cases {
			if err := tc.write(s); !errors.Is(err, tc.want) {
				s.Errorf("%s: %s\nwant %v, got %v", name, tc.reason, tc.want, err)
			}
		}
		all, err := s.list(things, query.Selector{})
		s.must(err)
		if diff := cmp.Diff([]*state.Resource{stored}, all, cmpopts.EquateEmpty()); diff != "" {
			s.Errorf("A refused write changes nothing: -want, +got:\n%s", diff)
		}
	})
}

func TestList(t *testing.T) {
	bytewise := func(op query.Op) query.Selector {
		return query.Selector{AnyOf: []query.Labels{{{Key: "cpu", Op: op, Values: []string{"4"}}}}}
	}
	cases := map[string]struct {
		reason   string
		kind     state.Kind
		selector query.Selector
		want     []string
	}{
		"All":            {"IDs sort bytewise.", things, query.Selector{}, []string{"B", "a10", "a9"}},
		"OtherNamespace": {"What was never written is empty.", state.Kind{Namespace: "other", Type: things.Type}, query.Selector{}, nil},
		"Exists":         {"Inversion is kept.", things, where(t, "!cpu"), []string{"B"}},
		"And":            {"Terms must all hold.", things, where(t, "tier in (a, b), cpu > 4"), []string{"a10"}},
		"Or":             {"One query is enough.", things, where(t, "tier = c", "cpu < 16"), []string{"B", "a9"}},
		"Less":           {"As text, 16 is less than 4.", things, bytewise(query.Less), []string{"a10"}},
		"LessOrEqual":    {"The bound is included.", things, bytewise(query.LessOrEqual), []string{"a10", "a9"}},
		"ID":             {"The ID query must hold too.", things, query.Selector{ID: regexp.MustCompile("[9B]"), AnyOf: where(t, "cpu").AnyOf}, []string{"a9"}},
	}
	onBoth(t, func(s subject) {
		s.put(thing("a9", "cpu", "4", "tier", "a"))
		s.put(thing("B", "tier", "c"))
		s.put(thing("a10", "cpu", "16", "tier", "b"))
		for name, tc := range cases {
			resources, err := s.list(tc.kind, tc.selector)
			s.must(err)
			var got []string
			for _, r := range resources {
				got = append(got, r.Key.ID)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				s.Errorf("%s: %s\n-want, +got:\n%s", name, tc.reason, diff)
			}
		}
	})
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	const writers, each = 8, 20
	onBoth(t, func(s subject) {
		s.put(thing("counter", "n", "0"))
		increment := func() error {
			old, err := s.get(things.Key("counter"))
			if err != nil {
				return err
			}
			n, _ := strconv.Atoi(old.Labels["n"])
			r := thing("counter", "n", strconv.Itoa(n+1))
			r.Version = old.Version
			_, err = s.update(r, state.UpdateOptions{})
			return err
		}
		var group sync.WaitGroup
		for range writers {
			group.Go(func() {
				for done := 0; done < each; {
					if err := increment(); err == nil {
						done++
					} else if !errors.Is(err, state.ErrVersion) {
						s.Error(err)
						return
					}
				}
			})
		}
		group.Wait()
		r, err := s.get(things.Key("counter"))
		s.must(err)
		if want := strconv.Itoa(writers * each); r.Labels["n"] != want {
			s.Errorf("the counter is at %s, want %s", r.Labels["n"], want)
		}
	})
}
