package pool

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/text"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// DefaultOperationTimeout is for an entry that gives none, or whose own is not known.
const DefaultOperationTimeout = 30 * time.Minute

// entryOf returns the id of the entry that an operation serves, or "" for a
// repair's.
func entryOf(o *unbounded.Operation) string { return o.Meta.Annotations[v1beta1.AnnotationOperation] }

func roundOf(o *unbounded.Operation) int { return number(&o.Meta, v1beta1.AnnotationTry) }

func completedAt(o *unbounded.Operation) time.Time {
	if o.Status.CompletedAt.IsZero() {
		return o.Meta.CreationTimestamp
	}
	return o.Status.CompletedAt
}

// checkOperations counts a machine as down while any operation may take it
// down, whatever has become of the reason for that operation.
func (p *planner) checkOperations(m *machine) {
	for _, seen := range m.operations {
		o := seen.Object
		if !o.Meta.Deleting() && (!o.Finished() || (o.Status.Phase == unbounded.PhaseComplete && !p.shown(m, o))) {
			m.down = true
		}
	}
}

// shown reports whether the Node would by now show what a completed operation
// did to it. Until then, Ready may be left over from before.
func (p *planner) shown(m *machine, o *unbounded.Operation) bool {
	if m.node != nil && m.node.Status.Conditions.Get(kube.ConditionReady).LastTransitionTime.After(o.Meta.CreationTimestamp) {
		return true
	}
	return p.passed(completedAt(o).Add(CacheLag))
}

// continueOperations moves each machine that an operation has taken as far as
// its Jobs and MachineOperations show that it has come. Reading progress from
// them, and not only from memory, is what lets a stale pass catch up.
func (p *planner) continueOperations() {
	p.openCampaigns()
	for _, m := range p.where((*machine).staying) {
		p.recoverLoan(m)
	}
	for _, c := range p.campaigns {
		p.catchUp(c)
		// Outcomes first: a failure must stop the machines still being drained.
		var unstarted []*machine
		for _, m := range p.machines {
			if c.Pending.has(m.seq) && !p.watchRun(c, m) {
				unstarted = append(unstarted, m)
			}
			if c.Recovering.has(m.seq) {
				p.watchRecovery(c, m)
			}
		}
		for _, m := range unstarted {
			switch loan := m.record.Loan; {
			case loan.Operation != c.ID:
				if c.live() && m.node != nil && m.record.Joined && !c.entry.Query.Matches(m.node.Meta.Labels) {
					c.Pending.remove(m.seq)
					c.Skipped.add(m.seq)
				}
			case c.active() && loan.Ending == 0 && !p.empty() && m.overdue == "":
				p.prepare(c, m)
			}
		}
	}
}

// catchUp forgets machines that have left, and follows a resumption that
// memory has missed.
func (p *planner) catchUp(c *campaign) {
	for _, seq := range slices.Concat(c.Asked, c.Recovering) {
		// The operation may have killed it, and would go on to kill the next.
		if m := p.bySeq[seq]; m != nil && m.leaving.unplanned() && c.live() {
			p.fail(c, m, c.entry.Attempt, "the machine was lost ("+string(m.leaving)+") before it was ready again")
		}
	}
	gone := func(seq int) bool { return p.bySeq[seq] == nil || !p.bySeq[seq].staying() }
	c.Pending = slices.DeleteFunc(c.Pending, gone)
	c.Asked = slices.DeleteFunc(c.Asked, gone)
	c.Recovering = slices.DeleteFunc(c.Recovering, gone)
	c.Skipped = slices.DeleteFunc(c.Skipped, gone)
	for _, seen := range p.Operations {
		if o := seen.Object; entryOf(o) == c.ID && roundOf(o) > c.Round {
			c.resume(roundOf(o), number(&o.Meta, v1beta1.AnnotationAttempt), p.Now)
		}
	}
}

// operation returns the MachineOperation that counts for the entry. One that
// failed before the entry was resumed does not.
func (c *campaign) operation(m *machine) (latest Seen[unbounded.Operation]) {
	for _, seen := range m.operations {
		o := seen.Object
		switch {
		case entryOf(o) != c.ID:
		case o.Status.Phase == unbounded.PhaseComplete:
			return seen
		case o.Status.Phase == unbounded.PhaseFailed && roundOf(o) < c.Round:
		case latest.Object == nil || roundOf(o) > roundOf(latest.Object):
			latest = seen
		}
	}
	return latest
}

