package size

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// under holds the size to a tenant's grant, which may be nil.
func (s Size) under(g *view.Grant, fleet machine.Fleet) Size {
	if g == nil || s.Life.Ended {
		return s
	}
	// Stale view: a pool that asks for more, and holds more, had a grant that its tenant has lost sight of.
	// It keeps its machines, which the tenant grants again once it sees them. Replacements are no part of those.
	if s.Keeps = g.Machines; g.Short && (fleet.Count((*machine.Machine).Billed) > g.Machines+g.Surge || g.Machines == 0) {
		staying := fleet.Where((*machine.Machine).Staying)
		current := staying.Count((*machine.Machine).Current)
		s.Keeps = max(s.Keeps, current, len(staying)-current)
	}
	if !s.Counts() {
		s.Kept = &g.Machines
		return s
	}
	if s.Keeps > g.Machines {
		s.Target, s.Scaling.Spare = placement.Resources{placement.Machines: max(s.Target[placement.Machines], int64(s.Keeps))}, nil
	}
	// Stale view: the size may be past the grant, so that nothing is released. The surge is not spent on that.
	if s.Target[placement.Machines] > int64(g.Machines) {
		s.Limit = new(min(g.Machines, *cmp.Or(s.Limit, &g.Machines)))
	}
	return s
}
