package disrupt

import (
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/text"
)

const (
	// infancy is how long after its launch a machine's death is held against its revision.
	infancy = time.Hour
	// together is how far apart the Nodes of a zone that is cut off are seen to fall silent.
	together = 20 * time.Second
	// unrepaired is how long a Node that repair leaves alone may be down before it counts as dead.
	unrepaired = 10 * time.Minute
	// haltMarks is how many old machines carry a halt beside memory.
	haltMarks = 3
)

// failingSince is since when a machine that had worked has been unhealthy, or zero. An
// operation, an eviction or the network is no fault of its revision.
func (p *pacer) failingSince(m *machine.Machine) (since stored.Stamp) {
	inRepair := m.Verdict.Leaving == reason.Repair || m.Verdict.Preserved
	if !m.Record.Joined || m.Operation.Exposed || (m.Busy && !m.Verdict.Reboot.Open) || m.Evicted() || (!m.Staying() && (!inRepair || m.Record.Leaving != 0)) {
		return 0
	}
	since = m.DownSince()
	for _, seen := range m.Record.Unhealthy {
		if since == 0 || seen < since {
			since = seen
		}
	}
	if since != 0 && p.silence(m) == ofNetwork {
		return 0
	}
	return since
}

// A blame is whose fault it is that a machine is unhealthy.
type blame int

const (
	ofMachine blame = iota
	ofNetwork
	unknown
)

// silence blames the network if no Node of the zone answers, and an old machine went silent too.
// Where only new ones did, an outage looks the same as an image that kills them at one age.
func (p *pacer) silence(m *machine.Machine) blame {
	answers := func(o *machine.Machine) bool {
		return o.Staying() && o.Record.Joined && zoneOf(o) == zoneOf(m) && !o.Silent() && !o.Object.Meta.CreationTimestamp.After(m.DownSince().Time())
	}
	with := func(o *machine.Machine) bool {
		return !p.New(o) && o.Record.Joined && o.Silent() && o.DownSince().Time().Sub(m.DownSince().Time()).Abs() <= view.CacheLag
	}
	switch {
	case !m.Silent() || p.fleet.Any(answers):
		return ofMachine
	case p.fleet.Any(with):
		return ofNetwork
	}
	return unknown
}

// watchDeaths halts the rollout for a machine that falls unhealthy in its soak, or for two that
// die young if they are over a fifth of the new ones.
func (p *pacer) watchDeaths() {
	r := p.Memory
	if r.Halt != nil && r.Halt.Gate == p.Spec.Rollout.Approved {
		r.Halt, r.Soaking = nil, 0
		// After a loss of memory, it does not know which they were.
		for _, m := range p.fleet.Where(func(m *machine.Machine) bool { return p.New(m) && p.failingSince(m) != 0 }) {
			r.Dead.Add(m.Seq)
		}
		r.Excused = slices.Clone(r.Dead)
	}
	soaks := r.Step >= 0 && r.Step < len(p.Spec.Rollout.Steps) && p.Spec.Rollout.Steps[r.Step].Soak > 0 && r.Gate == ""
	var ailing, silent machine.Fleet
	fatal, pending, worked := false, false, slices.Clone(r.Dead)
	for _, m := range p.fleet.Where(func(m *machine.Machine) bool { return p.New(m) && m.Record.Joined }) {
		worked.Add(m.Seq)
		since := p.failingSince(m)
		if r.Excused.Has(m.Seq) && m.Ready && since == 0 {
			r.Excused.Remove(m.Seq)
			r.Dead.Remove(m.Seq)
		}
		if since == 0 || r.Excused.Has(m.Seq) {
			continue
		}
		dead := m.Overdue() || !m.Staying() || m.Verdict.Reboot.Open || (!m.Sick() && p.log.Passed(since.Plus(unrepaired)))
		// Stale view: its Node may show only now that it failed before the soak was over.
		switch inSoak := soaks || since <= r.Soaked; {
		case !inSoak && since.Time().After(m.Object.Meta.CreationTimestamp.Add(infancy)):
		case p.silence(m) == unknown && m.Staying() && (!dead || m.Verdict.Suspect || m.Verdict.Reboot.Open):
			// If repair gives it up, it counts. If it comes back, it soaks again.
			silent = append(silent, m)
		case inSoak && (dead || !m.Silent() || p.log.Passed(since.Plus(together))):
			r.Dead.Add(m.Seq)
			fatal = true
		case inSoak:
			ailing, pending = append(ailing, m), true
		case dead:
			r.Dead.Add(m.Seq)
		case !r.Dead.Has(m.Seq):
			ailing = append(ailing, m)
		}
	}
	tooMany := func(dead int) bool { return dead-len(r.Excused) >= 2 && 5*dead > len(worked) }
	switch {
	case r.Halt != nil:
	case fatal || tooMany(len(r.Dead)):
		p.halt()
	case pending || tooMany(len(r.Dead)+len(ailing)):
		p.Ailing = ailing.Names()
	case len(silent) > 0 && (soaks || tooMany(len(r.Dead)+len(ailing)+len(silent))):
		p.Silent = silent.Names()
	}
}

func (p *pacer) halt() {
	r := p.Memory
	r.Halt = &stored.Halt{Gate: r.Token(p.ID, r.Dead, "halt"), Next: p.fleet[len(p.fleet)-1].Seq + 1}
	if r.Halt.Gate == p.Spec.Rollout.Approved {
		// The same machine has recovered from an approved halt, and failed again.
		r.Halt.Gate = strings.Replace(r.Halt.Gate, "halt", "again", 1)
	}
	p.log.Event(reason.RolloutHalted, "rollout", reason.Detail{Kind: reason.Died, Subject: text.List(p.Casualties(p.ID), 10, ", "), Value: r.Halt.Gate})
}

// Casualties names the machines for which the rollout is halted.
func (p Pace) Casualties(pool string) (names []string) {
	for _, seq := range p.Memory.Dead {
		if !p.Memory.Excused.Has(seq) {
			names = append(names, stored.MachineName(pool, seq))
		}
	}
	return append(names, p.Ailing...)
}

// markHalt writes a halt on a few old machines. The dead may be long gone, so nothing else
// would tell of it after a loss of memory.
func (p *pacer) markHalt() {
	marked := 0
	for _, m := range p.fleet.Where((*machine.Machine).Staying) {
		switch halt := p.Memory.Halt; {
		case halt == nil || !p.Gated:
		case p.Blind:
			m.Verdict.Halt = m.Record.Halt
		case outdated(m) && marked < haltMarks:
			m.Verdict.Halt = stored.HaltMark(p.View, m.Offer.Class, halt.Gate)
			marked++
		}
	}
}

func (p *pacer) markedHalt() *stored.Halt {
	for _, m := range p.fleet {
		if gate, ok := stored.MarkedHalt(p.View, m.Offer.Class, m.Record.Halt); ok && gate != "" {
			return &stored.Halt{Gate: gate, Next: p.fleet[len(p.fleet)-1].Seq + 1}
		}
	}
	return nil
}