// watchRun follows the machine's MachineOperation, and reports whether it has
// one.
func (p *planner) watchRun(c *campaign, m *machine) bool {
	seen := c.operation(m)
	o := seen.Object
	if o == nil {
		if c.Asked.has(m.seq) && c.live() {
			p.fail(c, m, c.entry.Attempt, "its MachineOperation was deleted before it finished")
		}
		return c.Asked.has(m.seq)
	}
	if seen.Listed && roundOf(o) == c.Round {
		c.Asked.add(m.seq)
	}
	attempt := number(&o.Meta, v1beta1.AnnotationAttempt)
	switch {
	case o.Status.Phase == unbounded.PhaseComplete:
		c.Pending.remove(m.seq)
		c.Asked.remove(m.seq)
		c.Recovering.add(m.seq)
	case o.Status.Phase == unbounded.PhaseFailed:
		p.fail(c, m, attempt, cmp.Or(o.Status.Message, "the operation failed"))
		// It stays for the user to read.
		p.wanted[&o.Meta] = c.live()
	case !o.PickedUp() && (!c.live() || roundOf(o) < c.Round):
		// It has not started, and so can still be called off.
	case !p.overtime(c, stampOf(o.Meta.CreationTimestamp)):
		p.wanted[&o.Meta] = true
		p.occupy(c, m, reasonRunning)
		m.exposed = true
	case o.PickedUp():
		p.fail(c, m, attempt, "the operation did not finish within its timeout")
		// Should it finish after all, it must not be repeated.
		p.wanted[&o.Meta] = c.live()
	default:
		p.fail(c, m, attempt, "nothing picked up the operation within its timeout")
	}
	return true
}

func (p *planner) overtime(c *campaign, started stamp) bool {
	return p.passed(max(started, c.Resumed).plus(c.timeout()))
}

// watchRecovery waits for the machine to be ready after its operation.
func (p *planner) watchRecovery(c *campaign, m *machine) {
	// Stale memory may find the loan over. The timeout must not then start afresh.
	o, started, attempt := c.operation(m).Object, cmp.Or(m.record.Loan.Started, m.downSince(), stampOf(p.Now)), c.Attempt
	if o != nil {
		started = stampOf(o.Meta.CreationTimestamp)
	}
	if c.live() {
		attempt = c.entry.Attempt
	}
	switch {
	case m.ready && (o == nil || p.shown(m, o)):
		c.Completed++
	case m.ready || m.reason == reasonMinReady || !p.overtime(c, started):
		p.occupy(c, m, reasonRecovering)
		m.exposed, m.record.Loan.Started = true, started
		return
	default:
		p.fail(c, m, attempt, "the Node was not ready again within the timeout")
	}
	c.Recovering.remove(m.seq)
}

func (p *planner) fail(c *campaign, m *machine, attempt int, message string) {
	if c.Failure == nil {
		c.Failure = &failure{Attempt: max(attempt, c.Attempt), Machine: m.name, Message: text.Clip(message, maxDetail/2)}
		p.events.add(eventOperationFailed, true, c.ID+": "+c.Failure.Message, m.name)
	}
}

// prepare drains the machine if the entry asks for that, and then asks for its
// MachineOperation.
func (p *planner) prepare(c *campaign, m *machine) {
	p.occupy(c, m, reasonDraining)
	if c.entry.Drain && !p.drainForLoan(m) {
		return
	}
	p.occupy(c, m, reasonRunning)
	round := strconv.Itoa(c.Round)
	p.plan.Operations = append(p.plan.Operations, unbounded.Operation{
		Meta: unbounded.Meta{
			Name:   m.name + "-op-" + digest(8, c.ID, round),
			Labels: p.labels(m.seq),
			Annotations: map[string]string{
				v1beta1.AnnotationOperation: c.ID,
				v1beta1.AnnotationAttempt:   strconv.Itoa(c.entry.Attempt),
				v1beta1.AnnotationTry:       round,
			},
		},
		Spec: unbounded.OperationSpec{MachineRef: m.Object.Status.MachineRef.Name, OperationKind: c.entry.Kind, Parameters: c.entry.Parameters},
	})
	p.soon()
}

// startOperations takes more machines, as far as each entry's budget allows.
func (p *planner) startOperations() {
	defer p.closeCampaigns()
	if !p.gate.open() || p.findings.shrinking {
		return
	}
	runs := p.runs()
	for _, c := range p.campaigns {
		if !c.active() || len(c.Pending) == 0 {
			continue
		}
		available, floor := p.sum((*machine).available), p.floor(Budget{Value: c.entry.MaxConcurrent})
		down := len(p.where(func(m *machine) bool { return m.kept() && m.record.Joined && !m.available() }))
		for _, m := range p.machines {
			eligible := c.Pending.has(m.seq) && m.available() && !m.protected() && m.Object.Status.MachineRef.Name != ""
			if !eligible || runs >= maxRuns || down >= c.entry.MaxConcurrent || !spares(available, m, floor) || c.operation(m).Object != nil {
				continue
			}
			available, down, runs = shift(available, m.offer.Allocatable, -1), down+1, runs+1
			if p.intend(m, planOperation+c.ID) {
				p.lend(m, c.ID)
				p.prepare(c, m)
			}
		}
	}
}
