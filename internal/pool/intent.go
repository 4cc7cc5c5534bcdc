package pool

import (
	"strings"
)

// Plans that take a machine down without removing it. Any other plan is the
// Cause for which the machine is to leave.
const (
	planReboot    = "Reboot"
	planOperation = "Operation/"
)

func plansToLeave(plan string) bool { return Cause(plan).known() }

// intend reports whether a disruption may start now: it was planned by an
// earlier pass, and this pass has read that back and wants it too. Either way
// the machine counts as down for the rest of this pass's decisions.
//
// The wait is what keeps two passes that cannot see each other's work from
// spending one budget twice. Whichever pass comes after the one that acts sees
// at least the plan. If it wants something else, it does not know whether the
// plan was acted on, and settleIntents makes it wait until it would.
// A plan that has been in doubt is not taken up again before then: other passes
// may have acted on what was wanted meanwhile.
func (p *planner) intend(m *machine, plan string) bool {
	m.down = true
	same := m.recalledPlan == plan || (plansToLeave(plan) && plansToLeave(m.recalledPlan))
	if same && m.record.Doubt == 0 {
		m.plan = plan
		return true
	}
	m.wish = plan
	return false
}

// fulfil forgets the machine's plan, now that its record says the same.
func (m *machine) fulfil() { m.recalledPlan, m.plan = "", "" }

// retire wants the machine gone.
func (p *planner) retire(m *machine, cause Cause, detail string) {
	m.taken = true
	if p.intend(m, string(cause)) {
		p.depart(m, cause, detail)
		return
	}
	m.explain(string(cause), strings.TrimSuffix("about to leave: "+detail, ": "))
}

// depart is the decision to leave. It is final.
func (p *planner) depart(m *machine, cause Cause, detail string) {
	m.leaving = cause
	p.events.add(eventLeaving, cause.unplanned(), strings.TrimSuffix(string(cause)+": "+detail, ": "), m.name)
}

// settleIntents writes down new plans, unless an earlier one is in doubt.
func (p *planner) settleIntents() {
	inDoubt := false
	for _, m := range p.machines {
		if !m.staying() {
			m.plan = ""
		}
		if !m.staying() || m.recalledPlan == "" || m.plan != "" {
			m.record.Doubt = 0
			continue
		}
		if m.record.Doubt == 0 {
			m.record.Doubt = stampOf(p.Now)
		}
		if p.passed(m.record.Doubt.plus(CacheLag)) {
			m.record.Doubt = 0
			continue
		}
		m.plan, inDoubt = m.recalledPlan, true
		m.explain(reasonPlanWithdrawn, "")
	}
	if inDoubt {
		return
	}
	for _, m := range p.machines {
		if m.wish != "" {
			m.plan = m.wish
			p.soon()
		}
	}
}
