package kube

import (
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// The API version and kind of a Job.
const (
	JobAPIVersion = "batch/v1"
	KindJob       = "Job"
)

// The conditions that end a Job. FailureTarget comes first, and Failed only once
// every pod is known to have stopped.
const (
	ConditionComplete      = "Complete"
	ConditionFailureTarget = "FailureTarget"
	ConditionFailed        = "Failed"
)

// Reasons for which a Job fails.
const (
	ReasonDeadline = "DeadlineExceeded"
	ReasonPolicy   = "PodFailurePolicy"
)

// A Job is a Kubernetes Job.
type Job struct {
	Meta   unbounded.Meta `json:"metadata"`
	Spec   JobSpec        `json:"spec"`
	Status JobStatus      `json:"status,omitzero"`
}

// JobSpec holds the fields of a Job's spec that the function sets.
type JobSpec struct {
	BackoffLimit          *int32        `json:"backoffLimit,omitempty"`
	ActiveDeadlineSeconds int64         `json:"activeDeadlineSeconds,omitempty"`
	PodFailurePolicy      FailurePolicy `json:"podFailurePolicy,omitzero"`
	Template              PodTemplate   `json:"template"`
}

// A FailurePolicy gives some failures of a pod a reason of their own.
type FailurePolicy struct {
	Rules []FailureRule `json:"rules,omitempty"`
}

// A FailureRule says what follows from a container's exit.
type FailureRule struct {
	Action      string    `json:"action"`
	OnExitCodes ExitCodes `json:"onExitCodes"`
}

// ExitCodes match the exit of one container.
type ExitCodes struct {
	ContainerName string  `json:"containerName"`
	Operator      string  `json:"operator"`
	Values        []int32 `json:"values"`
}

// A PodTemplate is immutable once its Job exists.
type PodTemplate struct {
	Spec PodSpec `json:"spec"`
}

// PodSpec holds the fields of a pod's spec that the function sets.
type PodSpec struct {
	RestartPolicy      string                         `json:"restartPolicy,omitempty"`
	ServiceAccountName string                         `json:"serviceAccountName,omitempty"`
	PriorityClassName  string                         `json:"priorityClassName,omitempty"`
	ImagePullSecrets   []v1beta1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	NodeSelector       map[string]string              `json:"nodeSelector,omitempty"`
	Tolerations        []v1beta1.Toleration           `json:"tolerations,omitempty"`
	Affinity           Affinity                       `json:"affinity,omitzero"`
	SecurityContext    PodSecurity                    `json:"securityContext,omitzero"`
	InitContainers     []Container                    `json:"initContainers,omitempty"`
	Containers         []Container                    `json:"containers"`
}

// Affinity restricts the Nodes that a pod may run on.
type Affinity struct {
	NodeAffinity NodeAffinity `json:"nodeAffinity,omitzero"`
}

// NodeAffinity holds the Nodes that a pod requires.
type NodeAffinity struct {
	Required NodeSelector `json:"requiredDuringSchedulingIgnoredDuringExecution,omitzero"`
}

// A NodeSelector matches a Node that meets any of its terms.
type NodeSelector struct {
	Terms []NodeSelectorTerm `json:"nodeSelectorTerms,omitempty"`
}

// A NodeSelectorTerm matches a Node whose labels meet all of its expressions.
type NodeSelectorTerm struct {
	MatchExpressions []unbounded.Requirement `json:"matchExpressions,omitempty"`
}

// PodSecurity is a pod's security context.
type PodSecurity struct {
	RunAsNonRoot   bool           `json:"runAsNonRoot,omitempty"`
	RunAsUser      int64          `json:"runAsUser,omitempty"`
	SeccompProfile SeccompProfile `json:"seccompProfile,omitzero"`
}

// A SeccompProfile names the filter on a pod's system calls.
type SeccompProfile struct {
	Type string `json:"type,omitempty"`
}

// A Container runs its image's entrypoint with arguments.
type Container struct {
	Name            string            `json:"name"`
	Image           string            `json:"image"`
	Args            []string          `json:"args,omitempty"`
	Resources       Resources         `json:"resources,omitzero"`
	SecurityContext ContainerSecurity `json:"securityContext,omitzero"`
}

// Resources are what a container requests. Only the Jobs of an earlier release have
// any, and must be repeated with them.
type Resources struct {
	Requests unbounded.Quantities `json:"requests,omitempty"`
}

// ContainerSecurity is a container's security context.
type ContainerSecurity struct {
	AllowPrivilegeEscalation *bool        `json:"allowPrivilegeEscalation,omitempty"`
	ReadOnlyRootFilesystem   bool         `json:"readOnlyRootFilesystem,omitempty"`
	Capabilities             Capabilities `json:"capabilities,omitzero"`
}

// Capabilities are the Linux capabilities that a container gives up.
type Capabilities struct {
	Drop []string `json:"drop,omitempty"`
}

// JobStatus is how far a Job has come.
type JobStatus struct {
	Ready       int32                `json:"ready,omitempty"`
	Terminating int32                `json:"terminating,omitempty"`
	Conditions  unbounded.Conditions `json:"conditions,omitempty"`
}

// Complete reports whether the Job has succeeded.
func (j *Job) Complete() bool { return j.Status.Conditions.IsTrue(ConditionComplete) }

// Failed reports whether the Job has failed, or lost its pod. A pod on a dead Node
// is never known to have stopped, so its Job never gets the condition Failed.
func (j *Job) Failed() bool {
	s := &j.Status
	return s.Conditions.IsTrue(ConditionFailed) || s.Conditions.IsTrue(ConditionFailureTarget) || (s.Terminating > 0 && !j.Complete())
}

// Finished reports whether the Job has succeeded or failed.
func (j *Job) Finished() bool { return j.Complete() || j.Failed() }

// FinishedAt is when the Job finished, or else when it was made.
func (j *Job) FinishedAt() time.Time {
	for _, name := range [...]string{ConditionComplete, ConditionFailureTarget, ConditionFailed} {
		if c := j.Status.Conditions.Get(name); c.Status == unbounded.True && !c.LastTransitionTime.IsZero() {
			return c.LastTransitionTime
		}
	}
	return j.Meta.CreationTimestamp
}
