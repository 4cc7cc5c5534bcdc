// Package kubelet runs kubectl Jobs. It stands in for the Job controller, the
// scheduler and a kubelet: a Job runs only if some Node could take its pod, and
// then does what its own arguments say.
package kubelet

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

// SystemNode is a Node in no pool. Pods go there if they can.
const SystemNode = "sandbox-system"

// These are Kubernetes' defaults. A pod is deleted once its Node has been unreachable
// for unreachableToleration.
const (
	defaultBackoffLimit   = 6
	unreachableToleration = 5 * time.Minute
)

const (
	reasonDeadline = "DeadlineExceeded"
	reasonBackoff  = "BackoffLimitExceeded"
)

// A Runner runs one container of a Job.
type Runner interface {
	Start(job *api.Job, command Command) Process
}

// A Process is a container that has been started.
type Process interface {
	// Poll reports whether it has exited, and if so how. If not, next is when to
	// ask again, unless the cluster or a host changes first.
	Poll(now time.Time) (next time.Time, exited bool, err error)
	// Kill ends it.
	Kill()
}

// A Kubelet runs every Job whose containers are all kubectl.
type Kubelet struct {
	loop   *loop.Loop
	cloud  *cloud.Cloud
	runner Runner
	jobs   *loop.Queue
	// pods holds the unfinished Jobs, by key.
	pods map[string]*pod
}

// A pod has no node while it is pending.
type pod struct {
	jobUID string
	node   string
	// container counts the init containers first.
	container int
	command   Command
	process   Process
	// exit is set once the pod has ended, until the Job's status says so.
	exit *exit
	// deleted is set once its Node has been unreachable for too long.
	deleted bool
}

type exit struct {
	err error
	// container is set if that one's kubectl failed.
	container string
}

// New adds a kubelet to a loop that has not run yet. With a nil runner, it
// interprets each Job's arguments itself.
func New(l *loop.Loop, c *cloud.Cloud, runner Runner) *Kubelet {
	k := &Kubelet{loop: l, cloud: c, runner: runner, pods: map[string]*pod{}}
	if runner == nil {
		k.runner = interpreter{loop: l, cloud: c}
	}
	k.jobs = l.Queue("job", k.reconcile)
	loop.On(l, func(old, job *api.Job) {
		if old == nil || job == nil || old.UID != job.UID || old.Generation != job.Generation || job.DeletionTimestamp != nil {
			k.jobs.Add(api.Key(cmp.Or(job, old)))
		}
	})
	loop.On(l, func(old, n *api.Node) {
		name := cmp.Or(n, old).Name
		k.wake(func(p *pod) bool { return p.node == "" || p.node == name || p.command.Node == name })
	})
	return k
}

// Follow returns a kubelet that runs nothing, for a cluster whose own Job controller makes
// pods. It only tells the cloud how far each drain has come.
func Follow(l *loop.Loop, c *cloud.Cloud) *Kubelet {
	loop.On(l, func(old, job *api.Job) {
		if job == nil || (old != nil && old.Complete()) || !runsKubectl(job) {
			return
		}
		command, err := Parse(job.Spec.Template.Spec.Containers[0].Args)
		running := job.Status.Ready != nil && *job.Status.Ready > 0
		if err != nil || command.Verb != VerbDrain || command.DryRun || (!running && !job.Complete()) {
			return
		}
		if c.DrainStarted(command.Node); job.Complete() {
			c.DrainFinished(command.Node)
		}
	})
	return &Kubelet{}
}

// Wake looks again at every unfinished Job. Call it when a host's faults change.
func (k *Kubelet) Wake() { k.wake(func(*pod) bool { return true }) }

func (k *Kubelet) wake(affected func(*pod) bool) {
	if len(k.pods) == 0 {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(k.pods)) {
		if affected(k.pods[key]) {
			k.jobs.Add(key)
		}
	}
}

// Stop kills every process.
func (k *Kubelet) Stop() {
	for key := range k.pods {
		k.remove(key)
	}
}

func (k *Kubelet) remove(key string) {
	if p := k.pods[key]; p != nil && p.process != nil {
		p.process.Kill()
	}
	delete(k.pods, key)
}

