package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Verdict says why an offering won or lost. One without Offering is for a
// class that lists none.
type Verdict struct {
	Class    string `json:"class"`
	Offering string `json:"offering"`
	// Price is for an hour, with its currency, or empty.
	Price string `json:"price,omitempty"`
	// Repriced is set if that is from the Input's prices.
	Repriced bool `json:"repriced,omitempty"`
	// Chosen counts the planned machines, and Running those the pool has.
	Chosen  int `json:"chosen"`
	Running int `json:"running"`
	// Candidate is set when nothing about the offering itself rules it out.
	Candidate bool   `json:"candidate"`
	Reason    string `json:"reason"`
	// Group is the reason without its particulars, by which verdicts are counted.
	Group string `json:"group"`
	// Near marks the few offerings that came closest to being chosen.
	Near bool `json:"near,omitempty"`
}

// An account is a reason, and its group.
type account struct{ group, text string }

func plainly(text string) account { return account{text, text} }

// Explain returns a verdict on every offering of every selected class: the
// chosen first, then the other candidates, best first, then the rest.
func Explain(p Problem, choice Choice) []Verdict {
	if plan := choice.Plan(); p.settle() && len(plan) > 0 {
		p.Catalog = p.Catalog.Within(p.Catalog.policy.HomeOf(plan[0]))
	}
	e := newExplainer(&p, choice)
	near := e.nearMisses()
	var out []Verdict
	add := func(o *Offer, why account) {
		v := Verdict{
			Class: o.Class, Offering: o.Offering, Chosen: e.chosen[o.Key], Running: e.running[o.Key],
			Candidate: o.listing.obstacle == none, Reason: why.text, Group: why.group, Near: near[o],
		}
		if o.Price != nil {
			v.Price, v.Repriced = o.Price.String(), o.Repriced()
		}
		out = append(out, v)
	}
	for _, o := range p.Catalog.Candidates {
		add(o, e.reason(o))
	}
	slices.SortStableFunc(out, func(a, b Verdict) int { return count(b.Chosen > 0) - count(a.Chosen > 0) })
	whole := p.Catalog.Within("")
	for _, o := range whole.Candidates {
		if home := p.Catalog.home; home != "" && whole.policy.HomeOf(o) != home {
			add(o, plainly("the pool is colocated in "+home))
		}
	}
	for _, cl := range whole.classes {
		if len(cl.offers) == 0 {
			out = append(out, Verdict{Class: cl.Meta.Name, Reason: cmp.Or(cl.unusable.Message, "the class lists no offering"), Group: "a class that lists no offering"})
		}
		for _, o := range cl.offers {
			if o.listing.obstacle != none {
				add(o, p.Catalog.ruledOut(o))
			}
		}
	}
	return out
}

// ruledOut says why a listed offer is no candidate. Of several misfits, it counts under the first.
func (c *Catalog) ruledOut(o *Offer) account {
	why := plainly(c.describeObstacle(o))
	switch o.listing.obstacle { //nolint:exhaustive // The other reasons name no particulars.
	case malformed:
		why.group = "it cannot be read"
	case misfit:
		why.group = c.policy.misfits(o)[0]
		if subject, _, ok := strings.Cut(why.group, ": "); ok {
			why.group = "it does not meet the template's " + subject
		}
	case classUnusable:
		why.group = "its class cannot be used: " + o.listing.class.unusable.Reason
	case unpinnable:
		why.group = "it has the same labels as another, which Unbounded would take instead"
	}
	return why
}

type explainer struct {
	*Problem
	planned         census
	chosen, running map[Key]int
	// pool and left are as they will be with the plan carried out.
	pool  *tally
	left  purse
	bars  bars
	short bool
	// leaders has the best candidate in each place that may be launched.
	leaders map[place]*Offer
	best    *Offer
	// dear has the on-demand offering that undercuts each spot one.
	dear map[*Offer]*Offer
}

