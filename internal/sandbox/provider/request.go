package provider

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/internal/sandbox/api"
)

// ProviderConfig is a class's configuration, which only its provider reads.
type ProviderConfig struct {
	// Data is that of the ConfigMap which the class names.
	Data map[string]string
}

// A ClassRequest asks what a class offers.
type ClassRequest struct {
	ClassName      string
	ClassUID       types.UID
	SiteName       string
	ProviderConfig ProviderConfig
	Auth           *OperationAuth
}

// A ClassResolution lists offerings, each with a ValidUntil.
type ClassResolution struct {
	Offerings []api.Offering
}

// An AllocationPlanRequest asks which host an allocation will get.
type AllocationPlanRequest struct {
	AllocationName string
	AllocationUID  types.UID
	HostName       string
	ProviderConfig ProviderConfig
	Offering       api.Offering
}

// An AllocationPlan identifies a host that does not exist yet.
type AllocationPlan struct {
	ProviderID string
	HostImage  string
}

// An OperationRequest is a MachineOperation as a provider sees it.
type OperationRequest struct {
	MachineName       string
	MachineUID        types.UID
	MachineGeneration int64
	OperationName     string
	OperationUID      types.UID
	// ProviderRef is set if the Machine has a machineRef.
	ProviderRef *api.ProviderMachine
	ProviderID  string
	HostImage   string
	Operation   api.OperationKind
	Parameters  map[string]string
	// ReplaceUserData is set for Begin or Execute of an operation that asks for it.
	ReplaceUserData Secret
	Auth            *OperationAuth
	// Allocation is set for HostAllocate and HostRelease only.
	Allocation *AllocationRequest
}

// An AllocationRequest is the allocation behind HostAllocate or HostRelease.
type AllocationRequest struct {
	Name string
	// UID owns all that the provider creates. Begin is idempotent in it too.
	UID       types.UID
	ClassName string
	ClassUID  types.UID
	HostName  string
	Offering  api.Offering
	// ProviderConfig and UserData are set only for HostAllocate's Begin.
	ProviderConfig ProviderConfig
	UserData       Secret
	// OwnedResources are all that HostRelease may touch.
	OwnedResources []api.OwnedResource
}

// An OperationResult is what an operation changed.
type OperationResult struct {
	// ProviderID, if set, replaces the Machine's.
	ProviderID string
	// CleanupProviderID is for the provider's own CleanupFunc.
	CleanupProviderID string
	// Allocation must be set by every Poll that ends a HostAllocate, however it
	// ends. Without it the operation fails with OwnershipUnknown.
	Allocation *AllocationResult
}

// An AllocationResult lists everything that HostAllocate created, even if it
// failed. An empty list means that nothing exists.
type AllocationResult = api.AllocationResult

// A ProviderOperation is the handle of a long-running operation. It is stored
// in the operation's status, so it must hold no secret.
type ProviderOperation struct {
	OperationID string
	ResumeToken string
}

// A BeginResult says that an operation has been accepted.
type BeginResult struct {
	Operation ProviderOperation
	Message   string
	// RequeueAfter is the wait before the first Poll. Default: 15s.
	RequeueAfter time.Duration
}

// A ProviderOperationState is how far a long-running operation has come.
type ProviderOperationState string

// The states. All but the first are final.
const (
	ProviderOperationStateInProgress ProviderOperationState = "InProgress"
	ProviderOperationStateSucceeded  ProviderOperationState = "Succeeded"
	ProviderOperationStateFailed     ProviderOperationState = "Failed"
	ProviderOperationStateCanceled   ProviderOperationState = "Canceled"
)

// A PollResult is one look at a long-running operation.
type PollResult struct {
	State   ProviderOperationState
	Result  OperationResult
	Reason  string
	Message string
	// RequeueAfter is the wait before the next Poll. Default: 15s.
	RequeueAfter time.Duration
}

// A PermanentError says that calling again cannot help.
type PermanentError struct {
	// Reason, in CamelCase, becomes the reason of the failure.
	Reason string
	Err    error
}

func (e *PermanentError) Error() string {
	if e.Err == nil {
		return "permanent provider error"
	}
	return e.Err.Error()
}

func (e *PermanentError) Unwrap() error { return e.Err }

// Permanent returns a PermanentError.
func Permanent(reason, format string, args ...any) error {
	return &PermanentError{Reason: reason, Err: fmt.Errorf(format, args...)}
}
