//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const mayHoldMachines = "may hold machines"

// expectGuarded tries every way to delete each object. A policy takes a moment
// to apply, so the first refusal is awaited.
func (e *env) expectGuarded(why string, objects ...string) {
	e.Helper()
	for _, object := range objects {
		e.await("the guard of "+object, func() error { return e.refusal(why, "delete", object) })
		for _, cascade := range []string{"foreground", "orphan"} {
			e.must(e.refusal(why, "delete", object, "--cascade="+cascade))
		}
	}
}

// followAdvice deletes an object in earnest, and runs the command that the
// refusal gives.
func (e *env) followAdvice(object string) {
	e.Helper()
	_, err := e.cp.Kubectl("delete", object, "--cascade=foreground", "--wait=false")
	if err == nil {
		e.Fatalf("%s was deleted", object)
	}
	_, advice, ok := strings.Cut(err.Error(), ": kubectl scale ")
	if !ok {
		e.Fatalf("the refusal gives no command: %v", err)
	}
	e.kubectl(append([]string{"scale"}, strings.Fields(advice)...)...)
}

func testGuardPool(e *env) {
	// Crossplane never reconciles this one, as if it had not got to it yet.
	unseen := strings.Replace(poolManifest("unseen", "replicas: 1, classes: [{name: none}]"),
		"{name: unseen}", `{name: unseen, annotations: {crossplane.io/paused: "true"}}`, 1)
	e.must(e.cp.Apply(unseen))
	e.expectGuarded(mayHoldMachines, "machinepool/unseen")
	e.kubectl("annotate", "machinepool/unseen", "crossplane.io/paused-")
	e.track(machinePools, "unseen", "status").remove()

	p := e.readyPool("guarded", 3, "disruption: {drain: {mode: External}}")
	const definition = "machinepools." + v1beta1.Group
	e.expectGuarded(mayHoldMachines, p.ref(), "xrd/"+definition, "crd/"+definition)

	// The spec now says zero, but nobody has drained the machines.
	e.followAdvice(p.ref())
	e.await("the drains to be requested", func() error {
		return equal(3, count(p.allocations(), func(a *api.MachineAllocation) bool {
			return a.Annotations[v1beta1.AnnotationDrainRequested] == "true"
		}))
	})
	e.expectGuarded(mayHoldMachines, p.ref())
	e.expect("hosts", 3, running(p.hosts()))

	e.kubectl("annotate", "machineallocations", "--selector", p.status().Selector, v1beta1.AnnotationDrained+"=true")
	p.awaitSettled(0)
	e.kubectl("delete", p.ref(), "--cascade=foreground", "--timeout=10m")
	p.awaitGone()
}

// installExample applies an example's XRD, Composition and guard, and a class for it.
func (e *env) installExample(folder, xrd string) {
	e.Helper()
	general := class("general-"+folder, "0.40")
	general.Labels = map[string]string{"tier": "general"}
	e.setClass(general)
	e.kubectl("apply", "--filename", example(folder, "xrd.yaml"), "--filename", example(folder, "composition.yaml"))
	e.kubectl("wait", "xrd/"+xrd, "--for=condition=Established", "--timeout=10m")
	e.kubectl("apply", "--kustomize", example(folder, "guard"))
}

func example(path ...string) string {
	return filepath.Join(checkout, "example", filepath.Join(path...))
}

func exampleResource(plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "example.org", Version: "v1alpha1", Resource: plural}
}

func testGuardClaim(e *env) {
	const claim, xrd = "nodegroups.example.org/web", "xnodegroups.example.org"
	e.installExample("claim", xrd)
	e.kubectl("wait", "xrd/"+xrd, "--for=condition=Offered", "--timeout=10m")
	e.kubectl("apply", "--filename", example("claim", "claim.yaml"))
	e.kubectl("wait", claim, "--for=jsonpath={.spec.resourceRef.name}", "--timeout=10m")
	p := e.track(exampleResource("xnodegroups"), e.kubectl("get", claim, "--output=jsonpath={.spec.resourceRef.name}"), "status")
	p.awaitSettled(2)
	e.expectGuarded(mayHoldMachines, claim, p.ref(), "xrd/"+xrd, "crd/"+xrd, "crd/nodegroups.example.org")

	e.followAdvice(claim)
	p.awaitSettled(0)
	e.await("the claim to be deleted", func() error {
		_, err := e.cp.Kubectl("delete", claim, "--timeout=10m")
		return err
	})
	e.kubectl("delete", "xrd/"+xrd, "--timeout=10m")
	p.awaitGone()
}

func testGuardOwnXRD(e *env) {
	const xrd = "buildfarms.example.org"
	e.installExample("own-xrd", xrd)
	e.kubectl("apply", "--filename", example("own-xrd", "xr.yaml"))
	p := e.track(exampleResource("buildfarms"), "compilers", "status", "workers")
	p.awaitSettled(3)
	e.expect("the Input's default taint", []api.Taint{{Key: "example.org/builds", Effect: "NoSchedule"}}, own[*api.Node](p)[0].Spec.Taints)
	e.expectGuarded(mayHoldMachines, p.ref(), "xrd/"+xrd, "crd/"+xrd)

	e.followAdvice(p.ref())
	p.awaitSettled(0)
	// An empty pool goes with its XRD. In the foreground, Kubernetes would also delete the
	// role by which Crossplane lifts the pool's finalizer, and at times first.
	e.await("the XRD to be deleted", func() error {
		_, err := e.cp.Kubectl("delete", "xrd/"+xrd, "--timeout=10m")
		return err
	})
	p.awaitGone()
}

