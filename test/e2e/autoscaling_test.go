//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

const workloadsNamespace = "function-machines-workloads"

// testAutoscaling runs the program of the controller's image with the rights of its Deployment, whose pods run nothing here.
func testAutoscaling(e *env) {
	e.follow("Install the workload controller", "IMAGE=registry.example.org/workload-controller:test")
	kubeconfig, err := e.cp.KubeconfigOf(workloadsNamespace, "workload-controller")
	e.must(err)
	replica := func(name, metrics, health string) *controlplane.Process {
		p, err := e.cp.Start(name, []string{"KUBECONFIG=" + kubeconfig},
			filepath.Join(checkout, "dist/workload-controller-"+runtime.GOARCH), "--metrics-address="+metrics, "--health-address="+health)
		e.must(err)
		e.must(p.AwaitListening(health))
		return p
	}
	leads := func(metrics string, want float64) {
		e.await(fmt.Sprint("the replica at ", metrics, " to lead: ", want), func() error {
			series, err := scrape(metrics)
			got, ok := series["leader_election_master_status"]
			return cmp.Or(err, equal([]any{want, true}, []any{got, ok}))
		})
	}
	// The tests are served by a replica that has taken over.
	first := replica("workload-controller-1", "127.0.0.1:38080", "127.0.0.1:38081")
	leads("127.0.0.1:38080", 1)
	replica("workload-controller-2", "127.0.0.1:38082", "127.0.0.1:38083")
	time.Sleep(10 * time.Second)
	leads("127.0.0.1:38082", 0)
	first.Stop(syscall.SIGTERM)
	leads("127.0.0.1:38082", 1)

	e.Run("Together", func(t *testing.T) {
		for name, test := range map[string]func(*env){
			"MixedPods": testMixedPods, "Priority": testPriority, "Zone": testZone, "Headroom": testHeadroom, "NeverBinds": testNeverBinds, "SteadyLoad": testSteadyLoad,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(e.in(t)) })
		}
	})
	user := "system:serviceaccount:" + workloadsNamespace + ":workload-controller"
	refused, err := e.cp.Requests(func(r *controlplane.Request) bool {
		return r.User.Name == user && r.Response.Code == http.StatusForbidden
	})
	e.must(err)
	e.expect("requests of the controller that were refused", 0, len(refused))
}

// followingPool makes a pool at zero whose Nodes have the label work, and waits until it follows pods.
func (e *env) followingPool(name, work, pods string, zones ...string) *pool {
	e.Helper()
	c := class(name, "0.40")
	for _, zone := range zones {
		c.Offerings = append(c.Offerings, cloud.Offering{Zone: zone, Price: "0.90"})
	}
	e.setClass(c)
	p := e.newPool(name, fmt.Sprintf("classes: [{name: %s}], template: {node: {labels: {example.org/work: %s}}}", name, work),
		fmt.Sprintf("autoscaling: {maxReplicas: 50, pods: {scaleDownAfter: 1m, %s}}", pods))
	p.awaitScaling("Following", "")
	return p
}

func (p *pool) awaitScaling(reason, words string) {
	p.Helper()
	p.await(p.name+" to say "+reason, func() error {
		if c := p.status().conditions.Get(v1beta1.ConditionScalingActive); c.Reason != reason || !strings.Contains(c.Message, words) {
			return fmt.Errorf("it says %s: %s", c.Reason, c.Message)
		}
		return nil
	})
}

// work returns a workload for the Nodes with that label. selector and pod hold more of its pods' spec.
func work(kind, name, label string, replicas, milliCPU int, selector, pod string) string {
	count := fmt.Sprint("replicas: ", replicas)
	if kind == "DaemonSet" {
		count = ""
	}
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: default, labels: {work: %[3]s}}
spec: {
  selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s, work: %[3]s}}, spec: {
    nodeSelector: {example.org/work: %[3]s, %[6]s}, terminationGracePeriodSeconds: 0,
    containers: [{name: work, image: example.org/work, resources: {requests: {cpu: %[5]dm}}}], %[7]s}},
  %[4]s}
