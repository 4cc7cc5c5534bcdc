package placement

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Price takes the place of the provider's, for the offerings that it matches. A
// field that is empty matches all.
type Price struct {
	Class, InstanceType, CapacityType string
	Money
}

// FirstPrice returns the first of the prices that matches an offering, or nil.
func FirstPrice(prices []Price, class, instanceType, capacityType string) *Money {
	for i := range prices {
		if p := &prices[i]; (p.Class == "" || p.Class == class) && (p.InstanceType == "" || p.InstanceType == instanceType) && (p.CapacityType == "" || p.CapacityType == capacityType) {
			return &p.Money
		}
	}
	return nil
}

// price gives an offer the policy's price, or else the provider's.
func (p *Policy) price(o *Offer) {
	o.Price = cmp.Or(FirstPrice(p.Prices, o.Class, o.instanceType, o.Labels[unbounded.LabelCapacityType]), o.listPrice)
}

// Priced gives the new Offer of a running machine today's price, and returns it. Where
// its class no longer lists one, the price at its launch stands.
func (c *Catalog) Priced(o *Offer) *Offer {
	if listed := c.offers[o.Key]; listed != nil && listed.listPrice != nil {
		o.listPrice = listed.listPrice
	}
	c.policy.price(o)
	return o
}

// Repriced reports whether the offer's price is the platform's, and not the provider's.
func (o *Offer) Repriced() bool { return o.Price != o.listPrice }

// listed returns the offer at the provider's price.
func (o *Offer) listed() *Offer {
	if !o.Repriced() {
		return o
	}
	plain := *o
	plain.Price, plain.listing = o.listPrice, nil
	return &plain
}
