package v1beta1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A MachinePool keeps a number of machines, or an amount of capacity, running
// on any cloud that Unbounded can reach. The shipped XRD serves it as
// machines.fn.crossplane.io/v1alpha1.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="CURRENT",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="AVAILABLE",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name="COST/H",type=string,JSONPath=`.status.hourlyCost.amount`
// +kubebuilder:printcolumn:name="NEEDS-OPERATOR",type=string,JSONPath=`.status.conditions[?(@.type=="NeedsOperator")].status`
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=`.status.conditions[?(@.type=="NeedsOperator")].reason`
// +kubebuilder:printcolumn:name="CURRENCY",type=string,JSONPath=`.status.hourlyCost.currency`,priority=1
// +kubebuilder:printcolumn:name="CAPACITY",type=string,JSONPath=`.status.conditions[?(@.type=="CapacityAvailable")].reason`,priority=1
type MachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request.
	Spec MachinePoolSpec `json:"spec"`

	// Status is what the function reports.
	// +optional
	Status MachinePoolStatus `json:"status,omitempty"`
}

// MachinePoolSpec asks for a pool of machines.
//
// +kubebuilder:validation:XValidation:rule="has(self.replicas) || has(self.capacity) || has(self.autoscaling)",message="one of replicas and capacity is required, or autoscaling"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscaling) || (!has(self.capacity) && (!has(self.replicas) || self.replicas == 0))",message="autoscaling takes no capacity, and beside it replicas may only be 0, which empties the pool"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.capacity) || self.replicas == 0",message="with capacity, replicas may only be 0, which empties the pool"
type MachinePoolSpec struct {
	// Replicas is the number of machines. Zero empties any pool, one with
	// capacity included.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// Capacity asks, instead of replicas, for the least costly mix of machines
	// whose allocatable resources add up to at least these amounts.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	Capacity map[string]resource.Quantity `json:"capacity,omitempty"`

	// Autoscaling has the pool choose its number of machines, instead of
	// replicas or capacity.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	Settings `json:",inline"`
}

// Settings are the parts of a request that a platform may default.
type Settings struct {
	// Classes select the MachineClasses to buy from, most preferred first.
	// Required, unless the platform gives a default.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Classes []ClassSelector `json:"classes,omitempty"`

	// Template says what each machine must be. Machines that no longer
	// satisfy it are replaced.
	// +optional
	Template *Template `json:"template,omitempty"`

	// Placement says which offerings to prefer.
	// +optional
	Placement *Placement `json:"placement,omitempty"`

	// Lifetime empties the pool this long after it first carried the field. It
	// stays empty until that is raised or removed. At least 1m. Absent: never.
	// +optional
	Lifetime Duration `json:"lifetime,omitempty"`

	// Limits stop growth, and release nothing but in a team's request for
	// capacity. The Input's apply too.
	// +optional
	Limits *PoolLimits `json:"limits,omitempty"`

	// Disruption limits how and when working machines are taken away.
	// +optional
	Disruption *Disruption `json:"disruption,omitempty"`

	// Repair says when a machine counts as broken and what is done about it.
	// +optional
	Repair *Repair `json:"repair,omitempty"`

	// Operations run once on each machine that exists when the entry first
	// appears.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Operations []Operation `json:"operations,omitempty"`

	// DeletionPolicy says what deleting a pool that holds machines does.
	// Protect (the default) refuses the deletion. ReleaseWithoutDrain allows
	// it where the sweeper is installed, which then releases every host with
	// no drain.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// PoolLimits bound one pool.
type PoolLimits struct {
	// MaxReplicas is the most machines it may hold, counting surge, leaving
	// and held ones.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// Classes are selectors, of which a class must match one to be selected.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Classes []ClassSelector `json:"classes,omitempty"`
}

// A DeletionPolicy says what deleting a pool that holds machines does.
// +kubebuilder:validation:Enum=Protect;ReleaseWithoutDrain
type DeletionPolicy string

// Deletion policies.
const (
	DeletionProtect             DeletionPolicy = "Protect"
	DeletionReleaseWithoutDrain DeletionPolicy = "ReleaseWithoutDrain"
)

// A ClassSelector selects the MachineClasses that meet all of its fields.
// +kubebuilder:validation:XValidation:rule="has(self.name) || (has(self.matchLabels) && size(self.matchLabels) > 0) || has(self.query)",message="give name, matchLabels or query"
type ClassSelector struct {
	// Name of one class.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Name string `json:"name,omitempty"`

	// MatchLabels are labels that the class must carry.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// Query is a COSI label query on the class's own labels, such as
	// "generation >= 5, team in (batch, shared)".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Query string `json:"query,omitempty"`
}

// A Template says what each machine must be.
type Template struct {
	// Resources that each machine must have left after overhead.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Resources map[string]resource.Quantity `json:"resources,omitempty"`

	// Requirements that an offering's labels must all meet.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Requirements []Requirement `json:"requirements,omitempty"`

	// Node gives the labels and taints of each machine's Node.
	// +optional
	Node *NodeTemplate `json:"node,omitempty"`
}

// A Requirement is a test on one label of an offering.
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['In', 'NotIn']) || (has(self.values) && size(self.values) > 0)",message="In and NotIn need values"
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['Exists', 'DoesNotExist']) || !has(self.values) || size(self.values) == 0",message="Exists and DoesNotExist take no values"
// +kubebuilder:validation:XValidation:rule="!(self.operator in ['Gt', 'Lt']) || (has(self.values) && size(self.values) == 1)",message="Gt and Lt need one integer"
type Requirement struct {
	// Key of the label.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`

	// Operator of the test. NotIn also matches a missing label.
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt
	Operator string `json:"operator"`

	// Values to test against: some for In and NotIn, one integer for Gt and
	// Lt, none otherwise.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Values []string `json:"values,omitempty"`
}

