package disrupt

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Stale view: all of this file. It keeps two passes that cannot see each other's
// work from spending one budget twice.
//
// A disruption is first written as a plan, and starts only when a later pass has
// read that back and wants it too. Whichever pass comes after the one that acts
// sees at least the plan. If it wants something else, it does not know whether
// the plan was acted on, and so plans nothing until it would.

// grant starts a disruption that has been read back, and otherwise proposes it.
// Either way the machine counts as down for the rest of this pass's decisions.
func (a *arbiter) grant(p proposal) reason.Refusal {
	m, v := p.machine, &p.machine.Verdict
	if !p.harmless {
		v.Down, v.Taken = true, v.Taken || p.plan.Leaves()
		// A plan that was withdrawn is not taken up again at once: other passes may
		// have acted on what was wanted meanwhile.
		if same := v.Planned == p.plan || (p.plan.Leaves() && v.Planned.Leaves()); !same || v.Withdrawn != 0 {
			v.Proposed, v.Detail, v.Refusal = p.plan, p.detail, reason.Unconfirmed
			return reason.Unconfirmed
		}
	}
	if p.plan.Leaves() {
		v.Leaving = reason.Cause(p.plan)
		a.log.Leaving(m.Name, v.Leaving, p.detail)
	} else {
		fulfil(m)
	}
	return reason.Granted
}

// fulfil forgets the machine's plan, now that its record says the same.
func fulfil(m *machine.Machine) { m.Verdict.Planned, m.Verdict.Plan = "", "" }

// commit writes down the new plans, unless an earlier one has been withdrawn.
func (a *arbiter) commit() {
	withdrawn := false
	for _, m := range a.fleet {
		v := &m.Verdict
		if !m.Staying() || v.Planned == "" || v.Plan != "" {
			v.Withdrawn = 0
			continue
		}
		if v.Withdrawn = cmp.Or(v.Withdrawn, stored.StampOf(a.Now)); a.log.Passed(v.Withdrawn.Plus(view.CacheLag)) {
			v.Withdrawn = 0
			continue
		}
		v.Plan, withdrawn = v.Planned, true
	}
	if withdrawn {
		return
	}
	for _, m := range a.fleet {
		if m.Verdict.Proposed != "" {
			m.Verdict.Plan = m.Verdict.Proposed
			a.log.Soon()
		}
	}
}
