package cloud

import (
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/loop"
)

func (c *Cloud) watchOperations() {
	loop.On(c.loop, func(old, o *api.MachineOperation) {
		if o == nil || o.Finished() || !o.Spec.OperationKind.RunByAgent() || old != nil && old.UID == o.UID {
			return
		}
		if host := o.Spec.MachineRef; c.ledger.Host(host) != nil {
			c.operations[host] = append(c.operations[host], o.Name)
			c.hosts.Add(host)
		}
	})
}

// runOperations is the host's agent. It takes operations one at a time, and
// returns when the one in hand ends.
func (c *Cloud) runOperations(h *Host) (time.Time, error) {
	for len(c.operations[h.Name]) > 0 {
		o := cluster.Get[*api.MachineOperation](c.loop, c.operations[h.Name][0])
		if o != nil && !o.Finished() {
			if next, done, err := c.runOperation(h, o); !done {
				return next, err
			}
		}
		c.operations[h.Name] = slices.Delete(c.operations[h.Name], 0, 1)
	}
	delete(c.operations, h.Name)
	return c.rollBack(h)
}

// rollBack fails the complete upgrades of a host that RollsBack, and returns when the next is due.
func (c *Cloud) rollBack(h *Host) (time.Time, error) {
	for i := range h.Runs {
		run := &h.Runs[i]
		if !h.Has(RollsBack) || run.Kind != api.AgentUpgrade || !run.Finished || run.Failed {
			continue
		}
		if due := run.Ends.Add(time.Minute); due.After(c.loop.Now()) {
			return due, nil
		}
		if o := cluster.Get[*api.MachineOperation](c.loop, run.Operation); o != nil && string(o.UID) == run.UID {
			if _, err := c.loop.UpdateStatus(o.Ended(api.PhaseFailed, "RolledBack", "the new agent did not stay up, and was rolled back", c.loop.Now())); err != nil {
				return loop.Never, err
			}
		}
		run.Failed = true
		c.changed(h)
	}
	return loop.Never, nil
}

func (c *Cloud) runOperation(h *Host, o *api.MachineOperation) (next time.Time, done bool, err error) {
	now := c.loop.Now()
	end := func(phase, reason, message string) (time.Time, bool, error) {
		_, err := c.loop.UpdateStatus(o.Ended(phase, reason, message, now))
		return loop.Never, err == nil, err
	}

	run := h.run(string(o.UID))
	if run == nil {
		machine := cluster.Get[*api.Machine](c.loop, h.Name)
		switch {
		case !h.Joined || !h.Answers(now) || h.Has(IgnoresOperations):
			return loop.Never, false, nil
		case machine == nil || machine.Spec.Fenced:
			return end(api.PhaseFailed, "MachineFenced", "Machine "+h.Name+" is fenced")
		case o.Spec.OperationKind == api.AgentUpgrade && o.Spec.Parameters["downloadURL"] == "":
			return end(api.PhaseFailed, "InvalidParameters", "AgentUpgrade needs the parameter downloadURL")
		}
		run = c.startRun(h, Run{Kind: o.Spec.OperationKind, Operation: o.Name, UID: string(o.UID), Annotations: o.Annotations})
	}

	switch {
	case run.Ends.After(now):
		o = api.Copy(o)
		o.Status.Phase, o.Status.StartedAt = api.PhaseInProgress, api.Time(run.Started)
		_, err = c.loop.UpdateStatus(o)
		return run.Ends, false, err
	case !run.Finished && !h.Answers(now):
		return loop.Never, false, nil
	}
	if c.finishRun(h, run); run.Failed {
		return end(api.PhaseFailed, "ExecutionFailed", "the agent could not run "+string(run.Kind))
	}
	return end(api.PhaseComplete, "Succeeded", "")
}

// startRun begins an operation on a host, and enters it in the ledger.
func (c *Cloud) startRun(h *Host, r Run) *Run {
	r.Started, r.Failed = c.loop.Now(), h.Has(FailsOperations)
	if r.Failed {
		r.Ends = r.Started.Add(c.Latency(h).Failure.Duration)
	} else {
		r.Ends = c.reboot(h, r.Kind)
	}
	h.Runs = append(h.Runs, r)
	c.touch(h)
	return &h.Runs[len(h.Runs)-1]
}
