package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Autoscaling has a pool choose its number of machines.
type Autoscaling struct {
	// MinReplicas is the fewest. Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReplicas *int32 `json:"minReplicas,omitempty"`

	// MaxReplicas is the most, whatever the schedules and the pods call for.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +required
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// Schedules raise minReplicas at recurring times.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Schedules []Schedule `json:"schedules,omitempty"`

	// Pods has the pool follow pods. It needs the workload controller.
	// +optional
	Pods *PodScaling `json:"pods,omitempty"`
}

// A Schedule raises minReplicas for a recurring time.
type Schedule struct {
	Window `json:",inline"`

	// MinReplicas is the fewest machines meanwhile.
	// +kubebuilder:validation:Minimum=0
	// +required
	MinReplicas *int32 `json:"minReplicas,omitempty"`
}

// PodScaling has a pool follow pods.
type PodScaling struct {
	// Headroom is how many machines' worth of free room to keep. Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Headroom *int32 `json:"headroom,omitempty"`

	// ScaleDownAfter is how long a machine must be unneeded before it is given
	// up. Default: 10m.
	// +optional
	ScaleDownAfter Duration `json:"scaleDownAfter,omitempty"`

	// Priority decides among the pools that fit a pod: the highest grows.
	// Default: 0.
	// +optional
	Priority int32 `json:"priority,omitempty"`
}

// A MachineDemand carries what the workload controller sees of one pool's
// pods. Every pool composes one where this kind is installed.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="NEEDED",type=string,JSONPath=`.status.needed[*].machines`
// +kubebuilder:printcolumn:name="UNHELPED",type=integer,JSONPath=`.status.unhelped.count`
// +kubebuilder:printcolumn:name="OBSERVED",type=date,JSONPath=`.status.observedAt`
type MachineDemand struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the pool's.
	Spec MachineDemandSpec `json:"spec"`

	// Status is the workload controller's summary.
	// +optional
	Status MachineDemandStatus `json:"status,omitempty"`
}

// MachineDemandSpec is what a pool tells the workload controller.
type MachineDemandSpec struct {
	// Pool is the value of the label that its Nodes carry.
	Pool string `json:"pool"`

	// Growth is absent unless the pool follows pods.
	// +optional
	Growth *Growth `json:"growth,omitempty"`
}

// Growth says what more a pool can have.
type Growth struct {
	// Headroom is the pool's.
	// +optional
	Headroom int32 `json:"headroom,omitempty"`

	// Priority is the pool's.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// Allocatable is the least of each resource that a new machine may have.
	// +optional
	Allocatable map[string]string `json:"allocatable,omitempty"`

	// Labels are those that every new Node has.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Taints are those of every new Node.
	// +optional
	Taints []Taint `json:"taints,omitempty"`

	// Zones are those in which it may buy.
	// +optional
	Zones []string `json:"zones,omitempty"`

	// SoldOut are those of them in which every offering has just failed.
	// +optional
	SoldOut []string `json:"soldOut,omitempty"`

	// Room is how many more machines it can get now.
	Room int32 `json:"room"`

	// Next is the number of its next machine.
	Next int32 `json:"next"`

	// Arriving are its machines that are on their way.
	// +optional
	Arriving []Arrivals `json:"arriving,omitempty"`
}

// Arrivals are the machines on their way to one zone.
type Arrivals struct {
	// Zone is absent for machines that have none.
	// +optional
	Zone string `json:"zone,omitempty"`

	// Machines are their numbers.
	Machines []int32 `json:"machines"`
}

// MachineDemandStatus is the workload controller's summary.
type MachineDemandStatus struct {
	// ObservedAt is when it was made, in RFC 3339.
	// +optional
	ObservedAt string `json:"observedAt,omitempty"`

	// Next repeats the spec's: it counts the machines before that one. Absent:
	// those that were launched by observedAt.
	// +optional
	Next *int32 `json:"next,omitempty"`

	// Needed are more machines, beyond those on their way.
	// +optional
	Needed []Need `json:"needed,omitempty"`

	// Removable are Nodes whose pods, all together, fit on the rest. The
	// emptiest comes first.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Removable []string `json:"removable,omitempty"`

	// Protected are the Nodes that hold a pod which must not be disrupted.
	// +optional
	Protected []string `json:"protected,omitempty"`

	// Unhelped are the pods that new machines did not help.
	// +optional
	Unhelped *Unhelped `json:"unhelped,omitempty"`
}

// A Need is a number of machines.
type Need struct {
	// Machines is how many.
	Machines int32 `json:"machines"`

	// Zone is where they must be. Absent: anywhere.
	// +optional
	Zone string `json:"zone,omitempty"`
}

// Unhelped are the pods that new machines did not help.
type Unhelped struct {
	// Count is how many.
	Count int32 `json:"count"`

	// Pods are the namespaces and names of a few.
	// +optional
	Pods []string `json:"pods,omitempty"`
}
