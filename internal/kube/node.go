// Package kube is the part of Kubernetes' Node and Job that the function uses.
//
// As in package unbounded, the types hold only what the function reads or
// writes, which keeps defaulted fields from being echoed and k8s.io/api out of
// the binary.
package kube

import "github.com/function-machines/function-machines/internal/unbounded"

// The API version and kind of a Node.
const (
	NodeAPIVersion = "v1"
	KindNode       = "Node"
)

// ConditionReady is the Node condition that its kubelet keeps up.
const ConditionReady = "Ready"

// A Node is a Kubernetes Node.
type Node struct {
	Meta   unbounded.Meta `json:"metadata"`
	Spec   NodeSpec       `json:"spec,omitzero"`
	Status NodeStatus     `json:"status,omitzero"`
}

// NodeSpec ties a Node to its host and says what may be scheduled on it.
type NodeSpec struct {
	ProviderID    string            `json:"providerID,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	Taints        []unbounded.Taint `json:"taints,omitempty"`
}

// NodeStatus is what a Node's kubelet reports.
type NodeStatus struct {
	Allocatable     unbounded.Quantities `json:"allocatable,omitempty"`
	Conditions      unbounded.Conditions `json:"conditions,omitempty"`
	VolumesAttached []Volume             `json:"volumesAttached,omitempty"`
}

// A Volume is a disk that is attached to a Node.
type Volume struct {
	Name string `json:"name"`
}

// Ready reports whether the Node's Ready condition is True.
func (n *Node) Ready() bool { return n.Status.Conditions.IsTrue(ConditionReady) }

// Silent reports whether the Node's kubelet has stopped reporting.
func (n *Node) Silent() bool {
	return n.Status.Conditions.Get(ConditionReady).Status == unbounded.Unknown
}
