package pool

import (
	"time"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// A cache can show an object after it is deleted, and desiring it then makes it
// again; but Crossplane deletes only what the composite refers to. So an object
// that is no longer of use is desired once more, and entered in memory. A pass
// that reads the entry has the reference too. It drops the object, and no later
// pass desires it.
//
// That holds only if the passes in between decided the same. So what must never
// be made again, a completed MachineOperation, is discarded on sight, and stays
// until a time that follows from the object alone.

const (
	// maxDiscards bounds the composite's size. Other objects wait their turn,
	// except operations, which have a bound of their own.
	maxDiscards = 200
	// operationLinger is how long a MachineOperation stays after it has finished,
	// so that every pass has seen that it ran.
	operationLinger = 2 * CacheLag
	// strayTimeout is how long an object may outlive its reference before we
	// conclude that Crossplane lost that reference and deleted nothing.
	strayTimeout = 5 * time.Minute
)

// A discard is the decision to drop an object.
type discard struct {
	// After is the time before which it stays.
	After stamp `json:"after,omitempty"`
	// Stray is since when it has been in view with no reference.
	Stray stamp `json:"stray,omitempty"`
}

func discardKey(m *unbounded.Meta) string { return digest(10, m.Name, m.UID) }

// dropping reports whether an earlier pass may already have had the object
// deleted.
func (p *planner) dropping(m *unbounded.Meta) bool {
	if len(p.recalled.Discards) == 0 {
		return false
	}
	d, ok := p.recalled.Discards[discardKey(m)]
	return ok && !p.Now.Before(d.After.time())
}

// dispose moves an object that is of no more use toward deletion, and reports
// whether it must be desired in this pass. Only operations give a time to stay
// until.
func (p *planner) dispose(m *unbounded.Meta, referenced, listed bool, after stamp) (desired bool) {
	if p.memoryState == memoryPruned {
		return referenced && !m.Deleting() && !p.passed(after.time())
	}
	key := discardKey(m)
	d, decided := p.recalled.Discards[key]
	if m.Deleting() {
		return false
	}
	if !decided {
		p.soon()
		if listed && (after != 0 || len(p.memory.Discards) < maxDiscards) {
			p.memory.Discards[key] = discard{After: after}
		}
		return true
	}

	desired = !p.passed(d.After.time())
	switch {
	case desired:
	case referenced:
		d.Stray = 0
		p.soon()
	case d.Stray == 0:
		d.Stray = stampOf(p.Now)
	case p.passed(d.Stray.plus(strayTimeout)):
		d.Stray, desired = 0, true
	}
	p.memory.Discards[key] = d
	return desired
}
