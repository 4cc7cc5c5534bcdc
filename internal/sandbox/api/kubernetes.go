package api

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The statuses of a condition of a Node or Job.
const (
	True    = "True"
	False   = "False"
	Unknown = "Unknown"
)

// CoreType stands for metav1.TypeMeta in Kubernetes' own kinds, which would
// otherwise get CRDs.
type CoreType metav1.TypeMeta

// A Node is the part of a Kubernetes Node that matters to a pool.
type Node struct {
	CoreType          `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NodeSpec   `json:"spec,omitzero"`
	Status NodeStatus `json:"status,omitzero"`
}

// NodeSpec is a Node's spec.
type NodeSpec struct {
	ProviderID    string  `json:"providerID,omitempty"`
	Unschedulable bool    `json:"unschedulable,omitempty"`
	Taints        []Taint `json:"taints,omitempty"`
}

// NodeStatus is a Node's status.
type NodeStatus struct {
	Capacity    Resources       `json:"capacity,omitempty"`
	Allocatable Resources       `json:"allocatable,omitempty"`
	Conditions  []CoreCondition `json:"conditions,omitempty"`
	NodeInfo    NodeInfo        `json:"nodeInfo,omitzero"`

	VolumesAttached []corev1.AttachedVolume `json:"volumesAttached,omitempty"`
}

// NodeInfo describes a Node's host.
type NodeInfo struct {
	BootID string `json:"bootID,omitempty"`
}

// A CoreCondition is a condition of a Node or a Job.
type CoreCondition struct {
	Type               string       `json:"type"`
	Status             string       `json:"status"`
	Reason             string       `json:"reason,omitempty"`
	Message            string       `json:"message,omitempty"`
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
	LastHeartbeatTime  *metav1.Time `json:"lastHeartbeatTime,omitempty"`
	LastProbeTime      *metav1.Time `json:"lastProbeTime,omitempty"`
}

func statusOf(cs []CoreCondition, conditionType string) string {
	for i := range cs {
		if cs[i].Type == conditionType {
			return cs[i].Status
		}
	}
	return ""
}

// Condition returns the status of the Node's condition of that type, or "".
func (o *Node) Condition(conditionType string) string {
	return statusOf(o.Status.Conditions, conditionType)
}

// Ready reports whether the Node's Ready condition is True.
func (o *Node) Ready() bool { return o.Condition(ConditionReady) == True }

// A Job is the part of a Kubernetes Job that matters to a drain.
type Job struct {
	CoreType          `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   JobSpec   `json:"spec"`
	Status JobStatus `json:"status,omitzero"`
}

// JobSpec is a Job's spec. Its template is immutable.
type JobSpec struct {
	BackoffLimit            *int32                    `json:"backoffLimit,omitempty"`
	ActiveDeadlineSeconds   *int64                    `json:"activeDeadlineSeconds,omitempty"`
	TTLSecondsAfterFinished *int32                    `json:"ttlSecondsAfterFinished,omitempty"`
	PodFailurePolicy        *batchv1.PodFailurePolicy `json:"podFailurePolicy,omitempty"`
	Template                corev1.PodTemplateSpec    `json:"template"`
}

// JobStatus is a Job's status.
type JobStatus struct {
	StartTime      *metav1.Time    `json:"startTime,omitempty"`
	CompletionTime *metav1.Time    `json:"completionTime,omitempty"`
	Active         int32           `json:"active,omitempty"`
	Ready          *int32          `json:"ready,omitempty"`
	Terminating    *int32          `json:"terminating,omitempty"`
	Succeeded      int32           `json:"succeeded,omitempty"`
	Failed         int32           `json:"failed,omitempty"`
	Conditions     []CoreCondition `json:"conditions,omitempty"`
}

// Complete reports whether the Job succeeded.
func (o *Job) Complete() bool { return statusOf(o.Status.Conditions, "Complete") == True }

// Failed reports whether the Job failed.
func (o *Job) Failed() bool { return statusOf(o.Status.Conditions, "Failed") == True }

// A ConfigMap is a Kubernetes ConfigMap.
type ConfigMap struct {
	CoreType          `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Data map[string]string `json:"data,omitempty"`
}

// A Secret is a Kubernetes Secret.
type Secret struct {
	CoreType          `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Data map[string][]byte `json:"data,omitempty"`
}

// Meta implements Object.
func (o *Node) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*Node) KindOf() Kind { return KindNode }

// Meta implements Object.
func (o *Job) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*Job) KindOf() Kind { return KindJob }

// Meta implements Object.
func (o *ConfigMap) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*ConfigMap) KindOf() Kind { return KindConfigMap }

// Meta implements Object.
func (o *Secret) Meta() *metav1.ObjectMeta { return &o.ObjectMeta }

// KindOf implements Object.
func (*Secret) KindOf() Kind { return KindSecret }
