package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A MachineTenant lets the namespace of its name ask for machines. It composes
// one MachinePool for each MachineRequest there.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="REQUESTS",type=integer,JSONPath=`.status.used.requests`
// +kubebuilder:printcolumn:name="MAX-REQUESTS",type=integer,JSONPath=`.spec.quota.requests`
// +kubebuilder:printcolumn:name="MACHINES",type=integer,JSONPath=`.status.used.machines`
// +kubebuilder:printcolumn:name="MAX-MACHINES",type=integer,JSONPath=`.spec.quota.machines`
// +kubebuilder:printcolumn:name="COST/H",type=string,JSONPath=`.status.used.hourlyCost.amount`
// +kubebuilder:printcolumn:name="MAX-COST/H",type=string,JSONPath=`.spec.quota.hourlyCost.amount`
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=`.status.conditions[?(@.type=="Granted")].reason`
type MachineTenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the namespace may have.
	Spec MachineTenantSpec `json:"spec"`

	// Status is what it has.
	// +optional
	Status MachineTenantStatus `json:"status,omitempty"`
}

// MachineTenantSpec is what a namespace may have.
type MachineTenantSpec struct {
	// Classes are those that requests may select from, as in a pool's classes.
	// A request that selects none gets all of them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Classes []ClassSelector `json:"classes"`

	// Operations are the kinds that requests may run. Default: the three
	// reboots. AgentUpgrade runs any code on a host.
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:Enum=NodeReboot;HostSoftReboot;HostHardReboot;AgentUpgrade
	// +optional
	Operations []string `json:"operations,omitempty"`

	// Quota bounds all requests together. To lower it releases nothing.
	// +optional
	Quota *Quota `json:"quota,omitempty"`

	// Defaults fill in what a request leaves out.
	// +optional
	Defaults *Settings `json:"defaults,omitempty"`

	// Enforced takes the place of what a request says. Node labels and taints
	// are added to the request's.
	// +optional
	Enforced *Settings `json:"enforced,omitempty"`
}

// A Quota is amounts of what requests ask for.
type Quota struct {
	// Requests is a number of MachineRequests.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Requests *int32 `json:"requests,omitempty"`

	// Machines is a number of machines, surge aside.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Machines *int32 `json:"machines,omitempty"`

	// HourlyCost is a sum of placement.maxHourlyCost, which each request then needs.
	// +optional
	HourlyCost *Money `json:"hourlyCost,omitempty"`
}

// MachineTenantStatus is what a namespace has.
type MachineTenantStatus struct {
	// Used is what is charged against the quota.
	// +optional
	Used *Quota `json:"used,omitempty"`

	// Pools counts the tenant's MachinePools, those of deleted requests too.
	// +optional
	Pools int32 `json:"pools"`

	// Requests has the answer to each.
	// +optional
	Requests []Answer `json:"requests,omitempty"`

	// Unread counts the requests that are past the most that a tenant reads.
	// +optional
	Unread int32 `json:"unread,omitempty"`

	// Memory is the function's own versioned record. Do not edit it.
	// +optional
	Memory string `json:"memory,omitempty"`
}

// An Answer is a tenant's to one request.
type Answer struct {
	// Name of the request.
	Name string `json:"name"`

	// Version is the UID and generation of the request that this answers.
	// +optional
	Version string `json:"version,omitempty"`

	// Reason is that of the request's condition Granted.
	Reason string `json:"reason"`

	// Message gives the detail.
	// +optional
	Message string `json:"message,omitempty"`
}

// A MachineRequest asks the MachineTenant of its namespace for a pool. It has
// a pool's spec and status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="GRANTED",type=integer,JSONPath=`.status.grantedReplicas`
// +kubebuilder:printcolumn:name="AVAILABLE",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name="COST/H",type=string,JSONPath=`.status.hourlyCost.amount`
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=`.status.conditions[?(@.type=="Granted")].reason`
type MachineRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request.
	Spec MachinePoolSpec `json:"spec"`

	// Status is its pool's.
	// +optional
	Status MachineRequestStatus `json:"status,omitempty"`
}

// MachineRequestStatus is a pool's status, less its memory.
type MachineRequestStatus struct {
	MachinePoolStatus `json:",inline"`

	// Pool is the name of the MachinePool, once there is one.
	// +optional
	Pool string `json:"pool,omitempty"`

	// GrantedReplicas is the number of machines that the tenant has granted.
	// +optional
	GrantedReplicas int32 `json:"grantedReplicas"`
}
