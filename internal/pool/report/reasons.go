package report

// Every reason here and in package reason has an entry in docs/runbook.md, and a
// test keeps the two in step.

// Reasons of any condition.
const (
	ReasonAwaitingResources = "AwaitingResources"
	ReasonInvalidRequest    = "InvalidRequest"
)

// Reasons of CapacityAvailable, beside those of package placement.
const (
	ReasonAvailable       = "Available"
	ReasonLaunching       = "Launching"
	ReasonAwaitingRoom    = "AwaitingRoom"
	ReasonLifetimeEnded   = "LifetimeEnded"
	ReasonGrowthGivenBack = "GrowthGivenBack"
	ReasonPoolTooLarge    = "PoolTooLarge"
	ReasonCostCapExceeded = "CostCapExceeded"
)

// Reasons of MachinesUpToDate.
const (
	ReasonUpToDate         = "UpToDate"
	ReasonRollingOut       = "RollingOut"
	ReasonRolloutBlocked   = "RolloutBlocked"
	ReasonRolloutHalted    = "RolloutHalted"
	ReasonSoaking          = "Soaking"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonInvalidRollout   = "InvalidRollout"
	ReasonPaused           = "Paused"
	ReasonOutsideWindow    = "OutsideWindow"
	ReasonInvalidWindow    = "InvalidWindow"
	ReasonDoNotDisrupt     = "DoNotDisrupt"
)

// Reasons of ScalingActive.
const (
	ReasonFollowing       = "Following"
	ReasonAtMaximum       = "AtMaximum"
	ReasonPodsUnhelped    = "PodsUnhelped"
	ReasonFixedSize       = "FixedSize"
	ReasonDemandMissing   = "DemandMissing"
	ReasonDemandStale     = "DemandStale"
	ReasonInvalidSchedule = "InvalidSchedule"
)

// Reasons of MachinesHealthy.
const (
	ReasonHealthy      = "Healthy"
	ReasonUnhealthy    = "Unhealthy"
	ReasonRepairing    = "Repairing"
	ReasonRepairSlowed = "RepairSlowed"
	ReasonZoneSilent   = "ZoneSilent"
)

// Reasons of OperationsComplete.
const (
	ReasonNoneOutstanding  = "NoneOutstanding"
	ReasonOperationRunning = "OperationRunning"
	ReasonOperationWaiting = "OperationWaiting"
	ReasonOperationFailed  = "OperationFailed"
	ReasonOperationRefused = "OperationRefused"
)

// Reasons of NeedsOperator, beside the needs, Unbounded's holds, InvalidWindow and InvalidRollout.
const (
	ReasonNothingToDo        = "NothingToDo"
	ReasonKeptForInspection  = "KeptForInspection"
	ReasonDrainMisconfigured = "DrainMisconfigured"
	ReasonMemoryPruned       = "MemoryPruned"
	ReasonMemoryTooNew       = "MemoryTooNew"
)

// Reasons of Settled.
const (
	ReasonSettled   = "Settled"
	ReasonUnsettled = "Unsettled"
)

// Reasons of a machine in status.machines, beside its cause to leave and what it lacks.
const (
	reasonAwaitingReady = "AwaitingReady"
	reasonPlanWithdrawn = "PlanWithdrawn"
	reasonRebooting     = "Rebooting"
	reasonDraining      = "Draining"
	reasonRunning       = "Running"
	reasonRecovering    = "Recovering"
	reasonUncordoning   = "Uncordoning"
)
