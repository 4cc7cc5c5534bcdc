//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

// testTwins holds the stand-in for Crossplane against the real one. Wherever a
// scenario settles in the sandbox, the cluster must come to the same state.
func testTwins(e *env) {
	scenarios, err := scenario.Read(strings.NewReader(""), "twins")
	e.must(err)
	for _, s := range scenarios {
		e.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			e.in(t).playTwin(s)
		})
	}
}

func (e *env) playTwin(s *scenario.Scenario) {
	for _, c := range s.Classes {
		e.setClass(c)
	}
	name := "twin-" + s.Name
	manifest, err := json.Marshal(world.NewPool(name, s.Pool))
	e.must(err)
	e.must(e.cp.Apply(string(manifest)))
	p, catalog := e.track(machinePools, name, "status"), scenario.NewCatalog(s.Classes)

	var want outcome
	got := func() outcome { return e.outcome(p.object().Object, p.objects, p.ledger()) }
	for i := range s.Steps {
		step := &s.Steps[i]
		if step.Settle == nil {
			p.take(step, catalog)
			continue
		}
		want = e.simulate(s, i+1)
		p.await("the sandbox's state at "+step.Position.String(), func() error { return equal(want, got()) })
	}
	// It must stay there, and not merely pass through.
	p.awaitPasses(3)
	p.expect("the final state", want, got())
	p.remove()
}

// simulate returns the sandbox's state after so many steps.
func (e *env) simulate(s *scenario.Scenario, steps int) outcome {
	e.Helper()
	part := *s
	part.Steps = s.Steps[:steps]
	w, err := world.New(&part, world.Options{Function: compose.Function{}.RunFunction})
	e.must(err)
	result, err := w.Run(e.Context())
	e.must(err)
	if !result.Passed {
		e.Fatalf("in the sandbox: %+v %+v", result.Violations, result.Failures)
	}
	return e.outcome(w.Pool().AsMap(), w.Cluster(), w.Ledger())
}

// take does on the cluster what a step does in the sandbox.
func (p *pool) take(step *scenario.Step, catalog *scenario.Catalog) {
	p.Helper()
	time.Sleep(step.After.D())
	switch {
	case step.Scale != nil:
		p.scale(*step.Scale)
	case step.Edit != nil:
		patch, err := json.Marshal(map[string]any{"spec": step.Edit})
		p.must(err)
		p.kubectl("patch", p.ref(), "--type=merge", "--patch", string(patch))
	case step.Class != nil:
		classes, errs := catalog.Apply(step, nil)
		p.must(errs.ToAggregate())
		p.setClass(classes[0])
	case step.Annotate != nil && step.Annotate.Object == "" && !step.Annotate.Remove:
		p.kubectl("annotate", "machineallocation", p.numbered(step.Annotate.Selector).Name, v1beta1.Group+"/"+step.Annotate.With+"=true")
	case step.Delete != nil && step.Delete.Object == scenario.Allocation:
		p.kubectl("delete", "machineallocation", p.numbered(step.Delete.Selector).Name, "--wait=false")
	case step.Break != nil && step.For == 0:
		p.disturb(step.Break.Fault, p.numbered(step.Break.Selector))
	case step.Expect == nil && len(step.Actions()) > 0:
		p.Fatalf("%s: this step cannot be taken on a cluster", step.Position)
	}
}

func (p *pool) numbered(s scenario.Selector) *api.MachineAllocation {
	p.Helper()
	if len(s.Machines) != 1 {
		p.Fatal("on a cluster, a step selects one machine by its number")
	}
	a := cluster.Get[*api.MachineAllocation](p.objects, fmt.Sprint(p.id, "-", s.Machines[0]))
	if a == nil {
		p.Fatalf("there is no machine %d", s.Machines[0])
	}
	return a
}

// An outcome is a pool's state, less all that depends on UIDs and the clock.
// Machines go by their numbers.
type outcome struct {
	Status     v1beta1.MachinePoolStatus
	Conditions map[string]string
	// Allocations gives each one's lifecycle, and Nodes whether each is available.
	Allocations map[string]string
	Nodes       map[string]bool
	// Hosts are all that the cloud ever ran.
	Hosts map[string]hostOutcome
}

type hostOutcome struct {
	Class, Offering, Revision string
	Running, Drained          bool
	Ran                       []api.OperationKind
}

func (e *env) outcome(composite map[string]any, objects cluster.Cluster, ledger *cloud.Ledger) outcome {
	e.Helper()
	s, err := statusOf(composite, "status")
	e.must(err)
	_, id, _ := strings.Cut(s.Selector, "=")
	o := outcome{
		Status: s.MachinePoolStatus, Conditions: map[string]string{},
		Allocations: map[string]string{}, Nodes: map[string]bool{}, Hosts: map[string]hostOutcome{},
	}
	// A generation counts every change of the references.
	o.Status.Selector, o.Status.Memory, o.Status.ObservedGeneration = "", "", 0
	for i, m := range o.Status.Machines {
		o.Status.Machines[i] = v1beta1.MachineStatus{Name: strings.TrimPrefix(m.Name, id+"-"), Phase: m.Phase, Reason: m.Reason}
	}
	// The stand-in has no watch breaker to report on.
	for _, c := range s.conditions {
		if c.Type != "Responsive" {
			o.Conditions[c.Type] = string(c.Status) + ", " + c.Reason
		}
	}
	for _, a := range cluster.List[*api.MachineAllocation](objects) {
		if number, ours := strings.CutPrefix(a.Name, id+"-"); ours {
			o.Allocations[number] = a.Spec.Lifecycle
		}
	}
	for _, n := range cluster.List[*api.Node](objects) {
		if n.Labels[v1beta1.LabelPool] == id {
			o.Nodes[n.Labels[v1beta1.LabelMachine]] = available(n)
		}
	}
	for _, h := range ledger.Hosts {
		if number, ours := strings.CutPrefix(h.Allocation, id+"-"); ours {
			host := hostOutcome{Class: h.Class, Offering: h.Offering, Revision: h.Revision, Running: h.Ended.IsZero(), Drained: h.Drained}
			for _, r := range h.Runs {
				host.Ran = append(host.Ran, r.Kind)
			}
			o.Hosts[number] = host
		}
	}
	return o
}
