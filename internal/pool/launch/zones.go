package launch

import (
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
)

// chooseByZone is choose, but in a pool that follows pods it first buys what they need in one
// zone, and that nowhere else.
func (b *buyer) chooseByZone(room int) (problem placement.Problem, c placement.Choice, fit int) {
	if !b.Spec.FollowsPods() {
		return b.choose(room)
	}
	serving := b.fleet.Where((*machine.Machine).Serves)
	lacking, tied := int(b.size.Target[placement.Machines])-b.size.Scaling.Withheld-len(serving), 0
	zones, next := b.size.Scaling.Zones()
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		n := min(zones[zone]-serving.Count(func(m *machine.Machine) bool { return m.Seq >= next && m.Zone() == zone }), lacking)
		if n <= 0 {
			continue
		}
		if problem, c, fit = b.part(n, zone).choose(room); len(c.Launch) > 0 {
			return problem, c, fit
		}
		if tied += n; c.Shortage != nil {
			c.Shortage.Message = "pods need machines in zone " + zone + ", where " + c.Shortage.Message
		}
	}
	switch lacking -= tied; {
	case lacking <= 0 && tied > 0:
		return problem, c, fit
	case lacking <= 0 && b.size.Scaling.Withheld == 0:
		return b.choose(room)
	}
	return b.chooseInPlace(room, lacking)
}

// chooseInPlace buys the machines that are lacking: growth anywhere, and then each replacement in its old machine's zone, if it can.
func (b *buyer) chooseInPlace(room, lacking int) (placement.Problem, placement.Choice, int) {
	// The old machines go in this order, and the first of them have their replacements.
	old := slices.Concat(b.fleet.Where((*machine.Machine).MakingWay), b.fleet.Where(func(m *machine.Machine) bool { return m.Staying() && m.Verdict.Due }).ByZone())
	if replaced := len(old) - lacking; replaced >= 0 && lacking > 0 {
		old = old[replaced:]
		zone := old[0].Zone()
		if problem, c, fit := b.part(old.Count(func(m *machine.Machine) bool { return m.Zone() == zone }), zone).choose(room); len(c.Launch) > 0 {
			return problem, c, fit
		}
	} else if growth := -replaced; growth > 0 && len(old) > 0 {
		lacking = growth
	}
	return b.part(lacking, "").choose(room)
}

// part returns a buyer of n machines, in one zone unless that is "".
func (b *buyer) part(n int, zone string) *buyer {
	part := *b
	if part.portion = new(max(n, 0)); zone != "" {
		part.View = new(*b.View)
		part.Catalog = b.Catalog.InZone(zone)
	}
	return &part
}
