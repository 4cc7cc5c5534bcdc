package drain

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	// maxDrains is how many drains may be having their Turn.
	maxDrains = 20
	// maxJobs is how many Jobs may exist before no other machine gets its first. It
	// bounds the response. From crowdedJobs on, a failed drain gives its Job up and
	// queues again, so that any number of blocked ones leave room for the rest.
	maxJobs     = 120
	crowdedJobs = maxJobs - 2*maxDrains
)

// Crowded reports whether failed drains must give their Jobs up.
func Crowded(v *view.View) bool { return len(v.Jobs) >= crowdedJobs }

// running counts the drains that are having their turn.
func running(v *view.View, log *reason.Log) (n int) {
	for _, seen := range v.Jobs {
		if j := seen.Object; !j.Finished() && stored.TaskOf(j).Cordons() && !log.Passed(j.Meta.CreationTimestamp.Add(Turn)) {
			n++
		}
	}
	return n
}

// NeedsJob reports whether the machine cannot leave without a drain Job.
func NeedsJob(v *view.View, m *machine.Machine) bool {
	return v.Spec.DrainMode == v1beta1.DrainModeJob && m.NodeName() != "" && !m.Usurped
}

// Places returns how many more machines could begin to drain in this pass.
func Places(v *view.View, fleet machine.Fleet, log *reason.Log) int {
	queued := fleet.Count(func(m *machine.Machine) bool {
		return m.Phase() == machine.Draining && NeedsJob(v, m) && len(m.Jobs) == 0 && m.Record.Failed == 0
	})
	return min(maxDrains-running(v, log), maxJobs-len(v.Jobs)) - queued
}

// Start returns the Jobs to make now. It gives the free places to dead Nodes
// first, which block their own replacement, and to retries last, so that blocked
// drains starve no other.
func Start(v *view.View, fleet machine.Fleet, queues ...[]Request) ([]kube.Job, reason.Notes) {
	queue, log := slices.Concat(queues...), reason.NewLog(v.Now)
	if len(queue) == 0 {
		return nil, log.Notes
	}
	drains := running(v, log)
	rank := func(r Request) int {
		switch {
		case r.Retry:
			return 1 + r.Try
		case r.Machine.Silent():
			return 0
		}
		return 1
	}
	slices.SortStableFunc(queue, func(a, b Request) int { return cmp.Compare(rank(a), rank(b)) })

	var jobs []kube.Job
	affinity := avoid(v.ID, fleet)
	for _, r := range queue {
		if r.Task.Cordons() {
			places := maxJobs
			if r.Retry {
				places = crowdedJobs
			} else if r.Machine.Silent() {
				places += maxDrains
			}
			if drains >= maxDrains || (len(r.Machine.Jobs) == 0 && len(v.Jobs)+len(jobs) >= places) {
				continue
			}
			drains++
		}
		jobs = append(jobs, job(v, r, affinity))
		log.Soon()
	}
	return jobs, log.Notes
}
