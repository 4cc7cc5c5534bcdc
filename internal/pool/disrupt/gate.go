package disrupt

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Gate says whether voluntary disruption may start, and if not, why.
type Gate struct {
	Refusal reason.Refusal
	// Next is the next opening, while every window is shut.
	Next time.Time
	// Err is what is wrong with the window of that index, for InvalidWindow, or with the rollout.
	Window int
	Err    error
}

// Open reports whether voluntary disruption may start.
func (g Gate) Open() bool { return g.Refusal == reason.Granted }

func checkGate(v *view.View, log *reason.Log) Gate {
	if refusal := v.Spec.Rollout.Refusal; refusal != "" {
		return Gate{Refusal: reason.InvalidRollout, Err: errors.New(refusal)}
	}
	if by, sold := v.Spec.Rollout.By, v.Catalog.Candidates; by != "" && len(sold) > 0 && !slices.ContainsFunc(sold, func(o *placement.Offer) bool { return o.Domain(by) != "" }) {
		return Gate{Refusal: reason.InvalidRollout, Err: fmt.Errorf("disruption.rollout.by: no offering has the label %s", by)}
	}
	open := len(v.Spec.Windows) == 0
	var next time.Time
	for i, w := range v.Spec.Windows {
		opens, err := w.Opening(v.Now)
		switch {
		case err != nil:
			return Gate{Refusal: reason.InvalidWindow, Window: i, Err: err}
		case log.Passed(opens):
			open = true
			log.Passed(opens.Add(w.Duration))
		case next.IsZero() || opens.Before(next):
			next = opens
		}
	}
	var g Gate
	if !open {
		g = Gate{Refusal: reason.OutsideWindow, Next: next}
	}
	if v.Spec.Paused {
		g.Refusal = reason.Paused
	}
	return g
}
