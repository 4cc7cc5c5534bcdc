package view

import (
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// SummaryLife is how long a summary is believed: the minute between two, a lag, and a margin.
const SummaryLife = 3 * time.Minute

// A Demand is the pool's MachineDemand.
type Demand struct {
	Spec   v1beta1.MachineDemandSpec   `json:"spec"`
	Status v1beta1.MachineDemandStatus `json:"status"`
}

// Summary returns the workload controller's, if that is fresh, and when the last was made, if ever.
func (v *View) Summary() (_ *v1beta1.MachineDemandStatus, observed time.Time) {
	if v.Demand == nil {
		return nil, observed
	}
	observed, _ = time.Parse(time.RFC3339, v.Demand.Status.ObservedAt)
	if v.Now.Sub(observed) > SummaryLife || observed.Sub(v.Now) > CacheLag {
		return nil, observed
	}
	return &v.Demand.Status, observed
}
