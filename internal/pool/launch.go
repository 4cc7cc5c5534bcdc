package pool

import (
	"cmp"
	"maps"
	"slices"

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
)

// launch asks for the machines that the pool lacks.
func (p *planner) launch() {
	first := p.memory.Next
	if p.unrecorded != nil {
		first = *p.unrecorded
		p.retrace(first)
		p.soon()
	}
	// Every pass that reads one memory must launch the same machines.
	blocked := p.replay() || p.unrecorded != nil || slices.ContainsFunc(p.machines, p.unmeasured)

	have := p.where(p.serves)
	p.findings.problem = p.problem(have, 0)
	short := !p.sum(p.serves).Covers(p.target)
	if short && !blocked && !p.full() {
		p.findings.problem.Room = min(p.room(), p.ramp())
	}
	var fit int
	p.findings.choice, fit = p.buy(p.findings.problem)
	// Without memory, a refused size cannot be told from a surge above it.
	adrift := p.findings.tooLarge && p.memoryState == memoryPruned
	stuffed := p.fitting <= len(have)
	if c := &p.findings.choice; short && (p.pastCeiling(have, *c) || adrift || stuffed) {
		p.findings.tooLarge, c.Launch, fit = true, nil, 0
	}
	p.findings.later = p.findings.choice.Later + len(p.findings.choice.Launch) - fit
	for _, offer := range p.findings.choice.Launch[:fit] {
		p.start(offer, nil)
	}

	joining := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.staying() && !m.record.Joined })
	switch {
	case (short || p.unrecorded != nil) && p.memory.Burst == nil:
		p.memory.Burst = &first
	case !short && !joining:
		p.memory.Burst = nil
		if !blocked {
			p.improve(have)
		}
	}
}

// buy chooses what to launch, and says how many of those the surge has room for
// now. A pass that this one cannot see may have given the first names to larger
// machines. So the largest go first, and each counts against the surge as no
// smaller than the pool's largest.
func (p *planner) buy(problem placement.Problem) (placement.Choice, int) {
	c, resources := placement.Choose(problem), slices.Sorted(maps.Keys(p.target))
	if len(c.Launch) == 0 {
		return c, 0
	}
	slices.SortStableFunc(c.Launch, func(a, b *placement.Offer) int {
		for _, name := range resources {
			if order := cmp.Compare(b.Allocatable[name], a.Allocatable[name]); order != 0 {
				return order
			}
		}
		return 0
	})
	counted, most, largest := p.sum((*machine).counted), p.most(), p.allowance(Budget{Value: 1}, true)
	for i, o := range c.Launch {
		if counted.Covers(most) {
			return c, i
		}
		for _, name := range resources {
			counted[name] += max(o.Allocatable[name], largest[name])
		}
	}
	return c, len(c.Launch)
}

// unmeasured reports whether a new machine's share of a capacity is unknown,
// since its offering went before its snapshot came into view.
func (p *planner) unmeasured(m *machine) bool {
	if _, counting := p.target[placement.Machines]; counting || !m.staying() || m.Object.Status.Snapshot != nil || p.catalog.Lookup(m.offer.Key) != nil {
		return false
	}
	return m.launching || !p.passed(m.Object.Meta.CreationTimestamp.Add(2*CacheLag))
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

		MaxMachines: p.ceiling,
	}
}

// most is the size plus maxSurge.
func (p *planner) most() placement.Resources {
	return shift(p.target, p.allowance(p.Spec.MaxSurge, true), 1)
}

func (p *planner) full() bool { return p.sum((*machine).counted).Covers(p.most()) }

// room is how many more machines the platform's limit and the ceiling allow.
func (p *planner) room() int {
	room := min(p.fitting-len(p.machines), maxSeq-p.memory.Next)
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

// start launches one machine.
func (p *planner) start(o *placement.Offer, replaces *swap) {
	l := p.choose(p.memory.Next, o)
	l.Swap = replaces
	p.memory.Next++
	p.memory.Launches = append(p.memory.Launches, l)
	m := p.requested(l)
	p.add(m)
	p.events.add(eventLaunching, false, "offering "+o.Offering+" of class "+o.Class, m.name)
	p.soon()
}

// choose returns a launch of the offer that any later pass can repeat.
func (p *planner) choose(seq int, o *placement.Offer) launch {
	c := choice{Class: unbounded.Ref{Name: o.Class, UID: o.ClassUID}, Offering: o.Offering, Pin: p.catalog.Pin(o)}
	if o.Price != nil {
		c.Price = o.Price.String()
	}
	return launch{Seq: seq, Choice: p.memory.remember(c, p.Spec.Template), At: stampOf(p.Now)}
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
