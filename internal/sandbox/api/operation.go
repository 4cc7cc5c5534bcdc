package api

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An OperationKind is something that can be done to a Machine.
// +kubebuilder:validation:Enum=NodeReboot;AgentUpgrade;AgentReset;HostHardReboot;HostSoftReboot;HostPowerOff;HostPowerOn;HostReplace;HostAllocate;HostRelease
type OperationKind string

// The kinds of operation.
const (
	NodeReboot     OperationKind = "NodeReboot"
	AgentUpgrade   OperationKind = "AgentUpgrade"
	AgentReset     OperationKind = "AgentReset"
	HostSoftReboot OperationKind = "HostSoftReboot"
	HostHardReboot OperationKind = "HostHardReboot"
	HostPowerOff   OperationKind = "HostPowerOff"
	HostPowerOn    OperationKind = "HostPowerOn"
	HostReplace    OperationKind = "HostReplace"
	HostAllocate   OperationKind = "HostAllocate"
	HostRelease    OperationKind = "HostRelease"
)

// RunByAgent reports whether the host's own agent, rather than a provider,
// runs operations of this kind.
func (k OperationKind) RunByAgent() bool {
	return k == NodeReboot || k == AgentUpgrade || k == AgentReset || k == HostSoftReboot
}

// ForAllocation reports whether only the allocation controller creates
// operations of this kind.
func (k OperationKind) ForAllocation() bool { return k == HostAllocate || k == HostRelease }

// The phases of an operation. One that nobody has seen has none.
const (
	PhasePending    = "Pending"
	PhaseInProgress = "InProgress"
	PhaseComplete   = "Complete"
	PhaseFailed     = "Failed"
)

// The conditions of an operation. The reason of Completed says why one failed.
const (
	ConditionCompleted = "Completed"
	ConditionStalled   = "Stalled"
)

// A MachineOperation is one action on one Machine.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=mop
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=`.spec.machineRef`
// +kubebuilder:printcolumn:name="Operation",type=string,JSONPath=`.spec.operationKind`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?allocation.hasValue() || self.?status.?allocation.hasValue() && oldSelf.status.allocation == self.status.allocation",message="status.allocation is immutable"
type MachineOperation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OperationSpec `json:"spec"`
	// +optional
	Status OperationStatus `json:"status,omitzero"`
}

// OperationSpec says what to do to which Machine.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.machineRef == self.machineRef",message="machineRef is immutable"
// +kubebuilder:validation:XValidation:rule="has(self.allocationRef) == (self.operationKind in ['HostAllocate', 'HostRelease'])",message="HostAllocate and HostRelease, and no other kind, have an allocationRef"
// +kubebuilder:validation:XValidation:rule="!(has(oldSelf.allocationRef) || has(self.allocationRef)) || oldSelf == self",message="the spec of HostAllocate and HostRelease is immutable"
type OperationSpec struct {
	// +kubebuilder:validation:MinLength=1
	MachineRef    string            `json:"machineRef"`
	OperationKind OperationKind     `json:"operationKind"`
	Parameters    map[string]string `json:"parameters,omitempty"`
	AllocationRef *Ref              `json:"allocationRef,omitempty"`
	// +kubebuilder:validation:Minimum=0
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// OperationStatus is how far an operation has come.
type OperationStatus struct {
	Phase       string            `json:"phase,omitempty"`
	Message     string            `json:"message,omitempty"`
	StartedAt   *metav1.Time      `json:"startedAt,omitempty"`
	CompletedAt *metav1.Time      `json:"completedAt,omitempty"`
	Allocation  *AllocationResult `json:"allocation,omitempty"`
	// +listType=map
	// +listMapKey=machineRef
	Targets    []OperationTarget `json:"targets,omitempty"`
	Conditions Conditions        `json:"conditions,omitempty"`
}

// An OperationTarget is an operation's progress on one Machine.
type OperationTarget struct {
	MachineRef        string             `json:"machineRef"`
	ProviderOperation *ProviderOperation `json:"providerOperation,omitempty"`
}

// A ProviderOperation is the durable handle of a long-running operation.
type ProviderOperation struct {
	Provider    string `json:"provider"`
	OperationID string `json:"operationID"`
	ResumeToken string `json:"resumeToken,omitempty"`
}

// An AllocationResult reports what HostAllocate created.
type AllocationResult struct {
	ProviderResourceID string `json:"providerResourceID,omitempty"`
	InstanceType       string `json:"instanceType,omitempty"`
	Zone               string `json:"zone,omitempty"`
	Image              string `json:"image,omitempty"`
	// +listType=map
	// +listMapKey=id
	OwnedResources []OwnedResource `json:"ownedResources,omitempty"`
}

// Finished reports whether the operation has completed or failed.
func (o *MachineOperation) Finished() bool {
	return o.Status.Phase == PhaseComplete || o.Status.Phase == PhaseFailed
}

// Ended returns a copy of the operation in its last phase.
func (o *MachineOperation) Ended(phase, reason, message string, now time.Time) *MachineOperation {
	completed := metav1.Condition{Type: ConditionCompleted, Status: metav1.ConditionFalse, Reason: reason, Message: message, ObservedGeneration: o.Generation}
	if phase == PhaseComplete {
		completed.Status = metav1.ConditionTrue
	}
	o = Copy(o)
	o.Status.Phase, o.Status.Message, o.Status.CompletedAt = phase, message, Time(now)
	o.Status.Conditions = o.Status.Conditions.With(completed, now)
	return o
}

// Meta implements Object.
func (o *MachineOperation) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*MachineOperation) KindOf() Kind { return KindOperation }
