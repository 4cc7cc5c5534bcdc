package pool

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
)

// A launch may exist long before a cache shows it, and its spec is immutable.
// So it is asked for again exactly as it was, or not at all.

// createTimeout is how long an allocation may be asked for in vain.
const createTimeout = 5 * time.Minute

// advanceSequence forgets the launches that a cache now shows, and moves the
// sequence past allocations that memory did not know of.
func (p *planner) advanceSequence() {
	now := stampOf(p.Now)
	for _, m := range p.machines {
		if m.seq < p.memory.Next {
			continue
		}
		// Crossplane applies in random order, so the names before a young
		// allocation may exist unseen.
		if p.Now.Sub(m.Object.Meta.CreationTimestamp) < CacheLag {
			first := max(p.memory.Next, m.seq-maxUnseen)
			if p.unrecorded == nil {
				p.unrecorded = &first
			}
			for seq := first; seq <= m.seq; seq++ {
				p.memory.Launches = append(p.memory.Launches, launch{Seq: seq, At: now, Idle: now})
			}
		}
		p.memory.Next = m.seq + 1
	}
	listed := map[int]bool{}
	for _, a := range p.Allocations {
		if a.Listed && len(p.memory.Launches) > 0 {
			listed[AllocationSeq(p.ID, a.Object.Meta.Name)] = true
		}
	}
	p.memory.Launches = slices.DeleteFunc(p.memory.Launches, func(l launch) bool { return listed[l.Seq] })
}

// retrace works out what a pass launched whose memory has not reached us, by
// choosing as it did, with none of its machines in view. Choosing around those
// that are in view would give the unseen names other offerings.
func (p *planner) retrace(first int) {
	earlier := *p
	earlier.machines = p.where(func(m *machine) bool { return m.seq < first })
	for _, l := range p.memory.Launches {
		if l.Seq < first && l.Choice != "" && p.bySeq[l.Seq] == nil {
			earlier.machines = append(earlier.machines, p.requested(l))
		}
	}
	choice, fit := earlier.buy(earlier.problem(earlier.where(p.serves), min(earlier.room(), earlier.ramp())))
	chosen := choice.Launch[:fit]
	for i, o := range chosen {
		if m := p.bySeq[first+i]; m != nil && m.offer.Key != o.Key {
			// Something has changed since, so the rest cannot be known.
			return
		}
	}
	for i, o := range chosen {
		seq := first + i
		at := slices.IndexFunc(p.memory.Launches, func(l launch) bool { return l.Seq == seq })
		switch {
		case at >= 0:
			p.memory.Launches[at] = p.choose(seq, o)
		case seq == p.memory.Next:
			p.memory.Launches = append(p.memory.Launches, p.choose(seq, o))
			p.memory.Next++
		}
	}
}

// replay asks again, to the letter, for the launches that are not in view and
// are still wanted. One that is not wanted may exist all the same; replay then
// reports that nothing new may be launched until it would have been seen.
func (p *planner) replay() (blocked bool) {
	var kept []launch
	for _, l := range p.memory.Launches {
		if p.bySeq[l.Seq] != nil {
			l.Idle = 0
			kept = append(kept, l)
			continue
		}
		if l.Choice != "" {
			if m := p.requested(l); p.stillWanted(l, m) {
				l.Idle = 0
				kept = append(kept, l)
				p.add(m)
				continue
			}
		}
		if l.Idle == 0 {
			l.Idle = stampOf(p.Now)
		}
		if !p.passed(l.Idle.plus(CacheLag)) {
			kept = append(kept, l)
			blocked = true
		}
	}
	p.memory.Launches = kept
	if len(kept) > 0 {
		p.soon()
	}
	return blocked
}

func (p *planner) stillWanted(l launch, m *machine) bool {
	if p.passed(l.At.plus(createTimeout)) {
		if l.Idle == 0 {
			p.strike(m.offer.Key, l.Seq, reasonNotCreated, p.Now)
		}
		return false
	}
	if p.full() || p.room() == 0 || !p.affordable(m.offer) {
		return false
	}
	if l.Swap != nil {
		if old := p.bySeq[l.Swap.Seq]; old != nil && old.staying() {
			return true
		}
	}
	return !p.sum(p.serves).Covers(p.target)
}

// affordable reports whether the caps, which may have been lowered since the
// offer was chosen, have room for it.
func (p *planner) affordable(o *placement.Offer) bool {
	if len(p.Spec.Policy.Caps) == 0 {
		return true
	}
	if o.Price == nil {
		return false
	}
	total := o.Price.Amount.Add(placement.Spend(offers(p.where((*machine).billed)), o.Price.Currency))
	return !slices.ContainsFunc(p.Spec.Policy.Caps, func(limit placement.Money) bool {
		return limit.Currency != o.Price.Currency || total.GreaterThan(limit.Amount)
	})
}
