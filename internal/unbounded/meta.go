// Package unbounded is the part of Unbounded's API that the function uses.
//
// The types hold only the fields that the function reads or writes. Whatever
// they leave out is never decoded, and so can never be echoed.
package unbounded

import "time"

// The API version and kinds of Unbounded's capacity API.
const (
	APIVersion     = "unbounded-cloud.io/v1alpha3"
	KindClass      = "MachineClass"
	KindCredential = "MachineOperationCredential"
	KindAllocation = "MachineAllocation"
	KindOperation  = "MachineOperation"
)

// Meta is an object's metadata.
type Meta struct {
	Name              string            `json:"name,omitempty"`
	Namespace         string            `json:"namespace,omitempty"`
	UID               string            `json:"uid,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	CreationTimestamp time.Time         `json:"creationTimestamp,omitzero"`
	DeletionTimestamp time.Time         `json:"deletionTimestamp,omitzero"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	OwnerReferences   []Owner           `json:"ownerReferences,omitempty"`
}

// An Owner is one entry of an object's owner references.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller,omitempty"`
}

// Controller returns the owner that controls the object, or the zero Owner.
func (m *Meta) Controller() Owner {
	for _, o := range m.OwnerReferences {
		if o.Controller {
			return o
		}
	}
	return Owner{}
}

// Deleting reports whether someone has deleted the object.
func (m *Meta) Deleting() bool { return !m.DeletionTimestamp.IsZero() }

// Flag reports whether the annotation is set to "true".
func (m *Meta) Flag(annotation string) bool { return m.Annotations[annotation] == "true" }

// A Ref names one incarnation of an object.
type Ref struct {
	Name string `json:"name,omitempty"`
	UID  string `json:"uid,omitempty"`
}

// The statuses of a condition.
const (
	True    = "True"
	False   = "False"
	Unknown = "Unknown"
)

// A Condition is one entry of an object's status.conditions.
type Condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason,omitempty"`
	Message            string    `json:"message,omitempty"`
	ObservedGeneration int64     `json:"observedGeneration,omitempty"`
	LastTransitionTime time.Time `json:"lastTransitionTime,omitzero"`
}

// Conditions are an object's status.conditions.
type Conditions []Condition

// Get returns the condition of that type, or the zero Condition.
func (cs Conditions) Get(conditionType string) Condition {
	for _, c := range cs {
		if c.Type == conditionType {
			return c
		}
	}
	return Condition{}
}

// IsTrue reports whether the condition of that type has status True.
func (cs Conditions) IsTrue(conditionType string) bool { return cs.Get(conditionType).Status == True }
