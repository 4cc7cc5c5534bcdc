package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A Machine is a host that operations can address. The function never reads
// one, so this is the sandbox's own schema rather than Unbounded's.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Allocation",type=string,JSONPath=`.spec.allocationRef.name`
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.host.external.provider`
// +kubebuilder:printcolumn:name="Fenced",type=boolean,JSONPath=`.spec.fenced`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MachineSpec `json:"spec"`
}

// MachineSpec says where a host is and how it joins the cluster.
type MachineSpec struct {
	SiteName string `json:"siteName"`
	Host     Host   `json:"host"`
	// AllocationRef is set on a Machine that an allocation launched.
	AllocationRef *Ref `json:"allocationRef,omitempty"`
	// Fenced stops the host from joining, and operations from starting.
	Fenced bool `json:"fenced,omitempty"`
	// +optional
	Kubelet Kubelet `json:"kubelet,omitzero"`
}

// A Host is the infrastructure under a Machine.
type Host struct {
	Image    string       `json:"image,omitempty"`
	External ExternalHost `json:"external"`
}

// An ExternalHost is a host that a provider manages.
type ExternalHost struct {
	Provider   string `json:"provider"`
	ProviderID string `json:"providerID,omitempty"`
	// MachineRef names an object of the provider's own that describes the host.
	MachineRef *ProviderMachine `json:"machineRef,omitempty"`
}

// A ProviderMachine is one generation of a provider's own object for a host.
type ProviderMachine struct {
	APIGroup   string `json:"apiGroup"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
	Generation int64  `json:"generation,omitempty"`
}

// Kubelet is what a host's Node registers with.
type Kubelet struct {
	ProviderID   string `json:"providerID,omitempty"`
	NodeTemplate `json:",inline"`
}

// Meta implements Object.
func (o *Machine) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*Machine) KindOf() Kind { return KindMachine }
