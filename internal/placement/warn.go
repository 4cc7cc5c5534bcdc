package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/internal/unbounded"
)

const (
	labelArch = "kubernetes.io/arch"
	// A pool has very many tiny machines if manyTiny have at most tinyCPU millicores.
	tinyCPU  = 2000
	manyTiny = 20
)

// Warnings says in what ways a pool of these machines is probably not what was meant.
func Warnings(c *Catalog, machines []*Offer) (warnings []string) {
	p, architectures, spotTypes := c.policy, map[string]bool{}, map[string]int{}
	for _, o := range slices.Concat(machines, c.Candidates) {
		if arch := o.Labels[labelArch]; arch != "" {
			architectures[arch] = true
		}
	}
	tiny := 0
	for _, o := range machines {
		if has, listed := o.Allocatable[cpu]; listed && has <= tinyCPU {
			tiny++
		}
		if o.Spot {
			spotTypes[o.instanceType]++
		}
	}
	required := slices.ContainsFunc(p.Requirements, func(r unbounded.Requirement) bool { return r.Key == labelArch })
	if len(machines) > 0 && len(architectures) > 1 && !required && p.NodeLabels[labelArch] == "" {
		warnings = append(warnings, fmt.Sprintf("The pool may mix the architectures %s. Name those that your images run on in template.requirements, with the key %s.",
			strings.Join(slices.Sorted(maps.Keys(architectures)), " and "), labelArch))
	}
	if tiny >= manyTiny && p.Resources[cpu] == 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the %d machines are tiny, with 2 CPUs or fewer, and each runs every DaemonSet. Set a least size in template.resources.cpu.", tiny, len(machines)))
	}
	for name, n := range spotTypes {
		if len(spotTypes) == 1 && n > 1 && (p.Spot == nil || p.Spot.PercentPerType == 0) {
			warnings = append(warnings, fmt.Sprintf("All %d spot machines are of one type, %s, which a cloud may take back all at once. Allow several types, and set placement.spot.maxPercentPerType.", n, name))
		}
	}
	return warnings
}
