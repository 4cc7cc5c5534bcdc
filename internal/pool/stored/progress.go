package stored

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/view"
)

// PhaseRefused is that of an entry in the status which memory need not know.
const PhaseRefused = "Refused"

// Progress is what memory holds of one entry of operations.
type Progress struct {
	ID string `json:"id"`
	// Work identifies the kind and parameters. It is empty if the entry's
	// progress was lost, so that it must not run at all.
	Work string `json:"work,omitempty"`
	// Pending are the machines on which the operation has not completed. Asked
	// are those of them whose MachineOperation of this round has been seen.
	Pending SeqSet `json:"pending,omitempty"`
	Asked   SeqSet `json:"asked,omitempty"`
	// Recovering are the machines on which it has, and that are not yet ready.
	Recovering SeqSet `json:"recovering,omitempty"`
	Completed  int    `json:"completed,omitempty"`
	// Finished is when the last machine was, for as long as the pause after it lasts.
	Finished Stamp `json:"finished,omitempty"`
	// Younger is the first machine that is too young for the entry.
	Younger *int `json:"younger,omitempty"`
	// Skipped are the machines that did not match the query that Query identifies.
	Skipped SeqSet `json:"skipped,omitempty"`
	Query   string `json:"query,omitempty"`
	// Timeout is the entry's, in seconds, for runs that outlive the entry.
	Timeout int64 `json:"timeout,omitempty"`

	// Round counts resumptions, and is part of each MachineOperation's name.
	// The attempt is not, since raising it mid-run would run that machine twice.
	Round   int      `json:"round,omitempty"`
	Attempt int      `json:"attempt,omitempty"`
	Resumed Stamp    `json:"resumed,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// A Failure stops an entry until its attempt is raised above this one.
type Failure struct {
	Attempt int    `json:"attempt,omitempty"`
	Machine string `json:"machine"`
	// Message is kept as text, since it is mostly an agent's or a provider's.
	Message string `json:"message"`
}

// Clone returns progress that can be changed.
func (p Progress) Clone() Progress {
	p.Pending, p.Asked = slices.Clone(p.Pending), slices.Clone(p.Asked)
	p.Recovering, p.Skipped = slices.Clone(p.Recovering), slices.Clone(p.Skipped)
	return p
}

// WorkOf returns the Work of an entry.
func WorkOf(o *view.Operation) string {
	if len(o.Parameters) == 0 {
		return digest(8, o.Kind)
	}
	return digest(8, o.Kind, marshal(o.Parameters))
}

// QueryOf returns the Query of an entry.
func QueryOf(o *view.Operation) string { return digest(8, marshal(o.Query)) }
