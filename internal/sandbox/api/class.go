package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Labels that Unbounded derives for every offering.
const (
	LabelInstanceType = "node.kubernetes.io/instance-type"
	LabelZone         = "topology.kubernetes.io/zone"
	LabelCapacityType = Group + "/capacity-type"
)

// Capacity types.
const (
	OnDemand = "OnDemand"
	Spot     = "Spot"
)

// Availabilities of an offering.
const (
	Available   = "Available"
	Unavailable = "Unavailable"
)

// The conditions of a class. A Node has a Ready condition too.
const (
	ConditionReady            = "Ready"
	ConditionOfferingsCurrent = "OfferingsCurrent"
)

// A MachineClass says where and how hosts are launched.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=mcls
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Site",type=string,JSONPath=`.spec.siteRef.name`
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MachineClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClassSpec `json:"spec"`
	// +optional
	Status ClassStatus `json:"status,omitzero"`
}

// ClassSpec names a class's launch inputs.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.provider == self.provider",message="provider is immutable"
// +kubebuilder:validation:XValidation:rule="oldSelf.siteRef == self.siteRef",message="siteRef is immutable"
type ClassSpec struct {
	SiteRef SiteRef `json:"siteRef"`
	// +kubebuilder:validation:MinLength=1
	Provider          string            `json:"provider"`
	ProviderConfigRef ProviderConfigRef `json:"providerConfigRef"`
	ConfigurationRef  ConfigurationRef  `json:"configurationRef"`
}

// A SiteRef names a site.
type SiteRef struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// A ProviderConfigRef names the ConfigMap that the provider interprets.
type ProviderConfigRef struct {
	// +kubebuilder:validation:Enum=""
	APIGroup string `json:"apiGroup,omitempty"`
	// +kubebuilder:validation:Enum=ConfigMap
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// A ConfigurationRef names one version of a machine configuration.
type ConfigurationRef struct {
	// +kubebuilder:validation:MinLength=1
	Name    string `json:"name"`
	Version int32  `json:"version"`
}

// ClassStatus is a class as its controller resolved it.
type ClassStatus struct {
	ObservedGeneration int64                  `json:"observedGeneration,omitempty"`
	ResolvedRevision   string                 `json:"resolvedRevision,omitempty"`
	ProviderConfig     *ResolvedConfigMap     `json:"providerConfig,omitempty"`
	Configuration      *ResolvedConfiguration `json:"configuration,omitempty"`
	Site               *Ref                   `json:"site,omitempty"`
	Credential         *Ref                   `json:"credential,omitempty"`
	// +listType=map
	// +listMapKey=name
	Offerings  []Offering `json:"offerings,omitempty"`
	Conditions Conditions `json:"conditions,omitempty"`
}

// A ResolvedConfigMap fixes the content of a ConfigMap.
type ResolvedConfigMap struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Hash      string `json:"hash"`
}

// A ResolvedConfiguration fixes the content of a machine configuration.
type ResolvedConfiguration struct {
	Name        string `json:"name"`
	Version     int32  `json:"version"`
	VersionName string `json:"versionName"`
	UID         string `json:"uid"`
	Hash        string `json:"hash"`
}

// An Offering is one kind of host that a class can launch.
type Offering struct {
	// +kubebuilder:validation:MinLength=1
	Name         string `json:"name"`
	InstanceType string `json:"instanceType"`
	Zone         string `json:"zone,omitempty"`
	// +kubebuilder:validation:Enum=OnDemand;Spot
	CapacityType string            `json:"capacityType"`
	Labels       map[string]string `json:"labels,omitempty"`
	Capacity     Resources         `json:"capacity,omitempty"`
	// +optional
	Overhead Overhead `json:"overhead,omitzero"`
	// +kubebuilder:validation:Enum=Available;Unavailable;Unknown
	Availability string       `json:"availability"`
	Price        *Price       `json:"price,omitempty"`
	ObservedAt   *metav1.Time `json:"observedAt,omitempty"`
	ValidUntil   *metav1.Time `json:"validUntil,omitempty"`
}

// Overhead is the part of an offering's capacity that pods cannot use.
type Overhead struct {
	KubeReserved      Resources `json:"kubeReserved,omitempty"`
	SystemReserved    Resources `json:"systemReserved,omitempty"`
	EvictionThreshold Resources `json:"evictionThreshold,omitempty"`
}

// A Price is an offering's hourly price.
type Price struct {
	// +kubebuilder:validation:Pattern=`^[A-Z]{3}$`
	Currency string `json:"currency"`
	// +kubebuilder:validation:Pattern=`^[0-9]+(\.[0-9]+)?$`
	PerHour    string       `json:"perHour"`
	Source     string       `json:"source,omitempty"`
	ObservedAt *metav1.Time `json:"observedAt,omitempty"`
}

// A MachineOperationCredential says how a provider authenticates at a site.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=mocred
// +kubebuilder:printcolumn:name="Site",type=string,JSONPath=`.spec.siteName`
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MachineOperationCredential struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CredentialSpec `json:"spec"`
}

// CredentialSpec says which classes a credential serves.
type CredentialSpec struct {
	// +kubebuilder:validation:MinLength=1
	SiteName string `json:"siteName"`
	// +kubebuilder:validation:MinLength=1
	Provider string         `json:"provider"`
	Auth     CredentialAuth `json:"auth"`
}

// The modes of a credential.
const (
	AuthWorkloadIdentity = "WorkloadIdentity"
	AuthExternalPlugin   = "ExternalPlugin"
)

// CredentialAuth is the source of a credential's material.
type CredentialAuth struct {
	// +kubebuilder:validation:Enum=WorkloadIdentity;ExternalPlugin
	Mode      string     `json:"mode"`
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// A SecretRef names a Secret.
type SecretRef struct {
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// Meta implements Object.
func (o *MachineClass) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*MachineClass) KindOf() Kind { return KindClass }

// Meta implements Object.
func (o *MachineOperationCredential) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*MachineOperationCredential) KindOf() Kind { return KindCredential }
