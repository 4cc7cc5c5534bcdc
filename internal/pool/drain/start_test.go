package drain_test

import (
	"slices"
	"strings"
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
			pooltest.Check(t, tc.reason, tc.want, room(v, fleet).Places(v, fleet, reason.NewLog(v.Now)))
		})
	}
}

func room(v *view.View, fleet machine.Fleet) drain.Room {
	return drain.RoomOf(v, stored.Recall(v), fleet)
}

func TestMaxConcurrent(t *testing.T) {
	goes := pooltest.Leaving(reason.ScaleDown)
	of := func(n int, more ...pooltest.Trait) pooltest.Pool {
		return pooltest.Of(0, append(pooltest.Times(n, pooltest.Plain), more...)...)
	}
	most := func(n int) pooltest.Change { return func(v *view.View) { v.Spec.MaxDrains = n } }
	external := func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal }
	began := pooltest.Remembers(func(m *stored.Memory) { m.Drains = 60 })
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   [2]int
	}{
		"Small":     {"The default is at least 20.", of(5), [2]int{20, 0}},
		"Fifth":     {"It is a fifth, and remembered once a drain has begun.", of(199, goes), [2]int{39, 40}},
		"Large":     {"It is at most 100.", of(1000), [2]int{100, 0}},
		"Shrunk":    {"It does not shrink with the pool.", of(5, goes).With(began), [2]int{59, 60}},
		"Over":      {"It is forgotten after the last drain.", of(5).With(began), [2]int{60, 0}},
		"Given":     {"The request may ask for fewer.", of(5, goes).With(most(2)), [2]int{1, 0}},
		"Blocked":   {"A blocked drain then keeps its place.", one(goes).WithJobs(pooltest.Job(0, stored.TaskLeave, 1, time.Hour, pooltest.Failed(0))).With(most(1)), [2]int{0, 0}},
		"Finished":  {"One that has finished does not.", one(goes).WithJobs(pooltest.Job(0, stored.TaskLeave, 1, time.Hour, pooltest.Completed(0))).With(most(1)), [2]int{1, 0}},
		"External":  {"It holds for the user's own controller too.", of(5, goes).With(most(1)).With(external), [2]int{0, 0}},
		"PastBound": {"The response bounds it.", of(5).With(most(500)), [2]int{100, 0}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v, fleet := join(t, tc.pool)
			r := room(v, fleet)
			pooltest.Check(t, tc.reason, tc.want, [2]int{r.Places(v, fleet, reason.NewLog(v.Now)), r.Remembered(fleet)})
		})
	}
}

func TestConnectionFlag(t *testing.T) {
	for arg, want := range map[string]string{
		"--request-timeout=30s": "--request-timeout", "--request_timeout=30s": "--request_timeout", "--token=secret": "--token",
		"--insecure-skip-tls-verify": "--insecure-skip-tls-verify", "--timeout=30s": "", "--pod-selector=--server": "",
	} {
		v, fleet := join(t, one().With(func(v *view.View) { v.Spec.DrainJob.ExtraArgs = []string{"--force", arg} }))
		pooltest.Check(t, arg, want, drain.ConnectionFlag(v.Spec))
		jobs, _ := drain.Start(v, room(v, fleet), fleet, []drain.Request{{Machine: fleet[0].Facts, Task: stored.TaskLeave}, {Machine: fleet[0].Facts, Task: stored.TaskUncordon}})
		pooltest.Check(t, arg+": an uncordon has no extraArgs, and goes on", []bool{want == "", true}, []bool{len(jobs) == 2, stored.TaskOf(&jobs[len(jobs)-1]) == stored.TaskUncordon})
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
			jobs, _ := drain.Start(v, room(v, fleet), fleet, queue)
			var got []int
			for _, j := range jobs {
				got = append(got, stored.SeqOf(&j.Meta))
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func started(t *testing.T, p pooltest.Pool, task stored.Task) kube.PodSpec {
	t.Helper()
	v, fleet := join(t, p)
	jobs, _ := drain.Start(v, room(v, fleet), fleet, []drain.Request{{Machine: fleet[0].Facts, Task: task, Try: 1}})
	return jobs[0].Spec.Template.Spec
}

func TestCommands(t *testing.T) {
	const drains = "kubectl drain host-0 --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout=60 --timeout=10m --force"
	const marks = `kubectl patch node host-0 --type=merge --patch={"metadata":{"labels":{"node.kubernetes.io/exclude-from-external-load-balancers":"true"},` +
		`"annotations":{"crossplane.io/composition-resource-name":"node-host-0"}}}`
	cases := map[string]struct {
		reason string
		task   stored.Task
		want   []string
	}{
		"Drain":    {"The platform's arguments come last, and so win.", stored.TaskDrain, []string{drains}},
		"Leave":    {"The Node first leaves load balancers, and Crossplane must be able to observe it.", stored.TaskLeave, []string{marks, drains}},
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
				pooltest.Check(t, "It must run on a full cluster.", kube.Resources{}, c.Resources)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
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
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
