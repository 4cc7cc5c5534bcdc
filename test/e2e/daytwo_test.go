//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
)

// The other tests run on through these crashes, and must not mind them either.
func testRollout(e *env) {
	const size = 10
	p := e.readyPool("rollout", size)
	lowest := p.watchAvailability()
	next := class("rollout", "0.40")
	next.Revision = "v2"
	e.setClass(next)

	// Each crash meets a machine at another point: launching, draining, released.
	function, _ := e.runtime.Function()
	for _, crash := range []struct {
		what    string
		reached func([]*cloud.Host) bool
		do      func() error
	}{
		{"the second launch", func(hs []*cloud.Host) bool { return len(hs) >= size+2 }, function.Crash},
		{"the fourth drain", func(hs []*cloud.Host) bool {
			return count(hs, func(h *cloud.Host) bool { return !h.DrainStarted.IsZero() }) >= 4
		}, e.cp.Crossplane.Crash},
		{"the seventh release", func(hs []*cloud.Host) bool { return len(hs)-running(hs) >= 7 }, function.Crash},
	} {
		e.await(crash.what, func() error { return equal(true, crash.reached(p.hosts())) })
		e.must(crash.do())
		if p.status().UpdatedReplicas == size {
			e.Errorf("the rollout was over before the crash at %s", crash.what)
		}
	}
	p.awaitSettled(size)

	hosts := p.hosts()
	e.expect("the fewest available Nodes", size, lowest())
	e.expect("the most hosts at one time", size+1, peak(hosts))
	e.expect("hosts launched", 2*size, len(hosts))
	e.expect("running hosts of the new revision", size, count(hosts, func(h *cloud.Host) bool { return h.Ended.IsZero() && h.Revision == "v2" }))
	p.expectDrainedBeforeRelease(size)
	p.remove()
}

func testCanary(e *env) {
	const size, soak = 3, 45 * time.Second
	p := e.readyPool("canary", size, "disruption: {maxSurge: 2, rollout: {steps: [{machines: 1, soak: "+soak.String()+", approval: true}]}}")
	lowest := p.watchAvailability()
	next := class("canary", "0.40")
	next.Revision = "v2"
	e.setClass(next)
	waitsFor := func(what string) (r v1beta1.RolloutStatus) {
		e.await("the wait for "+what, func() error {
			if s := p.status().Rollout; s != nil {
				r = *s
			}
			return equal(what, r.WaitingFor)
		})
		return r
	}

	until, err := time.Parse(time.RFC3339, waitsFor(v1beta1.WaitingForSoak).Until)
	e.must(err)
	gate := waitsFor(v1beta1.WaitingForApproval).Gate
	p.edit("disruption: {rollout: {approved: 000000-1}}")
	p.awaitPasses(3)
	e.await("the machine that the canary replaces to go", func() error { return equal(size, running(p.hosts())) })
	e.expect("hosts launched before the approval", size+1, len(p.hosts()))
	e.expect("hosts drained before the soak had ended", 0, count(p.hosts(), func(h *cloud.Host) bool { return !h.DrainStarted.IsZero() && h.DrainStarted.Before(until) }))

	if said := e.types("", "machines approve "+p.name); !strings.Contains(said, gate) || !strings.Contains(said, p.hosts()[size].Allocation) {
		e.Errorf("approve names neither %s nor the canary:\n%s", gate, said)
	}
	p.awaitSettled(size)
	e.expect("status.rollout in the end", (*v1beta1.RolloutStatus)(nil), p.status().Rollout)
	e.expect("the fewest available Nodes", size, lowest())
	e.expect("hosts launched", 2*size, len(p.hosts()))
	p.remove()
}

func kinds(h *cloud.Host) []api.OperationKind {
	var out []api.OperationKind
	for _, run := range h.Runs {
		out = append(out, run.Kind)
	}
	return out
}

func testFleetReboot(e *env) {
	const size = 4
	p := e.readyPool("reboot", size)
	lowest, changes := p.watchAvailability(), e.objects.Watch()
	p.edit("operations: [{id: kernel, kind: HostSoftReboot}]")
	e.await("the operation", func() error {
		return equal([]v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: size}}, p.status().Operations)
	})
	// A repeat is likeliest once the finished operations have been cleared away.
	e.await("its Jobs and operations to go", func() error { return equal(0, p.tally().Jobs+p.tally().Tasks) })
	p.awaitPasses(3)
	p.awaitSettled(size)

	e.expect("the fewest available Nodes", size-1, lowest())
	e.expect("hosts launched", size, len(p.hosts()))
	drained := map[string]time.Time{}
	for _, change := range changes.Drain() {
		if job, ok := change.New.(*api.Job); ok && job.Complete() {
			if args := job.Spec.Template.Spec.Containers[0].Args; args[0] == "drain" {
				drained[args[1]] = job.Status.CompletionTime.Time
			}
		}
	}
	for _, h := range p.hosts() {
		e.expect("what ran on "+h.Allocation, []api.OperationKind{api.HostSoftReboot}, kinds(h))
		if at, ok := drained[h.Name]; !ok || slices.ContainsFunc(h.Runs, func(r cloud.Run) bool { return r.Started.Before(at) }) {
			e.Errorf("%s was rebooted before a drain had finished", h.Allocation)
		}
	}
	p.remove()
}

func testDeadNode(e *env) {
	p := e.readyPool("dead", 3, "repair: {conditions: [{type: Ready, status: Unknown, for: 10s}]}")
	victim := p.allocations()[1]
	e.disturb(cloud.Dead, victim)
	e.await("the reboot", func() error { return equal(1, len(p.host(victim).Runs)) })
	e.expect("hosts launched before the reboot had its chance", 3, len(p.hosts()))
	e.awaitWithin(2*patience, "the release", func() error { return equal(false, p.host(victim).Ended.IsZero()) })
	p.awaitSettled(3)

	var ran []string
	for _, h := range p.hosts() {
		for _, kind := range kinds(h) {
			ran = append(ran, fmt.Sprint(h.Allocation, " ", kind))
		}
	}
	e.expect("what ran", []string{victim.Name + " HostHardReboot"}, ran)
	e.expect("hosts launched", 4, len(p.hosts()))
	p.remove()
}
