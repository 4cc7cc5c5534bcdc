package kubectl

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet"
)

const (
	// podResync is how soon a pod is looked at again, which also retries a write.
	podResync = time.Second
	// startTime is how long a workload's pod takes to become Ready.
	startTime = 2 * time.Second
)

// A keeper stands in for the kubelets of the sandbox's Nodes.
type keeper struct {
	*Runner
	cluster cluster.Cluster
	jobs    bool
	// stop ends the containers of each pod that has been started.
	stop map[types.UID]context.CancelFunc
}

// KeepPods plays kubelet for the pods on the sandbox's Nodes until ctx ends. On
// a Ready Node they become Ready, and go when they are deleted or evicted. On any
// other, nothing happens to them. With jobs set, the pods of kubectl are really run.
func (r *Runner) KeepPods(ctx context.Context, c cluster.Cluster, jobs bool) {
	k := keeper{Runner: r, cluster: c, jobs: jobs, stop: map[types.UID]context.CancelFunc{}}
	keep := func(item any) {
		if pod, ok := item.(*corev1.Pod); ok {
			_ = k.keep(ctx, pod)
		}
	}
	forget := func(item any) {
		if pod, ok := item.(*corev1.Pod); ok && k.stop[pod.UID] != nil {
			k.stop[pod.UID]()
			delete(k.stop, pod.UID)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.core.RESTClient(), "pods", metav1.NamespaceAll, fields.OneTermNotEqualSelector("spec.nodeName", "")),
		ObjectType:    &corev1.Pod{},
		ResyncPeriod:  podResync,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: keep, UpdateFunc: func(_, item any) { keep(item) }, DeleteFunc: forget},
	})
	informer.RunWithContext(ctx)
}

// simulated reports whether a Node is Ready and one of the sandbox's.
func simulated(c cluster.Cluster, name string) bool {
	node, machine := cluster.Get[*api.Node](c, name), cluster.Get[*api.Machine](c, name)
	return node != nil && node.Ready() &&
		(name == kubelet.SystemNode || machine != nil && strings.HasPrefix(machine.Spec.Host.External.ProviderID, "simulated:"))
}

func (k *keeper) keep(ctx context.Context, pod *corev1.Pod) error {
	alive, stop := simulated(k.cluster, pod.Spec.NodeName), k.stop[pod.UID]
	if stop != nil && (!alive || pod.DeletionTimestamp != nil) {
		stop()
	}
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	switch {
	case !alive:
	case pod.DeletionTimestamp != nil:
		if !ended {
			return k.report(ctx, pod, corev1.PodStatus{Phase: corev1.PodFailed})
		}
		if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
			return k.core.Pods(pod.Namespace).Delete(ctx, pod.Name,
				metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
		}
	case pod.Status.Phase != corev1.PodPending || stop != nil:
	case k.jobs && kubelet.RunsKubectl(&pod.Spec):
		ctx, k.stop[pod.UID] = context.WithCancel(ctx)
		go k.runPod(ctx, pod)
	case time.Since(pod.CreationTimestamp.Time) >= startTime:
		return k.report(ctx, pod, corev1.PodStatus{Phase: corev1.PodRunning})
	}
	return nil
}

// runPod runs the containers one after another, until one fails.
func (k *keeper) runPod(ctx context.Context, pod *corev1.Pod) {
	report := func(s corev1.PodStatus) {
		_ = wait.PollUntilContextCancel(ctx, podResync, true, func(ctx context.Context) (bool, error) { return k.report(ctx, pod, s) == nil, nil })
	}
	status := corev1.PodStatus{Phase: corev1.PodSucceeded}
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		statuses := &status.InitContainerStatuses
		if i >= len(pod.Spec.InitContainers) {
			statuses = &status.ContainerStatuses
			report(corev1.PodStatus{Phase: corev1.PodRunning})
		}
		_, err := kubelet.Parse(c.Args)
		if err == nil {
			err = k.run(ctx, pod.Namespace, pod.Spec.ServiceAccountName, c.Args)
		}
		exit := &corev1.ContainerStateTerminated{FinishedAt: metav1.Now()}
		*statuses = append(*statuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: corev1.ContainerState{Terminated: exit}})
		if err != nil {
			var exited *exec.ExitError
			if status.Phase, exit.ExitCode, exit.Message = corev1.PodFailed, 1, err.Error(); errors.As(err, &exited) {
				exit.ExitCode = int32(exited.ExitCode())
			}
			break
		}
	}
	report(status)
}

// report writes a pod's status. It is Ready while it runs.
func (k *keeper) report(ctx context.Context, pod *corev1.Pod, s corev1.PodStatus) error {
	s.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}}
	if s.Phase == corev1.PodRunning {
		s.Conditions[0].Status = corev1.ConditionTrue
	}
	patch, err := json.Marshal(struct {
		Meta   metav1.ObjectMeta `json:"metadata"`
		Status corev1.PodStatus  `json:"status"`
	}{metav1.ObjectMeta{UID: pod.UID}, s})
	if err == nil {
		_, err = k.core.Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}
