package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/preview"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// ErrNotFound is a name that stands for nothing.
var ErrNotFound = errors.New("found no pool, machine or Node named")

// A Target is what a name stands for: a pool, or one of its machines.
type Target struct {
	Pool *Pool
	// Machine is empty for the whole pool.
	Machine string
}

// Find takes the name of a pool, of a claim in the namespace, of a machine or of a Node, in that
// order. A kind and a slash may come first, as kubectl prints names.
func (x *Index) Find(ctx context.Context, name, namespace string) (Target, error) {
	kind, bare, prefixed := strings.Cut(name, "/")
	if !prefixed {
		kind, bare = "", name
	}
	is := func(r kubeapi.Resource, alias string) bool {
		short, _, _ := strings.Cut(strings.ToLower(kind), ".")
		return kind == "" || short == alias || short == r.Plural || short == strings.ToLower(r.Kind)
	}

	var found []*Pool
	var names []string
	for _, p := range x.Pools {
		names = append(names, p.Meta.Name)
		claimed := p.Claim != nil && p.Claim.Name == bare && p.Claim.Namespace == namespace && is(p.Claim.Resource, "claim")
		if claimed || (p.Meta.Name == bare && is(p.Resource, "pool") && !p.Mirror()) {
			found = append(found, p)
		}
	}
	switch len(found) {
	case 0:
	case 1:
		return Target{Pool: found[0]}, nil
	default:
		return Target{}, fmt.Errorf("%q could be %s or %s; write it that way", name, found[0].ref(), found[1].ref())
	}

	machines, nodes := is(kubeapi.Allocations, "machine"), is(kubeapi.Nodes, "node")
	if machines || nodes {
		allocations, err := kubeapi.ListAs[unbounded.Allocation](ctx, x.source, kubeapi.Allocations, kubeapi.Query{Labels: v1beta1.LabelPool})
		if err != nil {
			return Target{}, fmt.Errorf("no pool is named %q, and machines cannot be looked up: %w", name, err)
		}
		i := slices.IndexFunc(allocations, func(a *unbounded.Allocation) bool {
			return bare != "" && ((machines && a.Meta.Name == bare) || (nodes && (a.Status.NodeRef.Name == bare || a.Status.MachineRef.Name == bare)))
		})
		if i < 0 && nodes {
			if i, err = x.byNode(ctx, bare, allocations); err != nil {
				return Target{}, err
			}
		}
		if i >= 0 {
			return x.owner(allocations[i])
		}
	}
	for _, p := range x.Pools {
		if strings.HasPrefix(bare, p.ID()+"-") {
			return Target{}, fmt.Errorf("%w %q; machines status %s lists the machines of that pool", ErrNotFound, name, p.Meta.Name)
		}
	}
	return Target{}, fmt.Errorf("%w %q%s", ErrNotFound, name, preview.Suggestion(bare, names))
}

// ref is a name that stands for this pool alone.
func (p *Pool) ref() string { return strings.ToLower(p.Resource.Kind) + "/" + p.Meta.Name }

// byNode finds an allocation that has lost its status, by the labels of its Node.
func (x *Index) byNode(ctx context.Context, name string, allocations []*unbounded.Allocation) (int, error) {
	nodes, err := kubeapi.ListAs[kube.Node](ctx, x.source, kubeapi.Nodes, kubeapi.Named(name))
	if err != nil || len(nodes) == 0 {
		return -1, err
	}
	meta := &nodes[0].Meta
	i := slices.IndexFunc(allocations, func(a *unbounded.Allocation) bool {
		return a.Status.ProviderID == "" && a.Meta.Name == stored.MachineName(meta.Labels[v1beta1.LabelPool], stored.SeqOf(meta))
	})
	if i < 0 {
		return -1, fmt.Errorf("the Node %s is not that of any pool's machine", name)
	}
	return i, nil
}

func (x *Index) owner(a *unbounded.Allocation) (Target, error) {
	// A pool also stands for the hosts that an earlier one of its name has left.
	for _, p := range x.Pools {
		if c := a.Spec.ConsumerRef; p.Owns(a) || (c.Kind == p.Resource.Kind && c.Name == p.Meta.Name) {
			return Target{Pool: p, Machine: a.Meta.Name}, nil
		}
	}
	return Target{}, fmt.Errorf("the pool of the machine %s is gone; machines doctor says how to release its host", a.Meta.Name)
}

// Owns reports whether the allocation is the pool's.
func (p *Pool) Owns(a *unbounded.Allocation) bool {
	return a.Spec.ConsumerRef.UID == p.Meta.UID || a.Meta.Labels[v1beta1.LabelPool] == p.ID()
}

// ID is the value of the label that the pool's objects carry.
func (p *Pool) ID() string {
	if id, ok := stored.ParseSelector(p.Reported.Selector); ok {
		return id
	}
	return stored.ID(p.Meta.Name, p.Meta.UID)
}
