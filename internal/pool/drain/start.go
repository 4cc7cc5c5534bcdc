package drain

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Start returns the Jobs to make now. It gives the free places to dead Nodes
// first, which block their own replacement, and to retries last, so that blocked
// drains starve no other.
func Start(v *view.View, room Room, fleet machine.Fleet, queues ...[]Request) ([]kube.Job, reason.Notes) {
	queue, log := slices.Concat(queues...), reason.NewLog(v.Now)
	if len(queue) == 0 {
		return nil, log.Notes
	}
	drains := room.running(v, log)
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
			places := room.maxJobs()
			if r.Retry {
				places = room.crowdedJobs()
			} else if r.Machine.Silent() {
				places += deadJobs
			}
			if ConnectionFlag(v.Spec) != "" || drains >= room.drains || (len(r.Machine.Jobs) == 0 && room.jobs+len(jobs) >= places) {
				continue
			}
			drains++
		}
		jobs = append(jobs, job(v, r, affinity))
		log.Soon()
	}
	return jobs, log.Notes
}
