//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/test/e2e/controlplane"
)

// workload returns a Deployment or DaemonSet whose pods run on the pool's Nodes. spec and
// pod hold further fields of its own spec and of its pods'.
func (p *pool) workload(kind, name, spec, pod string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: default}
spec: {
  selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {nodeSelector: {%[3]s: %[4]s}, %[6]s}},
  %[5]s}
`, kind, name, v1beta1.LabelPool, p.id, spec, pod)
}

const idleContainer = "containers: [{name: work, image: example.org/work}]"

func budget(app string, minAvailable int) string {
	return fmt.Sprintf(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %[1]s, namespace: default}
spec: {minAvailable: %[2]d, selector: {matchLabels: {app: %[1]s}}}
`, app, minAvailable)
}

func (e *env) awaitRolledOut(workload string) {
	e.Helper()
	e.kubectl("rollout", "status", workload, "--timeout=10m")
}

func (e *env) pods(namespace, selector string) []corev1.Pod {
	e.Helper()
	list, err := e.cp.Client.CoreV1().Pods(namespace).List(e.Context(), metav1.ListOptions{LabelSelector: selector})
	e.must(err)
	return list.Items
}

// serves reports whether a pod is Ready, on a Node that is Ready and whose host has not been
// given up. A budget alone would not notice a host that goes from under its pods.
func (p *pool) serves(pod *corev1.Pod) bool {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	node := cluster.Get[*api.Node](p.objects, pod.Spec.NodeName)
	return ready && pod.DeletionTimestamp == nil && node != nil && node.Ready() && slices.ContainsFunc(p.allocations(), func(a *api.MachineAllocation) bool {
		return a.HostName() == node.Name && a.Spec.Lifecycle == api.LifecycleActive
	})
}

// watchServing returns a function that gives the fewest pods of an app that have served
// since, over every change to one of them and each second besides.
func (p *pool) watchServing(app string) func() int {
	informer := informers.NewSharedInformerFactoryWithOptions(p.cp.Client, time.Second,
		informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = "app=" + app })).Core().V1().Pods().Informer()
	go informer.RunWithContext(p.Context())
	cache.WaitForCacheSync(p.Context().Done(), informer.HasSynced)
	serving := func() int {
		return count(informer.GetStore().List(), func(item any) bool { pod, ok := item.(*corev1.Pod); return ok && p.serves(pod) })
	}
	var mu sync.Mutex
	lowest := serving()
	look := func() int {
		mu.Lock()
		defer mu.Unlock()
		lowest = min(lowest, serving())
		return lowest
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: func(_, _ any) { look() }, DeleteFunc: func(any) { look() }})
	p.must(err)
	return look
}

func testWorkloads(e *env) {
	const size, replicas = 3, 5
	p := e.readyPool("workloads", size, "disruption: {maxSurge: 2}")
	apps := []string{"shop", "search"}
	e.must(e.cp.Apply(p.workload("DaemonSet", "agent", "", idleContainer)))
	lowest := map[string]func() int{}
	for _, app := range apps {
		e.must(e.cp.Apply(p.workload("Deployment", app, fmt.Sprint("replicas: ", replicas), idleContainer) + "---" + budget(app, replicas-1)))
		e.awaitRolledOut("deployment/" + app)
		lowest[app] = p.watchServing(app)
	}

	next := class(p.name, "0.40")
	next.Revision = "v2"
	e.setClass(next)
	e.await("the rollout", func() error { return equal(size, len(p.hosts())-running(p.hosts())) })
	p.awaitSettled(size)
	p.edit("operations: [{id: kernel, kind: HostSoftReboot}]")
	e.await("the reboots", func() error {
		return equal([]v1beta1.OperationStatus{{ID: "kernel", Phase: "Complete", Completed: size}}, p.status().Operations)
	})
	p.awaitSettled(size)
	p.scale(1)
	p.awaitSettled(1)

	for _, app := range apps {
		e.awaitRolledOut("deployment/" + app)
		e.expect("the fewest serving pods of "+app, replicas-1, lowest[app]())
		refused, err := e.cp.Requests(func(r *controlplane.Request) bool {
			return strings.HasPrefix(r.Object.Name, app+"-") && r.Object.Subresource == "eviction" && r.Response.Code == http.StatusTooManyRequests
		})
		if e.must(err); len(refused) == 0 {
			e.Errorf("the budget of %s refused no eviction, so nothing tried it", app)
		}
	}
	e.expect("hosts rebooted", size, count(p.hosts(), func(h *cloud.Host) bool { return len(h.Runs) == 1 }))
	e.await("the DaemonSet's pods of released hosts to go", func() error { return equal(1, len(e.pods("default", "app=agent"))) })
	p.expectDrainedBeforeRelease(2*size - 1)
	e.kubectl("delete", "deployment/shop", "deployment/search", "daemonset/agent", "pdb/shop", "pdb/search")
	p.remove()
}
