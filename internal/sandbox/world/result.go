package world

import (
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// Elapsed is a time since the scenario's start.
type Elapsed = scenario.Duration

// A Result is what happened in one run of a scenario.
type Result struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Seed        uint32    `json:"seed"`
	Start       time.Time `json:"start"`
	// Passed is set when there is no violation and no failure.
	Passed     bool        `json:"passed"`
	Violations []Violation `json:"violations,omitempty"`
	Failures   []Failure   `json:"failures,omitempty"`
	Summary    Summary     `json:"summary"`
	Timeline   []Entry     `json:"timeline,omitempty"`
	// Samples hold each state of the pool, from the time at which it began.
	Samples []Sample `json:"-"`
}

// A Violation is a promise that was broken.
type Violation struct {
	At Elapsed `json:"at"`
	promise.Violation
}

// A Failure is a step whose expectation did not hold.
type Failure struct {
	At Elapsed `json:"at"`
	// Step is the file and line.
	Step    string `json:"step"`
	Message string `json:"message"`
}

// A Summary is a run in figures.
type Summary struct {
	Duration Elapsed `json:"duration"`
	// TimeToReady is when the pool first reported Ready, if it did.
	TimeToReady *Elapsed `json:"timeToReady,omitempty"`
	// LowestReady is the fewest machines at work since then.
	LowestReady int `json:"lowestReady"`
	// PeakMachines counts every machine not confirmed released.
	PeakMachines int `json:"peakMachines"`
	Launched     int `json:"launched"`
	// Spent is by currency, from the cloud's ledger.
	Spent map[string]string `json:"spent"`
	// Leaked counts the hosts that run on with no allocation.
	Leaked       int `json:"leaked"`
	Expectations int `json:"expectations"`
	Passes       int `json:"passes"`
	// ExcusedWrites counts refused writes that a stale pass could not have avoided.
	ExcusedWrites int `json:"excusedWrites"`
	// Waivers counts how often each of the checks' named allowances was used.
	Waivers map[string]int `json:"waivers,omitempty"`
	// Wedged is set when Crossplane stopped between referring to a Node and
	// adopting it. It then calls no function until someone deletes that Node.
	Wedged bool `json:"wedged,omitempty"`
}

// A Kind says what an entry of the timeline reports.
type Kind string

// The kinds of entry.
const (
	KindStep       Kind = "step"
	KindMachine    Kind = "machine"
	KindEvent      Kind = "event"
	KindWarning    Kind = "warning"
	KindCondition  Kind = "condition"
	KindCrossplane Kind = "crossplane"
	KindSettled    Kind = "settled"
	KindMet        Kind = "met"
	KindFailed     Kind = "failed"
	KindBroken     Kind = "broken"
)

// An Entry is one line of the timeline. Its text may be a user's.
type Entry struct {
	At   Elapsed `json:"at"`
	Kind Kind    `json:"kind"`
	// Subject is a machine, a condition's type or an event's reason.
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
}

// A Sample is the pool at one moment.
type Sample struct {
	At     Elapsed
	Phases map[fleet.Phase]int
	// Hourly is the cost by currency.
	Hourly map[string]float64
	// Rollout is its status.rollout, less the token.
	Rollout v1beta1.RolloutStatus
}

func (w *World) elapsed() Elapsed { return Elapsed(w.now.Sub(w.start)) }

func (w *World) say(kind Kind, subject, text string) {
	switch e := (Entry{At: w.elapsed(), Kind: kind, Subject: subject, Text: text}); {
	case w.OnEntry != nil:
		w.OnEntry(e)
	case !w.ChecksOnly:
		w.result.Timeline = append(w.result.Timeline, e)
	}
}

func (w *World) fail(step *scenario.Step, message string) {
	w.result.Failures = append(w.result.Failures, Failure{At: w.elapsed(), Step: step.Position.String(), Message: message})
	w.say(KindFailed, step.Position.String(), message)
}

// collectViolations reports each violation once, however long it lasts.
func (w *World) collectViolations() {
	var found []promise.Violation
	for _, c := range w.checkers() {
		found = append(found, c.Drain()...)
	}
	if w.team != nil {
		found = append(found, w.team.auditor.Drain()...)
	}
	for _, v := range found {
		if !slices.ContainsFunc(w.result.Violations, func(old Violation) bool { return old.Violation == v }) {
			w.result.Violations = append(w.result.Violations, Violation{At: w.elapsed(), Violation: v})
			w.say(KindBroken, string(v.Promise), v.Message)
		}
	}
}

func (w *World) finish() *Result {
	r := w.result
	r.Passed = len(r.Violations) == 0 && len(r.Failures) == 0
	r.Summary.Duration, r.Summary.ExcusedWrites = w.elapsed(), w.checker.Excused
	r.Summary.Waivers = maps.Clone(w.checker.Waivers)
	if w.team != nil {
		r.Summary.Waivers = map[string]int{}
		for _, c := range w.team.checkers {
			r.Summary.ExcusedWrites += c.Excused
			for name, n := range c.Waivers {
				r.Summary.Waivers[name] += n
			}
		}
	}
	r.Summary.Leaked = len(w.checker.Leaked(w.fleet, w.Ledger()))
	r.Summary.Spent = map[string]string{}
	for currency, amount := range w.Ledger().Spent(w.now) {
		r.Summary.Spent[currency] = amount.StringFixed(2)
	}
	return &r
}
