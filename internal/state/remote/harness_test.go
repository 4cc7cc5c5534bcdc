package remote

import (
	"context"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
)

var (
	things = state.Kind{Namespace: "default", Type: "Things.example.org"}
	noon   = time.Date(2026, 12, 20, 12, 0, 0, 0, time.UTC)
)

func newStore() *state.Store {
	return state.New(state.Options{Now: func() time.Time { return noon }})
}

// serve serves a store on loopback for the length of the test.
func serve(t testing.TB, store Store) *grpc.ClientConn {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stopped := t.Context(), make(chan error)
	go func() { stopped <- Serve(ctx, listener, store) }()
	// A fixed window lets a test fill a stream that it does not read.
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		conn.Close()
	})
	return conn
}

// bounded turns a wait that would never end into a failure.
func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// A subject is a store, reached directly or over gRPC.
type subject struct {
	*testing.T
	get     func(state.Key) (*state.Resource, error)
	list    func(state.Kind, query.Selector) ([]*state.Resource, error)
	create  func(state.Resource, string) (*state.Resource, error)
	update  func(state.Resource, state.UpdateOptions) (*state.Resource, error)
	destroy func(state.Key, string) error
	watch   func(state.Kind, state.WatchOptions) (next, error)
}

type next func() ([]state.Event, error)

// onBoth runs a test against the store and against its client.
func onBoth(t *testing.T, test func(subject)) {
	t.Run("Store", func(t *testing.T) {
		s, ctx := newStore(), bounded(t)
		test(subject{
			T: t, create: s.Create, update: s.Update, destroy: s.Destroy,
			get: func(key state.Key) (*state.Resource, error) {
				if r, found := s.Get(key); found {
					return r, nil
				}
				return nil, state.ErrNotFound
			},
			list: func(k state.Kind, q query.Selector) ([]*state.Resource, error) { return s.List(k, q), nil },
			watch: func(k state.Kind, o state.WatchOptions) (next, error) {
				w, err := s.Watch(k, o)
				return func() ([]state.Event, error) { return w.Next(ctx) }, err
			},
		})
	})
	t.Run("Client", func(t *testing.T) {
		c, ctx := NewClient(serve(t, newStore())), bounded(t)
		test(subject{
			T:       t,
			get:     func(key state.Key) (*state.Resource, error) { return c.Get(ctx, key) },
			list:    func(k state.Kind, q query.Selector) ([]*state.Resource, error) { return c.List(ctx, k, q) },
			create:  func(r state.Resource, owner string) (*state.Resource, error) { return c.Create(ctx, r, owner) },
			update:  func(r state.Resource, o state.UpdateOptions) (*state.Resource, error) { return c.Update(ctx, r, o) },
			destroy: func(key state.Key, owner string) error { return c.Destroy(ctx, key, owner) },
			watch: func(k state.Kind, o state.WatchOptions) (next, error) {
				w, err := c.Watch(ctx, k, o)
				return w.Next, err
			},
		})
	})
}

// thing takes labels as alternating keys and values.
func thing(id string, labels ...string) state.Resource {
	r := state.Resource{Key: things.Key(id), Spec: state.Encoded{}}
	for i := 0; i < len(labels); i += 2 {
		if r.Labels == nil {
			r.Labels = map[string]string{}
		}
		r.Labels[labels[i]] = labels[i+1]
	}
	return r
}

// put creates or replaces a resource.
func (s subject) put(r state.Resource) {
	s.Helper()
	old, err := s.get(r.Key)
	if err != nil {
		_, err = s.create(r, "")
	} else {
		r.Version = old.Version
		_, err = s.update(r, state.UpdateOptions{})
	}
	s.must(err)
}

func (s subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func where(t testing.TB, queries ...string) query.Selector {
	t.Helper()
	var s query.Selector
	for _, text := range queries {
		labels, err := query.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		s.AnyOf = append(s.AnyOf, labels)
	}
	return s
}
