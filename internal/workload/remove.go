package workload

import (
	"cmp"
	"slices"
)

const (
	// mostRemovable keeps a summary small.
	mostRemovable = 50
	// mostMisses is how many Nodes of a pool may prove needed before the fuller ones are taken to be so.
	mostMisses = 100
)

// A rehearsal moves pods about, and can take the moves back.
type rehearsal struct {
	nodes []*host
	// emptied are the Nodes that it has closed, and filled has the Node of each move.
	emptied, filled []*host
}

// findRemovable lists the Nodes that could go. Pools that follow pods act on that, so their lists hold all
// together. To any other pool the list is only a ranking.
func (s *survey) findRemovable() {
	r := &rehearsal{nodes: s.nodes}
	for _, h := range s.nodes {
		if h.closed {
			// Its pods are about to need room.
			for _, p := range h.movers() {
				r.move(p)
			}
		}
	}
	ranked := map[*pool][]*host{}
	for _, p := range s.pools {
		ranked[p] = p.candidates()
	}
	for _, p := range s.pools {
		if p.growth == nil {
			own := &rehearsal{nodes: s.nodes}
			own.list(p, ranked[p])
			own.undo(0, 0)
		}
	}
	for _, p := range slices.Backward(s.pools) {
		if p.growth != nil && !slices.ContainsFunc(p.wanted, func(h *host) bool { return !h.tied }) {
			r.list(p, ranked[p])
		}
	}
}

// candidates returns the Nodes whose pods could all be made again elsewhere, the emptiest first.
func (p *pool) candidates() []*host {
	var hosts []*host
	load := map[*host]float64{}
	for _, h := range p.nodes {
		var used amounts
		movers := h.movers()
		for _, m := range movers {
			used.add(m.asks, 1)
		}
		// A cordoned Node may go once nothing is left on it.
		if (!h.closed || (ready(h.node) && len(movers) == 0)) && !slices.ContainsFunc(h.pods, (*pod).protected) && !slices.ContainsFunc(movers, stays) {
			hosts, load[h] = append(hosts, h), used.share(h.size)
		}
	}
	// Of equals, one that was listed before comes first, or none would stay listed long enough to go.
	unlisted := func(h *host) int {
		if slices.Contains(p.Status.Removable, h.node.Name) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(hosts, func(a, b *host) int {
		if order := cmp.Compare(load[a], load[b]); order != 0 {
			return order
		}
		return unlisted(a) - unlisted(b)
	})
	return hosts
}

// stays reports whether there is no telling that the pod would run again. One that only waits has no place to lose.
func stays(p *pod) bool { return p.unmodelled || (p.owner().Kind == "" && p.Spec.NodeName != "") }

func (r *rehearsal) list(p *pool, candidates []*host) {
	misses := 0
	for _, h := range candidates {
		if len(p.removable) == mostRemovable || misses == mostMisses {
			return
		}
		emptied, filled := len(r.emptied), len(r.filled)
		if r.empty(h) && p.lacksHeadroom() == 0 && !r.tookHeadroom(p, filled) {
			p.removable = append(p.removable, h.node.Name)
		} else {
			r.undo(emptied, filled)
			misses++
		}
	}
}

// tookHeadroom reports whether the moves from that one on would have another pool buy a machine.
func (r *rehearsal) tookHeadroom(own *pool, from int) bool {
	seen := map[*pool]bool{own: true, nil: true}
	for _, h := range r.filled[from:] {
		if !seen[h.pool] && h.pool.lacksHeadroom() > 0 {
			return true
		}
		seen[h.pool] = true
	}
	return false
}

// empty moves a Node's pods as the scheduler would, in the order that wastes most: the smallest first.
func (r *rehearsal) empty(h *host) bool {
	if !h.closed {
		h.closed, r.emptied = true, append(r.emptied, h)
	}
	movers := h.movers()
	slices.SortFunc(movers, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(a.asks.share(h.size), b.asks.share(h.size)), cmp.Compare(a.Name, b.Name))
	})
	return !slices.ContainsFunc(movers, func(p *pod) bool { return !r.move(p) })
}

// move puts a pod on the roomiest Node that it fits, if there is one.
func (r *rehearsal) move(p *pod) bool {
	var best *host
	most := 0.0
	for _, h := range r.nodes {
		if room := h.roominess(); (best == nil || room > most) && h.fits(p) {
			best, most = h, room
		}
	}
	if best != nil {
		best.add(p)
		r.filled = append(r.filled, best)
	}
	return best != nil
}

func (r *rehearsal) undo(emptied, filled int) {
	for _, h := range slices.Backward(r.filled[filled:]) {
		h.undo()
	}
	for _, h := range r.emptied[emptied:] {
		h.closed = false
	}
	r.emptied, r.filled = r.emptied[:emptied], r.filled[:filled]
}
