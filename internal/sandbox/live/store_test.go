package live

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/state/remote"
)

var (
	allocations = cluster.StateKind(api.KindAllocation)
	configMaps  = cluster.StateKind(api.KindConfigMap)
	nodes       = cluster.StateKind(api.KindNode)
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(kind state.Kind, id, text string) state.Resource {
	return state.Resource{Key: kind.Key(id), Spec: state.Encoded{YAML: text}}
}

const oneMachine = "spec: {replicas: 1, classes: [{name: general}]}"

// running returns a sandbox whose pool p has one ready machine.
func running(t testing.TB) *Sandbox {
	t.Helper()
	s, err := New(Starter(scenario.DefaultStart), world.Options{Function: compose.Function{}.RunFunction})
	check(t, err)
	_, err = s.Create(written(world.PoolState, "p", oneMachine), "")
	check(t, err)
	check(t, s.Advance(t.Context(), 10*time.Minute))
	return s
}

// first returns a kind's first resource, as a client receives it.
func first(t testing.TB, s *Sandbox, kind state.Kind) state.Resource {
	t.Helper()
	r := *s.List(kind, query.Selector{})[0]
	encoded, err := remote.Encode(r.Spec)
	check(t, err)
	r.Spec = encoded
	return r
}

func TestEveryKindIsDefined(t *testing.T) {
	s, kinds := running(t), []state.Kind{world.PoolState}
	for k := range api.NumKinds {
		kinds = append(kinds, cluster.StateKind(k))
	}
	for _, kind := range kinds {
		r, found := s.Get(state.Definitions.Key(strings.ToLower(kind.Type)))
		if !found {
			t.Fatalf("%s has no definition", kind.Type)
		}
		// The client's apply finds a type by the object's kind.
		want, _ := typeOf(kind)
		if got := r.Spec.(state.Definition).DisplayType; got != want.kind {
			t.Errorf("want %q, got %q", want.kind, got)
		}
	}
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	s := running(t)
	create := func(r state.Resource, owner string) error {
		_, err := s.Create(r, owner)
		return err
	}
	update := func(kind state.Kind, o state.UpdateOptions, edit func(*state.Resource)) error {
		r := first(t, s, kind)
		edit(&r)
		_, err := s.Update(r, o)
		return err
	}
	binary := func(data []byte) state.Resource {
		return state.Resource{Key: configMaps.Key("n/a"), Spec: state.Encoded{Proto: data}}
	}
	notANumber, err := proto.Marshal(&structpb.Struct{Fields: map[string]*structpb.Value{"data": structpb.NewNumberValue(math.NaN())}})
	check(t, err)
	revisions := func() (all []int64) {
		for _, kind := range []state.Kind{world.PoolState, allocations, configMaps, nodes} {
			all = append(all, s.store.Revision(kind))
		}
		return all
	}
	before, plain, same := revisions(), state.UpdateOptions{}, func(*state.Resource) {}

	cases := map[string]struct {
		got, want error
		words     string
	}{
		"Exists":      {create(written(world.PoolState, "p", oneMachine), ""), state.ErrExists, ""},
		"SecondPool":  {create(written(world.PoolState, "q", oneMachine), ""), state.ErrInvalid, "one pool"},
		"Owned":       {create(written(configMaps, "n/a", "data: {}"), "me"), state.ErrInvalid, "owner"},
		"NoNamespace": {create(written(configMaps, "a", "data: {}"), ""), state.ErrInvalid, "metadata.namespace"},
		"Namespace":   {create(written(nodes, "n/a", "spec: {}"), ""), state.ErrInvalid, "metadata.namespace"},
		"NoSpec":      {create(written(nodes, "a", ""), ""), state.ErrInvalid, "one object"},
		"NotYAML":     {create(written(nodes, "a", "a: [b"), ""), state.ErrInvalid, "yaml_spec"},
		"NotAStruct":  {create(binary([]byte{0xff}), ""), state.ErrInvalid, "proto_spec"},
		"NotANumber":  {create(binary(notANumber), ""), state.ErrInvalid, "JSON"},
		"OtherKind":   {create(written(nodes, "a", "kind: Secret"), ""), state.ErrInvalid, `must be "Node"`},
		"Absent":      {update(nodes, plain, func(r *state.Resource) { r.Key.ID = "absent" }), state.ErrNotFound, ""},
		"Owner":       {update(nodes, state.UpdateOptions{Owner: "me"}, same), state.ErrOwner, ""},
		"Version":     {update(nodes, plain, func(r *state.Resource) { r.Version++ }), state.ErrVersion, ""},
		"Phase":       {update(nodes, state.UpdateOptions{ExpectedPhase: new(state.TearingDown)}, same), state.ErrPhase, ""},
		"Immutable": {update(allocations, plain, func(r *state.Resource) {
			r.Spec = state.Encoded{YAML: strings.ReplaceAll(r.Spec.(state.Encoded).YAML, "name: general", "name: large")}
		}), state.ErrInvalid, "immutable"},
		"PoolFinalizer": {update(world.PoolState, plain, func(r *state.Resource) { r.Finalizers = []string{"f"} }), state.ErrInvalid, "finalizers"},
		"PoolTeardown":  {update(world.PoolState, plain, func(r *state.Resource) { r.Phase = state.TearingDown }), state.ErrInvalid, "may hold machines"},
		"PoolDestroy":   {s.Destroy(world.PoolState.Key("p"), ""), state.ErrInvalid, "may hold machines"},
		"Finalizers":    {s.Destroy(first(t, s, allocations).Key, ""), state.ErrFinalizers, ""},
	}
	for name, tc := range cases {
		if !errors.Is(tc.got, tc.want) || !strings.Contains(tc.got.Error(), tc.words) {
			t.Errorf("%s: want %v with %q, got %v", name, tc.want, tc.words, tc.got)
		}
	}
	if diff := cmp.Diff(before, revisions()); diff != "" {
		t.Errorf("-before, +after:\n%s", diff)
	}
}

func TestTeardownReleasesTheHost(t *testing.T) {
	s := running(t)
	r := first(t, s, allocations)
	r.Phase = state.TearingDown
	torn, err := s.Update(r, state.UpdateOptions{})
	check(t, err)
	if torn.Version != r.Version+1 || len(torn.Finalizers) == 0 {
		t.Errorf("want the client's own version, held by a finalizer, got %+v", torn)
	}
	revived := first(t, s, allocations)
	revived.Phase = state.Running
	if _, err := s.Update(revived, state.UpdateOptions{}); !errors.Is(err, state.ErrInvalid) {
		t.Errorf("A deletion cannot be taken back: got %v", err)
	}

	check(t, s.Advance(t.Context(), 20*time.Minute))
	if left := s.List(allocations, query.Selector{}); len(left) != 1 || left[0].Key == r.Key {
		t.Errorf("want only a replacement, got %v", left)
	}
	if once, again := s.Destroy(r.Key, ""), s.Destroy(r.Key, ""); once != nil || !errors.Is(again, state.ErrNotFound) {
		t.Errorf("One Destroy may follow a teardown: got %v, then %v", once, again)
	}
}

func TestOtherTypesAreStoredAsTheyAre(t *testing.T) {
	s, r := running(t), written(state.Kind{Namespace: "other", Type: nodes.Type}, "any thing", "not: [yaml")
	stored, err := s.Create(r, "me")
	check(t, err)
	stored, err = s.Update(*stored, state.UpdateOptions{Owner: "me"})
	check(t, err)
	if diff := cmp.Diff([]any{uint64(2), r.Spec}, []any{stored.Version, stored.Spec}); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	check(t, s.Destroy(r.Key, "me"))
}

func TestRunEndsWhenTheFunctionCannotBeCalled(t *testing.T) {
	gone := errors.New("gone")
	s, err := New(Starter(scenario.DefaultStart), world.Options{
		Function: func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) { return nil, gone },
	})
	check(t, err)
	_, err = s.Create(written(world.PoolState, "p", oneMachine), "")
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := s.Run(ctx, 100); !errors.Is(err, gone) {
		t.Errorf("got %v", err)
	}
}

// FuzzWrite checks that whatever a client writes is refused as invalid, or
// leaves a world that goes on and can be served.
func FuzzWrite(f *testing.F) {
	for kind := range uint8(api.NumKinds + 1) {
		for _, text := range []string{"{}", "spec: {}", "spec: null", "spec: 1", "metadata: []", oneMachine} {
			f.Add(kind, text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		s, r := running(t), written(world.PoolState, "p", text)
		var err error
		if kind := api.Kind(index) % (api.NumKinds + 1); kind == api.NumKinds {
			r.Version = first(t, s, world.PoolState).Version
			_, err = s.Update(r, state.UpdateOptions{})
		} else {
			if r.Key = cluster.StateKind(kind).Key("a"); kind.Namespaced() {
				r.Key.ID = "n/a"
			}
			_, err = s.Create(r, "")
		}
		if err != nil && !errors.Is(err, state.ErrInvalid) {
			t.Fatal(err)
		}
		check(t, s.Advance(t.Context(), 3*time.Minute))
		for _, stored := range s.List(r.Key.Kind(), query.Selector{}) {
			_, err := remote.Encode(stored.Spec)
			check(t, err)
		}
	})
}
