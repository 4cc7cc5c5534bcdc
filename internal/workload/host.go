package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A host is a Node, or a machine that is on its way or has yet to be bought.
type host struct {
	// node is nil for a machine that has none yet, and sites then has what its Node would be in each zone that is still open to it.
	node  *corev1.Node
	sites []*corev1.Node
	pool  *pool

	size, free amounts
	pods       []*pod
	// repellers are those of the pods that have anti-affinity.
	repellers []*pod
	// closed is set where no more pods can go.
	closed bool
	// tied is set on a new machine that has a pod which would not run in every zone.
	tied bool
}

func (h *host) fits(p *pod) bool {
	if h.closed || !p.asks.within(h.free) {
		return false
	}
	if h.node != nil && !p.accepts(h.node) || h.node == nil && !slices.ContainsFunc(h.sites, p.accepts) {
		return false
	}
	if (len(p.repels) > 0 || len(p.ports()) > 0) && slices.ContainsFunc(h.pods, p.shuns) {
		return false
	}
	return !slices.ContainsFunc(h.repellers, func(other *pod) bool { return other.shuns(p) })
}

func (h *host) add(p *pod) {
	h.free.add(p.asks, -1)
	h.pods = append(h.pods, p)
	if len(p.repels) > 0 {
		h.repellers = append(h.repellers, p)
	}
}

// place adds a pod that fits, and keeps the zones that suit it.
func (h *host) place(p *pod) {
	if h.add(p); h.node == nil {
		refused := func(site *corev1.Node) bool { return !p.accepts(site) }
		h.sites, h.tied = slices.DeleteFunc(h.sites, refused), h.tied || slices.ContainsFunc(h.pool.blank.sites, refused)
	}
}

// undo takes the pod that was added last off a Node.
func (h *host) undo() {
	p := h.pods[len(h.pods)-1]
	h.free.add(p.asks, 1)
	h.pods = h.pods[:len(h.pods)-1]
	if len(p.repels) > 0 {
		h.repellers = h.repellers[:len(h.repellers)-1]
	}
}

// movers returns the pods that would need another Node.
func (h *host) movers() []*pod {
	return slices.DeleteFunc(slices.Clone(h.pods), func(p *pod) bool { return !p.moves() })
}

// roominess is what the scheduler's default scoring makes of the Node.
func (h *host) roominess() float64 {
	return float64(h.free[cpu])/float64(max(h.size[cpu], 1)) + float64(h.free[memory])/float64(max(h.size[memory], 1))
}
