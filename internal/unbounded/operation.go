package unbounded

import "time"

// The kinds of operation that work on an allocated machine.
const (
	NodeReboot     = "NodeReboot"
	HostSoftReboot = "HostSoftReboot"
	HostHardReboot = "HostHardReboot"
	AgentUpgrade   = "AgentUpgrade"
)

// The phases of an operation that someone has picked up.
const (
	PhaseInProgress = "InProgress"
	PhaseComplete   = "Complete"
	PhaseFailed     = "Failed"
)

// An Operation is a MachineOperation. One that is deleted and made again runs
// again.
type Operation struct {
	Meta   Meta            `json:"metadata"`
	Spec   OperationSpec   `json:"spec"`
	Status OperationStatus `json:"status,omitzero"`
}

// OperationSpec says what to do to which Machine.
type OperationSpec struct {
	MachineRef    string            `json:"machineRef"`
	OperationKind string            `json:"operationKind"`
	Parameters    map[string]string `json:"parameters,omitempty"`
}

// OperationStatus is how far an operation has come.
type OperationStatus struct {
	Phase       string    `json:"phase,omitempty"`
	Message     string    `json:"message,omitempty"`
	CompletedAt time.Time `json:"completedAt,omitzero"`
}

// Finished reports whether the operation has completed or failed.
func (o *Operation) Finished() bool {
	return o.Status.Phase == PhaseComplete || o.Status.Phase == PhaseFailed
}

// FinishedAt is when the operation finished, or else when it was made.
func (o *Operation) FinishedAt() time.Time {
	if o.Status.CompletedAt.IsZero() {
		return o.Meta.CreationTimestamp
	}
	return o.Status.CompletedAt
}

// PickedUp reports whether an agent or provider has begun the operation.
func (o *Operation) PickedUp() bool { return o.Finished() || o.Status.Phase == PhaseInProgress }
