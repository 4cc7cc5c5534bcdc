package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A task is what a Job does to a Node.
type task string

const (
	// taskLeave drains a Node for good.
	taskLeave task = "leave"
	// taskDrain drains a Node for an operation. An uncordon must follow.
	taskDrain task = "drain"
	// taskEmpty drains a Node that someone else had cordoned, and so stays so.
	taskEmpty    task = "empty"
	taskUncordon task = "uncordon"
)

const (
	maxDrains = 20
	jobRetry  = 30 * time.Second
	// jobStart is how long a Job's pod may take to run before we say so.
	jobStart = 2 * time.Minute
)

func (t task) cordons() bool { return t != taskUncordon }

func taskOf(j *kube.Job) task { return task(j.Meta.Annotations[v1beta1.AnnotationTask]) }

// tryOf orders a machine's Jobs, whatever their task.
func tryOf(j *kube.Job) int { return number(&j.Meta, v1beta1.AnnotationTry) }

func finishedAt(j *kube.Job) time.Time {
	c := j.Status.Conditions.Get(kube.ConditionFailed)
	if j.Complete() {
		c = j.Status.Conditions.Get(kube.ConditionComplete)
	}
	if c.LastTransitionTime.IsZero() {
		return j.Meta.CreationTimestamp
	}
	return c.LastTransitionTime
}

// tasks returns the machine's Jobs of one task.
func (m *machine) tasks(t task) []*kube.Job {
	var jobs []*kube.Job
	for _, j := range m.jobs {
		if taskOf(j.Object) == t {
			jobs = append(jobs, j.Object)
		}
	}
	return jobs
}

// targets reports whether the Job is for the machine's Node, and not for that of
// an earlier allocation of its name.
func (m *machine) targets(j *kube.Job) bool {
	return slices.ContainsFunc(j.Spec.Template.Spec.Containers, func(c kube.Container) bool { return slices.Contains(c.Args, m.nodeName()) })
}

// outlives reports whether the machine has another Node than the one on which a
// finished Job worked.
func (m *machine) outlives(j *kube.Job) bool {
	return !m.targets(j) || (m.node != nil && finishedAt(j).Before(m.node.Meta.CreationTimestamp))
}

// spent reports whether the Job is on its way out, and so proves nothing.
func (p *planner) spent(j *kube.Job) bool {
	_, discarded := p.recalled.Discards[discardKey(&j.Meta)]
	return discarded || j.Meta.Deleting()
}

// A jobRequest is a Job that waits for one of the places.
type jobRequest struct {
	machine   *machine
	task      task
	operation string
	try       int
	retry     bool
}

// A history is what a machine's Jobs say about one task.
type history struct {
	// jobs are those that have done the task since it was last undone, oldest
	// first.
	jobs []*kube.Job
	// opposed is set while a Job that would undo the task may still run.
	opposed bool
	lastTry int
}

func (p *planner) history(m *machine, t task, operation string) history {
	var h history
	undone := -1
	for _, seen := range m.jobs {
		j := seen.Object
		h.lastTry = max(h.lastTry, tryOf(j))
		if taskOf(j).cordons() != t.cordons() {
			undone, h.opposed = max(undone, tryOf(j)), h.opposed || !j.Finished()
		}
	}
	for _, j := range m.tasks(t) {
		if tryOf(j) > undone && !p.spent(j) && (!t.cordons() || j.Meta.Annotations[v1beta1.AnnotationOperation] == operation) {
			h.jobs = append(h.jobs, j)
		}
	}
	// Two passes may each have made a Job for one try. The best of them counts.
	rank := func(j *kube.Job) int {
		switch {
		case j.Complete():
			return 2
		case j.Failed():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(h.jobs, func(a, b *kube.Job) int {
		return cmp.Or(cmp.Compare(tryOf(a), tryOf(b)), cmp.Compare(rank(a), rank(b)))
	})
	return h
}

// runJob reports whether a Job has done the task and the Node shows it, and
// otherwise works toward that.
func (p *planner) runJob(m *machine, t task, operation string) bool {
	h := p.history(m, t, operation)
	var latest, finished *kube.Job
	for _, j := range h.jobs {
		if latest = j; j.Finished() {
			finished = j
		} else {
			p.wanted[&j.Meta] = true
		}
	}
	if finished != nil {
		p.wanted[&finished.Meta] = true
	}

	switch {
	case latest == nil:
	case latest.Complete() && t.cordons() && m.outlives(latest):
		// If this Node is cordoned, it is by a later Job, which may still run.
	case latest.Complete() && m.node == nil && t == taskLeave && m.lastSilence() == nil:
		// A live host rejoins, uncordoned. A Node that stays away counts as dead.
		return false
	case latest.Complete():
		if !h.opposed && (m.node == nil || m.node.Spec.Unschedulable == t.cordons()) {
			return true
		}
		// Unless our view of the Node is just behind, someone has undone it.
		if h.opposed || !p.passed(finishedAt(latest).Add(CacheLag)) {
			return false
		}
	default:
		p.noteStuck(m, latest, finished)
		if !latest.Failed() || !p.passed(finishedAt(latest).Add(jobRetry)) {
			return false
		}
	}
	p.queue = append(p.queue, jobRequest{machine: m, task: t, operation: operation, try: h.lastTry + 1, retry: latest != nil})
	return false
}

func (p *planner) noteStuck(m *machine, latest, finished *kube.Job) {
	var failure unbounded.Condition
	if finished != nil && finished.Failed() {
		failure = finished.Status.Conditions.Get(kube.ConditionFailed)
	}
	// kubectl gives up before the Job's deadline, so only a pod that never ran
	// meets it.
	idle := !latest.Finished() && latest.Status.Ready == 0
	switch {
	case failure.Reason == "DeadlineExceeded" && latest.Status.Ready == 0,
		idle && p.passed(latest.Meta.CreationTimestamp.Add(jobStart)):
		p.findings.need(ReasonDrainCannotStart, m.name)
	case failure.Type != "" && !m.silent():
		p.findings.need(ReasonDrainBlocked, m.name)
	}
}

// startJobs gives the free places to dead Nodes first, which block their own
// replacement, and to retries last, so that blocked drains starve no other.
func (p *planner) startJobs() {
	if len(p.queue) == 0 {
		return
	}
	drains := 0
	for _, j := range p.Jobs {
		if !j.Object.Finished() && taskOf(j.Object).cordons() {
			drains++
		}
	}
	rank := func(r jobRequest) int {
		switch {
		case r.retry:
			return 1 + r.try
		case r.machine.silent():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(p.queue, func(a, b jobRequest) int { return cmp.Compare(rank(a), rank(b)) })

	avoided := p.where(func(m *machine) bool {
		return m.node != nil && (!m.kept() || m.operating)
	})
	affinity := p.avoid(avoided)
	for _, r := range p.queue {
		if r.task.cordons() {
			places := maxJobs
			if r.machine.silent() {
				places += maxDrains
			}
			if drains >= maxDrains || (len(r.machine.jobs) == 0 && len(p.Jobs)+len(p.plan.Jobs) >= places) {
				continue
			}
			drains++
		}
		p.plan.Jobs = append(p.plan.Jobs, p.job(r, affinity))
		p.soon()
	}
}
