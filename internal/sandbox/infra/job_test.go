package infra

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

const drain = "drain NODE --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout=60 --timeout=10m"

// jobOf returns a Job whose last command is its container, and the others its
// init containers.
func jobOf(name, node string, commands ...string) *api.Job {
	var containers []corev1.Container
	for i, command := range commands {
		containers = append(containers, corev1.Container{
			Name: strings.Repeat("c", i+1), Image: "registry.k8s.io/kubectl:v1.34.0", Args: strings.Fields(strings.ReplaceAll(command, "NODE", node)),
		})
	}
	last := len(containers) - 1
	return &api.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: api.Namespace, Name: name},
		Spec: api.JobSpec{
			BackoffLimit: new(int32(0)), ActiveDeadlineSeconds: new(int64(900)),
			Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				RestartPolicy: corev1.RestartPolicyNever, InitContainers: containers[:last], Containers: containers[last:],
			}},
		},
	}
}

// ending says how and when a Job ended.
func (w *world) ending(name string) string {
	s := cluster.Get[*api.Job](w, api.Namespace+"/"+name).Status
	if len(s.Conditions) == 0 {
		return "unfinished"
	}
	last := s.Conditions[len(s.Conditions)-1]
	return last.Reason + " after " + last.LastTransitionTime.Sub(s.StartTime.Time).String()
}

func TestDrains(t *testing.T) {
	type result struct {
		Ending            string
		Cordoned, Drained bool
	}
	cases := map[string]struct {
		reason, command string
		fault           cloud.Fault
		want            result
	}{
		"Live":            {"A drain takes its latency.", drain, "", result{"CompletionsReached after 30s", true, true}},
		"Dead":            {"Pods that nobody stops are skipped.", drain, cloud.Dead, result{"CompletionsReached after 1m0s", true, true}},
		"DeadWithoutSkip": {"Otherwise they are waited for.", "drain NODE --ignore-daemonsets --delete-emptydir-data", cloud.Dead, result{"DeadlineExceeded after 15m0s", true, false}},
		"Budget":          {"A budget holds out until the timeout.", drain, cloud.DrainBlocked, result{"BackoffLimitExceeded after 10m0s", true, false}},
		"BudgetBypassed":  {"Deleting pods ignores their budget.", drain + " --disable-eviction", cloud.DrainBlocked, result{"CompletionsReached after 30s", true, true}},
		"Refused":         {"A failing drain changes nothing.", drain, cloud.DrainFails, result{"BackoffLimitExceeded after 0s", false, false}},
		"DaemonSets":      {"Every Node has one.", "drain NODE --delete-emptydir-data", "", result{"BackoffLimitExceeded after 0s", true, false}},
		"EmptyDir":        {"Every Node has one.", "drain NODE --ignore-daemonsets", "", result{"BackoffLimitExceeded after 0s", true, false}},
		"DryRun":          {"Success alone does not mean drained.", drain + " --dry-run=server", "", result{"CompletionsReached after 0s", false, false}},
		"UnknownFlag":     {"kubectl stops before it acts.", drain + " --fast", "", result{"BackoffLimitExceeded after 0s", false, false}},
		"OtherNode":       {"The Node must exist.", "cordon other", "", result{"BackoffLimitExceeded after 0s", false, false}},
		"Cordon":          {"A cordon moves no pod.", "cordon NODE", "", result{"CompletionsReached after 0s", true, false}},
		"OnItsOwnNode":    {"A drain evicts its own pod.", drain, cloud.NoSystemNode, result{"BackoffLimitExceeded after 0s", true, false}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := running(t)
			if tc.fault == cloud.NoSystemNode {
				w.fault(tc.fault, "")
			} else if tc.fault != "" {
				w.fault(tc.fault, "m")
			}
			w.wrote(w.Create(jobOf("job", w.host("m").Name, tc.command)))
			w.pass(time.Hour)
			w.expect(tc.reason, tc.want, result{w.ending("job"), w.node("m").Spec.Unschedulable, w.host("m").Drained})
		})
	}
}

func TestDrainAndUncordon(t *testing.T) {
	w := running(t)
	h := w.host("m")
	w.fault(cloud.DrainBlocked, "m")
	w.wrote(w.Create(jobOf("drain", h.Name, "annotate node NODE --overwrite owner=pool", drain)))
	w.expect("annotations", map[string]string{"owner": "pool"}, w.node("m").Annotations)
	w.expect("ready pods", int32(1), *cluster.Get[*api.Job](w, api.Namespace+"/drain").Status.Ready)
	w.expect("drain started", w.now, h.DrainStarted)

	w.pass(time.Minute)
	w.must(w.Disturb(Disturbance{Fault: cloud.DrainBlocked, Host: "m", Undo: true}))
	w.pass(time.Minute)
	w.expect("ending", "CompletionsReached after 1m30s", w.ending("drain"))

	w.wrote(w.Create(jobOf("uncordon", h.Name, "uncordon NODE")))
	w.expect("cordoned or drained", false, w.node("m").Spec.Unschedulable || h.Drained || !h.DrainStarted.IsZero())
}

func TestADeletedJobStopsDraining(t *testing.T) {
	w := running(t)
	w.wrote(w.Create(jobOf("drain", w.host("m").Name, drain)))
	w.must(w.Delete(api.KindJob, api.Namespace+"/drain"))
	w.pass(time.Hour)
	w.expect("drained", false, w.host("m").Drained)
}

func TestAPodNeedsANode(t *testing.T) {
	w := running(t)
	w.fault(cloud.NoSystemNode, "")
	create := func(name string) {
		job := jobOf(name, w.host("m").Name, drain)
		job.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: []string{w.host("m").Name}}},
			}}},
		}}
		w.wrote(w.Create(job))
	}
	create("alone")
	w.expect("ready pods", int32(0), *cluster.Get[*api.Job](w, api.Namespace+"/alone").Status.Ready)
	w.pass(time.Hour)
	w.expect("ending", "DeadlineExceeded after 15m0s", w.ending("alone"))
	w.expect("cordoned", false, w.node("m").Spec.Unschedulable)

	create("joined")
	w.allocate("second")
	w.pass(time.Hour)
	w.expect("ending", "CompletionsReached after 3m0s", w.ending("joined"))
}

func TestJobsRetryAndExpire(t *testing.T) {
	w := running(t)
	job := jobOf("job", "absent", "cordon NODE")
	job.Spec.BackoffLimit, job.Spec.TTLSecondsAfterFinished = new(int32(2)), new(int32(60))
	w.wrote(w.Create(job))
	w.pass(89 * time.Second)
	w.expect("ending", "BackoffLimitExceeded after 30s", w.ending("job"))
	w.pass(time.Second)
	w.expect("Jobs", 0, len(w.List(api.KindJob)))
}

func TestOtherJobsAreLeftAlone(t *testing.T) {
	w := running(t)
	job := jobOf("job", w.host("m").Name, drain)
	job.Spec.Template.Spec.Containers[0].Image = "example.org/kubectl/backup"
	w.wrote(w.Create(job))
	w.pass(time.Hour)
	w.expect("ending", "unfinished", w.ending("job"))
}
