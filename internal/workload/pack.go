package workload

import (
	"cmp"
	"slices"
)

// mostWanted is as many machines as a pool can have.
const mostWanted = 1000

// pack finds each pending pod a place, largest first: on a Node, on a machine that is on its way, or on a new one.
func (s *survey) pack() {
	hosts, largest := slices.Clone(s.nodes), amounts{}
	for _, p := range s.pools {
		if hosts = append(hosts, p.coming...); p.blank != nil {
			largest = largest.padded(len(p.blank.free))
			for r, n := range p.blank.free {
				largest[r] = max(largest[r], n)
			}
		}
	}
	slices.SortFunc(s.pending, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(b.asks.share(largest), a.asks.share(largest)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	// Hosts only fill up, so a pod need not try those that refused one like it.
	var last *pod
	at := 0
	for _, p := range s.pending {
		t := s.trials[p.UID]
		if t.doubted || !p.like(last) {
			at = 0
		}
		if last = p; t.doubted {
			last = nil
		}
		for at < len(hosts) && (!hosts[at].fits(p) || !t.allows(p, hosts[at])) {
			at++
		}
		var on *host
		if at < len(hosts) {
			on = hosts[at]
		} else if on = s.open(p, t); on != nil {
			hosts = append(hosts, on)
		}
		if on != nil {
			on.place(p)
		}
		s.judge(p, t, on)
	}
}

// open adds a machine for the pod to the first pool that can get one. If none can, it goes to the first that
// it fits, which then says why it waits.
func (s *survey) open(p *pod, t *trial) *host {
	var waiting *host
	for _, pool := range s.pools {
		if pool.blank == nil || t.failed.Has(pool.Name) || len(pool.wanted) >= mostWanted || !pool.blank.fits(p) {
			continue
		}
		if h := pool.machine(pool.inStock()...); len(pool.wanted) < int(pool.growth.Room) && h.fits(p) {
			pool.wanted = append(pool.wanted, h)
			return h
		}
		if waiting == nil {
			waiting = pool.machine(pool.blank.sites...)
		}
	}
	if waiting != nil {
		waiting.pool.wanted = append(waiting.pool.wanted, waiting)
	}
	return waiting
}
