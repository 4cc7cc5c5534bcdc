package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/tree"
)

// A verdict collects the ways in which an expectation does not hold.
type verdict []string

func (v *verdict) amount(name string, want *scenario.Range, got float64) {
	if want != nil && !want.Holds(got) {
		*v = append(*v, fmt.Sprintf("%s: want %s, got %s", name, want, strconv.FormatFloat(got, 'f', -1, 64)))
	}
}

func (v *verdict) count(name string, want *scenario.Range, got int) {
	v.amount(name, want, float64(got))
}

func (v *verdict) each(name string, want map[string]scenario.Range, got func(key string) float64) {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		v.amount(name+"."+key, new(want[key]), got(key))
	}
}

func (v *verdict) counts(name string, want []scenario.Count, ms []*fleet.Machine) {
	for _, c := range want {
		if got := len(pick(ms, &c.Selector)); !c.Count.Holds(float64(got)) {
			v.count(name+" "+scenario.Flow(c.Selector), c.Count, got)
		}
	}
}

// misses lists the ways in which an expectation does not hold now.
func (w *World) misses(e *scenario.Expectation) []string {
	var v verdict
	w.judgeNow(&v, e)
	v.count("pendingPods", e.PendingPods, w.workloads.Pending())
	w.judgeSinceMark(&v, e)
	xr := w.pool
	if w.team != nil {
		xr = w.crossplane.Get(tenantKey)
	}
	if xr == nil {
		return append(v, "the pool has been deleted")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Requests)) {
		if r := w.crossplane.Get(crossplane.Key{Kind: kindRequest, Namespace: scenario.TenantName, Name: name}); r == nil {
			v = append(v, "there is no request "+name)
		} else {
			for _, miss := range reported(r, e.Requests[name]) {
				v = append(v, "request "+name+": "+miss)
			}
		}
	}
	return append(v, reported(xr, scenario.Request{Conditions: e.Conditions, Status: e.Status})...)
}

// reported lists the ways in which a composite does not report what is expected.
func reported(xr *crossplane.Object, e scenario.Request) (v []string) {
	if e.Status != nil {
		v = append(v, scenario.Match("status", structpb.NewStructValue(e.Status), tree.Get(xr.Body, "status"))...)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Conditions)) {
		want, got := e.Conditions[name], crossplane.ConditionOfType(xr, name)
		if got.Type == "" {
			v = append(v, "condition "+name+" is absent")
		} else if cmp.Or(string(want.Status), got.Status) != got.Status || cmp.Or(want.Reason, got.Reason) != got.Reason || !strings.Contains(got.Message, want.Message) {
			v = append(v, fmt.Sprintf("condition %s: want %s, got %s, %s: %q", name, scenario.Flow(want), got.Status, got.Reason, got.Message))
		}
	}
	return v
}

func (w *World) judgeNow(v *verdict, e *scenario.Expectation) {
	f := w.fleet
	v.count("ready", e.Ready, f.Count((*fleet.Machine).IsReady))
	v.count("hosts", e.Hosts, w.hosts())
	v.count("allocations", e.Allocations, len(f.Machines))
	v.count("nodes", e.Nodes, len(f.Nodes))
	v.count("cordoned", e.Cordoned, f.Count(func(m *fleet.Machine) bool { return m.Node != nil && m.Node.Spec.Unschedulable }))
	v.count("namesakes", e.Namesakes, w.namesakes())
	v.count("jobs", e.Jobs, len(f.Jobs))
	v.count("operations", e.Operations, len(f.Operations))
	v.count("leaked", e.Leaked, len(w.checker.Leaked(f, w.Ledger())))
	v.count("memoryBytes", e.MemoryBytes, len(tree.Text(w.Pool(), "status", "memory")))
	v.amount("ttl", e.TTL, w.ttl.Seconds())
	if e.HourlyCost != nil {
		v.amount("hourlyCost", e.HourlyCost, w.hourly()[w.currency()])
	}
	v.counts("machines", e.Machines, f.Machines)
	v.each("capacity", e.Capacity, func(name string) float64 { return float64(w.capacity(name)) / 1000 })
	v.each("skew", e.Skew, w.skew)
}

func (w *World) skew(key string) float64 {
	counts := map[string]int{}
	for _, c := range cluster.List[*api.MachineClass](w.store) {
		for i := range c.Status.Offerings {
			counts[fleet.Domain(key, c.Name, c.Spec.SiteRef.Name, c.Spec.Provider, &c.Status.Offerings[i])] = 0
		}
	}
	for _, m := range w.fleet.Machines {
		if m.IsReady() {
			counts[m.Domain(key)]++
		}
	}
	if delete(counts, ""); len(counts) == 0 {
		return 0
	}
	all := slices.Collect(maps.Values(counts))
	return float64(slices.Max(all) - slices.Min(all))
}

func (w *World) judgeSinceMark(v *verdict, e *scenario.Expectation) {
	ms := &w.measures
	failed := 0
	for _, m := range ms.launches {
		if m.Status.FailureReason != "" {
			failed++
		}
	}
	v.count("launched", e.Launched, len(ms.launches))
	v.count("released", e.Released, ms.released)
	v.count("failedLaunches", e.FailedLaunches, failed)
	v.count("drains", e.Drains, ms.drains)
	v.count("lowestReady", e.LowestReady, ms.lowestReady)
	v.count("peakHosts", e.PeakHosts, ms.peakHosts)
	v.count("peakMachines", e.PeakMachines, ms.peakMachines)
	v.count("peakDisrupted", e.PeakDisrupted, ms.peakDisrupted)
	v.amount("peakHourlyCost", e.PeakHourlyCost, ms.peakCost)
	v.count("passes", e.Passes, ms.passes)
	v.count("writes", e.Writes, ms.writes)
	v.counts("launches", e.Launches, ms.launches)
	v.each("lowestCapacity", e.LowestCapacity, func(name string) float64 { return float64(ms.lowestCapacity[name]) / 1000 })

	most, ran := 0, map[string]float64{}
	for _, h := range w.Ledger().Hosts {
		runs := h.Runs[ms.runsBefore[h]:]
		most = max(most, len(runs))
		for _, r := range runs {
			ran[string(r.Kind)]++
		}
	}
	v.count("mostRuns", e.MostRuns, most)
	v.each("ran", e.Ran, func(kind string) float64 { return ran[kind] })

	for _, want := range e.Events {
		got := 0
		for event, n := range ms.events {
			if cmp.Or(want.Reason, event.Subject) == event.Subject && strings.Contains(event.Text, want.Message) && (want.Warning == nil || *want.Warning == (event.Kind == KindWarning)) {
				got += n
			}
		}
		if (want.Count == nil && got == 0) || (want.Count != nil && !want.Count.Holds(float64(got))) {
			*v = append(*v, fmt.Sprintf("events: want %s, got %d", scenario.Flow(want), got))
		}
	}
}