func newExplainer(p *Problem, choice Choice) *explainer {
	planned := choice.Plan()
	all := takeCensus(slices.Concat(p.Have, planned))
	e := &explainer{
		Problem: p, planned: takeCensus(planned), chosen: map[Key]int{}, running: map[Key]int{},
		pool: p.Catalog.layout(all).tally(all), short: choice.Shortage != nil, leaders: map[place]*Offer{},
	}
	for _, o := range planned {
		e.chosen[o.Key]++
	}
	for _, o := range p.Have {
		e.running[o.Key]++
	}
	allowed, _ := p.allowed()
	e.dear, e.bars = p.dearSpot(allowed), p.after(planned).bars(allowed)
	for _, o := range p.Catalog.Candidates {
		if _, limit, limited := p.limit(o); e.dear[o] == nil && (e.chosen[o.Key] > 0 || e.bars.types.room(o) > 0) && (!limited || e.chosen[o.Key] > 0 || (limit.Max > 0 && !limit.Last)) && e.leaders[e.pool.place(o)] == nil {
			e.leaders[e.pool.place(o)] = o
			e.best = cmp.Or(e.best, o)
		}
	}
	e.Billed = slices.Concat(p.Billed, planned)
	e.left = e.finalPurse()
	return e
}

// reason says why a candidate won or lost.
func (e *explainer) reason(o *Offer) account {
	_, limit, limited := e.limit(o)
	at := e.pool.place(o)
	leader := e.leaders[at]
	switch {
	case e.chosen[o.Key] > 0 && limited:
		return account{"chosen", "a probe after " + limit.Reason}
	case e.chosen[o.Key] > 0:
		return account{"chosen", e.won(o)}
	case limited && limit.Max <= 0:
		return account{"cooling down after a failure", "cooling down after " + limit.Reason}
	case limited && limit.Last:
		return account{"waits for untried offerings after a failure", "waits for untried offerings after " + limit.Reason}
	case e.dear[o] != nil:
		return account{"spot that costs more than on demand", "spot that costs more than " + e.dear[o].String() + " does on demand"}
	case e.bars.types.room(o) <= 0:
		const why = " has all the spot that spot.maxPercentPerType allows"
		return account{"its instance type" + why, o.instanceType + why}
	case e.short:
		if why := e.barred(o); why != "" {
			return plainly(why)
		}
	}

	if !e.replicas() && len(e.planned) > 0 {
		return e.lostOnValue(o)
	}
	if leader != nil && leader != o && e.replicas() {
		if e.chosen[leader.Key] > 0 || len(e.planned) == 0 || !e.outranksPlan(o) {
			return e.outranked(o, leader)
		}
	}
	if len(e.planned) == 0 {
		return plainly("it fits, and nothing needs launching")
	}
	return e.passedOver(o, at)
}

func (e *explainer) won(o *Offer) string {
	superlative := "cheapest"
	switch {
	case !e.replicas() && o.Price == nil:
		return "part of the mix that covers the capacity with least to spare"
	case !e.replicas():
		return "part of the cheapest mix that covers the capacity"
	case e.leaders[e.pool.place(o)] != o:
		leader := e.leaders[e.pool.place(o)]
		if e.bars.types.room(leader) <= 0 {
			return "the next best spot, since " + leader.instanceType + " has all that spot.maxPercentPerType allows"
		}
		if _, _, probing := e.limit(leader); !probing && e.left.capped {
			return "cheaper than the preferred offerings, which maxHourlyCost cannot pay for throughout"
		}
		superlative = "next best"
	case e.Catalog.policy.Prioritized || o.Price == nil || (len(e.Catalog.currencies) > 1 && !e.left.capped):
		superlative = "most preferred"
	}
	what := " offering that fits"
	if e.pool.spot != nil {
		what = " " + typeName(o.Spot) + what
	}
	if o != e.best {
		separator := " in "
		for _, a := range e.pool.axes {
			if domain := o.Domain(a.Key); domain != "" {
				what, separator = what+separator+domain, " and "
			}
		}
	}
	return "the " + superlative + what
}

