package disrupt

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Pace is where a rollout stands among its steps. The zero Pace is for a pool that has none.
type Pace struct {
	Verdicts machine.Changes[machine.Verdict]
	Memory   *stored.Rollout
	// Gated is set while the rollout may have no more than Allowed new machines.
	Gated   bool
	Allowed int
	// Step counts from 1, and is zero after the last. Until is the end of its soak, while that runs.
	Step  int
	Until time.Time
	// Ailing are new machines that will halt the rollout unless they recover. It waits for them.
	Ailing []string
	// Silent are new machines of which it cannot be told whether they or their zone have failed. It waits for those too.
	Silent []string
	// Domain is the value of by that has its turn.
	Domain string
	// Blind is set while a class that cannot be seen may have outdated machines.
	Blind bool
	Notes reason.Notes
}

// New reports whether the machine counts toward the steps.
func (p Pace) New(m *machine.Machine) bool {
	return p.Memory != nil && m.Seq >= p.Memory.From && m.Drift.Cause != reason.Outdated
}

func (p Pace) canary(m *machine.Machine) bool { return m.Staying() && p.New(m) }

// Gate returns the token that the rollout waits for, or "".
func (p Pace) Gate() string {
	switch {
	case p.Memory == nil || !p.Gated:
		return ""
	case p.Memory.Halt != nil:
		return p.Memory.Halt.Gate
	}
	return p.Memory.Gate
}

// Halted reports whether deaths have stopped the rollout.
func (p Pace) Halted() bool { return p.Gated && (p.Memory.Halt != nil || len(p.Ailing) > 0) }

// A pacer works on a copy of the fleet, and of its part of memory.
type pacer struct {
	*view.View
	Pace
	log    *reason.Log
	budget Budget
	fleet  machine.Fleet
	// reserve is how many of the outdated machines that have been replaced are to stay.
	reserve int
}

func outdated(m *machine.Machine) bool { return m.Drift.Cause == reason.Outdated }

// Paced takes a rollout through its steps, and leaves Due only the machines that those allow.
func Paced(v *view.View, memory *stored.Recalled, fleet machine.Fleet, want size.Size) Pace {
	if memory.Rollout == nil && !fleet.Any(func(m *machine.Machine) bool { return (m.Staying() && outdated(m)) || m.Record.Halt != "" }) {
		return Pace{}
	}
	p := &pacer{View: v, log: reason.NewLog(v.Now), budget: NewBudget(v.Spec, want, fleet), fleet: fleet.Copy()}
	if p.Memory = p.recall(memory); p.Memory == nil {
		return Pace{}
	}
	if !p.returning() {
		p.watchDeaths()
		p.climb()
	}
	if p.Memory.Allowed = nil; p.Gated {
		p.Memory.Allowed = new(p.Allowed)
	}
	if p.markHalt(); !want.Empty() && (p.Gated || v.Spec.Rollout.By != "") {
		p.narrow()
	}
	p.Verdicts, p.Notes = machine.Changed[machine.Verdict](fleet, p.fleet), p.log.Notes
	return p.Pace
}

// recall returns the rollout that is under way, or nil.
func (p *pacer) recall(memory *stored.Recalled) *stored.Rollout {
	r := &stored.Rollout{Revisions: map[string]string{}, Template: stored.TemplateOf(p.Spec)}
	if memory.Rollout != nil {
		r = memory.Rollout.Clone()
	}
	var old stored.SeqSet
	for _, m := range p.fleet.Where((*machine.Machine).Staying) {
		if outdated(m) {
			old.Add(m.Seq)
		}
		p.Blind = p.Blind || ((r.Old.Has(m.Seq) || m.Record.Halt != "") && stored.RevisionOf(p.View, m.Offer.Class) == "")
	}
	if len(old) == 0 && (!p.Blind || memory.Rollout == nil) {
		return nil
	}
	// With no gate to guard, there is nothing to hold still for.
	p.Blind = p.Blind && (p.Spec.Rollout.Paced() || r.Halt != nil || memory.Rollout == nil)
	switch revised := p.revise(r); {
	case memory.Rollout == nil && memory.State == stored.Sound:
		// What was up to date before it began has tried nothing new.
		r = p.start(r, max(old[len(old)-1]+1, memory.Next), 0)
	case memory.Rollout == nil:
		r = p.start(r, old[len(old)-1]+1, 0)
	case revised:
		// New machines that are up to date again count again, or each edit would buy more.
		r = p.start(r, r.From, r.Round+1)
	}
	if i := slices.IndexFunc(p.fleet, func(m *machine.Machine) bool { return m.Seq >= r.From && p.tries(m) }); i >= 0 && !r.Tried {
		if r.Step > 0 || r.Soaking != 0 {
			// Those that have soaked so far are of other classes, and say nothing of this revision.
			r = p.start(r, p.fleet[i].Seq, r.Round+1)
		}
		r.Tried = true
	}
	if !p.fleet.Any(func(m *machine.Machine) bool { return m.Staying() && r.Old.Has(m.Seq) }) {
		r.Old = old
	}
	if memory.Rollout == nil && memory.State != stored.Sound {
		r.Halt = p.markedHalt()
	}
	return r
}

