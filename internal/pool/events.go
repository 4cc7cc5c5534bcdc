package pool

import (
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/internal/text"
)

// An Event marks a change. A settled pool has none.
type Event struct {
	Reason  string
	Message string
	Warning bool
}

// The reasons of events.
const (
	eventLaunching         = "MachineLaunching"
	eventReady             = "MachineReady"
	eventLeaving           = "MachineLeaving"
	eventGone              = "MachineGone"
	eventRebooting         = "MachineRebooting"
	eventRecovered         = "MachineRecovered"
	eventOperationStarted  = "OperationStarted"
	eventOperationFinished = "OperationFinished"
	eventOperationFailed   = "OperationFailed"
	eventMemoryRebuilt     = "MemoryRebuilt"
)

const (
	// maxEvents keeps one pass from flooding the composite.
	maxEvents = 30
	// maxNamed is how many names a message gives before it counts the rest.
	maxNamed = 10
)

// An eventLog gathers the machines to which the same thing happened.
type eventLog []happening

type happening struct {
	reason, detail string
	warning        bool
	subjects       []string
}

func (l *eventLog) add(reason string, warning bool, detail, subject string) {
	i := slices.IndexFunc(*l, func(h happening) bool { return h.reason == reason && h.detail == detail })
	if i < 0 {
		i = len(*l)
		*l = append(*l, happening{reason: reason, detail: detail, warning: warning})
	}
	(*l)[i].subjects = append((*l)[i].subjects, subject)
}

func (l eventLog) events() []Event {
	var events []Event
	for _, h := range l[:min(len(l), maxEvents)] {
		message := list(h.subjects)
		if h.detail != "" {
			message += ": " + h.detail
		}
		events = append(events, Event{Reason: h.reason, Message: text.Clip(message, maxMessage), Warning: h.warning})
	}
	return events
}

// list names the first few items, and counts the rest.
func list(items []string) string { return text.List(items, maxNamed, ", ") }

// count gives a number of machines in words.
func count(n int) string {
	if n == 1 {
		return "1 machine"
	}
	return fmt.Sprintf("%d machines", n)
}

// The longest message of a condition or event, and of an entry of the status.
const (
	maxMessage = 2000
	maxDetail  = 400
)
