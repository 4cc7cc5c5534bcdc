package team

import (
	"cmp"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// empty is the guard's whole test, which must hold before a pool is let go: were its deletion
// refused, every pass would fail.
func (s *seat) empty() bool {
	replicas, status := tree.Get(s.pool.body, "spec", "replicas"), &s.pool.Status
	return replicas != nil && replicas.GetNumberValue() == 0 && tree.Get(s.pool.body, "status", "replicas") != nil &&
		status.Replicas+status.TerminatingReplicas == 0 && s.allocations() == 0 && status.ObservedGeneration == s.pool.Meta.Generation
}

// letGo reports whether the pool of a deleted request is to be dropped now.
func (t *tenant) letGo(s *seat) bool {
	if s.Still = ""; !s.deleted || !s.grant.Deleted || !s.empty() || s.Peak != (amounts{}) {
		return false
	}
	if !s.referenced {
		// It is taken back first, unless this is only a stale sight of one that has gone.
		return !t.passed(s.Dropped, 2*view.CacheLag)
	}
	// Stale view: Crossplane fails the whole pass if it drops a pool that has changed since. While one
	// keeps changing, the passes in between serve the others.
	if s.Still = s.pool.Meta.ResourceVersion; s.Still != s.was.Still && !t.rendered() {
		t.eager = true
		return false
	}
	s.Dropped = t.now
	return true
}

// compose returns a seat's pool, or nil.
func (t *tenant) compose(s *seat) *structpb.Struct {
	if s.pool == nil && (s.spec == nil || s.Granted[requests] == 0) {
		return nil
	}
	if s.pool != nil && (s.pool.Meta.Deleting() || t.letGo(s)) {
		return nil
	}
	spec, grant, retry := s.spec, s.grant, cmp.Or(s.request, s.pool).Meta.Annotations[v1beta1.AnnotationRetry]
	grant.Request, grant.Machines, grant.Deleted = s.answer.Name, s.Granted[machines], s.Granted[requests] == 0
	if s.request != nil {
		grant.Witness = t.witness
	}
	// A pool that changed with each edit that is not met would keep every rise waiting.
	answered := s.Granted.covers(s.ask) || (s.Granted.covers(s.Dealt) && !s.ask.covers(s.Peak))
	if (spec != nil && (answered || s.pool == nil)) || s.deleted {
		grant.Version = s.Version
	}
	if spec == nil {
		spec = s.pool.spec()
	}
	if t.faults == nil {
		if grant.Surge = t.surge(grant.Machines); s.spec == nil {
			spec = t.keep(spec)
		}
	}
	spec, size := t.size(s, spec, grant)
	grant.Short = max(s.ask[machines], s.written) > size
	meta := tree.Texts("name", s.name).GetStructValue()
	meta.Fields["labels"] = tree.Texts(v1beta1.LabelTenant, t.name)
	meta.Fields["annotations"] = tree.Texts(v1beta1.AnnotationGrant, encode(grant), v1beta1.AnnotationRetry, retry)
	pool := tree.Texts("apiVersion", APIVersion, "kind", KindPool).GetStructValue()
	pool.Fields["metadata"], pool.Fields["spec"] = structpb.NewStructValue(meta), structpb.NewStructValue(spec)
	return pool
}

// sizePath returns where a spec has its number of machines, or nil for one of capacity.
func sizePath(spec *structpb.Struct) []string {
	for _, path := range [][]string{{"replicas"}, {"autoscaling", "maxReplicas"}} {
		if tree.Get(spec, path...) != nil {
			return path
		}
	}
	return nil
}

// size writes the grant into a pool's spec, and returns how many machines that calls for.
func (t *tenant) size(s *seat, spec *structpb.Struct, grant Grant) (*structpb.Struct, int64) {
	number := func(n int64) *structpb.Value { return structpb.NewNumberValue(float64(n)) }
	size, limit := grant.Machines, grant.Machines+grant.Surge
	path := sizePath(spec)
	if path != nil {
		// Stale view: a pass that this one knows nothing of may have acted on a promise.
		size = max(size, min(s.ask[machines], max(s.was.Promised[machines], min(s.held[machines], s.alike))))
		if grant.Deleted {
			size = min(size, s.held[machines])
		}
		// In a pool that is kept as it was, this is the limit of an earlier grant.
		if own := tree.Get(spec, "limits", "maxReplicas"); own != nil && (s.spec != nil || grant.Machines <= s.grant.Machines) {
			limit = min(limit, int64(own.GetNumberValue()))
		}
		if spec = tree.With(spec, number(size), path...); tree.Get(spec, "autoscaling", "minReplicas").GetNumberValue() > float64(size) {
			spec = tree.With(spec, number(size), "autoscaling", "minReplicas")
		}
	}
	if enforced, ok := t.enforcedLimit(); ok && t.faults == nil {
		limit = min(limit, enforced)
	}
	if grant.Deleted && len(path) != 1 {
		spec = tree.With(spec, number(0), "replicas")
	}
	if asked, ok := t.capOf(spec); ok && s.Granted[cost] != asked {
		spec = tree.With(spec, structpb.NewStructValue(structs.Encode(t.money(s.Granted[cost]))), capPath...)
	} else if !ok && t.HourlyCost != nil && t.faults == nil && !grant.Deleted {
		// The quota is newer than the request, whose pool may keep what it has.
		spec = tree.With(spec, structpb.NewStructValue(structs.Encode(t.money(s.held[cost]))), capPath...)
	}
	return tree.With(spec, number(limit), "limits", "maxReplicas"), size
}
