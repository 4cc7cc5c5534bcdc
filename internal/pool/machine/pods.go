package machine

import (
	"cmp"
	"slices"

	"github.com/function-machines/function-machines/internal/unbounded"
)

// checkPods takes in the workload controller's summary. One that is stale still protects.
func (j *judge) checkPods(fleet Fleet) {
	if j.Demand == nil {
		return
	}
	byNode := map[string]*Machine{}
	for _, m := range fleet.Where(func(m *Machine) bool { return m.Node != nil }) {
		byNode[m.Node.Meta.Name] = m
	}
	for _, node := range j.Demand.Status.Protected {
		if m := byNode[node]; m != nil {
			m.Pinned = true
		}
	}
	if summary, _ := j.Summary(); summary != nil {
		for i, node := range summary.Removable {
			if m := byNode[node]; m != nil {
				m.Emptiness = len(summary.Removable) - i
			}
		}
	}
}

// ByEmptiness returns the fleet with the emptiest last, which is where a choice among equals starts.
func (f Fleet) ByEmptiness() Fleet {
	return slices.SortedStableFunc(slices.Values(f), func(a, b *Machine) int { return cmp.Compare(a.Emptiness, b.Emptiness) })
}

// Zone is empty for a machine that has none.
func (m *Machine) Zone() string { return m.Offer.Domain(unbounded.LabelZone) }

// ByZone returns the fleet in the order in which a pool that follows pods is rolled.
func (f Fleet) ByZone() Fleet {
	return slices.SortedStableFunc(slices.Values(f), func(a, b *Machine) int { return cmp.Compare(a.Zone(), b.Zone()) })
}
