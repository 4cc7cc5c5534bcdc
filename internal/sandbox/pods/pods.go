// Package pods stands in for Deployments and the scheduler, so that the workload controller's own code has pods to
// sum up. It knows CPU and zones, and nothing of disruption budgets.
package pods

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/workload"
)

// A Set is all the pods of a world.
type Set struct {
	pods []*pod
	made int
}

type pod struct {
	scenario.Pods
	number int
	born   time.Time
	node   string
}

func (p *pod) milliCPU() int64 { return int64(cmp.Or(p.CPU, 1)) * 1000 }

// Scale gives a group its number of pods. The newest go first, and those that stay are left as they are.
func (s *Set) Scale(group scenario.Pods, now time.Time) {
	has := 0
	s.pods = slices.DeleteFunc(s.pods, func(p *pod) bool {
		if p.Name == group.Name {
			has++
		}
		return p.Name == group.Name && has > *group.Count
	})
	for ; has < *group.Count; has++ {
		s.made++
		s.pods = append(s.pods, &pod{Pods: group, number: s.made, born: now})
	}
}

// Pending counts the pods that have no Node.
func (s *Set) Pending() (n int) {
	for _, p := range s.pods {
		if p.node == "" {
			n++
		}
	}
	return n
}

// Schedule makes again the pods whose machine is gone, down or drained, and binds each that waits to the roomiest Node.
func (s *Set) Schedule(f *fleet.Fleet, now time.Time) (moved bool) {
	free := map[string]int64{}
	var open []*api.Node
	for _, m := range f.Machines {
		if n := m.Node; n != nil && n.Ready() && (!n.Spec.Unschedulable || m.CordonedByOthers()) {
			free[n.Name] = fleet.Milli(n.Status.Allocatable, "cpu")
			if !n.Spec.Unschedulable && !slices.ContainsFunc(n.Spec.Taints, func(t api.Taint) bool { return t.Effect != string(corev1.TaintEffectPreferNoSchedule) }) {
				open = append(open, n)
			}
		}
	}
	for _, p := range s.pods {
		if _, stays := free[p.node]; stays {
			free[p.node] -= p.milliCPU()
		} else if p.node != "" {
			s.made++
			p.number, p.born, p.node, moved = s.made, now, "", true
		}
	}
	for _, p := range s.pods {
		if p.node != "" || p.Unbindable {
			continue
		}
		for _, n := range open {
			if free[n.Name] >= p.milliCPU() && (p.Zone == "" || p.Zone == n.Labels[api.LabelZone]) && (p.node == "" || free[n.Name] > free[p.node]) {
				p.node = n.Name
			}
		}
		if p.node != "" {
			free[p.node], moved = free[p.node]-p.milliCPU(), true
		}
	}
	return moved
}

// Cluster returns the pods and Nodes as the workload controller holds them.
func (s *Set) Cluster(nodes []*api.Node) *workload.Cluster {
	c := &workload.Cluster{}
	for _, n := range nodes {
		node := corev1.Node{ObjectMeta: n.ObjectMeta, Spec: corev1.NodeSpec{Unschedulable: n.Spec.Unschedulable}, Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{}}}
		for name := range n.Status.Allocatable {
			node.Status.Allocatable[corev1.ResourceName(name)] = *resource.NewMilliQuantity(fleet.Milli(n.Status.Allocatable, name), resource.DecimalSI)
		}
		for _, t := range n.Spec.Taints {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
		}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionStatus(n.Condition(api.ConditionReady))}}
		c.Nodes = append(c.Nodes, node)
	}
	for _, p := range s.pods {
		c.Pods = append(c.Pods, *workload.TrimPod(p.object()))
	}
	return c
}

func (p *pod) object() *corev1.Pod {
	name, asks := fmt.Sprint(p.Name, "-", p.number), corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(p.milliCPU(), resource.DecimalSI)}
	o := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: metav1.NamespaceDefault, UID: types.UID(name), CreationTimestamp: metav1.NewTime(p.born),
			OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", UID: types.UID(p.Name), Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: p.node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: asks}}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}},
	}
	if p.Zone != "" {
		o.Spec.NodeSelector = map[string]string{api.LabelZone: p.Zone}
	}
	if p.Protected {
		o.Annotations = map[string]string{v1beta1.AnnotationDoNotDisrupt: "true"}
	}
	return o
}
