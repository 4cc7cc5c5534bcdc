package pool

import (
	"reflect"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// desire lists the objects that should exist, beside the new Jobs and
// operations that other stages have added.
func (p *planner) desire() {
	p.cleanNodes()
	for _, m := range p.machines {
		if !p.finished(m) || p.dismiss(m) {
			m.desired = true
			p.plan.Allocations = append(p.plan.Allocations, Allocation{Allocation: p.allocation(m)})
		}
	}
	for _, seen := range p.Jobs {
		j := seen.Object
		if (p.wanted[&j.Meta] && !p.spent(j)) || p.dispose(&j.Meta, seen.Referenced, seen.Listed, 0) {
			p.plan.Jobs = append(p.plan.Jobs, repeatJob(j))
		}
	}
	for _, seen := range p.Operations {
		o := seen.Object
		wanted := p.wanted[&o.Meta] && !p.dropping(&o.Meta) && !o.Meta.Deleting()
		if wanted || p.dispose(&o.Meta, seen.Referenced, seen.Listed, stampOf(completedAt(o).Add(operationLinger))) {
			p.plan.Operations = append(p.plan.Operations, repeatOperation(o))
		}
	}
}

// finished reports whether the allocation may go. This is the only way out of
// the desired state: released and cleaned up after, or abandoned.
func (p *planner) finished(m *machine) bool {
	if m.billed() {
		return false
	}
	return m.Object.Meta.Deleting() || (p.acknowledged(m.seq) && (m.forgotten || p.cleaned(m)))
}

// dismiss reports whether a finished allocation must be desired once more.
func (p *planner) dismiss(m *machine) bool {
	desired := p.dispose(&m.Object.Meta, m.Referenced, m.Listed, 0)
	if !desired && m.Referenced {
		detail := "released"
		if !m.Object.Released() {
			detail = "abandoned"
		}
		p.events.add(eventGone, false, detail, m.name)
	}
	return desired
}

// allocation repeats the spec as it was made, with our own metadata only.
func (p *planner) allocation(m *machine) unbounded.Allocation {
	labels := p.labels(m.seq)
	labels[v1beta1.LabelDeletionPolicy] = string(p.Spec.DeletionPolicy)

	annotations := map[string]string{}
	set := func(key, value string) {
		if value != "" {
			annotations[key] = value
		}
	}
	set(v1beta1.AnnotationOffering, m.Object.Meta.Annotations[v1beta1.AnnotationOffering])
	set(v1beta1.AnnotationPrice, m.Object.Meta.Annotations[v1beta1.AnnotationPrice])
	set(v1beta1.AnnotationPlanned, m.plan)
	set(v1beta1.AnnotationLeaving, string(m.leaving))
	if m.drainRequested {
		set(v1beta1.AnnotationDrainRequested, "true")
	}
	if m.record.UID = ""; m.plan != "" || !m.staying() || !reflect.ValueOf(&m.record).Elem().IsZero() {
		m.record.UID = shortUID(m.Object)
		set(v1beta1.AnnotationRecord, marshal(&m.record))
	}

	spec := m.Object.Spec
	switch {
	case m.remade:
		// The write reaches the new host, which has not been drained.
		spec.Lifecycle = unbounded.LifecycleActive
	case m.release || m.Object.Released():
		spec.Lifecycle = unbounded.LifecycleReleased
	}
	return unbounded.Allocation{Meta: unbounded.Meta{Name: m.name, Labels: labels, Annotations: annotations}, Spec: spec}
}

func repeatJob(j *kube.Job) kube.Job { return kube.Job{Meta: repeat(&j.Meta), Spec: j.Spec} }

func repeatOperation(o *unbounded.Operation) unbounded.Operation {
	return unbounded.Operation{Meta: repeat(&o.Meta), Spec: o.Spec}
}

// standStill is the plan for a pass that cannot judge: all stays as it is.
func (p *planner) standStill() Plan {
	keep := func(m *unbounded.Meta, referenced bool) bool { return referenced && !m.Deleting() && !p.dropping(m) }
	for _, seen := range p.Allocations {
		a := seen.Object
		abandoned := a.Meta.Flag(v1beta1.AnnotationAbandon)
		if (!a.Released() && !abandoned) || keep(&a.Meta, seen.Referenced) {
			p.plan.Allocations = append(p.plan.Allocations, Allocation{Allocation: unbounded.Allocation{Meta: repeat(&a.Meta), Spec: a.Spec}})
		}
	}
	for _, o := range p.Operations {
		if keep(&o.Object.Meta, o.Referenced) {
			p.plan.Operations = append(p.plan.Operations, repeatOperation(o.Object))
		}
	}
	for _, j := range p.Jobs {
		if keep(&j.Object.Meta, j.Referenced) {
			p.plan.Jobs = append(p.plan.Jobs, repeatJob(j.Object))
		}
	}
	for _, n := range p.Nodes {
		if keep(&n.Object.Meta, n.Referenced) {
			p.plan.Nodes = append(p.plan.Nodes, p.adopted(n.Object))
		}
	}

	p.plan.Status, p.plan.Ready, p.plan.TTL = p.Status, p.Ready, busyTTL
	p.plan.Status.Selector = Selector(p.ID)
	if p.memoryState != memoryTooNew {
		p.plan.Conditions = Undecided(ReasonAwaitingResources, "waiting for Crossplane to look up "+strings.Join(p.Awaited, ", "))
		return p.plan
	}
	p.plan.TTL = longestTTL
	p.plan.Conditions = Undecided(ReasonMemoryTooNew, "a later release of the function wrote status.memory; nothing changes until that release runs again")
	i := slices.IndexFunc(p.plan.Conditions, func(c Condition) bool { return c.Type == v1beta1.ConditionNeedsOperator })
	p.plan.Conditions[i].Status = unbounded.True
	return p.plan
}
