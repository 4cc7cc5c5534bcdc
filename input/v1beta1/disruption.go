package v1beta1

import (
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Disruption limits how and when working machines are taken away.
type Disruption struct {
	// MaxSurge is how far the pool may exceed its size while machines are
	// replaced or released: a number of machines, or a percentage rounded up.
	// Default: 1.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}%$`
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// MaxUnavailable is how far a rollout may take the pool below its size: a
	// number of machines, or a percentage rounded down. Default: 0.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}%$`
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// MinReady is how long a Node must have been ready before its machine
	// counts as ready. Default: 0s.
	// +optional
	MinReady Duration `json:"minReady,omitempty"`

	// MaxAge replaces each machine at a point in the last tenth of this age,
	// so that machines born together do not expire together. At least 1h.
	// Absent: never.
	// +optional
	MaxAge Duration `json:"maxAge,omitempty"`

	// Paused starts no rollout, rebalance, consolidation or operation. What
	// has started finishes; repair and scaling go on.
	// +optional
	Paused *bool `json:"paused,omitempty"`

	// Windows are the only times at which a rollout, rebalance, consolidation
	// or operation takes a machine. Absent or empty: any time.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// Rollout gives a rollout canaries, soaks, approvals and an order.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`

	// Drain says how a Node is emptied before its machine is taken.
	// +optional
	Drain *Drain `json:"drain,omitempty"`
}

// A Window is a recurring time in which disruption may start.
type Window struct {
	// Schedule gives the openings in five-field cron syntax, such as
	// "0 1 * * SUN".
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// Duration is how long each opening lasts. At least 1m.
	Duration Duration `json:"duration"`

	// TimeZone is an IANA zone name. Default: UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// Drain says how a Node is emptied.
type Drain struct {
	// Mode is Job (the default: a Job runs kubectl drain), External (something
	// else drains, then annotates the allocation as drained) or None.
	// +optional
	Mode DrainMode `json:"mode,omitempty"`

	// ForceAfter releases a leaving machine after this long although pods
	// remain. Absent: wait.
	// +optional
	ForceAfter Duration `json:"forceAfter,omitempty"`

	// MaxConcurrent is how many Nodes are drained at once, blocked ones included.
	// More than 100 counts as 100. Absent: a fifth of the pool's machines when the
	// first of these drains began, from 20 to 100, and a drain that has run for
	// three minutes makes way for another.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxConcurrent *int32 `json:"maxConcurrent,omitempty"`
}

// A DrainMode says who empties a Node.
// +kubebuilder:validation:Enum=Job;External;None
type DrainMode string

// Drain modes.
const (
	DrainModeJob      DrainMode = "Job"
	DrainModeExternal DrainMode = "External"
	DrainModeNone     DrainMode = "None"
)