// A NodeTemplate gives the labels and taints that a Node registers with.
type NodeTemplate struct {
	// Labels of the Node. Keys that a kubelet may not set, such as
	// node-role.kubernetes.io/worker, are refused.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Taints of the Node.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Taints []Taint `json:"taints,omitempty"`

	// StartupTaints are taints that something else removes once the Node is
	// set up. The machine is not ready until they are gone.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	StartupTaints []Taint `json:"startupTaints,omitempty"`
}

// A Taint keeps pods that do not tolerate it off a Node.
type Taint struct {
	// Key of the taint.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`

	// Value of the taint.
	// +optional
	Value string `json:"value,omitempty"`

	// Effect of the taint.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect string `json:"effect"`
}

// A Duration is a length of time such as 30s, 20m or 1h30m.
// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$`
// +kubebuilder:validation:MaxLength=32
type Duration string

// An Operation is run once on each matching machine.
type Operation struct {
	// ID names this run. A new id runs the operation afresh.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// Kind is NodeReboot, HostSoftReboot, HostHardReboot or AgentUpgrade. It
	// cannot change under one id.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// Parameters of the operation. AgentUpgrade needs downloadURL and takes
	// sha256. They cannot change under one id.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Parameters map[string]string `json:"parameters,omitempty"`

	// Query is a COSI label query on the Node's labels. Empty: every machine.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Query string `json:"query,omitempty"`

	// Drain empties each Node first and uncordons it afterwards.
	// Default: true.
	// +optional
	Drain *bool `json:"drain,omitempty"`

	// MaxConcurrent is how many machines may be down, for any reason, once
	// the operation has taken one. Default: 1.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxConcurrent *int32 `json:"maxConcurrent,omitempty"`

	// Timeout is how long one machine may take, after its drain, to be ready
	// again. Default: 30m.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`

	// Pause is the time from when one machine is back at work until the next
	// is taken. Default: 0s.
	// +optional
	Pause Duration `json:"pause,omitempty"`

	// Attempt is raised to resume after a failure. Finished machines are not
	// repeated.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Attempt int32 `json:"attempt,omitempty"`
}
