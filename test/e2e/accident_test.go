//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
)

func (p *pool) awaitUnsynced(words string) {
	p.Helper()
	p.await(p.name+" to fail", func() error {
		if message := p.status().conditions.Get("Synced").Message; !strings.Contains(message, words) {
			return fmt.Errorf("its Synced condition says %q", message)
		}
		return nil
	})
}

func (p *pool) runs() (n []int) {
	for _, h := range p.hosts() {
		n = append(n, len(h.Runs))
	}
	return n
}

func testStepRemoved(e *env) {
	slow := class("stepless", "0.40")
	slow.Latency.Reboot.Duration = 40 * time.Second
	e.setClass(slow)
	p := e.newPool(slow.Name, e.compose(slow.Name, echoStep(""), ourStep("")), "replicas: 2, classes: [{name: stepless}]")
	p.awaitSettled(2)
	p.edit("operations: [{id: kernel, kind: HostSoftReboot, drain: false}]")
	e.await("a reboot to begin", func() error { return equal(1, count(p.runs(), func(n int) bool { return n > 0 })) })

	e.compose(slow.Name, echoStep(""))
	p.awaitUnsynced("put the step of function-machines back")
	e.await("the reboot to end", func() error {
		return equal(1, count(own[*api.MachineOperation](p), (*api.MachineOperation).Finished))
	})
	e.compose(slow.Name, echoStep(""), ourStep(""))
	e.await("the operation", func() error {
		return equal([]v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: 2}}, p.status().Operations)
	})
	p.awaitSettled(2)
	p.expectUntouched(2)
	e.expect("reboots of each host", []int{1, 1}, p.runs())
	p.remove()
}

// backUp returns objects as a backup would restore them.
func (e *env) backUp(args ...string) string {
	e.Helper()
	var list unstructured.UnstructuredList
	e.must(list.UnmarshalJSON([]byte(e.kubectl(append([]string{"get", "--output=json"}, args...)...))))
	var copies []string
	for _, o := range list.Items {
		delete(o.Object, "status")
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences"} {
			unstructured.RemoveNestedField(o.Object, "metadata", field)
		}
		text, err := json.Marshal(o.Object)
		e.must(err)
		copies = append(copies, string(text))
	}
	return strings.Join(copies, "\n")
}

// giveUp follows the way back for a host that Unbounded cannot release.
func (p *pool) giveUp(allocation, node string) {
	p.Helper()
	p.kubectl("drain", node, "--ignore-daemonsets", "--delete-emptydir-data")
	p.must(infra.Send(p.Context(), p.objects, infra.Disturbance{Fault: cloud.RemovedByHand, Host: node}))
	p.kubectl("annotate", "machineallocation", allocation, v1beta1.AnnotationAbandon+"=true")
}

func testRestored(e *env) {
	p := e.readyPool("restored", 2)
	p.edit("operations: [{id: kernel, kind: HostSoftReboot, drain: false, maxConcurrent: 2}]")
	e.await("the reboots", func() error { return equal([]int{1, 1}, p.runs()) })
	operations := e.backUp("machineoperations", "--selector", p.status().Selector)
	e.await("the operation", func() error {
		return equal([]v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: 2}}, p.status().Operations)
	})
	p.awaitSettled(2)
	selector, old := p.status().Selector, p.allocations()
	composite, allocations := e.backUp("machinepools", "--field-selector=metadata.name="+p.name), e.backUp("machineallocations", "--selector", selector)

	// The cluster forgets the pool, and the cloud does not.
	e.kubectl("label", p.ref(), v1beta1.Group+"/guard=off")
	e.kubectl("delete", p.ref(), "--timeout=10m")
	e.await("the allocations to be marked", func() error {
		return equal(2, count(p.allocations(), func(a *api.MachineAllocation) bool { return a.DeletionTimestamp != nil }))
	})
	for _, a := range old {
		e.kubectl("patch", "machineallocation", a.Name, "--type=merge", "--patch", `{"metadata":{"finalizers":null}}`)
	}

	e.await("its operations to go", func() error { return equal(0, len(own[*api.MachineOperation](p))) })

	// The composite comes back first.
	e.must(e.cp.Apply(composite, "--server-side"))
	p.awaitNeed("Restored", old[0].Name, "restore those too")
	e.must(e.cp.Apply(allocations, "--server-side"))
	p.awaitNeed("Restored", old[0].HostName(), old[1].HostName(), "abandon")
	e.must(e.cp.Apply(operations, "--server-side"))
	e.await("the restored operations to be deleted", func() error {
		return equal("", e.kubectl("get", "machineoperations", "--selector", selector, "--output=name"))
	})
	p.awaitPasses(3)
	p.expectUntouched(2)
	e.expect("allocations of the class", 2, count(e.objects.List(api.KindAllocation), func(o api.Object) bool { return strings.HasPrefix(o.Meta().Name, p.name+"-") }))

	for _, a := range old {
		p.giveUp(a.Name, a.HostName())
	}
	p.awaitSettled(2)
	e.expect("reboots of each host", []int{1, 1, 0, 0}, p.runs())
	p.remove()
}

