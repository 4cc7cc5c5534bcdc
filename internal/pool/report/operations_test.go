package report_test

import (
	"testing"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/operate"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func TestOperations(t *testing.T) {
	type status = v1beta1.OperationStatus
	entry := func(p stored.Progress) operate.Entry {
		p.ID = "kernel"
		return operate.Entry{Progress: p, Request: &view.Operation{ID: p.ID}, Recalled: true}
	}
	refused := func(o operate.Objection, refusal string) operate.Entry {
		return operate.Entry{Progress: stored.Progress{ID: "kernel"}, Request: &view.Operation{Refusal: refusal}, Objection: o}
	}
	waiting := func(message string) []status {
		return []status{{ID: "kernel", Phase: "Waiting", Pending: 1, Message: spell(message)}}
	}
	pending, two := entry(stored.Progress{Pending: []int{0}}), poolOf(2, plain, plain)
	assigned := poolOf(2, record(func(r *stored.Record) { r.Assignment.Entry = "kernel" }), plain)
	cases := map[string]struct {
		reason  string
		pool    sketch
		entry   operate.Entry
		refusal reason.Refusal
		shut    bool
		want    []status
	}{
		"Complete": {reason: "An entry counts the machines that it has done.", entry: entry(stored.Progress{Completed: 2}), want: []status{{ID: "kernel", Phase: "Complete", Completed: 2}}},
		"NoMatch": {
			reason: "One that did nothing says so.",
			entry:  entry(stored.Progress{Skipped: []int{0}}), want: []status{{ID: "kernel", Phase: "Complete", Message: "no machine matched the query"}},
		},
		"Running": {
			reason: "A machine that it holds is running, and not pending.",
			pool:   assigned, entry: entry(stored.Progress{Pending: []int{0, 1}}), want: []status{{ID: "kernel", Phase: "Running", Running: 1, Pending: 1}},
		},
		"Failed": {
			reason: "A failure names the machine, and the way to go on.",
			entry:  entry(stored.Progress{Failure: &stored.Failure{Machine: "m", Message: "no agent"}}),
			want:   []status{{ID: "kernel", Phase: "Failed", Message: "m: no agent; raise attempt to resume"}},
		},
		"Invalid": {reason: "The request's fault is passed on.", entry: refused(operate.Invalid, "no such kind"), want: []status{{ID: "kernel", Phase: "Refused", Message: "no such kind"}}},
		"WorkChanged": {
			reason: "An edit under one id is refused, with the ways out.",
			entry:  refused(operate.WorkChanged, ""),
			want:   []status{{ID: "kernel", Phase: "Refused", Message: "kind and parameters cannot change under one id; restore them, or give it a new id"}},
		},
		"Removed":     {reason: "An entry that was taken out is not listed.", entry: operate.Entry{Progress: stored.Progress{ID: "kernel"}}},
		"Window":      {reason: "The next opening is given.", pool: two, entry: pending, shut: true, want: waiting("the next window opens at " + tonight)},
		"Unconfirmed": {reason: "A plan that is being read back is no obstacle.", pool: two, entry: pending, refusal: reason.Unconfirmed, want: waiting("about to start")},
		"Protected": {
			reason: "Protected machines are named.",
			pool:   two, entry: pending, refusal: reason.Protected, want: waiting("annotated " + v1beta1.AnnotationDoNotDisrupt + ": #0"),
		},
		"Unavailable": {reason: "So are unready ones.", pool: two, entry: pending, refusal: reason.Unavailable, want: waiting("waiting for these to be ready: #0")},
		"Shrinking":   {reason: "A scale-down goes first.", pool: two, entry: pending, refusal: reason.Shrinking, want: waiting("waiting for a scale-down to finish")},
		"TooManyRuns": {
			reason: "The bound on MachineOperations is not blamed on a setting.",
			pool:   two, entry: pending, refusal: reason.TooManyRuns, want: waiting("waiting for earlier MachineOperations to be cleared away"),
		},
		"Cordon": {
			reason: "A cordon that spends the budget is named.",
			pool:   poolOf(2, plain, cordoned), entry: pending, refusal: reason.BudgetSpent,
			want: waiting("cordoned Nodes count against maxConcurrent; raise that, or uncordon #1"),
		},
		"Short": {
			reason: "So is a shortfall.",
			pool:   poolOf(2, plain), entry: pending, refusal: reason.BudgetSpent,
			want: waiting("the pool is short of its size, and missing machines count against maxConcurrent; raise that, or lower the size"),
		},
		"Budget": {
			reason: "Otherwise the budget is.",
			pool:   two, entry: pending, refusal: reason.BudgetSpent, want: waiting("taking a machine would leave more than maxConcurrent down"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Check(t, tc.reason, tc.want, tc.pool.report(t, func(d *report.Decisions) {
				d.Operated.Entries, d.Grants.Waiting = []operate.Entry{tc.entry}, map[string]reason.Refusal{"kernel": tc.refusal}
				if tc.shut {
					shut(d)
				}
			}).Status.Operations)
		})
	}
}

func TestOperationsComplete(t *testing.T) {
	entry := func(p stored.Progress) operate.Entry { return operate.Entry{Progress: p, Request: &view.Operation{}} }
	var (
		done    = entry(stored.Progress{ID: "done", Completed: 1})
		waiting = entry(stored.Progress{ID: "next", Pending: []int{0}})
		running = entry(stored.Progress{ID: "now", Recovering: []int{0}})
		failed  = entry(stored.Progress{ID: "bad", Failure: &stored.Failure{Machine: "m", Message: "no agent"}})
		refused = operate.Entry{Progress: stored.Progress{ID: "odd"}, Request: &view.Operation{Refusal: "no such kind"}, Objection: operate.Invalid}
	)
	cases := map[string]struct {
		reason  string
		machine trait
		entries []operate.Entry
		want    string
	}{
		"Done":    {"Entries that are complete leave nothing outstanding.", plain, []operate.Entry{done}, "True NoneOutstanding"},
		"Waiting": {"One that waits says why.", plain, []operate.Entry{done, waiting}, "False OperationWaiting: next: about to start"},
		"Running": {"One that runs is told before one that waits.", plain, []operate.Entry{waiting, running}, "False OperationRunning: now"},
		"Refused": {"A refusal is told before that.", plain, []operate.Entry{running, refused}, "False OperationRefused: odd: no such kind"},
		"Failed":  {"A failure is told before all.", plain, []operate.Entry{refused, failed}, "False OperationFailed: bad: m: no agent; raise attempt to resume"},
		"Removed": {
			"An entry that was taken out is not over while it has a machine.",
			record(func(r *stored.Record) { r.Assignment.Entry = "gone" }), nil, "False OperationRunning: winding up a removed entry on #0",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := poolOf(1, tc.machine).report(t, func(d *report.Decisions) { d.Operated.Entries = tc.entries })
			pooltest.Check(t, tc.reason, spell(tc.want), condition(r, v1beta1.ConditionOperationsComplete))
		})
	}
}
