package v1beta1

import "k8s.io/apimachinery/pkg/util/intstr"

// Rollout paces the replacement of outdated machines.
type Rollout struct {
	// Steps stop a rollout at rising numbers of new machines. After the last,
	// the rest follow.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Steps []RolloutStep `json:"steps,omitempty"`

	// By is a key as a spread's. The rollout finishes one of its values before
	// it touches the next, in alphabetical order.
	// +optional
	By string `json:"by,omitempty"`

	// Approved is the token in status.rollout.gate. It opens that gate of that
	// rollout, and no other.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Approved string `json:"approved,omitempty"`
}

// A RolloutStep is a number of new machines, and what to wait for then.
type RolloutStep struct {
	// Machines is how many the rollout has brought up to date in all: a number,
	// or a percentage of the size at its start, rounded up.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}%$`
	// +required
	Machines *intstr.IntOrString `json:"machines,omitempty"`

	// Soak is how long they must then stay healthy. Default: 0s.
	// +optional
	Soak Duration `json:"soak,omitempty"`

	// Approval waits, after the soak, for the gate's token in approved.
	// +optional
	Approval bool `json:"approval,omitempty"`
}

// RolloutStatus says where a rollout stands.
type RolloutStatus struct {
	// Step counts from 1. It is absent after the last.
	// +optional
	Step int32 `json:"step,omitempty"`

	// WaitingFor is Machines, Soak or Approval.
	WaitingFor string `json:"waitingFor"`

	// Until is when the soak ends, in RFC 3339.
	// +optional
	Until string `json:"until,omitempty"`

	// Gate is the token that approves this step, or lifts this halt.
	// +optional
	Gate string `json:"gate,omitempty"`

	// Domain is the value of by that is being replaced.
	// +optional
	Domain string `json:"domain,omitempty"`
}

// What a rollout waits for.
const (
	WaitingForMachines = "Machines"
	WaitingForSoak     = "Soak"
	WaitingForApproval = "Approval"
)
