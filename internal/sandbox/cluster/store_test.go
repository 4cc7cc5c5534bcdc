package cluster_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/cluster/clustertest"
	"github.com/function-machines/function-machines/internal/state"
)

func newStore(seed uint64) *cluster.Store {
	return cluster.NewStore(state.New(state.Options{Now: time.Now}), time.Now, seed)
}

func TestConformance(t *testing.T) { clustertest.Run(t, newStore(1)) }

func TestTheSeedDecidesUIDs(t *testing.T) {
	if a, b, other := newStore(1).NewUID(), newStore(1).NewUID(), newStore(2).NewUID(); a != b || a == other {
		t.Errorf("seed 1 gave %s and %s, and seed 2 %s", a, b, other)
	}
}

func TestAnObjectIsACOSIResource(t *testing.T) {
	s := newStore(1)
	meta := metav1.ObjectMeta{Name: "n", Labels: map[string]string{"a": "b"}, Finalizers: []string{"example.org/hold"}}
	_, err := s.Create(&api.Node{ObjectMeta: meta})
	if err := errors.Join(err, s.Delete(api.KindNode, "n")); err != nil {
		t.Fatal(err)
	}
	key := cluster.StateKind(api.KindNode).Key("n")
	r, ok := s.State().Get(key)
	if !ok {
		t.Fatalf("the COSI store has no %s", key)
	}
	if diff := cmp.Diff([]any{meta.Labels, meta.Finalizers, state.TearingDown}, []any{r.Labels, r.Finalizers, r.Phase}); diff != "" {
		t.Errorf("labels, finalizers and phase: -want, +got:\n%s", diff)
	}
	if err := s.State().Destroy(key, ""); err == nil {
		t.Error("the COSI store destroyed a resource with a finalizer")
	}

	meta.Finalizers = nil
	if _, err := s.Update(&api.Node{ObjectMeta: meta}); err != nil {
		t.Fatal(err)
	}
	if _, ok := s.State().Get(key); ok {
		t.Error("the resource outlived its last finalizer")
	}
}

func TestEveryKindIsDefined(t *testing.T) {
	if err := newStore(1).Define(); err != nil {
		t.Error(err)
	}
	for kind := range api.NumKinds {
		if got, ok := cluster.KindOfState(cluster.StateKind(kind)); !ok || got != kind {
			t.Errorf("%s comes back from its COSI type as %s, %t", kind, got, ok)
		}
	}
}
