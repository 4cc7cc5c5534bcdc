package placement

import (
	"cmp"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// maxNear is how many near misses there are of each sort.
const maxNear = 5

// nearMisses returns the offers that a reader would ask about: the runners-up, and of
// those that would have cost less, the ones that were barred and the ones that nearly fit.
func (e *explainer) nearMisses() map[*Offer]bool {
	dearest := 0.0
	for _, k := range slices.Concat(e.planned, takeCensus(e.Have)) {
		dearest = max(dearest, e.unitPrice(k.offer))
	}
	var losers, barred, misfits []*Offer
	for _, cl := range e.Catalog.classes {
		for _, o := range cl.offers {
			switch at := o.listing.obstacle; {
			case e.chosen[o.Key]+e.running[o.Key] > 0 || at == malformed:
			case at == none:
				losers = append(losers, o)
			case dearest > 0 && e.unitPrice(o) >= dearest:
			case at == misfit:
				misfits = append(misfits, o)
			default:
				barred = append(barred, o)
			}
		}
	}
	rank := e.unitPrice
	if e.replicas() {
		rank = func(o *Offer) float64 { return float64(o.listing.rank) }
	}
	// Of those that miss by as much, the dearest is most like what was chosen.
	slices.SortStableFunc(misfits, func(a, b *Offer) int { return cmp.Compare(e.unitPrice(b), e.unitPrice(a)) })
	near := map[*Offer]bool{}
	for _, o := range slices.Concat(best(losers, maxNear, rank), best(barred, maxNear, e.unitPrice), e.nearlyFitting(misfits)) {
		near[o] = true
	}
	return near
}

// nearlyFitting returns, for each line of the template, the two offers that only it rules out
// and that miss it by least. If each fails several, it returns the nearest of all.
func (e *explainer) nearlyFitting(misfits []*Offer) (few []*Offer) {
	policy, byGroup := e.Catalog.policy, map[string][]*Offer{}
	for _, o := range misfits {
		if len(policy.misfits(o)) == 1 {
			group := e.Catalog.ruledOut(o).group
			byGroup[group] = append(byGroup[group], o)
		}
	}
	if len(byGroup) == 0 {
		return best(misfits, maxNear, policy.distance())
	}
	for _, offers := range byGroup {
		few = append(few, best(offers, 2, policy.distance())...)
	}
	return few
}

// unitPrice is what the whole target would cost if it were bought as this offer, or 0.
func (e *explainer) unitPrice(o *Offer) float64 {
	if o.Price == nil {
		return 0
	}
	needed := 1.0
	for name, want := range e.Target {
		needed = max(needed, float64(want)/float64(max(o.Allocatable[name], 1)))
	}
	return needed * o.Price.float()
}

// best returns the n offers with the lowest score. An instance type counts once for each
// capacity type, however many zones sell it.
func best(offers []*Offer, n int, score func(*Offer) float64) (few []*Offer) {
	scores := make(map[*Offer]float64, len(offers))
	for _, o := range offers {
		scores[o] = score(o)
	}
	for _, o := range slices.SortedStableFunc(slices.Values(offers), func(a, b *Offer) int { return cmp.Compare(scores[a], scores[b]) }) {
		alike := func(f *Offer) bool {
			return f.Labels[unbounded.LabelInstanceType] == o.Labels[unbounded.LabelInstanceType] && f.Spot == o.Spot
		}
		if len(few) < n && !slices.ContainsFunc(few, alike) {
			few = append(few, o)
		}
	}
	return few
}

// distance returns a measure of how far an offer is from fitting the template. A failed
// test on a label counts as much as a resource that is missing altogether.
func (p *Policy) distance() func(*Offer) float64 {
	names := slices.Sorted(maps.Keys(p.Resources))
	return func(o *Offer) (distance float64) {
		for _, name := range names {
			want := p.Resources[name]
			if has, listed := o.Allocatable[name]; !listed {
				distance++
			} else if has < want {
				distance += float64(want-has) / float64(want)
			}
		}
		for i := range p.Requirements {
			distance += float64(count(!meets(&p.Requirements[i], o.Labels)))
		}
		for key, want := range p.NodeLabels {
			has, ok := o.Labels[key]
			distance += float64(count(ok && has != want))
		}
		return distance + float64(count(o.Spot && !p.allowsSpot()))
	}
}
