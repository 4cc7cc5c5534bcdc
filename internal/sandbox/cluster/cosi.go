package cluster

import (
	"errors"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/state"
)

// StateNamespace is the COSI namespace of every object. An object's own
// namespace is part of its ID, which is its api.Key.
const StateNamespace = "default"

func columns(nameAndPath ...string) []state.PrintColumn {
	var cs []state.PrintColumn
	for pair := range slices.Chunk(nameAndPath, 2) {
		cs = append(cs, state.PrintColumn{Name: pair[0], JSONPath: "{" + pair[1] + "}"})
	}
	return cs
}

func condition(conditionType, field string) string {
	return `.status.conditions[?(@.type=="` + conditionType + `")].` + field
}

var definitions = [api.NumKinds]state.Definition{
	api.KindClass: {
		Type: "MachineClasses." + api.Group, Aliases: []string{"mcls", "class", "classes"},
		PrintColumns: columns("Site", ".spec.siteRef.name", "Provider", ".spec.provider", "Ready", condition("Ready", "status")),
	},
	api.KindCredential: {
		Type: "MachineOperationCredentials." + api.Group, Aliases: []string{"mocred", "credential", "credentials"},
		PrintColumns: columns("Site", ".spec.siteName", "Provider", ".spec.provider", "Auth Mode", ".spec.auth.mode"),
	},
	api.KindAllocation: {
		Type: "MachineAllocations." + api.Group, Aliases: []string{"malloc", "allocation", "allocations"},
		PrintColumns: columns("Class", ".spec.classRef.name", "Lifecycle", ".spec.lifecycle", "Allocated", condition("Allocated", "reason"),
			"Released", condition("Released", "reason"), "Node", ".status.nodeRef.name"),
	},
	api.KindOperation: {
		Type: "MachineOperations." + api.Group, Aliases: []string{"mop", "operation", "operations"},
		PrintColumns: columns("Machine", ".spec.machineRef", "Operation", ".spec.operationKind", "Phase", ".status.phase"),
	},
	api.KindMachine: {
		Type:         "Machines." + api.Group,
		PrintColumns: columns("Allocation", ".spec.allocationRef.name", "Provider", ".spec.host.external.provider", "Fenced", ".spec.fenced"),
	},
	api.KindNode: {
		Type: "Nodes.k8s.io", Aliases: []string{"no"},
		PrintColumns: columns("Ready", condition("Ready", "status"), "Cordoned", ".spec.unschedulable", "CPU", ".status.allocatable.cpu"),
	},
	api.KindJob: {
		Type:         "Jobs.batch.k8s.io",
		PrintColumns: columns("Active", ".status.active", "Complete", condition("Complete", "status"), "Failed", condition("Failed", "reason")),
	},
	api.KindConfigMap: {Type: "ConfigMaps.k8s.io", Aliases: []string{"cm"}},
	api.KindSecret:    {Type: "Secrets.k8s.io", Sensitive: true},
}

// StateKind returns where a COSI store keeps objects of a kind.
func StateKind(kind api.Kind) state.Kind {
	return state.Kind{Namespace: StateNamespace, Type: definitions[kind].Type}
}

// KindOfState is the inverse of StateKind.
func KindOfState(k state.Kind) (api.Kind, bool) {
	for kind := range api.NumKinds {
		if StateKind(kind) == k {
			return kind, true
		}
	}
	return 0, false
}

// Define publishes the namespace and a ResourceDefinition for each kind. Only
// a store that is served needs them.
func (s *Store) Define() error {
	errs := []error{s.state.DefineNamespace(StateNamespace, "The objects of the simulated cluster.")}
	for _, d := range definitions {
		d.DefaultNamespace = StateNamespace
		errs = append(errs, s.state.Define(d))
	}
	return errors.Join(errs...)
}
