package pool

import "slices"

// Every reason in this file has an entry in docs/runbook.md, and a test keeps
// the two in step.

// A Cause is why a machine leaves.
type Cause string

// The causes.
const (
	CauseScaleDown     Cause = "ScaleDown"
	CauseOutdated      Cause = "Outdated"
	CauseExpired       Cause = "Expired"
	CauseReplace       Cause = "Replace"
	CauseRebalance     Cause = "Rebalance"
	CauseConsolidation Cause = "Consolidation"
	CauseRepair        Cause = "Repair"
	CauseEvicted       Cause = "Evicted"
	CauseLaunchFailed  Cause = "LaunchFailed"
	CauseReadyTimeout  Cause = "ReadyTimeout"
	CauseDeleted       Cause = "Deleted"
	CauseFenced        Cause = "Fenced"
	CauseReleased      Cause = "Released"
	CauseHeld          Cause = "Held"
)

// rollout reports whether the cause waits for windows and protection.
func (c Cause) rollout() bool { return c == CauseOutdated || c == CauseExpired }

// replacement reports whether the machine leaves to make way for a better one.
func (c Cause) replacement() bool {
	return c.rollout() || c == CauseReplace || c == CauseRebalance || c == CauseConsolidation
}

// unplanned reports whether something went wrong with the machine.
func (c Cause) unplanned() bool {
	return slices.Contains([]Cause{
		CauseRepair, CauseEvicted, CauseLaunchFailed, CauseReadyTimeout, CauseDeleted, CauseFenced, CauseReleased, CauseHeld,
	}, c)
}

// known reports whether the text of an annotation is a cause at all.
func (c Cause) known() bool { return c == CauseScaleDown || c.replacement() || c.unplanned() }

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
	ReasonLimitReached    = "LimitReached"
	ReasonPoolTooLarge    = "PoolTooLarge"
	ReasonCostCapExceeded = "CostCapExceeded"
)

// Reasons of MachinesUpToDate.
const (
	ReasonUpToDate       = "UpToDate"
	ReasonRollingOut     = "RollingOut"
	ReasonRolloutBlocked = "RolloutBlocked"
	ReasonRolloutHalted  = "RolloutHalted"
	ReasonPaused         = "Paused"
	ReasonOutsideWindow  = "OutsideWindow"
	ReasonInvalidWindow  = "InvalidWindow"
	ReasonDoNotDisrupt   = "DoNotDisrupt"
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

// Reasons of NeedsOperator, beside Unbounded's holds and InvalidWindow.
const (
	ReasonNothingToDo           = "NothingToDo"
	ReasonDrainBlocked          = "DrainBlocked"
	ReasonDrainCannotStart      = "DrainCannotStart"
	ReasonAwaitingExternalDrain = "AwaitingExternalDrain"
	ReasonReleaseSlow           = "ReleaseSlow"
	ReasonMemoryPruned          = "MemoryPruned"
	ReasonMemoryTooNew          = "MemoryTooNew"
)

// Reasons of a machine in status.machines, beside the causes.
const (
	reasonRequested       = "Requested"
	reasonNotCreated      = "NotCreated"
	reasonNotRegistered   = "NotRegistered"
	reasonNodeNotReady    = "NodeNotReady"
	reasonNodeMissing     = "NodeMissing"
	reasonStartupTaint    = "StartupTaint"
	reasonResourceMissing = "ResourceMissing"
	reasonMinReady        = "MinReady"
	reasonAwaitingReady   = "AwaitingReady"
	reasonPlanWithdrawn   = "PlanWithdrawn"
	reasonRebooting       = "Rebooting"
	reasonDraining        = "Draining"
	reasonRunning         = "Running"
	reasonRecovering      = "Recovering"
	reasonUncordoning     = "Uncordoning"
)
