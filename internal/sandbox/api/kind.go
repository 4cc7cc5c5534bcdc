package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Unbounded's API group and version.
const (
	Group      = "unbounded-cloud.io"
	APIVersion = Group + "/v1alpha3"
)

// Namespace holds the ConfigMaps and Secrets that the stand-ins read and write.
const Namespace = "machines-sandbox"

// A Kind is one of the kinds in this package. It is small enough to index an
// array of NumKinds.
type Kind int

// The kinds.
const (
	KindClass Kind = iota
	KindCredential
	KindAllocation
	KindOperation
	KindMachine
	KindNode
	KindJob
	KindConfigMap
	KindSecret
	NumKinds
)

var kinds = [NumKinds]struct {
	apiVersion, name, plural string
	namespaced               bool
}{
	KindClass:      {APIVersion, "MachineClass", "machineclasses", false},
	KindCredential: {APIVersion, "MachineOperationCredential", "machineoperationcredentials", false},
	KindAllocation: {APIVersion, "MachineAllocation", "machineallocations", false},
	KindOperation:  {APIVersion, "MachineOperation", "machineoperations", false},
	KindMachine:    {APIVersion, "Machine", "machines", false},
	KindNode:       {"v1", "Node", "nodes", false},
	KindJob:        {"batch/v1", "Job", "jobs", true},
	KindConfigMap:  {"v1", "ConfigMap", "configmaps", true},
	KindSecret:     {"v1", "Secret", "secrets", true},
}

// KindFor returns the kind with that apiVersion and name.
func KindFor(apiVersion, name string) (Kind, bool) {
	for k := range NumKinds {
		if kinds[k].name == name && kinds[k].apiVersion == apiVersion {
			return k, true
		}
	}
	return 0, false
}

// String returns the kind's name, such as MachineClass.
func (k Kind) String() string { return kinds[k].name }

// APIVersion returns the kind's group and version.
func (k Kind) APIVersion() string { return kinds[k].apiVersion }

// Namespaced reports whether objects of the kind live in a namespace.
func (k Kind) Namespaced() bool { return kinds[k].namespaced }

// Resource returns the name under which an API server serves the kind.
func (k Kind) Resource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(k.APIVersion(), k.String()).GroupVersion().WithResource(kinds[k].plural)
}

// New returns an empty object of the kind.
func (k Kind) New() Object { return Clone(empty[k]) }

var empty = [NumKinds]Object{
	&MachineClass{}, &MachineOperationCredential{}, &MachineAllocation{}, &MachineOperation{},
	&Machine{}, &Node{}, &Job{}, &ConfigMap{}, &Secret{},
}

// Clone returns a shallow copy of any object, with apiVersion and kind set.
func Clone(o Object) Object {
	t := metav1.TypeMeta{APIVersion: o.KindOf().APIVersion(), Kind: o.KindOf().String()}
	switch o := o.(type) {
	case *MachineClass:
		return &MachineClass{t, o.ObjectMeta, o.Spec, o.Status}
	case *MachineOperationCredential:
		return &MachineOperationCredential{t, o.ObjectMeta, o.Spec}
	case *MachineAllocation:
		return &MachineAllocation{t, o.ObjectMeta, o.Spec, o.Status}
	case *MachineOperation:
		return &MachineOperation{t, o.ObjectMeta, o.Spec, o.Status}
	case *Machine:
		return &Machine{t, o.ObjectMeta, o.Spec}
	case *Node:
		return &Node{CoreType(t), o.ObjectMeta, o.Spec, o.Status}
	case *Job:
		return &Job{CoreType(t), o.ObjectMeta, o.Spec, o.Status}
	case *ConfigMap:
		return &ConfigMap{CoreType(t), o.ObjectMeta, o.Data}
	case *Secret:
		return &Secret{CoreType(t), o.ObjectMeta, o.Data}
	}
	panic("api: an Object from another package")
}

// Parts returns pointers to an object's spec, or data, and to its status. The
// status is nil for a kind that has none.
func Parts(o Object) (spec, status any) {
	switch o := o.(type) {
	case *MachineClass:
		return &o.Spec, &o.Status
	case *MachineOperationCredential:
		return &o.Spec, nil
	case *MachineAllocation:
		return &o.Spec, &o.Status
	case *MachineOperation:
		return &o.Spec, &o.Status
	case *Machine:
		return &o.Spec, nil
	case *Node:
		return &o.Spec, &o.Status
	case *Job:
		return &o.Spec, &o.Status
	case *ConfigMap:
		return &o.Data, nil
	case *Secret:
		return &o.Data, nil
	}
	panic("api: an Object from another package")
}
