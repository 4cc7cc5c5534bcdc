package world

import (
	"maps"
	"slices"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
)

// measures are taken over the time since the last mark.
type measures struct {
	// launches hold the last state of each machine that was launched.
	launches                               []*fleet.Machine
	released, drains, writes, passes       int
	lowestReady                            int
	peakHosts, peakMachines, peakDisrupted int
	peakCost                               float64
	lowestCapacity                         map[string]int64
	// events are counted without their times.
	events map[Entry]int
	// runsBefore is how many operations had run on each host.
	runsBefore map[*cloud.Host]int
}

func (w *World) mark() {
	w.measures = measures{lowestReady: len(w.fleet.Machines), lowestCapacity: map[string]int64{}, events: map[Entry]int{}, runsBefore: map[*cloud.Host]int{}}
	for _, h := range w.Ledger().Hosts {
		w.measures.runsBefore[h] = len(h.Runs)
	}
	for _, step := range w.scenario.Steps {
		for _, e := range step.Expectations() {
			for name := range e.LowestCapacity {
				w.measures.lowestCapacity[name] = w.capacity(name)
			}
		}
	}
	w.measure(w.fleet)
}

func (w *World) measure(before *fleet.Fleet) {
	ms, summary := &w.measures, &w.result.Summary
	phases := map[fleet.Phase]int{}
	for _, m := range w.fleet.Machines {
		phases[m.Phase]++
		was := before.Same(m)
		if was == nil {
			ms.launches = append(ms.launches, m)
			summary.Launched++
			continue
		}
		if was.Spec.Lifecycle != m.Spec.Lifecycle {
			ms.released++
		}
		for _, j := range m.Jobs {
			if fleet.Drains(j) && !slices.ContainsFunc(was.Jobs, func(old *api.Job) bool { return old.UID == j.UID }) {
				ms.drains++
			}
		}
	}
	for i, m := range ms.launches {
		if latest := w.fleet.Same(m); latest != nil {
			ms.launches[i] = latest
		}
	}

	billed := w.fleet.Count((*fleet.Machine).Billed)
	disrupted := w.fleet.Count(func(m *fleet.Machine) bool { return m.WasReady && m.Billed() && (m.Operated || !m.Staying()) })
	ms.lowestReady, summary.LowestReady = min(ms.lowestReady, phases[fleet.Ready]), min(summary.LowestReady, phases[fleet.Ready])
	ms.peakMachines, summary.PeakMachines = max(ms.peakMachines, billed), max(summary.PeakMachines, billed)
	ms.peakHosts, ms.peakDisrupted = max(ms.peakHosts, w.hosts()), max(ms.peakDisrupted, disrupted)
	for name, lowest := range ms.lowestCapacity {
		ms.lowestCapacity[name] = min(lowest, w.capacity(name))
	}

	sample := Sample{At: w.elapsed(), Phases: phases, Hourly: w.hourly()}
	ms.peakCost = max(ms.peakCost, sample.Hourly[w.currency()])
	_ = structs.Decode(tree.Sub(w.Pool(), "status", "rollout"), &sample.Rollout) // It is only drawn.
	sample.Rollout.Gate = ""
	samples := w.result.Samples
	if n := len(samples); w.OnEntry == nil && (n == 0 || samples[n-1].Rollout != sample.Rollout || !maps.Equal(samples[n-1].Phases, phases) || !maps.Equal(samples[n-1].Hourly, sample.Hourly)) {
		w.result.Samples = append(w.result.Samples, sample)
	}
}

// hosts counts the machines that the cloud runs.
func (w *World) hosts() int {
	n := 0
	for _, h := range w.Ledger().Live() {
		if !h.Debris && h.Evicted.IsZero() {
			n++
		}
	}
	return n
}

// namesakes counts the Nodes of other hosts that have been left alone.
func (w *World) namesakes() int {
	n := 0
	for _, h := range w.Ledger().Hosts {
		if h.Has(cloud.Namesake) && !h.NamesakeTouched {
			n++
		}
	}
	return n
}

func (w *World) hourly() map[string]float64 {
	out := map[string]float64{}
	for currency, amount := range w.Ledger().Hourly() {
		out[currency] = amount.InexactFloat64()
	}
	return out
}

// currency is the one in which expectations give costs: the first offering's.
func (w *World) currency() string {
	for _, c := range w.scenario.Classes {
		if len(c.Offerings) > 0 && c.Offerings[0].Currency != "" {
			return c.Offerings[0].Currency
		} else if len(c.Offerings) > 0 {
			break
		}
	}
	return "USD"
}

// capacity sums a resource over the ready machines, in thousandths.
func (w *World) capacity(name string) (total int64) {
	for _, m := range w.fleet.Machines {
		if m.IsReady() {
			total += fleet.Milli(m.Node.Status.Allocatable, name)
		}
	}
	return total
}
