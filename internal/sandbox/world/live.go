package world

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// State returns the COSI store that holds every object. Others may read and
// watch it at any time, but write only through Apply and Delete.
func (w *World) State() *state.Store { return w.store.State() }

// Define publishes a ResourceDefinition for each kind, the pool's included.
func (w *World) Define() error {
	return errors.Join(w.store.Define(), w.State().Define(state.Definition{
		Type: PoolState.Type, DefaultNamespace: cluster.StateNamespace, Aliases: []string{"pool", "pools"},
		PrintColumns: []state.PrintColumn{
			{Name: "Desired", JSONPath: "{.spec.replicas}"},
			{Name: "Current", JSONPath: "{.status.replicas}"},
			{Name: "Available", JSONPath: "{.status.readyReplicas}"},
			{Name: "Up-to-date", JSONPath: "{.status.updatedReplicas}"},
			{Name: "Cost/h", JSONPath: "{.status.hourlyCost.amount}"},
			{Name: "Ready", JSONPath: `{.status.conditions[?(@.type=="Ready")].status}`},
		},
	}))
}

var errTenant = errors.New("a sandbox with a tenant is changed only by its scenario's steps")

// Apply creates an object, or replaces its labels, annotations, finalizers and
// spec. The error is the API server's refusal. A world holds one pool at a time.
func (w *World) Apply(body *structpb.Struct) error {
	if w.team != nil {
		return errTenant
	}
	w.checker.Edited(w.now)
	if tree.Text(body, "kind") == PoolKind {
		return w.applyPool(body)
	}
	o, err := decode(body)
	if err != nil {
		return err
	}
	o.Meta().ResourceVersion = ""
	old := w.store.Get(o.KindOf(), api.Key(o))
	if old == nil {
		_, err = w.store.Create(o)
	} else {
		o.Meta().OwnerReferences = old.Meta().OwnerReferences
		_, err = w.store.Update(o)
	}
	if o.KindOf() == api.KindAllocation {
		w.checker.Meddled(o.Meta().Name)
	}
	return errors.Join(err, w.react())
}

func (w *World) applyPool(body *structpb.Struct) error {
	name, references := tree.Text(body, "metadata", "name"), w.crossplane.ReferencesPath()
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return fmt.Errorf("metadata.name: %q: %s", name, problems[0])
	}
	if w.pool != nil && w.pool.Name != name {
		return fmt.Errorf("the sandbox holds one pool at a time, and has %q", w.pool.Name)
	}
	// The references are Crossplane's, whatever the user sends.
	spec := tree.With(tree.Sub(body, "spec"), nil, references[1])
	var request v1beta1.MachinePoolSpec
	if errs := structs.DecodeStrict(spec, &request, field.NewPath("spec")); len(errs) > 0 {
		return errs.ToAggregate()
	}
	if request.Replicas == nil && request.Capacity == nil && request.Autoscaling == nil {
		return errors.New("spec: one of replicas and capacity is required, or autoscaling")
	}

	next := w.Pool()
	if next == nil {
		next = NewPool(name, nil)
	}
	next = tree.With(next, structpb.NewStructValue(tree.With(spec, tree.Get(next, references[:2]...), references[1])), "spec")
	for _, part := range []string{"labels", "annotations"} {
		next = tree.With(next, tree.Get(body, "metadata", part), "metadata", part)
	}
	if w.pool == nil {
		w.checker = promise.NewChecker()
		return w.createPool(next)
	}
	return w.putPool(next)
}

// Delete deletes the object of a kind, such as Node, with that api.Key. Like the
// shipped guard, it refuses a pool that may hold machines.
func (w *World) Delete(kind, key string) error {
	if w.team != nil {
		return errTenant
	}
	if kind == PoolKind {
		return w.deletePool(key)
	}
	for k := range api.NumKinds {
		if strings.EqualFold(k.String(), kind) {
			w.checker.Edited(w.now)
			w.checker.Meddled(key)
			return errors.Join(w.store.Delete(k, key), w.react())
		}
	}
	return fmt.Errorf("the sandbox has no kind %q", kind)
}

func (w *World) deletePool(name string) error {
	if w.pool == nil || w.pool.Name != name {
		return fmt.Errorf("there is no pool %q", name)
	}
	replicas := tree.Get(w.pool.Body, "spec", "replicas")
	if replicas == nil || replicas.GetNumberValue() != 0 || slices.ContainsFunc(w.fleet.Machines, func(m *fleet.Machine) bool { return !m.Abandoned() }) {
		return errors.New("the pool may hold machines, whose hosts would run on; apply it with replicas: 0 and wait until its machines are gone")
	}
	w.crossplane.Observe(w.now, crossplane.Key{Kind: PoolKind, Name: name}, nil)
	w.pool = nil
	return w.State().Destroy(PoolState.Key(name), "")
}
