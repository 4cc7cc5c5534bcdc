package size

import (
	"slices"

	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// allocationBytes is the allocations' share of a response. Crossplane accepts
// none over 4 MiB, and a pool that needed one could not even shrink.
const allocationBytes = 2850 << 10

// What the parts of an allocation take in a response, beside their text.
const (
	// bareBytes is for its metadata and references, with long names.
	bareBytes = 1150
	// pinBytes is for the requirements that pin an ordinary offering.
	pinBytes         = 600
	entryBytes       = 12
	requirementBytes = 48
)

// weigh returns the ceiling, which a large template lowers since every allocation
// repeats it, and how many allocations this pass's response can hold.
func weigh(v *view.View, fleet machine.Fleet) (ceiling, fitting int) {
	own := templateWeight(nil, &unbounded.NodeTemplate{Labels: stored.Labels(v.ID, stored.MaxSeq)})
	fresh := bareBytes + own + templateWeight(v.Spec.Template.Resources, &v.Spec.Template.Node)
	ceiling = min(view.MaxMachines, allocationBytes/(fresh+pinBytes)*view.MaxMachines/view.MaxAllocations)

	free, largestPin := allocationBytes, pinBytes
	for _, m := range fleet {
		spec := &m.Object.Spec
		pin := pinWeight(spec.Requirements)
		free -= bareBytes + pin + templateWeight(spec.Resources, spec.NodeTemplate)
		largestPin = max(largestPin, pin)
	}
	return ceiling, min(view.MaxAllocations, len(fleet)+free/(fresh+largestPin))
}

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
