package operate_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestAssignment(t *testing.T) {
	// Free is set when the machine is assigned to no entry.
	type outcome struct {
		Free, Runs, Asks, Blocked, Returned bool
		Queue                               stored.Task
		Keep                                string
		Need                                reason.Need
	}
	draining := func(p stored.Progress, traits ...pooltest.Trait) pooltest.Pool {
		return pool(p, traits...).With(func(v *view.View) { v.Spec.Operations[0].Drain = true })
	}
	mode := func(m v1beta1.DrainMode) func(*view.View) { return func(v *view.View) { v.Spec.DrainMode = m } }
	external := mode(v1beta1.DrainModeExternal)
	job := func(age time.Duration, traits ...pooltest.JobTrait) *kube.Job {
		return pooltest.Job(0, stored.TaskDrain, 1, age, append(traits, pooltest.Serving(kernel.ID))...)
	}
	drained, uncordoned := job(time.Hour, pooltest.Completed(time.Hour)), pooltest.Job(0, stored.TaskUncordon, 2, time.Minute, pooltest.Completed(0))
	pending, done := stored.Progress{Pending: set{0}}, stored.Progress{Completed: 1}
	ours := pooltest.All(pooltest.Cordoned, assigned(stored.Assignment{Drain: stored.TaskDrain}))
	answered := pooltest.All(pooltest.Cordoned, pooltest.Flagged(v1beta1.AnnotationDrainRequested), pooltest.Flagged(v1beta1.AnnotationDrained))
	asked := func(ending time.Duration) pooltest.Trait {
		return assigned(stored.Assignment{External: true, Ending: pooltest.StampAgo(ending)})
	}
	grant := arbiter{starts: []disrupt.Start{{Entry: kernel.ID}}}
	cases := map[string]struct {
		reason  string
		pool    pooltest.Pool
		arbiter arbiter
		want    outcome
	}{
		"NotGranted":     {reason: "Nothing starts without the arbiter.", pool: draining(pending), want: outcome{Free: true}},
		"DrainsFirst":    {"The Node is drained before its operation.", draining(pending), grant, outcome{Queue: stored.TaskDrain}},
		"AnothersCordon": {"Someone else's cordon is noted, so that it stays.", draining(pending, pooltest.Cordoned), grant, outcome{Queue: stored.TaskEmpty}},
		"NoDrains":       {"The pool's drain mode holds for operations too.", draining(pending).With(mode(v1beta1.DrainModeNone)), grant, outcome{Runs: true}},
		"External":       {"The user's controller is asked.", draining(pending).With(external), grant, outcome{Asks: true}},
		"Draining":       {reason: "The drain has its turn.", pool: draining(pending, ours).WithJobs(job(time.Minute)), want: outcome{Keep: "drain-1"}},
		"Blocked":        {reason: "After that, others may have the machine.", pool: draining(pending, ours).WithJobs(job(drain.Turn)), want: outcome{Blocked: true, Keep: "drain-1"}},
		"ExternalBlocked": {
			reason: "Whoever drains it.", want: outcome{Asks: true, Blocked: true},
			pool: draining(pending, pooltest.Recorded(stored.Record{Joined: true, Draining: pooltest.StampAgo(drain.Turn), Assignment: stored.Assignment{Entry: kernel.ID}})).With(external),
		},
		"Drained":       {reason: "Then the operation runs.", pool: draining(pending, ours).WithJobs(drained), want: outcome{Runs: true, Keep: "drain-1"}},
		"Answered":      {reason: "The request stands while it does.", pool: draining(pending, answered, assigned(stored.Assignment{External: true})).With(external), want: outcome{Runs: true, Asks: true}},
		"Uncordons":     {reason: "Our cordon is undone afterwards.", pool: draining(done, ours).WithJobs(drained), want: outcome{Queue: stored.TaskUncordon, Keep: "drain-1"}},
		"WrittenOver":   {reason: "The Job shows that the cordon is ours.", pool: draining(done, pooltest.Cordoned).WithJobs(drained), want: outcome{Queue: stored.TaskUncordon, Keep: "drain-1"}},
		"Uncordoned":    {reason: "Then the machine is given back.", pool: draining(done, assigned(stored.Assignment{Drain: stored.TaskDrain})).WithJobs(drained, uncordoned), want: outcome{Free: true}},
		"StaysCordoned": {reason: "Someone else's cordon is not undone.", pool: draining(done, pooltest.Cordoned, assigned(stored.Assignment{Drain: stored.TaskEmpty})), want: outcome{Free: true}},
		"MayBeAskedFor": {reason: "No cache may show the run yet.", pool: draining(pending, ours).WithJobs(drained).With(removed), want: outcome{Keep: "drain-1"}},
		"NeverAskedFor": {
			reason: "Taking an entry out leaves no Node cordoned.", want: outcome{Queue: stored.TaskUncordon, Keep: "drain-1"},
			pool: draining(pending, pooltest.Cordoned, assigned(stored.Assignment{Ending: pooltest.StampAgo(view.CacheLag)})).WithJobs(drained).With(removed),
		},
		"MayStillStrike": {reason: "The Node stays drained while a run may strike.", pool: draining(done, ours).WithJobs(drained).WithOperations(run(0, time.Hour, "")), want: outcome{Keep: "drain-1"}},
		"ByAnotherPass":  {reason: "Another pass has uncordoned it and cleared up.", pool: draining(done, assigned(stored.Assignment{Drain: stored.TaskDrain, Ending: pooltest.StampAgo(view.CacheLag)})), want: outcome{Free: true}},
		"AboutToLeave": {
			"It is not opened to pods first.", draining(done, ours).WithJobs(drained),
			arbiter{verdicts: machine.Changes[machine.Verdict]{0: {Taken: true}}}, outcome{Keep: "drain-1"},
		},
		"AnswerStands":   {reason: "It would pass for the next drain's.", pool: draining(done, answered, asked(0)).With(external), want: outcome{}},
		"AnswerStandsOn": {reason: "An operator is asked to look.", pool: draining(done, answered, asked(drain.ExternalPatience)).With(external), want: outcome{Need: reason.AwaitingExternalDrain}},
		"AnswerGone":     {reason: "A later drain is warned of the uncordon.", pool: draining(done, asked(0)).With(external), want: outcome{Free: true, Returned: true}},
		"WarningLapses":  {reason: "A settled record holds no time.", pool: draining(done, pooltest.Recorded(stored.Record{Joined: true, Returned: pooltest.StampAgo(2 * view.CacheLag)})), want: outcome{Free: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := operated(t, tc.pool, tc.arbiter)
			op := p.fleet[0].Operation
			got := outcome{Free: op.Assignment.Entry == "", Runs: len(p.runs) > 0, Asks: op.Drain.Requested, Blocked: op.Blocked, Returned: op.Returned != 0, Keep: p.kept()}
			for _, q := range p.work.Queue {
				got.Queue += q.Task
			}
			for _, r := range p.notes.Requests {
				got.Need = r.Need
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestAPlanEndsWhenItsOperationBegins(t *testing.T) {
	planned, pending := pooltest.Annotated(v1beta1.AnnotationPlanned, string(stored.PlanOperation(kernel.ID))), stored.Progress{Pending: set{0}}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   bool
	}{
		"OnlyPlanned": {"The plan stands.", pool(pending, planned), false},
		"Assigned":    {"The record says the same.", pool(pending, planned, assigned(stored.Assignment{})), true},
		"WrittenOver": {"A run shows that it was acted on.", pool(pending, planned).WithOperations(run(0, 0, "")), true},
		"Retry":       {"A failed run is an earlier plan's.", pool(pending, planned).WithOperations(run(0, time.Hour, unbounded.PhaseFailed)), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Check(t, tc.reason, tc.want, operated(t, tc.pool, arbiter{}).fleet[0].Operation.PlanDone)
		})
	}
}
