package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// Aside reports on a pool that does nothing while an earlier one's hosts may run.
func Aside(v *view.View, relics []machine.Relic) Report {
	s := v1beta1.MachinePoolStatus{
		ObservedGeneration: v.Status.ObservedGeneration, Selector: stored.Selector(v.ID), Memory: v.Status.Memory,
		DeletionPolicy: v1beta1.DeletionProtect,
	}
	for _, a := range v.Allocations {
		s.TerminatingReplicas += one(!a.Object.Released())
	}
	var nodes, selectors []string
	for i, r := range relics {
		node := cmp.Or(r.Node, "unknown")
		nodes, selectors = append(nodes, fmt.Sprintf("%s (Node %s)", r.Name, node)), append(selectors, stored.Selector(r.Pool))
		if i < maxListed {
			s.Machines = append(s.Machines, v1beta1.MachineStatus{Name: r.Name, Phase: machine.Held.String(), Reason: string(r.Bar), Message: "Node " + node})
		}
	}
	slices.Sort(selectors)
	bar := relics[0].Bar
	message := "an earlier pool of this name was deleted while its hosts ran, and they are still billed; this one launches nothing until they are gone; " +
		"drain each Node, then set spec.lifecycle of its allocation to Released"
	if bar == reason.Restored {
		message = "these allocations were restored from a backup, and Unbounded cannot adopt their hosts, which may still run and be billed; " +
			"the pool does nothing until they are gone; " + byHand
	}
	return Report{
		Status: s, TTL: busyTTL,
		Conditions: Halted(string(bar), fmt.Sprintf("%s; their Nodes and allocations have the label %s: %s", message, list(slices.Compact(selectors)), list(nodes))),
	}
}

// AwaitedRestore is the message for a composite from a backup that names allocations of
// which none exists.
func AwaitedRestore(allocations []string) string {
	return "this composite is a copy, and refers to allocations that do not exist, whose hosts may still run: " + list(allocations) +
		"; restore those too, or, if the hosts are gone, remove the composite's resourceRefs"
}
