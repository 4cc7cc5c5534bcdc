package promise

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
)

func listPrice(o *api.Offering) (amount decimal.Decimal, currency string) {
	listed := or(o.Price, api.Price{})
	amount, _ = decimal.NewFromString(listed.PerHour)
	return amount, listed.Currency
}

// ownPrice returns the platform's price for an offering of a class, or nil.
func (r *request) ownPrice(class string, o *api.Offering) *api.Price {
	for _, p := range r.prices {
		if p.Price != nil && slices.Contains([]string{"", class}, p.Class) && slices.Contains([]string{"", o.InstanceType}, p.InstanceType) &&
			slices.Contains([]string{"", o.CapacityType}, p.CapacityType) {
			return &api.Price{PerHour: p.Price.Amount, Currency: p.Price.Currency}
		}
	}
	return nil
}

// providersPrice is today's where the pass saw one, and otherwise that at launch.
func (v *view) providersPrice(m *machine) (amount decimal.Decimal, currency string) {
	text, currency, _ := strings.Cut(m.Annotations[v1beta1.AnnotationPrice], " ")
	if o := m.Offering(); o != nil {
		text, currency = or(o.Price, api.Price{}).PerHour, or(o.Price, api.Price{}).Currency
	}
	if o := v.listed(m); o != nil && v.selects(v.classes[m.Spec.ClassRef.Name]) && (o.Price != nil || m.Offering() == nil) {
		return listPrice(o)
	}
	amount, _ = decimal.NewFromString(text)
	return amount, currency
}

// price is the platform's, or else the provider's.
func (v *view) price(m *machine) (amount decimal.Decimal, currency string) {
	if own := v.ownPrice(m.Spec.ClassRef.Name, new(or(v.offering(m), api.Offering{}))); own != nil {
		return listPrice(&api.Offering{Price: own})
	}
	return v.providersPrice(m)
}

// spend is what the machines that are priced in a currency cost an hour.
func (v *view) spend(ms []*machine, currency string) (total decimal.Decimal) {
	for _, m := range ms {
		if amount, in := v.price(m); in == currency {
			total = total.Add(amount)
		}
	}
	return total
}

// young reports whether the machine is not to be traded for price yet.
func (v *view) young(m *machine) bool {
	return v.now.Sub(m.CreationTimestamp.Time) < duration(or(v.placement.Consolidation, v1beta1.Consolidation{}).MinAge, 0)-time.Second
}

// checkTrade judges the launches of a pool that has its size, where only a price can be the cause.
func (c *Checker) checkTrade(v *view, launched, serving []*machine) {
	if len(v.placement.Spread) > 0 || v.prioritized() || slices.ContainsFunc(v.all, func(m *machine) bool { return m.was != nil && (m.seen == nil || !v.looksReady(m)) }) {
		return
	}
	if v.placement.Spot == nil && !slices.ContainsFunc(serving, func(m *machine) bool { return !v.young(m) }) {
		c.failf(Enough, "young", "%s launched to trade a machine for price, although none has reached consolidation.minAge", names(launched))
	}
	spot := slices.DeleteFunc(slices.Clone(serving), func(m *machine) bool { return !m.spot() })
	if v.placement.Consolidation != nil || !v.counts() || v.placement.Spot.MaxPercentPerType != nil || len(spot) > v.spotShare(int(v.size[machines])) {
		return
	}
	for _, m := range launched {
		price, _ := v.providersPrice(m)
		dearer := func(old *machine) bool { has, _ := v.providersPrice(old); return has.GreaterThan(price) }
		if or(v.offering(m), api.Offering{}).CapacityType == api.OnDemand && !slices.ContainsFunc(spot, dearer) {
			c.failf(Enough, "repriced", "%s launched to replace spot that only the platform's prices make dearer, in a pool that does not consolidate", m.Name)
		}
	}
}
