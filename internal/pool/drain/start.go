package drain

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	maxDrains = 20
	// maxJobs is how many Jobs may exist before no other machine gets its first. It
	// bounds the response: a blocked drain keeps one for as long as it is blocked.
	maxJobs = 120
)

// Start returns the Jobs to make now. It gives the free places to dead Nodes
// first, which block their own replacement, and to retries last, so that blocked
// drains starve no other.
func Start(v *view.View, fleet machine.Fleet, queues ...[]Request) ([]kube.Job, reason.Notes) {
	queue, log := slices.Concat(queues...), reason.NewLog(v.Now)
	if len(queue) == 0 {
		return nil, log.Notes
	}
	drains := 0
	for _, j := range v.Jobs {
		if !j.Object.Finished() && stored.TaskOf(j.Object).Cordons() {
			drains++
		}
	}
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
			if r.Machine.Silent() {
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
