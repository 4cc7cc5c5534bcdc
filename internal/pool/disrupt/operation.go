package disrupt

import (
	"cmp"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
)

// An Entry is an entry of operations that has machines yet to take.
type Entry struct {
	ID            string
	MaxConcurrent int
	// Pending are those machines. Tried are the ones among them that have a
	// MachineOperation of the entry's already, and so must get no other.
	Pending, Tried stored.SeqSet
}

// A Start gives a machine to an entry of operations.
type Start struct {
	Entry string
	Seq   int
}

func (e Entry) proposal(m *machine.Machine) proposal {
	return proposal{machine: m, plan: stored.PlanOperation(e.ID), limit: concurrent, maxConcurrent: e.MaxConcurrent}
}

// operations proposes each entry's machines in turn.
func operations(fleet machine.Fleet, entries []Entry) (all []proposal) {
	for _, e := range entries {
		for _, seq := range e.Pending {
			if m := fleet.Find(seq); !e.Tried.Has(seq) && m.Object.Status.MachineRef.Name != "" {
				all = append(all, e.proposal(m))
			}
		}
	}
	return all
}

// waiting returns each entry's most telling refusal, once all have had their turn.
func waiting(a *arbiter, entries []Entry) map[string]reason.Refusal {
	refusals := make(map[string]reason.Refusal, len(entries))
	for _, e := range entries {
		for _, seq := range e.Pending {
			m := a.fleet.Find(seq)
			p := e.proposal(m)
			refusal := cmp.Or(a.refusal(p), reason.BudgetSpent)
			if m.Verdict.Proposed == p.plan {
				refusal = reason.Unconfirmed
			}
			refusals[e.ID] = max(refusals[e.ID], refusal)
		}
	}
	return refusals
}