// start returns the rollout at its first step.
func (p *pacer) start(r *stored.Rollout, from, round int) *stored.Rollout {
	size := p.fleet.Count((*machine.Machine).Staying)
	if p.budget.size.Counts() {
		size = int(p.budget.size.Replicas)
	}
	return &stored.Rollout{Template: r.Template, Revisions: r.Revisions, Round: round, Old: r.Old, From: from, Size: size}
}

// tries reports whether the machine runs the revision for which others of its class are outdated.
func (p *pacer) tries(m *machine.Machine) bool {
	return m.Staying() && !outdated(m) && p.fleet.Any(func(o *machine.Machine) bool {
		return o.Offer.Class == m.Offer.Class && o.Drift.Detail.Kind == reason.ClassRevised
	})
}

// revise notes what the rollout is to, and reports whether that has changed.
func (p *pacer) revise(r *stored.Rollout) (revised bool) {
	template := stored.TemplateOf(p.Spec)
	revised, r.Template = r.Template != template, template
	for _, m := range p.fleet {
		if _, known := r.Revisions[m.Offer.Class]; !known && m.Staying() && (outdated(m) || (r.From > 0 && m.Seq >= r.From)) {
			r.Revisions[m.Offer.Class] = ""
		}
	}
	for class, was := range r.Revisions {
		now := cmp.Or(stored.RevisionOf(p.View, class), was)
		revised, r.Revisions[class] = revised || (was != "" && was != now), now
	}
	return revised
}

// returning reports whether the request is back at what the old machines run.
func (p *pacer) returning() bool {
	old := p.fleet.Where(func(m *machine.Machine) bool {
		// That annotation hides any other drift.
		return m.Staying() && p.Memory.Old.Has(m.Seq) && m.Drift.Cause != reason.Replace
	})
	return !p.Blind && len(old) > 0 && !old.Any(outdated)
}

// machinesOf returns how many new machines there are to be once so many steps are done.
func (p *pacer) machinesOf(steps int) (n int) {
	for _, s := range p.Spec.Rollout.Steps[:steps] {
		if s.Machines.Percent {
			n = max(n, 1, (min(max(p.Memory.Size, 0), view.MaxAllocations)*s.Machines.Value+99)/100)
		} else {
			n = max(n, s.Machines.Value)
		}
	}
	return n
}

// climb passes the steps that are done, and says what the first of the others waits for.
func (p *pacer) climb() {
	r, steps, canaries := p.Memory, p.Spec.Rollout.Steps, p.fleet.Count(p.canary)
	stopped := r.Halt != nil || len(p.Ailing)+len(p.Silent) > 0 || p.Blind || p.Spec.Rollout.Refusal != ""
	for r.Step = max(r.Step, 0); !stopped && r.Step < len(steps) && p.passes(steps[r.Step]); r.Step++ {
		r.Soaking, r.Gate = 0, ""
	}
	if r.Step < len(steps) {
		p.Gated, p.Step, p.Allowed = true, r.Step+1, p.machinesOf(r.Step+1)
		if steps[r.Step].Soak > 0 && r.Gate == "" {
			p.reserve = max(p.Allowed-p.machinesOf(r.Step), 1)
		} else if steps[r.Step].Approval && p.allReplaced() {
			// With no outdated machine left, there would be nothing to approve.
			p.reserve = 1
		}
	}
	if stopped {
		p.Gated, p.Allowed, p.reserve = true, canaries, canaries
		if r.Halt != nil {
			p.Allowed = p.fleet.Count(func(m *machine.Machine) bool { return p.canary(m) && m.Seq < r.Halt.Next })
		}
	}
}

func (p *pacer) allReplaced() bool {
	return p.budget.size.Met(p.fleet, func(m *machine.Machine) bool { return m.Staying() && !outdated(m) })
}

// passes reports whether the step's machines have been ready for its soak, and are approved.
func (p *pacer) passes(step view.Step) bool {
	r, n := p.Memory, p.machinesOf(p.Memory.Step+1)
	if r.Gate == "" {
		ready := p.fleet.Where(func(m *machine.Machine) bool { return p.canary(m) && m.Ready && !m.Sick() })
		if p.allReplaced() {
			// The step asks for more than there were to replace.
			n = min(n, max(p.fleet.Count(p.canary), 1))
		}
		if len(ready) < n {
			r.Soaking = 0
			return false
		}
		// One that has come or come back since has not had the time.
		if ready.Count(func(m *machine.Machine) bool { return m.ReadySince(p.Now) <= r.Soaking }) < n || r.Soaking.Time().After(p.Now.Add(view.CacheLag)) {
			r.Soaking = max(stored.StampOf(p.Now), 1)
		}
		if until := r.Soaking.Plus(step.Soak); step.Soak > 0 && !p.log.Passed(until) {
			p.Until = until
			return false
		} else if step.Soak > 0 {
			r.Soaked = stored.StampOf(until)
		}
		if step.Approval {
			r.Gate = r.Token(p.ID, seqs(ready[:n]), strconv.Itoa(r.Step+1))
			p.log.Event(reason.AwaitingApproval, "rollout", reason.Detail{Kind: reason.AtGate, Subject: strconv.Itoa(r.Step + 1), Value: r.Gate})
		}
	}
	return !step.Approval || p.Spec.Rollout.Approved == r.Gate
}

func seqs(fleet machine.Fleet) (set stored.SeqSet) {
	for _, m := range fleet {
		set.Add(m.Seq)
	}
	return slices.Clip(set)
}
