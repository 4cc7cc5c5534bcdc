package disrupt

import (
	"cmp"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// Many machines that fail at once are more often cut off than broken, and
// replacing them then destroys workloads that are still running.

const (
	brakePause = 5 * time.Minute
	// brakeTurn is the longest that one leaving machine holds up the others.
	brakeTurn = 30 * time.Minute
)

// setBrake returns the brake, if it is on.
func (r *repairer) setBrake(was *stored.Brake, rest machine.Fleet) *stored.Brake {
	switch sick := rest.Count((*machine.Machine).Sick); {
	case sick == 0:
	case was != nil:
		return new(*was)
	case r.budget.tooSick(sick, len(rest)):
		return &stored.Brake{Until: 1}
	}
	return nil
}

// turns returns how many repairs the brake lets start now, and times its pause.
func (r *repairer) turns(b *stored.Brake) int {
	var lastReboot stored.Stamp
	for _, m := range r.fleet {
		v, left := &m.Verdict, m.Record.Leaving
		rebooting := m.Staying() && v.Reboot.Open && !v.Suspect
		leaving := v.Leaving == reason.Repair && m.Billed() && (left == 0 || !r.log.Passed(left.Plus(brakeTurn)))
		if rebooting || (leaving && m.Hold == nil) {
			b.Until = 0
			return 0
		}
		lastReboot = max(lastReboot, v.Reboot.At)
	}
	b.Until = cmp.Or(b.Until, stored.StampOf(r.Now.Add(brakePause)))
	// Stale view: the second test holds when memory is too old for the first.
	if !r.log.Passed(b.Until.Time()) || !r.log.Passed(lastReboot.Plus(brakePause)) {
		return 0
	}
	return 1
}
