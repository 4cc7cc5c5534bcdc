package preview

import (
	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
)

// A Summary is a report in figures.
type Summary struct {
	Pool string `json:"pool"`
	// Changes is set if anything is launched, released or run.
	Changes  bool `json:"changes"`
	Launched int  `json:"launched"`
	Released int  `json:"released"`
	// Replaced counts the released machines whose place a launched one takes. It is part of both.
	Replaced   int     `json:"replaced"`
	Operations int     `json:"operations"`
	Before     Figures `json:"before"`
	After      Figures `json:"after"`
	// Rollout has each soak on the way, and then where a rollout that does not finish would stand.
	Rollout []v1beta1.RolloutStatus `json:"rollout,omitempty"`
	// Conditions are those that call for attention in the end.
	Conditions []Remark `json:"conditions,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	// Warnings are on what is probably not meant.
	Warnings []string `json:"warnings,omitempty"`
}

// Figures are the machines that cost money at one time.
type Figures struct {
	Machines int `json:"machines"`
	// HourlyCost has a sum for each currency.
	HourlyCost []v1beta1.Money `json:"hourlyCost"`
	Unpriced   int             `json:"unpricedMachines,omitempty"`
}

// A Remark is a condition.
type Remark struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Summary sums the report up.
func (r *Report) Summary() Summary {
	s := Summary{
		Pool: r.Pool, Launched: len(r.Launched), Released: len(r.Released), Operations: r.OperationsRun,
		Before: r.Before.figures(), After: r.After.figures(), Notes: r.Notes, Warnings: r.Warnings, Rollout: r.Rollout,
	}
	s.Changes = s.Launched+s.Released+s.Operations > 0
	for _, m := range r.Released {
		if m.Cause != string(reason.ScaleDown) && m.Cause != string(reason.GivenBack) && s.Replaced < s.Launched {
			s.Replaced++
		}
	}
	for _, c := range r.Conditions {
		if noteworthy(c) {
			s.Conditions = append(s.Conditions, remark(c))
		}
	}
	return s
}

func remark(c crossplane.Condition) Remark {
	return Remark{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message}
}

func (t Total) figures() Figures {
	f := Figures{Machines: t.Machines, HourlyCost: []v1beta1.Money{}, Unpriced: t.Unpriced}
	for _, sum := range t.HourlyCost {
		f.HourlyCost = append(f.HourlyCost, v1beta1.Money{Amount: sum.AmountString(), Currency: sum.Currency})
	}
	return f
}
