package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Catalog is what a policy's classes offer at one moment.
type Catalog struct {
	// Candidates can be launched now. The best is first.
	Candidates []*Offer
	// Skipped has a sentence on each unusable class and malformed offering.
	Skipped []string
	// Missing describes each class entry that matches no class.
	Missing []string

	policy  *Policy
	classes []*class
	offers  map[Key]*Offer
	// axes has one entry for each of the policy's spreads.
	axes []axis
	// currencies gives each its turn, and preferences each class's.
	currencies, preferences map[string]int
	// home is set by Within, and whole is then the catalog of all homes.
	home  string
	whole *Catalog
}

// A class is a selected class, with its offerings sorted by name.
type class struct {
	*unbounded.Class
	// preference is the index of the first entry that selects it.
	preference int
	// unusable has no Reason when the class can launch.
	unusable Shortage
	offers   []*Offer
}

// A listing is what a Catalog knows of an offer besides its shape.
type listing struct {
	class    *class
	offering *unbounded.Offering
	obstacle obstacle
	// fault is why the offering is malformed.
	fault error
	// twin is the sibling that makes it unpinnable.
	twin *Offer

	// standing is set for candidates.
	standing
}

// A standing is how an offer compares with others.
type standing struct {
	// rank is its index in Candidates.
	rank int
	// A lower tier is preferred whatever the price. A tier has one currency.
	tier int
	// currency is the turn of its currency, and preference that of its class.
	currency, preference int
	// price is for ranking and search. Caps are checked in decimal.
	price float64
}

// An obstacle is why an offering is no candidate. The later it comes in this
// list, the nearer the offering came to being one.
type obstacle int

const (
	malformed obstacle = iota
	misfit
	// unlabelled offerings lack a colocated key, or that of a spread that waits.
	unlabelled
	classUnusable
	expired
	unavailable
	unpinnable
	uncountable
	none
)

// maxClassName is the longest name that Unbounded can put in a label.
const maxClassName = 63

// Survey sorts the offerings of the classes that the policy selects into
// candidates and the rest. The Catalog keeps the policy and the classes.
func Survey(p *Policy, classes []*unbounded.Class, credentials []*unbounded.Credential, now time.Time) *Catalog {
	c := &Catalog{policy: p}
	c.selectClasses(classes)

	total := 0
	for _, cl := range c.classes {
		total += len(cl.Status.Offerings)
	}
	c.offers = make(map[Key]*Offer, total)
	serving := map[unbounded.CredentialSpec][]*unbounded.Credential{}
	for _, cred := range credentials {
		serving[cred.Spec] = append(serving[cred.Spec], cred)
	}
	r := newReader()
	for _, cl := range c.classes {
		cl.unusable = check(cl.Class, serving[unbounded.CredentialSpec{SiteName: cl.Spec.SiteRef.Name, Provider: cl.Spec.Provider}])
		if cl.unusable.Reason != "" {
			c.Skipped = append(c.Skipped, cl.unusable.Message)
		}
		c.list(cl, r, now)
	}
	slices.Sort(c.Skipped)
	c.rank()
	c.findDomains()
	return c
}

// Lookup returns a well-formed offering of a selected class, candidate or not,
// or nil.
func (c *Catalog) Lookup(k Key) *Offer { return c.offers[k] }

