package report

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/text"
)

// An Event marks a change. A settled pool has none.
type Event struct {
	Reason  string
	Message string
	Warning bool
}

// maxEvents keeps one pass from flooding the composite.
const maxEvents = 30

var warnings = []reason.EventKind{reason.MachineRebooting, reason.OperationFailed, reason.LifetimeEnding, reason.LifetimeEnded, reason.GrowthGivenBack, reason.RolloutHalted}

// events gives the machines to which the same thing happened one event.
func (r reader) events() []Event {
	var events []Event
	subjects := map[Event][]string{}
	add := func(e Event, subject string) {
		if subjects[e] == nil {
			events = append(events, e)
		}
		subjects[e] = append(subjects[e], subject)
	}
	for _, e := range r.Notes.Events {
		warning := e.Cause.Unplanned() || slices.Contains(warnings, e.Kind)
		add(Event{Reason: string(e.Kind), Message: join(": ", string(e.Cause), words(e.Detail)), Warning: warning}, e.Machine)
	}
	if r.state == stored.Damaged {
		add(Event{Reason: string(reason.MemoryRebuilt), Message: "it was lost or damaged, and is rebuilt from the allocations", Warning: true}, "status.memory")
	}

	events = events[:min(len(events), maxEvents)]
	for i, e := range events {
		events[i].Message = text.Clip(join(": ", list(subjects[e]), e.Message), maxMessage)
	}
	return events
}
