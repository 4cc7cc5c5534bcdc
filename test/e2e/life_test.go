//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const drainUser = "system:serviceaccount:function-machines:drain"

func testScaleUpAndDown(e *env) {
	p := e.readyPool("basic", 0)
	p.scale(5)
	p.awaitSettled(5)
	e.expect("the cost", &v1beta1.HourlyCost{Amount: "2.00", Currency: "USD"}, p.status().HourlyCost)
	selected := e.kubectl("get", "nodes", "--output=name", "--selector", p.status().Selector)
	e.expect("Nodes that status.selector selects", 5, len(strings.Fields(selected)))
	p.awaitHealth("Healthy")

	lowest := p.watchAvailability()
	p.scale(2)
	p.awaitSettled(2)
	e.expect("the fewest available Nodes", 2, lowest())
	e.expect("hosts launched", 5, len(p.hosts()))
	p.expectDrainedBeforeRelease(3)
	p.remove()
}

// expectDrainedBeforeRelease checks the hosts that have ended, which must number n.
func (p *pool) expectDrainedBeforeRelease(n int) {
	p.Helper()
	ended := slices.DeleteFunc(p.hosts(), func(h *cloud.Host) bool { return h.Ended.IsZero() })
	p.expect("hosts released", n, len(ended))
	for _, h := range ended {
		if !h.Drained {
			p.Errorf("%s was released with no drain", h.Allocation)
		}
	}
}

const guardedPod = `
apiVersion: v1
kind: Pod
metadata: {name: database, namespace: default, labels: {app: database}}
spec:
  nodeName: %s
  containers: [{name: database, image: example.org/database}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: database, namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: database}}}
`

func testDisruptionBudget(e *env) {
	p := e.readyPool("budget", 2)
	victim := p.allocations()[0]
	e.must(e.cp.Apply(fmt.Sprintf(guardedPod, victim.HostName())))
	// A drain refuses a pod with no controller, and takes any owner for one.
	owner := strings.TrimSpace(e.kubectl("get", "pdb/database", "--output=jsonpath={.metadata.uid}"))
	e.kubectl("patch", "pod/database", "--type=merge", "--patch", `{"metadata":{"ownerReferences":[
		{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","name":"database","controller":true,"uid":"`+owner+`"}]}}`)
	e.kubectl("wait", "pdb/database", "--for=jsonpath={.status.currentHealthy}=1", "--timeout=10m")

	e.kubectl("annotate", "node", victim.HostName(), v1beta1.AnnotationRemoveFirst+"=true")
	p.awaitPasses(2)
	p.scale(1)
	e.await("two refused evictions", func() error {
		refused, err := e.cp.Requests(func(r *controlplane.Request) bool {
			return r.User.Name == drainUser && r.Object.Subresource == "eviction" && r.Object.Name == "database" && r.Response.Code == http.StatusTooManyRequests
		})
		if err == nil && len(refused) < 2 {
			return fmt.Errorf("there were %d", len(refused))
		}
		return err
	})
	p.awaitPasses(3)
	e.expect("the lifecycle under the budget", api.LifecycleActive, p.allocations()[0].Spec.Lifecycle)
	e.expect("hosts under the budget", 2, running(p.hosts()))
	var phases []string
	for _, m := range p.status().Machines {
		phases = append(phases, m.Name+" "+m.Phase)
	}
	e.expect("status.machines", []string{victim.Name + " Draining"}, phases)
	p.expectRestricted(&own[*api.Job](p)[0].Spec.Template)

	e.kubectl("patch", "pdb/database", "--type=merge", "--patch", `{"spec":{"minAvailable":0}}`)
	p.awaitSettled(1)
	e.expect("the pod", "", e.kubectl("get", "pod/database", "--ignore-not-found"))
	p.expectDrainedBeforeRelease(1)
	if p.host(victim).Ended.IsZero() {
		e.Error("the machine marked remove-first was kept")
	}
	p.remove()
}

func testStockout(e *env) {
	cheap := class("stockout-cheap", "0.10")
	cheap.Offerings[0].Stock = new(1)
	e.setClass(cheap)
	e.setClass(class("stockout-dear", "0.90"))
	p := e.newPool("stockout", "replicas: 3, classes: [{name: stockout-cheap}, {name: stockout-dear}]")
	p.awaitSettled(3)
	e.expect("machines by class", map[string]int{"stockout-cheap": 1, "stockout-dear": 2}, byClass(p.allocations()))
	p.remove()
}

func byClass(allocations []*api.MachineAllocation) map[string]int {
	counts := map[string]int{}
	for _, a := range allocations {
		counts[a.Spec.ClassRef.Name]++
	}
	return counts
}

func testDeletedAllocation(e *env) {
	p := e.readyPool("deleted", 2)
	victim, other := p.allocations()[0], p.allocations()[1]
	e.kubectl("delete", "machineallocation", victim.Name, "--timeout=10m")
	p.awaitSettled(2)
	if kept := names(p.allocations()); slices.Contains(kept, victim.Name) || !slices.Contains(kept, other.Name) {
		e.Errorf("after deleting %s the pool has %s", victim.Name, kept)
	}
	e.expect("hosts launched", 3, len(p.hosts()))
	p.expectDrainedBeforeRelease(1)
	p.remove()
}
