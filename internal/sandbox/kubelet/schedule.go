package kubelet

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cluster"
)

// schedule returns a Node that could take a pod, or "". It goes by readiness,
// cordons, taints, node selector and required node affinity, not by resources.
func schedule(c cluster.Cluster, pod *corev1.PodSpec) string {
	if n := cluster.Get[*api.Node](c, SystemNode); n != nil && takes(n, pod) {
		return n.Name
	}
	for _, o := range c.List(api.KindNode) {
		if n, _ := o.(*api.Node); takes(n, pod) {
			return n.Name
		}
	}
	return ""
}

func takes(n *api.Node, pod *corev1.PodSpec) bool {
	cordon := api.Taint{Key: corev1.TaintNodeUnschedulable, Effect: string(corev1.TaintEffectNoSchedule)}
	if !n.Ready() || n.Spec.Unschedulable && repels(cordon, pod) || pod.NodeName != "" && pod.NodeName != n.Name ||
		slices.ContainsFunc(n.Spec.Taints, func(t api.Taint) bool { return repels(t, pod) }) {
		return false
	}
	for key, want := range pod.NodeSelector {
		if value, ok := n.Labels[key]; !ok || value != want {
			return false
		}
	}
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return true
	}
	return slices.ContainsFunc(pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		// An empty term matches nothing.
		return len(term.MatchExpressions)+len(term.MatchFields) > 0 &&
			meets(n.Labels, term.MatchExpressions) && meets(map[string]string{"metadata.name": n.Name}, term.MatchFields)
	})
}

func repels(taint api.Taint, pod *corev1.PodSpec) bool {
	return taint.Effect != string(corev1.TaintEffectPreferNoSchedule) && !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		return (t.Effect == "" || string(t.Effect) == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

func meets(labels map[string]string, requirements []corev1.NodeSelectorRequirement) bool {
	return !slices.ContainsFunc(requirements, func(r corev1.NodeSelectorRequirement) bool {
		value, has := labels[r.Key]
		switch r.Operator {
		case corev1.NodeSelectorOpIn:
			return !has || !slices.Contains(r.Values, value)
		case corev1.NodeSelectorOpNotIn:
			return has && slices.Contains(r.Values, value)
		case corev1.NodeSelectorOpExists:
			return !has
		case corev1.NodeSelectorOpDoesNotExist:
			return has
		}
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || len(r.Values) != 1 {
			return true
		}
		bound, err := strconv.ParseInt(r.Values[0], 10, 64)
		return err != nil || n == bound || (r.Operator == corev1.NodeSelectorOpGt) != (n > bound)
	})
}
