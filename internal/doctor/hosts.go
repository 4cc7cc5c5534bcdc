package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var ofAnyPool = kubeapi.Query{Labels: v1beta1.LabelPool}

// billed lists the pools' allocations whose hosts are not confirmed gone.
func (e *exam) billed(ctx context.Context) ([]*unbounded.Allocation, error) {
	all, err := kubeapi.ListAs[unbounded.Allocation](ctx, e.Source, kubeapi.Allocations, ofAnyPool)
	return slices.DeleteFunc(all, (*unbounded.Allocation).Released), err
}

// checkHosts lists the hosts that no pool will release.
func (e *exam) checkHosts(ctx context.Context) error {
	if e.unread != nil {
		// A pool that cannot be seen would pass for one that is gone.
		return e.unread
	}
	if e.Client == nil && len(e.Pools) == 0 {
		e.say(Skipped, "", "the files hold no pool, so every host would seem to have lost its own")
		return nil
	}
	nodes, err := kubeapi.ListAs[kube.Node](ctx, e.Source, kubeapi.Nodes, ofAnyPool)
	if err != nil {
		return err
	}
	allocations, err := kubeapi.ListAs[unbounded.Allocation](ctx, e.Source, kubeapi.Allocations, ofAnyPool)
	if err != nil {
		return err
	}
	// The pools are read after their allocations, so that one which was just made is among them.
	index, err := inspect.Read(ctx, e.Source)
	if index == nil {
		return err
	}
	known := map[string]bool{}
	for _, a := range allocations {
		if known[a.Meta.Name] = true; !a.Released() {
			e.checkHost(a, index)
		}
	}
	for _, n := range nodes {
		if !known[stored.MachineName(n.Meta.Labels[v1beta1.LabelPool], stored.SeqOf(&n.Meta))] && n.Ready() &&
			!n.Meta.Deleting() && n.Meta.Controller().UID == "" && e.Now.Sub(n.Meta.CreationTimestamp) > view.CacheLag {
			e.say(Failed, "delete its host at the provider, and then the Node", "the Node %s is Ready and has a pool's label, but no allocation", n.Meta.Name)
		}
	}
	return e.otherwise("every host has a pool")
}

func (e *exam) checkHost(a *unbounded.Allocation, index *inspect.Index) {
	_, price := stored.Bought(a)
	host, consumer := a.Meta.Name+" (Node "+cmp.Or(a.Status.NodeRef.Name, "unknown")+", "+cmp.Or(price, "an unknown price")+" an hour)", a.Spec.ConsumerRef
	served := slices.ContainsFunc(index.Compositions, func(c manifest.Document) bool {
		kind, _ := index.KindOf(c)
		return kind.Kind == consumer.Kind && kind.Group() == consumer.APIGroup
	})
	switch _, held := a.Hold(); {
	case a.Meta.Flag(v1beta1.AnnotationAbandon):
		e.say(Warning, "", "%s was abandoned, and is billed unless someone has deleted its host", host)
	case slices.ContainsFunc(index.Pools, func(p *inspect.Pool) bool { return p.Owns(a) }):
	case e.Client == nil && !a.Meta.Deleting():
		e.say(Unknown, "export that too, or ask the cluster", "the %s %s is not among the files, so its hosts cannot be judged", consumer.Kind, consumer.Name)
	case !served && consumer.Kind != kubeapi.Pools.Kind && !a.Meta.Deleting():
		e.say(Failed, "put the step of function-machines back in its Composition", "%s is billed, and the function does not serve its %s %s", host, consumer.Kind, consumer.Name)
	case held || a.Spec.Lifecycle == unbounded.LifecycleReleased:
		e.say(Failed, e.Shell.Kubectl("describe", "machineallocation", a.Meta.Name), "%s has no pool, and Unbounded has not confirmed its release", host)
	default:
		e.say(Failed, "drain the Node, then: "+e.Shell.Release(a.Meta.Name), "%s is billed, and its pool %s is gone", host, consumer.Name)
	}
}
