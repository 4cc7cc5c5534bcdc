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
