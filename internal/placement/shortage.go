package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/text"
)

// A Shortage says why a pool lacks machines, or how it departs from its policy.
// The message stays the same while the situation does.
type Shortage struct{ Reason, Message string }

// Why a pool cannot reach its size.
const (
	ReasonNoClass              = "NoClass"
	ReasonClassNotReady        = "ClassNotReady"
	ReasonCredentialMissing    = "CredentialMissing"
	ReasonCredentialAmbiguous  = "CredentialAmbiguous"
	ReasonNothingFits          = "NothingFits"
	ReasonOfferingsExpired     = "OfferingsExpired"
	ReasonOfferingsUnavailable = "OfferingsUnavailable"
	ReasonCoolingDown          = "CoolingDown"
	ReasonCostCapReached       = "CostCapReached"
	ReasonNoUsablePrice        = "NoUsablePrice"
	ReasonSpreadUnsatisfiable  = "SpreadUnsatisfiable"
	ReasonSpotUnavailable      = "SpotUnavailable"
	ReasonLimitReached         = "LimitReached"
)

// How a pool that has its size departs from its policy.
const (
	ReasonSpotFallback    = "SpotFallback"
	ReasonTooMuchSpot     = "TooMuchSpot"
	ReasonSpreadRelaxed   = "SpreadRelaxed"
	ReasonUnpricedSkipped = "UnpricedSkipped"
)

// Reasons lists every reason that a Shortage can have.
func Reasons() []string {
	return []string{
		ReasonNoClass, ReasonClassNotReady, ReasonCredentialMissing, ReasonCredentialAmbiguous, ReasonNothingFits,
		ReasonOfferingsExpired, ReasonOfferingsUnavailable, ReasonCoolingDown, ReasonCostCapReached, ReasonNoUsablePrice,
		ReasonSpreadUnsatisfiable, ReasonSpotUnavailable, ReasonLimitReached,
		ReasonSpotFallback, ReasonTooMuchSpot, ReasonSpreadRelaxed, ReasonUnpricedSkipped,
	}
}

