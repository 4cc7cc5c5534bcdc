package placement

import (
	"cmp"
	"math"
	"slices"
)

// A basket is a cart for a pool of replicas.
type basket struct {
	cart
	search  *search
	pool    *tally
	outlook outlook
}

// greedy returns a plan that keeps the rules, by always taking the machine that
// looks best next.
func (s *search) greedy() []int {
	b := &basket{cart: s.cart(), search: s, pool: s.have.clone()}
	finite := s.purse.capped || slices.ContainsFunc(s.options, func(o option) bool { return o.limited() || len(o.quotas) > 0 })
	spent := func(l leader) bool { return !b.canTake(l.option) }
	for leaders := b.leaders(); b.size < s.most; {
		if finite && slices.ContainsFunc(leaders, spent) {
			leaders = b.leaders()
		}
		best := b.next(leaders)
		if best < 0 {
			break
		}
		b.take(best)
		b.pool.add(s.options[best].at)
	}
	return b.counts
}

// A leader is the best option of its place.
type leader struct {
	option int
	at     place
	last   bool
	// rank orders leaders by tier, price and class order. Equals share one.
	rank int
}

// leaders returns the leader of each place, by rank.
func (b *basket) leaders() []leader {
	var leaders []leader
	slots := map[place]int{}
	for i := range b.options {
		o := &b.options[i]
		if !b.canTake(i) {
			continue
		}
		l := leader{option: i, at: o.at, last: o.last}
		slot, seen := slots[o.at]
		if !seen {
			slots[o.at], leaders = len(leaders), append(leaders, l)
			continue
		}
		j := leaders[slot].option
		if cmp.Or(count(o.last)-count(b.options[j].last), o.tier-b.options[j].tier, cmp.Compare(o.price, b.options[j].price)) < 0 {
			leaders[slot] = l
		}
	}
	merit := func(l, m leader) int {
		o, p := &b.options[l.option], &b.options[m.option]
		return cmp.Or(o.tier-p.tier, cmp.Compare(o.price, p.price), o.preference-p.preference)
	}
	slices.SortFunc(leaders, func(l, m leader) int { return cmp.Or(merit(l, m), l.option-m.option) })
	for i := 1; i < len(leaders); i++ {
		leaders[i].rank = leaders[i-1].rank + count(merit(leaders[i-1], leaders[i]) != 0)
	}
	return leaders
}

// next returns the option to take, or -1.
func (b *basket) next(leaders []leader) int {
	b.outlook.update(b.pool)
	fits := [2]bool{b.search.typeFits(b.pool.size+1, b.pool.spots, false), b.search.typeFits(b.pool.size+1, b.pool.spots+1, true)}
	ideal := [3]int{0, b.outlook.leastLean, slices.Min(b.outlook.gaps[:])}
	best, bestKey, enough := -1, worstKey, math.MaxInt
	for i := range leaders {
		l := &leaders[i]
		if l.rank > enough {
			break
		}
		e, kind := b.outlook.at(&l.at), count(l.at.spot)
		if e.blocks == 0 && fits[kind] && bestKey.lower(count(l.last), int(e.lean), b.outlook.gaps[kind], l.rank, int(e.crowd)) {
			if best = l.option; [3]int(bestKey[:]) == ideal {
				enough = l.rank
			}
		}
	}
	return best
}
