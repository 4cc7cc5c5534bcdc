package pool

import (
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	// firstBatch is how many launches may be open before any has succeeded.
	// Each success opens two more, so the batches double.
	firstBatch = 10
	// maxUnseen bounds the launches in memory, and so the composite's size.
	maxUnseen = 100
	// maxAllocations leaves the largest pool room to replace machines, with a
	// response that Crossplane still accepts.
	maxAllocations = MaxMachines + 100
	// createTimeout is how long an allocation may be asked for in vain.
	createTimeout = 5 * time.Minute
)

// launch asks for the machines that the pool lacks.
func (p *planner) launch() {
	blocked := p.replay()

	have := p.where(p.serves)
	p.findings.problem = p.problem(have, 0)
	short := !p.sum(p.serves).Covers(p.target)
	if short && !blocked && !p.full() {
		p.findings.problem.Room = min(p.room(), p.ramp())
	}
	p.findings.choice = placement.Choose(p.findings.problem)
	if c := &p.findings.choice; len(have)+len(c.Launch)+c.Later > MaxMachines && short {
		p.findings.tooLarge, c.Launch = true, nil
	}
	first := p.memory.Next
	for _, offer := range p.findings.choice.Launch {
		if p.full() {
			break
		}
		first = min(first, p.start(offer, nil))
	}

	joining := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.staying() && !m.record.Joined })
	switch {
	case short && p.memory.Burst == nil:
		p.memory.Burst = &first
	case !short && !joining:
		p.memory.Burst = nil
		if !blocked {
			p.improve(have)
		}
	}
}

// serves reports whether the machine counts toward the size for good.
func (p *planner) serves(m *machine) bool { return m.staying() && !p.due(m) }

func (p *planner) problem(have []*machine, room int) placement.Problem {
	return placement.Problem{
		Catalog: p.catalog,
		Target:  p.target,
		Have:    offers(have),
		Billed:  offers(p.where((*machine).billed)),
		Room:    room,
		Limits:  p.limits(),
	}
}

// full reports whether the pool has reached its size plus maxSurge.
func (p *planner) full() bool {
	return p.sum((*machine).counted).Covers(shift(p.target, p.allowance(p.Spec.MaxSurge, true), 1))
}

// room is how many more machines the platform's limit and the ceiling allow.
func (p *planner) room() int {
	room := maxAllocations - len(p.machines)
	if limit := p.Spec.MaxReplicas; limit != nil {
		room = min(room, *limit-len(p.where((*machine).billed)))
	}
	return max(room, 0)
}

// ramp is how many more launches may be open, so that a mistake or a stockout
// is found out on a few machines.
func (p *planner) ramp() int {
	open, unseen := firstBatch, 0
	for _, m := range p.where((*machine).staying) {
		if !m.Listed {
			unseen++
		}
		switch {
		case !m.allocated() && !m.record.Joined:
			open--
		case p.memory.Burst != nil && m.seq >= *p.memory.Burst:
			open++
		}
	}
	return max(min(open, maxUnseen-unseen), 0)
}

// replay asks again, to the letter, for the launches that are not in view and
// are still wanted. One that is not wanted may exist all the same; replay then
// reports that nothing new may be launched until it would have been seen.
func (p *planner) replay() (blocked bool) {
	var kept []launch
	for _, l := range p.memory.Launches {
		if p.bySeq[l.Seq] != nil {
			l.Idle = 0
			kept = append(kept, l)
			continue
		}
		if l.Choice != "" {
			if m := p.requested(l); p.stillWanted(l, m) {
				l.Idle = 0
				kept = append(kept, l)
				p.add(m)
				continue
			}
		}
		if l.Idle == 0 {
			l.Idle = stampOf(p.Now)
		}
		if !p.passed(l.Idle.plus(CacheLag)) {
			kept = append(kept, l)
			blocked = blocked || l.Choice != ""
		}
	}
	p.memory.Launches = kept
	if len(kept) > 0 {
		p.soon()
	}
	return blocked
}

