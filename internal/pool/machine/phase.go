package machine

import "github.com/function-machines/function-machines/internal/pool/reason"

// A Phase is where a machine is in its life.
type Phase uint8

// The phases. A machine stays in those before Draining.
const (
	Launching Phase = iota
	Joining
	Ready
	Unready
	Operating
	Draining
	Releasing
	Cleaning
	Held
)

// String returns the phase as the API spells it.
func (p Phase) String() string {
	return [...]string{"Launching", "Joining", "Ready", "Unready", "Operating", "Draining", "Releasing", "Cleaning", "Held"}[p]
}

// Staying reports whether a machine in this phase is launching or running.
func (p Phase) Staying() bool { return p < Draining }

// Phase is worked out here and nowhere else.
func (m *Machine) Phase() Phase {
	switch {
	case m.Hold != nil || m.Verdict.Preserved:
		return Held
	case m.Released:
		return Cleaning
	case m.Exit.Release:
		return Releasing
	case m.Verdict.Leaving != "":
		return Draining
	case m.Operation.Assignment.Entry != "" || m.Verdict.Reboot.Open:
		return Operating
	case m.Ready:
		return Ready
	case m.Record.Joined:
		return Unready
	case m.Allocated:
		return Joining
	}
	return Launching
}

// Staying reports whether the machine is launching or running.
func (m *Machine) Staying() bool { return m.Phase().Staying() }

// Kept reports whether the machine stays and this pass does not want it gone.
func (m *Machine) Kept() bool { return m.Staying() && !m.Verdict.Taken }

// Arriving reports whether the machine stays and has yet to be ready for the first time.
func (m *Machine) Arriving() bool { return m.Staying() && !m.Record.Joined }

// Serves reports whether the machine counts toward the size for good.
func (m *Machine) Serves() bool { return m.Staying() && !m.Verdict.Due }

// Down reports whether the machine cannot be counted on even if it is ready: it
// is being operated on or repaired, or this pass means to take it.
func (m *Machine) Down() bool {
	return m.Busy || m.Trouble.Kind != reason.NoDetail || m.Operation.Down || m.Verdict.Down
}

// Available is the one view of availability that every budget shares.
func (m *Machine) Available() bool { return m.Phase() == Ready && !m.Verdict.Taken && !m.Down() }

// InService reports whether the machine is available, and nobody has cordoned it.
func (m *Machine) InService() bool { return m.Available() && !m.Cordoned() }

// Occupied reports whether an operation must be left to finish with the machine.
func (m *Machine) Occupied() bool { return m.Operation.Step >= StepDraining }

// Billed reports whether the machine may still cost money.
func (m *Machine) Billed() bool { return m.Phase() != Cleaning && !m.Abandoned }

// Counted reports whether the machine counts toward the size plus maxSurge.
func (m *Machine) Counted() bool { return m.Phase() < Cleaning && !m.Abandoned }

// Moving reports whether the machine is on its way in or out.
func (m *Machine) Moving() bool {
	if m.Staying() {
		return m.Verdict.Taken || !m.Record.Joined
	}
	return m.Counted()
}

// MakingWay reports whether the machine is leaving for a better one, and still
// takes up room.
func (m *Machine) MakingWay() bool { return m.Counted() && m.Verdict.Leaving.Replacement() }
