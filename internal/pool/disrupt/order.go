package disrupt

import (
	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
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

// shed returns the machines that the target can do without, in the order of giving up. One that must stay is passed over.
func shed(c *placement.Catalog, target placement.Resources, fleet machine.Fleet, stays func(*machine.Machine) bool) (spare machine.Fleet) {
	for _, i := range placement.Shed(c, target, membersOf(fleet, stays)) {
		spare = append(spare, fleet[i])
	}
	return spare
}

func membersOf(fleet machine.Fleet, stays func(*machine.Machine) bool) []placement.Member {
	members := make([]placement.Member, len(fleet))
	for i, m := range fleet {
		members[i] = placement.Member{Offer: m.Offer, Tier: tierOf(m), Fixed: stays(m)}
	}
	return members
}
