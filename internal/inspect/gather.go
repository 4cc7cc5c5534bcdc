// Package inspect says how pools stand, for the person on call: what each machine does, what
// the pool waits for, and which command ends that. The number of its requests does not grow
// with a pool.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/preview"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/team"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// An Index is the pools of a cluster, without their machines.
type Index struct {
	Pools []*Pool
	// Compositions are those that use the function, and Definitions every XRD.
	Compositions, Definitions []manifest.Document
	// Notes say what could not be read. Forbidden is set if that was for want of a right.
	Notes     []string
	Forbidden error

	source    kubeapi.Source
	documents []manifest.Document
	claims    []kubeapi.Resource
}

// A Pool is one composite.
type Pool struct {
	*preview.Pool
	Resource   kubeapi.Resource
	Meta       unbounded.Meta
	Reported   v1beta1.MachinePoolStatus
	Conditions unbounded.Conditions
	// Claim is nil for a composite that has none. A MachineRequest counts as one.
	Claim *Claim
}

// A Claim is where a composite's spec comes from.
type Claim struct {
	Resource        kubeapi.Resource
	Namespace, Name string
}

// Read finds the MachinePools, and the composites of any kind that a Composition gives to
// the function. What it cannot read of those is a note, unless that leaves no kind of pool;
// it then returns what it has read beside the error.
func Read(ctx context.Context, source kubeapi.Source) (*Index, error) {
	x := &Index{source: source}
	pools, poolsErr := source.List(ctx, kubeapi.Pools, kubeapi.Query{})
	if poolsErr != nil && !errors.Is(poolsErr, kubeapi.ErrNotServed) && !errors.Is(poolsErr, kubeapi.ErrForbidden) {
		return nil, poolsErr
	}
	compositions, err := x.optional(ctx, kubeapi.Compositions, "Platform defaults, and pools of other kinds, are not known")
	if err != nil {
		return nil, err
	}
	if x.Definitions, err = x.optional(ctx, kubeapi.Definitions, "Pools of other kinds than MachinePool are not shown"); err != nil {
		return nil, err
	}
	x.Compositions = slices.DeleteFunc(slices.Clone(compositions), func(d manifest.Document) bool { return preview.Step(d) == nil })

	kinds := []kubeapi.Resource{kubeapi.Pools}
	for _, c := range x.Compositions {
		kind, claim := x.KindOf(c)
		if slices.ContainsFunc(kinds, func(r kubeapi.Resource) bool { return r.Kind == kind.Kind && r.Group() == kind.Group() }) {
			continue
		}
		own, err := x.optional(ctx, kind, "Pools of the kind "+kind.Kind+" are not shown")
		if err != nil {
			return nil, err
		}
		pools, kinds, x.claims = append(pools, own...), append(kinds, kind), append(x.claims, claim)
	}
	if poolsErr != nil && len(kinds) == 1 {
		return x, notInstalled(poolsErr)
	}
	if errors.Is(poolsErr, kubeapi.ErrForbidden) {
		x.note("MachinePools are not shown", poolsErr)
	}
	x.documents = slices.Concat(compositions, x.Definitions, pools)
	if slices.ContainsFunc(pools, func(d manifest.Document) bool { return preview.PinnedRevision(d.Object) != "" }) {
		revisions, err := x.optional(ctx, kubeapi.Revisions, "Pools are taken to use the latest revision of their Composition")
		if err != nil {
			return nil, err
		}
		x.documents = append(x.documents, revisions...)
	}

	loaded, err := preview.Scope{Survey: true}.Load(x.documents)
	for _, p := range loaded {
		x.Pools = append(x.Pools, x.pool(p, kinds))
	}
	slices.SortStableFunc(x.Pools, func(a, b *Pool) int { return strings.Compare(a.Meta.Name, b.Meta.Name) })
	return x, err
}

func notInstalled(err error) error {
	if errors.Is(err, kubeapi.ErrNotServed) {
		return fmt.Errorf("%w; is this the right cluster? machines doctor checks an install", err)
	}
	return err
}

// optional lists what one can do without, and notes what is lost if it must.
func (x *Index) optional(ctx context.Context, r kubeapi.Resource, loss string) ([]manifest.Document, error) {
	documents, err := x.source.List(ctx, r, kubeapi.Query{})
	if errors.Is(err, kubeapi.ErrForbidden) || errors.Is(err, kubeapi.ErrNotServed) {
		x.note(loss, err)
		return nil, nil
	}
	return documents, err
}

