package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	"github.com/function-machines/function-machines/input/v1beta1"
)

// protections are the annotations, with their values, by which a pod asks to be left alone.
var protections = map[string]string{
	v1beta1.AnnotationDoNotDisrupt:                   "true",
	"karpenter.sh/do-not-disrupt":                    "true",
	"cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
}

// TrimPod returns only what a summary needs of a pod, with all of its requests and host ports in one container.
func TrimPod(p *corev1.Pod) *corev1.Pod {
	all := corev1.Container{Resources: corev1.ResourceRequirements{Requests: resource.PodRequests(p, resource.PodResourcesOptions{UseStatusResources: true})}}
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				all.Ports = append(all.Ports, port)
			}
		}
	}
	out := &corev1.Pod{
		ObjectMeta: identity(&p.ObjectMeta),
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{all}, NodeName: p.Spec.NodeName, NodeSelector: p.Spec.NodeSelector, Affinity: p.Spec.Affinity,
			Tolerations: p.Spec.Tolerations, TopologySpreadConstraints: p.Spec.TopologySpreadConstraints,
			ResourceClaims: p.Spec.ResourceClaims, SchedulerName: p.Spec.SchedulerName,
		},
		Status: corev1.PodStatus{Phase: p.Status.Phase, NominatedNodeName: p.Status.NominatedNodeName},
	}
	if owner := metav1.GetControllerOf(p); owner != nil {
		out.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	for key, value := range protections {
		if p.Annotations[key] == value {
			out.Annotations = map[string]string{v1beta1.AnnotationDoNotDisrupt: "true"}
		}
	}
	for _, v := range p.Spec.Volumes {
		claim := v.PersistentVolumeClaim
		if v.Ephemeral != nil && p.Spec.NodeName == "" {
			// Such a volume goes with its pod, so it ties only a pod that has yet to run.
			claim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Name + "-" + v.Name}
		}
		if claim != nil {
			out.Spec.Volumes = append(out.Spec.Volumes, corev1.Volume{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
		}
	}
	if Unschedulable(p) {
		out.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	}
	return out
}

// TrimNode returns only what a summary needs of a Node.
func TrimNode(n *corev1.Node) *corev1.Node {
	out := &corev1.Node{
		ObjectMeta: identity(&n.ObjectMeta),
		Spec:       corev1.NodeSpec{Taints: n.Spec.Taints, Unschedulable: n.Spec.Unschedulable},
		Status:     corev1.NodeStatus{Allocatable: n.Status.Allocatable},
	}
	if ready(n) {
		out.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
	return out
}

func identity(m *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: m.Name, Namespace: m.Namespace, UID: m.UID, ResourceVersion: m.ResourceVersion, Labels: m.Labels,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
	}
}

// Unschedulable reports whether the scheduler has found no Node for a pod.
func Unschedulable(p *corev1.Pod) bool {
	return p.Spec.NodeName == "" && p.DeletionTimestamp == nil && slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
	})
}

func ready(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
