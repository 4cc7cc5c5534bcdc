package disrupt

import (
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

const (
	rebootPickup = 5 * time.Minute
	// rebootPatience is how long a reboot may run, and then take to help.
	rebootPatience = 10 * time.Minute
	// rebootSpan is the time within which a machine gets no second reboot.
	rebootSpan = time.Hour
	// rebootDay is the time within which it gets no fourth.
	rebootDay = 24 * time.Hour
)

// A repairer proposes repairs, and follows the reboots among them.
type repairer struct {
	*arbiter
	Repairs
}

// demand starts the repair of a machine once that is confirmed, and reports whether
// it has. A machine annotated do-not-repair is kept as it is instead.
func (r *repairer) demand(p proposal) bool {
	if p.machine.Untouchable() {
		p.machine.Verdict.Preserved = true
		return false
	}
	r.ask(p)
	if !p.harmless && (!r.confirmed(p) || (p.limit == braked && r.fleet.Any(r.recentlyWithdrawn))) {
		return false
	}
	r.start(p)
	return true
}

// repair reboots and replaces the machines that are past their tolerance.
func (r *repairer) repair(brake *stored.Brake) {
	joined := r.fleet.Where(func(m *machine.Machine) bool { return m.Staying() && m.Record.Joined })
	for _, m := range joined {
		r.followReboot(m)
		// One that flaps stays kept, or its replacement would come and go.
		m.Verdict.Preserved = m.Record.Kept && m.Untouchable() && len(m.Record.Unhealthy)+len(m.Record.Relapses) > 0
	}
	joined = joined.Where((*machine.Machine).Staying)
	outages := findOutages(joined, r.Now, r.log)
	r.Outages = outages.suspected

	var rest, waiting machine.Fleet
	for _, m := range joined {
		overdue := m.Sick() && m.Overdue()
		switch silence := outages.of[m]; {
		case silence == suspected:
			continue
		case overdue && (silence == zoneLost || m.Untouchable()):
			r.demand(leave(m, reason.Repair, reason.Detail{Kind: reason.ZoneLost, Subject: zoneOf(m).Name}, unlimited))
			continue
		case m.Evicted() && silence != poolLost:
			if overdue {
				r.demand(leave(m, reason.Evicted, m.Trouble, unlimited))
			}
			continue
		case overdue && m.Verdict.Reboot.Open:
			if why := r.rebootFailure(m); why != reason.NoDetail {
				r.demand(leave(m, reason.Repair, reason.Because(why), unlimited))
			}
		case overdue:
			waiting = append(waiting, m)
		}
		rest = append(rest, m)
	}

	places, l := len(waiting), unlimited
	if r.Brake = r.setBrake(brake, rest); r.Brake != nil {
		places, l = min(places, r.turns(r.Brake)), braked
	}
	if r.Spec.RebootFirst && places > 0 {
		places = min(places, max(maxReboots-runs(r.View, r.fleet), 0))
	}
	for _, m := range waiting[:places] {
		r.mend(m, l)
	}
}

func (r *repairer) mend(m *machine.Machine, l limit) {
	last, trouble := m.Verdict.Reboot, m.Trouble
	switch {
	case !r.Spec.RebootFirst || m.DoNotRepair() || m.Object.Status.MachineRef.Name == "":
		r.demand(leave(m, reason.Repair, trouble, l))
	case last.Try > 0 && r.Now.Before(last.At.Plus(rebootSpan)):
		trouble.Again = true
		r.demand(leave(m, reason.Repair, trouble, l))
	case r.Now.Before(last.Earlier[len(last.Earlier)-1].Plus(rebootDay)):
		r.demand(leave(m, reason.Repair, reason.Because(reason.RebootsSpent), l))
	case r.demand(proposal{machine: m, plan: stored.PlanReboot, limit: l}):
		m.Verdict.Reboot = nextReboot(last, last.Try+1, r.Now)
		r.log.Event(reason.MachineRebooting, m.Name, trouble)
		r.followReboot(m)
	}
}
