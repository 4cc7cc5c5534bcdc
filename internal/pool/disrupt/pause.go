package disrupt

import (
	"maps"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/view"
)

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
	for _, m := range shed(c, floor, fleet, func(m *machine.Machine) bool { return fixed(m) || !m.Current() || m.Protected() }) {
		grown = append(grown, leave(m, reason.ScaleDown, reason.Detail{}, pastSize))
	}
	return grown
}
