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

// undercut replaces each spot machine of a plan for which an on-demand one that costs
// less would do, given the rest of the plan: the spread may have room elsewhere.
func (s *search) undercut(order []int, policy *Policy) []int {
	if !policy.fallsBack() {
		return order
	}
	pool, needed := s.best.after.clone(), map[int]bool{}
	for at, i := range slices.Backward(order) {
		spot, lean := &s.options[i], pool.lean()
		if !spot.Spot || spot.Price == nil || needed[i] {
			continue
		}
		pool.remove(spot.at)
		order[at] = s.standIn(pool, i, lean)
		pool.add(s.options[order[at]].at)
		needed[i] = order[at] == i
	}
	return order
}

// standIn returns the cheapest on-demand option that would do for a spot one and costs
// less, or else that one.
func (s *search) standIn(pool *tally, best, lean int) int {
	spot := &s.options[best]
	least := float64(spot.price * (1 - sameScore))
	waits := slices.ContainsFunc(pool.axes, func(a axis) bool { return a.Wait })
	for i := range s.options {
		o := &s.options[i]
		if o.Spot || o.limited() || o.last || o.Price == nil || o.currency != spot.currency || o.tier > spot.tier || o.price >= least {
			continue
		}
		if (!waits || o.at.domains == spot.at.domains) && pool.lean()+pool.leanAdding(o.at) <= lean {
			best, least = i, o.price
		}
	}
	return best
}
