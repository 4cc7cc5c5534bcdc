package drain

import (
	"cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

const (
	// fewestDrains and mostDrains bound the default number of drains at once. The
	// second bounds the response, and so holds for drain.maxConcurrent too.
	fewestDrains = 20
	mostDrains   = 100
	// fewestJobs and mostJobs are how many Jobs may exist beside those. A Job stays
	// for two passes after the one that makes it.
	fewestJobs = 120
	mostJobs   = 3 * mostDrains
	// deadJobs are allowed beyond that, for dead Nodes.
	deadJobs = 20
)

// A Room is how many drains and Jobs a pass may have.
type Room struct {
	// drains is how many may run. Unless strict, only those having their Turn count.
	drains int
	strict bool
	// jobs counts those that stay desired.
	jobs int
}

// RoomOf returns the room of a pass.
func RoomOf(v *view.View, memory *stored.Recalled, fleet machine.Fleet) Room {
	r := Room{drains: min(v.Spec.MaxDrains, mostDrains), strict: v.Spec.MaxDrains > 0}
	if !r.strict {
		r.drains = min(max(cmp.Or(memory.Drains, fleet.Count((*machine.Machine).Counted)/5), fewestDrains), mostDrains)
	}
	for _, j := range v.Jobs {
		if !memory.Dropping(&j.Object.Meta, v.Now) {
			r.jobs++
		}
	}
	return r
}

// Remembered is the default number of drains, for as long as machines are being drained
// or wait to be. Worked out afresh, it would shrink with the pool.
func (r Room) Remembered(fleet machine.Fleet) int {
	due := func(m *machine.Machine) bool {
		return m.Phase() == machine.Draining || m.Operation.Step == machine.StepDraining || m.Verdict.Refusal == reason.DrainsBusy
	}
	if r.strict || r.drains == fewestDrains || !fleet.Any(due) {
		return 0
	}
	return r.drains
}

// maxJobs is how many Jobs may exist before no other machine gets its first.
func (r Room) maxJobs() int {
	return fewestJobs + max(r.drains-fewestDrains, 0)*(mostJobs-fewestJobs)/(mostDrains-fewestDrains)
}

// crowdedJobs is from how many Jobs on a failed drain gives its own up and queues
// again, so that any number of blocked ones leave room for the rest.
func (r Room) crowdedJobs() int { return r.maxJobs() - max(r.drains, fewestDrains) - deadJobs }

// Crowded reports whether failed drains must give their Jobs up.
func (r Room) Crowded() bool { return r.jobs >= r.crowdedJobs() }

// running counts the drain Jobs that take up a place.
func (r Room) running(v *view.View, log *reason.Log) (n int) {
	for _, seen := range v.Jobs {
		if j := seen.Object; !j.Finished() && stored.TaskOf(j).Cordons() && (r.strict || !log.Passed(j.Meta.CreationTimestamp.Add(Turn))) {
			n++
		}
	}
	return n
}

// NeedsJob reports whether the machine cannot leave without a drain Job.
func NeedsJob(v *view.View, m *machine.Machine) bool {
	return v.Spec.DrainMode == v1beta1.DrainModeJob && m.NodeName() != "" && !m.Usurped
}

// Limits reports whether the machine's drain needs a place. The user's own controller
// is limited only if the request says so.
func (r Room) Limits(v *view.View, m *machine.Machine) bool {
	return NeedsJob(v, m) || (r.strict && v.Spec.DrainMode == v1beta1.DrainModeExternal && m.NodeName() != "")
}

// Holds reports whether the machine has a place already, for an operation's drain.
func (r Room) Holds(m *machine.Machine) bool {
	return r.strict && m.Operation.Step == machine.StepDraining
}

// Places returns how many more machines could begin to drain in this pass.
func (r Room) Places(v *view.View, fleet machine.Fleet, log *reason.Log) int {
	if r.strict {
		// One that is between two tries keeps its place.
		return min(r.maxJobs()-r.jobs, r.drains-fleet.Count(func(m *machine.Machine) bool {
			return r.Limits(v, m) && (m.Operation.Step == machine.StepDraining || m.Phase() == machine.Draining) && !emptied(m)
		}))
	}
	queued := fleet.Count(func(m *machine.Machine) bool {
		return m.Phase() == machine.Draining && NeedsJob(v, m) && len(m.Jobs) == 0 && m.Record.Failed == 0 && !m.Stays()
	})
	return min(r.drains-r.running(v, log), r.maxJobs()-r.jobs) - queued
}

// emptied reports whether a leaving machine has no more use for a place.
func emptied(m *machine.Machine) bool {
	for _, j := range m.Tasks(stored.TaskLeave) {
		if j.Complete() {
			return true
		}
	}
	// A host that is down and cannot be released would keep it for ever.
	return m.Answer == machine.Drained || m.Stays() || (!m.Releasable() && (m.Node == nil || !m.Node.Ready()))
}
