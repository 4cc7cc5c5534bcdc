package reason

import "time"

// An EventKind is what has happened to a machine.
type EventKind string

// The kinds of event.
const (
	MachineLaunching  EventKind = "MachineLaunching"
	MachineReady      EventKind = "MachineReady"
	MachineLeaving    EventKind = "MachineLeaving"
	MachineGone       EventKind = "MachineGone"
	MachineRebooting  EventKind = "MachineRebooting"
	MachineRecovered  EventKind = "MachineRecovered"
	OperationStarted  EventKind = "OperationStarted"
	OperationFinished EventKind = "OperationFinished"
	OperationFailed   EventKind = "OperationFailed"
	MemoryRebuilt     EventKind = "MemoryRebuilt"
	LifetimeEnding    EventKind = "LifetimeEnding"
	LifetimeEnded     EventKind = "LifetimeEnded"
	RolloutHalted     EventKind = "RolloutHalted"
	AwaitingApproval  EventKind = "AwaitingApproval"
	GrowthGivenBack   EventKind = "GrowthGivenBack"
)

// An Event marks a change to one machine.
type Event struct {
	Kind EventKind
	// Machine is the name of a field for what has happened to the whole pool.
	Machine string
	// Cause is set for MachineLeaving.
	Cause  Cause
	Detail Detail
}

// A Request is one machine's Need.
type Request struct {
	Need    Need
	Machine string
}

// Notes are what a stage has to tell beside its decisions.
type Notes struct {
	Events   []Event
	Requests []Request
	// Wake is when the stage may decide otherwise with no other change, or zero.
	Wake time.Time
}

// A Log gathers one stage's Notes. Each stage makes its own.
type Log struct {
	now time.Time
	Notes
}

// NewLog returns an empty Log for a pass at that time.
func NewLog(now time.Time) *Log { return &Log{now: now} }

// Passed reports whether the time has come, and otherwise asks for another look
// when it does.
func (l *Log) Passed(t time.Time) bool {
	if !l.now.Before(t) {
		return true
	}
	if l.Wake.IsZero() || t.Before(l.Wake) {
		l.Wake = t
	}
	return false
}

// Soon asks for another look as soon as this pass's writes can be read back.
func (l *Log) Soon() { l.Passed(l.now.Add(time.Second)) }

// Event notes what has happened to a machine.
func (l *Log) Event(kind EventKind, machine string, d Detail) {
	l.Events = append(l.Events, Event{Kind: kind, Machine: machine, Detail: d})
}

// Leaving notes the decision that a machine leaves.
func (l *Log) Leaving(machine string, cause Cause, d Detail) {
	l.Events = append(l.Events, Event{Kind: MachineLeaving, Machine: machine, Cause: cause, Detail: d})
}

// Need notes that a machine waits for an operator.
func (l *Log) Need(need Need, machine string) {
	l.Requests = append(l.Requests, Request{Need: need, Machine: machine})
}

// Merge puts the notes of several stages together, in their order.
func Merge(all ...Notes) Notes {
	var l Log
	for _, n := range all {
		l.Events, l.Requests = append(l.Events, n.Events...), append(l.Requests, n.Requests...)
		l.Passed(n.Wake)
	}
	return l.Notes
}
