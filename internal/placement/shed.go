package placement

import (
	"cmp"
	"slices"
)

// A Member is a machine that the pool might give up.
type Member struct {
	Offer *Offer
	// Tier puts lower ones first, whatever the cost or balance.
	Tier int
	// Fixed members count for balance, and are never picked.
	Fixed bool
	// Inherited ones were kept by a release that measured the spread and the spot share of
	// capacity in machines. They stay for as long as it would have kept them.
	Inherited bool
}

// Shed returns the indexes of the members to give up, such that the rest still
// cover the target: by tier, then so as to leave spread and spot share right,
// then the least preferred class if the policy is Prioritized, then the most
// costly, then the later index.
//
// A pool of capacity keeps a machine that it could do without, if only its
// spread or spot share needs it and not every machine is to spare.
func Shed(c *Catalog, target Resources, ms []Member) []int {
	names, have := target.names(), censusOf(ms)
	spare := make([]int64, len(names))
	for r, name := range names {
		spare[r] = have.sum(name) - target[name]
	}
	spared := func(k kind) bool {
		for r, name := range names {
			if k.offer.Allocatable[name] > spare[r] {
				return false
			}
		}
		return true
	}
	if !slices.ContainsFunc(have, spared) {
		return nil
	}

	s := c.newShedder(have, ms, target)
	if target.counts() {
		return s.shedReplicas(int(spare[0]))
	}
	var out []int
	for s.oversized(spare) {
		i, from := s.take(spare)
		out = append(out, i)
		for r, amount := range from.gives {
			spare[r] -= amount
		}
	}
	return out
}

// Order returns every index that is not Fixed, in the order of giving up.
func Order(c *Catalog, target Resources, ms []Member) []int {
	return c.newShedder(censusOf(ms), ms, target).takeMany(len(ms))
}

func censusOf(ms []Member) census {
	offers := make([]*Offer, len(ms))
	for i, m := range ms {
		offers[i] = m.Offer
	}
	return takeCensus(offers)
}

// A shedder picks members one at a time.
type shedder struct {
	// scales is nil for a pool of replicas.
	pool   *tally
	scales *balance
	types  *variety
	piles  []*pile
}

// A pile holds members that are alike in all that matters.
type pile struct {
	option
	level int
	// young is as in Trades. earlier is as there, or else a Member's Inherited.
	young, earlier bool
	// members is ascending, and the first supply of them are left.
	members []int
}

func (c *Catalog) newShedder(have census, ms []Member, target Resources) *shedder {
	s, names := &shedder{pool: c.layout(have).tally(have), types: c.policy.variety(target, have)}, target.names()
	if !target.counts() {
		s.scales = s.pool.balance(target, have)
	}
	piles := map[Member]*pile{}
	for i, m := range ms {
		if m.Fixed {
			continue
		}
		p := piles[m]
		if p == nil {
			p = &pile{level: m.Tier, earlier: m.Inherited, option: option{Offer: m.Offer, at: s.pool.place(m.Offer), gives: m.Offer.Allocatable.of(names)}}
			p.currency, p.price = c.appraise(m.Offer, have)
			if p.tier = p.currency; c.policy.Prioritized {
				// A running machine's currency may be any that the pool has ever bought in.
				p.tier += c.preference(m.Offer.Class) * (len(c.currencies) + len(have) + 1)
			}
			piles[m], s.piles = p, append(s.piles, p)
		}
		p.members = append(p.members, i)
		p.supply++
	}
	return s
}

// appraise returns the turn of a running machine's currency, and its price. A
// currency that is no longer on offer, and no price at all, come last.
func (c *Catalog) appraise(o *Offer, have census) (currency int, price float64) {
	if o.Price != nil {
		if turn, ok := c.currencies[o.Price.Currency]; ok {
			return turn, o.Price.float()
		}
	}
	currency = len(c.currencies)
	earlier := map[string]bool{}
	for _, k := range have {
		if other := k.offer.Price; other != nil && (o.Price == nil || other.Currency < o.Price.Currency) {
			earlier[other.Currency] = true
		}
	}
	if o.Price != nil {
		price = o.Price.float()
	}
	return currency + len(earlier), price
}