func (c *Catalog) selectClasses(classes []*unbounded.Class) {
	matched, barred := make([]bool, len(c.policy.Classes)), make([]bool, len(c.policy.Classes))
	for _, candidate := range classes {
		preference, allowed := -1, c.policy.AllowsClass(candidate)
		for i, s := range c.policy.Classes {
			if (preference < 0 || !matched[i]) && s.Matches(candidate) {
				matched[i], barred[i] = matched[i] || allowed, barred[i] || !allowed
				if preference < 0 && allowed {
					preference = i
				}
			}
		}
		if preference >= 0 {
			c.classes = append(c.classes, &class{Class: candidate, preference: preference})
		}
	}
	slices.SortFunc(c.classes, func(a, b *class) int {
		return cmp.Or(cmp.Compare(a.preference, b.preference), cmp.Compare(a.Meta.Name, b.Meta.Name),
			cmp.Compare(b.Meta.Generation, a.Meta.Generation))
	})
	// Two entries can each bring a copy of one class.
	c.classes = slices.CompactFunc(c.classes, func(a, b *class) bool { return a.Meta.Name == b.Meta.Name })

	for i, s := range c.policy.Classes {
		if barred[i] && !matched[i] {
			c.Missing = append(c.Missing, s.String()+" within limits.classes")
		} else if !matched[i] {
			c.Missing = append(c.Missing, s.String())
		}
	}
	slices.Sort(c.Missing)
	c.Missing = slices.Compact(c.Missing)
}

// check says why a class cannot launch, given the credentials for its site and
// provider.
func check(c *unbounded.Class, credentials []*unbounded.Credential) Shortage {
	name := c.Meta.Name
	switch {
	case len(name) > maxClassName:
		return shortage(ReasonClassNotReady, "class %s cannot launch: Unbounded needs a name of at most %d characters", name, maxClassName)
	case c.Meta.Deleting():
		return shortage(ReasonClassNotReady, "class %s is being deleted", name)
	// A class also turns unready when its credential goes, so the cause comes
	// before the effect.
	case len(credentials) == 0:
		return shortage(ReasonCredentialMissing, "class %s needs a MachineOperationCredential for site %q and provider %q: if one was edited, edit it back; otherwise create one",
			name, c.Spec.SiteRef.Name, c.Spec.Provider)
	case len(credentials) > 1:
		names := make([]string, len(credentials))
		for i, cred := range credentials {
			names[i] = cred.Meta.Name
		}
		slices.Sort(names)
		return shortage(ReasonCredentialAmbiguous, "class %s is matched by the MachineOperationCredentials %s: keep one for site %q and provider %q, and if hosts run, the one that launched them",
			name, enumerate(names, ", "), c.Spec.SiteRef.Name, c.Spec.Provider)
	case !c.Ready():
		why := "its controller has not resolved its latest spec"
		if ready := c.Status.Conditions.Get("Ready"); ready.Status != unbounded.True && ready.Reason+ready.Message != "" {
			why = strings.Trim(ready.Reason+": "+ready.Message, ": ")
		}
		return shortage(ReasonClassNotReady, "class %s is not ready (%s)", name, why)
	case c.Status.Credential != unbounded.Ref{Name: credentials[0].Meta.Name, UID: credentials[0].Meta.UID}:
		return shortage(ReasonClassNotReady, "class %s is not ready (its controller has not resolved it with credential %s)", name, credentials[0].Meta.Name)
	}
	return Shortage{}
}

// list reads a class's offerings and finds each one's obstacle.
func (c *Catalog) list(cl *class, r *reader, now time.Time) {
	entries := make([]struct {
		Offer
		listing
	}, len(cl.Status.Offerings))
	cl.offers = make([]*Offer, len(entries))
	for i := range entries {
		o, l := &entries[i].Offer, &entries[i].listing
		*o = Offer{Key: Key{Class: cl.Meta.Name}, ClassUID: cl.Meta.UID, site: cl.Spec.SiteRef.Name, provider: cl.Spec.Provider, listing: l}
		l.class, l.offering = cl, &cl.Status.Offerings[i]
		l.fault = r.read(o, l.offering)
		c.policy.price(o)
		cl.offers[i] = o
	}
	slices.SortFunc(cl.offers, func(a, b *Offer) int { return cmp.Compare(a.Offering, b.Offering) })
	for i := 1; i < len(cl.offers); i++ {
		if a, b := cl.offers[i-1], cl.offers[i]; a.Offering == b.Offering {
			a.listing.fault, b.listing.fault = errRepeatedName, errRepeatedName
		}
	}

	for _, o := range cl.offers {
		o.listing.obstacle = c.obstacle(o, now)
	}
	c.findTwins(cl, now)
	for _, o := range cl.offers {
		switch o.listing.obstacle {
		case malformed:
			c.Skipped = append(c.Skipped, fmt.Sprintf("offering %s of class %s is skipped: %v", o.Offering, o.Class, o.listing.fault))
			continue
		case none:
			c.Candidates = append(c.Candidates, o)
		}
		c.offers[o.Key] = o
	}
}

