// Package launch decides what to buy now, through placement. It keeps the
// launches that no cache shows yet, and the cool-downs of those that failed.
package launch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// firstBatch is how many launches may be open before any has succeeded.
	// Each success opens two more, so the batches double.
	firstBatch = 10
	// maxUnseen bounds the launches in memory, and so the composite's size.
	maxUnseen = 100
)

// A Ledger is this stage's part of memory.
type Ledger struct {
	Next int
	stored.Purchases
}

// A Market is what the launches so far have shown.
type Market struct {
	Ledger
	Supply disrupt.Supply
	// Unrecorded is the first sequence number of recent launches that memory does
	// not know of, if any of them is in view.
	Unrecorded *int
	Notes      reason.Notes
}

// An Order is what one pass buys.
type Order struct {
	Ledger
	// Machines are those asked for that no cache shows yet, this pass's included.
	Machines machine.Fleet
	// Swaps are those of the arbiter's that were launched.
	Swaps []disrupt.Swap

	// Choice is placement's answer to Problem. Later is how many of its launches
	// are left for later passes.
	Problem placement.Problem
	Choice  placement.Choice
	Later   int
	// TooLarge is set when the request needs more machines than a pool may have.
	TooLarge bool
	// Hopeless is set when none of a growth is bought, since not all of it could be.
	// AwaitsRoom is set when none of a batch is, since the surge has room for only part.
	Hopeless, AwaitsRoom bool
	// Halt is the cool-down that stops a rollout, or nil.
	Halt  *stored.Cooldown
	Notes reason.Notes
}

// A buyer works on its own copy of the ledger.
type buyer struct {
	*view.View
	Ledger
	log  *reason.Log
	size size.Size
	// fleet is seen, and then the machines that this pass asks for.
	seen, fleet machine.Fleet
	noSurge     bool
	pace        disrupt.Pace
	// portion, if set, is how many of the machines that the pool lacks are to be chosen.
	portion *int
}

func newBuyer(v *view.View, l Ledger, fleet machine.Fleet, want size.Size) *buyer {
	l.Purchases = l.Clone()
	return &buyer{View: v, Ledger: l, log: reason.NewLog(v.Now), size: want, seen: fleet, fleet: slices.Clip(fleet)}
}

// Learn takes in the launches that a cache now shows, and those that failed.
func Learn(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size) Market {
	b := newBuyer(v, Ledger{Next: memory.Next, Purchases: memory.Purchases}, fleet, want)
	unrecorded := b.advanceSequence()
	b.coolDown()
	supply := disrupt.Supply{Limits: b.limits(), Halted: b.halt() != nil, Unseen: len(b.Launches) > 0, Batch: b.batch(), Quotas: b.quotas()}
	supply.Risks, supply.MayProbe, supply.BackedOff = b.risks(false), b.mayProbe(), b.backedOff()
	return Market{Ledger: b.Ledger, Supply: supply, Unrecorded: unrecorded, Notes: b.log.Notes}
}

// Buy asks for the machines that the pool lacks, or else for the arbiter's swaps.
func Buy(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size, market Market, grants disrupt.Grants) Order {
	b := newBuyer(v, market.Ledger, fleet, want)
	b.noSurge, b.pace = grants.NoSurge, grants.Pace
	first := b.Next
	if market.Unrecorded != nil {
		first = *market.Unrecorded
		b.retrace(first)
		b.log.Soon()
	}
	// Stale view: every pass that reads one memory must launch the same machines.
	blocked := b.replay() || market.Unrecorded != nil || b.fleet.Any(b.unmeasured)

	short := !want.Met(b.fleet, (*machine.Machine).Serves)
	o := b.fill(short, blocked, memory.State)
	// A pool that rests at its cap has tried all that it can.
	capped := o.Choice.Shortage != nil && o.Choice.Shortage.Reason == placement.ReasonCostCapReached && !b.fleet.Any((*machine.Machine).Moving)
	switch {
	case capped && !blocked && !b.cooling():
		b.Shortfall = nil
	case (short || market.Unrecorded != nil) && b.Shortfall == nil:
		b.Shortfall = &first
	case !short && !b.fleet.Any(func(m *machine.Machine) bool { return m.Arriving() && m.Verdict.Swap == nil }):
		b.Shortfall = nil
	}
	if !short && !blocked {
		o.Swaps = b.swap(grants.Swaps)
	}
	b.noteBounds(market.Shortfall != nil && b.Shortfall == nil)
	o.Machines, o.Halt = b.fleet[len(fleet):], b.halt()
	o.Ledger, o.Notes = b.Ledger, b.log.Notes
	return o
}

// fill launches as much of what the pool lacks as may be launched now.
func (b *buyer) fill(short, blocked bool, memory stored.State) Order {
	o, room := Order{TooLarge: b.size.TooLarge}, 0
	if short && !blocked && !b.budget().Full() {
		room = b.batch()
	}
	var fit int
	if whole, hopeless := b.hopeless(); hopeless {
		// What the pool had reached is still kept up.
		less := *b
		less.size = b.size.Reached()
		o.Problem, o.Choice, fit = less.choose(room)
		o.Choice.Shortage, o.Hopeless = whole.Shortage, true
		o.TooLarge = b.size.PastCeiling(len(o.Problem.Have), whole)
	} else {
		o.Problem, o.Choice, fit = b.chooseByZone(room)
	}
	// Without memory, a refused size cannot be told from a surge above it.
	adrift, have := b.size.TooLarge && memory == stored.Pruned, len(o.Problem.Have)
	if short && (b.size.PastCeiling(have, o.Choice) || adrift || b.size.Fitting <= have) {
		o.TooLarge, o.Choice.Launch, fit = true, nil, 0
	}
	if o.AwaitsRoom = fit < len(o.Choice.Launch) && b.movesHouse(); o.AwaitsRoom {
		fit = 0
	}
	fit, b.Quote = b.quote(o.Choice, fit, memory)
	o.Later = o.Choice.Later + len(o.Choice.Launch) - fit
	for _, offer := range o.Choice.Launch[:fit] {
		b.start(offer, nil)
	}
	return o
}

