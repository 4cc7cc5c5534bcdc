package placement

import (
	"cmp"
	"math"
	"slices"
)

// A basket is a plan that is built one machine at a time.
type basket struct {
	*search
	counts []int
	pool   *tally
	short  []int64
	shares []int
	purse  purse

	outlook outlook
}

func (s *search) basket() *basket {
	return &basket{
		search: s, counts: make([]int, len(s.options)), pool: s.have.clone(),
		short: slices.Clone(s.lack), shares: slices.Clone(s.quotas), purse: s.purse,
	}
}

func (b *basket) take(i int) {
	o := &b.options[i]
	b.counts[i]++
	b.pool.add(o.at)
	for r, amount := range o.gives {
		b.short[r] = max(b.short[r]-amount, 0)
	}
	if o.quota >= 0 {
		b.shares[o.quota]--
	}
	if b.purse.capped {
		b.purse = b.purse.less(o.Price.Amount)
	}
}

func (b *basket) covered() bool { return slices.Max(b.short) == 0 }

// canTake reports whether the limits and the cap leave room for the option.
func (b *basket) canTake(i int) bool {
	o := &b.options[i]
	return b.counts[i] < o.supply && (o.quota < 0 || b.shares[o.quota] > 0) && b.purse.affords(o.Offer)
}

func (b *basket) typeFits(at place) bool {
	return b.search.typeFits(b.pool.size+1, b.pool.spots+count(at.spot), at.spot)
}

// unitPrice is the option's price for what it gives of what is still short, or
// infinite if it gives none of it.
func (b *basket) unitPrice(o *option) float64 {
	useful := 0.0
	for r, short := range b.short {
		if short > 0 {
			useful += float64(min(o.gives[r], short)) / float64(short)
		}
	}
	if useful == 0 {
		return math.Inf(1)
	}
	return o.price / useful
}

// first returns the plan to start a search from. If the best buys are too small
// to cover the target within the most machines, it tries those that are not.
func (s *search) first() []int {
	b := s.greedy()
	if b.covered() || s.most == 0 || b.pool.size-s.have.size < s.most {
		return b.counts
	}
	pace := make([]int64, len(s.lack))
	for r, lack := range s.lack {
		pace[r] = (lack + int64(s.most) - 1) / int64(s.most)
	}
	large := *s
	large.options = slices.Clone(s.options)
	for i := range large.options {
		if o := &large.options[i]; !within(pace, o.gives) {
			o.supply = 0
		}
	}
	if other := large.greedy(); other.covered() {
		return other.counts
	}
	return b.counts
}

// greedy returns a plan that keeps the rules, by always taking the machine that
// looks best next.
func (s *search) greedy() *basket {
	b := s.basket()
	var leaders []leader
	// Which shape is the best value changes only as the shortfall does, so the
	// leaders of each place stand until an eighth of it is gone, or one runs out.
	stale := make([]int64, len(s.lack))
	finite := s.purse.capped || slices.ContainsFunc(s.options, func(o option) bool { return o.limited() || o.quota >= 0 })
	spent := func(l leader) bool { return !b.canTake(l.option) }
	for !b.covered() && b.pool.size-s.have.size < s.most {
		due := leaders == nil || (finite && slices.ContainsFunc(leaders, spent))
		for r, short := range b.short {
			due = due || (s.size == 0 && short < stale[r])
		}
		if due {
			leaders = b.leaders()
			for r, short := range b.short {
				stale[r] = short - short/8
			}
		}
		best := b.next(leaders)
		if best < 0 {
			break
		}
		b.take(best)
	}
	return b
}

// A leader is the best option of its place.
type leader struct {
	option int
	at     place
	last   bool
	// rank orders leaders by tier, unit price and class order. Equals share one.
	rank int
}

// leaders returns the leader of each place, by rank.
func (b *basket) leaders() []leader {
	leaders := []leader{}
	slots := map[place]int{}
	prices := make([]float64, len(b.options))
	for i := range b.options {
		o := &b.options[i]
		if prices[i] = b.unitPrice(o); math.IsInf(prices[i], 1) || !b.canTake(i) {
			continue
		}
		l := leader{option: i, at: o.at, last: o.last}
		slot, seen := slots[o.at]
		if !seen {
			slots[o.at], leaders = len(leaders), append(leaders, l)
			continue
		}
		j := leaders[slot].option
		if cmp.Or(count(o.last)-count(b.options[j].last), o.tier-b.options[j].tier, cmp.Compare(prices[i], prices[j])) < 0 {
			leaders[slot] = l
		}
	}
	merit := func(l, m leader) int {
		o, p := &b.options[l.option], &b.options[m.option]
		return cmp.Or(o.tier-p.tier, cmp.Compare(prices[l.option], prices[m.option]), o.preference-p.preference)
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
	fits := [2]bool{b.typeFits(place{}), b.typeFits(place{spot: true})}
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

// within reports whether no amount is more than its counterpart in limits.
func within(amounts, limits []int64) bool {
	for r, amount := range amounts {
		if amount > limits[r] {
			return false
		}
	}
	return true
}
