package v1beta1

// Group is the API group of the Input and of the shipped XRD.
const Group = "machines.fn.crossplane.io"

// Annotations that users set, with the value "true".
const (
	// AnnotationDoNotDisrupt, on an allocation or its Node, exempts the
	// machine from rollouts and operations, and puts it last in a scale-down.
	// With the workload controller, it does the same on a pod.
	AnnotationDoNotDisrupt = Group + "/do-not-disrupt"
	// AnnotationDoNotRepair, on an allocation or its Node, keeps a broken
	// machine for a look: it is replaced, but neither rebooted nor released.
	AnnotationDoNotRepair = Group + "/do-not-repair"
	// AnnotationReplace, on an allocation or its Node, replaces the machine
	// within the budgets, whatever the windows say.
	AnnotationReplace = Group + "/replace"
	// AnnotationRemoveFirst, on an allocation or its Node, makes the machine
	// the next that a scale-down takes.
	AnnotationRemoveFirst = Group + "/remove-first"
	// AnnotationDrained, on an allocation, ends an External drain.
	AnnotationDrained = Group + "/drained"
	// AnnotationAbandon, on an allocation that is held or cannot be released, makes
	// the pool delete its Node and forget it.
	AnnotationAbandon = Group + "/abandon"
	// AnnotationForceRelease, on an allocation, has its host released as soon as
	// the machine is leaving, with whatever pods and volumes it still has.
	AnnotationForceRelease = Group + "/force-release"
)

// AnnotationRetry is set by users on a pool. Each new value ends the pool's cool-downs once.
const AnnotationRetry = Group + "/retry"

// Annotations that the function sets on allocations.
const (
	// AnnotationOffering names the offering that was chosen.
	AnnotationOffering = Group + "/offering"
	// AnnotationPrice is the offering's hourly price at launch: "0.384 USD".
	AnnotationPrice = Group + "/price"
	// AnnotationPlanned names a disruption that starts once the annotation has
	// been read back, if it is still called for.
	AnnotationPlanned = Group + "/planned"
	// AnnotationLeaving gives the cause for which the machine is leaving.
	AnnotationLeaving = Group + "/leaving"
	// AnnotationDrainRequested is "true" while an External drain is awaited or
	// must be kept up.
	AnnotationDrainRequested = Group + "/drain-requested"
	// AnnotationRecord is the function's own record of the machine.
	AnnotationRecord = Group + "/record"
)

// Annotations that the function sets on MachineOperations and Jobs.
const (
	// AnnotationOperation is the id of the entry of spec.operations served.
	AnnotationOperation = Group + "/operation"
	// AnnotationAttempt, on a MachineOperation, is that entry's attempt.
	AnnotationAttempt = Group + "/attempt"
	// AnnotationNeeded is "true" on a MachineOperation whose outcome the pool has yet to
	// record. The guard keeps Crossplane from deleting it.
	AnnotationNeeded = Group + "/needed"
	// AnnotationTask, on a Job, is leave, drain, empty or uncordon.
	AnnotationTask = Group + "/task"
	// AnnotationTry numbers a machine's Jobs, its repairs, or its operations
	// for one entry.
	AnnotationTry = Group + "/try"
)

// Labels that the function sets.
const (
	// LabelPool identifies the pool of an allocation, operation, Job or Node.
	LabelPool = Group + "/pool"
	// LabelPoolName, on an allocation, is the bare name of its pool, by which a
	// later pool of that name finds it.
	LabelPoolName = Group + "/pool-name"
	// LabelMachine is the sequence number of its machine within the pool.
	LabelMachine = Group + "/machine"
	// LabelDeletionPolicy, on an allocation, is the pool's deletion policy.
	LabelDeletionPolicy = Group + "/deletion-policy"
)

// LabelTenant is set by a tenant on its pools and their Nodes, or by users on a pool. The
// recording rules add up costs by its value.
const LabelTenant = Group + "/tenant"

// AnnotationGrant is a tenant's own record on each of its pools.
const AnnotationGrant = Group + "/grant"

// ConditionScalingActive is returned for a pool that has, or once had, autoscaling.
const ConditionScalingActive = "ScalingActive"

// ConditionGranted is returned on a MachineRequest and on a MachineTenant.
const ConditionGranted = "Granted"

// Topology keys that every offering has, taken from its class.
const (
	TopologySite     = Group + "/site"
	TopologyProvider = Group + "/provider"
	TopologyClass    = Group + "/class"
)

// ContextKeyNow is the pipeline context key that, when present, gives the
// time in RFC 3339.
const ContextKeyNow = Group + "/now"

// The conditions that the function returns on every call.
const (
	ConditionCapacityAvailable  = "CapacityAvailable"
	ConditionMachinesUpToDate   = "MachinesUpToDate"
	ConditionMachinesHealthy    = "MachinesHealthy"
	ConditionOperationsComplete = "OperationsComplete"
	ConditionNeedsOperator      = "NeedsOperator"
	ConditionSettled            = "Settled"
)

// ConditionTypes lists those conditions, in the order in which they are returned.
func ConditionTypes() []string {
	return []string{ConditionCapacityAvailable, ConditionMachinesUpToDate, ConditionMachinesHealthy, ConditionOperationsComplete, ConditionNeedsOperator, ConditionSettled}
}