func typeName(spot bool) string {
	if spot {
		return "spot"
	}
	return "on-demand"
}

// barred says which rule keeps a pool that is short from buying the offer.
func (e *explainer) barred(o *Offer) string {
	if axis := e.bars.blockedOn(o); axis >= 0 {
		return e.crowded(o, axis)
	}
	if !e.bars.typeFits(o) {
		return "the pool has its share of " + typeName(o.Spot) + " machines"
	}
	if !e.left.affords(o) {
		return "one more would pass maxHourlyCost of " + e.Catalog.policy.cap().String()
	}
	return ""
}

func (e *explainer) crowded(o *Offer, axis int) string {
	a := e.pool.axes[axis]
	return fmt.Sprintf("%s has all the machines that maxSkew %d allows", o.Domain(a.Key), a.MaxSkew)
}

// outranked says why an offer ranks below another.
func (e *explainer) outranked(o, winner *Offer) account {
	a, b := o.listing, winner.listing
	switch {
	case e.Catalog.policy.Prioritized && a.preference != b.preference:
		return plainly("class " + winner.Class + " is listed earlier")
	case o.Price == nil && winner.Price != nil:
		return account{"it has no price", "no price, so it comes after " + winner.String()}
	case a.currency != b.currency:
		return plainly(fmt.Sprintf("%s is not compared with %s, which comes first in class order", o.Price.Currency, winner.Price.Currency))
	case a.price > b.price:
		more := Money{Amount: o.Price.Amount.Sub(winner.Price.Amount), Currency: o.Price.Currency}
		return account{"it costs more", fmt.Sprintf("costs %s more than %s", more, winner.Key)}
	case o.Price == nil:
		return account{"it has no price", winner.String() + " has no price either, and comes first"}
	}
	return account{"another costs the same, and comes first", winner.String() + " costs the same, and comes first"}
}

// outranksPlan reports whether the offer ranks above anything in the plan.
func (e *explainer) outranksPlan(o *Offer) bool {
	return o.listing.rank < e.worstPlanned(func(*Offer) bool { return true }).listing.rank
}

// worstPlanned returns the lowest ranked offer in the plan that passes the test.
func (e *explainer) worstPlanned(test func(*Offer) bool) *Offer {
	var worst *Offer
	for _, k := range e.planned {
		if test(k.offer) && (worst == nil || k.offer.listing.rank > worst.listing.rank) {
			worst = k.offer
		}
	}
	return worst
}

// passedOver says why the plan has no use for the best offer of a place.
func (e *explainer) passedOver(o *Offer, at place) account {
	rival := e.worstPlanned(func(r *Offer) bool { return e.pool.place(r).spot == at.spot })
	switch {
	case rival == nil:
		return plainly("the pool has its share of " + typeName(o.Spot) + " machines")
	case rival.listing.rank < o.listing.rank:
		return e.outranked(o, rival)
	}
	theirs := e.pool.place(rival)
	for i, a := range e.pool.axes {
		switch d := at.domains[i]; {
		case d == stray && len(a.domains) > 0:
			return plainly("it has no label " + a.Key + " to spread over")
		case d != theirs.domains[i] && e.pool.scales[i].full(d):
			return plainly(e.crowded(o, i))
		}
	}
	if e.left.capped && o.listing.price > rival.listing.price {
		return plainly("the whole pool would not fit within maxHourlyCost with it")
	}
	return plainly("the spread leaves no place for it without a worse choice elsewhere")
}

// lostOnValue says why a plan for capacity has no use for an offer.
func (e *explainer) lostOnValue(o *Offer) account {
	useful := false
	for name := range e.Target {
		useful = useful || o.Allocatable[name] > 0
	}
	worst := e.worstPlanned(func(*Offer) bool { return true })
	switch {
	case !useful:
		return plainly("it has none of the resources that capacity names")
	case o.listing.tier > worst.listing.tier:
		return e.outranked(o, worst)
	}
	return plainly("no cheaper mix that covers the capacity includes it")
}