// abandon deletes a pool of three in spite of the guard.
func (e *env) abandon(name string) *pool {
	e.Helper()
	p := e.readyPool(name, 3)
	e.kubectl("label", p.ref(), v1beta1.Group+"/guard=off")
	e.kubectl("delete", p.ref(), "--timeout=10m")
	e.await("its allocations to be marked", func() error {
		return equal(3, count(p.allocations(), func(a *api.MachineAllocation) bool { return a.DeletionTimestamp != nil }))
	})
	return p
}

func testGuardBypassed(e *env) {
	p := e.abandon("bypassed")
	left := names(p.allocations())
	e.expect("hosts left running", 3, running(p.hosts()))

	// As Argo CD would, someone makes the pool again under its name.
	again := e.newPool(p.name, "replicas: 1, classes: [{name: bypassed}]")
	again.awaitNeed("PredecessorAlive", append(names(own[*api.Node](p)), left...)...)
	again.awaitPasses(2)
	e.expect("hosts of the new pool, and of the old", []int{0, 3}, []int{len(again.hosts()), running(p.hosts())})

	out := e.follow("Release hosts that a deleted pool left", "POOL_ID="+p.id)
	for _, name := range left {
		if !strings.Contains(out, name+" "+p.id+"\n") {
			e.Errorf("%s is not listed:\n%s", name, out)
		}
	}
	again.awaitSettled(1)
	e.expect("the new pool's hosts, and those that run", []int{1, 1}, []int{len(again.hosts()), running(again.hosts())})
	again.remove()
	p.awaitGone()
}

func testSweeper(e *env) {
	const policy = "deletionPolicy: ReleaseWithoutDrain"
	background, foreground := e.readyPool("swept", 3, policy), e.readyPool("swept-first", 2, policy)
	// The sweeper must leave these alone: one is alive, the other never asked.
	alive, protected := e.readyPool("unswept", 1, policy), e.abandon("unasked")
	e.expectGuarded("needs the sweeper", background.ref())

	e.follow("Install the sweeper")
	e.await("the guard to notice", func() error { return e.refusal("orphan", "delete", background.ref(), "--cascade=orphan") })
	e.kubectl("delete", background.ref(), "--timeout=10m")
	e.kubectl("delete", foreground.ref(), "--cascade=foreground", "--timeout=10m")
	for _, p := range []*pool{background, foreground} {
		e.await("the hosts of "+p.name, func() error { return equal(0, running(p.hosts())+len(p.allocations())) })
		e.kubectl("delete", "nodes", "--selector", v1beta1.LabelPool+"="+p.id)
		p.awaitGone()
	}

	swept := time.Now()
	e.await("a later sweep", func() error {
		finished := e.kubectl("get", "operations.ops.crossplane.io", "--output",
			`jsonpath={range .items[*]}{.metadata.creationTimestamp}{.status.conditions[?(@.type=="Succeeded")].status} {end}`)
		for operation := range strings.FieldsSeq(finished) {
			if at, err := time.Parse(time.RFC3339+"True", operation); err == nil && at.After(swept) {
				return nil
			}
		}
		return fmt.Errorf("there are only %s", finished)
	})
	writes, err := e.cp.Requests(func(r *controlplane.Request) bool { return r.IsSweep() })
	e.must(err)
	e.expect("the sweeper's writes, one for each host", 5, len(writes))
	e.must(alive.settled(1))
	e.expect("hosts of a pool that had not asked", 3, running(protected.hosts()))

	e.follow("Release hosts that a deleted pool left", "POOL_ID="+protected.id)
	protected.awaitGone()
	alive.remove()
}

// An expired pool may be deleted while its spec still asks for machines.
func testLifetime(e *env) {
	p := e.readyPool("mayfly", 2, "lifetime: 8h")
	expires, err := time.Parse(time.RFC3339, p.status().ExpiresAt)
	e.must(err)
	if lives := expires.Sub(p.object().GetCreationTimestamp().Time); lives < 8*time.Hour || lives > 8*time.Hour+10*time.Minute {
		e.Errorf("the pool expires after %s", lives)
	}
	e.expectGuarded(mayHoldMachines, p.ref())

	p.edit("lifetime: 1m")
	p.awaitSettled(0)
	p.expectDrainedBeforeRelease(2)
	mayGo := func() error {
		_, err := e.cp.Kubectl("delete", p.ref(), "--dry-run=server")
		return err
	}
	e.await("the guard to let an expired pool go", mayGo)

	// Crossplane has not seen this edit, as in the moment after any other.
	e.kubectl("annotate", p.ref(), "crossplane.io/paused=true")
	p.edit("lifetime: 8h")
	e.expectGuarded(mayHoldMachines, p.ref())
	p.edit("lifetime: 1m")
	e.kubectl("annotate", p.ref(), "crossplane.io/paused-")
	e.await("the guard to let it go again", mayGo)
	e.kubectl("delete", p.ref(), "--timeout=10m")
	p.awaitGone()
}
