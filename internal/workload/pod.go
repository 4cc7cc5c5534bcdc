package workload

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// A pod is a trimmed pod, and what it asks of a Node.
type pod struct {
	*corev1.Pod
	asks amounts
	// volumes say where its bound volumes can be reached.
	volumes []*corev1.NodeSelector
	repels  []repulsion
	// unmodelled is set if it has a constraint that fits does not know.
	unmodelled bool
	// affinity is parsed when it is first needed.
	affinity *nodeaffinity.RequiredNodeAffinity
}

// A repulsion picks the pods with which another will not share a host. No namespaces means all.
type repulsion struct {
	namespaces []string
	selector   labels.Selector
}

func (s *survey) newPod(from *corev1.Pod) *pod {
	spec := &from.Spec
	p := &pod{Pod: from, asks: s.units.of(spec.Containers[0].Resources.Requests)}
	p.asks[podSlots] = one
	for _, v := range spec.Volumes {
		if where := s.volumes[types.NamespacedName{Namespace: p.Namespace, Name: v.PersistentVolumeClaim.ClaimName}]; where != nil {
			p.volumes = append(p.volumes, where)
		}
	}
	p.unmodelled = len(spec.ResourceClaims) > 0 || cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName ||
		slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule })
	if a := spec.Affinity; a != nil && a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		p.unmodelled = true
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			p.repel(term)
		}
	}
	return p
}

func (p *pod) repel(term corev1.PodAffinityTerm) {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	r, some := repulsion{namespaces: term.Namespaces, selector: selector}, term.NamespaceSelector
	switch {
	case err != nil || term.TopologyKey != corev1.LabelHostname || (some != nil && len(some.MatchLabels)+len(some.MatchExpressions) > 0):
		p.unmodelled = true
		return
	case some != nil:
		r.namespaces = nil
	case len(r.namespaces) == 0:
		r.namespaces = []string{p.Namespace}
	}
	p.repels = append(p.repels, r)
}

// owner is the zero reference for a pod that nothing would make again.
func (p *pod) owner() metav1.OwnerReference {
	if len(p.OwnerReferences) == 0 {
		return metav1.OwnerReference{}
	}
	return p.OwnerReferences[0]
}

// resident reports whether the pod belongs to its Node, and goes with it.
func (p *pod) resident() bool { return p.owner().Kind == "DaemonSet" || p.owner().Kind == "Node" }

// moves reports whether the pod would need another Node if its own went.
func (p *pod) moves() bool { return !p.resident() && p.DeletionTimestamp == nil }

func (p *pod) protected() bool { return len(p.Annotations) > 0 && p.DeletionTimestamp == nil }

func (p *pod) ports() []corev1.ContainerPort { return p.Spec.Containers[0].Ports }

// accepts reports whether a Node's labels and taints suit the pod and its volumes.
func (p *pod) accepts(node *corev1.Node) bool {
	if _, found := helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, p.Spec.Tolerations, func(t *corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule
	}, false); found {
		return false
	}
	if p.affinity == nil {
		p.affinity = new(nodeaffinity.GetRequiredNodeAffinity(p.Pod))
	}
	// The scheduler, too, takes a term that it cannot parse to match nothing.
	ok, _ := p.affinity.Match(node)
	return ok && !slices.ContainsFunc(p.volumes, func(where *corev1.NodeSelector) bool {
		reached, _ := helpers.MatchNodeSelectorTerms(node, where)
		return !reached
	})
}

// shuns reports whether the pod's anti-affinity or host ports keep it from the other's host.
func (p *pod) shuns(other *pod) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	for _, a := range p.ports() {
		for _, b := range other.ports() {
			if a.HostPort == b.HostPort && cmp.Or(a.Protocol, corev1.ProtocolTCP) == cmp.Or(b.Protocol, corev1.ProtocolTCP) &&
				(a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP)) {
				return true
			}
		}
	}
	return slices.ContainsFunc(p.repels, func(r repulsion) bool {
		return (len(r.namespaces) == 0 || slices.Contains(r.namespaces, other.Namespace)) && r.selector.Matches(labels.Set(other.Labels))
	})
}

// like reports whether whatever refuses the other pod refuses this one.
func (p *pod) like(other *pod) bool {
	return other != nil && slices.Equal(p.asks, other.asks) && p.Namespace == other.Namespace && maps.Equal(p.Labels, other.Labels) &&
		slices.Equal(p.volumes, other.volumes) && slices.Equal(p.ports(), other.ports()) && maps.Equal(p.Spec.NodeSelector, other.Spec.NodeSelector) &&
		reflect.DeepEqual(p.Spec.Affinity, other.Spec.Affinity) && reflect.DeepEqual(p.Spec.Tolerations, other.Spec.Tolerations)
}
