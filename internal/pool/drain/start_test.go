package drain_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/drain"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// others are drains of that age, on machines that the test does not have.
func others(n int, age time.Duration) (jobs []*kube.Job) {
	for i := range n {
		jobs = append(jobs, pooltest.Job(1000+i, stored.TaskLeave, 1, age))
	}
	return jobs
}

func TestPlaces(t *testing.T) {
	goes := pooltest.Leaving(reason.ScaleDown)
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   int
	}{
		"Running":  {"Twenty drains may have their turn.", one().WithJobs(others(15, time.Minute)...), 5},
		"MadeWay":  {"One that has run for three minutes makes way.", one().WithJobs(others(15, 3*time.Minute)...), 20},
		"Uncordon": {"An uncordon takes no place.", one().WithJobs(pooltest.Job(0, stored.TaskUncordon, 1, 0)), 20},
		"Queued":   {"A machine that waits for its Job has one already.", one(goes), 19},
		"Blocked":  {"One that gave its failed Job up does not.", one(goes, pooltest.Recorded(stored.Record{Failed: 1})), 20},
		"Usurped":  {"Nor does one that can have no Job.", one(goes, usurped), 20},
		"ManyJobs": {"The response bounds the Jobs.", one().WithJobs(others(118, time.Hour)...), 2},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v, fleet := join(t, tc.pool)
			check(t, tc.reason, tc.want, drain.Places(v, fleet, reason.NewLog(v.Now)))
		})
	}
}

func TestStart(t *testing.T) {
	const retry, fresh, dead, uncordon = 0, 1, 2, 3
	cases := map[string]struct {
		reason string
		others []*kube.Job
		want   []int
	}{
		"Room":     {"Dead Nodes go first, and retries last.", nil, []int{dead, fresh, uncordon, retry}},
		"OnePlace": {"A dead Node blocks its own replacement.", others(19, 0), []int{dead, uncordon}},
		"NoPlace":  {"An uncordon never waits.", others(20, 0), []int{uncordon}},
		"Crowded":  {"Blocked drains leave room for the rest.", others(80, time.Hour), []int{dead, fresh, uncordon}},
		"Full":     {"Some room is kept for dead Nodes.", others(120, time.Hour), []int{dead, uncordon}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v, fleet := join(t, pooltest.Of(4, pooltest.Plain, pooltest.Plain, pooltest.Silent, pooltest.Plain).WithJobs(tc.others...))
			queue := []drain.Request{
				{Machine: fleet[retry].Facts, Task: stored.TaskLeave, Try: 2, Retry: true}, {Machine: fleet[fresh].Facts, Task: stored.TaskLeave, Try: 1},
				{Machine: fleet[dead].Facts, Task: stored.TaskLeave, Try: 1}, {Machine: fleet[uncordon].Facts, Task: stored.TaskUncordon, Try: 2},
			}
			pooltest.Unchanged(t, queue)
			jobs, _ := drain.Start(v, fleet, queue)
			var got []int
			for _, j := range jobs {
				got = append(got, stored.SeqOf(&j.Meta))
			}
			check(t, tc.reason, tc.want, got)
		})
	}
}

func started(t *testing.T, p pooltest.Pool, task stored.Task) kube.PodSpec {
	t.Helper()
	v, fleet := join(t, p)
	jobs, _ := drain.Start(v, fleet, []drain.Request{{Machine: fleet[0].Facts, Task: task, Try: 1}})
	return jobs[0].Spec.Template.Spec
}

func TestCommands(t *testing.T) {
	const drains = "kubectl drain host-0 --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout=60 --timeout=10m --force"
	cases := map[string]struct {
		reason string
		task   stored.Task
		want   []string
	}{
		"Drain":    {"The platform's arguments come last, and so win.", stored.TaskDrain, []string{drains}},
		"Leave":    {"Crossplane must be able to observe the Node that it deletes.", stored.TaskLeave, []string{"kubectl annotate node host-0 --overwrite crossplane.io/composition-resource-name=node-host-0", drains}},
		"Uncordon": {"A drain's arguments are not an uncordon's.", stored.TaskUncordon, []string{"kubectl uncordon host-0"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pod := started(t, one().With(func(v *view.View) {
				v.Spec.DrainJob = v1beta1.DrainJob{Image: "kubectl", ExtraArgs: []string{"--force"}}
			}), tc.task)
			var got []string
			for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
				got = append(got, c.Image+" "+strings.Join(c.Args, " "))
			}
			check(t, tc.reason, tc.want, got)
		})
	}
}

func TestAJobAvoidsDrainingNodes(t *testing.T) {
	leaving := func(n int, rest ...pooltest.Trait) pooltest.Pool {
		return pooltest.Of(0, append(slices.Repeat([]pooltest.Trait{pooltest.Leaving(reason.ScaleDown)}, n), rest...)...)
	}
	elsewhere := unbounded.Requirement{Key: v1beta1.LabelPool, Operator: "NotIn", Values: []string{pooltest.ID}}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   []unbounded.Requirement
	}{
		"Few":  {"A drain would evict the pod.", leaving(2, pooltest.Plain), []unbounded.Requirement{elsewhere, {Key: v1beta1.LabelMachine, Operator: "NotIn", Values: []string{"0", "1"}}}},
		"Many": {"Those that stay are named instead, the ready first.", leaving(101, pooltest.Joining, pooltest.Plain), []unbounded.Requirement{elsewhere, {Key: v1beta1.LabelMachine, Operator: "In", Values: []string{"102", "101"}}}},
		"All":  {"An empty list would be refused.", leaving(101), []unbounded.Requirement{elsewhere}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got []unbounded.Requirement
			for _, term := range started(t, tc.pool, stored.TaskLeave).Affinity.NodeAffinity.Required.Terms {
				got = append(got, term.MatchExpressions...)
			}
			check(t, tc.reason, tc.want, got)
		})
	}
}
