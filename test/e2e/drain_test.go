//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
)

// compose gives MachinePools another Composition with those steps, and returns the field
// of a pool's spec that picks it.
func (e *env) compose(name string, steps ...string) string {
	e.Helper()
	e.must(e.cp.Apply(composition(name, machinePools.GroupVersion().String(), "MachinePool", steps...)))
	return "crossplane: {compositionRef: {name: " + name + "}}"
}

func composition(name, apiVersion, kind string, steps ...string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: %s}
spec: {compositeTypeRef: {apiVersion: %s, kind: %s}, mode: Pipeline, pipeline: [%s]}
`, name, apiVersion, kind, strings.Join(steps, ", "))
}

// ourStep runs the function with those settings of its drain Jobs.
func ourStep(drainJob string) string {
	return "{step: machines, functionRef: {name: function-machines}, input: {apiVersion: " + v1beta1.Group +
		"/v1beta1, kind: Input, drainJob: {priorityClassName: function-machines-drain, " + drainJob + "}}}"
}

// drainPods returns the pods of the pool's Jobs.
func (p *pool) drainPods() []corev1.Pod {
	return slices.DeleteFunc(p.pods("function-machines", ""), func(pod corev1.Pod) bool { return !strings.HasPrefix(pod.Name, p.id+"-") })
}

func podNames(pods []corev1.Pod) (names []string) {
	for i := range pods {
		if pods[i].DeletionTimestamp == nil {
			names = append(names, pods[i].Name)
		}
	}
	return names
}

func testBarePod(e *env) {
	p := e.readyPool("bare", 1)
	node := p.allocations()[0].HostName()
	e.must(e.cp.Apply(p.workload("Deployment", "managed", "replicas: 10", idleContainer)))
	e.must(e.cp.Apply("{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: default}, spec: {nodeName: " + node + ", " + idleContainer + "}}"))
	e.awaitRolledOut("deployment/managed")
	before, changes := podNames(e.pods("default", "app=managed")), e.objects.Watch()

	p.scale(0)
	p.awaitNeed("UnmanagedPod", "no controller", "delete that pod", "--force")
	if message := p.status().conditions.Get(v1beta1.ConditionNeedsOperator).Message; strings.Contains(message, "Budget") {
		e.Errorf("a budget is blamed: %s", message)
	}
	e.expect("the Deployment's pods", before, podNames(e.pods("default", "app=managed")))
	e.expect("hosts", 1, running(p.hosts()))
	cordoned := slices.DeleteFunc(changes.Drain(), func(c cluster.Change) bool {
		n, ok := c.New.(*api.Node)
		return !ok || n.Name != node || !n.Spec.Unschedulable
	})
	if len(cordoned) == 0 || cordoned[0].New.Meta().Labels[corev1.LabelNodeExcludeBalancers] == "" {
		e.Error("the Node was not taken out of load balancers before it was cordoned")
	}

	e.kubectl("delete", "pod/bare")
	p.awaitSettled(0)
	p.expectDrainedBeforeRelease(1)
	e.kubectl("delete", "deployment/managed")
	p.remove()
}

func testDrainPodLost(e *env) {
	runners := e.readyPool("runners", 2, "repair: {conditions: []}")
	p := e.readyPool("lost", 1, e.compose("lost", ourStep("nodeSelector: {"+v1beta1.LabelPool+": "+runners.id+"}")))
	e.must(e.cp.Apply(p.workload("Deployment", "slow", "replicas: 1", idleContainer) + "---" + budget("slow", 1)))
	e.awaitRolledOut("deployment/slow")
	p.scale(0)
	e.await("the drain's pod to run", func() error {
		return equal(1, count(p.drainPods(), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }))
	})

	first, changes := p.drainPods()[0], e.objects.Watch()
	e.must(infra.Send(e.Context(), e.objects, infra.Disturbance{Fault: cloud.Dead, Host: first.Spec.NodeName}))
	e.await("its Node to go silent", func() error { return equal(false, cluster.Get[*api.Node](e.objects, first.Spec.NodeName).Ready()) })
	// The taint manager, which does not run here, would do this after five minutes.
	e.kubectl("delete", "pod", first.Name, "--namespace", first.Namespace, "--wait=false")
	e.await("another pod elsewhere", func() error {
		return equal(1, count(p.drainPods(), func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodRunning && pod.Spec.NodeName != first.Spec.NodeName
		}))
	})
	var ends []string
	for _, change := range changes.Drain() {
		if job, ok := change.New.(*api.Job); ok && job.Name == first.OwnerReferences[0].Name {
			for _, c := range job.Status.Conditions {
				ends = append(ends, c.Type)
			}
		}
	}
	e.expect("the conditions of the first Job", []string{"FailureTarget"}, slices.Compact(ends))

	e.kubectl("delete", "deployment/slow", "pdb/slow")
	p.awaitSettled(0)
	p.expectDrainedBeforeRelease(1)
	e.must(infra.Send(e.Context(), e.objects, infra.Disturbance{Fault: cloud.Dead, Host: first.Spec.NodeName, Undo: true}))
	p.remove()
	runners.remove()
}

func testDiskStillAttached(e *env) {
	p := e.readyPool("disks", 2)
	brief, lasting := p.allocations()[0], p.allocations()[1]
	e.disturb(cloud.DiskAttached, brief)
	e.disturb(cloud.DiskAttached, lasting)
	e.await("the volumes", func() error {
		return equal(2, count(own[*api.Node](p), func(n *api.Node) bool { return len(n.Status.VolumesAttached) > 0 }))
	})
	p.scale(0)
	e.await("the drains, and the reason for the wait", func() error {
		return equal(2, count(p.status().Machines, func(m v1beta1.MachineStatus) bool { return strings.Contains(m.Message, "volumes") }))
	})
	drained := time.Now()
	p.awaitPasses(3)
	e.expect("hosts with a disk attached", 2, running(p.hosts()))

	e.must(infra.Send(e.Context(), e.objects, infra.Disturbance{Fault: cloud.DiskAttached, Host: brief.HostName(), Undo: true}))
	e.await("the release of the first", func() error { return equal(false, p.host(brief).Ended.IsZero()) })
	p.awaitSettled(0)
	if first, last := p.host(brief).Ended.Sub(drained), p.host(lasting).Ended.Sub(p.host(lasting).DrainStarted); first > 4*time.Minute || last < 5*time.Minute-time.Second {
		e.Errorf("one host went after %s, and the one whose disk stayed after %s; want at once, and five minutes", first, last)
	}
	p.remove()
}

// The drain's pod may run on one Node only, whose CPUs a pod of lower priority has requested.
func testFullCluster(e *env) {
	full := e.readyPool("full", 1)
	cpu := own[*api.Node](full)[0].Status.Allocatable["cpu"]
	e.must(e.cp.Apply(full.workload("Deployment", "filler", "replicas: 1",
		`containers: [{name: work, image: example.org/work, resources: {requests: {cpu: "`+cpu.String()+`"}}}]`)))
	e.awaitRolledOut("deployment/filler")
	before := podNames(e.pods("default", "app=filler"))

	p := e.readyPool("crowded", 1, e.compose("crowded", ourStep("nodeSelector: {"+v1beta1.LabelPool+": "+full.id+"}")))
	p.scale(0)
	p.awaitSettled(0)
	p.expectDrainedBeforeRelease(1)
	e.expect("the pods that filled the Node", before, podNames(e.pods("default", "app=filler")))
	e.expect("the preemption policy of drains", "Never", e.kubectl("get", "priorityclass/function-machines-drain", "--output=jsonpath={.preemptionPolicy}"))
	e.kubectl("delete", "deployment/filler")
	p.remove()
	full.remove()
}

func testFailingKubectl(e *env) {
	p := e.readyPool("rightless", 1, e.compose("rightless", ourStep("serviceAccountName: default")))
	p.scale(0)
	p.awaitNeed("DrainBlocked", "kubectl failed")
	e.await("a failed Job, whose pod has kubectl's words", func() error {
		return equal([]bool{true, true}, []bool{
			slices.ContainsFunc(own[*api.Job](p), (*api.Job).Failed),
			slices.ContainsFunc(p.drainPods(), func(pod corev1.Pod) bool {
				s := pod.Status.InitContainerStatuses
				return len(s) > 0 && strings.Contains(s[0].State.Terminated.Message, "forbidden")
			}),
		})
	})
	p.expectUntouched(1)

	e.compose("rightless", ourStep(""))
	p.awaitSettled(0)
	p.expectDrainedBeforeRelease(1)
	p.remove()
}

func testConnectionFlag(e *env) {
	p := e.readyPool("flagged", 2, e.compose("flagged", ourStep("extraArgs: [--request-timeout=30s]")))
	p.awaitNeed("DrainMisconfigured", "--request-timeout")
	e.kubectl("annotate", "machineallocation", p.allocations()[0].Name, v1beta1.AnnotationReplace+"=true")
	e.await("the replacement to be ready", func() error { return equal([]int{3, 1}, []int{p.tally().Available, p.tally().Terminating}) })
	p.awaitPasses(3)
	e.expect("Jobs", 0, p.tally().Jobs)
	p.expectUntouched(3)

	e.compose("flagged", ourStep(""))
	p.awaitSettled(2)
	p.expectDrainedBeforeRelease(1)
	p.remove()
}