var errRepeatedName = errors.New("name: another offering has it too")

func (c *Catalog) obstacle(o *Offer, now time.Time) obstacle {
	l := o.listing
	switch {
	case l.fault != nil:
		return malformed
	case !c.policy.admits(o):
		return misfit
	case c.lacks(o) != "":
		return unlabelled
	case l.class.unusable.Reason != "":
		return classUnusable
	case !l.offering.ValidUntil.After(now):
		return expired
	case l.offering.Availability != available:
		return unavailable
	case !c.policy.countable(o):
		return uncountable
	}
	return none
}

const available = "Available"

// lacks returns a colocated key, or that of a waiting spread, in which the offer has no domain.
func (c *Catalog) lacks(o *Offer) string {
	for _, key := range c.policy.Colocate {
		if o.Domain(key) == "" {
			return key
		}
	}
	for _, s := range c.policy.Spread {
		if s.Wait && o.Domain(s.Key) == "" {
			return s.Key
		}
	}
	return ""
}

// rank sorts the candidates. Currencies take turns in class order, since their
// prices cannot be compared, and unpriced offerings come after them.
func (c *Catalog) rank() {
	turns := map[string]int{}
	c.currencies, c.preferences = turns, make(map[string]int, len(c.classes))
	for _, cl := range c.classes {
		c.preferences[cl.Meta.Name] = cl.preference
		for _, o := range cl.offers {
			// Stock plays no part, so that a stockout does not reorder them.
			if o.Price == nil || o.listing.obstacle <= unlabelled {
				continue
			}
			if _, ok := turns[o.Price.Currency]; !ok {
				turns[o.Price.Currency] = len(turns)
			}
		}
	}
	prices := map[*Money]float64{}
	for i, o := range c.Candidates {
		l := o.listing
		l.rank, l.currency, l.preference = i, len(turns), l.class.preference
		if o.Price != nil {
			l.currency = turns[o.Price.Currency]
			price, known := prices[o.Price]
			if !known {
				price = o.Price.float()
				prices[o.Price] = price
			}
			l.price = price
		}
		l.tier = l.currency
		if c.policy.Prioritized {
			l.tier += l.preference * (len(turns) + 1)
		}
	}
	// They were listed by class order, class name and offering name, which
	// breaks ties.
	slices.SortFunc(c.Candidates, func(a, b *Offer) int {
		x, y := a.listing, b.listing
		return cmp.Or(cmp.Compare(x.tier, y.tier), cmp.Compare(x.price, y.price), cmp.Compare(x.rank, y.rank))
	})
	tier, last := -1, -1
	for i, o := range c.Candidates {
		if o.listing.tier != last {
			tier, last = tier+1, o.listing.tier
		}
		o.listing.rank, o.listing.tier = i, tier
	}
}

// Extremes returns the highest price in a currency, and the most of each resource
// of the target, among all that the selected classes list, candidates or not.
func (c *Catalog) Extremes(currency string, target Resources) (dearest decimal.Decimal, largest Resources) {
	largest = make(Resources, len(target))
	for _, o := range c.offers {
		if o.Price != nil && o.Price.Currency == currency {
			dearest = decimal.Max(dearest, o.Price.Amount)
		}
		for name := range target {
			largest[name] = max(largest[name], o.Allocatable[name])
		}
	}
	return dearest, largest
}
