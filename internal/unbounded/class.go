package unbounded

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Labels that Unbounded derives for every offering.
const (
	LabelInstanceType = "node.kubernetes.io/instance-type"
	LabelZone         = "topology.kubernetes.io/zone"
	LabelCapacityType = "unbounded-cloud.io/capacity-type"
)

// Capacity types.
const (
	OnDemand = "OnDemand"
	Spot     = "Spot"
)

// A Class is a MachineClass.
type Class struct {
	Meta   Meta        `json:"metadata"`
	Spec   ClassSpec   `json:"spec"`
	Status ClassStatus `json:"status"`
}

// ClassSpec says where a class's machines come from.
type ClassSpec struct {
	SiteRef  Ref    `json:"siteRef"`
	Provider string `json:"provider"`
}

// ClassStatus is a class as its controller resolved it.
type ClassStatus struct {
	ObservedGeneration int64      `json:"observedGeneration,omitempty"`
	ResolvedRevision   string     `json:"resolvedRevision,omitempty"`
	Site               Ref        `json:"site,omitzero"`
	Credential         Ref        `json:"credential,omitzero"`
	Offerings          []Offering `json:"offerings,omitempty"`
	Conditions         Conditions `json:"conditions,omitempty"`
}

// Quantities are resource amounts as they were written. They stay unparsed so
// that one bad amount spoils one offering, and so that an immutable spec is
// repeated to the letter.
type Quantities map[string]intstr.IntOrString

// An Offering is one kind of host that a class can launch.
type Offering struct {
	Name         string            `json:"name"`
	InstanceType string            `json:"instanceType,omitempty"`
	Zone         string            `json:"zone,omitempty"`
	CapacityType string            `json:"capacityType,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	Capacity     Quantities        `json:"capacity,omitempty"`
	Overhead     Overhead          `json:"overhead,omitzero"`
	Availability string            `json:"availability,omitempty"`
	Price        *Price            `json:"price,omitempty"`
	ValidUntil   time.Time         `json:"validUntil,omitzero"`
}

// Overhead is the part of an offering's capacity that pods cannot use.
type Overhead struct {
	KubeReserved      Quantities `json:"kubeReserved,omitempty"`
	SystemReserved    Quantities `json:"systemReserved,omitempty"`
	EvictionThreshold Quantities `json:"evictionThreshold,omitempty"`
}

// A Price is an offering's hourly price as it was written.
type Price struct {
	Currency string `json:"currency"`
	PerHour  string `json:"perHour"`
}

// A Credential is a MachineOperationCredential, less its reference to a Secret.
type Credential struct {
	Meta Meta           `json:"metadata"`
	Spec CredentialSpec `json:"spec"`
}

// CredentialSpec says which classes a credential serves.
type CredentialSpec struct {
	SiteName string `json:"siteName"`
	Provider string `json:"provider"`
}

// Ready reports whether the class is Ready for its current generation.
func (c *Class) Ready() bool {
	ready := c.Status.Conditions.Get("Ready")
	return ready.Status == True && ready.ObservedGeneration == c.Meta.Generation
}
