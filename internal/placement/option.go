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

	// supply is the most that may be taken. quotas index further limits, which it
	// shares with the rest of its class or of its instance type.
	supply int
	quotas []int
	// last is set for an offer that failed during this shortfall.
	last bool

	standing
}

const unlimited = math.MaxInt32

func (o *option) limited() bool { return o.supply != unlimited }

// withoutDearSpot leaves the options that are worth buying.
func (p *Problem) withoutDearSpot(options []option) []option {
	dear := p.dearSpot(options)
	return slices.DeleteFunc(options, func(o option) bool { return dear[o.Offer] != nil })
}

// allowed returns the candidates that the limits leave, best first, and the quotas that
// they share.
func (p *Problem) allowed() (options []option, quotas []int) {
	quotaOf := map[string]int{}
	options = make([]option, 0, len(p.Catalog.Candidates))
	for _, offer := range p.Catalog.Candidates {
		o := option{Offer: offer, supply: unlimited, standing: offer.listing.standing}
		if limit, ok := p.Limits[offer.Key]; ok {
			o.supply, o.last = limit.Max, limit.Last
		}
		if limit, ok := p.Limits[Key{Class: offer.Class}]; ok {
			o.supply, o.last = min(o.supply, limit.Max), o.last || limit.Last
			if _, ok := quotaOf[offer.Class]; !ok {
				quotaOf[offer.Class], quotas = len(quotas), append(quotas, limit.Max)
			}
			o.quotas = []int{quotaOf[offer.Class]}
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
// it is cheaper than those that are preferred to it. Where each type of spot has a
// limit, it takes as many types as could reach theirs to stand in for another.
func (l *layout) shortlist(options []option, enough []int64, thrift bool, types *variety) (kept []option) {
	standIns := map[place][]int{}
	for _, o := range options {
		o.at = l.place(o.Offer)
		replaces := func(better *option) bool {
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
		needed := types.depth(o.Offer)
		for _, i := range slices.Backward(standIns[o.at]) {
			if !replaces(&kept[i]) {
				continue
			}
			if needed--; needed == 0 || kept[i].instanceType == o.instanceType {
				needed = 0
				break
			}
		}
		if needed == 0 {
			continue
		}
		if !o.limited() && !o.last {
			standIns[o.at] = append(standIns[o.at], len(kept))
		}
		kept = append(kept, o)
	}
	return kept
}

// fewOptions is how many a pool of capacity weighs in full.
const fewOptions = 64

// narrow is shortlist for a pool of capacity. There a larger machine is not always a
// stand-in, since it may upset the spread; but a long list has small ones enough.
func (l *layout) narrow(options []option, enough []int64, types *variety) []option {
	if len(options) > fewOptions {
		return l.shortlist(options, enough, true, types)
	}
	return l.placed(options)
}

func (l *layout) placed(options []option) []option {
	for i := range options {
		options[i].at = l.place(options[i].Offer)
	}
	return options
}

// within reports whether no amount is more than its counterpart in limits.
func within(amounts, limits []int64) bool {
	for r, amount := range amounts {
		if amount > limits[r] {
			return false
		}
	}
	return true
}
