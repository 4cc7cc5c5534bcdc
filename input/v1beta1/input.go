// Package v1beta1 holds the types that the function decodes: the Input of a
// pipeline step, and the spec and status of a pool. The Input's CRD, the
// shipped XRD and the API reference are generated from them.
//
// +groupName=machines.fn.crossplane.io
// +versionName=v1beta1
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Input is the platform team's side of a pool: where the request is read
// from, its defaults and limits, and how drain Jobs run.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:categories=crossplane
type Input struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// SpecPath is the dotted path of the pool's request in the composite.
	// Default: spec.
	// +optional
	SpecPath string `json:"specPath,omitempty"`

	// SpecContextKey reads the request from this key of the pipeline context
	// instead, for when an earlier step computes it. Excludes specPath.
	// +optional
	SpecContextKey string `json:"specContextKey,omitempty"`

	// StatusPath is the dotted path under which the pool's status is written.
	// It is status or lies below it. Default: status.
	// +optional
	StatusPath string `json:"statusPath,omitempty"`

	// Defaults fill in what a request leaves out. Objects and maps merge key
	// by key; a list replaces its default whole. The size of a pool has no
	// default, so that a misspelt one cannot shrink it.
	// +optional
	Defaults *Settings `json:"defaults,omitempty"`

	// Limits bound every pool. A limit stops growth; it releases nothing.
	// +optional
	Limits *Limits `json:"limits,omitempty"`

	// Prices take the place of the offerings' own, for a discount or for a
	// class that lists none. The first entry that matches counts. A change
	// replaces no machine, unless its pool consolidates.
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	Prices []Price `json:"prices,omitempty"`

	// DrainJob configures the Jobs that drain and uncordon Nodes.
	// +optional
	DrainJob *DrainJob `json:"drainJob,omitempty"`
}

// A Price is that of the offerings which match it. A field left out matches all.
type Price struct {
	// Class is the name of a MachineClass.
	// +optional
	Class string `json:"class,omitempty"`

	// InstanceType is that of the offering.
	// +optional
	InstanceType string `json:"instanceType,omitempty"`

	// CapacityType is OnDemand or Spot.
	// +kubebuilder:validation:Enum=OnDemand;Spot
	// +optional
	CapacityType string `json:"capacityType,omitempty"`

	// Price is for one machine and one hour.
	// +required
	Price *Money `json:"price,omitempty"`
}

// Limits bound a pool whatever its request says.
type Limits struct {
	// MaxReplicas is the most machines a pool may hold, counting surge,
	// leaving and held ones.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`

	// MaxHourlyCost is the most a pool may cost. It applies together with the
	// pool's own placement.maxHourlyCost.
	// +optional
	MaxHourlyCost *Money `json:"maxHourlyCost,omitempty"`
}

// DrainJob configures the Jobs that run kubectl against the pool's Nodes.
type DrainJob struct {
	// Image has kubectl as its entrypoint; it needs no shell.
	// Default: registry.k8s.io/kubectl:v1.34.3.
	// +optional
	Image string `json:"image,omitempty"`

	// Namespace in which the Jobs run. Default: function-machines.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// ServiceAccountName is the account the Jobs run as. Default: drain.
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// PriorityClassName is that of the Jobs' pods. deploy/ names one that never
	// preempts. Absent: the cluster's default.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// Tolerations of the Jobs' pods.
	// +optional
	Tolerations []Toleration `json:"tolerations,omitempty"`

	// NodeSelector of the Jobs' pods.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// ImagePullSecrets name Secrets in the Jobs' namespace.
	// +optional
	ImagePullSecrets []LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// ExtraArgs are further flags for kubectl drain, each as one string, such
	// as --force or --grace-period=60. No drain starts with a connection flag,
	// such as --request-timeout: kubectl would no longer find its cluster.
	// +optional
	ExtraArgs []string `json:"extraArgs,omitempty"`
}

// A Toleration lets a drain Job's pod run on a tainted Node.
type Toleration struct {
	// Key of the taint. Empty, with operator Exists, matches every taint.
	// +optional
	Key string `json:"key,omitempty"`

	// Operator is Equal (the default) or Exists.
	// +kubebuilder:validation:Enum=Equal;Exists
	// +optional
	Operator string `json:"operator,omitempty"`

	// Value of the taint, for operator Equal.
	// +optional
	Value string `json:"value,omitempty"`

	// Effect of the taint. Empty matches every effect.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	// +optional
	Effect string `json:"effect,omitempty"`

	// TolerationSeconds bounds how long a NoExecute taint is tolerated.
	// +optional
	TolerationSeconds *int64 `json:"tolerationSeconds,omitempty"`
}

// A LocalObjectReference names an object in the same namespace.
type LocalObjectReference struct {
	// Name of the object.
	Name string `json:"name"`
}
