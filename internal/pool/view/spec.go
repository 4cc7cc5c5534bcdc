package view

import (
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// MaxMachines is the largest pool. Past it, Crossplane's pass over a pool and
// the response that it must accept both grow too large.
const MaxMachines = 1000

// MaxAllocations leaves the largest pool room to replace machines.
const MaxAllocations = MaxMachines + 100

// A Spec is a request that has been checked, with every default filled in.
type Spec struct {
	// Target is the size: a number of placement.Machines, or capacity.
	Target placement.Resources
	// Autoscaling, if set, chooses a size of at most Target.
	Autoscaling *Autoscaling `json:",omitempty"`
	Policy      placement.Policy
	// Template is what each new allocation carries, beside its offering.
	Template Template
	// MaxReplicas is the tighter of the limits, or nil.
	MaxReplicas *int
	// Grant is nil unless the pool is a tenant's.
	Grant *Grant `json:",omitempty"`
	// Lifetime is zero for none. Within is that of allOrNothing, and MinAge that of
	// consolidation, or zero.
	Lifetime time.Duration `json:",omitempty"`
	Within   time.Duration `json:",omitempty"`
	MinAge   time.Duration `json:",omitempty"`

	MaxSurge       Budget
	MaxUnavailable Budget
	MinReady       time.Duration
	// MaxAge is zero for never.
	MaxAge  time.Duration
	Paused  bool
	Windows []Window
	Rollout Rollout `json:",omitzero"`

	DrainMode v1beta1.DrainMode
	// ForceAfter is nil to wait for ever.
	ForceAfter *time.Duration
	DrainJob   v1beta1.DrainJob
	// MaxDrains is zero for the default.
	MaxDrains int `json:",omitempty"`

	ReadyTimeout time.Duration
	Unhealthy    []Unhealthy
	RebootFirst  bool
	MaxUnhealthy Budget

	Operations     []Operation
	DeletionPolicy v1beta1.DeletionPolicy
}

// A Template is the part of an allocation's spec that no offering decides.
type Template struct {
	Resources unbounded.Quantities
	Node      unbounded.NodeTemplate
}

// A Budget is a number of machines or a percentage.
type Budget struct {
	Value   int
	Percent bool
}

// Unhealthy is a Node condition that calls for repair once it has lasted For.
type Unhealthy struct {
	Type, Status string
	For          time.Duration
}

// An Operation is one entry of the request's operations.
type Operation struct {
	ID, Kind      string
	Parameters    map[string]string
	Query         query.Labels
	Drain         bool
	MaxConcurrent int
	Timeout       time.Duration
	Pause         time.Duration `json:",omitempty"`
	Attempt       int
	// Refusal says why the entry cannot run. It stops no other entry.
	Refusal string
}

// DefaultOperationTimeout is for an entry that gives none, or whose own is not known.
const DefaultOperationTimeout = 30 * time.Minute

// Autoscaling is how a pool chooses its number of machines.
type Autoscaling struct {
	Min, Max  int
	Schedules []Schedule
	// Pods is set if it follows them. Without that, ScaleDownAfter is only how long it keeps what it had at first.
	Pods               bool
	Headroom, Priority int
	ScaleDownAfter     time.Duration
}

// A Schedule raises the fewest machines while it is open.
type Schedule struct {
	Window
	Min int
}

// FollowsPods reports whether pods decide the size.
func (s *Spec) FollowsPods() bool { return s.Autoscaling != nil && s.Autoscaling.Pods }

// A Rollout is how the replacement of outdated machines is paced.
type Rollout struct {
	Steps        []Step
	By, Approved string
	// Refusal says why it cannot be read. No voluntary disruption starts then.
	Refusal string
}

// Paced reports whether the request asks for anything but the fastest rollout.
func (r *Rollout) Paced() bool { return len(r.Steps) > 0 || r.By != "" || r.Refusal != "" }

// A Step is a number of new machines, and what a rollout waits for then.
type Step struct {
	Machines Budget
	Soak     time.Duration
	Approval bool
}

// A Grant is how many machines a tenant lets a pool make up its size with, and how many more it may hold.
type Grant struct {
	Machines, Surge int
	// Short is set if the pool's request asks for more.
	Short bool
}

// Unswapped is the topology key between whose values no machine is swapped, or "". A pod may be
// tied to its zone, and would have a machine bought there again.
func (s *Spec) Unswapped() string {
	if s.FollowsPods() {
		return unbounded.LabelZone
	}
	return ""
}
