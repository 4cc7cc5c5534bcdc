package v1beta1

// MachinePoolStatus is what the function reports about a pool.
type MachinePoolStatus struct {
	// ObservedGeneration is the metadata.generation that the function's conditions
	// are about. Crossplane raises that whenever the pool's objects change.
	// +optional
	// +kubebuilder:default=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// DesiredReplicas is the size that autoscaling has chosen. An XRD of your
	// own that has autoscaling must declare it.
	// +optional
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`

	// Replicas is the number of machines that are launching or running.
	// +optional
	Replicas int32 `json:"replicas"`

	// ReadyReplicas is the number of replicas that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// UpdatedReplicas is the number of replicas that are not outdated.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`

	// SpotReplicas is the number of replicas that are spot capacity.
	// +optional
	SpotReplicas int32 `json:"spotReplicas"`

	// TerminatingReplicas is the number of machines that are leaving or held.
	// +optional
	TerminatingReplicas int32 `json:"terminatingReplicas"`

	// Selector is a label selector for the pool's Nodes, allocations,
	// operations and Jobs.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Capacity is the sum of the ready machines' allocatable resources.
	// +optional
	Capacity map[string]string `json:"capacity,omitempty"`

	// HourlyCost is the price of every machine not yet confirmed released.
	// +optional
	HourlyCost *HourlyCost `json:"hourlyCost,omitempty"`

	// NextWindow is when disruption may next start, in RFC 3339, while work
	// waits for a window.
	// +optional
	NextWindow string `json:"nextWindow,omitempty"`

	// ExpiresAt is when the lifetime ends or ended, in RFC 3339. An XRD of your
	// own that has lifetime must declare it.
	// +optional
	ExpiresAt string `json:"expiresAt,omitempty"`

	// Rollout is present while a rollout has steps or an order, or is halted by
	// deaths. An XRD of your own that has disruption.rollout must declare it.
	// +optional
	Rollout *RolloutStatus `json:"rollout,omitempty"`

	// DeletionPolicy is ReleaseWithoutDrain once every allocation carries that
	// policy, so that the sweeper would find it. The deletion guard reads it.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Machines lists the first 20 machines that are not settled.
	// +optional
	Machines []MachineStatus `json:"machines,omitempty"`

	// Operations gives the progress of each entry of spec.operations.
	// +optional
	Operations []OperationStatus `json:"operations,omitempty"`

	// Memory is the function's own versioned record. Do not edit it. An XRD
	// of your own must declare it, as a string.
	// +optional
	Memory string `json:"memory,omitempty"`
}

// HourlyCost is what a pool costs.
type HourlyCost struct {
	// Amount is the sum over the machines priced in that currency.
	// +optional
	Amount string `json:"amount,omitempty"`

	// Currency is the one in which most machines are priced.
	// +optional
	Currency string `json:"currency,omitempty"`

	// OtherCurrencies are the sums over machines priced otherwise.
	// +optional
	OtherCurrencies []Money `json:"otherCurrencies,omitempty"`

	// UnpricedMachines is the number of machines that are in no sum.
	// +optional
	UnpricedMachines int32 `json:"unpricedMachines,omitempty"`
}

// MachineStatus says why one machine is not settled.
type MachineStatus struct {
	// Name of the machine's MachineAllocation.
	Name string `json:"name"`

	// Phase is Launching, Joining, Ready, Unready, Operating, Draining,
	// Releasing, Cleaning or Held.
	Phase string `json:"phase"`

	// Reason for the phase, or what is about to happen to a ready machine.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message gives the detail.
	// +optional
	Message string `json:"message,omitempty"`
}

// OperationStatus is the progress of one entry of spec.operations.
type OperationStatus struct {
	// ID of the entry.
	ID string `json:"id"`

	// Phase is Waiting, Running, Complete, Failed or Refused.
	Phase string `json:"phase"`

	// Completed is the number of machines on which it has succeeded.
	Completed int32 `json:"completed"`

	// Running is the number of machines it is working on.
	Running int32 `json:"running"`

	// Pending is the number of machines it has yet to start on.
	Pending int32 `json:"pending"`

	// Until is when its pause ends, in RFC 3339.
	// +optional
	Until string `json:"until,omitempty"`

	// Message says why it waits, failed or was refused.
	// +optional
	Message string `json:"message,omitempty"`
}
