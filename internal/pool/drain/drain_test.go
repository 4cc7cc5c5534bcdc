package drain_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func join(t *testing.T, p pooltest.Pool) (*view.View, machine.Fleet) {
	t.Helper()
	v := p.Surveyed()
	fleet, _ := machine.Join(v)
	pooltest.Unchanged(t, v, fleet)
	return v, fleet
}

func one(traits ...pooltest.Trait) pooltest.Pool { return pooltest.Of(1, pooltest.All(traits...)) }

func noNode(v *view.View) { v.Nodes = nil }

func usurped(_ *unbounded.Allocation, n *kube.Node) { n.Spec.ProviderID = "other" }

func need(log *reason.Log) reason.Need {
	if len(log.Requests) == 0 {
		return ""
	}
	return log.Requests[0].Need
}

func TestRun(t *testing.T) {
	// Try is that of the Job which is queued, if one is.
	type outcome struct {
		Done  bool
		Keep  string
		Try   int
		Retry bool
		Need  reason.Need
	}
	const leave, cordon, uncordon = stored.TaskLeave, stored.TaskDrain, stored.TaskUncordon
	job := func(task stored.Task, try int, traits ...pooltest.JobTrait) *kube.Job {
		return pooltest.Job(0, task, try, 10*time.Minute, traits...)
	}
	done, unscheduled := pooltest.Completed(time.Minute), func(j *kube.Job) { j.Status.Ready = 0 }
	refused := func(j *kube.Job) {
		pooltest.Failed(0)(j)
		j.Status.Conditions[0].Reason = kube.ReasonPolicy
	}
	lost := func(j *kube.Job) {
		pooltest.Failed(time.Minute)(j)
		j.Status.Conditions[0].Type = kube.ConditionFailureTarget
	}
	stranded := func(j *kube.Job) { j.Status = kube.JobStatus{Terminating: 1} }
	rejoined := func(_ *unbounded.Allocation, n *kube.Node) { n.Meta.CreationTimestamp = pooltest.Now }
	wasSilent := pooltest.Recorded(stored.Record{Conditions: map[string]stored.NodeCondition{kube.ConditionReady: {Status: unbounded.Unknown}}})
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		task   stored.Task
		want   outcome
	}{
		"First":         {"A cordon alone is no drain.", one(pooltest.Cordoned), leave, outcome{Try: 1}},
		"Running":       {"A Job that runs is waited for.", one(pooltest.Cordoned).WithJobs(job(leave, 1)), leave, outcome{Keep: "leave-1"}},
		"Done":          {"The Job has succeeded, and the Node shows it.", one(pooltest.Cordoned).WithJobs(job(leave, 1, done)), leave, outcome{Done: true, Keep: "leave-1"}},
		"CordonUnseen":  {"The Node's cache may be behind.", one().WithJobs(job(leave, 1, done)), leave, outcome{Keep: "leave-1"}},
		"Undone":        {"A Node that is seen uncordoned is drained again.", one().WithJobs(job(leave, 1, pooltest.Completed(view.CacheLag))), leave, outcome{Keep: "leave-1", Try: 2, Retry: true}},
		"Rejoined":      {"The Job drained an earlier Node.", one(pooltest.Cordoned, rejoined).WithJobs(job(leave, 1, done)), leave, outcome{Keep: "leave-1", Try: 2, Retry: true}},
		"LiveNodeGone":  {"A live host rejoins, uncordoned.", one().With(noNode).WithJobs(job(leave, 1, done)), leave, outcome{Keep: "leave-1"}},
		"DeadNodeGone":  {"A dead one stays drained.", one(wasSilent).With(noNode).WithJobs(job(leave, 1, done)), leave, outcome{Done: true, Keep: "leave-1"}},
		"NotYetSought":  {"Another host's Node may have the name of a missing one.", one().With(noNode), leave, outcome{}},
		"Usurped":       {"kubectl would drain the other host.", one(usurped, pooltest.Recorded(stored.Record{Missing: pooltest.StampAgo(time.Hour)})), leave, outcome{}},
		"JustFailed":    {"A retry waits a moment.", one().WithJobs(job(leave, 1, pooltest.Failed(0))), leave, outcome{Keep: "leave-1", Need: reason.DrainBlocked}},
		"Retried":       {"A blocked drain is tried for ever.", one().WithJobs(job(leave, 1, pooltest.Failed(time.Hour)), job(leave, 2, pooltest.Failed(time.Minute))), leave, outcome{Keep: "leave-2", Try: 3, Retry: true, Need: reason.DrainBlocked}},
		"DeadNode":      {"No operator is needed for a dead Node.", one(pooltest.Silent).WithJobs(job(leave, 1, pooltest.Failed(0))), leave, outcome{Keep: "leave-1"}},
		"PodPending":    {"A pod that does not run is another problem.", one().WithJobs(job(leave, 1, unscheduled)), leave, outcome{Keep: "leave-1", Need: reason.DrainCannotStart}},
		"PodNeverRan":   {"Only such a pod meets the deadline.", one().WithJobs(job(leave, 1, pooltest.PastDeadline(0))), leave, outcome{Keep: "leave-1", Need: reason.DrainCannotStart}},
		"Undiagnosed":   {"A quick failure is no budget's, and its retry finds the cause.", one().WithJobs(job(leave, 1, pooltest.Failed(9*time.Minute))), leave, outcome{Keep: "leave-1", Try: 2, Retry: true}},
		"Unmanaged":     {"The failure policy tells of a pod with no controller.", one().WithJobs(job(leave, 2, refused)), leave, outcome{Keep: "leave-2", Need: reason.UnmanagedPod}},
		"PodDeleted":    {"A later try has passed that check.", one().WithJobs(job(leave, 2, refused), job(leave, 3)), leave, outcome{Keep: "leave-3leave-2"}},
		"PodLost":       {"Such a Job never gets the condition Failed.", one().WithJobs(job(leave, 1, lost)), leave, outcome{Keep: "leave-1", Try: 2, Retry: true}},
		"PodStranded":   {"With a failure policy, it does not even get FailureTarget.", one().WithJobs(job(leave, 2, stranded)), leave, outcome{Keep: "leave-2", Try: 3, Retry: true}},
		"JobGivenUp":    {"A try's name is not used again.", one(pooltest.Recorded(stored.Record{Failed: 4})), leave, outcome{Try: 5, Retry: true}},
		"TwoForOneTry":  {"Of two passes' Jobs, the best counts, and both stay.", one(pooltest.Cordoned).WithJobs(job(leave, 1, done), job(leave, 1, pooltest.Failed(0))), leave, outcome{Done: true, Keep: "leave-1leave-1"}},
		"AnotherEntrys": {"An operation counts only its own drain.", one(pooltest.Cordoned).WithJobs(job(cordon, 1, done, pooltest.Serving("other"))), cordon, outcome{Try: 2}},
		"Opposed":       {"A drain waits for an uncordon under way.", one(pooltest.Cordoned).WithJobs(job(uncordon, 1)), leave, outcome{}},
		"Crossed":       {"An uncordon landed in the midst of the drain.", one(pooltest.Cordoned).WithJobs(job(uncordon, 1, pooltest.Completed(5*time.Minute)), job(leave, 2, done)), leave, outcome{Try: 3}},
		"Uncordon":      {"An uncordon follows its drain.", one(pooltest.Cordoned).WithJobs(job(cordon, 1, done)), uncordon, outcome{Try: 2}},
		"Uncordoned":    {"It is done when the Node shows it.", one().WithJobs(job(cordon, 1, done), job(uncordon, 2, done)), uncordon, outcome{Done: true, Keep: "uncordon-2"}},
		"DrainRunsOn":   {"But not while a drain may cordon it again.", one().WithJobs(job(cordon, 1), job(uncordon, 2, done)), uncordon, outcome{Keep: "uncordon-2"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v, fleet := join(t, tc.pool)
			r := drain.Runner{Memory: stored.Recall(v), Log: reason.NewLog(v.Now)}
			got := outcome{Done: r.Run(fleet[0].Facts, tc.task, "")}
			got.Need = need(r.Log)
			for _, m := range r.Keep {
				got.Keep += m.Name
			}
			for _, q := range r.Queue {
				got.Try, got.Retry = q.Try, q.Retry
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestADiscardedJobProvesNothing(t *testing.T) {
	j := pooltest.Job(0, stored.TaskDrain, 1, time.Hour, pooltest.Completed(time.Minute))
	v, fleet := join(t, one().WithJobs(j))
	r := drain.Runner{Memory: stored.Recall(v)}
	pooltest.Check(t, "It counts while it is in use.", j, r.Latest(fleet[0].Facts, stored.TaskDrain, ""))
	r.Memory.Discards = map[string]stored.Discard{stored.DiscardKey(&j.Meta): {}}
	pooltest.Check(t, "A cache may show it long after.", nil, r.Latest(fleet[0].Facts, stored.TaskDrain, ""))
}

func TestAsk(t *testing.T) {
	type outcome struct {
		Done  bool
		Drain machine.Drain
		Need  reason.Need
	}
	now, long := pooltest.StampAgo(0), pooltest.StampAgo(10*time.Minute)
	asked, asking := pooltest.Flagged(v1beta1.AnnotationDrainRequested), machine.Drain{Since: now, Requested: true}
	cases := map[string]struct {
		reason  string
		machine pooltest.Trait
		since   stored.Stamp
		want    outcome
	}{
		"First":    {"The clock starts with the request.", pooltest.Plain, 0, outcome{Drain: asking}},
		"Answered": {"The request stands beside its answer.", pooltest.All(asked, pooltest.Cordoned, pooltest.Flagged(v1beta1.AnnotationDrained)), now, outcome{Done: true, Drain: asking}},
		"Slow":     {"An operator is asked to look.", asked, long, outcome{Drain: machine.Drain{Since: long, Requested: true}, Need: reason.AwaitingExternalDrain}},
		"Redrain":  {"A condition asks at once for a second drain.", pooltest.All(asked, pooltest.Recorded(stored.Record{Redrain: true})), now, outcome{Drain: asking, Need: reason.AwaitingExternalDrain}},
		"Usurped":  {"Nobody is asked to drain another host's Node.", usurped, long, outcome{Drain: machine.Drain{Since: long}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v, fleet := join(t, one(tc.machine).With(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal }))
			r, d := drain.Runner{Log: reason.NewLog(v.Now)}, machine.Drain{Since: tc.since}
			done := r.Ask(fleet[0].Facts, &d, v.Now)
			pooltest.Check(t, tc.reason, tc.want, outcome{done, d, need(r.Log)})
		})
	}
}