`, kind, name, label, count, milliCPU, selector, pod)
}

func (e *env) awaitBound(selector string, n int) {
	e.Helper()
	e.await(fmt.Sprint(n, " bound pods with ", selector), func() error {
		return equal(n, count(e.pods("default", selector), func(p corev1.Pod) bool { return p.Spec.NodeName != "" }))
	})
}

// finish ends the work, and wants the pool to go to zero by itself.
func (p *pool) finish(label string) {
	p.Helper()
	p.kubectl("delete", "deployments,daemonsets", "--selector=work="+label)
	p.awaitSettled(0)
	p.remove()
}

func testMixedPods(e *env) {
	const machine, daemon = 8000, 100
	p := e.followingPool("assorted", "assorted", "")
	manifests := work("DaemonSet", "assorted-agent", "assorted", 0, daemon, "", "")
	// By first-fit decreasing, each of free is what a machine has left.
	var free []int
	for _, size := range []struct{ pods, milliCPU int }{{10, 3000}, {25, 1700}, {55, 1000}, {90, 450}, {120, 200}} {
		manifests += work("Deployment", fmt.Sprint("assorted-", size.milliCPU), "assorted", size.pods, size.milliCPU, "", "")
		for range size.pods {
			i := slices.IndexFunc(free, func(left int) bool { return left >= size.milliCPU })
			if i < 0 {
				i, free = len(free), append(free, machine-daemon)
			}
			free[i] -= size.milliCPU
		}
	}
	e.must(e.cp.Apply(manifests))
	const selector = "work=assorted,app!=assorted-agent"
	e.awaitBound(selector, 300)

	first := slices.MinFunc(e.pods("default", selector), func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	bought := slices.MinFunc(p.allocations(), func(a, b *api.MachineAllocation) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	e.Logf("The first allocation came %s after the first pod.", bought.CreationTimestamp.Sub(first.CreationTimestamp.Time))
	p.finish("assorted")
	hosts := len(p.hosts())
	e.Logf("The pool bought %d machines. First-fit decreasing needs %d.", hosts, len(free))
	if hosts*10 > len(free)*11 {
		e.Error("that is more than a tenth more")
	}
}

func testPriority(e *env) {
	low, high := e.followingPool("a-second-choice", "either", "priority: 1"), e.followingPool("first-choice", "either", "priority: 2")
	e.must(e.cp.Apply(work("Deployment", "either", "either", 4, 3000, "", "")))
	e.awaitBound("work=either", 4)
	high.finish("either")
	e.expect("hosts of the higher and the lower priority", []int{2, 0}, []int{len(high.hosts()), len(low.hosts())})
	low.remove()
}

func testZone(e *env) {
	p := e.followingPool("tied", "tied", "", "b")
	e.must(e.cp.Apply(work("Deployment", "tied", "tied", 1, 1000, api.LabelZone+": b", "")))
	e.awaitBound("work=tied", 1)
	p.awaitSettled(1)
	e.expect("the zone, where a is cheaper", "b", own[*api.Node](p)[0].Labels[api.LabelZone])
	p.finish("tied")
	e.expect("hosts", 1, len(p.hosts()))
}

func testHeadroom(e *env) {
	p := e.followingPool("roomy", "roomy", "headroom: 1")
	p.awaitSettled(1)
	e.must(e.cp.Apply(work("Deployment", "roomy", "roomy", 1, 6000, "", "")))
	p.awaitSettled(2)
	e.kubectl("delete", "deployment/roomy")
	p.awaitSettled(1)
	e.expect("hosts", 2, len(p.hosts()))
	p.remove()
}

func testNeverBinds(e *env) {
	p := e.followingPool("futile", "futile", "")
	const beside = "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: absent}}}]}}"
	e.must(e.cp.Apply(work("Deployment", "futile", "futile", 1, 1000, "", beside)))
	p.awaitScaling("PodsUnhelped", "default/futile-")
	p.awaitSettled(0)
	time.Sleep(30 * time.Second)
	e.expect("hosts", 1, len(p.hosts()))
	p.finish("futile")
}

// Three machines are left a third full each, so the pods that remain must move.
func testSteadyLoad(e *env) {
	const replicas = 6
	p := e.followingPool("steady", "steady", "")
	e.must(e.cp.Apply(work("Deployment", "steady-peak", "steady", 3, 5000, "", "")))
	p.awaitSettled(3)
	e.must(e.cp.Apply(work("Deployment", "steady", "steady", replicas, 1000, "", "") + "---" + budget("steady", replicas-1)))
	e.awaitRolledOut("deployment/steady")
	lowest := p.watchServing("steady")
	e.kubectl("delete", "deployment/steady-peak")
	p.awaitSettled(1)
	time.Sleep(70 * time.Second)
	e.expect("the fewest serving pods, and the hosts ever bought", []int{replicas - 1, 3}, []int{lowest(), len(p.hosts())})
	p.awaitSettled(1)
	e.kubectl("delete", "pdb/steady")
	p.remove()
	e.kubectl("delete", "deployment/steady")
}
