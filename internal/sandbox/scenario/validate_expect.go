package scenario

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/structs"
)

// A misspelt name measures zero, and so would meet any upper bound.
var (
	eventReasons = []string{
		"MachineLaunching", "MachineReady", "MachineLeaving", "MachineGone", "MachineRebooting", "MachineRecovered",
		"OperationStarted", "OperationFinished", "OperationFailed", "MemoryRebuilt", "LifetimeEnding", "LifetimeEnded", "GrowthGivenBack",
		"RolloutHalted", "AwaitingApproval",
	}
	resources    = []string{"cpu", "memory", "pods", cloud.GPU}
	topologyKeys = []string{
		api.LabelZone, api.LabelInstanceType, api.LabelCapacityType, corev1.LabelArchStable, corev1.LabelOSStable,
		v1beta1.TopologySite, v1beta1.TopologyProvider, v1beta1.TopologyClass,
	}
)

func (v *validator) expectation(e *Expectation, path *field.Path) {
	if e == nil {
		return
	}
	v.unless(len(structs.Encode(e).GetFields()) > 0, path, "expects nothing")
	for name, counts := range map[string][]Count{"machines": e.Machines, "launches": e.Launches} {
		for i := range counts {
			v.selector(&counts[i].Selector, path.Child(name).Index(i))
			v.unless(counts[i].Count != nil, path.Child(name).Index(i), "needs a count")
		}
	}
	var status any = &v1beta1.MachinePoolStatus{}
	if v.Tenant != nil {
		status = &v1beta1.MachineTenantStatus{}
	}
	v.reported(Request{Conditions: e.Conditions, Status: e.Status}, status, path)
	for _, name := range slices.Sorted(maps.Keys(e.Requests)) {
		v.reported(e.Requests[name], &v1beta1.MachineRequestStatus{}, path.Child("requests").Key(name))
	}
	for _, kind := range slices.Sorted(maps.Keys(e.Ran)) {
		v.add(oneOf(path.Child("ran").Key(kind), kind, []string{"NodeReboot", "HostSoftReboot", "HostHardReboot", "AgentUpgrade"})...)
	}
	for i, event := range e.Events {
		v.add(oneOf(path.Child("events").Index(i).Child("reason"), event.Reason, eventReasons)...)
	}
	for _, key := range slices.Sorted(maps.Keys(e.Skew)) {
		v.add(oneOf(path.Child("skew").Key(key), key, slices.Concat(topologyKeys, v.labels))...)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Capacity)) {
		v.add(oneOf(path.Child("capacity").Key(name), name, resources)...)
	}
	for _, name := range slices.Sorted(maps.Keys(e.LowestCapacity)) {
		v.add(oneOf(path.Child("lowestCapacity").Key(name), name, resources)...)
	}
}

// reported checks what is expected of a composite with that type of status.
func (v *validator) reported(e Request, status any, path *field.Path) {
	for _, name := range slices.Sorted(maps.Keys(e.Conditions)) {
		v.add(oneOf(path.Child("conditions").Key(name), name, append(v1beta1.ConditionTypes(), "Ready", "Synced", v1beta1.ConditionGranted, v1beta1.ConditionScalingActive))...)
	}
	// Only the names are checked: a pattern's values may be of other types.
	for _, err := range structs.DecodeStrict(e.Status, status, path.Child("status")) {
		if err.Type == field.ErrorTypeForbidden {
			v.add(err)
		}
	}
}
