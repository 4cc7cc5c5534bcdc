package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/function-machines/function-machines/internal/query"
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

// Decode returns the object that a COSI client means by a resource. Its spec
// is an object, or that object's YAML or JSON. The resource's own ID, labels,
// annotations and finalizers replace those in the spec.
func Decode(r *state.Resource) (api.Object, error) {
	kind, ok := KindOfState(r.Key.Kind())
	if !ok {
		return nil, fmt.Errorf("cannot decode %s: the cluster has no such kind", r.Key)
	}
	o := kind.New()
	switch spec := r.Spec.(type) {
	case api.Object:
		o = spec
	case state.Encoded:
		if err := yaml.UnmarshalStrict([]byte(spec.YAML), o); err != nil {
			return nil, fmt.Errorf("cannot decode %s: %w", r.Key, err)
		}
	}
	if o.KindOf() != kind {
		return nil, fmt.Errorf("cannot decode %s: its spec is a %s", r.Key, o.KindOf())
	}
	o = api.Clone(o)
	m := o.Meta()
	m.Namespace, m.Name, m.ResourceVersion = "", r.Key.ID, ""
	if namespace, name, ok := strings.Cut(r.Key.ID, "/"); ok {
		m.Namespace, m.Name = namespace, name
	}
	m.Labels, m.Annotations, m.Finalizers = r.Labels, r.Annotations, r.Finalizers
	return o, nil
}

// Admit returns the object that a COSI client's write of r stands for, or the
// reason why an API server would refuse it. It reads only the COSI store, so
// any goroutine may call it.
func (s *Store) Admit(r *state.Resource) (api.Object, error) {
	o, err := Decode(r)
	if err != nil {
		return nil, err
	}
	setDefaults(o)
	stored, _ := s.state.Get(r.Key)
	return o, validate(objectOf(stored), o)
}

// Sync takes in what others have written straight to the COSI store, as if they
// had called Create, Update and Delete; tearing a resource down deletes its
// object. A write that an API server would refuse is undone, and returned.
func (s *Store) Sync() error {
	var errs []error
	for kind := range api.NumKinds {
		t := &s.tables[kind]
		revision := s.state.Revision(StateKind(kind))
		if revision == t.writes {
			continue
		}
		t.writes = revision
		gone := maps.Clone(t.rows)
		for _, r := range s.state.List(StateKind(kind), query.Selector{}) {
			delete(gone, r.Key.ID)
			if r != t.rows[r.Key.ID] {
				errs = append(errs, s.adopt(kind, r))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(gone)) {
			errs = append(errs, s.destroy(objectOf(gone[key])))
		}
	}
	return errors.Join(errs...)
}

// adopt replays a foreign write.
func (s *Store) adopt(kind api.Kind, r *state.Resource) error {
	t, key := &s.tables[kind], r.Key.ID
	old := s.Get(kind, key)
	if r.Owner != "" {
		// The Store writes as the empty owner.
		disowned := *r
		disowned.Owner = ""
		var err error
		if r, err = s.state.Update(disowned, state.UpdateOptions{Owner: r.Owner}); err != nil {
			return err
		}
	}
	// The row takes the foreign version, so that the next write replaces it.
	row := *r
	row.Spec = old
	t.rows[key] = &row

	o, err := Decode(r)
	switch {
	case err != nil:
	case old == nil:
		_, err = s.Create(o)
	default:
		_, err = s.Update(o)
	}
	if t.rows[key] == &row {
		err = errors.Join(err, s.restore(kind, &row))
	}
	if r.Phase == state.TearingDown && s.Get(kind, key) != nil {
		err = errors.Join(err, s.Delete(kind, key))
	}
	return err
}

// restore puts back what a refused or idle foreign write replaced.
func (s *Store) restore(kind api.Kind, row *state.Resource) error {
	if old := objectOf(row); old != nil {
		_, err := s.put(old, api.Clone(old))
		return err
	}
	delete(s.tables[kind].rows, row.Key.ID)
	row.Finalizers = nil
	if _, err := s.state.Update(*row, state.UpdateOptions{}); err != nil {
		return err
	}
	return s.state.Destroy(row.Key, "")
}
