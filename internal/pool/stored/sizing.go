package stored

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// A Life is how far a pool is through its lifetime.
type Life struct {
	Since Stamp `json:"since"`
	// Warned and Ended are the expiry that each event was last given for.
	Warned Stamp `json:"warned,omitempty"`
	Ended  Stamp `json:"ended,omitempty"`
}

// Growth is what a pool with allOrNothing remembers.
type Growth struct {
	// Reached is the size that it has had, and that it keeps up one machine at a time.
	Reached placement.Resources `json:"reached"`
	// Attempt is nil while it is not growing.
	Attempt  *Attempt  `json:"attempt,omitempty"`
	Setbacks []Setback `json:"setbacks,omitempty"`
	// Asked is the AskedOf the request that met the setbacks.
	Asked string `json:"asked,omitempty"`
}

// An Attempt is one try at the whole of a growth.
type Attempt struct {
	// From is the first of its machines, and To the size that it is for.
	From int                 `json:"from"`
	To   placement.Resources `json:"to"`
	// Since is when its time began to run. It is zero while it has no machine.
	Since Stamp `json:"since,omitempty"`
	// Failed is set while it is being given back.
	Failed bool `json:"failed,omitempty"`
}

// A Setback counts the attempts that were given back in one home, which is empty for a
// pool that is not colocated. No other is made there before Until.
type Setback struct {
	Home  string `json:"key,omitempty"`
	Count int    `json:"count"`
	Until Stamp  `json:"until"`
}

// AskedOf identifies what a growth asks of the cloud.
func AskedOf(v *view.View) string {
	return digest(8, marshal(v.Spec.Target), marshal(v.Spec.Policy), marshal(v.Spec.Template), v.Spec.Within.String())
}

// Clone returns growth that can be changed, and a new one for nil.
func (g *Growth) Clone() *Growth {
	if g == nil {
		return &Growth{}
	}
	c := *g
	if c.Setbacks = slices.Clone(g.Setbacks); g.Attempt != nil {
		c.Attempt = new(*g.Attempt)
	}
	return &c
}

// Scaling is what autoscaling has chosen.
type Scaling struct {
	// Size is the number of machines that the pool keeps. Without Pods, that is only until Since
	// and scaleDownAfter, when it began with so many.
	Size  int   `json:"size"`
	Pods  bool  `json:"pods,omitempty"`
	Since Stamp `json:"since,omitempty"`
	// Unneeded has, by machine, the first of the summaries that have all listed it as removable.
	Unneeded map[string]Stamp `json:"unneeded,omitempty"`
	// Unwanted is the same for the part of Size that has no machine, and that no pod calls for.
	Unwanted Stamp `json:"unwanted,omitempty"`
	// Zones has how many of the machines from Next on must be in each, by the last fresh summary.
	Zones map[string]int `json:"zones,omitempty"`
	Next  int            `json:"next,omitempty"`
}
