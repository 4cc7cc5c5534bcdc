package promise

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
)

// A run is one entry of spec.operations on one machine.
type run struct {
	machine types.UID
	entry   string
}

// An entry is one id of spec.operations, from the first pass that saw it.
type entry struct {
	// listed is false once a pass has seen it removed. The id may then be used anew.
	listed bool
	runs   map[types.UID]*outcome
	// finished is when it last succeeded on a machine.
	finished time.Time
}

// An outcome is how an entry's last operation on a machine went.
type outcome struct {
	operation types.UID
	attempt   int
	// succeeded is set once it is Complete and the Node is ready again.
	succeeded bool
}

func (c *Checker) noteEntries(v *view) {
	if v.size == nil {
		return
	}
	for id, e := range c.entries {
		e.listed = e.listed && slices.ContainsFunc(v.Operations, func(op v1beta1.Operation) bool { return op.ID == id })
	}
	for _, op := range v.Operations {
		if e := c.entries[op.ID]; e == nil || !e.listed {
			c.entries[op.ID] = &entry{listed: true, runs: map[types.UID]*outcome{}}
		}
	}
}

// checkRuns counts each operation that an agent or a provider has taken up.
func (c *Checker) checkRuns(m *fleet.Machine, now time.Time) {
	for _, o := range m.Operations {
		if o.Status.Phase == "" || o.Status.Phase == api.PhasePending {
			continue
		}
		id := o.Annotations[v1beta1.AnnotationOperation]
		e := c.entries[id]
		if e == nil {
			// A reboot for repair goes by its name.
			key := run{machine: m.UID, entry: o.Name}
			if !c.started[o.UID] && c.operated[key] {
				c.failf(AtMostOnce, "reboot", "%s ran a second time", o.Name)
			}
			c.started[o.UID], c.operated[key] = true, true
			continue
		}

		if o.Finished() && !m.Operated {
			// To take the machine again is a new start.
			delete(c.operated, run{machine: m.UID, entry: id})
		}
		last := e.runs[m.UID]
		if !c.started[o.UID] {
			attempt, _ := strconv.Atoi(o.Annotations[v1beta1.AnnotationAttempt])
			if last != nil && (attempt <= last.attempt || last.succeeded) {
				c.failf(AtMostOnce, "operation", "operation %q ran a second time on %s", id, m.Name)
			}
			last = &outcome{operation: o.UID, attempt: attempt}
			c.started[o.UID], e.runs[m.UID] = true, last
		}
		if last != nil && last.operation == o.UID {
			// An AgentUpgrade can fail after it was complete.
			was := last.succeeded
			if last.succeeded = o.Status.Phase == api.PhaseComplete && (was || fleet.Fit(m.MachineAllocation, m.Node)); last.succeeded && !was {
				e.finished = now
			}
		}
	}
}

// resumes is the earliest that an entry may take its next machine.
func (c *Checker) resumes(v *view, id string) (t time.Time) {
	for _, op := range v.Operations {
		if e := c.entries[op.ID]; op.ID == id && e != nil && op.Pause != "" {
			t = e.finished.Add(duration(op.Pause, 0) - time.Second)
		}
	}
	return t
}