func (p *planner) stillWanted(l launch, m *machine) bool {
	if p.passed(l.At.plus(createTimeout)) {
		if l.Idle == 0 {
			p.strike(m.offer.Key, l.Seq, reasonNotCreated, p.Now)
		}
		return false
	}
	if p.full() || p.room() == 0 || !p.affordable(m.offer) {
		return false
	}
	if l.Swap != nil {
		if old := p.bySeq[l.Swap.Seq]; old != nil && old.staying() {
			return true
		}
	}
	return !p.sum(p.serves).Covers(p.target)
}

// affordable reports whether the caps, which may have been lowered since the
// offer was chosen, have room for it.
func (p *planner) affordable(o *placement.Offer) bool {
	for _, limit := range p.Spec.Policy.Caps {
		if o.Price == nil || o.Price.Currency != limit.Currency {
			return false
		}
		total := o.Price.Amount
		for _, m := range p.where((*machine).billed) {
			if price := m.offer.Price; price != nil && price.Currency == limit.Currency {
				total = total.Add(price.Amount)
			}
		}
		if total.GreaterThan(limit.Amount) {
			return false
		}
	}
	return true
}

// start launches one machine, and returns its sequence number.
func (p *planner) start(o *placement.Offer, replaces *swap) int {
	c := choice{Class: unbounded.Ref{Name: o.Class, UID: o.ClassUID}, Offering: o.Offering, Pin: p.catalog.Pin(o)}
	if o.Price != nil {
		c.Price = o.Price.String()
	}
	l := launch{Seq: p.memory.Next, Choice: p.memory.remember(c, p.Spec.Template), At: stampOf(p.Now), Swap: replaces}
	spare := slices.IndexFunc(p.memory.Launches, func(l launch) bool { return l.Choice == "" && p.bySeq[l.Seq] == nil })
	if spare >= 0 {
		l.Seq = p.memory.Launches[spare].Seq
		p.memory.Launches[spare] = l
	} else {
		p.memory.Next++
		p.memory.Launches = append(p.memory.Launches, l)
	}
	m := p.requested(l)
	p.add(m)
	p.events.add(eventLaunching, false, "offering "+o.Offering+" of class "+o.Class, m.name)
	p.soon()
	return l.Seq
}

// requested returns the machine that a launch asks for.
func (p *planner) requested(l launch) *machine {
	c := p.memory.Choices[l.Choice]
	t := p.memory.Templates[c.Template]
	node := t.Node
	node.Labels = p.labels(l.Seq)
	maps.Copy(node.Labels, t.Node.Labels)

	a := &unbounded.Allocation{
		Meta: unbounded.Meta{Name: p.machineName(l.Seq), Annotations: map[string]string{v1beta1.AnnotationOffering: c.Offering}},
		Spec: unbounded.AllocationSpec{
			ConsumerRef:  p.Consumer,
			ClassRef:     c.Class,
			Resources:    t.Resources,
			Requirements: c.Pin,
			NodeTemplate: &node,
			Lifecycle:    unbounded.LifecycleActive,
		},
	}
	if c.Price != "" {
		a.Meta.Annotations[v1beta1.AnnotationPrice] = c.Price
	}
	return &machine{
		Seen:      Seen[unbounded.Allocation]{Object: a},
		name:      a.Meta.Name,
		seq:       l.Seq,
		offer:     p.offerOf(a, nil),
		launching: true,
		record:    record{Swap: l.Swap},
		reason:    reasonRequested,
	}
}

// improve trades machines of a pool that is otherwise at rest for better
// placed or cheaper ones. It only launches: the old machine goes once the new
// one is available, so an offering that fails costs the pool nothing.
func (p *planner) improve(have []*machine) {
	policy := &p.Spec.Policy
	if (len(policy.Spread) == 0 && policy.Spot == nil && policy.MinSavingsPercent == 0) || !p.gate.open() {
		return
	}
	for _, m := range p.machines {
		if m.counted() && (!m.available() || m.superseded() || m.plan != "") {
			return
		}
	}
	movable := make([]bool, len(have))
	for i, m := range have {
		movable[i] = !m.protected()
	}
	problem := p.findings.problem
	problem.Room = min(p.room(), p.ramp())
	for _, s := range placement.Improve(problem, movable) {
		if p.full() {
			return
		}
		old := have[s.Index]
		old.explain(s.Cause, s.Message)
		p.start(s.With, &swap{Seq: old.seq, Cause: Cause(s.Cause)})
	}
}
