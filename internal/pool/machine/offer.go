package machine

import (
	"maps"
	"strings"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A description saves parsing the same snapshot for each of many machines.
type description struct {
	from  *unbounded.Offering
	offer *placement.Offer
}

// offerOf returns the shape that the allocation was launched with, at today's
// price where its class or the platform gives one.
func offerOf(v *view.View, a *unbounded.Allocation, described map[placement.Key]description) *placement.Offer {
	offering, price := stored.Bought(a)
	key, s := placement.Key{Class: a.Spec.ClassRef.Name, Offering: offering}, a.Status.Snapshot
	if s == nil {
		if listed := v.Catalog.Lookup(key); listed != nil {
			return listed
		}
		return v.Catalog.Priced(pinnedOffer(key, price, a))
	}

	key.Offering = s.Offering.Name
	if d, ok := described[key]; ok && sameOffering(d.from, &s.Offering) {
		return d.offer
	}
	offer := v.Catalog.Priced(placement.Describe(key.Class, s.SiteName, s.Provider, &s.Offering))
	described[key] = description{from: &s.Offering, offer: offer}
	return offer
}

// pinnedOffer is the best account of an allocation that has no snapshot and
// whose offering is no longer listed.
func pinnedOffer(key placement.Key, price string, a *unbounded.Allocation) *placement.Offer {
	o := &unbounded.Offering{Name: key.Offering, Capacity: a.Spec.Resources, Labels: map[string]string{}}
	for _, r := range a.Spec.Requirements {
		if len(r.Values) == 1 {
			o.Labels[r.Key] = r.Values[0]
		}
	}
	o.InstanceType, o.Zone, o.CapacityType = o.Labels[unbounded.LabelInstanceType], o.Labels[unbounded.LabelZone], o.Labels[unbounded.LabelCapacityType]
	if amount, currency, ok := strings.Cut(price, " "); ok {
		o.Price = &unbounded.Price{PerHour: amount, Currency: currency}
	}
	return placement.Describe(key.Class, "", "", o)
}

func sameOffering(a, b *unbounded.Offering) bool {
	samePrice := a.Price == b.Price || (a.Price != nil && b.Price != nil && *a.Price == *b.Price)
	return samePrice && a.InstanceType == b.InstanceType && a.Zone == b.Zone && a.CapacityType == b.CapacityType &&
		maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Capacity, b.Capacity) &&
		maps.Equal(a.Overhead.KubeReserved, b.Overhead.KubeReserved) &&
		maps.Equal(a.Overhead.SystemReserved, b.Overhead.SystemReserved) &&
		maps.Equal(a.Overhead.EvictionThreshold, b.Overhead.EvictionThreshold)
}
