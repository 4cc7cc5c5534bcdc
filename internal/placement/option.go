package placement

import (
	"math"
	"slices"

	"github.com/shopspring/decimal"
)

// An option is an offer that a search may take, with what it needs to know.
type option struct {
	*Offer
	at place
	// gives is the offer's amount of each resource that the search names.
	gives []int64

	// supply is the most that may be taken. quota indexes a further limit that
	// it shares with the rest of its class, or is -1.
	supply, quota int
	// last is set for an offer that failed during this shortfall.
	last bool

	standing
}

const unlimited = math.MaxInt32

func (o *option) limited() bool { return o.supply != unlimited }

// options returns the candidates that are worth buying, best first, and the quotas
// that they share.
func (p *Problem) options() (options []option, quotas []int) {
	options, quotas = p.allowed()
	if dear := p.dearSpot(options); len(dear) > 0 {
		options = slices.DeleteFunc(options, func(o option) bool { return dear[o.Offer] != nil })
	}
	return options, quotas
}

// allowed returns the candidates that the limits leave.
func (p *Problem) allowed() (options []option, quotas []int) {
	quotaOf := map[string]int{}
	options = make([]option, 0, len(p.Catalog.Candidates))
	for _, offer := range p.Catalog.Candidates {
		o := option{Offer: offer, supply: unlimited, quota: -1, standing: offer.listing.standing}
		if limit, ok := p.Limits[offer.Key]; ok {
			o.supply, o.last = limit.Max, limit.Last
		}
		if limit, ok := p.Limits[Key{Class: offer.Class}]; ok {
			o.supply, o.last = min(o.supply, limit.Max), o.last || limit.Last
			if o.quota, ok = quotaOf[offer.Class]; !ok {
				o.quota, quotaOf[offer.Class] = len(quotas), len(quotas)
				quotas = append(quotas, limit.Max)
			}
		}
		if o.supply > 0 {
			options = append(options, o)
		}
	}
	return options, quotas
}

// A purse is what a cap leaves. The zero value is for no cap.
type purse struct {
	capped bool
	left   decimal.Decimal
	rough  float64
}

// purse returns what the cap leaves, which may be less than nothing.
func (p *Problem) purse() purse {
	limit := p.Catalog.policy.cap()
	if limit == nil {
		return purse{}
	}
	return purse{capped: true, left: limit.Amount}.less(Spend(p.Billed, limit.Currency))
}

func (p purse) less(amount decimal.Decimal) purse {
	p.left = p.left.Sub(amount)
	p.rough = Money{Amount: p.left}.float()
	return p
}

// affords reports whether there is enough for one machine of a candidate.
func (p purse) affords(o *Offer) bool {
	if !p.capped {
		return true
	}
	// Rounding keeps order, so only a tie needs the exact comparison.
	if o.listing.price != p.rough {
		return o.listing.price < p.rough
	}
	return !o.Price.Amount.GreaterThan(p.left)
}

func (p purse) filter(options []option) []option {
	return slices.DeleteFunc(options, func(o option) bool { return !p.affords(o.Offer) })
}

// measure fills in what each option gives of the named resources, and drops
// those that give none.
func measure(options []option, names []string) []option {
	amounts := make([]int64, len(options)*len(names))
	kept := options[:0]
	for _, o := range options {
		o.gives, amounts = amounts[:len(names)], amounts[len(names):]
		for r, name := range names {
			o.gives[r] = o.Allocatable[name]
		}
		if slices.Max(o.gives) > 0 {
			kept = append(kept, o)
		}
	}
	return kept
}

// shortlist places the options, and drops each one that a better ranked option
// in the same place can always stand in for. Of 2,000 offerings, a pool of
// replicas is left with about one for each zone and capacity type.
//
// Amounts past enough make no difference. With thrift, an option also stays if
// it is cheaper than those that are preferred to it.
func (l *layout) shortlist(options []option, enough []int64, thrift bool) (kept, dropped []option) {
	standIns := map[place][]int{}
	dropped = options[:0]
	for _, o := range options {
		o.at = l.place(o.Offer)
		replaces := func(i int) bool {
			better := &kept[i]
			for r, amount := range o.gives {
				if better.gives[r] < min(amount, enough[r]) {
					return false
				}
			}
			if o.Price == nil && better.tier == o.tier {
				// With no price to go by, the smaller machine is the cheaper.
				return slices.Equal(better.gives, o.gives)
			}
			return !thrift || (better.currency == o.currency && better.price <= o.price)
		}
		if slices.ContainsFunc(standIns[o.at], replaces) {
			dropped = append(dropped, o)
			continue
		}
		if !o.limited() && !o.last {
			standIns[o.at] = append(standIns[o.at], len(kept))
		}
		kept = append(kept, o)
	}
	return kept, dropped
}
