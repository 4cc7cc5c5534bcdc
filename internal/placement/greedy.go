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

func (b *basket) inStock(i int) bool {
	o := &b.options[i]
	return b.counts[i] < o.supply && (o.quota < 0 || b.shares[o.quota] > 0)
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
	var leaders []int
	prices := make([]float64, len(s.options))
	// Which shape is the best value changes only as the shortfall does, so the
	// leaders of each place stand until an eighth of it is gone.
	stale := make([]int64, len(s.lack))
	fresh := false
	for !b.covered() && b.pool.size-s.have.size < s.most {
		due := leaders == nil
		for r, short := range b.short {
			due = due || (s.size == 0 && short < stale[r])
		}
		if due {
			leaders, fresh = b.leaders(prices), true
			for r, short := range b.short {
				stale[r] = short - short/8
			}
		}
		best, spent := b.next(leaders, prices)
		switch {
		case spent && !fresh:
			leaders = nil
		case best < 0:
			return b
		default:
			b.take(best)
			fresh = false
		}
	}
	return b
}

// leaders returns the best option of each place, and notes unit prices.
func (b *basket) leaders(prices []float64) []int {
	leaders := []int{}
	slots := map[place]int{}
	for i := range b.options {
		o := &b.options[i]
		if prices[i] = b.unitPrice(o); math.IsInf(prices[i], 1) || !b.inStock(i) || !b.purse.affords(o.Offer) {
			continue
		}
		slot, seen := slots[o.at]
		if !seen {
			slots[o.at], leaders = len(leaders), append(leaders, i)
			continue
		}
		leader := &b.options[leaders[slot]]
		if cmp.Or(count(o.last)-count(leader.last), o.tier-leader.tier, cmp.Compare(prices[i], prices[leaders[slot]])) < 0 {
			leaders[slot] = i
		}
	}
	return leaders
}

// next returns the leader to take, or -1, and whether any has run out.
func (b *basket) next(leaders []int, prices []float64) (best int, spent bool) {
	best = -1
	var bestKey [4]int
	for _, i := range leaders {
		o := &b.options[i]
		if !b.inStock(i) || !b.purse.affords(o.Offer) {
			spent = true
			continue
		}
		if b.pool.blockedOn(o.at) >= 0 || !b.typeFits(o.at) {
			continue
		}
		_, lean := b.pool.leanAdding(o.at)
		key := [4]int{count(o.last), lean, b.pool.gapAfter(1, o.at.spot), o.tier}
		if best >= 0 {
			order := slices.Compare(key[:], bestKey[:])
			if order == 0 {
				order = cmp.Compare(prices[i], prices[best])
			}
			if order == 0 {
				other := &b.options[best]
				order = cmp.Or(o.preference-other.preference, b.pool.crowd(o.at)-b.pool.crowd(other.at), i-best)
			}
			if order > 0 {
				continue
			}
		}
		best, bestKey = i, key
	}
	return best, spent
}

// sequence orders the best plan's machines so that the pool is as balanced as
// it can be after any number of them. It returns indexes of options.
func (s *search) sequence() []int {
	left := slices.Clone(s.best.counts)
	var open, order []int
	for i, n := range left {
		if n > 0 {
			open = append(open, i)
		}
	}
	pool := s.have.clone()
	for len(open) > 0 {
		best := -1
		var bestKey [5]int
		for slot, i := range open {
			at := s.options[i].at
			waiting, lean := pool.leanAdding(at)
			// A pool of capacity has no final count to earn the share by.
			early := s.size == 0 && at.spot && pool.spot != nil && pool.spots >= pool.spot.share(pool.size+1)
			key := [5]int{waiting, count(early), lean, pool.gapAfter(1, at.spot), pool.crowd(at)}
			if best < 0 || slices.Compare(key[:], bestKey[:]) < 0 {
				best, bestKey = slot, key
			}
		}
		i := open[best]
		order = append(order, i)
		pool.add(s.options[i].at)
		if left[i]--; left[i] == 0 {
			open = slices.Delete(open, best, best+1)
		}
	}
	return s.endOnNeeded(order)
}

// endOnNeeded sees to it that only the last launch covers the target, since a
// pool stops launching then. A plan for capacity may hold machines that only the
// spread or the spot share calls for.
func (s *search) endOnNeeded(order []int) []int {
	spare := s.spare(s.best)
	for slot, i := range slices.Backward(order) {
		if !within(s.options[i].gives, spare) {
			return append(slices.Delete(order, slot, slot+1), i)
		}
	}
	return order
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