func (k *Kubelet) reconcile(key string) (time.Time, error) {
	job := cluster.Get[*api.Job](k.loop, key)
	if p := k.pods[key]; p != nil && (job == nil || job.DeletionTimestamp != nil || p.jobUID != string(job.UID)) {
		k.remove(key)
	}
	if job == nil || job.DeletionTimestamp != nil || !runsKubectl(job) {
		return loop.Never, nil
	}
	if job.Complete() || job.Failed() {
		return k.expire(job)
	}

	now := k.loop.Now()
	job = api.Copy(job)
	s := &job.Status
	s.StartTime = cmp.Or(s.StartTime, api.Time(now))
	deadline := loop.Never
	if seconds := job.Spec.ActiveDeadlineSeconds; seconds != nil {
		deadline = s.StartTime.Add(time.Duration(*seconds) * time.Second)
	}
	p := k.pods[key]
	if p == nil {
		p = &pod{jobUID: string(job.UID)}
		k.pods[key] = p
	}

	overdue := !deadline.IsZero() && !deadline.After(now)
	deletion, stranded := k.stranded(p)
	switch {
	case stranded && (p.deleted || overdue):
		return k.strand(job, deadline, overdue)
	case overdue && p.exit == nil && !p.deleted:
		s.Failed++
		return k.finish(job, "FailureTarget", "Failed", reasonDeadline, "Job was active longer than specified deadline")
	case p.deleted:
		p.exit = &exit{err: errors.New("the pod was deleted")}
	}
	next, ready := k.run(job, p)
	switch {
	case p.exit == nil:
		s.Active, s.Ready = 1, new(int32(0))
		if ready {
			*s.Ready = 1
		}
		_, err := k.loop.UpdateStatus(job)
		return loop.Earliest(next, deadline, deletion), err
	case p.exit.err == nil:
		s.Succeeded, s.CompletionTime = 1, api.Time(now)
		return k.finish(job, "SuccessCriteriaMet", "Complete", "CompletionsReached", "Reached expected number of succeeded pods")
	}
	if s.Failed++; failsJob(job, p.exit.container) {
		return k.finish(job, "FailureTarget", "Failed", "PodFailurePolicy", "Container "+p.exit.container+" failed: "+p.exit.err.Error())
	}
	if len(s.Conditions) > 0 || s.Failed > *cmp.Or(job.Spec.BackoffLimit, new(int32(defaultBackoffLimit))) {
		// A real Job does not say why its pod failed, but here there is no log to read.
		return k.finish(job, "FailureTarget", "Failed", reasonBackoff, "Job has reached the specified backoff limit: "+p.exit.err.Error())
	}
	s.Active, s.Ready = 0, new(int32(0))
	if _, err := k.loop.UpdateStatus(job); err != nil {
		return loop.Never, err
	}
	k.remove(key)
	return loop.Earliest(now.Add(10*time.Second<<min(s.Failed-1, 5)), deadline), nil
}

