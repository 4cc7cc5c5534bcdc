package disrupt

import (
	"maps"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// The order in which machines are given up.
const (
	tierRemoveFirst = iota
	tierNeverReady
	tierUnready
	tierReady
	tierProtected
	tierUnreleasable
)

func tierOf(m *machine.Machine) int {
	switch {
	case !m.Releasable() && !m.Unreleasable.Mendable():
		return tierUnreleasable
	case m.Flagged(v1beta1.AnnotationRemoveFirst):
		return tierRemoveFirst
	case m.Protected():
		return tierProtected
	case !m.Record.Joined:
		return tierNeverReady
	case !m.InService():
		return tierUnready
	}
	return tierReady
}

// fixed reports whether a scale-down must leave the machine be: an operation is at
// work on it, or it is about to be kept for a look.
func fixed(m *machine.Machine) bool {
	return (m.Occupied() && !m.Operation.Blocked) || (m.Untouchable() && m.Sick())
}

// stuck reports whether the machine is at work, but for an operation whose drain is blocked.
func stuck(m *machine.Machine) bool { return m.Kept() && m.Ready && m.Operation.Blocked }

func keptOutdated(m *machine.Machine) bool { return m.Kept() && m.Superseded() }

// surplus proposes the up-to-date machines that the size does not call for.
func surplus(c *placement.Catalog, fleet machine.Fleet, want size.Size, inherited bool) []proposal {
	current := func(m *machine.Machine) bool { return m.Kept() && !m.Superseded() }
	if !want.Met(fleet, current) {
		return nil
	}
	fleet = fleet.Where(current).ByEmptiness()
	members := make([]placement.Member, len(fleet))
	for i, m := range fleet {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: fixed(m), Inherited: inherited && m.Seq < want.Earlier}
	}
	var extra []proposal
	for _, i := range placement.Shed(c, want.Target, members) {
		extra = append(extra, leave(fleet[i], reason.ScaleDown, reason.Detail{}, pastSize))
	}
	return extra
}

// unneeded proposes the machines by which autoscaling has lowered the size.
func unneeded(fleet machine.Fleet, want size.Size) (spare []proposal) {
	for _, m := range fleet.Where(func(m *machine.Machine) bool { return want.Scaling.Spare.Has(m.Seq) && m.Kept() && !fixed(m) }) {
		spare = append(spare, leave(m, reason.ScaleDown, reason.Because(reason.Unneeded), pastSize))
	}
	return spare
}

// removeFirst proposes the machines with that annotation in a pool with outdated
// ones, which would otherwise make up the whole of a scale-down.
func removeFirst(fleet machine.Fleet, shrunk bool) []proposal {
	if !fleet.Any(keptOutdated) {
		return nil
	}
	// A rollout's surge is no scale-down.
	rolling := fleet.Any(func(m *machine.Machine) bool { return m.Kept() && (m.Verdict.Due || m.Verdict.Swap != nil) })
	var marked []proposal
	for _, m := range fleet {
		asked := !rolling || shrunk || m.Verdict.Planned == stored.Plan(reason.ScaleDown)
		if asked && (m.Available() || stuck(m)) && tierOf(m) == tierRemoveFirst {
			marked = append(marked, leave(m, reason.ScaleDown, reason.Detail{}, spareOnly))
		}
	}
	return marked
}

// pausedAt returns what the pool held when a pause, or a fault in its steps, stopped its rollout, or nil.
func pausedAt(v *view.View, gate Gate, recalled placement.Resources, fleet machine.Fleet, want size.Size) placement.Resources {
	if (!v.Spec.Paused && gate.Refusal != reason.InvalidRollout) || !fleet.Any(func(m *machine.Machine) bool { return keptOutdated(m) && m.Serves() }) {
		return nil
	}
	held := want.Sum(fleet, func(m *machine.Machine) bool { return m.Serves() || m.Verdict.Reserve })
	if recalled == nil {
		return held
	}
	for name, amount := range held {
		was, ok := recalled[name]
		if !ok {
			was = convert(recalled, name, fleet)
		}
		held[name] = max(min(was, max(amount, want.Target[name])), 0)
	}
	return held
}

// convert gives a size in another resource, by the oldest machines that make it up.
func convert(from placement.Resources, name string, fleet machine.Fleet) (amount int64) {
	total := placement.Resources{}
	for _, m := range fleet.Where((*machine.Machine).Serves) {
		if total.Covers(from) {
			break
		}
		for given := range from {
			total[given] += m.Offer.Allocatable[given]
		}
		amount += m.Offer.Allocatable[name]
	}
	return amount
}

// takeBack proposes the up-to-date machines that growth has added to a paused
// rollout, and that the size no longer calls for. To give up outdated ones for
// them would advance the rollout.
func takeBack(c *placement.Catalog, fleet machine.Fleet, want size.Size, paused placement.Resources) (grown []proposal) {
	if paused == nil {
		return nil
	}
	floor := maps.Clone(paused)
	for name := range floor {
		floor[name] = max(floor[name], want.Target[name])
	}
	fleet = fleet.Where(func(m *machine.Machine) bool { return m.Kept() && m.Serves() })
	members := make([]placement.Member, len(fleet))
	for i, m := range fleet {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: fixed(m) || !m.Current() || m.Protected()}
	}
	for _, i := range placement.Shed(c, floor, members) {
		grown = append(grown, leave(fleet[i], reason.ScaleDown, reason.Detail{}, pastSize))
	}
	return grown
}
