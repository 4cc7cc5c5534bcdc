package stockclient

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	"github.com/cosi-project/runtime/pkg/resource/typed"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/conformance"
	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	poolType       = "MachinePools.machines.fn.crossplane.io"
	allocationType = "MachineAllocations.unbounded-cloud.io"
)

// A pool is the typed resource that a user of COSI's library would declare.
type (
	poolSpec      = protobuf.ResourceSpec[structpb.Struct, *structpb.Struct]
	pool          = typed.Resource[poolSpec, poolExtension]
	poolExtension struct{}
)

func (poolExtension) ResourceDefinition() meta.ResourceDefinitionSpec {
	return meta.ResourceDefinitionSpec{Type: poolType, DefaultNamespace: "default"}
}

func init() {
	if err := errors.Join(
		protobuf.RegisterResource(poolType, &pool{}),
		protobuf.RegisterResource(conformance.PathResourceType, &conformance.PathResource{}),
	); err != nil {
		panic(err)
	}
}

// bounded turns a wait that would never end into a failure.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestConformance(t *testing.T) {
	suite.Run(t, &conformance.StateSuite{State: serve(t), Namespaces: []resource.Namespace{"default", "controller", "system", "runtime"}})
}

func TestDefinitionsAreAsCOSIWouldWriteThem(t *testing.T) {
	definitions, err := safe.StateListAll[*meta.ResourceDefinition](bounded(t), serve(t))
	require.NoError(t, err)
	sensitivity := map[string]string{}
	for d := range definitions.All() {
		got := d.TypedSpec()
		own, err := meta.NewResourceDefinition(meta.ResourceDefinitionSpec{Type: got.Type, DefaultNamespace: got.DefaultNamespace})
		require.NoError(t, err)
		require.Equal(t, own.Metadata().ID(), d.Metadata().ID())
		require.Equal(t, own.TypedSpec().DisplayType, got.DisplayType)
		require.Subset(t, got.AllAliases, own.TypedSpec().AllAliases)
		sensitivity[got.Type] = string(got.Sensitivity)
	}
	require.Contains(t, sensitivity, poolType)
	require.Contains(t, sensitivity, allocationType)
	require.EqualValues(t, meta.Sensitive, sensitivity["Secrets.k8s.io"])
}

func TestLifeOfAPool(t *testing.T) {
	ctx, st := bounded(t), serve(t)
	body, err := structpb.NewStruct(map[string]any{"spec": map[string]any{"replicas": 2, "classes": []any{map[string]any{"name": "general"}}}})
	require.NoError(t, err)
	p := typed.NewResource[poolSpec, poolExtension](resource.NewMetadata("default", poolType, "p", resource.VersionUndefined), protobuf.NewResourceSpec(body))
	part := func(r resource.Resource, name string) map[string]*structpb.Value {
		return r.(*pool).TypedSpec().Value.GetFields()[name].GetStructValue().GetFields()
	}
	allocations := func() []resource.Resource {
		list, err := st.List(ctx, resource.NewMetadata("default", allocationType, "", resource.VersionUndefined))
		require.NoError(t, err)
		return list.Items
	}

	require.NoError(t, st.Create(ctx, p))
	_, err = st.WatchFor(ctx, p.Metadata(), state.WithCondition(func(r resource.Resource) (bool, error) {
		return part(r, "status")["readyReplicas"].GetNumberValue() == 2, nil
	}))
	require.NoError(t, err)
	require.ErrorContains(t, st.TeardownAndDestroy(ctx, p.Metadata()), "may hold machines")

	// An allocation is a type that this client knows nothing of.
	first := allocations()[0].Metadata()
	require.True(t, state.IsConflictError(st.Destroy(ctx, first)), "its finalizer holds it")
	require.NoError(t, st.TeardownAndDestroy(ctx, first))
	_, err = st.Get(ctx, first)
	require.True(t, state.IsNotFoundError(err), "got %v", err)

	_, err = st.UpdateWithConflicts(ctx, p.Metadata(), func(r resource.Resource) error {
		part(r, "spec")["replicas"] = structpb.NewNumberValue(0)
		return nil
	})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return len(allocations()) == 0 }, 2*time.Minute, 50*time.Millisecond)
	require.NoError(t, st.TeardownAndDestroy(ctx, p.Metadata()))
}
