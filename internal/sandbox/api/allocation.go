package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// What the allocation controller puts on an allocation that it has begun.
const (
	FinalizerAllocation = Group + "/machineallocation"
	LabelAllocationUID  = Group + "/allocation-uid"
	LabelConsumerUID    = Group + "/consumer-uid"
	LabelMachineClass   = Group + "/machine-class"
)

// The two lifecycles of an allocation.
const (
	LifecycleActive   = "Active"
	LifecycleReleased = "Released"
)

// The conditions of an allocation.
const (
	ConditionAllocated  = "Allocated"
	ConditionRegistered = "Registered"
	ConditionFenced     = "Fenced"
	ConditionReleased   = "Released"
)

// The reasons for which a launch fails for good.
const (
	InsufficientCapacity = "InsufficientCapacity"
	QuotaExceeded        = "QuotaExceeded"
	InvalidRequest       = "InvalidRequest"
	AuthFailed           = "AuthFailed"
	ProviderConflict     = "ProviderConflict"
	ProviderFailed       = "ProviderFailed"
)

// The holds that only an operator clears. ProviderConflict is one too, when it
// is the reason of the Released condition.
const (
	ReleaseFailed            = "ReleaseFailed"
	OwnershipUnknown         = "OwnershipUnknown"
	BeginOutcomeUnknown      = "BeginOutcomeUnknown"
	MachineMissing           = "MachineMissing"
	AllocateOperationMissing = "AllocateOperationMissing"
	ReleaseOperationMissing  = "ReleaseOperationMissing"
	SnapshotMissing          = "SnapshotMissing"
)

// FailureReasons lists the reasons for which a launch fails for good.
func FailureReasons() []string {
	return []string{InsufficientCapacity, QuotaExceeded, InvalidRequest, AuthFailed, ProviderConflict, ProviderFailed}
}

// Holds lists the reasons for which an allocation waits for an operator.
func Holds() []string {
	return []string{
		ReleaseFailed, OwnershipUnknown, BeginOutcomeUnknown, MachineMissing,
		AllocateOperationMissing, ReleaseOperationMissing, ProviderConflict, SnapshotMissing,
	}
}

// A MachineAllocation asks for one host.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=malloc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Class",type=string,JSONPath=`.spec.classRef.name`
// +kubebuilder:printcolumn:name="Lifecycle",type=string,JSONPath=`.spec.lifecycle`
// +kubebuilder:printcolumn:name="Allocated",type=string,JSONPath=`.status.conditions[?(@.type=="Allocated")].status`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=`.status.nodeRef.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?snapshot.hasValue() || self.?status.?snapshot.hasValue()",message="status.snapshot cannot be removed"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?providerID.hasValue() || self.?status.?providerID.hasValue() && oldSelf.status.providerID == self.status.providerID",message="status.providerID is immutable"
type MachineAllocation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AllocationSpec `json:"spec"`
	// +optional
	Status AllocationStatus `json:"status,omitzero"`
}

// AllocationSpec is immutable but for its lifecycle. The rules spell out has(),
// since an API server finds the comparison of two optionals too costly.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.consumerRef == self.consumerRef",message="consumerRef is immutable"
// +kubebuilder:validation:XValidation:rule="oldSelf.classRef == self.classRef",message="classRef is immutable"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.resources) ? has(self.resources) && oldSelf.resources == self.resources : !has(self.resources)",message="resources is immutable"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.requirements) ? has(self.requirements) && oldSelf.requirements == self.requirements : !has(self.requirements)",message="requirements is immutable"
// +kubebuilder:validation:XValidation:rule="has(oldSelf.nodeTemplate) ? has(self.nodeTemplate) && oldSelf.nodeTemplate == self.nodeTemplate : !has(self.nodeTemplate)",message="nodeTemplate is immutable"
type AllocationSpec struct {
	ConsumerRef  ConsumerRef   `json:"consumerRef"`
	ClassRef     Ref           `json:"classRef"`
	Resources    Resources     `json:"resources,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	NodeTemplate *NodeTemplate `json:"nodeTemplate,omitempty"`
	// +kubebuilder:validation:Enum=Active;Released
	// +kubebuilder:default=Active
	// +kubebuilder:validation:XValidation:rule="!(oldSelf == 'Released' && self == 'Active')",message="lifecycle cannot return to Active"
	Lifecycle string `json:"lifecycle,omitempty"`
}

// A ConsumerRef names the object that an allocation is for.
type ConsumerRef struct {
	APIGroup string `json:"apiGroup"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +kubebuilder:validation:MinLength=1
	UID string `json:"uid"`
}

// A Requirement is a test on one label of an offering.
type Requirement struct {
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist;Gt;Lt
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
	// +kubebuilder:validation:Minimum=1
	MinValues *int32 `json:"minValues,omitempty"`
}

