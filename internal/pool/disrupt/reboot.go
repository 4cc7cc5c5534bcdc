package disrupt

import (
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func nextReboot(last stored.Reboot, try int, now time.Time) stored.Reboot {
	return stored.Reboot{Try: try, At: stored.StampOf(now), Open: true, Earlier: [...]stored.Stamp{last.At, last.Earlier[0]}}
}

// latestReboot returns the machine's latest repair operation, if in view, and its try.
func latestReboot(m *machine.Machine) (latest *unbounded.Operation, try int) {
	for _, seen := range m.Operations {
		if o := seen.Object; stored.EntryOf(&o.Meta) == "" && (latest == nil || stored.TryOf(&o.Meta) > try) {
			latest, try = o, stored.TryOf(&o.Meta)
		}
	}
	return latest, try
}

// followReboot counts the machine as down until it has recovered.
func (r *repairer) followReboot(m *machine.Machine) {
	reboot := &m.Verdict.Reboot
	o, try := latestReboot(m)
	switch {
	case o == nil:
	case try < reboot.Try:
		o = nil
	case try > reboot.Try:
		// Stale view: the record was written over.
		*reboot = nextReboot(*reboot, try, r.Now)
		if m.Verdict.Planned == stored.PlanReboot {
			fulfil(m)
		}
	}
	keep := o != nil && r.readReboot(reboot, o)

	// Stale view: one that was asked for may not be in any cache yet.
	unseen := reboot.Open && o == nil && reboot.Done == 0 && !r.log.Passed(reboot.At.Plus(view.CacheLag))
	if reboot.Open && len(m.Record.Unhealthy) == 0 && !unseen {
		reboot.Open = false
		r.log.Event(reason.MachineRecovered, m.Name, reason.Detail{})
	}
	m.Verdict.Down = m.Verdict.Down || reboot.Open
	switch {
	case keep || (reboot.Open && o != nil && !o.Finished()):
		r.Keep = append(r.Keep, &o.Meta)
	case unseen && m.Sick():
		r.Reboots = append(r.Reboots, unbounded.Operation{
			Meta: stored.RebootMeta(r.ID, m.Seq, reboot.Try),
			Spec: unbounded.OperationSpec{MachineRef: m.Object.Status.MachineRef.Name, OperationKind: unbounded.HostHardReboot},
		})
	}
}

// readReboot takes in how far the operation has come, and reports whether it must
// stay even if the machine has recovered.
func (r *repairer) readReboot(reboot *stored.Reboot, o *unbounded.Operation) (keep bool) {
	if !o.Meta.CreationTimestamp.IsZero() {
		reboot.At = stored.StampOf(o.Meta.CreationTimestamp)
	}
	if !o.Finished() {
		// Once it is picked up, it is too late to call it off.
		return o.PickedUp() && !r.log.Passed(reboot.At.Plus(rebootPatience))
	}
	// Stale view: it stays until the record has been read back, or a pass could see neither.
	keep = reboot.Done == 0
	reboot.Done, reboot.Failed = stored.StampOf(o.FinishedAt()), o.Status.Phase == unbounded.PhaseFailed
	return keep
}

// rebootFailure says why the reboot is given up, once it is.
func (r *repairer) rebootFailure(m *machine.Machine) reason.DetailKind {
	reboot := m.Verdict.Reboot
	switch o, try := latestReboot(m); {
	case reboot.Failed:
		return reason.RebootFailed
	case reboot.Done != 0:
		if r.log.Passed(reboot.Done.Plus(rebootPatience)) {
			return reason.RebootUseless
		}
	case o == nil || try != reboot.Try || !o.PickedUp():
		if r.log.Passed(reboot.At.Plus(rebootPickup)) {
			return reason.RebootIgnored
		}
	case r.log.Passed(reboot.At.Plus(rebootPatience)):
		return reason.RebootUnfinished
	}
	return reason.NoDetail
}