// take gives up the next member whose resources are within spare, and returns
// it and its pile; or a nil pile.
func (s *shedder) take(spare []int64) (member int, from *pile) {
	var bestKey [5]int
	for _, p := range s.piles {
		if p.supply == 0 || (spare != nil && !within(p.gives, spare)) {
			continue
		}
		key := [...]int{p.level, s.pool.leanRemoving(p.at), s.pool.gapAfter(-1, p.at.spot), count(s.types.room(p.Offer) >= 0), -p.tier}
		if s.scales != nil {
			key[1], key[2] = s.losing(p), 0
		}
		if from != nil {
			order := slices.Compare(key[:], bestKey[:])
			if order == 0 {
				order = cmp.Or(cmp.Compare(from.price, p.price), member-p.members[p.supply-1])
			}
			if order > 0 {
				continue
			}
		}
		member, from, bestKey = p.members[p.supply-1], p, key
	}
	if from != nil {
		from.supply--
		s.pool.remove(from.at)
		s.types.add(from.Offer, -1)
		if s.scales != nil {
			s.scales.add(from.at, from.gives, -1)
		}
	}
	return member, from
}

func (s *shedder) takeMany(n int) []int {
	var out []int
	for range n {
		i, from := s.take(nil)
		if from == nil {
			break
		}
		out = append(out, i)
	}
	return out
}

// oversized reports whether a pool of capacity should give up a machine: one
// can go without harm to spread or share, or else any one of them could go.
func (s *shedder) oversized(spare []int64) bool {
	some, all := false, true
	for _, p := range s.piles {
		switch {
		case p.supply == 0:
		case !within(p.gives, spare):
			all = false
		case s.losing(p) <= 0:
			return true
		default:
			some = true
		}
	}
	return some && all
}

// losing is the balance's.
func (s *shedder) losing(p *pile) int {
	for i := range s.pool.axes {
		if p.earlier && s.pool.scales[i].thin(p.at.domains[i]) {
			return 1
		}
	}
	if p.earlier && s.pool.gapAfter(-1, p.at.spot) > s.pool.gap() {
		return 1
	}
	return s.scales.losing(p.at, p.gives)
}

// shedReplicas gives up n members. Picking one at a time can end in a corner,
// such as a full zone with only the wrong capacity type left. So the tier that
// goes only in part is settled by a search for the best members to keep.
func (s *shedder) shedReplicas(n int) []int {
	before := s.pool.clone()
	out := s.takeMany(n)
	level, parted := 0, false
	for _, p := range s.piles {
		if p.supply < len(p.members) && (!parted || p.level > level) {
			level, parted = p.level, true
		}
	}
	if !parted || (len(s.pool.axes) == 0 && s.pool.spot == nil) {
		return out
	}

	keep := &search{have: s.pool.clone(), size: s.pool.size, lenient: true}
	var piles []*pile
	var kept []int
	for _, p := range s.piles {
		if p.level != level {
			continue
		}
		for range p.supply {
			keep.have.remove(p.at)
		}
		o := p.option
		o.supply = len(p.members)
		keep.options, keep.most = append(keep.options, o), keep.most+p.supply
		piles, kept = append(piles, p), append(kept, p.supply)
	}
	if keep.most == 0 {
		return out
	}
	keep.lack = []int64{int64(keep.most)}
	keep.run(kept)
	// That search does not know of each type's limit, so to save money alone is no reason to follow it.
	balanced := keep.best.after.lean() == s.pool.lean() && keep.best.after.gap() == s.pool.gap()
	if slices.Equal(keep.best.counts, kept) || (s.types != nil && balanced) {
		return out
	}

	// The order matters too, since a pool may act on only the first few.
	for i, p := range piles {
		p.supply = keep.best.counts[i]
	}
	for _, p := range s.piles {
		p.members = p.members[p.supply:]
		p.supply = len(p.members)
	}
	s.pool, s.types = before, nil
	return s.takeMany(n)
}
