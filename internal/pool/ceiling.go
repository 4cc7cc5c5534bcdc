package pool

import (
	"slices"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Crossplane accepts no response over 4 MiB, and a pool that needed one could
// not even shrink. Every object is also a reference in the composite, which
// must stay under 256 KiB. These bounds share out both.
const (
	// maxAllocations leaves the largest pool room to replace machines.
	maxAllocations = MaxMachines + 100
	// allocationBytes is the allocations' share of a response.
	allocationBytes = 2850 << 10
	// maxJobs is how many Jobs may exist before no other machine gets its
	// first. A blocked drain keeps one for as long as it is blocked.
	maxJobs = 120
	// maxRuns is how many MachineOperations may exist before entries of
	// operations wait. Repair has a few more, so that they cannot hold it up.
	maxRuns    = 150
	maxReboots = maxRuns + 50
)

// What the parts of an allocation take in a response, beside their text.
const (
	// bareBytes is for its metadata and references, with long names.
	bareBytes = 1150
	// pinBytes is for the requirements that pin an ordinary offering.
	pinBytes         = 600
	entryBytes       = 12
	requirementBytes = 48
)

func templateWeight(resources unbounded.Quantities, node *unbounded.NodeTemplate) int {
	weight := 0
	for name := range resources {
		weight += len(name) + 2*entryBytes
	}
	if node == nil {
		return weight
	}
	for key, value := range node.Labels {
		weight += len(key) + len(value) + entryBytes
	}
	for _, t := range slices.Concat(node.Taints, node.StartupTaints) {
		weight += len(t.Key) + len(t.Value) + len(t.Effect) + requirementBytes
	}
	return weight
}

func pinWeight(pin []unbounded.Requirement) int {
	weight := 0
	for _, r := range pin {
		weight += len(r.Key) + requirementBytes
		for _, value := range r.Values {
			weight += len(value) + entryBytes
		}
	}
	return weight
}

// weigh sets the ceiling, which a large template lowers since every allocation
// repeats it, and how many allocations this pass's response can hold.
func (p *planner) weigh() {
	own := templateWeight(nil, &unbounded.NodeTemplate{Labels: p.labels(maxSeq)})
	fresh := bareBytes + own + templateWeight(p.Spec.Template.Resources, &p.Spec.Template.Node)
	p.ceiling = min(MaxMachines, allocationBytes/(fresh+pinBytes)*MaxMachines/maxAllocations)

	free, largestPin := allocationBytes, pinBytes
	for _, m := range p.machines {
		spec := &m.Object.Spec
		pin := pinWeight(spec.Requirements)
		free -= bareBytes + pin + templateWeight(spec.Resources, spec.NodeTemplate)
		largestPin = max(largestPin, pin)
	}
	p.fitting = min(maxAllocations, len(p.machines)+free/(fresh+largestPin))
}

// pastCeiling reports whether the choice would need more machines than a pool
// may have. A choice for a target of capacity stops at the ceiling, and is short.
func (p *planner) pastCeiling(have []*machine, c placement.Choice) bool {
	planned := len(have) + len(c.Launch) + c.Later
	return planned > p.ceiling || (planned == p.ceiling && c.Shortage != nil)
}

// runs counts the MachineOperations that exist or are about to.
func (p *planner) runs() int {
	return len(p.Operations) + len(p.where(func(m *machine) bool {
		return m.staying() && len(m.operations) == 0 && (m.operating || m.record.Reboot.Open)
	}))
}
