package placement

import "slices"

// A weigher fills in what a trade changes, and reports whether it is worth making. It
// holds until a swap is made. The trader's tally is without the old machine when it is called.
type weigher func(*trade) bool

// byCount weighs trades by the number of machines in each domain and of each capacity type.
func (t *trader) byCount() weigher {
	pool, lean, gap := t.pool, t.pool.lean(), t.pool.gap()
	var leans [maxSpreads]int
	for a := range pool.axes {
		leans[a] = pool.scales[a].lean
	}
	return func(tr *trade) bool {
		from, to := tr.from, &t.options[tr.to]
		for a := range pool.axes {
			s, d := &pool.scales[a], to.at.domains[a]
			if pool.axes[a].Wait && d != from.at.domains[a] && (s.full(d) || s.lean+s.adding(d) > leans[a]) {
				return false
			}
		}
		tr.change[leaning], tr.change[offShare] = float64(pool.lean()+pool.leanAdding(to.at)-lean), float64(pool.gapAfter(1, to.at.spot)-gap)
		tr.change[concentrated] = float64(t.types.trading(from.Offer, to.Offer))
		switch {
		case tr.change[offShare] > 0 && (to.at.spot || !pool.spot.Fallback), tr.saving == 0 && slices.Min(tr.change[:]) == 0:
			return false
		case t.leavesDearSpot(from, to):
			tr.change[offShare] = min(tr.change[offShare], 0)
		case tr.change[leaning] != 0:
		case t.dearer(from.Offer, to.Offer, t.onDemand), t.byList(from, to) && t.dearer(from.listed(), to.listed(), t.onDemand):
			return false
		}
		order := tr.change.compare(faults{})
		return order < 0 || (order == 0 && tr.saving > 0)
	}
}

// byCapacity weighs trades by what the machines give. None may add to any fault. It is nil
// for a pool of replicas.
func (t *trader) byCapacity() weigher {
	b := t.scales
	if b == nil {
		return nil
	}
	unit := b.ends().largest
	before, halves := b.faults(unit), false
	for a := range b.axes {
		halves = halves || (before[lopsided] > 0 && t.catalog.halves(b, a))
	}
	return func(tr *trade) bool {
		from, to := tr.from, &t.options[tr.to]
		moves, toOnDemand := from.at.domains != to.at.domains, from.at.spot && !to.at.spot
		tr.change, tr.extra = faults{concentrated: float64(t.types.trading(from.Offer, to.Offer))}, to.price-from.price
		mayMend := (moves && (before[leaning] > 0 || halves)) || (toOnDemand && before[exposed] > 0)
		frees := t.frees(from, to)
		if t.steps <= 0 || (!mayMend && frees == 0 && tr.saving == 0 && tr.change[concentrated] == 0) {
			return false
		}
		change := t.try(from, to, 1).minus(before)
		if change.anyWorse() {
			return false
		}
		if mayMend {
			// A larger machine mends nothing by its size alone, or the pool would buy ever larger ones.
			for k, by := range t.move(from, to, unit).minus(before) {
				if by < 0 && change[k] < 0 && (k != lopsided || halves) {
					tr.change[k] = by
				}
			}
		}
		mends := tr.change != faults{}
		switch {
		case frees > 0 && (frees == 1 || !t.try(from, to, frees).minus(before).anyWorse()):
			tr.change[offShare], tr.extra = -1, to.price-float64(from.price*float64(frees))
			return true
		case toOnDemand && !b.spot.Fallback:
			return tr.change[exposed] < 0
		case toOnDemand:
			// At any other price it would be traded back.
			return mends || (tr.saving > 0 && cheaper(from, to, 0))
		}
		return mends || tr.saving > 0
	}
}

// try returns the faults with n of a pile traded for one of an option.
func (t *trader) try(from *pile, to *option, n int) faults {
	b := t.scales
	unit := b.unitWithout(from.gives, n)
	for r, amount := range to.gives {
		unit[r] = max(unit[r], amount)
	}
	return t.shifted(from.at, from.gives, n, to.at, to.gives, unit)
}

// move returns the faults if a trade moved only what both of its machines give.
func (t *trader) move(from *pile, to *option, unit []int64) faults {
	both := slices.Clone(from.gives)
	for r, amount := range to.gives {
		both[r] = min(both[r], amount)
	}
	return t.shifted(from.at, both, 1, to.at, both, unit)
}

func (t *trader) shifted(from place, less []int64, n int, to place, more, unit []int64) faults {
	b := t.scales
	for a := range b.axes {
		t.steps -= len(b.axes[a].domains) * len(unit)
	}
	b.shift(from, less, -n)
	b.shift(to, more, 1)
	defer b.shift(from, less, n)
	defer b.shift(to, more, -1)
	return b.faults(unit)
}

// frees returns how many of an on-demand pile a spot machine would take the place of, if the
// share allows that; and, with fallback, if it costs no more than they do.
func (t *trader) frees(from *pile, to *option) (n int) {
	if from.at.spot || !to.at.spot {
		return 0
	}
	b := t.scales
	n = min(from.supply, b.onDemands-b.base)
	for r, amount := range from.gives {
		if amount > 0 {
			n = int(min(int64(n), (b.onDemand[r]-b.floor[r])/amount, (to.gives[r]+max(t.spare[r], 0))/amount))
		}
	}
	dearer := func(onDemand, spot *Offer) bool {
		return onDemand.Price != nil && spot.Price != nil && onDemand.Price.Currency == spot.Price.Currency &&
			float64(priceOf(onDemand)*float64(n)) < float64(priceOf(spot)*(1-sameScore))
	}
	if n <= 0 || (b.spot.Fallback && (dearer(from.Offer, to.Offer) || (t.byList(from, to) && dearer(from.listed(), to.listed())))) {
		return 0
	}
	return n
}