const parentXRD = `
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: platforms.example.org}
spec:
  scope: Cluster
  group: example.org
  names: {kind: Platform, plural: platforms}
  versions: [{name: v1alpha1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object}}}]
`

func testParentDeleted(e *env) {
	const parent = "platforms.example.org/parent"
	composeChild := func(replicas int) {
		child := fmt.Sprintf("pool: {apiVersion: %s, kind: MachinePool, metadata: {name: child}, spec: {replicas: %d, classes: [{name: child}]}}", machinePools.GroupVersion(), replicas)
		e.must(e.cp.Apply(composition("platform", "example.org/v1alpha1", "Platform", echoStep(child))))
	}
	e.setClass(class("child", "0.40"))
	e.must(e.cp.Apply(parentXRD))
	composeChild(2)
	e.kubectl("wait", "xrd/platforms.example.org", "--for=condition=Established", "--timeout=10m")
	e.must(e.cp.Apply("{apiVersion: example.org/v1alpha1, kind: Platform, metadata: {name: parent}, spec: {}}"))
	e.kubectl("wait", "machinepool/child", "--for=create", "--timeout=10m")
	p := e.track(machinePools, "child", "status")
	p.awaitSettled(2)
	e.expectGuarded("composes MachinePool child", parent)

	composeChild(0)
	p.awaitSettled(0)
	e.await("the parent to be deleted", func() error {
		_, err := e.cp.Kubectl("delete", parent, "--cascade=foreground", "--timeout=10m")
		return err
	})
	p.expectDrainedBeforeRelease(2)
	p.awaitGone()
}

// sitePool is readyPool on a site of its own, and so with its own credential.
func (e *env) sitePool(name string, replicas int) *pool {
	e.Helper()
	c := class(name, "0.40")
	c.Site = name
	e.setClass(c)
	p := e.newPool(name, fmt.Sprintf("replicas: %d, classes: [{name: %s}]", replicas, name))
	p.awaitSettled(replicas)
	return p
}

func testTwoCredentials(e *env) {
	p := e.sitePool("doubled", 3)
	e.must(infra.SetCredentials(e.objects, p.name, "", 2))
	p.awaitNeed("CannotRelease", "keep "+p.allocations()[0].Status.Snapshot.Credential.Name)
	p.scale(1)
	p.awaitPasses(4)
	p.expectUntouched(3)

	e.must(infra.SetCredentials(e.objects, p.name, "", 1))
	p.awaitSettled(1)
	p.expectDrainedBeforeRelease(2)
	p.remove()
}

func testNewCredential(e *env) {
	p := e.sitePool("remade", 2)
	old := p.allocations()
	words := append(names(old), old[0].Status.Snapshot.Credential.Name)
	e.must(infra.SetCredentials(e.objects, p.name, "", 0))
	p.awaitNeed("CannotRelease", words...)
	e.must(infra.SetCredentials(e.objects, p.name, "", 1))
	p.awaitNeed("CannotRelease", append(words, "another UID")...)
	e.await("the class's new revision", func() error { return equal(0, p.tally().Updated) })
	p.awaitPasses(4)
	p.expectUntouched(2)

	for _, a := range old {
		p.giveUp(a.Name, a.HostName())
	}
	e.await("their replacements", func() error { return equal(4, len(p.hosts())) })
	p.awaitSettled(2)
	p.remove()
}