func (x *Index) note(loss string, err error) {
	if x.Notes = append(x.Notes, loss+": "+err.Error()); errors.Is(err, kubeapi.ErrForbidden) {
		x.Forbidden = err
	}
}

// KindOf returns what a Composition composes, and the claim for that. Without an XRD,
// neither has a plural.
func (x *Index) KindOf(composition manifest.Document) (composite, claim kubeapi.Resource) {
	ref := tree.Sub(composition.Object, "spec", "compositeTypeRef")
	composite = kubeapi.Resource{APIVersion: tree.Text(ref, "apiVersion"), Kind: tree.Text(ref, "kind")}
	if d := x.Definition(composite.Group(), composite.Kind); d != nil {
		names := tree.Sub(d.Object, "spec", "claimNames")
		composite.Plural = tree.Text(d.Object, "spec", "names", "plural")
		claim = kubeapi.Resource{APIVersion: composite.APIVersion, Kind: tree.Text(names, "kind"), Plural: tree.Text(names, "plural")}
	}
	return composite, claim
}

// Definition returns the XRD of a kind, or nil.
func (x *Index) Definition(group, kind string) *manifest.Document {
	for i, d := range x.Definitions {
		if tree.Text(d.Object, "spec", "group") == group && tree.Text(d.Object, "spec", "names", "kind") == kind {
			return &x.Definitions[i]
		}
	}
	return nil
}

func (x *Index) pool(loaded *preview.Pool, kinds []kubeapi.Resource) *Pool {
	var common struct {
		Kind   string         `json:"kind"`
		Meta   unbounded.Meta `json:"metadata"`
		Status struct {
			Conditions unbounded.Conditions `json:"conditions"`
		} `json:"status"`
	}
	p := &Pool{Pool: loaded}
	// Another release may have written more, or otherwise.
	_, _ = structs.Decode(loaded.Composite(), &common), structs.Decode(loaded.Status(), &p.Reported)
	p.Meta, p.Conditions = common.Meta, common.Status.Conditions
	p.Resource = kinds[slices.IndexFunc(kinds, func(r kubeapi.Resource) bool { return r.Kind == common.Kind })]
	if grant := team.GrantOf(&p.Meta); grant != nil {
		p.Claim = &Claim{Resource: kubeapi.Requests, Namespace: p.Meta.Labels[v1beta1.LabelTenant], Name: grant.Request}
	} else if ref := tree.Sub(loaded.Composite(), "spec", "claimRef"); ref != nil {
		p.Claim = &Claim{Namespace: tree.Text(ref, "namespace"), Name: tree.Text(ref, "name")}
		for _, r := range x.claims {
			if r.Kind == tree.Text(ref, "kind") {
				p.Claim.Resource = r
			}
		}
	}
	return p
}

// objects lists what the function reads for the pools whose objects the selector picks.
func (x *Index) objects(ctx context.Context, selector string) ([]manifest.Document, error) {
	var all []manifest.Document
	for _, r := range []kubeapi.Resource{kubeapi.Classes, kubeapi.Credentials, kubeapi.Allocations, kubeapi.Operations, kubeapi.Jobs, kubeapi.Nodes} {
		q := kubeapi.Query{Labels: selector}
		if r == kubeapi.Classes || r == kubeapi.Credentials {
			q.Labels = ""
		}
		documents, err := x.source.List(ctx, r, q)
		if err != nil {
			return nil, notInstalled(err)
		}
		all = append(all, documents...)
	}
	demands, err := x.source.List(ctx, kubeapi.Demands, kubeapi.Query{Labels: selector})
	if errors.Is(err, kubeapi.ErrNotServed) || errors.Is(err, kubeapi.ErrForbidden) {
		// The pool's conditions say what comes of them.
		err = nil
	}
	return append(all, demands...), err
}

// Everything returns all that a plan for any of the pools rests on.
func (x *Index) Everything(ctx context.Context) ([]manifest.Document, error) {
	if x.Forbidden != nil {
		return nil, x.Forbidden
	}
	all, err := x.objects(ctx, v1beta1.LabelPool)
	for _, r := range x.claims {
		if err == nil && r.Kind != "" {
			var claims []manifest.Document
			claims, err = x.source.List(ctx, r, kubeapi.Query{})
			all = append(all, claims...)
		}
	}
	for _, r := range []kubeapi.Resource{kubeapi.Tenants, kubeapi.Requests} {
		if err == nil {
			var teams []manifest.Document
			teams, err = x.optional(ctx, r, "Requests cannot be planned")
			all = append(all, teams...)
		}
	}
	return slices.Concat(x.documents, all), err
}
