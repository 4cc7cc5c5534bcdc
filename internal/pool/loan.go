package pool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A loan says that an operation has taken a machine, and what must be undone
// before the machine counts as available again. It outlives the entry, so that
// removing one leaves no Node cordoned.
type loan struct {
	Operation string `json:"operation"`
	// Drain is the task of its drain Job, once that is chosen.
	Drain task `json:"drain,omitempty"`
	// External is set once an External drain has been asked for.
	External bool `json:"external,omitempty"`
	// Started is when its MachineOperation was made, which may go before the
	// machine has recovered.
	Started stamp `json:"started,omitempty"`
	// Ending is since when the operation has had no use for the machine.
	Ending stamp `json:"ending,omitempty"`
}

func (p *planner) lend(m *machine, operation string) {
	m.fulfil()
	m.record.Loan = loan{Operation: operation}
	p.events.add(eventOperationStarted, false, operation, m.name)
}

// occupy keeps the machine for the entry in this pass.
func (p *planner) occupy(c *campaign, m *machine, reason string) {
	if m.record.Loan.Operation == "" {
		m.record.Loan.Operation = c.ID
	}
	m.operating, m.down = true, true
	m.drainRequested = m.record.Loan.External
	m.explain(reason, "for operation "+c.ID)
}

// recoverLoan restores what a stale pass wrote over, from the drain Job.
func (p *planner) recoverLoan(m *machine) {
	l := &m.record.Loan
	for _, j := range m.tasks(taskDrain) {
		undone := func(u *kube.Job) bool { return tryOf(u) > tryOf(j) && u.Complete() }
		if !p.spent(j) && !slices.ContainsFunc(m.tasks(taskUncordon), undone) {
			if id := j.Meta.Annotations[v1beta1.AnnotationOperation]; l.Operation == "" || (l.Ending != 0 && l.Operation != id) {
				*l = loan{Operation: id}
			}
			l.Drain = taskDrain
		}
	}
	if l.Operation != "" {
		m.down = true
	}
	// A plan is no longer in doubt once it is known what came of it.
	if id, ok := strings.CutPrefix(m.recalledPlan, planOperation); ok {
		ran := func(o Seen[unbounded.Operation]) bool {
			return entryOf(o.Object) == id && o.Object.Status.Phase != unbounded.PhaseFailed
		}
		if l.Operation == id || slices.ContainsFunc(m.operations, ran) {
			m.fulfil()
		}
	}
}

// drainForLoan reports whether the machine's Node has been drained.
func (p *planner) drainForLoan(m *machine) bool {
	l := &m.record.Loan
	switch p.Spec.DrainMode {
	case v1beta1.DrainModeExternal:
		l.External = true
		return p.drainExternally(m)
	case v1beta1.DrainModeJob:
		if l.Drain == "" {
			l.Drain = taskDrain
			if m.node != nil && m.node.Spec.Unschedulable {
				l.Drain = taskEmpty
			}
		}
		return p.runJob(m, l.Drain, l.Operation)
	case v1beta1.DrainModeNone:
	}
	return true
}

// giveBack ends the loans that no operation has a use for.
func (p *planner) giveBack() {
	for _, m := range p.machines {
		l := &m.record.Loan
		if !m.staying() || l.Operation == "" {
			continue
		}
		// A Node that is about to leave is not opened to pods first.
		if m.operating || (m.taken && l.Drain == taskDrain && len(m.tasks(taskUncordon)) == 0) {
			p.keepDrain(m)
			continue
		}
		m.record.Draining = 0
		if !p.restored(m) {
			if m.ready && m.kept() {
				m.explain(reasonUncordoning, "after operation "+l.Operation)
			}
			continue
		}
		for _, j := range m.jobs {
			delete(p.wanted, &j.Object.Meta)
		}
		p.events.add(eventOperationFinished, false, l.Operation, m.name)
		*l, p.findings.gaveBack = loan{}, true
		p.soon()
	}
}

// keepDrain keeps the last drain Job, by which any pass can tell that we
// cordoned the Node.
func (p *planner) keepDrain(m *machine) {
	if h := p.history(m, taskDrain, m.record.Loan.Operation); len(h.jobs) > 0 {
		p.wanted[&h.jobs[len(h.jobs)-1].Meta] = true
	}
}

// restored reports whether the Node is as the operation found it, and otherwise
// works toward that.
func (p *planner) restored(m *machine) bool {
	l := &m.record.Loan
	l.Ending = cmp.Or(l.Ending, stampOf(p.Now))

	// The Node stays drained while an operation may still strike it. That
	// includes one that the last pass asked for, and no cache shows yet.
	ran, running := false, false
	for _, seen := range m.operations {
		o := seen.Object
		ran = ran || (entryOf(o) == l.Operation && o.Status.Phase == unbounded.PhaseComplete)
		running = running || (entryOf(o) != "" && !o.Finished() && !o.Meta.Deleting())
	}
	c := p.campaign(l.Operation)
	known := ran || (c != nil && c.Work != "" && (c.Asked.has(m.seq) || !c.Pending.has(m.seq)))
	if running || (!known && !p.passed(l.Ending.plus(CacheLag))) {
		m.drainRequested = l.External
		p.keepDrain(m)
		return false
	}

	// Another pass may have had it uncordoned, and cleared the Jobs away.
	undone := m.node != nil && !m.node.Spec.Unschedulable && len(m.tasks(taskDrain)) == 0 && (ran || p.passed(l.Ending.plus(CacheLag)))
	if l.Drain == taskDrain && m.node != nil && !undone && !p.runJob(m, taskUncordon, l.Operation) {
		if len(p.history(m, taskUncordon, "").jobs) == 0 {
			p.keepDrain(m)
		}
		return false
	}
	// A signal that is left standing would pass for the next drain's.
	if l.External && m.Object.Meta.Flag(v1beta1.AnnotationDrained) {
		if p.passed(l.Ending.plus(externalPatience)) {
			p.findings.need(ReasonAwaitingExternalDrain, m.name)
		}
		return false
	}
	return true
}