// failsJob reports whether the Job's policy has a rule for that container's exit code 1,
// which is kubectl's for any failure.
func failsJob(job *api.Job, container string) bool {
	policy := job.Spec.PodFailurePolicy
	return policy != nil && container != "" && slices.ContainsFunc(policy.Rules, func(r batchv1.PodFailurePolicyRule) bool {
		on := r.OnExitCodes
		return r.Action == batchv1.PodFailurePolicyActionFailJob && on != nil && (on.ContainerName == nil || *on.ContainerName == container) &&
			slices.Contains(on.Values, 1) == (on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
	})
}

// stranded reports whether the pod is on an unreachable Node, and when it will be deleted.
func (k *Kubelet) stranded(p *pod) (deletion time.Time, stranded bool) {
	node := cluster.Get[*api.Node](k.loop, p.node)
	if node == nil || p.exit != nil {
		return loop.Never, false
	}
	for _, c := range node.Status.Conditions {
		if c.Type == api.ConditionReady && c.Status == api.Unknown && c.LastTransitionTime != nil {
			deletion = c.LastTransitionTime.Add(unreachableToleration)
			p.deleted = p.deleted || !deletion.After(k.loop.Now())
			return deletion, true
		}
	}
	return loop.Never, false
}

// strand reports on a Job whose pod has been deleted, and has no kubelet to confirm that.
// The Job does not get as far as Failed. With a failure policy, only its deadline takes
// it to FailureTarget.
func (k *Kubelet) strand(job *api.Job, deadline time.Time, overdue bool) (next time.Time, err error) {
	s := &job.Status
	k.pods[api.Key(job)].deleted = true
	s.Active, s.Ready, s.Terminating = 0, new(int32(0)), new(int32(1))
	switch target := (api.CoreCondition{Type: "FailureTarget", Status: api.True, Reason: reasonBackoff, LastTransitionTime: api.Time(k.loop.Now())}); {
	case len(s.Conditions) > 0:
	case overdue:
		target.Reason = reasonDeadline
		s.Conditions = []api.CoreCondition{target}
	case job.Spec.PodFailurePolicy == nil:
		s.Conditions = []api.CoreCondition{target}
	default:
		next = deadline
	}
	_, err = k.loop.UpdateStatus(job)
	return next, err
}

// run takes a pod as far as it can go, and reports whether it is Ready.
func (k *Kubelet) run(job *api.Job, p *pod) (next time.Time, ready bool) {
	spec := &job.Spec.Template.Spec
	if p.node == "" {
		if p.node = schedule(k.loop, spec); p.node == "" {
			return loop.Never, false
		}
	}
	node := cluster.Get[*api.Node](k.loop, p.node)
	switch h := k.cloud.Ledger().Behind(p.node); {
	case p.exit != nil:
	case node == nil:
		p.exit = &exit{err: errors.New("the pod's Node was deleted")}
	case h != nil && !h.Answers(k.loop.Now()):
		// The pod stalls with its host, and looks Ready for as long as the Node does.
		return loop.Never, node.Ready()
	}

	containers := slices.Concat(spec.InitContainers, spec.Containers)
	for p.exit == nil {
		if p.process == nil {
			var err error
			if p.command, err = Parse(containers[p.container].Args); err != nil {
				p.exit = &exit{err, containers[p.container].Name}
				break
			}
			p.process = k.runner.Start(job, p.command)
		}
		next, exited, err := p.process.Poll(k.loop.Now())
		k.observe(p, exited && err == nil)
		if !exited && p.exit == nil {
			return next, p.container >= len(spec.InitContainers)
		}
		if p.process.Kill(); p.exit == nil && (err != nil || p.container == len(containers)-1) {
			p.exit = &exit{err, containers[p.container].Name}
		}
		p.process = nil
		p.container++
	}
	return loop.Never, false
}

// observe tells the cloud how far a drain has come. A drain evicts the pods of
// Jobs too, its own among them.
func (k *Kubelet) observe(p *pod, succeeded bool) {
	target := cluster.Get[*api.Node](k.loop, p.command.Node)
	if p.command.Verb != VerbDrain || p.command.DryRun || target == nil || !succeeded && !target.Spec.Unschedulable {
		return
	}
	k.cloud.DrainStarted(target.Name)
	for _, key := range slices.Sorted(maps.Keys(k.pods)) {
		if other := k.pods[key]; other.node == target.Name && other.exit == nil {
			other.exit = &exit{err: errors.New("the pod was evicted")}
			k.jobs.Add(key)
		}
	}
	if succeeded && p.exit == nil {
		k.cloud.DrainFinished(target.Name)
	}
}

// finish ends a Job. An API server wants the interim condition beside the last.
func (k *Kubelet) finish(job *api.Job, interim, last, reason, message string) (time.Time, error) {
	s := &job.Status
	s.Active, s.Ready, s.Terminating = 0, new(int32(0)), nil
	now := api.Time(k.loop.Now())
	if len(s.Conditions) == 0 {
		s.Conditions = []api.CoreCondition{{Type: interim, Status: api.True, Reason: reason, Message: message, LastTransitionTime: now}}
	}
	s.Conditions = append(slices.Clip(s.Conditions), api.CoreCondition{Type: last, Status: api.True, Reason: s.Conditions[0].Reason, Message: message, LastTransitionTime: now})
	if _, err := k.loop.UpdateStatus(job); err != nil {
		return loop.Never, err
	}
	k.remove(api.Key(job))
	return k.expire(job)
}

// expire deletes a finished Job once its time to live has passed.
func (k *Kubelet) expire(job *api.Job) (time.Time, error) {
	ttl := job.Spec.TTLSecondsAfterFinished
	if ttl == nil {
		return loop.Never, nil
	}
	finished := cmp.Or(job.Status.Conditions[len(job.Status.Conditions)-1].LastTransitionTime, &job.CreationTimestamp)
	if due := finished.Add(time.Duration(*ttl) * time.Second); due.After(k.loop.Now()) {
		return due, nil
	}
	return loop.Never, k.loop.Delete(api.KindJob, api.Key(job))
}
