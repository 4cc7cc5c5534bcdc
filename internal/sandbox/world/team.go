package world

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/tree"
)

const (
	kindTenant  = "MachineTenant"
	kindRequest = "MachineRequest"
)

var tenantKey = crossplane.Key{Kind: kindTenant, Name: scenario.TenantName}

// A team is the part of a world that has a tenant in place of a pool. Crossplane's stand-in holds its composites.
type team struct {
	auditor *promise.Auditor
	// checkers follow the pools, by UID.
	checkers map[string]*promise.Checker
}

func (w *World) startTeam() {
	w.team = &team{auditor: promise.NewAuditor(), checkers: map[string]*promise.Checker{}}
	for _, plural := range []string{"machinepools", "machinetenants", "machinerequests"} {
		w.define("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural)
	}
	w.define("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "machinerequests")
	w.patchComposite(tenantKey, w.scenario.Tenant)
	w.editRequests(w.scenario.Requests)
}

func (w *World) editRequests(patches *structpb.Struct) {
	for _, name := range slices.Sorted(maps.Keys(patches.GetFields())) {
		key := crossplane.Key{Kind: kindRequest, Namespace: scenario.TenantName, Name: name}
		if patch := tree.Sub(patches, name); patch != nil {
			w.patchComposite(key, patch)
		} else {
			w.crossplane.Observe(w.now, key, nil)
			w.changed = w.now
		}
	}
}

// approveRequests approves each gate at which a request waits.
func (w *World) approveRequests() {
	for _, r := range w.crossplane.List(kindRequest) {
		if gate := tree.Get(r.Body, "status", "rollout", "gate"); gate != nil {
			w.patchComposite(r.Key, tree.With(nil, gate, "disruption", "rollout", "approved"))
		}
	}
}

// patchComposite makes a tenant or a request, or edits its spec.
func (w *World) patchComposite(key crossplane.Key, patch *structpb.Struct) {
	body := tree.With(tree.Texts("apiVersion", PoolAPIVersion, "kind", key.Kind).GetStructValue(), tree.Texts("name", key.Name, "namespace", key.Namespace), "metadata")
	if old := w.crossplane.Get(key); old != nil {
		body = old.Body
	}
	w.putComposite(tree.With(body, structpb.NewStructValue(tree.Patch(tree.Sub(body, "spec"), patch)), "spec"))
}

// putComposite stores a version of a tenant, a request or one of the tenant's pools.
func (w *World) putComposite(body *structpb.Struct) {
	key := crossplane.KeyOf(body)
	var old *structpb.Struct
	if o := w.crossplane.Get(key); o != nil {
		old = o.Body
	} else if body = w.created(body); key.Kind == PoolKind {
		w.team.checkers[tree.Text(body, "metadata", "uid")] = promise.NewChecker()
	}
	if key.Kind == PoolKind && tree.Get(body, "status", "observedGeneration") == nil {
		// The XRD has this default.
		body = tree.With(body, structpb.NewNumberValue(0), "status", "observedGeneration")
	}
	if tree.Equal(old, body) {
		return
	}
	own := func(s *structpb.Struct) *structpb.Struct {
		return tree.With(tree.Sub(s, "spec"), tree.Get(s, "metadata", "annotations"), "crossplane")
	}
	if !tree.Equal(own(old), own(body)) {
		manager := "kubectl"
		if key.Kind == PoolKind {
			manager = "apiextensions.crossplane.io/composed/" + scenario.TenantName
			w.team.checkers[tree.Text(body, "metadata", "uid")].Edited(w.now)
		}
		body = tree.With(body, tree.List(tree.Texts("manager", manager, "time", w.now.Format(time.RFC3339))), "metadata", "managedFields")
	}
	w.crossplane.Observe(w.now, key, w.stamp(old, body))
}

func (w *World) teamTruth() promise.Team {
	return promise.Team{Now: w.now, Tenant: w.crossplane.Get(tenantKey), Requests: w.crossplane.List(kindRequest), Pools: w.crossplane.List(PoolKind), Fleet: w.fleet}
}

// truthOf is the truth of one of the tenant's pools.
func (w *World) truthOf(pool *crossplane.Object) promise.Truth {
	t := w.truth()
	t.Pool, t.Fleet = pool, w.fleet.Of(pool.Name, pool.UID)
	return t
}

// checkTeam checks a pass of any of its composites, given the fleet before it.
func (w *World) checkTeam(p *crossplane.Pass, before *fleet.Fleet) {
	switch xr := w.crossplane.Get(p.Composite.Key); {
	case p.Composite.Kind == kindTenant:
		w.team.auditor.Pass(p, w.teamTruth())
	case p.Composite.Kind == PoolKind && xr != nil && xr.UID == p.Composite.UID:
		w.team.checkers[xr.UID].Pass(p, before.Of(xr.Name, xr.UID), w.truthOf(xr))
	}
}

// settleTeam is settle for a tenant and all of its pools.
func (w *World) settleTeam(step *scenario.Step, quiet, timeUp bool) bool {
	wanting, pools := w.team.auditor.Wanting(w.teamTruth()), w.crossplane.List(PoolKind)
	standings := make([]promise.Standing, len(pools))
	for i, pool := range pools {
		standings[i] = w.team.checkers[pool.UID].Standing(w.truthOf(pool))
	}
	if w.halt() != "" {
		wanting = ""
	}
	if !timeUp && (wanting != "" || slices.ContainsFunc(standings, restless)) {
		return false
	}
	w.team.auditor.Rest(wanting)
	for i, pool := range pools {
		w.team.checkers[pool.UID].Rest(standings[i], quiet, false)
	}
	if w.collectViolations(); len(w.result.Violations) == 0 {
		w.say(KindSettled, "", cmp.Or(step.Note, "each request has what fits, or says why not"))
	}
	return true
}

// narrateRequest tells of a change in a request's answer.
func (w *World) narrateRequest(p *crossplane.Pass) {
	granted := func(o *crossplane.Object) crossplane.Condition {
		return crossplane.ConditionOfType(o, v1beta1.ConditionGranted)
	}
	for _, write := range p.Writes {
		if write.Verb == crossplane.VerbConditions && write.Key.Kind == kindRequest && granted(write.New).Reason != granted(p.Composite).Reason {
			c := granted(write.New)
			w.say(KindCondition, "request "+write.Key.Name, strings.TrimSuffix(c.Reason+": "+c.Message, ": "))
		}
	}
	requests := w.crossplane.List(kindRequest)
	if w.result.Summary.TimeToReady == nil && len(requests) > 0 && !slices.ContainsFunc(requests, func(r *crossplane.Object) bool {
		return crossplane.ConditionOfType(r, "Ready").Status != api.True
	}) {
		w.result.Summary.TimeToReady, w.result.Summary.LowestReady = new(w.elapsed()), w.fleet.Count((*fleet.Machine).IsReady)
	}
}

// checkers returns the world's own checker, and that of each pool of a tenant.
func (w *World) checkers() []*promise.Checker {
	all := []*promise.Checker{w.checker}
	if w.team != nil {
		for _, pool := range w.crossplane.List(PoolKind) {
			all = append(all, w.team.checkers[pool.UID])
		}
	}
	return all
}

// noteEdit tells every checker that a user has changed something.
func (w *World) noteEdit() {
	for _, c := range w.checkers() {
		c.Edited(w.now)
	}
}

// noteMeddling tells them that someone else has released or deleted an allocation.
func (w *World) noteMeddling(allocation string) {
	for _, c := range w.checkers() {
		c.Meddled(allocation)
	}
}
