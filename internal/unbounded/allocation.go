package unbounded

import (
	"slices"
	"strings"
)

// The two lifecycles of an allocation. Only LifecycleReleased frees its host.
const (
	LifecycleActive   = "Active"
	LifecycleReleased = "Released"
)

// The conditions of an allocation.
const (
	ConditionAllocated  = "Allocated"
	ConditionRegistered = "Registered"
	ConditionFenced     = "Fenced"
	ConditionReleased   = "Released"
)

// An Allocation is a MachineAllocation: one host.
type Allocation struct {
	Meta   Meta             `json:"metadata"`
	Spec   AllocationSpec   `json:"spec"`
	Status AllocationStatus `json:"status,omitzero"`
}

// AllocationSpec is immutable but for Lifecycle.
type AllocationSpec struct {
	ConsumerRef  ConsumerRef   `json:"consumerRef,omitzero"`
	ClassRef     Ref           `json:"classRef"`
	Resources    Quantities    `json:"resources,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	NodeTemplate *NodeTemplate `json:"nodeTemplate,omitempty"`
	Lifecycle    string        `json:"lifecycle,omitempty"`
}

// A ConsumerRef names the object that an allocation is for.
type ConsumerRef struct {
	APIGroup string `json:"apiGroup"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	UID      string `json:"uid"`
}

// A Requirement is a test on one label of an offering.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// A NodeTemplate gives the labels and taints that a Node registers with.
type NodeTemplate struct {
	Labels        map[string]string `json:"labels,omitempty"`
	Taints        []Taint           `json:"taints,omitempty"`
	StartupTaints []Taint           `json:"startupTaints,omitempty"`
}

// A Taint is a Node's taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// AllocationStatus is what Unbounded's controller reports.
type AllocationStatus struct {
	Snapshot       *Snapshot  `json:"snapshot,omitempty"`
	ProviderID     string     `json:"providerID,omitempty"`
	MachineRef     Ref        `json:"machineRef,omitzero"`
	NodeRef        Ref        `json:"nodeRef,omitzero"`
	FailureReason  string     `json:"failureReason,omitempty"`
	FailureMessage string     `json:"failureMessage,omitempty"`
	Conditions     Conditions `json:"conditions,omitempty"`
}

// A Snapshot fixes what an allocation was launched from.
type Snapshot struct {
	ClassGeneration int64    `json:"classGeneration,omitempty"`
	ClassRevision   string   `json:"classRevision,omitempty"`
	Provider        string   `json:"provider,omitempty"`
	SiteName        string   `json:"siteName,omitempty"`
	SiteUID         string   `json:"siteUID,omitempty"`
	Credential      Ref      `json:"credential,omitzero"`
	Offering        Offering `json:"offering"`
}

// Released reports whether the host is confirmed gone.
func (a *Allocation) Released() bool { return a.Status.Conditions.IsTrue(ConditionReleased) }

// holds are the condition reasons that only an operator clears.
var holds = []string{
	"AllocateOperationMissing", "BeginOutcomeUnknown", "MachineMissing", "OwnershipUnknown",
	"ProviderConflict", "ReleaseFailed", "ReleaseOperationMissing", "SnapshotMissing",
}

// Holds lists the reasons for which an allocation may wait for an operator.
func Holds() []string { return slices.Clone(holds) }

// Hold returns the condition by which the allocation waits for an operator.
func (a *Allocation) Hold() (Condition, bool) {
	if a.Released() {
		return Condition{}, false
	}
	if c := a.Status.Conditions.Get(ConditionReleased); slices.Contains(holds, c.Reason) {
		return c, true
	}
	// Under Allocated, ProviderConflict is a failed launch, which a release
	// may well clear.
	c := a.Status.Conditions.Get(ConditionAllocated)
	return c, c.Reason != "ProviderConflict" && slices.Contains(holds, c.Reason)
}

// The reasons of a failed launch that say more than that it failed.
const (
	// AuthFailed would fail on every offering of the class.
	AuthFailed = "AuthFailed"
	// InvalidRequest is also how a launch ends that is released before it has begun.
	InvalidRequest = "InvalidRequest"
	// QuotaExceeded is mended by releasing a host under the same quota.
	QuotaExceeded = "QuotaExceeded"
	// InsufficientCapacity is a stockout.
	InsufficientCapacity = "InsufficientCapacity"
)

// NodeNameOf returns the name of the Node that belongs to a provider ID, or "" if
// the ID is not an allocation's.
func NodeNameOf(providerID string) string {
	uid, ok := strings.CutPrefix(providerID, "unbounded:///machineallocations/")
	if !ok {
		return ""
	}
	return "ub-" + strings.ReplaceAll(uid, "-", "")
}
