package kubectl

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
	"github.com/function-machines/function-machines/internal/sandbox/kubelet"
)

// podResync is how soon a pod is looked at again, which also retries a write.
const podResync = time.Second

// KeepPods plays kubelet for the pods on the sandbox's Nodes until ctx ends. On
// a Ready Node they become Ready, and go when they are deleted or evicted.
func (r *Runner) KeepPods(ctx context.Context, c cluster.Cluster) {
	keep := func(item any) {
		if pod, ok := item.(*corev1.Pod); ok && simulated(c, pod.Spec.NodeName) {
			_ = r.keep(ctx, pod)
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.core.RESTClient(), "pods", metav1.NamespaceAll, fields.OneTermNotEqualSelector("spec.nodeName", "")),
		ObjectType:    &corev1.Pod{},
		ResyncPeriod:  podResync,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: keep, UpdateFunc: func(_, item any) { keep(item) }},
	})
	informer.RunWithContext(ctx)
}

// simulated reports whether a Node is Ready and one of the sandbox's.
func simulated(c cluster.Cluster, name string) bool {
	node, machine := cluster.Get[*api.Node](c, name), cluster.Get[*api.Machine](c, name)
	return node != nil && node.Ready() &&
		(name == kubelet.SystemNode || machine != nil && strings.HasPrefix(machine.Spec.Host.External.ProviderID, "simulated:"))
}

func (r *Runner) keep(ctx context.Context, pod *corev1.Pod) error {
	pods := r.core.Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
