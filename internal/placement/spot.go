package placement

import "slices"

// A pool that may fall back never pays more for spot than for on-demand machines
// that would do: that would be more money for less certainty.

func (p *Policy) fallsBack() bool { return p.Spot != nil && p.Spot.Fallback }

// undercuts reports whether enough of one offer to give the target all that a
// spot offer does cost less than it.
func undercuts(onDemand, spot *Offer, target Resources) bool {
	if onDemand.Price == nil || spot.Price == nil || onDemand.Price.Currency != spot.Price.Currency {
		return false
	}
	needed := int64(1)
	for name := range target {
		switch has, want := onDemand.Allocatable[name], min(spot.Allocatable[name], target[name]); {
		case has > 0:
			needed = max(needed, (want+has-1)/has)
		case want > 0:
			return false
		}
	}
	return float64(priceOf(onDemand)*float64(needed)) < float64(priceOf(spot)*(1-sameScore))
}

func priceOf(o *Offer) float64 {
	if o.listing != nil && o.listing.obstacle == none {
		return o.listing.price
	}
	return o.Price.float()
}

// dearSpot returns each spot option that an on-demand option undercuts, in the
// same domains and no less preferred, and that option.
func (p *Problem) dearSpot(options []option) map[*Offer]*Offer {
	if !p.Catalog.policy.fallsBack() {
		return nil
	}
	l, rivals := layout{axes: p.Catalog.axes}, map[place][]*Offer{}
	for i := range options {
		if o := &options[i]; !o.Spot && !o.limited() {
			at := l.place(o.Offer)
			// They come best first, so one that gives no more than an earlier is no threat.
			outdone := func(r *Offer) bool {
				return r.listing.currency == o.currency && r.listing.price <= o.price && givesAll(r, o.Offer, p.Target)
			}
			if !slices.ContainsFunc(rivals[at], outdone) {
				rivals[at] = append(rivals[at], o.Offer)
			}
		}
	}
	dear := map[*Offer]*Offer{}
	for i := range options {
		if o := &options[i]; o.Spot {
			for _, r := range rivals[l.place(o.Offer)] {
				if r.listing.price >= o.price && r.listing.tier >= o.tier {
					break
				}
				if r.listing.tier <= o.tier && undercuts(r, o.Offer, p.Target) {
					dear[o.Offer] = r
					break
				}
			}
		}
	}
	return dear
}

func givesAll(a, b *Offer, target Resources) bool {
	for name := range target {
		if a.Allocatable[name] < b.Allocatable[name] {
			return false
		}
	}
	return true
}

// undercut replaces each spot machine of a plan for which on-demand ones that cost
// less would do, given the rest of the plan: it may be needed only in part, or the
// spread may have room elsewhere.
func (s *search) undercut(order []int, policy *Policy) []int {
	if !policy.fallsBack() {
		return order
	}
	pool, lack := s.have.clone(), slices.Clone(s.lack)
	count := func(o *option, n int) {
		for r, amount := range o.gives {
			lack[r] -= int64(n) * amount
		}
		if pool.addMany(o.at, n); n < 0 {
			pool.remove(o.at)
		}
	}
	for _, i := range order {
		count(&s.options[i], 1)
	}
	needed := map[int]bool{}
	for at := len(order) - 1; at >= 0; at-- {
		spot, lean := &s.options[order[at]], pool.lean()
		if !spot.Spot || spot.Price == nil || needed[order[at]] {
			continue
		}
		count(spot, -1)
		if i, n := s.standIns(pool, spot, lack, lean, s.most-len(order)+1); n > 0 {
			count(&s.options[i], n)
			order = slices.Replace(order, at, at+1, slices.Repeat([]int{i}, n)...)
		} else {
			count(spot, 1)
			needed[order[at]] = true
		}
	}
	return order
}

// standIns returns the on-demand option, and how many of it, that makes up for a spot
// machine at the least cost, if that is less than the spot machine's.
func (s *search) standIns(pool *tally, spot *option, lack []int64, lean, most int) (best, n int) {
	least := float64(spot.price * (1 - sameScore))
	waits := slices.ContainsFunc(pool.axes, func(a axis) bool { return a.Wait })
	for i := range s.options {
		o := &s.options[i]
		if o.Spot || o.limited() || o.last || o.Price == nil || o.currency != spot.currency || o.tier > spot.tier || o.price >= least {
			continue
		}
		copies := int64(1)
		for r, has := range o.gives {
			switch want := min(lack[r], spot.gives[r]); {
			case has > 0:
				copies = max(copies, (want+has-1)/has)
			case want > 0:
				copies = unlimited
			}
		}
		cost := float64(o.price * float64(copies))
		if cost >= least || copies > int64(most) || (waits && (copies > 1 || o.at.domains != spot.at.domains)) {
			continue
		}
		with := pool.clone()
		if with.addMany(o.at, int(copies)); with.lean() <= lean {
			best, n, least = i, int(copies), cost
		}
	}
	return best, n
}
