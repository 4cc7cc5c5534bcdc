package v1beta1

import (
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Repair says when a machine counts as broken and what is done about it.
type Repair struct {
	// ReadyTimeout is how long a machine may take from launch until it is
	// first ready. Default: 20m.
	// +optional
	ReadyTimeout Duration `json:"readyTimeout,omitempty"`

	// Conditions of a Node that call for repair. Default: Ready is False or
	// Unknown for 10m. An empty list turns repair off.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Conditions []UnhealthyCondition `json:"conditions,omitempty"`

	// RebootFirst tries one HostHardReboot before replacing. Default: true.
	// +optional
	RebootFirst *bool `json:"rebootFirst,omitempty"`

	// MaxUnhealthy is how many machines may be unhealthy before repair slows
	// to one at a time: a number, or a percentage rounded up. Default: 20%.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,3}%$`
	// +optional
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}

// An UnhealthyCondition is a Node condition that calls for repair.
type UnhealthyCondition struct {
	// Type of the Node condition.
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type"`

	// Status that is unhealthy.
	// +kubebuilder:validation:Enum="True";"False";Unknown
	Status string `json:"status"`

	// For is how long it is tolerated, from when the function first sees it.
	For Duration `json:"for"`
}