// A NodeTemplate gives the labels and taints that a Node registers with.
type NodeTemplate struct {
	Labels        map[string]string `json:"labels,omitempty"`
	Taints        []Taint           `json:"taints,omitempty"`
	StartupTaints []Taint           `json:"startupTaints,omitempty"`
}

// AllocationStatus is what the allocation controller reports.
type AllocationStatus struct {
	ObservedGeneration int64     `json:"observedGeneration,omitempty"`
	Snapshot           *Snapshot `json:"snapshot,omitempty"`
	ProviderID         string    `json:"providerID,omitempty"`
	ProviderResourceID string    `json:"providerResourceID,omitempty"`
	InstanceType       string    `json:"instanceType,omitempty"`
	Zone               string    `json:"zone,omitempty"`
	// +kubebuilder:validation:Enum=OnDemand;Spot
	CapacityType string            `json:"capacityType,omitempty"`
	Image        string            `json:"image,omitempty"`
	Capacity     Resources         `json:"capacity,omitempty"`
	Allocatable  Resources         `json:"allocatable,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	// +listType=map
	// +listMapKey=id
	OwnedResources []OwnedResource `json:"ownedResources,omitempty"`
	MachineRef     *Ref            `json:"machineRef,omitempty"`
	NodeRef        *Ref            `json:"nodeRef,omitempty"`
	// +optional
	Operations AllocationOperations `json:"operations,omitzero"`
	// +kubebuilder:validation:Enum=InsufficientCapacity;QuotaExceeded;InvalidRequest;AuthFailed;ProviderConflict;ProviderFailed
	FailureReason  string     `json:"failureReason,omitempty"`
	FailureMessage string     `json:"failureMessage,omitempty"`
	Conditions     Conditions `json:"conditions,omitempty"`
}

// AllocationOperations name the operations that launch and release a host.
type AllocationOperations struct {
	Allocate *Ref `json:"allocate,omitempty"`
	Release  *Ref `json:"release,omitempty"`
}

// An OwnedResource is something that a provider created for an allocation.
type OwnedResource struct {
	// +kubebuilder:validation:MinLength=1
	ID string `json:"id"`
	// +kubebuilder:validation:MinLength=1
	NativeID string `json:"nativeID"`
}

// A Snapshot fixes what an allocation was launched from.
//
// +kubebuilder:validation:XValidation:rule="oldSelf == self",message="snapshot is immutable"
type Snapshot struct {
	ClassUID              string                `json:"classUID"`
	ClassGeneration       int64                 `json:"classGeneration"`
	ClassRevision         string                `json:"classRevision"`
	Provider              string                `json:"provider"`
	SiteName              string                `json:"siteName"`
	SiteUID               string                `json:"siteUID"`
	Credential            Ref                   `json:"credential"`
	Offering              Offering              `json:"offering"`
	ProviderConfig        ResolvedConfigMap     `json:"providerConfig"`
	Configuration         ResolvedConfiguration `json:"configuration"`
	ConfigurationTemplate ConfigurationTemplate `json:"configurationTemplate"`
	HostImage             string                `json:"hostImage"`
	// +kubebuilder:validation:MinLength=1
	HostProviderID string `json:"hostProviderID"`
}

// A ConfigurationTemplate is the content of a machine configuration.
type ConfigurationTemplate struct {
	Kubernetes KubernetesConfiguration `json:"kubernetes"`
}

// KubernetesConfiguration says how a host's kubelet is set up.
type KubernetesConfiguration struct {
	Version    string            `json:"version,omitempty"`
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`
}

// Released reports whether the host is confirmed gone.
func (o *MachineAllocation) Released() bool { return o.Status.Conditions.IsTrue(ConditionReleased) }

// Hold returns the reason for which the allocation waits for an operator, or "".
func (o *MachineAllocation) Hold() string {
	switch r := o.Status.Conditions.Get(ConditionReleased).Reason; r {
	case ReleaseFailed, OwnershipUnknown, BeginOutcomeUnknown, MachineMissing,
		AllocateOperationMissing, ReleaseOperationMissing, ProviderConflict:
		return r
	}
	if o.Status.Conditions.Get(ConditionAllocated).Reason == SnapshotMissing {
		return SnapshotMissing
	}
	return ""
}

// HostName returns the name of the allocation's Machine, host and Node.
func (o *MachineAllocation) HostName() string {
	name := append(make([]byte, 0, 64), "ub-"...)
	for i := range len(o.UID) {
		if o.UID[i] != '-' {
			name = append(name, o.UID[i])
		}
	}
	return string(name)
}

// Meta implements Object.
func (o *MachineAllocation) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*MachineAllocation) KindOf() Kind { return KindAllocation }