func shortage(reason, format string, args ...any) Shortage {
	return Shortage{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// enumerate joins the first few items, and counts the rest.
func enumerate(items []string, separator string) string { return text.List(items, 3, separator) }

// whyNone explains why none of the offerings that pass the test can be
// launched, by the ones that came nearest. what names such an offering.
func (p *Problem) whyNone(wanted func(*Offer) bool, what string) Shortage {
	c := p.Catalog
	if len(c.classes) == 0 {
		if len(c.Missing) == 0 {
			return shortage(ReasonNoClass, "the pool names no class")
		}
		return shortage(ReasonNoClass, "cannot find %s: create the MachineClass, or correct classes", enumerate(c.Missing, "; "))
	}
	nearest := malformed
	var offers []*Offer
	for _, cl := range c.classes {
		for _, o := range cl.offers {
			if at := o.listing.obstacle; wanted(o) && at >= nearest {
				if at > nearest {
					nearest, offers = at, offers[:0]
				}
				offers = append(offers, o)
			}
		}
	}
	if nearest <= unlabelled {
		// A class that is not ready may list nothing, and fit once it is.
		var silent []*class
		for _, cl := range c.classes {
			if cl.unusable.Reason != "" && len(cl.offers) == 0 {
				silent = append(silent, cl)
			}
		}
		if len(silent) > 0 {
			return unusable(silent)
		}
	}
	if len(offers) == 0 {
		return shortage(ReasonNothingFits, "the selected classes list no %s: add a class that does", what)
	}
	return p.blame(nearest, offers, what)
}

// blame words the obstacle that the offers share.
func (p *Problem) blame(at obstacle, offers []*Offer, what string) Shortage {
	c := p.Catalog
	switch at {
	case malformed:
		o := offers[0]
		return shortage(ReasonNothingFits, "no %s can be read; %s has %v", what, o.Key, o.listing.fault)
	case misfit:
		o := c.nearestMiss(offers)
		return shortage(ReasonNothingFits, "no %s fits the template; the nearest is %s (%s): ask for less, or add a class",
			what, o.Key, strings.Join(c.policy.misfits(o), "; "))
	case unlabelled:
		if key := c.lacks(offers[0]); slices.Contains(c.policy.Colocate, key) {
			return shortage(ReasonNothingFits, "no offering that fits has the label %s: correct placement.colocate", key)
		}
		return shortage(ReasonSpreadUnsatisfiable, "no offering that fits has the label %s: correct the spread's topologyKey, or let it Relax", c.lacks(offers[0]))
	case classUnusable:
		return unusable(classesOf(offers))
	case expired:
		return shortage(ReasonOfferingsExpired, "the offerings of %s have expired: check that Unbounded's provider is running", classNames(offers))
	case unavailable:
		return shortage(ReasonOfferingsUnavailable, "every %s that fits is out of stock in %s: wait, or add a class", what, classNames(offers))
	case unpinnable:
		return shortage(ReasonNothingFits, "%s fits, but %s", offers[0].Key, c.describeObstacle(offers[0]))
	case uncountable:
		return shortage(ReasonNoUsablePrice, "maxHourlyCost cannot count the offerings of %s (%s): add a class with such a price, or remove the cap",
			classNames(offers), c.describeObstacle(offers[0]))
	}
	var cooling, untried []string
	for _, o := range offers {
		switch key, limit, ok := p.limit(o); {
		case ok && limit.Untried:
			untried = append(untried, fmt.Sprintf("%s (%s)", key, limit.Reason))
		case ok:
			cooling = append(cooling, fmt.Sprintf("%s (%s)", key, limit.Reason))
		}
	}
	if len(cooling) == 0 && len(untried) > 0 {
		return shortage(ReasonCoolingDown, "launches are held back on %s: wait, or add a class", enumerate(untried, "; "))
	}
	if len(cooling) == 0 {
		return shortage(ReasonNothingFits, "the offerings that fit do not add up to the size")
	}
	slices.Sort(cooling)
	return shortage(ReasonCoolingDown, "launches failed on %s: wait, or add a class", enumerate(slices.Compact(cooling), "; "))
}

// limit returns the tighter of the limits on an offering and on its class.
func (p *Problem) limit(o *Offer) (Key, Limit, bool) {
	own, limited := p.Limits[o.Key]
	key := Key{Class: o.Class}
	if shared, ok := p.Limits[key]; ok && (!limited || shared.Max <= own.Max) {
		return key, shared, true
	}
	return o.Key, own, limited
}

func unusable(classes []*class) Shortage {
	messages := make([]string, len(classes))
	for i, cl := range classes {
		messages[i] = cl.unusable.Message
	}
	return Shortage{Reason: classes[0].unusable.Reason, Message: enumerate(messages, "; ")}
}

// classesOf takes offers that are grouped by class.
func classesOf(offers []*Offer) []*class {
	classes := make([]*class, len(offers))
	for i, o := range offers {
		classes[i] = o.listing.class
	}
	return slices.Compact(classes)
}

func classNames(offers []*Offer) string {
	var names []string
	for _, cl := range classesOf(offers) {
		names = append(names, cl.Meta.Name)
	}
	if len(names) == 1 {
		return "class " + names[0]
	}
	return "classes " + enumerate(names, ", ")
}

// nearestMiss returns the offer that fails the template by least.
func (c *Catalog) nearestMiss(offers []*Offer) *Offer {
	distance := c.policy.distance()
	return slices.MinFunc(offers, func(a, b *Offer) int { return cmp.Compare(distance(a), distance(b)) })
}

// describeObstacle says why a listed offer is no candidate.
func (c *Catalog) describeObstacle(o *Offer) string {
	switch l := o.listing; l.obstacle {
	case malformed:
		return l.fault.Error()
	case misfit:
		return strings.Join(c.policy.misfits(o), "; ")
	case unlabelled:
		if key := c.lacks(o); slices.Contains(c.policy.Colocate, key) {
			return "it has no label " + key + " to colocate by"
		}
		return "it has no label " + c.lacks(o) + " to spread over"
	case classUnusable:
		return l.class.unusable.Message
	case expired:
		return "its listing has expired"
	case unavailable:
		return "its availability is " + quote(l.offering.Availability)
	case unpinnable:
		return "it has the same labels as " + l.twin.Offering + ", which Unbounded would take instead"
	case uncountable:
		for _, limit := range c.policy.Caps {
			if o.Price == nil {
				return "no price, and the cap is in " + limit.Currency
			}
			if o.Price.Currency != limit.Currency {
				return "priced in " + o.Price.Currency + ", and the cap is in " + limit.Currency
			}
		}
	}
	return ""
}
