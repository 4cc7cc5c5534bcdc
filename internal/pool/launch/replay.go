package launch

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Stale view: all of this file. A launch may exist long before a cache shows it,
// and its spec is immutable. So it is asked for again exactly as it was, or not
// at all.

// createTimeout is how long an allocation may be asked for in vain.
const createTimeout = 5 * time.Minute

// advanceSequence forgets the launches that a cache now shows, and moves the
// sequence past allocations that memory did not know of. It returns the first
// name that a recent one of those may have had.
func (b *buyer) advanceSequence() (unrecorded *int) {
	now := stored.StampOf(b.Now)
	for _, m := range b.seen {
		if m.Seq < b.Next {
			continue
		}
		// Crossplane applies in random order, so the names before a young
		// allocation may exist unseen.
		if b.Now.Sub(m.Object.Meta.CreationTimestamp) < view.CacheLag {
			first := max(b.Next, m.Seq-maxUnseen)
			unrecorded = cmp.Or(unrecorded, &first)
			for seq := first; seq <= m.Seq; seq++ {
				b.Launches = append(b.Launches, stored.Launch{Seq: seq, At: now, Idle: now})
			}
		}
		b.Next = m.Seq + 1
	}
	listed := map[int]bool{}
	for _, a := range b.Allocations {
		// An abandoned allocation is no machine, but its finalizer keeps its name taken.
		b.Next = max(b.Next, stored.AllocationSeq(b.ID, a.Object.Meta.Name)+1)
		if a.Listed && len(b.Launches) > 0 {
			listed[stored.AllocationSeq(b.ID, a.Object.Meta.Name)] = true
		}
	}
	b.Launches = slices.DeleteFunc(b.Launches, func(l stored.Launch) bool { return listed[l.Seq] })
	return unrecorded
}

// retrace works out what a pass launched whose memory has not reached us, by
// choosing as it did, with none of its machines in view. Choosing around those
// that are in view would give the unseen names other offerings.
func (b *buyer) retrace(first int) {
	earlier := newBuyer(b.View, b.Ledger, b.seen.Where(func(m *machine.Machine) bool { return m.Seq < first }), b.size)
	for _, l := range b.Launches {
		if l.Seq < first && l.Choice != "" && b.seen.Find(l.Seq) == nil {
			earlier.fleet = append(earlier.fleet, b.requested(l))
		}
	}
	earlier.noSurge, earlier.pace = b.noSurge, b.pace
	_, choice, fit := earlier.chooseByZone(earlier.batch())
	fit, _ = earlier.quote(choice, fit, stored.Sound)
	chosen := choice.Launch[:fit]
	for i, o := range chosen {
		if m := b.seen.Find(first + i); m != nil && m.Offer.Key != o.Key {
			// Something has changed since, so the rest cannot be known.
			return
		}
	}
	for i, o := range chosen {
		seq := first + i
		switch at := slices.IndexFunc(b.Launches, func(l stored.Launch) bool { return l.Seq == seq }); {
		case at >= 0:
			b.Launches[at] = b.record(seq, o)
		case seq == b.Next:
			b.Launches = append(b.Launches, b.record(seq, o))
			b.Next++
		}
	}
}

// replay asks again, to the letter, for the launches that are not in view and
// are still wanted. One that is not wanted may exist all the same; replay then
// reports that nothing new may be launched until it would have been seen.
func (b *buyer) replay() (blocked bool) {
	var kept []stored.Launch
	for _, l := range b.Launches {
		m := b.seen.Find(l.Seq)
		// If another pass gave the name to another offering, it may have used the next names too.
		blocked = blocked || (m != nil && l.Choice != "" && m.Offer.Key != b.requested(l).Offer.Key)
		if m != nil || (l.Choice != "" && b.askAgain(l)) {
			l.Idle = 0
		} else if l.Idle = cmp.Or(l.Idle, stored.StampOf(b.Now)); b.log.Passed(l.Idle.Plus(view.CacheLag)) {
			continue
		}
		kept, blocked = append(kept, l), blocked || l.Idle != 0
	}
	if b.Launches = kept; len(kept) > 0 {
		b.log.Soon()
	}
	return blocked
}

// askAgain adds the launch's machine to the fleet, if it is still wanted.
func (b *buyer) askAgain(l stored.Launch) bool {
	m := b.requested(l)
	if b.log.Passed(l.At.Plus(createTimeout)) {
		if l.Idle == 0 {
			b.noteFailure(m.Offer.Key, l.Seq, string(reason.NotCreated), b.Now)
		}
		return false
	}
	if b.budget().Full() || b.room() == 0 || !b.affordable(m.Offer) {
		return false
	}
	if !b.swapping(l.Swap) && b.size.Met(b.fleet, (*machine.Machine).Serves) {
		return false
	}
	b.fleet = append(b.fleet, m)
	return true
}

func (b *buyer) swapping(s *stored.Swap) bool {
	return s != nil && b.fleet.Any(func(old *machine.Machine) bool { return old.Seq == s.Seq && old.Staying() })
}

// affordable reports whether the caps, which may have been lowered since the
// offer was chosen, have room for it.
func (b *buyer) affordable(o *placement.Offer) bool {
	if len(b.Spec.Policy.Caps) == 0 {
		return true
	}
	if o.Price == nil {
		return false
	}
	total := o.Price.Amount.Add(placement.Spend(b.fleet.Where((*machine.Machine).Billed).Offers(), o.Price.Currency))
	return !slices.ContainsFunc(b.Spec.Policy.Caps, func(limit placement.Money) bool {
		return limit.Currency != o.Price.Currency || total.GreaterThan(limit.Amount)
	})
}

// unmeasured reports whether a new machine's share of a capacity is unknown,
// since its offering went before its snapshot came into view.
func (b *buyer) unmeasured(m *machine.Machine) bool {
	if m.Object.Status.Snapshot != nil || b.size.Counts() || !m.Staying() || b.Catalog.Lookup(m.Offer.Key) != nil {
		return false
	}
	return m.Unseen || !b.log.Passed(m.Object.Meta.CreationTimestamp.Add(2*view.CacheLag))
}