// swap launches as many of the swaps as there is room for.
func (b *buyer) swap(swaps []disrupt.Swap) []disrupt.Swap {
	offers := make([]*placement.Offer, len(swaps))
	for i, s := range swaps {
		offers[i] = s.With
	}
	swaps = swaps[:b.safeAnyway(offers[:b.budget().Fits(offers, nil)])]
	for _, s := range swaps {
		b.start(s.With, &s.Of)
	}
	return swaps
}

// choose returns what to launch, and how many of those the surge has room for now.
//
// Stale view: the largest go first, so that a pass which gives the first names to
// other machines counts them as no smaller than they are.
func (b *buyer) choose(room int) (placement.Problem, placement.Choice, int) {
	want, serving := b.size, b.fleet.Where((*machine.Machine).Serves)
	if b.portion != nil {
		want.Target = placement.Resources{placement.Machines: int64(len(serving) + *b.portion)}
	}
	problem := want.Problem(b.Catalog, b.fleet, serving, b.limits())
	for _, m := range b.fleet {
		if b.Shortfall != nil && m.Seq >= *b.Shortfall && m.Serves() {
			problem.Fresh++
		}
	}
	var odds placement.Odds
	if problem.Room = room; room > 0 {
		odds = placement.Odds{Risks: b.risks(true), Premium: b.premium()}
	}
	problem, c := placement.ChooseLikely(problem, odds)
	if len(c.Launch) == 0 && room > 0 && len(problem.Going) > 0 && b.stranded() {
		problem.Going = nil
		problem, c = placement.ChooseLikely(problem, odds)
	}
	if c = b.probeOneClass(b.awaitProbes(problem, c, odds.Premium)); len(c.Launch) == 0 {
		return problem, c, 0
	}
	resources := slices.Sorted(maps.Keys(b.size.Target))
	slices.SortStableFunc(c.Launch, func(x, y *placement.Offer) int {
		for _, name := range resources {
			if order := cmp.Compare(y.Allocatable[name], x.Allocatable[name]); order != 0 {
				return order
			}
		}
		return 0
	})
	fit := b.budget().Fits(c.Launch, nil)
	if b.size.Met(b.fleet, func(m *machine.Machine) bool { return m.Serves() || (m.Staying() && m.Drift.Cause == reason.Outdated) }) {
		fit = min(fit, b.pace.Room(b.fleet))
	}
	return problem, c, fit
}

// stranded reports whether the pool is short of its size, with no release to come
// that would make room under its cap. It then buys what it can afford.
func (b *buyer) stranded() bool {
	freeing := func(m *machine.Machine) bool {
		return m.MakingWay() || m.Phase() == machine.Releasing || (m.Staying() && m.Verdict.Taken)
	}
	return !b.size.Met(b.fleet, (*machine.Machine).Staying) && !b.fleet.Any(freeing)
}

func (b *buyer) budget() disrupt.Budget {
	budget := disrupt.NewBudget(b.Spec, b.size, b.fleet)
	if b.noSurge {
		return budget.WithoutSurge()
	}
	return budget
}

// room is how many more machines there may be.
func (b *buyer) room() int { return max(min(b.size.Room(b.fleet), stored.MaxSeq-b.Next), 0) }

// batch is how many more launches may be open, so that a mistake or a stockout
// is found out on a few machines.
func (b *buyer) batch() int {
	open, unseen := firstBatch, 0
	for _, m := range b.fleet {
		if !m.Staying() {
			continue
		}
		if !m.Listed {
			unseen++
		}
		switch {
		case !m.Allocated && !m.Record.Joined:
			open--
		case b.Shortfall != nil && m.Seq >= *b.Shortfall:
			open++
		}
	}
	return max(min(open, maxUnseen-unseen, b.room()), 0)
}

// start launches one machine.
func (b *buyer) start(o *placement.Offer, replaces *stored.Swap) {
	l := b.record(b.Next, o)
	l.Swap = replaces
	b.Next++
	b.Launches = append(b.Launches, l)
	m := b.requested(l)
	b.fleet = append(b.fleet, m)
	b.log.Event(reason.MachineLaunching, m.Name, reason.Detail{Kind: reason.ClassOffering, Subject: o.Class, Value: o.Offering})
	b.log.Soon()
}

// record returns a launch of the offer that any later pass can repeat.
func (b *buyer) record(seq int, o *placement.Offer) stored.Launch {
	c := stored.Choice{Class: unbounded.Ref{Name: o.Class, UID: o.ClassUID}, Offering: o.Offering, Pin: b.Catalog.Pin(o)}
	if o.Price != nil {
		c.Price = o.Price.String()
	}
	return stored.Launch{Seq: seq, Choice: b.Remember(c, b.Spec.Template), At: stored.StampOf(b.Now)}
}

func (b *buyer) requested(l stored.Launch) *machine.Machine {
	return machine.Requested(b.View, b.Allocation(l, b.ID, b.Consumer), l.Swap)
}
