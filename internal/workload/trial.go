package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// patience is how long the scheduler has to bind a pod that seems to fit.
const patience = 90 * time.Second

// A trial follows a pending pod, so that one which never binds does not buy machines for ever.
type trial struct {
	// doubted is set once the model is known not to explain the pod. Only a Node that is newer than it may then help.
	doubted bool
	// since is when it began to seem that the pod should have been bound.
	since time.Time
	// failed holds the pools whose new machines did not help.
	failed sets.Set[string]
}

// recall carries the trials over. After a restart, the pods that summaries name stay unhelped.
func (s *survey) recall(before map[types.UID]*trial) {
	for _, p := range s.pending {
		t := before[p.UID]
		if t == nil {
			t = &trial{doubted: p.unmodelled, failed: sets.New[string]()}
			for _, pool := range s.pools {
				if u := pool.Status.Unhelped; before == nil && u != nil && slices.Contains(u.Pods, p.Namespace+"/"+p.Name) {
					t.doubted = true
					t.failed.Insert(pool.Name)
				}
			}
		}
		s.trials[p.UID] = t
	}
}

// allows reports whether a host that the pod fits may be counted on. One that has taken a sibling has done what it can.
func (t *trial) allows(p *pod, h *host) bool {
	switch {
	case !t.doubted:
		return true
	case h.pool == nil || h.pool.blank == nil || t.failed.Has(h.pool.Name) || (h.node != nil && !newer(h, p)):
		return false
	}
	return h.node == nil || !slices.ContainsFunc(h.pods, func(other *pod) bool {
		return other.Spec.NodeName != "" && p.owner().UID != "" && other.owner().UID == p.owner().UID
	})
}

func newer(h *host, p *pod) bool { return h.node.CreationTimestamp.After(p.CreationTimestamp.Time) }

// judge takes note of the place that was found for a pod, which is nil if there is none.
func (s *survey) judge(p *pod, t *trial, on *host) {
	if on == nil {
		s.name(p, t)
	}
	if on != nil && on.node == nil {
		// It waits for a machine. But the one before may have been less than the pool said.
		if on = on.pool.letDown(p); on != nil {
			t.doubted = true
		}
	}
	switch {
	case on == nil:
		t.since = time.Time{}
	case t.since.IsZero():
		t.since = s.now
	case s.now.Sub(t.since) >= patience:
		if t.doubted, t.since = true, (time.Time{}); on.pool != nil && on.pool.blank != nil && newer(on, p) {
			t.failed.Insert(on.pool.Name)
		}
	}
}

// letDown returns a Node that came for a pod like this one, and that could not take it even with no other.
func (p *pool) letDown(pending *pod) *host {
	var newest *host
	for _, h := range p.nodes {
		if !h.closed && newer(h, pending) && slices.ContainsFunc(p.blank.sites, func(site *corev1.Node) bool { return zoneOf(site) == zoneOf(h.node) && pending.accepts(site) }) {
			bare := host{node: h.node, free: slices.Clone(h.size)}
			for _, other := range h.pods {
				if other.resident() {
					bare.add(other)
				}
			}
			if bare.fits(pending) {
				return nil
			}
			newest = h
		}
	}
	return newest
}

// name lists a pod that has no place with the first pool that it would have run on.
func (s *survey) name(p *pod, t *trial) {
	for _, pool := range s.pools {
		if pool.blank != nil && (t.failed.Has(pool.Name) || (t.failed.Len() == 0 && slices.ContainsFunc(pool.blank.sites, p.accepts))) {
			pool.unhelped = append(pool.unhelped, p.Namespace+"/"+p.Name)
			return
		}
	}
}
