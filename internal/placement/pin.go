package placement

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// Pin returns the requirements under which Unbounded picks this offering of its
// class: each of its labels, and the absence of those that only siblings have.
// They hold when a sibling gets cheaper or comes back into stock, unless the
// sibling has the very same labels; see findTwins.
func (c *Catalog) Pin(o *Offer) []unbounded.Requirement {
	pin := make([]unbounded.Requirement, 0, len(o.Labels))
	for key, value := range o.Labels {
		pin = append(pin, unbounded.Requirement{Key: key, Operator: opIn, Values: []string{value}})
	}
	if listed := c.offers[o.Key]; listed != nil {
		absent := map[string]bool{}
		for _, sibling := range listed.listing.class.offers {
			// Any other sibling already fails one of the labels above.
			if len(sibling.Labels) <= len(o.Labels) || !includes(sibling.Labels, o.Labels) {
				continue
			}
			for key := range sibling.Labels {
				if _, ok := o.Labels[key]; !ok && !absent[key] {
					absent[key] = true
					pin = append(pin, unbounded.Requirement{Key: key, Operator: opDoesNotExist})
				}
			}
		}
	}
	slices.SortFunc(pin, func(a, b unbounded.Requirement) int { return cmp.Compare(a.Key, b.Key) })
	return pin
}

func includes(labels, subset map[string]string) bool {
	for key, value := range subset {
		if has, ok := labels[key]; !ok || has != value {
			return false
		}
	}
	return true
}

// findTwins deals with offerings that have equal labels, which no requirement
// can tell apart. Only the one that Unbounded would take stays a candidate.
func (c *Catalog) findTwins(cl *class, now time.Time) {
	if len(cl.offers) < 2 {
		return
	}
	// The offerings that Unbounded would take, one for each set of labels. The
	// hash only narrows the search, so its seed changes no result.
	takes := make(map[uint64][]*Offer, len(cl.offers))
	seed := maphash.MakeSeed()
	for _, o := range cl.offers {
		if !c.eligible(o, now) {
			continue
		}
		id := hashLabels(seed, o.Labels)
		i := slices.IndexFunc(takes[id], func(t *Offer) bool { return maps.Equal(t.Labels, o.Labels) })
		if i < 0 {
			takes[id] = append(takes[id], o)
			continue
		}
		winner, loser := takes[id][i], o
		if precedes(loser, winner) {
			winner, loser = loser, winner
		}
		takes[id][i] = winner
		if loser.listing.obstacle == none {
			loser.listing.obstacle, loser.listing.twin = unpinnable, winner
		}
	}
}

// hashLabels is a sum, so that the order in which a map is read does not matter.
func hashLabels(seed maphash.Seed, labels map[string]string) uint64 {
	var sum uint64
	for key, value := range labels {
		sum += maphash.Comparable(seed, [2]string{key, value})
	}
	return sum
}

// eligible reports whether Unbounded might take the offering for the template's
// resources. It errs toward yes.
func (c *Catalog) eligible(o *Offer, now time.Time) bool {
	l := o.listing
	if l.offering.Availability != available || !l.offering.ValidUntil.After(now) {
		return false
	}
	if l.obstacle != misfit {
		return true
	}
	for name, want := range c.policy.Resources {
		has, listed := o.Allocatable[name]
		if o.rounded {
			has++
		}
		if !listed || has < want {
			return false
		}
	}
	return true
}

// precedes reports whether Unbounded might take a over b, whose name comes
// first: priced before unpriced, then the lower number in whatever currency.
// There is no telling what it makes of a malformed one.
func precedes(a, b *Offer) bool {
	switch {
	case a.listing.fault != nil || b.listing.fault != nil:
		return b.listing.fault == nil
	case a.listPrice == nil || b.listPrice == nil:
		return a.listPrice != nil
	}
	return a.listPrice.Amount.LessThan(b.listPrice.Amount)
}
