package pooltest

import (
	"strconv"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Ago is that long before Now.
func Ago(d time.Duration) time.Time { return Now.Add(-d) }

// StampAgo is Ago as it is stored.
func StampAgo(d time.Duration) stored.Stamp { return stored.StampOf(Ago(d)) }

// A JobTrait makes a Job other than running.
type JobTrait func(*kube.Job)

// Job has been running on a machine's Node for that long. Its name is such as leave-1.
func Job(seq int, task stored.Task, try int, age time.Duration, traits ...JobTrait) *kube.Job {
	j := &kube.Job{Status: kube.JobStatus{Ready: 1}}
	j.Spec.Template.Spec.Containers = []kube.Container{{Args: []string{"host-" + strconv.Itoa(seq)}}}
	j.Meta = stored.JobMeta(ID, seq, task, "", try, "", &j.Spec)
	j.Meta.Name, j.Meta.UID, j.Meta.CreationTimestamp = string(task)+"-"+strconv.Itoa(try), strconv.Itoa(seq), Ago(age)
	for _, apply := range traits {
		apply(j)
	}
	return j
}

// Completed has succeeded that long ago.
func Completed(ago time.Duration) JobTrait { return ended(kube.ConditionComplete, "", ago) }

// Failed has failed that long ago, as when kubectl gives up.
func Failed(ago time.Duration) JobTrait {
	return ended(kube.ConditionFailed, "BackoffLimitExceeded", ago)
}

// PastDeadline was stopped by its deadline that long ago.
func PastDeadline(ago time.Duration) JobTrait {
	return ended(kube.ConditionFailed, "DeadlineExceeded", ago)
}

func ended(condition, why string, ago time.Duration) JobTrait {
	return func(j *kube.Job) {
		j.Status = kube.JobStatus{Conditions: unbounded.Conditions{{Type: condition, Status: unbounded.True, Reason: why, LastTransitionTime: Ago(ago)}}}
	}
}

// Serving is for an entry of operations.
func Serving(entry string) JobTrait {
	return func(j *kube.Job) { j.Meta.Annotations[v1beta1.AnnotationOperation] = entry }
}

// Operation is a machine's MachineOperation for an entry's round, of that age and
// phase. One that has finished took ten seconds. Its name is such as kernel-0.
func Operation(seq int, entry string, round int, age time.Duration, phase string) *unbounded.Operation {
	o := &unbounded.Operation{Meta: stored.OperationMeta(ID, seq, entry, round, round), Status: unbounded.OperationStatus{Phase: phase}}
	o.Meta.Name, o.Meta.UID, o.Meta.CreationTimestamp = entry+"-"+strconv.Itoa(round), strconv.Itoa(seq), Ago(age)
	if o.Finished() {
		o.Status.CompletedAt = Ago(age - 10*time.Second)
	}
	return o
}

// WithJobs returns the pool with those Jobs in view, referenced and listed.
func (p Pool) WithJobs(jobs ...*kube.Job) Pool {
	for _, j := range jobs {
		p.Jobs = append(p.Jobs, view.Seen[kube.Job]{Object: j, Referenced: true, Listed: true})
	}
	return p
}

// WithOperations is WithJobs for MachineOperations.
func (p Pool) WithOperations(operations ...*unbounded.Operation) Pool {
	for _, o := range operations {
		p.Operations = append(p.Operations, view.Seen[unbounded.Operation]{Object: o, Referenced: true, Listed: true})
	}
	return p
}
